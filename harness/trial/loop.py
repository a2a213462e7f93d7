"""One trial: the conversation loop, saved after every message."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Protocol

from harness.config.settings import Settings
from harness.core.errors import HarnessError, TrialError
from harness.core.model import Chat, ChatConfig, Model
from harness.core.suite import Case, Suite
from harness.core.trace import FINISHED, Ending, Message, MockState, Reply, ToolAnswer, UserMessage
from harness.core.user_code import describe_crash
from harness.mocking.rule_environment import Mocks
from harness.trial.simulated_user import UserSimulator
from harness.trial.trial import expand_placeholders, user_messages

PAUSED = "pause_turn"
_CUT_OFF = {
    "max_tokens": "the reply was cut off at the token limit; raise --max-tokens",
    "model_context_window_exceeded": "the conversation outgrew the model's context window",
    "schema_enforcement_failed": "the API could not make the reply fit the tools' schemas",
}


class TrialWriter(Protocol):
    """Where a trial is saved as it goes."""

    folder: str

    def record(self, *records: Message) -> None: ...

    def finish(self, ending: Ending, response: str | None, memory: MockState | None) -> None: ...


@dataclass(frozen=True, slots=True)
class Trial:
    suite: Suite
    case: Case
    sample: int
    prompt: str
    settings: Settings


async def play(
    trial: Trial,
    model: Model,
    user_model: Model | None,
    writer: TrialWriter,
    saved: Sequence[Message] = (),
) -> Ending:
    """Hold the conversation, from its start or from the `saved` messages, and record its end."""
    conversation = _Conversation(trial, writer, saved)
    try:
        ending = await conversation.hold(model, user_model)
    except TrialError as error:
        ending = Ending(outcome="error", reason=str(error))
    except (OSError, HarnessError):
        # The disk or the suite: every other trial would meet the same.
        raise
    except Exception as error:
        ending = Ending(outcome="error", reason=f"the harness broke: {describe_crash(error)}")
    finally:
        conversation.mocks.close()
    response = None if ending.outcome == "error" else conversation.closing_text()
    writer.finish(ending, response, conversation.mocks.memory)
    return ending


def resumable_part(saved: list[Message]) -> list[Message]:
    """The saved messages, less a last reply that was cut off: that one is asked for again."""
    last = saved[-1] if saved else None
    ending = _ending_of(last) if isinstance(last, Reply) else None
    return saved[:-1] if ending and ending.outcome == "error" else saved


def _ending_of(reply: Reply) -> Ending | None:
    """How a reply ends the trial early, in which case its calls are not run."""
    stop, detail = reply.stop_reason, f" ({reply.stop_detail})" if reply.stop_detail else ""
    if stop == "refusal":
        return Ending(outcome="failed", reason=f"the model refused{detail}")
    if stop == "tool_use" and not reply.calls:
        return Ending(outcome="error", reason="the reply stopped for a tool call, but held none")
    if stop in FINISHED or stop == PAUSED:
        return None
    reason = _CUT_OFF.get(stop, f"the reply stopped for an unknown reason, {stop}")
    return Ending(outcome="error", reason=reason + detail)


class _Conversation:
    """Each move follows from the messages so far, so starting and resuming are the same thing."""

    def __init__(self, trial: Trial, writer: TrialWriter, saved: Sequence[Message]) -> None:
        self._trial = trial
        self._writer = writer
        self._scripted_turns = user_messages(trial.suite, trial.case, writer.folder)
        self._messages: list[Message] = []
        self._turn = self._step = self._answered = 0
        self._replies_in_turn: list[Reply] = []
        self._remembered: dict[str, Any] = {}
        for message in saved:
            self._add(message)
        memory = MockState.model_validate(self._remembered) if self._remembered else None
        self.mocks = Mocks(trial.suite, trial.case, memory and memory.model_copy(deep=True))

    async def hold(self, model: Model, user_model: Model | None) -> Ending:
        trial, case = self._trial, self._trial.case
        system = expand_placeholders(trial.prompt, trial.suite, case, self._writer.folder)
        if self.mocks.note:
            system = f"{system}\n\n{self.mocks.note}"
        config = ChatConfig.of(
            case, trial.sample, system, self.mocks.tools, trial.settings.max_tokens
        )
        if not self._messages:
            self._save(UserMessage(text=self._scripted_turns[0]))
        async with model.chat(config) as chat, UserSimulator(case, user_model, config) as user:
            while not (ending := await self._finish_turn(chat)):
                if self._turn < len(self._scripted_turns):
                    text: str | None = self._scripted_turns[self._turn]
                else:
                    text = await user.next_message(self._messages, self._turn)
                if text is None:
                    return Ending(outcome="completed")
                self._save(UserMessage(text=text))
            return ending

    async def _finish_turn(self, chat: Chat) -> Ending | None:
        """Go on until the model hands back to the user, or the trial ends early."""
        max_steps = self._trial.settings.max_steps
        while True:
            if self._replies_in_turn:
                reply = self._replies_in_turn[-1]
                if ending := _ending_of(reply):
                    return ending
                await self._answer_calls(reply)
                if not reply.calls and reply.stop_reason != PAUSED:
                    return None
                if len(self._replies_in_turn) >= max_steps:
                    reason = f"the model was still going after the limit of {max_steps} steps"
                    return Ending(outcome="failed", reason=reason)
            self._save(await chat.reply(self._messages))

    async def _answer_calls(self, reply: Reply) -> None:
        for request in reply.calls[self._answered :]:
            call = await self.mocks.answer(
                request.tool, request.params, turn=self._turn, step=self._step
            )
            memory = self.mocks.memory.model_dump().items()
            changed = {name: now for name, now in memory if self._remembered.get(name) != now}
            self._save(ToolAnswer(id=request.id, call=call, memory=changed))

    def closing_text(self) -> str:
        """The last reply's text, after that of any paused replies which it continues."""
        *earlier, last = self._replies_in_turn
        paused = takewhile(lambda reply: reply.stop_reason == PAUSED, reversed(earlier))
        return "".join(reply.text for reply in reversed([last, *paused]))

    def _save(self, message: Message) -> None:
        self._writer.record(message)
        self._add(message)

    def _add(self, message: Message) -> None:
        self._messages.append(message)
        if isinstance(message, UserMessage):
            self._turn += 1
            self._replies_in_turn = []
        elif isinstance(message, Reply):
            self._step += 1
            self._answered = 0
            self._replies_in_turn.append(message)
        else:
            self._answered += 1
            self._remembered |= message.memory or {}
