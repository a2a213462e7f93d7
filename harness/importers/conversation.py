"""The neutral form that every reader makes: a conversation, and how it ended."""

import json
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import Any

from harness.core.errors import HarnessError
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
from harness.importers.damage import DamagedRecordError, DamageIndex
from harness.importers.sources import decoded, reading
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


@dataclass(frozen=True, slots=True)
class Declared:
    """Tools that the model is offered from here on."""

    tools: list[Tool]


Event = System | Declared | UserMessage | Reply | Result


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
    # When it began, in seconds since 1970, where the source says.
    started: float | None = None
    state: State = field(default_factory=dict)
    # The model was given something, and its reply is not on record.
    awaits_reply: bool = False
    # Why the rest of it could not be read.
    fault: HarnessError | None = None
    # How many of the first calls all have results, and the calls that lack one by their id.
    _answered_up_to: int = 0
    _asked: dict[str, list[ToolAnswer]] = field(default_factory=dict)

    def add(self, *events: Event) -> None:
        for event in events:
            if isinstance(event, System):
                self.system = "\n\n".join(filter(None, (self.system, event.text))) or None
            elif isinstance(event, Declared):
                self.tools |= {tool.name: tool for tool in event.tools}
            elif isinstance(event, Reply):
                self._add_reply(event)
            elif isinstance(event, Result):
                self._add_result(event)
            else:
                self._add_user(event)

    @contextmanager
    def isolating(self) -> Iterator[None]:
        """What cannot be read in this block makes the conversation an error, and stops no other."""
        try:
            with reading(self.where):
                yield
        except HarnessError as error:
            self.fault, self.awaits_reply = error, True

    def doubt(self, damage: DamagedRecordError) -> None:
        """Make it an error, as this record may have been part of it."""
        self.fault = self.fault or damage.doubt()

    def add_subagent(self, *events: Event) -> None:
        """Its calls count. Its brief is no turn of the user's, and its words are no response."""
        for event in events:
            if isinstance(event, Reply) and (event.calls or event.stop_reason == "tool_use"):
                self._add_reply(event.model_copy(update={"text": ""}))
            elif isinstance(event, Result):
                self._add_result(event)
            elif isinstance(event, Declared):
                self.add(event)

    def _add_user(self, message: UserMessage) -> None:
        if self.messages and isinstance(last := self.messages[-1], UserMessage):
            last.text += f"\n\n{message.text}"
        else:
            self.transcript.add(message.model_copy())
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
            self._asked.setdefault(answer.id, []).append(answer)

    def _add_result(self, result: Result) -> None:
        self.awaits_reply = True
        # Ids can repeat within a conversation, so a result goes to the first call that lacks one.
        answers, id = self.answers, result.id
        while (
            self._answered_up_to < len(answers) and answers[self._answered_up_to].call.is_answered
        ):
            self._answered_up_to += 1
        if id is None and self._answered_up_to < len(answers):
            id = answers[self._answered_up_to].id
        if id is None or id not in self._asked:
            which = f"the result for {id}" if id else "a result"
            self.stop(f"the source lacks the call that {which} answers")
            return
        if not self._asked[id]:
            return
        call = self._asked[id].pop(0).call
        if self.transcript.step != call.step:
            call.answered_after = self.transcript.step
        if result.is_error:
            call.error = result.value if isinstance(result.value, str) else to_json(result.value)
        elif isinstance(result.value, str):
            call.result = _result_in(result.value)
        else:
            call.result = result.value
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
        if self.fault:
            reason = f"{self.fault.where or self.where} cannot be imported: {self.fault.what}"
            return Ending(outcome="error", reason=reason)
        if self.ending and self.ending.outcome != "completed":
            return self.ending
        if not (replies := self.replies):
            return Ending(outcome="error", reason="the source holds no reply from the model")
        for reply in replies:
            # An agent may carry on after a reply that was cut off, and then nothing is lost.
            if reply.stop_reason != "max_tokens" and (ending := early_ending(reply)):
                return ending
        if replies[-1].stop_reason == "max_tokens":
            reason = "the last reply was cut off at the token limit of the program that made it"
            return Ending(outcome="error", reason=reason)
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
    # Why some of the source's cases were left out.
    unread_cases: list[DamagedRecordError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@lru_cache(maxsize=1024)
def _result_in(text: str) -> Any:
    """Each later request repeats a result, and they all share one copy of it."""
    check_depth(value := decoded(text), "")
    return value


def join_continued(conversations: Iterable[Conversation]) -> list[Conversation]:
    """Each request repeats the history, so one that a later request continues is part of that."""
    kept = list(conversations)
    # The places in `kept` of conversations that nothing continues yet, by their whole history.
    open_at: dict[int, dict[int, None]] = {}
    last_marks: dict[int, list[int]] = {}
    replaced = set()
    for place in sorted(range(len(kept)), key=lambda place: len(kept[place].messages)):
        later, marks = kept[place], _history_marks(kept[place])
        repeated = marks if later.awaits_reply else marks[:-1]
        if mark := next((m for step in reversed(repeated) for m in step if open_at.get(m)), None):
            first = next(iter(open_at[mark]))
            for closed in last_marks.pop(first):
                del open_at[closed][first]
            _inherit(later, kept[first])
            kept[first] = later
            replaced.add(place)
            place = first
        if marks and not later.awaits_reply:
            last_marks[place] = marks[-1]
            for mark in marks[-1]:
                open_at.setdefault(mark, {})[place] = None
    return [one for place, one in enumerate(kept) if place not in replaced]


def doubt_continued(conversations: list[Conversation], damaged: list[DamagedRecordError]) -> None:
    """Make an error of each conversation whose next request may be among the damaged records."""
    index = DamageIndex(damaged)
    anyones = [one for one in damaged if one.is_cut and not one.shows_a_user_message][:1]
    has_turns = bool(damaged) and any(len(one.user_texts) > 1 for one in conversations)
    for conversation in conversations if damaged else ():
        response = None if conversation.awaits_reply else conversation.response
        first = next(iter(conversation.user_texts), "")
        for damage in chain(index.mentioning(first), anyones):
            if not response or damage.has_a_turn_after(response) or (has_turns and damage.is_cut):
                conversation.doubt(damage)
                break


def reply_marks(reply: Reply) -> list[Hashable]:
    """What stays the same of a reply when a later request sends it back, the surest first.

    A client may give a call another id, or mend its arguments.
    """
    text = reply.text.strip()
    ids = tuple((call.id, call.tool) for call in reply.calls)
    calls = json.dumps([(call.tool, call.params) for call in reply.calls], sort_keys=True)
    return [(0, text, ids, calls), (1, text, ids), (2, calls if reply.calls else text)]


def _history_marks(conversation: Conversation) -> list[list[int]]:
    """The digests of the history up to each reply: one for each kind of mark."""
    steps, marks = [], [0, 0, 0]
    for message in conversation.messages:
        if isinstance(message, UserMessage):
            marks = [hash((mark, message.text)) for mark in marks]
        elif isinstance(message, Reply):
            marks = [hash(pair) for pair in zip(marks, reply_marks(message), strict=True)]
            steps.append(marks)
    return steps


def _inherit(later: Conversation, earlier: Conversation) -> None:
    """The response is the record of what the model did, and the history only a copy."""
    later.tools, later.fault = earlier.tools | later.tools, later.fault or earlier.fault
    later.where, later.started = earlier.where, earlier.started or later.started
    for repeated, original in zip(later.replies, earlier.replies, strict=False):
        for name in ("usage", "seconds", "stop_reason", "stop_detail"):
            setattr(repeated, name, getattr(original, name))
        for request, asked in zip(repeated.calls, original.calls, strict=True):
            request.params = asked.params
    for copy, answer in zip(later.answers, earlier.answers, strict=False):
        copy.call.params = answer.call.params
        if answer.call.invalid:
            copy.call.invalid = True
