"""A user's own agent as a child process, which makes its calls on the trial's folder.

A command is started for each turn. A Python agent is started once, and takes the turns itself.
"""

import asyncio
import os
import shutil
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import PIPE, TimeoutExpired
from tempfile import TemporaryDirectory

from pydantic import ConfigDict, NonNegativeFloat, NonNegativeInt, ValidationError

from harness.core import reaper
from harness.core.errors import HarnessError, TrialError
from harness.core.files import encode, first_error, read_text, to_json
from harness.core.keys import model_keys, redact, redact_data
from harness.core.model import ChatConfig, Model
from harness.core.record import Record
from harness.core.spending import Expense, total_cost
from harness.core.text import clip, map_strings
from harness.core.trace import Ending, Message, Reply, ToolAnswer, Usage, UserMessage
from harness.models.agent_program import AgentProgram
from harness.scheduling.budget import Budget, has_cost_cap
from harness.storage import jsonl
from harness.storage.outputs import Outputs
from harness.trial.loop import TrialSpec
from harness.trial.simulated_user import UserSimulator
from harness.trial.transcript import unfinished_ending
from harness.trial.trial import Trial

# The exit status of a Python agent whose standard output says what went wrong.
EXPLAINED = 70
_LONGEST_ERROR = 500
_USAGE = "usage.jsonl"
_POLL_SECONDS = 0.05


class Report(Record):
    """A line of the file in HARNESS_USAGE: what the agent says that it spent."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0
    cache_read_tokens: NonNegativeInt = 0
    cache_write_tokens: NonNegativeInt = 0
    cost_usd: NonNegativeFloat | None = None

    @property
    def usage(self) -> Usage | None:
        counts = self.model_dump(exclude_unset=True, exclude={"cost_usd"})
        return Usage(**counts) if counts else None


class AgentPlayer:
    """Starts one agent for any number of trials, and counts what it spends."""

    def __init__(self, program: AgentProgram, budget: Budget) -> None:
        self.program, self._budget = program, budget
        # The dearest trial so far, from which the next ones' reservations are made.
        self._most: Expense | None = None
        self._is_uncounted = False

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
        self, words: list[str], env: Mapping[str, str], given: str, seconds: float
    ) -> str:
        """Run the program to its end, and return its standard output. Raises TrialError."""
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
            finally:
                reaper.kill_process(process)
            try:
                out, errors = await talk
            except TimeoutExpired:
                raise TrialError(
                    f"the agent did not end within {seconds:g} s (--timeout)"
                ) from None
        if process.returncode:
            said = redact(errors.decode(errors="replace"), model_keys()).strip()
            if self.program.is_python and process.returncode == EXPLAINED:
                raise TrialError(
                    clip(redact(out.decode(errors="replace"), model_keys()), _LONGEST_ERROR)
                )
            last = f": {' '.join(said[-_LONGEST_ERROR:].split())}" if said else ""
            raise TrialError(f"the agent exited with status {process.returncode}{last}")
        return redact_data(out.decode(errors="replace"), model_keys())

    async def reserve(self, spec: TrialSpec) -> Expense | None:
        """Under a cap the first trial goes alone, as nothing says what one can cost."""
        if not self._budget.caps:
            return None
        unknown = Expense(most=Usage(input_tokens=sys.maxsize), most_usd=sys.maxsize)
        while True:
            await self._budget.reserve(reservation := self._most or unknown, 0)
            if reservation is not unknown or self._most is None:
                break
            self._budget.release(reservation)
        if self._is_uncounted and (has_cost_cap(spec.settings) or spec.settings.max_total_tokens):
            self._budget.release(reservation)
            raise TrialError("the agent reported no spending, so the cap could not be kept")
        return reservation

    def pay(self, spec: TrialSpec, reports: list[Report], reservation: Expense | None) -> None:
        """Put a trial's spending in the ledger. What was not reported is unknown."""
        price, before = self.program.info.price, self._most or Expense(most=Usage(), most_usd=0)
        usages = [one.usage for one in reports]
        costs = [
            price.cost(usage) if one.cost_usd is None and price and usage else one.cost_usd
            for one, usage in zip(reports, usages, strict=True)
        ]
        usage, usd = Usage.total(usages), total_cost(costs) if costs else None
        self._budget.record(
            Expense(model=self.program.label, trial=spec.folder, usage=usage, usd=usd)
        )
        self._is_uncounted |= (usd if has_cost_cap(spec.settings) else usage) is None
        tokens = usage.all_input_tokens + usage.output_tokens if usage else 0
        self._most = Expense(
            most=Usage(input_tokens=max(tokens, before.most.input_tokens if before.most else 0)),
            most_usd=max(usd or 0, before.most_usd or 0),
        )
        if reservation:
            self._budget.release(reservation)


