"""A conversation's messages, counted into turns and steps, and how a reply may end it."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from harness.core.suite import Case
from harness.core.trace import (
    FINISHED,
    PAUSED,
    PROMPT_CUT,
    UNREADABLE,
    CallRequest,
    Ending,
    Message,
    Reply,
    ToolAnswer,
    UserMessage,
)

_CUT_OFF = {
    "max_tokens": "the reply was cut off at the token limit; run with a higher --max-tokens",
    "model_context_window_exceeded": "the conversation outgrew the model's context window",
    "schema_enforcement_failed": "the API could not make the reply fit the tools' schemas",
    PROMPT_CUT: "the server cut the prompt short; give the model a longer context, "
    "which for Ollama is OLLAMA_CONTEXT_LENGTH",
    UNREADABLE: "the reply holds a part of an unknown kind, which could be a call",
}


class Transcript:
    """Each user message opens a turn. Each reply is a step, which its calls share."""

    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self.messages: list[Message] = []
        self.answers: list[ToolAnswer] = []
        self.replies_in_turn: list[Reply] = []
        # Of the latest reply.
        self.unanswered: list[CallRequest] = []
        self.turn = self.step = 0
        for message in messages:
            self.add(message)

    def add(self, message: Message) -> None:
        self.messages.append(message)
        if isinstance(message, UserMessage):
            self.turn, self.replies_in_turn = self.turn + 1, []
        elif isinstance(message, Reply):
            self.turn, self.step = self.turn or 1, self.step + 1
            self.replies_in_turn.append(message)
            self.unanswered = message.calls
        else:
            self.answers.append(message)
            self.unanswered = self.unanswered[1:]
            # Another agent's calls come with no messages around them.
            self.turn = max(self.turn, message.call.turn or 1)
            self.step = max(self.step, message.call.step or 0)


def closing_text(replies: Sequence[Reply]) -> str:
    """The last reply's text, after that of any paused replies which it continues."""
    paused = takewhile(lambda reply: reply.stop_reason == PAUSED, reversed(replies[:-1]))
    return "".join(reply.text for reply in reversed([replies[-1], *paused]))


def early_ending(reply: Reply) -> Ending | None:
    """How a reply ends the trial early, in which case its calls are not run."""
    stop, detail = reply.stop_reason, f" ({reply.stop_detail})" if reply.stop_detail else ""
    if stop == "refusal":
        return Ending(outcome="failed", reason=f"the model refused{detail}")
    if stop == "tool_use" and not reply.calls:
        return Ending(outcome="error", reason="the reply stopped for a tool call, but held none")
    if stop in FINISHED and _is_void(reply):
        return Ending(outcome="error", reason="the reply was empty: no text, call or output token")
    if stop in FINISHED or stop == PAUSED:
        return None
    reason = _CUT_OFF.get(stop, f"the reply stopped early ({stop})")
    return Ending(outcome="error", reason=reason + detail)


def _is_void(reply: Reply) -> bool:
    """A model may choose to say nothing, but that takes a token. A script has no raw form."""
    if reply.calls or reply.text.strip():
        return False
    return not reply.usage.output_tokens if reply.usage else reply.raw is not None


def unfinished_ending(case: Case, messages: Iterable[Message]) -> Ending | None:
    """An error where the model was given only some of the case's messages."""
    if not case.turns:
        return None
    sent, wanted = sum(isinstance(one, UserMessage) for one in messages), 1 + len(case.turns)
    if sent >= wanted:
        return None
    reason = f"the conversation did not finish: it has {sent} of the case's {wanted} messages"
    return Ending(outcome="error", reason=reason)
