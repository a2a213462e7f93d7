"""The server itself, in a thread of its own."""

import asyncio
import inspect
import json
import threading
from itertools import count

from aiohttp import web

from tests.loopback import bodies, rules
from tests.loopback.exchange import Answer, Drop, Failure, Raw, Request

KEY = "loopback-dummy-key"
# Newest first, with the line of each.
MODELS = {"claude-opus-5-6": "opus", "claude-sonnet-5-6": "sonnet", "claude-haiku-5-5": "haiku"}


class Loopback:
    """`key=None` takes any key. `models=None` takes any model and lists none, like a gateway.

    Models are checked on /v1/messages only. `record=False` keeps no requests, for long runs.
    """

    def __init__(self, respond=lambda request: "Done.", *, key=KEY, models=MODELS, record=True):
        self.respond = respond
        self.key = key
        self.models = models
        self.record = record
        self.requests = []
        self.listings = 0
        self._serials = count(1)
        self._crashes = []

    @property
    def env(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": self.key or KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": self.key or KEY,
        }

    def __enter__(self):
        app = web.Application(client_max_size=32 * 2**20)
        app.router.add_get("/v1/models", self._list)
        app.router.add_post("/v1/messages", self._post)
        app.router.add_post("/v1/chat/completions", self._post)
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1
        )
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._wait(self._runner.setup())
        self._wait(web.TCPSite(self._runner, "127.0.0.1", 0, backlog=4096).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    def __exit__(self, *exception):
        self._wait(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        # A broken policy must fail its test, not pass for a fault of the API.
        if self._crashes:
            raise self._crashes[0]

    def _wait(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def _has_key(self, headers):
        sent = (headers.get("x-api-key"), headers.get("authorization", "").removeprefix("Bearer "))
        return self.key is None or self.key in sent

    async def _list(self, http):
        self.listings += 1
        if not self._has_key(http.headers):
            return _failure(Failure(401, "invalid x-api-key"))
        if self.models is None:
            return _failure(Failure(404, "Not found"))
        data = [
            {"type": "model", "id": name, "line": line, "lifecycle": "active"}
            for name, line in self.models.items()
        ]
        return web.json_response({"data": data, "has_more": False})

    async def _post(self, http):
        content = await http.read()
        api = "anthropic" if http.path == "/v1/messages" else "openai"
        headers = {name.lower(): value for name, value in http.headers.items()}
        request = Request(api, json.loads(content), headers, len(content))
        if self.record:
            self.requests.append(request)
        outcome = self._refusal(request) or await self._decide(request)
        if outcome.delay:
            await asyncio.sleep(outcome.delay)
        match outcome:
            case Failure():
                return _failure(outcome)
            case Drop():
                http.transport.close()
                return web.Response()
            case Raw(body=body, status=status, content_type=kind, headers=extra):
                return web.Response(body=body, status=status, content_type=kind, headers=extra)
        write = bodies.message if api == "anthropic" else bodies.completion
        body = write(request, outcome, next(self._serials))
        if request.body.get("stream"):
            return await _stream(http, api, body, outcome)
        return web.json_response(body, headers=outcome.headers)

    def _refusal(self, request):
        if not self._has_key(request.headers):
            return Failure(401, "invalid x-api-key")
        if request.headers.get("content-type") != "application/json":
            return Failure(400, "The content type must be application/json.")
        if request.api == "anthropic" and self.models and request.model not in self.models:
            return Failure(404, f"model: {request.model}")
        complaint = rules.complaint(request)
        return complaint and Failure(400, complaint)

    async def _decide(self, request):
        try:
            outcome = self.respond(request)
            if inspect.isawaitable(outcome):
                outcome = await outcome
        except Exception as error:
            self._crashes.append(error)
            return Failure(400, f"The loopback policy crashed: {error!r}")
        return Answer(outcome) if isinstance(outcome, str) else outcome


def _failure(failure):
    body = bodies.error(failure.status, failure.message, failure.kind)
    return web.json_response(body, status=failure.status, headers=failure.headers)


async def _stream(http, api, body, answer):
    write = bodies.message_events if api == "anthropic" else bodies.completion_events
    frames = [bodies.frame(event) for event in write(body)]
    if api == "openai":
        frames.append(b"data: [DONE]\n\n")
    if answer.cut:
        frames = frames[: len(frames) // 2]
    if answer.cut == "error":
        frames.append(bodies.frame(bodies.error(529, "Overloaded")))
    response = web.StreamResponse(headers={"content-type": "text/event-stream"} | answer.headers)
    await response.prepare(http)
    await response.write(b"".join(frames))
    if answer.cut == "drop":
        http.transport.close()
    return response
