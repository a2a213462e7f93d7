"""A user's own agent as a child process, which makes its calls on the trial's folder.

A command is started for each turn. A Python agent is started once, and takes the turns itself.
"""

import asyncio
import os
import shutil
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE, TimeoutExpired
from tempfile import TemporaryDirectory

from harness.core.errors import HarnessError, TrialError
from harness.core.files import encode, to_json
from harness.core.lazy_regex import lazy_regex
from harness.core.model import Model
from harness.core.secrets import key_digests, model_keys, redact, redact_data, secret_values
from harness.core.text import clip, map_strings
from harness.core.trace import Ending, Message, Reply, ToolAnswer, Usage, UserMessage
from harness.models.agent_program import AgentProgram
from harness.runner.agent_spending import AgentMeter, TrialAccount
from harness.scheduling.budget import Budget
from harness.storage.outputs import Outputs
from harness.trial.loop import TrialSpec
from harness.trial.simulated_user import UserSimulator
from harness.trial.transcript import unfinished_ending
from harness.trial.trial import Trial
from harness.workers import reaper

# The exit status of a Python agent whose standard output says what went wrong.
EXPLAINED = 70
_LONGEST_ERROR = 500
# The stack frames of Python, with their source lines, and of JavaScript and Java.
_STACK = lazy_regex(
    r'(?m)^([ |]*)File ".*", line \d+.*\n(?:\1  .*\n)*|^[ \t]+at .*\n'
    r"|^.*Traceback \(most recent call last\):\n|^[ +-]*\+-+(?: \d+ -+)?\n|^ +\| "
)
_USAGE = "usage.jsonl"
_POLL_SECONDS = 0.05


class AgentLauncher:
    """Starts one agent for any number of trials, and counts what it spends."""

    def __init__(self, program: AgentProgram, budget: Budget) -> None:
        self.program, self.meter = program, AgentMeter(program, budget)

    async def check(self, seconds: float) -> None:
        """Raise if it cannot be started, before any file is written."""
        program = self.program
        if program.is_python:
            try:
                await self.start([], {}, "", seconds)
            except TrialError as error:
                raise HarnessError(str(error), where=program.label) from None
        elif not (
            shutil.which(name := program.command[0], path=_search_path())
            or shutil.which(program.folder / name)
        ):
            raise HarnessError(f"there is no program {name} to run.", where=program.label)

    async def start(
        self,
        words: list[str],
        env: Mapping[str, str],
        given: str,
        seconds: float,
        check: Callable[[], None] = lambda: None,
    ) -> str:
        """Run the program to its end, and return its standard output. Raises TrialError.

        `check` is called as it runs, and stops it by raising.
        """
        try:
            process = reaper.start_process(
                [*self.program.command, *words],
                cwd=self.program.folder,
                env={**os.environ, "PATH": _search_path(), **env},
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
            )
        except OSError as error:
            raise TrialError(f"the agent could not be started: {error.strerror}") from None
        # A thread of its own: those of the loop's pool are fewer than the trials may be.
        with ThreadPoolExecutor(1) as thread:
            talk = asyncio.wrap_future(thread.submit(process.communicate, encode(given), seconds))
            try:
                # What the agent leaves running may hold its pipes open, so its exit is watched too.
                while not talk.done() and process.poll() is None:
                    await asyncio.wait([talk], timeout=_POLL_SECONDS)
                    check()
            finally:
                reaper.kill_process(process)
            try:
                out, errors = await talk
            except TimeoutExpired:
                raise TrialError(
                    f"the agent did not end within {seconds:g} s (--timeout)"
                ) from None
        if process.returncode:
            said = redact(errors.decode(errors="replace"), _agent_keys()).strip()
            if self.program.is_python and process.returncode == EXPLAINED:
                raise TrialError(
                    clip(redact(out.decode(errors="replace"), _agent_keys()), _LONGEST_ERROR)
                )
            last = f": {_gist(said)}" if said else ""
            raise TrialError(f"the agent exited with status {process.returncode}{last}")
        return redact_data(out.decode(errors="replace"), _agent_keys())


def _gist(errors: str) -> str:
    """The end of standard error in one line, less the stack frames that would crowd it out."""
    text = " ".join(_STACK.sub("", errors[-100 * _LONGEST_ERROR :] + "\n").split())
    return text if len(text) <= _LONGEST_ERROR else f"…{text[-_LONGEST_ERROR:]}"


def _search_path() -> str:
    """With our own folder last, so that the agent finds `harness`."""
    return os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])


