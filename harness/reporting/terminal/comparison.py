"""What `harness compare` prints."""

from pathlib import Path

from rich.console import Console

from harness.core.text import join_names, plural
from harness.reporting import wording
from harness.reporting.conclusion import SCRIPTED
from harness.reporting.terminal.failures import add_problems
from harness.reporting.terminal.page import DIFF_COLOURS, Page, clipped, mark, one_line
from harness.results import phrases
from harness.results.changes import CaseChange, ChangeKind, Comparison, ModelChange, PromptChange
from harness.results.compare import model_title
from harness.results.rates import group_by

_MOST_CASES = 15
_MOST_DIFF_LINES = 60
_LONGEST_LINE = 400
# The changes that are listed case by case, in this order.
_COLOURS: dict[ChangeKind, str] = {
    "regressed": "bold red",
    "undecided": "magenta",
    "suspected": "yellow",
    "unknown": "magenta",
    "dipped": "dim",
    "improved": "green",
    "added": "cyan",
    "removed": "cyan",
}
_COUNTED: dict[ChangeKind, str] = {"unchanged": "", "unpaired": " run on one side only"}


def print_comparison(comparison: Comparison, console: Console, before: str, after: str) -> None:
    """Print what was edited and which cases moved. `before` and `after` name the runs."""
    page = Page(console)
    page.say(one_line(before), lead=("Before  ", "bold"))
    page.say(one_line(after), lead=("After   ", "bold"))
    if comparison.prompt:
        _add_prompt(page, comparison.prompt)
    _add_assertions(page, comparison)
    for model in comparison.models:
        _add_model(page, model, comparison.level)
    alone = {"first": comparison.models_removed, "second": comparison.models_added}
    page.notes(
        [f"only the {run} run has {join_names(labels)}." for run, labels in alone.items() if labels]
        + comparison.notes
    )
    add_problems(page, comparison.problems)
    page.gap()
    page.say((comparison.headline, "bold"), lead=mark(wording.comparison_status(comparison)))
    if comparison.models and all(model.scripted for model in comparison.models):
        page.say(SCRIPTED, indent=2)
    page.gap()
    if comparison.settle:
        page.say("To decide, by sampling only the cases in doubt again:")
        for command in comparison.settle:
            page.command(command)
    elif comparison.regression and Path(after).is_dir():
        page.next_step("To see why cases failed", ["harness", "show", after])
    page.print()


def _add_prompt(page: Page, prompt: PromptChange) -> None:
    page.gap()
    if not prompt.diff:
        page.say(("Prompt", "bold"), ": unchanged")
        return
    before, after = prompt.characters_before, prompt.characters_after
    share = f", {(after - before) / before:+.1%}" if before else ""
    size = f": {before:,} → {after:,} characters ({after - before:+,}{share})"
    page.say(("Prompt", "bold"), size)
    # A hunk's line numbers leave out front matter, so they would not match the file.
    lines = prompt.diff[1:]
    for line in lines[:_MOST_DIFF_LINES]:
        colour = DIFF_COLOURS.get(line[0], "")
        sign, text = ("…", "") if line[0] == "@" else (line[0], line[1:])
        page.say((clipped(text, _LONGEST_LINE), colour), indent=2, lead=(f"{sign} ", colour))
    page.more(len(lines) - _MOST_DIFF_LINES, indent=2)


def _add_assertions(page: Page, comparison: Comparison) -> None:
    """The same edit to many cases, as to the suite's own assertions, is told once."""
    edits = group_by(comparison.assertions, lambda edit: (tuple(edit.removed), tuple(edit.added)))
    if edits:
        page.heading("Assertions differ, so these cases were not graded alike", "yellow")
    for (removed, added), alike in list(edits.items())[:_MOST_CASES]:
        page.say(join_names([edit.case for edit in alike]), indent=2)
        for sign, texts in (("-", removed), ("+", added)):
            for text in texts:
                page.say(text, indent=4, lead=(f"{sign} ", DIFF_COLOURS[sign]))
    page.more(len(edits) - _MOST_CASES, indent=2)


def _add_model(page: Page, model: ModelChange, level: float) -> None:
    page.gap()
    # Where only some cases were sampled again, the two totals do not give this figure.
    is_even = all(
        len({tally.graded for tally in side if tally}) <= 1
        for side in ([c.before for c in model.cases], [c.after for c in model.cases])
    )
    unit = "points" if is_even else "points, with each case counted once"
    delta = f" ({model.delta * 100:+.1f} {unit})" if model.delta else ""
    title = one_line(model_title(model))
    page.say((title, "bold"), f": {wording.shift(model.before, model.after)}{delta}")
    for change, colour in _COLOURS.items():
        cases = [case for case in model.cases if case.change == change]
        for case in cases[:_MOST_CASES]:
            _add_case(page, case, colour, with_evidence=change != "dipped" or model.dropped)
        page.more(len(cases) - _MOST_CASES, indent=13)
    for change, words in _COUNTED.items():
        if count := model.counts[change]:
            page.say((plural(count, "case") + words, "dim"), indent=2, lead=(f"{change:11}", "dim"))
    if test := _test(model, level):
        page.say((test, "dim"), indent=2)


def _add_case(page: Page, case: CaseChange, colour: str, *, with_evidence: bool) -> None:
    title = one_line(wording.titled(case.id, case.case))
    shift, p = wording.case_shift(case)
    page.say(
        (title, "bold"), f"  {shift}", (p, "dim"), indent=2, lead=(f"{case.change:11}", colour)
    )
    if case.evidence and with_evidence:
        page.say(clipped(case.evidence, _LONGEST_LINE), indent=13 if page.width >= 60 else 4)


def _test(model: ModelChange, level: float) -> str:
    if not model.delta:
        return "The gains and the drops cancel out." if model.counts["improved"] else ""
    here = model.on_these_cases
    direction, p = ("drop", here.worse) if here.worse < here.better else ("rise", here.better)
    is_proven = p <= level
    if direction == "drop" and not is_proven and model.counts["regressed"]:
        # Under a case whose drop is proven, "not proven" would read as taking that back.
        return ""
    finding = "is more than chance" if is_proven else "is not proven"
    return f"Over the whole suite, the {direction} {finding} (one-sided {phrases.p_value(p)})."
