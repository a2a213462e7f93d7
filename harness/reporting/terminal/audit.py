"""What `harness audit` prints."""

from collections import defaultdict

from rich.console import Console

from harness.audit.findings import Audit, CoverageGap, Fix
from harness.core.text import join_names, plural
from harness.reporting.terminal.failures import add_problems
from harness.reporting.terminal.page import Page, mark, one_line, styled
from harness.results import phrases

_MOST_GAPS = 12
_MOST_SENTENCES = 6
_WRONG = {
    "id": "the wrong id",
    "enum": "another value",
    "number": "another number",
    "time": "a day off",
}
_TITLES = {
    "drop": "A call can be dropped",
    "repeat": "A call can be repeated",
    "reorder": "Two calls can change places",
}
_UNASKED = {
    "judge": "Judge sentences were not asked again",
    "python": "Python checks were not run, as only a workspace names them (name EVALS after RUN)",
    "state": "State sentences were not asked, as the mocks could not replay the trials",
}


def print_audit(audit: Audit, console: Console) -> None:
    """Print the mutations that no assertion caught, with sentences that would catch them."""
    page = Page(console)
    titles = [phrases.column_title(label, info) for label, info in audit.models.items()]
    page.say((one_line(audit.run), "bold"), f": {one_line(join_names(titles))}")
    by_title: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for gap in audit.gaps:
        for fix in gap.fixes:
            by_title[_title(gap, fix)].append((fix.sentence, fix.case))
    for title, fixes in list(by_title.items())[:_MOST_GAPS]:
        page.gap()
        page.say((one_line(title), "bold"), lead=mark("fail"))
        _add_sentences(page, fixes)
    page.gap()
    page.more(len(by_title) - _MOST_GAPS)
    _add_idle(page, audit)
    add_problems(page, audit.problems)
    page.notes(_notes(audit))
    page.gap()
    page.say(_conclusion(audit), lead=mark(("pass", "fail", "error")[audit.exit_code]))
    page.print()


def _title(gap: CoverageGap, fix: Fix) -> str:
    """Gaps in counts and order share a title, since their sentences name the tools."""
    if gap.field:
        return f"{gap.tool} {gap.field} can be {_WRONG[fix.kinds[0]]}"
    return _TITLES[fix.kinds[0]]


def _add_sentences(page: Page, fixes: list[tuple[str, str]]) -> None:
    """A sentence is never wrapped, so that it can be copied whole."""
    cases = defaultdict(list)
    for sentence, case in fixes:
        cases[sentence].append(case)
    for sentence, names in list(cases.items())[:_MOST_SENTENCES]:
        where = f"in {one_line(join_names(names))}"
        line = styled("  + ", (one_line(sentence), "cyan"), ("  " + where, "dim"))
        if line.cell_len <= page.width:
            page.add(line)
        else:
            page.add(styled("  + ", (one_line(sentence), "cyan")))
            page.say((where, "dim"), indent=6)
    page.more(len(cases) - _MOST_SENTENCES, indent=2)


def _add_idle(page: Page, audit: Audit) -> None:
    if weak := audit.weak_cases:
        page.gap()
        title = f"A model that does nothing passes {plural(len(weak), 'case')}"
        page.say((title, "bold"), lead=mark("fail"))
        _add_sentences(page, [(idle.sentence, idle.case) for idle in weak if idle.sentence])
    if unclear := [idle.case for idle in weak if not idle.sentence]:
        page.say(
            f"{one_line(join_names(unclear))}: the passing trials do not show which call is "
            "needed. Name it or, if none is right, add `no tools called`.",
            indent=2,
        )
    if right := [idle.case for idle in audit.do_nothing if idle.is_right]:
        page.gap()
        names = one_line(join_names(right))
        page.say(f"A model that makes no call passes {names}, as it should.", lead=mark("pass"))


def _notes(audit: Audit) -> list[str]:
    notes = list(audit.notes)
    for reason, words in _UNASKED.items():
        cases = list(dict.fromkeys(one.case for one in audit.unasked if one.reason == reason))
        if cases:
            notes.append(f"{words}. They may catch more in {join_names(cases)}.")
    if audit.skipped:
        notes.append(
            "Not audited, as no trial passed or no assertion can be checked again: "
            f"{join_names(audit.skipped)}."
        )
    return notes


def _conclusion(audit: Audit) -> str:
    if not audit.cases:
        return "There was nothing to audit."
    mutated = audit.caught + audit.missed + audit.allowed
    words = (
        f"The assertions caught {audit.caught:,} of {plural(mutated, 'mistake')} planted in "
        f"{plural(audit.trials, 'passing trial')} of {plural(audit.cases, 'case')}."
    )
    if audit.missed:
        words += f" To catch {audit.missed:,} more, add the sentences marked + to their cases."
    if audit.allowed:
        words += f" For {audit.allowed:,}, no sentence was found that every passing trial meets."
    return words
