"""Figures and names, worded alike in every kind of report."""

from harness.analysis.phrases import column_title, interval, p_value, percent
from harness.analysis.rates import Tally
from harness.core.results import ColumnInfo, Summary, Totals
from harness.core.text import plural

__all__ = [
    "UNKNOWN",
    "case_title",
    "column_detail",
    "column_title",
    "duration",
    "interval",
    "money",
    "p_value",
    "percent",
    "rate",
    "shortened",
    "titled",
    "tokens",
]

UNKNOWN = "–"


def rate(counts: Tally | Totals) -> str:
    """Passes out of graded trials, with the errors beside them: `1/1 (9 errors)`."""
    errors = f" ({plural(counts.errors, 'error')})" if counts.errors else ""
    return f"{counts.passed}/{counts.passed + counts.failed}{errors}"


def money(usd: float | None) -> str:
    if usd is None:
        return UNKNOWN
    if 0 < usd < 0.0001:
        return "<$0.0001"
    return f"${usd:.4f}" if 0 < usd < 1 else f"${usd:,.2f}"


def tokens(count: int | None) -> str:
    if count is None:
        return UNKNOWN
    if count < 10_000:
        return f"{count:,}"
    return f"{count / 1e3:.1f}k" if count < 999_950 else f"{count / 1e6:,.2f}M"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    return f"{seconds * 1000:.0f} ms" if seconds < 0.9995 else f"{seconds:,.1f} s"


def shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[:most]}… ({plural(len(text) - most, 'more character')})"


def column_detail(label: str, info: ColumnInfo | None) -> str:
    """What answered under a label; empty where the label says it all."""
    if info is None:
        return ""
    if info.scripted:
        return "scripted: no model was called"
    if info.endpoint:
        return f"{info.id or label} at {info.endpoint}"
    return info.id if info.id and info.id != label else ""


def case_title(summary: Summary, name: str) -> str:
    return titled(summary.cases[name].id if name in summary.cases else None, name)


def titled(case_id: int | str | None, name: str) -> str:
    """A case's id and name, or just the name where that holds the id."""
    is_bare = case_id is None or name in (str(case_id), f"eval-{case_id}")
    return name if is_bare else f"{case_id} {name}"
