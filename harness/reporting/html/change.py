"""The part of the page that tells how the run moved from its baseline."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from harness.core.text import plural, printable
from harness.reporting import wording
from harness.reporting.html.conversations import visible
from harness.reporting.movement import Movement
from harness.results import phrases
from harness.results.changes import CaseChange, Comparison, ModelChange
from harness.results.compare import model_title

_MOST_ROWS = 20
_LONGEST_EVIDENCE = 300
_COLOURS = {"regressed": "fail", "undecided": "error", "unknown": "error", "improved": "pass"}


def change_section(movement: Movement) -> dict[str, Any]:
    """The finding, and the cases that moved, worst first."""
    found = movement.comparison
    moved = found.moved()
    notes = list(_notes(found))
    if rest := len(moved[_MOST_ROWS:]):
        notes.insert(0, f"… and {rest:,} more. Filter the cases by Changed to see those that ran.")
    return {
        "is_gate": movement.is_gate,
        "is_resampled": bool(movement.fresh),
        "status": wording.comparison_status(found),
        "headline": found.headline,
        "baseline": movement.baseline,
        "rows": [_row(movement, model, case) for model, case in moved[:_MOST_ROWS]],
        "notes": notes,
    }


def _row(movement: Movement, model: ModelChange, case: CaseChange) -> dict[str, Any]:
    view = {"case": case.case, "model": phrases.model_names(movement.summary, model.after_label)}
    return {
        "case": case.case,
        "link": case.after and urlencode({key: printable(text) for key, text in view.items()}),
        "model": model_title(model),
        "change": case.change,
        "status": _COLOURS.get(case.change, "flaky"),
        "shift": "".join(wording.case_shift(case)),
        "evidence": visible(case.evidence or "", _LONGEST_EVIDENCE),
    }


def _notes(found: Comparison) -> Iterator[str]:
    for model in found.models:
        points = f"{model.delta * 100:+.1f} points" if model.delta else "level"
        unchanged = plural(model.counts["unchanged"], "case")
        if model.delta is not None:
            yield f"{model_title(model)}: {points} over the suite, with {unchanged} unchanged."
    # The prompt itself stays out of a page that is shared.
    if (prompt := found.prompt) and prompt.diff:
        added = plural(prompt.lines_added, "line")
        yield f"The prompt has {added} added and {prompt.lines_removed:,} removed."
    yield from (f"The assertions of {edit.case} differ." for edit in found.assertions[:_MOST_ROWS])
    yield from (f"Problem: {problem}" for problem in found.problems)
    yield from (f"Note: {note}" for note in found.notes)
