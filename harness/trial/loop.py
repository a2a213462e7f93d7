"""What plays a trial, and our own agent: the loop that talks to a model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from harness.config.settings import Settings
from harness.core.errors import HarnessError, TrialError
from harness.core.files import to_json
from harness.core.model import Chat, ChatConfig, Model
from harness.core.suite import Case, Suite, Tool
from harness.core.text import clip
from harness.core.trace import IN_A_LOOP, PAUSED, Ending, Message, Reply, UserMessage
from harness.storage.outputs import Outputs
from harness.trial.simulated_user import UserSimulator
from harness.trial.transcript import closing_text, early_ending
from harness.trial.trial import Trial, TrialWriter
from harness.workers.user_code import describe_crash


@dataclass(frozen=True, slots=True)
class TrialSpec:
    """What to play. The suite has the prompt and the tools of the trial's column."""

    suite: Suite
    case: Case
    sample: int
    settings: Settings
    # Relative to the run.
    folder: str | None = None

    def chat_config(self, system: str, tools: Sequence[Tool]) -> ChatConfig:
        config = ChatConfig.of(self.case, self.sample, system, tools, self.settings.max_tokens)
        return replace(config, trial=self.folder)


# The fewest identical calls that are named a loop.
_LOOP = 3


class Agent(Protocol):
    """Whatever plays trials: our loop on a model, or a cluster's workers."""

    async def play(self, spec: TrialSpec, outputs: Outputs, saved: Sequence[Message]) -> Ending:
        """Play a trial into `outputs`, from its start or from the `saved` messages."""


@dataclass(frozen=True, slots=True)
class ModelAgent:
    """Our own loop. Each move follows from the messages so far, so resuming is no special case."""

    model: Model
    user_model: Model | None = None

    async def play(self, spec: TrialSpec, outputs: TrialWriter, saved: Sequence[Message]) -> Ending:
        trial = Trial(spec.suite, spec.case, outputs)
        try:
            if saved:
                trial.restore(saved)
            ending = await self._converse(trial, spec)
        except TrialError as error:
            ending = Ending(outcome="error", reason=str(error))
        except (OSError, HarnessError):
            # The disk or the suite: every other trial would meet the same.
            raise
        except Exception as error:
            ending = Ending(outcome="error", reason=f"the harness broke: {describe_crash(error)}")
        finally:
            trial.environment.close()
        replies = trial.transcript.replies_in_turn
        response = None if ending.outcome == "error" else closing_text(replies)
        outputs.finish(ending, response, trial.snapshot)
        return ending

    async def _converse(self, trial: Trial, spec: TrialSpec) -> Ending:
        config = spec.chat_config(trial.system, trial.environment.tools)
        if not trial.transcript.messages:
            trial.add(UserMessage(text=trial.user_messages[0]))
        async with (
            self.model.chat(config) as chat,
            UserSimulator(spec.case, self.user_model, config) as user,
        ):
            while not (ending := await _finish_turn(trial, chat, spec.settings.max_steps)):
                if (text := await user.next_message(trial)) is None:
                    return Ending(outcome="completed")
                trial.add(UserMessage(text=text))
            return ending


async def _finish_turn(trial: Trial, chat: Chat, max_steps: int) -> Ending | None:
    """Go on until the model hands back to the user, or the trial ends early."""
    while True:
        if replies := trial.transcript.replies_in_turn:
            if ending := early_ending(replies[-1]):
                return ending
            await trial.answer_reply()
            # A trigger query asks only what the model does first.
            is_last = not replies[-1].calls or trial.case.should_trigger is not None
            if is_last and replies[-1].stop_reason != PAUSED:
                return None
            if len(replies) >= max_steps:
                return Ending(outcome="failed", reason=_why_unfinished(replies, max_steps))
        trial.add(await chat.reply(trial.transcript.messages))


def _why_unfinished(replies: list[Reply], max_steps: int) -> str:
    calls = Counter((call.tool, to_json(call.params)) for reply in replies for call in reply.calls)
    limit = f"the limit of {max_steps} steps"
    for (tool, params), times in calls.most_common(1):
        if times >= _LOOP and 2 * times >= len(replies):
            call = f"{tool} {clip(params, 120)}"
            return f"{IN_A_LOOP}: it made one call {times} times, up to {limit}: {call}"
    return f"the model was still going after {limit}"


def resumable_part(saved: list[Message]) -> list[Message]:
    """The saved messages, less a last reply that was cut off: that one is asked for again."""
    ending = early_ending(saved[-1]) if saved and isinstance(saved[-1], Reply) else None
    return saved[:-1] if ending and ending.outcome == "error" else saved