def _search_path() -> str:
    """With our own folder last, so that the agent finds `harness`."""
    return os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])


@dataclass(frozen=True, slots=True)
class ProcessAgent:
    """A trial that was cut short starts again: the agent's memory of it is gone."""

    player: AgentPlayer
    user_model: Model | None = None

    async def play(self, spec: TrialSpec, outputs: Outputs, saved: Sequence[Message]) -> Ending:
        # The child writes these logs too, so they are not held open.
        outputs = Outputs(os.path.abspath(outputs.folder))
        trial = Trial(spec.suite, spec.case, outputs)
        try:
            trial.add(UserMessage(text=trial.user_messages[0]))
            ending = await self._paid(trial, spec, outputs)
        except TrialError as error:
            ending = Ending(outcome="error", reason=str(error))
        finally:
            trial.environment.close()
        replies = trial.transcript.replies_in_turn
        response = None if ending.outcome == "error" else replies[-1].text
        outputs.finish(ending, response, trial.snapshot)
        return ending

    async def _paid(self, trial: Trial, spec: TrialSpec, outputs: Outputs) -> Ending:
        reservation, reports = await self.player.reserve(spec), []
        with TemporaryDirectory(prefix="harness-agent-") as scratch:
            reaper.watch(scratch)
            try:
                return await self._converse(trial, spec, outputs, Path(scratch))
            finally:
                try:
                    reports = _read_reports(Path(scratch))
                finally:
                    self.player.pay(spec, reports, reservation)
                    reaper.forget(scratch)

    async def _converse(
        self, trial: Trial, spec: TrialSpec, outputs: Outputs, scratch: Path
    ) -> Ending:
        is_python = self.player.program.is_python
        if is_python and spec.case.user:
            raise TrialError("a Python agent cannot talk to a simulated user; a command can")
        config = ChatConfig.of(spec.case, spec.sample, "", (), spec.settings.max_tokens)
        config = replace(config, trial=spec.folder)
        async with UserSimulator(spec.case, self.user_model, config) as user:
            while True:
                await self._take_turn(trial, spec, outputs, scratch)
                turn, messages = trial.transcript.turn, trial.transcript.messages
                if is_python:
                    return unfinished_ending(spec.case, messages) or Ending(outcome="completed")
                if turn < len(trial.user_messages):
                    text: str | None = trial.user_messages[turn]
                else:
                    text = await user.next_message(messages, turn)
                if text is None:
                    return Ending(outcome="completed")
                trial.add(UserMessage(text=text))

    async def _take_turn(
        self, trial: Trial, spec: TrialSpec, outputs: Outputs, scratch: Path
    ) -> None:
        program, started = self.player.program, time.monotonic()
        env = {"HARNESS_USAGE": str(scratch / _USAGE), "HARNESS_MODEL": program.model or ""}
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
        earlier = len(_read_reports(scratch))
        try:
            reply = await self.player.start(words, env, message, spec.settings.timeout)
        finally:
            # A mock's crash is the cause of whatever the agent did next, even if it carried on.
            _catch_up(trial, outputs)
        text = reply if program.is_python else reply.rstrip("\r\n")
        if not (text.strip() or trial.transcript.answers or trial.transcript.turn > 1):
            # Or an agent that never got going would pass each case that forbids a call.
            raise TrialError("the agent made no call and gave no reply")
        usage = Usage.total([report.usage for report in _read_reports(scratch)[earlier:]])
        trial.add(Reply(text=text, usage=usage, seconds=round(time.monotonic() - started, 4)))


def _catch_up(trial: Trial, outputs: Outputs) -> None:
    """Take in what the child recorded. Raises where a mock crashed."""
    messages, crash = outputs.saved()
    keys = model_keys()
    # The child redacts its calls, but only of the keys that it was handed.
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


def _read_reports(scratch: Path) -> list[Report]:
    path = scratch / _USAGE
    try:
        lines = jsonl.parse(read_text(path), "HARNESS_USAGE") if path.exists() else ()
        return [Report.model_validate(line) for _, line in lines]
    except ValidationError as error:
        raise TrialError(f"the agent's report of its usage: {first_error(error)}") from None
    except HarnessError as error:
        raise TrialError(f"the agent's report of its usage: {error}") from None
