"""What `run --all` prints: a row for each suite and model, then what needs a look."""

from collections import Counter
from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.core.results import Summary
from harness.core.spending import total_cost
from harness.core.text import command_line, join_names, plural
from harness.reporting import wording
from harness.reporting.conclusion import SCRIPTED, gain_lines, is_scripted
from harness.reporting.terminal.page import COLOURS, MARKS, Page, clipped, mark, one_line
from harness.reporting.wording import spending_lines
from harness.results import phrases
from harness.results.rates import group_by
from harness.results.summary import clears, column_info, without_controls
from harness.runner.many import ManySummary, SuiteResult

_LONGEST_REASON = 500
_OUTCOMES = {0: "passed", 1: "failed", 3: "unfinished or with errors", 2: "with problems"}


def print_many(many: ManySummary, console: Console) -> None:
    """Print the table of suites, why any was not run, and one conclusion."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in ("Suite", "Model", "Passed", "Assertions"):
        table.add_column(title, overflow="fold")
    names = Counter(suite.summary.suite for suite in many.suites if suite.summary)
    for suite in many.suites:
        is_named = suite.summary and names[suite.summary.suite] == 1
        name = one_line(suite.summary.suite if suite.summary and is_named else suite.path)
        for index, cells in enumerate(_rows(suite.summary)):
            table.add_row(Text("" if index else name), *cells)
    console.print(table)
    console.print()

    page = Page(console)
    _add_reasons(page, many.suites)
    page.gap()
    for summary in filter(None, (suite.summary for suite in many.suites)):
        for line in [] if summary.problems else gain_lines(summary):
            page.say(one_line(f"{summary.suite}: {line}"))
    for line in spending_lines(many.spending, with_total=False):
        page.say(one_line(line))
    if cost := total_cost(line.cost_usd for line in many.spending):
        page.say(f"In all: {wording.money(cost)}")
    counts = Counter(suite.exit_code for suite in many.suites)
    parts = [f"{counts[code]:,} {words}" for code, words in _OUTCOMES.items() if counts[code]]
    page.gap()
    status = wording.status_of(many.exit_code)
    page.say(
        (f"{plural(len(many.suites), 'suite')}: {join_names(parts)}.", "bold"), lead=mark(status)
    )
    for line in _by_model(many):
        page.say(line, indent=2)
    if troubled := [suite.run for suite in many.suites if suite.exit_code and suite.run]:
        page.gap()
        page.say("To see what went wrong:")
        for run in troubled:
            page.command(command_line(["harness", "show", run]))
    page.print()


def _by_model(many: ManySummary) -> Iterator[str]:
    """One model can fail a suite for all, so the others get their due."""
    summaries = [without_controls(suite.summary) for suite in many.suites if suite.summary]
    passes: dict[str, list[bool]] = {}
    for summary in summaries:
        for label in summary.totals:
            has_passed = not summary.problems and clears(summary, label, summary.min_pass_rate)
            passes.setdefault(phrases.model_names(summary, label), []).append(has_passed)
    for name, results in passes.items() if len(passes) > 1 else ():
        yield f"{one_line(name)} passed {sum(results):,} of {plural(len(results), 'suite')}."
    if summaries and all(map(is_scripted, summaries)):
        yield SCRIPTED


def _rows(summary: Summary | None) -> Iterator[list[Text]]:
    if summary is None:
        yield [Text(""), Text("– not run", "dim"), Text("")]
        return
    for label, totals in summary.totals.items():
        status = "pass" if clears(summary, label, summary.min_pass_rate) else "fail"
        status = "error" if totals.errors or summary.problems else status
        is_expected = status != "error" and column_info(summary, label).without_skill
        rate = Text(f"  {wording.rate(totals)}", "dim")
        yield [
            Text(one_line(phrases.model_names(summary, label))),
            rate
            if is_expected
            else Text(f"{MARKS[status]} {wording.rate(totals)}", COLOURS[status]),
            Text(phrases.assertions_met(summary, label) or wording.UNKNOWN),
        ]


def _add_reasons(page: Page, suites: list[SuiteResult]) -> None:
    if skipped := group_by((one for one in suites if one.reason), lambda one: one.reason or ""):
        page.heading("Not run", COLOURS["error"])
    for reason, same in skipped.items():
        page.gap()
        page.say((one_line(join_names([suite.path for suite in same])), "bold"))
        page.say(clipped(reason, _LONGEST_REASON), indent=2)
