"""A model behind an HTTP API. The two SDKs are built alike, so they are driven alike."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from harness.config.project import NamedModel
from harness.core.imports import gc_paused, require_extra
from harness.core.model import Chat, ChatConfig, ModelError
from harness.core.suite import Suite, Tool
from harness.core.trace import Message, Reply, Usage, UserMessage
from harness.models import network
from harness.models.api_errors import (
    api_error,
    context_error,
    detail_of,
    key_hint,
    read_limits,
    tool_error,
)
from harness.models.cut_prompts import mark_cut_prompt
from harness.models.endpoints import (
    complete_info,
    environment_without,
    header_secrets,
    initial_info,
    named_headers,
    named_key,
)
from harness.models.providers import ModelSpec, is_web_address
from harness.wire.common import (
    CUT_OFF,
    MALFORMED,
    Dialect,
    Json,
    encode_json,
    is_hosted_model,
    merged,
    reported_usage,
)

if TYPE_CHECKING:
    import httpx2

_PREFIXES_KEPT = 256
# Any other request header may hold a credential.
_PLAIN_HEADERS = (
    "accept",
    "anthropic-beta",
    "anthropic-version",
    "con",
    "host",
    "user-agent",
    "x-stainless",
)


@dataclass(slots=True)
class RequestPrefix:
    """The part of a request that every trial with one ChatConfig shares, encoded once."""

    tools: Sequence[Tool]
    # The body up to the bracket that opens the history: for a turn's first step, and for the rest.
    head: bytes
    later_head: bytes
    messages: list[bytes]
    stream: bool
    # What the API said of these tools, where it refused them: they are not sent again.
    refused: ModelError | None = None


class HttpModel(ABC):
    """A model that is reached through an SDK's client."""

    dialect: Dialect
    # Where the SDK looks for a base URL.
    url_variable: str

    def __init__(self, spec: ModelSpec, suite: Suite | None = None) -> None:
        self.spec = spec
        self.info = initial_info(spec)
        self._id = spec.id
        self.may_cut_prompts = False
        self.secrets = header_secrets(spec)
        self._sdk: Any = None
        self._client: Any = None
        self._request: Any = None
        self._headers: dict[str, str] = {}
        self._prefixes: dict[tuple[object, ...], RequestPrefix] = {}

    @abstractmethod
    def make_client(self, **options: Any) -> Any:
        """The SDK's client. Raises ModelError where it would have no credentials."""

    def request_headers(self) -> dict[str, str]:
        """What each request adds to the client's own, once the model's id is known."""
        return {"Content-Type": "application/json"}

    async def resolve(self, client: Any) -> str:
        return self.spec.id

    async def connect(self) -> None:
        if self._client is not None:
            return
        spec = self.spec
        require_extra(spec.provider.extra, spec.label)
        key, headers, base_url = named_key(spec), named_headers(spec), spec.options.base_url
        prefix = f"{spec.provider.sdk.upper()}_"
        inherited = os.environ.get(self.url_variable)
        if not base_url and inherited is not None and not is_web_address(inherited):
            raise ModelError(
                f"{self.url_variable} is not a web address.",
                "fatal",
                mend="Unset it, or write it in full, such as http://localhost:8080",
            )
        with gc_paused():
            self._sdk = import_module(spec.provider.sdk)
            http_client = network.http_client(self._sdk)
        with environment_without(prefix) if base_url else nullcontext():
            self._client = self.make_client(
                api_key=key,
                base_url=base_url,
                max_retries=0,
                http_client=http_client,
                default_headers=headers,
            )
        # Six headers that describe this machine. Each request walks its headers a dozen times.
        self._client.platform_headers = dict
        key = (key or getattr(self._client, "api_key", None) or "").strip()
        self.secrets.append(key)
        if not (key.isascii() and key.isprintable()):
            raise ModelError(
                "the API key holds a line break or a character that no key has.",
                "fatal",
                mend=key_hint(spec),
            )
        # Given a path, the SDK would join it to the base URL again for every request.
        url = str(self._client.base_url).rstrip("/") + self.dialect.PATH
        self._request = self._sdk._models.FinalRequestOptions.construct(method="post", url=url)
        self._id = await self.resolve(self._client)
        self._headers = self.request_headers()
        self.may_cut_prompts = not is_hosted_model(self._id)
        complete_info(self.info, spec, self._id, str(self._client.base_url))

    def chat(self, config: ChatConfig) -> AbstractAsyncContextManager[Chat]:
        return nullcontext(HttpChat(self, self.prefix(config), config))

    def prefix(self, config: ChatConfig, *, may_stream: bool = True) -> RequestPrefix:
        key = (may_stream, config.system, config.max_tokens, *(tool.name for tool in config.tools))
        if key not in self._prefixes or self._prefixes[key].tools != config.tools:
            if len(self._prefixes) >= _PREFIXES_KEPT:
                self._prefixes.clear()
            history, heads = self.dialect.HISTORY, []
            for options in (self.spec.options, self.spec.options.after_a_call()):
                body = self.request(config, options)
                if not may_stream:
                    body.pop("stream", None)
                messages = [encode_json(message) for message in body.pop(history, ())]
                heads.append(encode_json(body)[:-1] + f',"{history}":['.encode())
            self._prefixes[key] = RequestPrefix(
                config.tools, heads[0], heads[1], messages, "stream" in body
            )
        return self._prefixes[key]

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()

    def request(self, config: ChatConfig, options: NamedModel) -> Json:
        """All of a request that stays the same in a conversation."""
        return merged(self.dialect.request(self._id, config, options), options.extra_body or {})

    def read_reply(self, body: Json) -> Reply:
        return self.dialect.read_reply(body)

    async def send(self, content: bytes, stream: bool, received: list[Json]) -> Reply:
        """`received` is given the body, or each event as it comes."""
        return await self._send(content, self._headers, stream, received)

    async def _send(
        self, content: bytes, headers: dict[str, str], stream: bool, received: list[Json]
    ) -> Reply:
        import httpx2

        with self.explaining():
            if stream:
                return await self._streamed(content, headers, received)
            response = await self.post(content, headers, cast_to=httpx2.Response)
            return self._read_whole(response, received)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn whatever a request raises into a ModelError with no key in it."""
        import httpx2

        try:
            yield
        except self._sdk.APIError as error:
            raise self._explained(error) from None
        except httpx2.HTTPError as error:
            raise _broken_stream(type(error).__name__) from None
        except ModelError:
            raise
        except Exception as error:
            detail = detail_of(f"{type(error).__name__}: {error}", self.secrets)
            if self.is_about_credentials(error):
                what = f"the credentials of {self.spec.label} cannot be used: {detail}"
                raise ModelError(what, "fatal", mend=key_hint(self.spec)) from None
            raise ModelError(f"the request failed: {detail}", may_be_billed=True) from None

    def is_about_credentials(self, error: Exception) -> bool:
        """An SDK may read its credentials, and renew a token, only when a request needs them."""
        return False

    def _read_whole(self, response: "httpx2.Response", received: list[Json]) -> Reply:
        self._note_limits(response)
        try:
            received.append(json.loads(response.content))
            reply = self.read_reply(received[-1])
            if reply.stop_reason == CUT_OFF:
                raise ValueError("no stop reason")
            return reply
        except RecursionError:
            # It was paid for, and asking again would most likely buy the same.
            raise ModelError(
                "the reply is nested too deeply to be read", may_be_billed=True
            ) from None
        except MALFORMED:
            raise _not_a_reply(detail_of(response.text, self._secrets(response.request))) from None

    async def _streamed(
        self, content: bytes, headers: dict[str, str], received: list[Json]
    ) -> Reply:
        stream_class = self._sdk.AsyncStream[object]
        stream = await self.post(
            content, headers, cast_to=object, stream=True, stream_cls=stream_class
        )
        self._note_limits(stream.response)
        try:
            async with stream:
                # Some gateways answer whole, whatever was asked.
                if await _is_one_object(stream.response):
                    return self._read_whole(stream.response, received)
                async for event in stream:
                    received.append(event)
            body = self.dialect.assemble(received)
            if (reply := self.read_reply(body)).stop_reason == CUT_OFF:
                raise _broken_stream("it ended before the reply did")
            return reply
        except MALFORMED:
            raise _not_a_reply("a stream of unknown events", may_be_billed=True) from None

    async def post(self, content: bytes, headers: dict[str, str], **how: Any) -> Any:
        # llama-server hangs up after a stream without saying so, which would fail the next request.
        is_last = how.get("stream") and self.info.identity.endpoint
        headers = headers | {"Connection": "close"} if is_last else headers
        # Bytes in and out: the typed methods walk and copy the whole history at every step.
        options = self._request.model_copy(update={"content": content, "headers": headers})
        return await self._client.request(options=options, **how)

    def _note_limits(self, response: "httpx2.Response") -> Json:
        headers = dict(response.headers.items())
        if limits := read_limits(headers, self.dialect.LIMIT_HEADER):
            self.info.limits = limits
        return headers

    def _explained(self, error: Any) -> ModelError:
        secrets = self._secrets(error.request)
        if isinstance(error, self._sdk.APIConnectionError):
            reason = detail_of(str(error.__cause__ or "") or error.message, secrets)
            return network.connection_error(error, error.request.url.host, reason)
        response = getattr(error, "response", None)
        if response is None or response.is_success:
            return _broken_stream(detail_of(error.body, secrets))
        headers = self._note_limits(response)
        failure = api_error(response.status_code, error.body, self.spec, secrets, headers)
        if response.status_code == 404 and "/v1/v1/" in error.request.url.path:
            failure.mend = "Take /v1 off the end of the base URL: each request adds it."
        return failure

    def _secrets(self, request: "httpx2.Request") -> list[str]:
        """OpenAI's SDK masks the key in a failed request; a profile's token is found only there."""
        sent = [
            value.removeprefix("Bearer ")
            for name, value in request.headers.items()
            if not name.startswith(_PLAIN_HEADERS)
        ]
        return [*self.secrets, *sent]


class HttpChat:
    """Encodes each message once, however many requests carry it."""

    def __init__(self, model: HttpModel, prefix: RequestPrefix, config: ChatConfig) -> None:
        self._model = model
        self._config = config
        self._prefix = prefix
        self._encoded = list(prefix.messages)
        self._seen = 0
        self._received: list[Json] = []

    def unreported_usage(self) -> Usage | None:
        return reported_usage(self._model.dialect, self._received)

    async def reply(self, history: Sequence[Message]) -> Reply:
        self._received = []
        if self._prefix.refused:
            raise tool_error(self._prefix.refused, self._config)
        content = self.body(history)
        try:
            reply = await self._model.send(content, self._prefix.stream, self._received)
        except ModelError as error:
            if error.kind != "tools":
                raise context_error(error, self._config) from None
            self._prefix.refused = error
            raise tool_error(error, self._config) from None
        if self._model.may_cut_prompts:
            mark_cut_prompt(reply, self._config, history, len(content))
        return reply

    def body(self, history: Sequence[Message]) -> bytes:
        """The request for this history."""
        self._encoded += map(encode_json, self._model.dialect.messages(history[self._seen :]))
        self._seen = len(history)
        opens_turn = not history or isinstance(history[-1], UserMessage)
        head = self._prefix.head if opens_turn else self._prefix.later_head
        return b"".join((head, b",".join(self._encoded), b"]}"))


async def _is_one_object(response: "httpx2.Response") -> bool:
    is_json = response.headers.get("content-type", "").startswith("application/json")
    return is_json and (await response.aread()).lstrip().startswith(b"{")


def _broken_stream(reason: str) -> ModelError:
    return ModelError(f"the stream broke off: {reason}", "transient", may_be_billed=True)


def _not_a_reply(detail: str, *, may_be_billed: bool = False) -> ModelError:
    return ModelError(
        f"the server's answer is not a model's reply: {detail or 'it is empty'}",
        "transient",
        mend="Check that the base URL is that of the API.",
        may_be_billed=may_be_billed,
    )
