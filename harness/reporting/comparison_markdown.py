"""A comment for a pull request that leads with what changed."""

import re

from harness.core.text import plural
from harness.reporting import wording
from harness.reporting.markdown import code_span, fitted, table_row
from harness.results.changes import Comparison
from harness.results.compare import model_title
from harness.results.rates import Tally

_TITLES = {0: "✅ No regression", 1: "❌ Failed", 2: "⚠️ Not graded", 3: "⚠️ Undecided"}
# Bytes. With a run's own comment below it, this stays under GitHub's limit.
_ROOM = {"cases": 5_000, "notes": 2_500}
_LONGEST_NAME = 80


def render_comparison(comparison: Comparison) -> str:
    """The finding, each model's shift, and the cases that moved, worst first."""
    is_regression = comparison.regression and comparison.exit_code == 1
    shifts = (
        f"- {code_span(model_title(m), _LONGEST_NAME)}: {_rate(m.before)} → {_rate(m.after)}, "
        f"with {plural(m.counts['unchanged'], 'case')} unchanged"
        for m in comparison.models
    )
    notes = [f"- **Problem:** {code_span(problem)}" for problem in comparison.problems]
    if (prompt := comparison.prompt) and prompt.diff:
        added = plural(prompt.lines_added, "line")
        notes.append(f"- The prompt has {added} added and {prompt.lines_removed:,} removed.")
    notes += [
        f"- The assertions of {code_span(edit.case)} differ." for edit in comparison.assertions
    ]
    notes += [f"- {code_span(note)}" for note in comparison.notes]
    blocks = [
        f"### {'❌ Regression' if is_regression else _TITLES[comparison.exit_code]}",
        _headline(comparison),
        _cases(comparison),
        fitted([*shifts, *notes], _ROOM["notes"], "line"),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _headline(comparison: Comparison) -> str:
    """It holds users' names, so it is plain text only where nothing in it could be markup."""
    is_plain = re.fullmatch(r"(?:[A-Za-z0-9 ,;()=-]|[.:](?= |$|\d)){1,400}", comparison.headline)
    return comparison.headline if is_plain else code_span(comparison.headline)


def _rate(tally: Tally | None) -> str:
    return wording.rate(tally) if tally else "–"


def _cases(comparison: Comparison) -> str:
    rows = [
        table_row(
            [
                case.change,
                code_span(case.case, _LONGEST_NAME),
                code_span(model_title(model), _LONGEST_NAME),
                _rate(case.before),
                _rate(case.after),
                code_span(case.evidence) if case.evidence else "",
            ]
        )
        for model, case in comparison.moved()
    ]
    head = [
        table_row(["Change", "Case", "Model", "Before", "After", "Why"]),
        table_row([":--"] * 6),
    ]
    return "\n".join([*head, fitted(rows, _ROOM["cases"], "case")]) if rows else ""
