"""What a user's own agent spends. Its requests are out of sight, so each trial has a ceiling.

Before a turn, what is left of the ceiling is reserved, with room for the request that is open when
the agent is stopped. A turn that does not say what it spent keeps all that was reserved.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from pydantic import ConfigDict, NonNegativeFloat, NonNegativeInt, ValidationError

from harness.config.settings import flag_of
from harness.core.errors import HarnessError, TrialError
from harness.core.files import first_error
from harness.core.record import Record
from harness.core.spending import Expense, total_cost
from harness.core.trace import Usage
from harness.models.agent_program import AgentProgram
from harness.scheduling.budget import Budget, Cap
from harness.storage import jsonl

# The keys of an agent's entry, by the option that they go with.
_COST, _TOKENS = "max_trial_cost", "max_trial_tokens"
_CEILING_OF = {"max_cost": _COST, "max_total_tokens": _TOKENS}
_ROUNDING = 1e-9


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


class AgentMeter:
    """Reserves for the turns of one agent, and puts what they spent in the ledger."""

    def __init__(self, program: AgentProgram, budget: Budget) -> None:
        self.program, self.budget = program, budget
        # How far a trial may get past each ceiling: the dearest report, or what one was seen to.
        self._overrun: dict[str, float] = {}
        self._first_turn = asyncio.Lock()

    def ceilings(self) -> dict[str, float]:
        """What one trial may spend. Raises where a cap could not be kept."""
        program = self.program
        ceilings = program.options.model_dump(include={_COST, _TOKENS}, exclude_none=True)
        for cap in self._caps:
            if (key := _CEILING_OF[cap.option]) not in ceilings:
                lift = "give --max-cost inf" if key == _COST else "leave out --max-total-tokens"
                raise HarnessError(
                    f"{program.label} makes its own requests, so the cap of {cap} can be kept "
                    "only with a ceiling for each trial.",
                    where=flag_of(cap.option),
                    mend=f"Add {key} = … to {program.table} in pyproject.toml: the most that one "
                    f"trial can take. To run with no cap, {lift}.",
                )
            if 2 * ceilings[key] > cap.limit:
                raise HarnessError(
                    f"the cap of {cap} has no room for a trial of {program.label} and for the "
                    "request that passes its ceiling.",
                    where=flag_of(cap.option),
                    mend=f"Give {cap.spelled(2 * ceilings[key])} or more, or lower {key}.",
                )
        return ceilings

    @property
    def _caps(self) -> list[Cap]:
        # A trial with no price counts as its whole ceiling in dollars, so no token goes unpriced.
        return [cap for cap in self.budget.caps if cap.unit != "unpriced tokens"]

    @asynccontextmanager
    async def turn(self, account: "TrialAccount") -> AsyncIterator[None]:
        """Within this block the agent may spend. Raises TrialError where the cap has no room."""
        # The first goes alone, as it may show that the ceiling is far too low.
        async with self._first_turn if self.budget.caps else nullcontext():
            if self.budget.caps and not self._overrun:
                async with self._reserved(account):
                    yield
                return
        async with self._reserved(account):
            yield

    @asynccontextmanager
    async def _reserved(self, account: "TrialAccount") -> AsyncIterator[None]:
        earlier, has_finished = len(account.reports), False
        most = {
            key: left + self._overrun.get(key, account.ceilings[key])
            for key, left in account.left.items()
        }
        line = Expense(id=uuid4().hex[:16], model=self.program.label, trial=account.folder)
        reservation = _with_most(line, most)
        try:
            await self.budget.reserve(reservation, account.turns, must_fit=1)
        except TrialError as error:
            if (cap := self.budget.reached) is None:
                raise
            key = _CEILING_OF[cap.option]
            raise TrialError(
                f"{error}. Unless it reports less, a trial takes "
                f"{cap.spelled(account.ceilings[key])}: set {key} in {self.program.table}"
            ) from None
        try:
            if self.budget.caps:
                self.budget.write(reservation)
            yield
            has_finished = True
        finally:
            try:
                account.read()
            finally:
                self._pay(account, line, account.reports[earlier:], has_finished)
                self.budget.release(reservation)

    def _pay(
        self, account: "TrialAccount", line: Expense, reports: list[Report], has_finished: bool
    ) -> None:
        line.usage = Usage.total([one.usage for one in reports])
        line.usd = total_cost(map(self._cost_of, reports)) if reports else None
        spent, steps = self.amounts(reports), [self.amounts([one]) for one in reports]
        left = account.left
        for key in left:
            overruns = [spent[key] - left[key], *(step[key] for step in steps)]
            self._overrun[key] = max(self._overrun.get(key, 0), *overruns)
        counts = {_COST: line.usd, _TOKENS: line.usage}
        is_known = all(counts[_CEILING_OF[cap.option]] is not None for cap in self._caps)
        if self.budget.caps and not (has_finished and reports and is_known):
            # One that was cut short may have had a request open.
            spent = {
                key: max(spent[key] + (0 if has_finished else self._overrun[key]), left[key])
                for key in left
            }
            line = _with_most(line, spent)
        self.budget.record(line)
        account.turns += 1
        account.left = {key: max(left[key] - spent[key], 0) for key in left}

    def amounts(self, reports: Iterable[Report]) -> dict[str, float]:
        """What these reports are known to take of each ceiling."""
        amounts = dict.fromkeys((_COST, _TOKENS), 0.0)
        for report in reports:
            usage = report.usage or Usage()
            amounts[_COST] += self._cost_of(report) or 0
            amounts[_TOKENS] += usage.all_tokens
        return amounts

    def _cost_of(self, report: Report) -> float | None:
        price, usage = self.program.info.price, report.usage
        return price.cost(usage) if report.cost_usd is None and price and usage else report.cost_usd


def _with_most(line: Expense, most: dict[str, float]) -> Expense:
    tokens = Usage(input_tokens=round(most.get(_TOKENS, 0)))
    return line.model_copy(update={"most": tokens, "most_usd": most.get(_COST)})


@dataclass
class TrialAccount:
    """What one trial has reported, and what is `left` of its ceilings."""

    meter: AgentMeter
    # The trial's folder in the run, and the file that its agent reports to.
    folder: str | None
    file: Path
    reports: list[Report] = field(default_factory=list)
    turns: int = 0
    _read_to: int = 0

    def __post_init__(self) -> None:
        self.ceilings = self.meter.ceilings()
        self.left = dict(self.ceilings)

    def read(self, *, is_running: bool = False) -> None:
        """Take in the new reports. Raises TrialError for one that is not well formed."""
        new = self.file.read_bytes()[self._read_to :] if self.file.exists() else b""
        try:
            values = list(jsonl.parse(new.decode(errors="replace"), "HARNESS_USAGE"))
            self._read_to += len(new)
            for _, value in values:
                self.reports.append(Report.model_validate(value))
        except ValidationError as error:
            raise TrialError(f"the agent's report of its usage: {first_error(error)}") from None
        except HarnessError as error:
            # A running agent may be halfway through a line.
            if not is_running:
                raise TrialError(f"the agent's report of its usage: {error}") from None

    def check(self) -> None:
        """Raise TrialError once the reports pass a ceiling."""
        self.read(is_running=True)
        spent = self.meter.amounts(self.reports)
        for key, ceiling in self.ceilings.items():
            if spent[key] > ceiling + _ROUNDING:
                raise TrialError(
                    f"the agent was stopped: it reported {spent[key]:g}, and a trial may take "
                    f"{ceiling:g} ({key} in {self.meter.program.table})"
                )
