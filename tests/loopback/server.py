"""The server itself, in a thread of its own."""

import asyncio
import inspect
import json
import threading
from itertools import count

from aiohttp import web

from tests.loopback import bodies, responses, rules
from tests.loopback.batches import Batches
from tests.loopback.exchange import Answer, Drop, Failure, Raw, Request, Unprocessed

KEY = "loopback-dummy-key"
# Newest first, with the line of each.
MODELS = {"claude-opus-5-6": "opus", "claude-sonnet-5-6": "sonnet", "claude-haiku-5-5": "haiku"}
ROUTES = {
    "anthropic": "/v1/messages",
    "openai": "/v1/chat/completions",
    "responses": "/v1/responses",
    "bedrock": "/model/{model}/{action:invoke|invoke-with-response-stream}",
    "vertex": "/v1/projects/{project}/locations/{region}/publishers/anthropic/models/"
    "{model}:{action:rawPredict|streamRawPredict}",
    "foundry": "/anthropic/v1/messages",
}
WRITERS = {
    "anthropic": (bodies.message, bodies.message_events),
    "openai": (bodies.completion, bodies.completion_events),
    "responses": (responses.response, responses.response_events),
}


class Loopback:
    """`key=None` takes any key. `models=None` takes any model and lists none, like a gateway.

    Models are checked on /v1/messages only. `record=False` keeps no requests, for long runs.
    With an SSL context as `tls`, it speaks HTTPS.
    """

    def __init__(
        self, respond=lambda request: "Done.", *, key=KEY, models=MODELS, record=True, tls=None
    ):
        self.tls = tls
        self.respond = respond
        self.key = key
        self.models = models
        self.record = record
        self.requests = []
        self.listings = 0
        self.batches = Batches(self)
        self._serials = count(1)
        self._crashes = []

    @property
    def env(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": self.key or KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": self.key or KEY,
            "ANTHROPIC_BEDROCK_BASE_URL": self.url,
            "AWS_BEARER_TOKEN_BEDROCK": self.key or KEY,
            "AWS_REGION": "us-east-1",
            "ANTHROPIC_FOUNDRY_BASE_URL": f"{self.url}/anthropic",
            "ANTHROPIC_FOUNDRY_API_KEY": self.key or KEY,
        }

    def __enter__(self):
        app = web.Application(client_max_size=32 * 2**20)
        app.router.add_get("/v1/models", self._list)
        app.router.add_routes(self.batches.routes())
        for route, path in ROUTES.items():
            app.router.add_post(path, self._post, name=route)
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1
        )
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._wait(self._runner.setup())
        site = web.TCPSite(self._runner, "127.0.0.1", 0, backlog=4096, ssl_context=self.tls)
        self._wait(site.start())
        self.url = f"{'https' if self.tls else 'http'}://127.0.0.1:{self._runner.addresses[0][1]}"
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

    def has_key(self, headers):
        sent = (headers.get("x-api-key"), headers.get("authorization", "").removeprefix("Bearer "))
        return self.key is None or self.key in sent

    async def _list(self, http):
        self.listings += 1
        if not self.has_key(http.headers):
            return self.failure(Failure(401, "invalid x-api-key"))
        if self.models is None:
            return self.failure(Failure(404, "Not found"))
        data = [
            {"type": "model", "id": name, "line": line, "lifecycle": "active"}
            for name, line in self.models.items()
        ]
        return web.json_response({"data": data, "has_more": False})

    async def _post(self, http):
        content = await http.read()
        route, body = http.match_info.route.name, json.loads(content)
        api = route if route in WRITERS else "anthropic"
        if route in ("bedrock", "vertex"):
            if "model" in body or "anthropic_version" not in body:
                return self.failure(Failure(400, "The body is not as this cloud takes it."))
            body["model"] = http.match_info["model"]
            if "stream" in http.match_info["action"]:
                body["stream"] = True
        headers = {name.lower(): value for name, value in http.headers.items()}
        request = Request(api, body, headers, len(content), route, http.path)
        outcome = await self._outcome(request)
        if outcome.delay:
            await asyncio.sleep(outcome.delay)
        match outcome:
            case Failure():
                return self.failure(outcome)
            case Drop():
                http.transport.close()
                return web.Response()
            case Raw(body=body, status=status, content_type=kind, headers=extra):
                return web.Response(body=body, status=status, content_type=kind, headers=extra)
        body = WRITERS[api][0](request, outcome, next(self._serials))
        if request.body.get("stream"):
            return await _stream(http, request, body, outcome)
        return web.json_response(body, headers=outcome.headers)

    async def batch_result(self, params, headers):
        headers = {name.lower(): value for name, value in headers.items()}
        request = Request("anthropic", params, headers, len(json.dumps(params)), "batch")
        outcome = Failure(400, "stream: not in a batch") if "stream" in params else None
        match outcome or await self._outcome(request):
            case Unprocessed(reason=reason):
                return {"type": reason}
            case Failure() as failure:
                return {"type": "errored", "error": _error_body(failure)}
            case answer:
                message = bodies.message(request, answer, next(self._serials))
                return {"type": "succeeded", "message": message}

    @staticmethod
    def failure(failure):
        body = _error_body(failure)
        return web.json_response(body, status=failure.status, headers=failure.headers)

    async def _outcome(self, request):
        if self.record:
            self.requests.append(request)
        return self._refusal(request) or await self._decide(request)

    def _refusal(self, request):
        if not self.has_key(request.headers):
            return Failure(401, "invalid x-api-key")
        if request.headers.get("content-type") != "application/json":
            return Failure(400, "The content type must be application/json.")
        model = (
            request.model.rpartition("anthropic.")[2]
            if request.route == "bedrock"
            else request.model
        )
        if request.api == "anthropic" and self.models and model not in self.models:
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


def _error_body(failure):
    body = bodies.error(failure.status, failure.message, failure.kind)
    if failure.code:
        body["error"]["details"] = {"error_code": failure.code}
    return body


async def _stream(http, request, body, answer):
    api, is_aws = request.api, request.route == "bedrock"
    frame = bodies.aws_frame if is_aws else bodies.frame
    frames = [frame(event) for event in WRITERS[api][1](body)]
    if api == "openai":
        frames.append(b"data: [DONE]\n\n")
    if answer.cut:
        frames = frames[: len(frames) // 2]
    if answer.cut == "error":
        frames.append(frame(bodies.error(529, "Overloaded")))
    kind = "application/vnd.amazon.eventstream" if is_aws else "text/event-stream"
    response = web.StreamResponse(headers={"content-type": kind} | answer.headers)
    await response.prepare(http)
    await response.write(b"".join(frames))
    if answer.cut == "drop":
        http.transport.close()
    return response
