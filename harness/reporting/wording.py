"""Figures and names, worded alike in every kind of report."""

from harness.core.results import ModelIdentity, Summary, Totals
from harness.core.text import plural
from harness.results import phrases
from harness.results.rates import Tally
from harness.results.summary import column_info

UNKNOWN = "–"
# By whether the query should trigger the skill.
TRIGGER_FAULTS: dict[bool | None, str] = {True: "Missed triggers", False: "Wrong triggers"}


def rate(counts: Tally | Totals) -> str:
    """Passes out of graded trials, with the errors beside them: `1/1 (9 errors)`."""
    errors = f" ({plural(counts.errors, 'error')})" if counts.errors else ""
    return f"{counts.passed}/{counts.passed + counts.failed}{errors}"


def shift(before: Tally | None, after: Tally | None) -> str:
    """Such as `4/4 → 0/5`, or one rate where only one side has it."""
    return " → ".join(rate(side) for side in (before, after) if side)


def money(usd: float | None) -> str:
    """Dollars, with four decimals under $1."""
    if usd is None:
        return UNKNOWN
    if 0 < usd < 0.0001:
        return "<$0.0001"
    return f"${usd:.4f}" if 0 < usd < 1 else f"${usd:,.2f}"


def tokens(count: int | None) -> str:
    """A count that is shortened from 10,000 up: `12.3k`, `1.20M`."""
    if count is None:
        return UNKNOWN
    if count < 10_000:
        return f"{count:,}"
    return f"{count / 1e3:.1f}k" if count < 999_950 else f"{count / 1e6:,.2f}M"


def duration(seconds: float | None) -> str:
    """Milliseconds under a second, and seconds from there up."""
    if seconds is None:
        return UNKNOWN
    return f"{seconds * 1000:.0f} ms" if seconds < 0.9995 else f"{seconds:,.1f} s"


def shortened(text: str, most: int) -> str:
    """The first `most` characters, and a count of those cut off."""
    if len(text) <= most:
        return text
    return f"{text[:most]}… ({plural(len(text) - most, 'more character')})"


def column_detail(label: str, info: ModelIdentity | None) -> str:
    """What answered under a label; empty where the label says it all."""
    if info is None:
        return ""
    if info.scripted:
        return "scripted: no model was called"
    if info.endpoint:
        return f"{info.id or label} at {info.endpoint}"
    return info.id if info.id and info.id != label else ""


def case_title(summary: Summary, name: str) -> str:
    """A case's name, after its id where the summary has one."""
    return titled(summary.cases[name].id if name in summary.cases else None, name)


def titled(case_id: int | str | None, name: str) -> str:
    """A case's id and name, or just the name where that holds the id."""
    is_bare = case_id is None or name in (str(case_id), f"eval-{case_id}")
    return name if is_bare else f"{case_id} {name}"


def run_size(summary: Summary) -> str:
    """Such as `3 cases · 2 models · 6 trials`."""
    counts = {"case": summary.eval_names, "model": summary.models, "trial": summary.trials}
    return " · ".join(plural(len(items), noun) for noun, items in counts.items())


def model_figures(summary: Summary) -> dict[str, list[str]]:
    """Each figure that some model has, by its heading, with a value for every model."""
    columns = [summary.totals[label] for label in summary.models]
    ks = sorted({k for totals in columns for k in totals.pass_at_k}, key=int)
    # Alone, pass@1 only repeats the pass rate, unless cases have unequal numbers of samples.
    if ks == ["1"] and all(map(_is_even, columns)):
        ks = []
    rows = [_figures(summary, label, ks) for label in summary.models]
    table = {heading: [row[heading] for row in rows] for heading in (rows[0] if rows else ())}
    if not any(totals.invalid_calls for totals in columns):
        table.pop("Invalid calls", None)
    if all(len(trial.verdicts) <= 1 for trial in summary.trials):
        table.pop("Assertions met", None)
    return {
        heading: values
        for heading, values in table.items()
        if heading.startswith("pass") or set(values) != {UNKNOWN}
    }


def _is_even(totals: Totals) -> bool:
    return phrases.percent(totals.pass_at_k.get("1")) == phrases.percent(totals.pass_rate)


def _faults(summary: Summary, label: str, should_trigger: bool | None) -> str:
    names = {name for name, case in summary.cases.items() if case.should_trigger is should_trigger}
    tally = Tally.of([t for t in summary.trials if t.case in names and t.model == label])
    return f"{tally.failed} of {tally.graded}" if tally.graded else UNKNOWN


def _figures(summary: Summary, label: str, ks: list[str]) -> dict[str, str]:
    totals, scripted = summary.totals[label], column_info(summary, label).scripted
    usage = totals.usage
    return {
        "Passed": rate(totals),
        "Pass rate": phrases.percent(totals.pass_rate),
        "95% interval": phrases.interval(totals.interval),
        "Assertions met": phrases.assertions_met(summary, label) or UNKNOWN,
        **{title: _faults(summary, label, kind) for kind, title in TRIGGER_FAULTS.items()},
        **{f"pass@{k}": phrases.percent(totals.pass_at_k.get(k)) for k in ks},
        **{f"pass^{k}": phrases.percent(totals.pass_hat_k.get(k)) for k in ks if len(ks) > 1},
        "Invalid calls": f"{totals.invalid_calls:,}",
        "Tokens in": tokens(usage.all_input_tokens if usage else None),
        "Tokens out": tokens(usage.output_tokens if usage else None),
        "Median time": duration(None if scripted else totals.median_seconds),
        "Cost": money(totals.cost_usd),
    }


def read_as(reading: str) -> str:
    """What stands beside a failed sentence that could be taken another way."""
    return f"read as: {reading}"
