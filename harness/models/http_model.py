"""A model behind an HTTP API. The two SDKs are built alike, so they are driven alike."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from harness.core.imports import collector_paused
from harness.core.model import Chat, ModelError, Setup
from harness.core.trace import Message, Reply
from harness.models.api_errors import detail_of, is_about_tools, key_mend, refusal, tool_refusal
from harness.models.endpoints import environment_without, first_traits, named_key, settle_traits
from harness.models.providers import Choice, is_web_address
from harness.models.rate_headers import read_limits, read_retry_after
from harness.wire.common import MALFORMED, Dialect, Json, encode

if TYPE_CHECKING:
    from ssl import SSLContext

    import httpx2

_CONNECT_SECONDS = 30
# Far above what the scheduler opens, so that no request waits for a connection.
_CONNECTIONS = 10_000
_OPENINGS_KEPT = 256
_JSON_BODY = {"Content-Type": "application/json"}
# Any other request header may hold a credential.
_PLAIN_HEADERS = ("accept", "anthropic-version", "con", "host", "user-agent", "x-stainless")


@dataclass(slots=True)
class Opening:
    """The part of a request that every trial with one Setup shares, encoded once."""

    # Kept alive, since openings are found by the identity of its tools.
    setup: Setup
    # The body up to the bracket that opens `messages`.
    head: bytes
    messages: list[bytes]
    stream: bool
    # What the API said of these tools, where it refused them: they are not sent again.
    refused: ModelError | None = None


class HttpModel(ABC):
    def __init__(self, choice: Choice, dialect: Dialect) -> None:
        self.choice = choice
        self.dialect = dialect
        self.traits = first_traits(choice)
        self._id = choice.id
        self._key = ""
        self._sdk: Any = None
        self._client: Any = None
        self._url = ""
        self._openings: dict[tuple[object, ...], Opening] = {}

    @abstractmethod
    def make_client(self, **options: Any) -> Any:
        """The SDK's client. Raises ModelError where it would have no credentials."""

    async def resolve(self, client: Any) -> str:
        return self.choice.id

    async def connect(self) -> None:
        if self._client is not None:
            return
        choice = self.choice
        key, base_url = named_key(choice), choice.options.base_url
        prefix = f"{choice.provider.upper()}_"
        inherited = os.environ.get(f"{prefix}BASE_URL")
        if not base_url and inherited is not None and not is_web_address(inherited):
            raise ModelError(
                f"{prefix}BASE_URL is not a web address.",
                "fatal",
                mend="Unset it, or write it in full, such as http://localhost:8080",
            )
        with collector_paused():
            self._sdk = import_module(choice.provider)
            http_client = _http_client(self._sdk)
        with environment_without(prefix) if base_url else nullcontext():
            self._client = self.make_client(
                api_key=key, base_url=base_url, max_retries=0, http_client=http_client
            )
        self._key = (self._client.api_key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError(
                "the API key holds a line break or a character that no key has.",
                "fatal",
                mend=key_mend(choice),
            )
        # Given a path, the SDK would join it to the base URL again for every request.
        self._url = str(self._client.base_url).rstrip("/") + self.dialect.path
        self._id = await self.resolve(self._client)
        settle_traits(self.traits, choice, self._id, str(self._client.base_url))

    def chat(self, setup: Setup) -> AbstractAsyncContextManager[Chat]:
        key = (setup.system, setup.max_tokens, *map(id, setup.tools))
        if key not in self._openings:
            if len(self._openings) >= _OPENINGS_KEPT:
                self._openings.clear()
            body = self.dialect.request(self._id, setup)
            messages = [encode(message) for message in body.pop("messages", ())]
            head = encode(body)[:-1] + b',"messages":['
            self._openings[key] = Opening(setup, head, messages, "stream" in body)
        return nullcontext(HttpChat(self, self._openings[key], setup))

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()

    async def send(self, content: bytes, stream: bool) -> Reply:
        import httpx2

        try:
            return await (self._streamed(content) if stream else self._whole(content))
        except self._sdk.APIError as error:
            raise self._explained(error) from None
        except httpx2.HTTPError as error:
            raise _broken_stream(type(error).__name__) from None
        except ModelError:
            raise
        except Exception as error:
            # Told here, where the key is known and can be taken out.
            detail = detail_of(f"{type(error).__name__}: {error}", [self._key])
            raise ModelError(f"the request failed: {detail}") from None

    async def _whole(self, content: bytes) -> Reply:
        import httpx2

        return self._read_whole(await self.post(content, cast_to=httpx2.Response))

    def _read_whole(self, response: "httpx2.Response") -> Reply:
        self._note_limits(response)
        try:
            return self.dialect.reply(json.loads(response.content))
        except RecursionError:
            # It was paid for, and asking again would most likely buy the same.
            raise ModelError("the reply is nested too deeply to be read") from None
        except MALFORMED:
            raise _not_a_reply(detail_of(response.text, self._secrets(response.request))) from None

    async def _streamed(self, content: bytes) -> Reply:
        stream_class = self._sdk.AsyncStream[object]
        stream = await self.post(content, cast_to=object, stream=True, stream_cls=stream_class)
        self._note_limits(stream.response)
        try:
            async with stream:
                # Some gateways answer whole, whatever was asked.
                if await _is_one_object(stream.response):
                    return self._read_whole(stream.response)
                body = self.dialect.assemble([event async for event in stream])
            if body is None:
                raise _broken_stream("it ended before the reply did")
            return self.dialect.reply(body)
        except MALFORMED:
            raise _not_a_reply("a stream of unknown events") from None

    async def post(self, content: bytes, **how: Any) -> Any:
        # llama-server hangs up after a stream without saying so, which would fail the next request.
        is_last = how.get("stream") and self.traits.info.endpoint
        options = {"headers": _JSON_BODY | {"Connection": "close"} if is_last else _JSON_BODY}
        # Bytes in and out: the typed methods walk and copy the whole history at every step.
        return await self._client.post(self._url, content=content, options=options, **how)

    def _note_limits(self, response: "httpx2.Response") -> Json:
        headers = dict(response.headers.items())
        if limits := read_limits(headers, self.dialect.limit_header):
            self.traits.limits = limits
        return headers

    def _explained(self, error: Any) -> ModelError:
        secrets = self._secrets(error.request)
        if isinstance(error, self._sdk.APIConnectionError):
            reason = detail_of(str(error.__cause__ or "") or error.message, secrets)
            return ModelError(
                f"the connection to {error.request.url.host} failed: {reason}",
                "transient",
                mend="Check the network, the base URL, and that the server is running.",
            )
        response = getattr(error, "response", None)
        if response is None or response.is_success:
            return _broken_stream(detail_of(error.body, secrets))
        retry_after = read_retry_after(self._note_limits(response))
        return refusal(response.status_code, error.body, self.choice, secrets, retry_after)

    def _secrets(self, request: "httpx2.Request") -> list[str]:
        """OpenAI's SDK masks the key in a failed request; a profile's token is found only there."""
        sent = [
            value.removeprefix("Bearer ")
            for name, value in request.headers.items()
            if not name.startswith(_PLAIN_HEADERS)
        ]
        return [self._key, *sent]


class HttpChat:
    """Encodes each message once, however many requests carry it."""

    def __init__(self, model: HttpModel, opening: Opening, setup: Setup) -> None:
        self._model = model
        self._setup = setup
        self._opening = opening
        self._encoded = list(opening.messages)
        self._seen = 0

    async def reply(self, history: Sequence[Message]) -> Reply:
        if self._opening.refused:
            raise tool_refusal(self._opening.refused, self._setup)
        self._encoded += map(encode, self._model.dialect.messages(history[self._seen :]))
        self._seen = len(history)
        content = b"".join((self._opening.head, b",".join(self._encoded), b"]}"))
        try:
            return await self._model.send(content, self._opening.stream)
        except ModelError as error:
            if not is_about_tools(error):
                raise
            self._opening.refused = error
            raise tool_refusal(error, self._setup) from None


async def _is_one_object(response: "httpx2.Response") -> bool:
    is_json = response.headers.get("content-type", "").startswith("application/json")
    return is_json and (await response.aread()).lstrip().startswith(b"{")


def _http_client(sdk: Any) -> Any:
    import httpx2

    return sdk.DefaultAioHttpClient(
        verify=_tls_context(),
        limits=httpx2.Limits(max_connections=_CONNECTIONS),
        # The scheduler times the request as a whole.
        timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
        follow_redirects=False,
    )


@cache
def _tls_context() -> "SSLContext":
    import httpx2

    return httpx2.create_ssl_context()


def _broken_stream(reason: str) -> ModelError:
    return ModelError(f"the stream broke off: {reason}", "transient")


def _not_a_reply(detail: str) -> ModelError:
    return ModelError(
        f"the server's answer is not a model's reply: {detail or 'it is empty'}",
        "transient",
        mend="Check that the base URL is that of the API.",
    )
