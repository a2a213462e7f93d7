"""A comment for a pull request. Text from users and models stands only inside code spans."""

import re
from collections.abc import Iterable, Iterator

from harness.core.results import Summary
from harness.core.text import join_names, plural, printable
from harness.reporting import wording
from harness.reporting.conclusion import answer, evidence
from harness.reporting.wording import spending_lines
from harness.results import phrases
from harness.results.changes import Comparison
from harness.results.compare import model_title
from harness.results.rates import Tally, group_by, tallies
from harness.results.summary import (
    Issue,
    errors_of,
    failures_of,
    missed_thresholds,
    not_passing,
    without_controls,
    worst_first,
)

# Bytes for each part that grows with the run. Together they stay under the 65,536 characters
# that GitHub allows in a comment.
_ROOM = {"models": 8_000, "notes": 3_000, "cases": 16_000, "failures": 22_000, "errors": 6_000}
_MOST_ROWS = 50
_LONGEST_NAME = 80
_LONGEST_TEXT = 300
_MARKS = {"pass": "✅", "flaky": "🟡", "fail": "❌", "error": "⚠️"}
_TITLES = {0: "✅ No regression", 1: "❌ Failed", 2: "⚠️ Not graded", 3: "⚠️ Undecided"}
# Bytes. With a run's own comment below it, this stays under GitHub's limit.
_COMPARISON_ROOM = {"cases": 5_000, "notes": 2_500}


