"""What a command may spend, over all of its models.

Before a request goes out, the most that it can cost is reserved, and its reply releases the rest.
A request that ends with no final counts keeps its reservation, since it may have been billed.
Where too little is left for that, requests go one at a time, so that only the last passes the cap.
A reservation for more than one request has a share that `must_fit` in what is left.
"""

import asyncio
import heapq
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import count
from math import inf
from pathlib import Path
from typing import Literal

from harness.config.settings import DEFAULT_LOOP_TOKENS, Settings
from harness.core.errors import TrialError
from harness.core.spending import Bill, Expense
from harness.core.trace import Usage
from harness.storage.ledger import Ledger

# Open requests hold at most this share of what is left, so a kill leaves enough to resume on.
OPEN_SHARE = 0.5
# Tells apart the runs that spend at the same time.
_WORK: ContextVar[object] = ContextVar("work", default=None)
_ROUNDING = 1e-9


@dataclass
class Cap:
    """One limit, and how much of it is gone."""

    limit: float
    unit: Literal["dollars", "tokens", "unpriced tokens"] = "dollars"
    used: float = 0.0
    # The part of `used` that no server confirmed.
    unconfirmed: float = 0.0
    # What the open requests hold, and how many they are.
    reserved: float = 0.0
    holders: int = 0
    # The most that was turned away for being more than was left.
    wanted: float = 0.0

    def __str__(self) -> str:
        return self.spelled(self.limit)

    def spelled(self, amount: float) -> str:
        return f"${amount:g}" if self.unit == "dollars" else f"{amount:,.0f} tokens"

    @property
    def option(self) -> str:
        return "max_cost" if self.unit == "dollars" else "max_total_tokens"

    @property
    def left(self) -> float:
        return self.limit - self.used

    @property
    def raised(self) -> dict[str, float]:
        """The setting that lets work which stopped here go on."""
        higher = 2 * max(self.limit, self.used, self.wanted)
        rounded = float(f"{higher or 1:.2g}")
        return {self.option: int(rounded) if rounded.is_integer() else rounded}

    def measure(self, usage: Usage | None, usd: float | None) -> float:
        """What these tokens, at this cost, take of the limit."""
        if self.unit == "dollars":
            return usd or 0.0
        is_exempt = self.unit == "unpriced tokens" and usd is not None
        return 0 if usage is None or is_exempt else usage.all_tokens

    def most_of(self, expense: Expense) -> float:
        return self.measure(expense.most, expense.most_usd)

    def has_room_for(self, expense: Expense) -> bool:
        most = self.most_of(expense)
        return not most or not self.holders or self.reserved + most <= self.left * OPEN_SHARE

    def hold(self, expense: Expense) -> None:
        most = self.most_of(expense)
        self.reserved += most
        self.holders += most > 0

    def release(self, expense: Expense) -> None:
        most = self.most_of(expense)
        self.reserved -= most
        self.holders -= most > 0

    def count(self, expense: Expense, sign: int = 1) -> None:
        known = self.measure(expense.usage, expense.usd)
        unconfirmed = max(self.most_of(expense) - known, 0)
        self.used += sign * (known + unconfirmed)
        self.unconfirmed += sign * unconfirmed


def has_cost_cap(settings: Settings) -> bool:
    """Whether the user set a cap in dollars. `--max-cost inf` lifts a saved or a default one."""
    return settings.max_cost not in (None, inf)


def caps_of(settings: Settings, default_max_cost: float | None) -> list[Cap]:
    """The caps that the settings give, or else those of a command that spends by itself."""
    dollars = default_max_cost if settings.max_cost is None else settings.max_cost
    caps = [] if dollars is None or dollars == inf else [Cap(dollars)]
    if settings.max_total_tokens:
        caps.append(Cap(settings.max_total_tokens, "tokens"))
    elif caps and settings.max_cost is None:
        caps.append(Cap(DEFAULT_LOOP_TOKENS, "unpriced tokens"))
    return caps


