"""The money that a command may spend, over all of its models."""

import asyncio

from harness.core.errors import TrialError


class Budget:
    """Admits requests until the limit, in dollars, is spent. None means no limit."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.spent = 0.0
        # Whether a request was turned away.
        self.ran_out = False
        self._open = 0
        # `spent` may start from an earlier command's total, which says nothing of the mean.
        self._paid = 0.0
        self._paid_requests = 0
        self._recorded = asyncio.Event()

    def raise_if_spent(self) -> None:
        if self.limit is not None and self.spent >= self.limit:
            self.ran_out = True
            raise TrialError(f"the budget of ${self.limit:g} was spent")

    async def admit(self) -> None:
        """Near the limit, wait to see what the open requests cost, so as to overshoot little."""
        while self.limit is not None:
            self.raise_if_spent()
            mean_cost = self._paid / max(self._paid_requests, 1)
            if self.spent + self._open * mean_cost < self.limit:
                break
            self._recorded.clear()
            await self._recorded.wait()
        self._open += 1

    def record(self, cost: float) -> None:
        self._open -= 1
        self.spent += cost
        self._paid += cost
        self._paid_requests += cost > 0
        self._recorded.set()
