"""What every kind of report says of a run as a whole."""

from harness.analysis.summary import column_info
from harness.core.results import Summary, Totals
from harness.core.text import plural
from harness.reporting import wording


def run_size(summary: Summary) -> str:
    counts = {"case": summary.eval_names, "model": summary.models, "trial": summary.trials}
    return " · ".join(plural(len(items), noun) for noun, items in counts.items())


def model_figures(summary: Summary) -> dict[str, list[str]]:
    """Each figure that some model has, by its heading, with a value for every model."""
    columns = [summary.totals[label] for label in summary.models]
    ks = sorted({k for totals in columns for k in totals.pass_at_k}, key=int)
    # Alone, pass@1 only repeats the pass rate, unless cases have unequal numbers of samples.
    if ks == ["1"] and all(map(_is_even, columns)):
        ks = []
    rows = [
        _figures(totals, ks, column_info(summary, label).scripted)
        for label, totals in zip(summary.models, columns, strict=True)
    ]
    table = {heading: [row[heading] for row in rows] for heading in (rows[0] if rows else ())}
    if not any(totals.invalid_calls for totals in columns):
        table.pop("Invalid calls", None)
    return {
        heading: values
        for heading, values in table.items()
        if heading.startswith("pass") or set(values) != {wording.UNKNOWN}
    }


def _is_even(totals: Totals) -> bool:
    return wording.percent(totals.pass_at_k.get("1")) == wording.percent(totals.pass_rate)


def _figures(totals: Totals, ks: list[str], scripted: bool) -> dict[str, str]:
    usage = totals.usage
    return {
        "Passed": wording.rate(totals),
        "Pass rate": wording.percent(totals.pass_rate),
        "95% interval": wording.interval(totals.interval),
        **{f"pass@{k}": wording.percent(totals.pass_at_k.get(k)) for k in ks},
        **{f"pass^{k}": wording.percent(totals.pass_hat_k.get(k)) for k in ks if len(ks) > 1},
        "Invalid calls": f"{totals.invalid_calls:,}",
        "Tokens in": wording.tokens(usage.all_input_tokens if usage else None),
        "Tokens out": wording.tokens(usage.output_tokens if usage else None),
        "Median time": wording.duration(None if scripted else totals.median_seconds),
        "Cost": wording.money(totals.cost_usd),
    }
