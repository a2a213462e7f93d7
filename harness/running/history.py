"""What changed since the iteration before."""

from contextlib import suppress

from harness.analysis.comparison import compare
from harness.core.errors import HarnessError
from harness.running.graded import GradedRun


def change_since_last(graded: GradedRun) -> str | None:
    """One line, against the newest full run that shares a model with this one."""
    for run in graded.run.earlier():
        # An old run that cannot be read or compared is no reason to spoil this one's output.
        with suppress(HarnessError):
            before = run.read_summary()
            if (
                before
                and not before.partial
                and before.totals.keys() & graded.summary.totals.keys()
            ):
                return f"Since {run.folder.name}: {compare(before, graded.summary).headline}"
    return None
