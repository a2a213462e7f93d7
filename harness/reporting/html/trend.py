"""Pass rates over a workspace's iterations. Only full runs are points."""

from typing import Any

from harness.core.errors import HarnessError
from harness.core.record import Record
from harness.core.results import Summary, Totals
from harness.core.text import join_names, printable
from harness.reporting import wording
from harness.results import phrases
from harness.results.graded_run import GradedRun
from harness.results.summary import COMPLETED
from harness.storage.workspace import SUMMARY, Run, read_record

_MOST_POINTS = 12


class _Assertion(Record):
    text: str


class _CaseOutline(Record):
    assertions: list[_Assertion]


class _Outline(Record):
    """A summary without its trials, which take most of the time to read."""

    eval_names: list[str]
    models: dict[str, dict[str, _CaseOutline]]
    totals: dict[str, Totals]
    partial: bool = False


def trend(graded: GradedRun) -> dict[str, Any]:
    """The chart's points, oldest first, and notes on the iterations left out."""
    labels = list(graded.summary.models)
    left_out: dict[str, list[str]] = {"partial": [], "not graded": []}
    points: list[dict[str, Any]] = []
    later: dict[str, set[str]] | None = None
    for run in [graded.run, *graded.run.earlier()]:
        name = printable(run.folder.resolve().name).removeprefix("iteration-")
        summary = graded.summary if run is graded.run else _saved(run)
        if summary is None or summary.partial:
            left_out["partial" if summary else "not graded"].insert(0, name)
        elif summary.totals.keys() & labels:
            cases = _assertions(summary)
            if later is not None and _differ(cases, later):
                points[0]["casesChanged"] = True
            later = cases
            points.insert(0, {"name": name, "rates": [rate_of(summary, m) for m in labels]})
        if len(points) == _MOST_POINTS:
            break
    notes = [
        f"Left out as {why}: {'iteration' if len(names) == 1 else 'iterations'} "
        f"{join_names(names)}."
        for why, names in left_out.items()
        if names
    ]
    return {"points": points, "notes": notes}


def _assertions(summary: Summary | _Outline) -> dict[str, set[str]]:
    texts: dict[str, set[str]] = {name: set() for name in summary.eval_names}
    for cases in summary.models.values():
        for name, case in cases.items():
            texts.setdefault(name, set()).update(
                {one.text for one in case.assertions} - {COMPLETED}
            )
    return texts


def _differ(one: dict[str, set[str]], other: dict[str, set[str]]) -> bool:
    """A case that had only errors shows no assertions, which is no change."""
    return one.keys() != other.keys() or any(
        one[n] and other[n] and one[n] != other[n] for n in one
    )


def rate_of(summary: Summary | _Outline, label: str) -> dict[str, Any] | None:
    """A point on a chart. None where the model has no graded trial."""
    totals = summary.totals.get(label)
    if totals is None or totals.interval is None:
        return None
    percent = phrases.percent(totals.pass_rate)
    return {
        "value": totals.pass_rate,
        "interval": totals.interval,
        "errors": totals.errors,
        "percent": percent,
        "text": f"{percent}, {wording.rate(totals)}, interval {phrases.interval(totals.interval)}",
    }


def _saved(run: Run) -> _Outline | None:
    try:
        return read_record(run.folder / SUMMARY, _Outline.model_validate, "trials")
    except HarnessError:
        return None
