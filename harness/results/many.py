"""The results of several suites, as `run --all --json` prints them."""

from typing import Literal

from harness.core.record import Record, Text
from harness.core.results import Summary
from harness.core.spending import Spending

# As in a single run, problems outrank errors, and errors outrank failures.
_WORST_FIRST = (2, 3, 1, 0)


class SuiteResult(Record):
    """One suite's run, or the reason why it has none."""

    path: Text
    exit_code: int
    run: Text | None = None
    summary: Summary | None = None
    reason: Text | None = None


class ManySummary(Record):
    """Every suite, what they cost together, and the worst of their exit codes."""

    format: Literal[1] = 1
    exit_code: int
    suites: list[SuiteResult]
    spending: list[Spending]

    @staticmethod
    def of(suites: list[SuiteResult], spending: list[Spending]) -> "ManySummary":
        code = min((suite.exit_code for suite in suites), key=_WORST_FIRST.index)
        return ManySummary(exit_code=code, suites=suites, spending=spending)
