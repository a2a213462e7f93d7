"""`--dry-run`'s estimate, in words."""

from collections.abc import Iterator

from harness.core.text import plural
from harness.reporting.wording import money
from harness.runner.estimate import Estimate


def estimate_lines(estimate: Estimate) -> Iterator[str]:
    yield (
        f"{plural(estimate.trials, 'trial')}: {plural(estimate.cases, 'case')}, "
        f"{plural(estimate.samples, 'sample')}, {plural(len(estimate.models), 'column')}. "
        "Nothing was run."
    )
    for label, column in estimate.models.items():
        if column.scripted:
            yield f"  {label}: scripted, so no model is called"
        elif column.cost_usd is None:
            yield f"  {label} ({column.id}): price unknown"
        else:
            yield f"  {label} ({column.id}): about {money(column.cost_usd)}"
    if estimate.cost_usd is not None:
        yield f"About {money(estimate.cost_usd)} in all."
    if any(column.cost_usd is not None for column in estimate.models.values()):
        yield f"This assumes {estimate.assumes}"
