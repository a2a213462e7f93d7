"""What a policy is given, and what it may answer."""

import json
from dataclasses import KW_ONLY, dataclass, field
from itertools import chain, repeat

from tests.loopback.responses import as_messages


@dataclass
class Request:
    # The format: "anthropic", "openai" or "responses".
    api: str
    body: dict
    # By lower-case name.
    headers: dict
    size: int
    # One of the server's ROUTES, or "batch".
    route: str = ""
    path: str = ""

    @property
    def model(self):
        return self.body.get("model")

    @property
    def messages(self):
        return as_messages(self.body) if self.api == "responses" else self.body["messages"]

    @property
    def system(self):
        inline = [text_of(m["content"]) for m in self.messages if m["role"] == "system"]
        return text_of(self.body.get("system")) + "".join(inline)

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", ())]

    @property
    def said(self):
        """The user's messages."""
        texts = (text_of(m["content"]) for m in self.messages if m["role"] == "user")
        return [text for text in texts if text]

    @property
    def prompt(self):
        return self.said[0]

    @property
    def step(self):
        return sum(message["role"] == "assistant" for message in self.messages)

    @property
    def results(self):
        """Every tool result so far, parsed where it is JSON."""
        holders = [m for m in self.messages if m["role"] == "tool"] + [
            block for m in self.messages for block in blocks_of(m, "tool_result")
        ]
        return [_parsed(text_of(holder.get("content"))) for holder in holders]


@dataclass(kw_only=True)
class Outcome:
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass
class Answer(Outcome):
    text: str = ""
    # Pairs of tool and parameters. Parameters given as a string are sent as the raw arguments.
    calls: list = field(default_factory=list)
    _: KW_ONLY
    thinking: str | None = None
    # In the API's own words. Default: what fits the calls.
    stop_reason: str | None = None
    # In the API's own words; {} sends none. Default: a token for four bytes in, and 20 out.
    usage: dict | None = None
    # How a stream stops halfway.
    cut: str | None = None


@dataclass
class Failure(Outcome):
    status: int
    message: str = "The loopback server was told to fail."
    kind: str | None = None
    # Its `error.details.error_code`.
    code: str | None = None


@dataclass
class Unprocessed(Outcome):
    """For a request in a batch: "expired" or "canceled"."""

    reason: str


@dataclass
class Raw(Outcome):
    body: bytes
    status: int = 200
    content_type: str = "application/json"


@dataclass
class Drop(Outcome):
    pass


def in_turn(*answers):
    remaining = chain(answers, repeat(answers[-1]))
    return lambda request: next(remaining)


def blocks_of(message, kind):
    content = message.get("content")
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    return [block for block in content or () if block["type"] == kind]


def text_of(content):
    return "\n".join(block["text"] for block in blocks_of({"content": content}, "text"))


def _parsed(text):
    try:
        return json.loads(text)
    except ValueError:
        return text
