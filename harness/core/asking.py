"""One question to a model, and the JSON in its answer."""

import json
import re
from itertools import islice

from harness.core.model import ChatConfig, Model, ModelError
from harness.core.trace import FINISHED, UserMessage


class CutShortError(ModelError):
    """The model answered, but did not finish."""

    def __init__(self, stop_reason: str) -> None:
        super().__init__(f"the reply stopped early ({stop_reason})")
        self.stop_reason = stop_reason


async def ask(model: Model, config: ChatConfig, question: str) -> str:
    """One question with no tools: for judges, editors and simulated users."""
    async with model.chat(config) as chat:
        reply = await chat.reply([UserMessage(text=question)])
    if reply.stop_reason not in FINISHED:
        raise CutShortError(reply.stop_reason)
    return reply.text


_MAX_ATTEMPTS = 20


class UnusableReplyError(Exception):
    """A reply that cannot be acted on. An editor is told why."""


def first_object(reply: str) -> dict[str, object]:
    """The first JSON object in a reply, despite prose, code fences and raw line breaks."""
    decoder = json.JSONDecoder(strict=False)
    for brace in islice(re.finditer(r'\{\s*"', reply), _MAX_ATTEMPTS):
        try:
            return dict(decoder.raw_decode(reply, brace.start())[0])
        except (ValueError, RecursionError):
            continue
    raise UnusableReplyError("The reply holds no JSON object.")
