"""JSON on its way to and from a model."""

import json
from collections.abc import Sequence
from typing import Any, Protocol

from harness.core.model import ChatConfig
from harness.core.trace import Message, Reply

Json = dict[str, Any]
# What reading a body of the wrong shape raises. Pydantic's errors are ValueErrors.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

_encoder = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class Dialect(Protocol):
    """One API's way of writing a conversation."""

    path: str
    # The name of a rate-limit header, from {kind} and {part}.
    limit_header: str

    def request(self, model_id: str, config: ChatConfig) -> Json:
        """All that stays the same in a conversation, with any opening `messages`."""

    def messages(self, history: Sequence[Message]) -> list[Json]:
        """Any stretch of a history that begins and ends between requests."""

    def assemble(self, events: list[Json]) -> Json | None:
        """The body that a stream adds up to, or None where it stopped short."""

    def reply(self, body: Json) -> Reply: ...


def encode_json(value: Any) -> bytes:
    return sendable(_encoder.encode(value)).encode()


def sendable(text: str) -> str:
    """The APIs refuse half an emoji, even escaped, so it is sent as a question mark."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def parse_arguments(text: str) -> Any:
    """A call's parameters. What is not JSON stays as the text that the model wrote."""
    try:
        return json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError):
        return text