class Budget:
    """Admits requests until a cap is spent, and writes what each cost in the ledger."""

    def __init__(self, caps: Iterable[Cap] = ()) -> None:
        self.caps = list(caps)
        # The cap that turned a request away.
        self.reached: Cap | None = None
        # Of this command and of the work that it resumes; `spent` is the dollars that are known.
        self.bill = Bill()
        self.spent = 0.0
        # An experiment's ledger, which gets every line, and that of the run at hand.
        self._experiment: Ledger | None = None
        self._runs: dict[object, Ledger] = {}
        # The requests that a resumed run left in batches, by id. Each counts at its most.
        self._in_batches: dict[str, Expense] = {}
        self._counted: set[Path] = set()
        self._queue: list[tuple[int, int, Expense, float, asyncio.Future[None]]] = []
        self._arrivals = count()

    @property
    def ran_out(self) -> bool:
        return self.reached is not None

    @property
    def _run(self) -> Ledger | None:
        return self._runs.get(_WORK.get())

    @contextmanager
    def apart(self) -> Iterator[None]:
        """Give this task, and those that it starts, a run of their own to record in."""
        token = _WORK.set(key := object())
        try:
            yield
        finally:
            self.close()
            self._runs.pop(key, None)
            _WORK.reset(token)

    def record_in(self, folder: Path) -> None:
        """Write the requests that follow in this run's ledger."""
        self.close()
        self._runs[_WORK.get()] = Ledger(folder)

    def close(self) -> None:
        """Close the ledgers' files. A later request opens them again."""
        for ledger in filter(None, (self._experiment, self._run)):
            ledger.close()

    def resume(
        self, folder: Path, earlier: Iterable[Expense], *, pays_for_all: bool = False
    ) -> None:
        """As `record_in`, and count what is there already: `earlier`, if it has no ledger.

        With `pays_for_all`, as for an experiment, it also gets the requests of every later run.
        """
        self.close()
        self._runs[_WORK.get()] = ledger = Ledger(folder)
        if ledger.path in self._counted:
            return
        self._counted.add(ledger.path)
        ledger.start_with(earlier)
        if self._experiment is None:
            for expense in ledger.read():
                self._count(expense)
                if expense.id and expense.batch_share and expense.most:
                    self._in_batches[expense.id] = expense
        if pays_for_all:
            self._experiment = ledger

    def raise_if_spent(self, expense: Expense | None = None, must_fit: float = 0) -> None:
        if error := self._refusal(expense, must_fit):
            raise error

    async def reserve(self, expense: Expense, depth: int, must_fit: float = 0) -> None:
        """Wait for room. Deeper conversations go first, so that the money buys whole trials."""
        waiter: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._queue, (-depth, next(self._arrivals), expense, must_fit, waiter))
        self._admit()
        try:
            await waiter
        except asyncio.CancelledError:
            if not waiter.cancelled() and not waiter.exception():
                self.release(expense)
            raise

    def try_reserve(self, expense: Expense) -> bool:
        """Reserve only if there is room now, and nothing else is waiting for it."""
        if self._queue or not all(c.left > 0 and c.has_room_for(expense) for c in self.caps):
            return False
        for cap in self.caps:
            cap.hold(expense)
        return True

    def exchange(self, old: Expense, new: Expense) -> None:
        """Reserve at once for a request that is already on its way, in place of one that ended."""
        for cap in self.caps:
            cap.hold(new)
        self.write(new)
        self.release(old)

    def raise_if_overdrawn(self, held: Expense, must_fit: float) -> None:
        """After an `exchange`: raise unless it and the other open requests fit in what is left."""
        for cap in self.caps:
            if cap.reserved - cap.most_of(held) * (1 - must_fit) > cap.left:
                raise self._too_little(cap, cap.most_of(held) * must_fit)

    def reopen(self, id: str) -> Expense | None:
        """Reserve again for a request in a batch, unless its cost is already in the ledger."""
        if expense := self._in_batches.pop(id, None):
            for cap in self.caps:
                cap.count(expense, -1)
                cap.hold(expense)
        return expense

    def release(self, reservation: Expense) -> None:
        for cap in self.caps:
            cap.release(reservation)
        self._admit()

    def record(self, expense: Expense) -> None:
        """Count a request that is over."""
        self._count(expense)
        self.write(expense)

    def write(self, expense: Expense) -> None:
        if self._experiment:
            self._experiment.add(expense)
        if self._run and not (self._experiment and self._experiment.path == self._run.path):
            self._run.add(expense)

    def _count(self, expense: Expense) -> None:
        self.bill.add(expense)
        self.spent += expense.usd or 0
        for cap in self.caps:
            cap.count(expense)

    def _refusal(self, expense: Expense | None, must_fit: float) -> TrialError | None:
        for cap in self.caps:
            if cap.left <= 0:
                self.reached = cap
                return TrialError(f"the budget of {cap} was spent{_how_counted(cap)}")
            if expense and (needed := cap.most_of(expense) * must_fit) > cap.left + _ROUNDING:
                return self._too_little(cap, needed)
        return None

    def _too_little(self, cap: Cap, needed: float) -> TrialError:
        self.reached, cap.wanted = cap, max(cap.wanted, needed)
        return TrialError(
            f"the budget of {cap} has too little left for the "
            f"{cap.spelled(float(f'{needed:.2g}'))} that must be reserved{_how_counted(cap)}"
        )

    def _admit(self) -> None:
        while self._queue:
            *_, expense, must_fit, waiter = self._queue[0]
            if waiter.cancelled():
                pass
            elif error := self._refusal(expense, must_fit):
                waiter.set_exception(error)
            elif all(cap.has_room_for(expense) for cap in self.caps):
                for cap in self.caps:
                    cap.hold(expense)
                waiter.set_result(None)
            else:
                return
            heapq.heappop(self._queue)


def _how_counted(cap: Cap) -> str:
    return ", counting requests with no final token counts at their most" if cap.unconfirmed else ""
