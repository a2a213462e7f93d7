"""JSON on its way to and from a model."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

from harness.config.project import NamedModel
from harness.core.lazy_regex import lazy_regex
from harness.core.trace import UNREADABLE, Message, Reply, Usage

if TYPE_CHECKING:
    from harness.core.model import ChatConfig

Json = dict[str, Any]
# What reading a body of the wrong shape raises. Pydantic's errors are ValueErrors.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

CUT_OFF = "cut off"

_CALL_KEY = lazy_regex("tool|function|^parts$|calls", re.IGNORECASE)
_HOSTED_MODEL = lazy_regex(r"claude|^(gpt-\d|o\d)")

_encoder = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class Dialect(Protocol):
    """One API's way of writing a conversation: a module of this package."""

    PATH: str
    # The key of a request that holds the conversation.
    HISTORY: str
    # The name of a rate-limit header, from {kind} and {part}.
    LIMIT_HEADER: str

    def request(self, model_id: str, config: "ChatConfig", options: NamedModel) -> Json:
        """All that stays the same in a conversation, with any opening of its HISTORY."""

    def messages(self, history: Sequence[Message]) -> list[Json]:
        """Any stretch of a history that begins and ends between requests."""

    def assemble(self, events: Iterable[Json]) -> Json:
        """The body that a stream adds up to, as far as it goes."""

    def read_reply(self, body: Json) -> Reply:
        """The reply in a body. Its stop reason is CUT_OFF where the body gives none."""

    def read_usage(self, counts: Json) -> Usage | None:
        """The tokens in a body's `usage`."""


def merged(body: Json, extra: Json) -> Json:
    """`extra` laid over `body`, with the objects that both have merged in turn."""
    both = (k for k in extra if isinstance(extra[k], dict) and isinstance(body.get(k), dict))
    return body | extra | {key: merged(body[key], extra[key]) for key in both}


def encode_json(value: Any) -> bytes:
    """Compact UTF-8 JSON that the APIs accept."""
    return sendable(_encoder.encode(value)).encode()


def sendable(text: str) -> str:
    """The APIs refuse half an emoji, even escaped, so it is sent as a question mark."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def blocks_of(content: Any) -> list[Json]:
    """A message's content as a list of blocks, which plain text is short for."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def parse_arguments(value: Any) -> Any:
    """A call's parameters. What is not JSON stays as the text that the model wrote."""
    if not isinstance(value, str):
        return {} if value is None else value
    try:
        return json.loads(value) if value.strip() else {}
    except (ValueError, RecursionError):
        return value


def unknown_call_keys(message: Json, *known: str) -> list[str]:
    """The keys besides `known` that could hold calls: to skip one would read as no calls."""
    keys = (key for key, value in message.items() if value and key not in known)
    return [f"the key {key!r}" for key in keys if _CALL_KEY.search(key)]


def unless_unreadable(reply: Reply, unknown: list[str]) -> Reply:
    """The reply, marked where it has `unknown` parts."""
    if unknown:
        reply.stop_reason, reply.stop_detail = UNREADABLE, unknown[0]
    return reply


def reported_usage(dialect: Dialect, received: Iterable[Json]) -> Usage | None:
    """The last counts in a body or in a stream's events, whatever else is wrong with them."""
    counts: Json = {}
    for part in received:
        with suppress(*MALFORMED):
            usage = part.get("usage") or (part.get("message") or part["response"])["usage"]
            counts |= {name: count for name, count in usage.items() if count is not None}
    try:
        return dialect.read_usage(counts)
    except MALFORMED:
        return None


def is_hosted_model(model_id: str) -> bool:
    """Whether only its maker runs it, so that a loopback address that serves it is a proxy."""
    return bool(_HOSTED_MODEL.search(model_id))
