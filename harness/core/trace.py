"""What happened in one trial. A trace holds no grades."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from harness.core.folder import WorkingFolder
from harness.core.record import Record, empty_list
from harness.core.suite import State


class Effects(Record):
    """What one call of a built-in tool did. Paths are whole, as the trial sees them."""

    # Each as its words: after expansion, and from inside scripts and pipes too.
    commands: list[list[str]] = empty_list()
    read: list[str] = empty_list()
    # Those of `read` that a command opened, and of whose text its answer has nothing.
    unshown: list[str] = empty_list()
    # Made, changed or removed.
    wrote: list[str] = empty_list()
    # Made and then removed or renamed, within the call.
    temporary: list[str] = empty_list()
    # Uses of programs, as command lines, that no mock answered.
    missing: list[str] = empty_list()
    # Programs that may have run without being among `commands`.
    unlogged: list[str] = empty_list()
    # Programs that ran for real. Nothing records what they started in turn.
    real: list[str] = empty_list()
    # Each script that a command named, as typed, with the files that this turned out to be.
    scripts: dict[str, list[str]] = Field(default_factory=dict)


# Why no rule answered: a tool that acts has none, a tool that looks things up has none, or such a
# tool has real answers, but not to this call.
MadeUp = Literal["no_mock", "no_data", "no_recording"]


class ToolCall(Record):
    """A line of tool_calls.jsonl. Only the fields that were set are written."""

    tool: str
    # An object, unless the model sent something that is not one; the call is then invalid.
    params: Any
    timestamp: str | float | None = None
    result: Any = None
    error: str | None = None
    # The tool is unknown or the arguments break its schema; `error` says how.
    invalid: bool = False
    turn: int | None = None
    # Calls from one reply share a step. Steps count from 1 through the whole trial.
    step: int | None = None
    # Set on a call that the environment logged from inside one of the model's: that one's tool.
    via: str | None = None
    # Set where the answer came after later steps, as a subagent's does: the last of those steps.
    answered_after: int | None = None
    # Set on a call of a built-in tool.
    effects: Effects | None = None
    # Set where the answer is an echo of the parameters, or was invented to fit a schema.
    made_up: MadeUp | None = None

    @property
    def is_answered(self) -> bool:
        """False in a log that keeps no results. A result of null is an answer."""
        return self.error is not None or "result" in self.model_fields_set

    @property
    def command_line(self) -> str:
        """What a call of the shell was given."""
        return str(self.params.get("command", "")) if isinstance(self.params, dict) else ""

    @property
    def answer(self) -> str:
        """The text that the model is given."""
        if self.error is not None:
            return self.error
        if isinstance(self.result, str):
            return self.result
        return json.dumps(self.result, ensure_ascii=False)


def written_by(calls: Iterable[ToolCall]) -> set[str]:
    """The whole paths that these calls made, changed or removed."""
    return {path for call in calls if call.effects for path in call.effects.wrote}


class TrialId(NamedTuple):
    """One trial of a run: a column's label, a case's name and a sample's number."""

    label: str
    case: str
    sample: int


class Usage(Record):
    """The tokens of one request, or of several added up."""

    # Uncached input only, as Anthropic counts it.
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def all_input_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens

    @property
    def all_tokens(self) -> int:
        return self.all_input_tokens + self.output_tokens

    @staticmethod
    def including_cache(sent: int, received: int, read: int, written: int) -> "Usage":
        """From an API whose count of the tokens `sent` includes those read and written."""
        return Usage(
            input_tokens=max(sent - read - written, 0),
            output_tokens=received,
            cache_read_tokens=read,
            cache_write_tokens=written,
        )

    @staticmethod
    def total(parts: "list[Usage | None]") -> "Usage | None":
        """The sum, or None where any part is unknown."""
        sent = received = read = written = 0
        for part in parts or [None]:
            if part is None:
                return None
            sent += part.input_tokens
            received += part.output_tokens
            read += part.cache_read_tokens
            written += part.cache_write_tokens
        return Usage(
            input_tokens=sent,
            output_tokens=received,
            cache_read_tokens=read,
            cache_write_tokens=written,
        )


