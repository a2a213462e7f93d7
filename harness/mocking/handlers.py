"""`python:` rules: a person's own function, run where it cannot stall or outlive a trial."""

from typing import Any

from harness.core.errors import HarnessError, MockError
from harness.core.suite import Suite
from harness.mocking.handler_calls import call_handler, check_handler
from harness.workers import pool
from harness.workers.user_code import DEFAULT_SECONDS, UserCodeError


class Handler:
    """The function that a `python: file.py:function` rule names."""

    def __init__(self, suite: Suite, reference: str) -> None:
        self._file, _, self._name = reference.rpartition(":")
        if not self._file or not self._name:
            raise HarnessError(f"{reference} names no function.", mend="Write file.py:function.")
        self._suite = suite
        self._place = suite.locate(self._file), self._file, self._name

    def check(self) -> None:
        """Load the file. Raises HarnessError where it, the function or its arguments are wrong."""
        if self._suite.may_run_code:
            try:
                pool.call(check_handler, *self._place, seconds=DEFAULT_SECONDS)
            except UserCodeError as error:
                raise HarnessError(f"reading {self._file}:{self._name} {error}") from None

    async def run(
        self, offered: dict[str, Any], ids: dict[str, int], seed: Any, seconds: float
    ) -> dict[str, Any]:
        """What `call_handler` returns. Raises MockError or HarnessError."""
        if not self._suite.may_run_code:
            raise MockError.not_trusted(self._file)
        try:
            return dict(
                await pool.acall(call_handler, *self._place, offered, ids, seed, seconds=seconds)
            )
        except UserCodeError as error:
            raise MockError(f"{self._name} {error}") from None
