"""A model that plays the user, from a case's brief."""

from contextlib import AsyncExitStack
from dataclasses import replace

from harness.config.settings import Settings
from harness.core.errors import TrialError
from harness.core.model import Chat, ChatConfig, Model
from harness.core.suite import Case
from harness.core.trace import FINISHED, Message, Reply, UserMessage
from harness.trial.trial import Trial

DONE = "[DONE]"
_INSTRUCTIONS = (
    "You play a person who is writing to an assistant. Write only that person's next message, "
    "briefly and in their own words. Give details when you are asked for them, and invent none "
    "that the brief lacks. When you have what you came for, or can get no further, write only "
    f"{DONE}\n\nYour brief:\n"
)


class UserSimulator(AsyncExitStack):
    """Gives the user's later messages. Its model sees the assistant's text, and no calls."""

    def __init__(self, case: Case, model: Model | None, config: ChatConfig) -> None:
        super().__init__()
        self._user = case.user
        self._model = model
        self._config = config
        self._chat: Chat | None = None
        self._history: list[Message] = []
        self._heard = 0
        self._has_left = False

    async def next_message(self, trial: Trial) -> str | None:
        """The case's next scripted turn, and then the model's. None when the user is done."""
        conversation, turns = trial.transcript.messages, trial.transcript.turn
        if turns < len(trial.user_messages):
            return trial.user_messages[turns]
        if not self._user or not self._model or self._has_left or turns >= self._user.max_turns:
            return None
        said = [
            f"{'Assistant' if isinstance(message, Reply) else 'You'}: {message.text}"
            for message in conversation[self._heard :]
            if isinstance(message, Reply | UserMessage) and message.text
        ]
        self._heard = len(conversation) + 1
        self._history.append(UserMessage(text="\n\n".join(said) or "(The assistant said nothing.)"))
        try:
            if self._chat is None:
                system = _INSTRUCTIONS + self._user.brief
                config = replace(self._config, system=system, tools=(), purpose="user")
                self._chat = await self.enter_async_context(self._model.chat(config))
            reply = await self._chat.reply(self._history)
        except TrialError as error:
            raise TrialError(f"the simulated user: {error}") from error
        if reply.stop_reason not in FINISHED or not reply.text.strip():
            raise TrialError(f"the simulated user gave no message ({reply.stop_reason})")
        self._history.append(reply)
        self._has_left = DONE in reply.text
        # Parting words still go to the assistant: they may hold the yes that it asked for.
        return reply.text.replace(DONE, "").strip() or None


def user_model_name(case: Case, settings: Settings) -> str | None:
    """The model that plays this case's user, if it has a simulated one."""
    if case.user is None:
        return None
    return settings.user_model or case.user.model or settings.project.user_model
