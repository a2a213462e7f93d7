"""The neutral form that every reader makes: a conversation, and how it ended."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from harness.core.files import to_json
from harness.core.suite import Case, State, Tool
from harness.core.trace import (
    PAUSED,
    Ending,
    Message,
    Reply,
    ToolAnswer,
    ToolCall,
    UserMessage,
)
from harness.importers.sources import decoded
from harness.jsondata.values import check_depth
from harness.trial.transcript import Transcript, closing_text, early_ending


@dataclass(frozen=True, slots=True)
class System:
    """Text that is added to the system prompt."""

    text: str


@dataclass(frozen=True, slots=True)
class Result:
    """What a tool answered, before it is matched to its call."""

    # The call's id, or the tool's name where the source has no ids. With neither, results come in
    # the order of their calls.
    id: str | None
    value: Any
    is_error: bool = False


Event = System | UserMessage | Reply | Result


@dataclass(slots=True)
class Conversation:
    """One imported trial, built up event by event."""

    where: str
    model: str | None = None
    system: str | None = None
    tools: dict[str, Tool] = field(default_factory=dict)
    # Each reply is followed by its calls, whether or not the source has their results.
    transcript: Transcript = field(default_factory=Transcript)
    # Set where the source itself says how the conversation ended.
    ending: Ending | None = None
    # Set where the source has cases: which one this is, and its place among the samples.
    case: Case | None = None
    order: int = 0
    state: State = field(default_factory=dict)
    # The model was given something, and its reply is not on record.
    awaits_reply: bool = False
    _unanswered: list[ToolAnswer] = field(default_factory=list)

    def add(self, *events: Event) -> None:
        for event in events:
            if isinstance(event, System):
                self.system = "\n\n".join(filter(None, (self.system, event.text))) or None
            elif isinstance(event, Reply):
                self._add_reply(event)
            elif isinstance(event, Result):
                self._add_result(event)
            else:
                self._add_user(event)

    def _add_user(self, message: UserMessage) -> None:
        if self.messages and isinstance(last := self.messages[-1], UserMessage):
            last.text += f"\n\n{message.text}"
        else:
            self.transcript.add(message)
        self.awaits_reply = True

    def _add_reply(self, reply: Reply) -> None:
        self.transcript.add(reply)
        turn, step = self.transcript.turn, self.transcript.step
        self.awaits_reply = False
        for request in reply.calls:
            check_depth(request.params, self.where)
            call = ToolCall(tool=request.tool, params=request.params, turn=turn, step=step)
            if not isinstance(request.params, dict):
                call.invalid = True
            answer = ToolAnswer(id=request.id, call=call)
            self.transcript.add(answer)
            self._unanswered.append(answer)

    def _add_result(self, result: Result) -> None:
        self.awaits_reply = True
        # Ids can repeat within a conversation, so a result goes to the first call that lacks one.
        index = next((i for i, a in enumerate(self._unanswered) if result.id in (a.id, None)), None)
        if index is None:
            if not any(answer.id == result.id for answer in self.answers):
                which = f"the result for {result.id}" if result.id else "a result"
                self.stop(f"the source lacks the call that {which} answers")
            return
        call = self._unanswered.pop(index).call
        if result.is_error:
            call.error = result.value if isinstance(result.value, str) else to_json(result.value)
        else:
            call.result = decoded(result.value)
            check_depth(call.result, self.where)

    def stop(self, reason: str) -> None:
        self.ending = Ending(outcome="error", reason=reason)

    @property
    def messages(self) -> list[Message]:
        return self.transcript.messages

    @property
    def replies(self) -> list[Reply]:
        return [message for message in self.messages if isinstance(message, Reply)]

    @property
    def answers(self) -> list[ToolAnswer]:
        return self.transcript.answers

    @property
    def user_texts(self) -> list[str]:
        return [message.text for message in self.messages if isinstance(message, UserMessage)]

    @property
    def response(self) -> str | None:
        """The model's closing words; None where it never got to them."""
        replies = self.replies
        return closing_text(replies) if replies and not replies[-1].calls else None

    def outcome(self, open_ended: bool = False) -> Ending:
        if self.ending and self.ending.outcome != "completed":
            return self.ending
        if not (replies := self.replies):
            return Ending(outcome="error", reason="the source holds no reply from the model")
        for reply in replies:
            # An agent may carry on after a reply that was cut off, and then nothing is lost.
            is_recovered = reply.stop_reason == "max_tokens" and reply is not replies[-1]
            if (ending := early_ending(reply)) and not is_recovered:
                return ending
        if replies[-1].stop_reason == PAUSED:
            return Ending(outcome="error", reason="the last reply was paused, and never continued")
        if self.ending:
            return self.ending
        if self.awaits_reply and not open_ended:
            reason = (
                "the source ends before the model's reply to the last message or result; "
                "if it is meant to end there, import it with --open-ended"
            )
            return Ending(outcome="error", reason=reason)
        return Ending(outcome="completed")


@dataclass(slots=True)
class ImportedData:
    """All that one import read."""

    conversations: list[Conversation]
    # The source's own cases, whether or not a conversation belongs to each.
    cases: list[Case] = field(default_factory=list)
    # A system prompt with which the cases can be run.
    prompt: str | None = None
    notes: list[str] = field(default_factory=list)


def join_continued(conversations: Iterable[Conversation]) -> list[Conversation]:
    """Each request repeats the history, so one that a later request continues is part of that."""
    kept = list(conversations)
    # The places in `kept` of conversations that nothing continues yet, by their whole history.
    open_at: dict[int, list[int]] = {}
    replaced = set()
    for place in sorted(range(len(kept)), key=lambda place: len(kept[place].messages)):
        later, marks = kept[place], _history_marks(kept[place])
        repeated = marks if later.awaits_reply else marks[:-1]
        if mark := next((mark for mark in reversed(repeated) if open_at.get(mark)), None):
            first = open_at[mark].pop(0)
            _inherit(later, kept[first])
            kept[first] = later
            replaced.add(place)
            place = first
        if marks and not later.awaits_reply:
            open_at.setdefault(marks[-1], []).append(place)
    return [one for place, one in enumerate(kept) if place not in replaced]


def reply_mark(reply: Reply) -> tuple[str, ...]:
    """What stays the same of a reply when a later request sends it back."""
    return (reply.text.strip(), *(f"{call.id} {call.tool}" for call in reply.calls))


def _history_marks(conversation: Conversation) -> list[int]:
    """A digest of the history up to each reply."""
    marks, mark = [], 0
    for message in conversation.messages:
        if isinstance(message, UserMessage):
            mark = hash((mark, message.text))
        elif isinstance(message, Reply):
            mark = hash((mark, reply_mark(message)))
            marks.append(mark)
    return marks


def _inherit(later: Conversation, earlier: Conversation) -> None:
    later.tools = earlier.tools | later.tools
    later.where = earlier.where
    for repeated, original in zip(later.replies, earlier.replies, strict=False):
        repeated.usage, repeated.seconds = original.usage, original.seconds
