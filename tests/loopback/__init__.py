"""A stand-in for the Anthropic and OpenAI APIs on a loopback port. No model is behind it.

    def respond(request):                       # may be async
        if request.step == 0:                   # replies so far in this conversation
            return Answer(calls=[("create_task", {"title": request.prompt})])
        return f"Made {request.results[-1]['id']}."

    with Loopback(respond) as server:
        harness("run", env=os.environ | server.env)     # or use server.url and KEY
    assert len(server.requests) == 2

One policy serves every API and cloud in ROUTES, streamed or not, and batches. It returns text, or:

    Answer(text, calls, thinking=, stop_reason=, usage=, cut="end" | "error" | "drop")
    Failure(429, "Slow down", headers={"retry-after": "1"})
    Raw(b"<html>", content_type="text/html")
    Drop()                                      # closes the connection
    Unprocessed("expired")                      # in a batch; see batches.py

Each also takes `headers=` and `delay=` (seconds). `in_turn(a, b, …)` is a policy that gives each
answer once and then repeats the last. What the real API would refuse never reaches the policy:
see rules.py. `server.requests` holds every POST, refused or not; `server.listings` counts the
calls of /v1/models.
"""

from tests.loopback.exchange import Answer, Drop, Failure, Raw, Request, Unprocessed, in_turn
from tests.loopback.server import KEY, MODELS, Loopback

__all__ = [
    "KEY",
    "MODELS",
    "Answer",
    "Drop",
    "Failure",
    "Loopback",
    "Raw",
    "Request",
    "Unprocessed",
    "in_turn",
]
