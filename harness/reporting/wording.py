"""Figures, names and what was spent, worded alike in every kind of report."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from harness.core.results import ModelIdentity, Summary, Totals
from harness.core.spending import Purpose, Spending, total_cost
from harness.core.text import plural
from harness.core.trace import Usage
from harness.results import phrases
from harness.results.rates import Tally
from harness.results.summary import column_info, without_controls

if TYPE_CHECKING:
    from harness.results.changes import CaseChange, Comparison

UNKNOWN = "–"
# By whether the query should trigger the skill.
TRIGGER_FAULTS: dict[bool | None, str] = {True: "Missed triggers", False: "Wrong triggers"}
HELPER_TITLES: dict[Purpose, str] = {"user": "Simulated user", "judge": "Judge", "editor": "Editor"}


def rate(counts: Tally | Totals) -> str:
    """Passes out of graded trials, with the errors beside them: `1/1 (9 errors)`."""
    errors = f" ({plural(counts.errors, 'error')})" if counts.errors else ""
    return f"{counts.passed}/{counts.passed + counts.failed}{errors}"


def status_of(exit_code: int) -> str:
    """The status whose mark and colour stand for an exit code."""
    return {0: "pass", 1: "fail"}.get(exit_code, "error")


def comparison_status(comparison: "Comparison") -> str:
    """As `status_of`, except that a suspected drop is no clean pass."""
    is_doubtful = any(model.counts["suspected"] for model in comparison.models)
    return "flaky" if is_doubtful and not comparison.exit_code else status_of(comparison.exit_code)


def case_shift(case: "CaseChange") -> tuple[str, str]:
    """A case's rates on both sides, and the p of a drop that chance does not easily explain."""
    p = f" ({phrases.p_value(case.p)})" if case.p and case.change != "dipped" else ""
    return shift(case.before, case.after), p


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
    models = without_controls(summary).models
    counts = {"case": summary.eval_names, "model": models, "trial": summary.trials}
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


def spending_lines(bill: Sequence[Spending], *, with_total: bool = True) -> Iterator[str]:
    """What no model's column shows. Nothing, where the columns show it all."""
    helpers = [line for line in bill if line.purpose in HELPER_TITLES]
    for line in helpers:
        cost = "cost unknown" if line.cost_usd is None else money(line.cost_usd)
        yield f"{HELPER_TITLES[line.purpose]} ({line.model}): {_in_and_out(line.usage)}, {cost}"
    total = total_cost(line.cost_usd for line in bill)
    if with_total and helpers and total is not None:
        yield f"In all: {money(total)}"
    if most := sum(line.unconfirmed_usd for line in bill):
        requests = plural(sum(line.unconfirmed for line in bill), "request")
        yield f"Up to {money(most)} more may be billed, for {requests} with no final token counts."


def spent_so_far(bill: Sequence[Spending]) -> str:
    """Such as `$1.20 spent so far`; in tokens where a price is not known."""
    if (cost := total_cost(line.cost_usd for line in bill)) is not None:
        return f"{money(cost)} spent so far"
    return f"{_in_and_out(Usage.total([line.usage for line in bill]))} so far, at an unknown cost"


def _in_and_out(usage: Usage | None) -> str:
    if usage is None:
        return "uncounted tokens"
    return f"{tokens(usage.all_input_tokens)} tokens in, {tokens(usage.output_tokens)} out"