def render_markdown(summary: Summary, min_pass_rate: float | None = None) -> str:
    """The conclusion, the totals and what failed, cut to fit one GitHub comment."""
    place = {name: index for index, name in enumerate(worst_first(summary))}
    trials = sorted(summary.trials, key=lambda trial: place[trial.case])
    own = without_controls(summary).models
    failures = failures_of(trial for trial in trials if trial.model in own)
    blocks = [
        f"### {_code_span(summary.suite or 'harness', _LONGEST_NAME)}: {wording.run_size(summary)}",
        _paragraph(summary, answer(summary, min_pass_rate)),
        _paragraph(summary, evidence(summary, min_pass_rate)),
        _models(summary),
        _fitted(_notes(summary), _ROOM["notes"], "note"),
        _cases(summary),
        _issues(summary, "Failures", failures, _ROOM["failures"]),
        _issues(summary, "Errors, which are part of no rate", errors_of(trials), _ROOM["errors"]),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _code_span(text: str, most: int = _LONGEST_TEXT) -> str:
    """Text as a code span, where nothing is a tag, a link, a mention or an emoji."""
    line = wording.shortened(re.sub("[\n\t]+", " ", printable(text)), most)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    pad = " " if "`" in line or not line else ""
    return f"{fence}{pad}{line}{pad}{fence}"


def _title(summary: Summary, label: str) -> str:
    return _code_span(phrases.model_names(summary, label), _LONGEST_NAME)


def _table_row(cells: Iterable[str]) -> str:
    """One row of a table."""
    # Renderers disagree on an escaped bar after a backslash, so a look-alike stands in.
    return "| " + " | ".join(cell.replace("|", "¦") for cell in cells) + " |"


def _fitted(lines: Iterable[str], room: int, noun: str, most: int | None = None) -> str:
    """As many lines as there is room for, and a count of the others."""
    every, kept = list(lines), []
    for line in every[:most]:
        room -= len(line.encode()) + 1
        if room < 0:
            break
        kept.append(line)
    if rest := len(every) - len(kept):
        kept.append(f"\n… and {plural(rest, f'more {noun}')}; the HTML report has them all.")
    return "\n".join(kept)


def _paragraph(summary: Summary, lines: list[str]) -> str:
    sentence = " ".join(lines)
    missed = {name for label in summary.models for name in missed_thresholds(summary, label)}
    labels = sorted({*summary.models, *missed}, key=len, reverse=True)
    # Names such as haiku@v2.1 would turn into links. Splitting puts them at the odd places.
    parts = re.split(rf"(?<!\w)({'|'.join(map(re.escape, labels))})(?!\w)", sentence)
    return "".join(
        _code_span(part, _LONGEST_NAME) if index % 2 else part for index, part in enumerate(parts)
    )


def _models(summary: Summary) -> str:
    figures = wording.model_figures(summary)
    rows = (
        _table_row([_title(summary, label), *(values[index] for values in figures.values())])
        for index, label in enumerate(summary.models)
    )
    head = [_table_row(["Model", *figures]), _table_row([":--", *["--:"] * len(figures)])]
    return "\n".join([*head, _fitted(rows, _ROOM["models"], "model")])


def _notes(summary: Summary) -> Iterator[str]:
    if summary.partial:
        yield "- **Partial run:** the rest of the suite was not run."
    if scripts := [_title(summary, m) for m, info in summary.columns.items() if info.scripted]:
        yield f"- **Scripted, with no model called:** {join_names(scripts)}"
    for problem in summary.problems:
        yield f"- **Problem:** {_code_span(problem)}"
    for label, info in summary.columns.items():
        if not info.scripted and (detail := wording.column_detail(label, info)):
            yield f"- {_title(summary, label)} is {_code_span(detail)}"
    for note in [*spending_lines(summary.spending), *summary.notes]:
        yield f"- {_code_span(note)}"


def _cases(summary: Summary) -> str:
    troubled = not_passing(summary)
    if not troubled:
        return ""
    counts = tallies(summary.trials)

    def row(name: str) -> str:
        cells = (
            _cell(cases[name].status, counts[label][name]) if name in cases else "not run"
            for label, cases in summary.models.items()
        )
        return _table_row([_code_span(wording.case_title(summary, name), _LONGEST_NAME), *cells])

    rows = map(row, troubled)
    head = [
        f"#### {len(troubled):,} of {plural(len(summary.eval_names), 'case')} "
        "did not pass on every model\n",
        _table_row(["Case", *(_title(summary, label) for label in summary.models)]),
        _table_row([":--"] * (len(summary.models) + 1)),
    ]
    room = _ROOM["cases"] - len("".join(head).encode())
    return "\n".join([*head, _fitted(rows, room, "case", _MOST_ROWS)] if room > 0 else head[:1])


def _cell(status: str, tally: Tally) -> str:
    count = f" {wording.rate(tally)}" if tally.graded + tally.errors > 1 and tally.graded else ""
    return f"{_MARKS[status]} {status}{count}"


def _issues(summary: Summary, heading: str, issues: Iterable[Issue], room: int) -> str:
    """One item for each assertion of a case, with the first evidence from each model."""
    grouped = group_by(issues, lambda issue: (issue.trial.case, issue.assertion))
    if not grouped:
        return ""
    items = []
    for (case, assertion), alike in grouped.items():
        what = _code_span(assertion) if assertion else "the trial did not finish"
        lines = [f"- {_code_span(wording.case_title(summary, case), _LONGEST_NAME)}: {what}"]
        if (verdict := alike[0].verdict) and verdict.reading:
            lines.append(f"  - {wording.read_as(_code_span(verdict.reading))}")
        for label, same in group_by(alike, lambda issue: issue.trial.model).items():
            samples = f" ({len(same)} samples; the first)" if len(same) > 1 else ""
            lines.append(f"  - {_title(summary, label)}{samples}: {_code_span(same[0].evidence)}")
        items.append("\n".join(lines))
    body = _fitted(items, room, "reason")
    return f"<details><summary>{heading}</summary>\n\n{body}\n\n</details>"


def render_comparison(comparison: Comparison) -> str:
    """The finding, each model's shift, and the cases that moved, worst first."""
    is_regression = comparison.regression and comparison.exit_code == 1
    shifts = (
        f"- {_code_span(model_title(m), _LONGEST_NAME)}: {_rate(m.before)} → {_rate(m.after)}, "
        f"with {plural(m.counts['unchanged'], 'case')} unchanged"
        for m in comparison.models
    )
    notes = [f"- **Problem:** {_code_span(problem)}" for problem in comparison.problems]
    if (prompt := comparison.prompt) and prompt.diff:
        added = plural(prompt.lines_added, "line")
        notes.append(f"- The prompt has {added} added and {prompt.lines_removed:,} removed.")
    notes += [
        f"- The assertions of {_code_span(edit.case)} differ." for edit in comparison.assertions
    ]
    notes += [f"- {_code_span(note)}" for note in comparison.notes]
    blocks = [
        f"### {'❌ Regression' if is_regression else _TITLES[comparison.exit_code]}",
        _headline(comparison),
        _moved_cases(comparison),
        _fitted([*shifts, *notes], _COMPARISON_ROOM["notes"], "line"),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _headline(comparison: Comparison) -> str:
    """It holds users' names, so it is plain text only where nothing in it could be markup."""
    is_plain = re.fullmatch(r"(?:[A-Za-z0-9 ,;()=-]|[.:](?= |$|\d)){1,400}", comparison.headline)
    return comparison.headline if is_plain else _code_span(comparison.headline)


def _rate(tally: Tally | None) -> str:
    return wording.rate(tally) if tally else "–"


def _moved_cases(comparison: Comparison) -> str:
    rows = [
        _table_row(
            [
                case.change,
                _code_span(case.case, _LONGEST_NAME),
                _code_span(model_title(model), _LONGEST_NAME),
                _rate(case.before),
                _rate(case.after),
                _code_span(case.evidence) if case.evidence else "",
            ]
        )
        for model, case in comparison.moved()
    ]
    head = [
        _table_row(["Change", "Case", "Model", "Before", "After", "Why"]),
        _table_row([":--"] * 6),
    ]
    return "\n".join([*head, _fitted(rows, _COMPARISON_ROOM["cases"], "case")]) if rows else ""
