"""One trial in progress. Whatever plays it goes through this class."""

from collections.abc import Sequence
from concurrent.futures import Future
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from harness.core.folder import SKILL_DIR, WORK_DIR, WorkingFolder, with_written
from harness.core.secrets import without_keys
from harness.core.suite import Case, Suite
from harness.core.trace import (
    CallRequest,
    Ending,
    Message,
    Reply,
    Snapshot,
    ToolAnswer,
    ToolCall,
    Trace,
)
from harness.jsondata.patch import diff, patched
from harness.mocking.environment import environment_for
from harness.suites.skill_text import as_loaded
from harness.trial.transcript import Transcript

# The system prompt for a trigger query. With only a Skill tool in sight, a model overuses it.
_CHOOSING = (
    "You are an assistant on the user's computer. You can do most tasks without a skill, with file "
    "and shell tools that you get from your next step on. Where you load no skill, just say "
    "briefly how you will begin."
)


class TrialWriter(Protocol):
    """Where a trial is saved as it goes."""

    folder: str

    def record(self, *records: Message) -> None: ...

    def finish(self, ending: Ending, response: str | None, snapshot: Snapshot | None) -> None: ...


class Trial:
    """Counts turns and steps, asks the environment, and records."""

    def __init__(self, suite: Suite, case: Case, writer: TrialWriter | None = None) -> None:
        self.case = case
        self.environment = environment_for(suite, case)
        self.transcript = Transcript()
        folder = writer.folder if writer else "."
        prompt = _CHOOSING if suite.triggers else as_loaded(suite, case)
        self.prompt = expand_placeholders(case.fill_prompt(prompt), suite, case, folder)
        self.system = "\n\n".join(filter(None, [self.prompt, self.environment.instructions]))
        # The case's message with its files, then its scripted follow-ups.
        first, *later = (
            expand_placeholders(t, suite, case, folder) for t in (case.prompt, *case.turns)
        )
        attached = {} if suite.builtins_for(case) else case.files
        files = (f'<file name="{name}">\n{text}\n</file>' for name, text in attached.items())
        if case.workdir and not (attached or first.strip()):
            # The APIs refuse an empty message.
            first = "\n".join(case.workdir)
        self.user_messages = ["\n\n".join([*files, first]), *later]
        self.snapshot = self._at_start = self.environment.snapshot()
        self._writer = writer
        self._steps_by_label: dict[tuple[int | None, int], int] = {}
        self._queue: list[Future[None]] = []

    def restore(self, saved: Sequence[Message], snapshot: Snapshot | None = None) -> None:
        """Go on from the `saved` messages. Their changes give the snapshot, unless it is known."""
        self.transcript = Transcript(saved)
        changes = [change for answer in self.transcript.answers for change in answer.changes]
        self.environment.restore(snapshot or patched(self._at_start, changes))
        self.snapshot = self.environment.snapshot()

    def add(self, message: Message) -> None:
        if self._writer:
            self._writer.record(message)
        self.transcript.add(message)

    async def answer_reply(self) -> None:
        """Answer the calls that are left of the latest reply. Raises MockError."""
        for request in self.transcript.unanswered:
            await self._answer(request, self.transcript.turn, self.transcript.step)

    async def call(
        self,
        tool: str,
        params: Any,
        turn: int | None,
        *,
        label: int | None = None,
        seen: int | None = None,
    ) -> ToolCall:
        """Answer a call of an agent whose replies we do not see, from any task or thread.

        Calls with the same `label` share a step. So do calls that were made before any of them
        was answered: `seen` is how many answers the agent can have had. Raises MockError.
        """
        import asyncio

        seen = len(self.transcript.answers) if seen is None else seen
        done: Future[None] = Future()
        done.set_running_or_notify_cancel()
        self._queue.append(done)
        try:
            # Lets in the calls that were started along with this one.
            await asyncio.sleep(0)
            while (first := self._queue[0]) is not done:
                await asyncio.wrap_future(first)
            # Such an agent holds the keys, and may let one slip into a call.
            tool, params = without_keys([tool, params])
            request = CallRequest(
                id=str(len(self.transcript.answers) + 1), tool=tool, params=params
            )
            return await self._answer(request, turn, self._step_of(turn, label, seen))
        finally:
            self._queue.remove(done)
            done.set_result(None)

    def _step_of(self, turn: int | None, label: int | None, seen: int) -> int:
        answers, step = self.transcript.answers, self.transcript.step
        # Each turn that has ended since had a closing reply, which was a step too.
        following = step + 1 + max((turn or 1) - (self.transcript.turn or 1), 0)
        if label is not None:
            return self._steps_by_label.setdefault((turn, label), max(label, following))
        has_seen_step = seen and answers[seen - 1].call.step == step
        overlaps = seen < len(answers) and not has_seen_step and answers[-1].call.turn == turn
        return step if overlaps else following

    async def _answer(self, request: CallRequest, turn: int | None, step: int) -> ToolCall:
        call, *inner = await self.environment.call(request.tool, request.params)
        timestamp = datetime.now(UTC).isoformat(timespec="microseconds")[:-6] + "Z"
        for one in (call, *inner):
            one.timestamp, one.step = timestamp, step
            if turn is not None:
                one.turn = turn
        before, self.snapshot = self.snapshot, self.environment.snapshot()
        answer = ToolAnswer(id=request.id, call=call, changes=diff(before, self.snapshot))
        if inner:
            answer.inner = [one.model_copy(update={"via": call.tool}) for one in inner]
        self.add(answer)
        return call

    def trace(self, response: str | None) -> Trace:
        """The trial so far, as it would be read from its folder."""
        closing = [] if response is None else [Reply(text=response)]
        before, written = self.case.workdir, self.snapshot.get("written")
        folder = WorkingFolder(before, partial(with_written, before, written or {}))
        return Trace(
            folder=None if written is None else folder,
            calls=[call for answer in self.transcript.answers for call in answer.logged],
            response=response,
            messages=[*self.transcript.messages, *closing],
            state=self.snapshot["state"] or None,
            prompt=self.system,
            answers=list(self.transcript.answers),
        )


def expand_placeholders(text: str, suite: Suite, case: Case, outputs: str) -> str:
    """The text with {SKILL_DIR}, {OUTPUTS_DIR} and {NOW} filled in."""
    if suite.builtins_for(case):
        for name, folder in (("{SKILL_DIR}", SKILL_DIR), ("{OUTPUTS_DIR}", WORK_DIR)):
            text = text.replace(f"${name}", folder).replace(name, folder)
    if "{SKILL_DIR}" in text:
        text = text.replace("{SKILL_DIR}", str(suite.skill_dir))
    if "{OUTPUTS_DIR}" in text:
        text = text.replace("{OUTPUTS_DIR}", str(Path(outputs).absolute()))
    return case.with_clock(text)
