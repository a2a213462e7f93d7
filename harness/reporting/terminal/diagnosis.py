"""What `harness show RUN` prints."""

from itertools import groupby

from rich.console import Console

from harness.core.results import Summary
from harness.core.text import command_line, plural
from harness.reporting import wording
from harness.reporting.conclusion import is_scripted
from harness.reporting.terminal.failures import add_errors, add_problems
from harness.reporting.terminal.page import Page, clipped, mark, one_line, styled
from harness.results import phrases
from harness.results.causes import PromptLine
from harness.results.diagnosis import TITLES, Diagnosis, FailureGroup

_MOST_GROUPS = 15
_MOST_MENTIONS = 4
_LONGEST_LINE = 300


def print_diagnosis(diagnosis: Diagnosis, summary: Summary, console: Console, run: str) -> None:
    """Print each group of failures with examples, advice and a --filter for its cases."""
    page = Page(console)
    page.say((one_line(run), "bold"), " (partial)" if summary.partial else "")
    for label, totals in summary.totals.items():
        title = one_line(phrases.model_names(summary, label))
        page.say(f"{title} passed {wording.rate(totals)}", indent=2)
    if len(diagnosis.groups) > _MOST_GROUPS:
        _add_overview(page, diagnosis.groups)
    for group in diagnosis.groups[:_MOST_GROUPS]:
        _add_group(page, summary, group)
    page.gap()
    page.more(len(diagnosis.groups) - _MOST_GROUPS)
    add_errors(page, summary)
    page.notes(diagnosis.notes)
    add_problems(page, diagnosis.problems)
    page.gap()
    if diagnosis.groups:
        if all(trial.sample == 1 for trial in summary.trials):
            page.notes(["with one sample a case, a rare slip looks the same as a steady fault."])
            page.gap()
        page.say("After an edit, to run only the failing cases, add this to `harness run`:")
        page.command(_as_filter(diagnosis.failing_ids))
        if not is_scripted(summary):
            page.say("One better run may be luck: `harness try` proves that an edit helps.")
        first = diagnosis.groups[0].ids[0]
        page.next_step("To read a conversation", ["harness", "show", run, first])
    elif diagnosis.errors or diagnosis.problems or not diagnosis.passed:
        page.say("No failures, but not everything could be graded.", lead=mark("error"))
    else:
        page.say(f"No failures in {plural(diagnosis.passed, 'trial')}.", lead=mark("pass"))
    page.print()


def _add_group(page: Page, summary: Summary, group: FailureGroup) -> None:
    page.gap()
    page.say((one_line(group.title), "bold"), lead=mark("fail"))
    size = f"{plural(group.count, 'trial')} in {plural(len(group.cases), 'case')}:"
    models = [f"{phrases.model_names(summary, m)} ({n:,})" for m, n in group.by_model.items()]
    page.items(size, models, indent=2)
    for example in group.examples:
        title = one_line(wording.case_title(summary, example.case))
        evidence = clipped(example.evidence, _LONGEST_LINE)
        page.say((f"{title}: ", "dim"), evidence, indent=2, lead=("· ", "dim"))
    page.say(group.advice, indent=2, lead=("→ ", "yellow"))
    _add_mentions(page, group.mentions or group.related)
    page.add(styled(("  To run these again: ", "dim"), (one_line(_as_filter(group.ids)), "cyan")))


def _add_mentions(page: Page, mentions: list[PromptLine]) -> None:
    for file, lines in groupby(mentions[:_MOST_MENTIONS], key=lambda mention: mention.file):
        where = one_line(file) if file else "the prompt as it was sent"
        page.say((f"In {where}:", "dim"), indent=4)
        for mention in lines:
            lead = f"line {mention.line}: ", "dim"
            page.say((clipped(mention.text, _LONGEST_LINE), "dim"), indent=4, lead=lead)
    page.more(len(mentions) - _MOST_MENTIONS, indent=4)


def _add_overview(page: Page, groups: list[FailureGroup]) -> None:
    """Where each case has tools of its own, nearly every failure is a group."""
    cases: dict[str, set[str]] = {}
    for group in groups:
        cases.setdefault(TITLES[group.pattern].lower(), set()).update(group.cases)
    commonest = sorted(cases, key=lambda title: -len(cases[title]))
    page.gap()
    page.items("Cases by pattern:", [f"{title} ({len(cases[title]):,})" for title in commonest], 0)


def _as_filter(ids: list[str]) -> str:
    return command_line(["--filter", ",".join(ids)])
