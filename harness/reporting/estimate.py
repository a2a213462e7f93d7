"""What `--dry-run` says of a run that is still to come."""

from collections.abc import Iterator

from harness.core.text import plural
from harness.reporting.wording import HELPER_TITLES, money
from harness.runner.estimate import Estimate


def estimate_lines(estimate: Estimate) -> Iterator[str]:
    """The number of trials, and each model's likely cost."""
    noun = "column" if any("@" in label for label in estimate.models) else "model"
    yield (
        f"{plural(estimate.trials, 'trial')}: {plural(estimate.cases, 'case')}, "
        f"{plural(estimate.samples, 'sample')}, {plural(len(estimate.models), noun)}. "
        "Nothing was run."
    )
    if estimate.reused:
        yield f"  {plural(estimate.reused, 'other trial')} would be reused, at no cost."
    for label, column in estimate.models.items():
        if column.scripted:
            yield f"  {label}: scripted, so no model is called"
        elif column.cost_usd is None:
            yield f"  {label} ({column.id}): price unknown"
        else:
            yield f"  {label} ({column.id}): about {money(column.cost_usd)}"
    for helper in estimate.helpers:
        cost = "price unknown" if helper.cost_usd is None else f"about {money(helper.cost_usd)}"
        title, requests = HELPER_TITLES[helper.purpose], plural(helper.requests, "request")
        yield f"  {title} ({helper.model}): {requests}, {'scripted' if helper.scripted else cost}"
    if estimate.cost_usd is not None:
        yield f"About {money(estimate.cost_usd)} in all."
    if any(column.cost_usd is not None for column in estimate.models.values()):
        yield f"This assumes {estimate.assumes}"