@dataclass(frozen=True, slots=True)
class ProcessAgent:
    """Plays trials on a user's agent. One that was cut short starts again from the beginning."""

    launcher: AgentLauncher
    user_model: Model | None = None

    async def play(self, spec: TrialSpec, outputs: Outputs, saved: Sequence[Message]) -> Ending:
        # The child writes these logs too, so they are not held open.
        outputs = Outputs(os.path.abspath(outputs.folder))
        trial = Trial(spec.suite, spec.case, outputs)
        try:
            trial.add(UserMessage(text=trial.user_messages[0]))
            ending = await self._paid(trial, spec, outputs)
        except TrialError as error:
            ending = Ending(outcome="error", reason=redact(str(error), _agent_keys()))
        finally:
            trial.environment.close()
        replies = trial.transcript.replies_in_turn
        response = None if ending.outcome == "error" else replies[-1].text
        outputs.finish(ending, response, trial.snapshot)
        return ending

    async def _paid(self, trial: Trial, spec: TrialSpec, outputs: Outputs) -> Ending:
        with TemporaryDirectory(prefix="harness-agent-") as scratch:
            reaper.watch(scratch)
            account = TrialAccount(self.launcher.meter, spec.folder, Path(scratch, _USAGE))
            try:
                with outputs.guarding(key_digests(_agent_keys())):
                    return await self._converse(trial, spec, outputs, account)
            finally:
                reaper.forget(scratch)

    async def _converse(
        self, trial: Trial, spec: TrialSpec, outputs: Outputs, account: TrialAccount
    ) -> Ending:
        is_python = self.launcher.program.is_python
        if is_python and spec.case.user:
            raise TrialError("a Python agent cannot talk to a simulated user; a command can")
        async with UserSimulator(spec.case, self.user_model, spec.chat_config("", ())) as user:
            while True:
                await self._take_turn(trial, spec, outputs, account)
                if is_python:
                    unfinished = unfinished_ending(spec.case, trial.transcript.messages)
                    return unfinished or Ending(outcome="completed")
                if (text := await user.next_message(trial)) is None:
                    return Ending(outcome="completed")
                trial.add(UserMessage(text=text))

    async def _take_turn(
        self, trial: Trial, spec: TrialSpec, outputs: Outputs, account: TrialAccount
    ) -> None:
        program, scratch = self.launcher.program, account.file.parent
        env = {"HARNESS_USAGE": str(account.file), "HARNESS_MODEL": program.model or ""}
        words, message = [outputs.folder], ""
        if not program.is_python:
            said = [one for one in trial.transcript.messages if not isinstance(one, ToolAnswer)]
            brief = {
                "system": trial.system,
                "tools": [tool.offered() for tool in trial.environment.tools],
                "messages": [{"role": one.type, "content": one.text} for one in said],
            }
            (scratch / "trial.json").write_bytes(encode(to_json(brief)))
            env |= {"HARNESS_OUTPUTS": outputs.folder, "HARNESS_TRIAL": str(scratch / "trial.json")}
            words, message = [], said[-1].text
        outputs.save_snapshot(trial.snapshot)
        earlier = len(account.reports)
        async with self.launcher.meter.turn(account):
            started = time.monotonic()
            try:
                reply = await self.launcher.start(
                    words, env, message, spec.settings.timeout, account.check
                )
            finally:
                # A mock's crash is the cause of whatever the agent did next, even if it carried on.
                _catch_up(trial, outputs)
        account.check()
        text = reply if program.is_python else reply.rstrip("\r\n")
        if not (text.strip() or trial.transcript.answers or trial.transcript.turn > 1):
            # Or an agent that never got going would pass each case that forbids a call.
            raise TrialError("the agent made no call and gave no reply")
        usage = Usage.total([report.usage for report in account.reports[earlier:]])
        trial.add(Reply(text=text, usage=usage, seconds=round(time.monotonic() - started, 4)))


def _catch_up(trial: Trial, outputs: Outputs) -> None:
    """Take in what the child recorded. Raises where a mock crashed."""
    messages, crash = outputs.saved()
    keys = _agent_keys()
    # Our own children write no key, but the agent can reach the file too.
    clean = [
        one.model_validate(
            map_strings(one.model_dump(exclude_unset=True), lambda text: redact_data(text, keys))
        )
        for one in messages
    ]
    # Which also drops a line that a kill cut short.
    outputs.rewind(clean)
    trial.restore(clean)
    if crash:
        raise TrialError(redact(crash.reason or "a mock crashed", keys))


def _agent_keys() -> list[str]:
    """An agent has the whole environment, and may use any provider."""
    return [*model_keys(), *secret_values(os.environ)]