# All that an environment remembers, as JSON: `state` has the records, and `unfired` describes each
# injected error that has not fired. It is never changed in place, so unchanged parts are shared.
Snapshot = dict[str, Any]


class UserMessage(Record):
    """What the user said, which starts a turn."""

    type: Literal["user"] = "user"
    text: str


class CallRequest(Record):
    """A call as the model asked for it, before it is answered."""

    id: str
    tool: str
    params: Any


# Anthropic's stop reasons; other providers translate theirs. One that is not here is an error.
TURN_ENDS = ("end_turn", "stop_sequence")
FINISHED = (*TURN_ENDS, "tool_use")

PAUSED = "pause_turn"
# Ours: the reply holds something that could be a call, in a form that we do not know.
UNREADABLE = "unreadable"
# Ours: the server dropped part of the prompt, and said nothing of it.
PROMPT_CUT = "prompt_cut"


class Reply(Record):
    """What one request to a model brought: text, calls or both."""

    type: Literal["assistant"] = "assistant"
    text: str = ""
    calls: list[CallRequest] = empty_list()
    stop_reason: str = "end_turn"
    # The provider's own words on a refusal or another unusual stop.
    stop_detail: str | None = None
    usage: Usage | None = None
    seconds: float | None = None
    # The provider's form of this reply, sent back untouched: thinking blocks are signed.
    raw: Any = None


class ToolAnswer(Record):
    """A call with its answer, as the transcript holds it."""

    type: Literal["tool"] = "tool"
    # The id of the CallRequest that this answers.
    id: str
    call: ToolCall
    inner: list[ToolCall] = empty_list()
    # What the call changed in the environment's snapshot, as a JSON Patch.
    changes: list[dict[str, Any]] = empty_list()

    @property
    def logged(self) -> list[ToolCall]:
        return [self.call, *self.inner]


# How the reason begins, where a trial repeated one call up to the step limit.
IN_A_LOOP = "the model was in a loop"


class Ending(Record):
    """A transcript's last line: how the trial ended, before any grading."""

    type: Literal["end"] = "end"
    # "failed" is the model's doing (a refusal, a loop); "error" is not.
    outcome: Literal["completed", "failed", "error"] = "completed"
    reason: str | None = None


Message = UserMessage | Reply | ToolAnswer
TranscriptRecord = Annotated[Message | Ending, Field(discriminator="type")]


@dataclass(slots=True)
class Trace:
    """A trial as read from its folder. None means that the folder does not say."""

    calls: list[ToolCall] = field(default_factory=list)
    response: str | None = None
    # Empty where the folder has no transcript.
    messages: list[Message] = field(default_factory=list)
    ending: Ending = field(default_factory=Ending)
    state: State | None = None
    unfired: list[str] = field(default_factory=list)
    # The system prompt that the model saw.
    prompt: str | None = None
    # The records at the start, where known, and the answers whose changes lead on from them.
    seed: State | None = None
    answers: list[ToolAnswer] = field(default_factory=list)
    folder: WorkingFolder | None = None
    # The earlier run that played it, where it was taken over.
    reused_from: str | None = None
    # The characters that it was read from.
    size: int = field(default=0, compare=False)

    @property
    def commands(self) -> list[tuple[int, list[str]]]:
        """Each command that ran, with the index of the call that ran it."""
        return [(index, argv) for index, effects in self._effects for argv in effects.commands]

    @property
    def missing_programs(self) -> list[str]:
        return list(dict.fromkeys(use for _, effects in self._effects for use in effects.missing))

    @property
    def _effects(self) -> list[tuple[int, Effects]]:
        return [(index, call.effects) for index, call in enumerate(self.calls) if call.effects]

    @property
    def replies(self) -> list[Reply]:
        return [message for message in self.messages if isinstance(message, Reply)]
