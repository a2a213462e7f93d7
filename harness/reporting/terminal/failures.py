"""What went wrong, with whatever happened more than once told once."""

from collections import Counter
from collections.abc import Hashable

from harness.core.results import Summary
from harness.core.text import join_names, plural
from harness.reporting import wording
from harness.reporting.terminal.page import COLOURS, Page, clipped, mark, one_line
from harness.reporting.terminal.table import Counts
from harness.results import phrases
from harness.results.rates import group_by
from harness.results.spending import reuse_note
from harness.results.summary import (
    NOT_GRADED,
    Issue,
    errors_of,
    failures_of,
    without_controls,
    worst_first,
)

_MOST_ENTRIES = 20
_MOST_VARIANTS = 3
_MOST_MESSAGES = 10
_MOST_PROBLEMS = 20
_LONGEST_EVIDENCE = 600


def add_failures(page: Page, summary: Summary, counts: Counts) -> None:
    """List the failing cases, with the commonest evidence against each assertion."""
    summary = without_controls(summary)
    kinds = {name: case.should_trigger for name, case in summary.cases.items()}
    by_kind = group_by(failures_of(summary.trials), lambda issue: kinds.get(issue.trial.case))
    for kind, heading in {None: "Failures", **wording.TRIGGER_FAULTS}.items():
        if kind in by_kind:
            page.heading(heading, COLOURS["fail"])
            _add_entries(page, summary, counts, by_kind[kind])


def _add_entries(page: Page, summary: Summary, counts: Counts, issues: list[Issue]) -> None:
    by_case = group_by(issues, lambda issue: issue.trial.case)
    order = worst_first(summary, by_case) if len(by_case) > _MOST_ENTRIES else summary.eval_names
    failing = [name for name in order if name in by_case]
    # Cases that would read the same, word for word, share one entry.
    entries = list(group_by(failing, lambda n: _likeness(summary, counts, by_case[n])).values())
    for names in entries[:_MOST_ENTRIES]:
        _add_entry(page, summary, counts, names, by_case[names[0]])
    if rest := sum(map(len, entries[_MOST_ENTRIES:])):
        page.gap()
        page.say((f"… and {plural(rest, 'more failing case')}", "dim"))


def _likeness(summary: Summary, counts: Counts, issues: list[Issue]) -> Hashable:
    case = issues[0].trial.case
    told = Counter((issue.assertion, issue.evidence, issue.trial.model) for issue in issues)
    samples = frozenset((label, counts[label][case].graded) for _, _, label in told)
    return frozenset(told.items()), samples, _is_allowed(summary, issues)


def _is_allowed(summary: Summary, issues: list[Issue]) -> bool:
    return all(summary.models[f.trial.model][f.trial.case].status == "pass" for f in issues)


def _add_entry(
    page: Page, summary: Summary, counts: Counts, names: list[str], issues: list[Issue]
) -> None:
    titles = join_names([one_line(wording.case_title(summary, name)) for name in names])
    allowed = " (within the threshold)" if _is_allowed(summary, issues) else ""
    page.gap()
    page.say((titles, "bold"), (allowed, "dim"))
    by_sentence = group_by(issues, lambda issue: issue.assertion).values()
    for first, *others in group_by(by_sentence, _cause).values():
        page.say(first[0].assertion or "the model did not finish", indent=2, lead=mark("fail"))
        if (verdict := first[0].verdict) and verdict.reading:
            page.say((wording.read_as(verdict.reading), "dim"), indent=4)
        _add_evidence(page, summary, counts, first)
        for same in others:
            remark = (" (for the same reason)", "dim")
            page.say(same[0].assertion or "", remark, indent=2, lead=mark("fail"))


def _cause(issues: list[Issue]) -> Hashable:
    """Equal for sentences that fail in the same trials only because one tool was never called."""
    tools = {issue.verdict.tool if issue.verdict else None for issue in issues}
    if all(issue.evidence.startswith(f"{tool} was never") for issue in issues for tool in tools):
        return *tools, *((issue.trial.model, issue.trial.sample) for issue in issues)
    return issues[0].assertion


def _add_evidence(page: Page, summary: Summary, counts: Counts, issues: list[Issue]) -> None:
    variants = sorted(
        group_by(issues, lambda issue: issue.evidence).values(), key=len, reverse=True
    )
    most = max(_MOST_VARIANTS, len(summary.models))
    for same in variants[:most]:
        page.say(clipped(same[0].evidence, _LONGEST_EVIDENCE), indent=4)
        _add_models(page, summary, counts, "in", same)
    if rest := [issue for same in variants[most:] for issue in same]:
        opening = f"… and {plural(len(variants) - most, 'other way')} in"
        _add_models(page, summary, counts, opening, rest)


def _add_models(
    page: Page, summary: Summary, counts: Counts, opening: str, issues: list[Issue]
) -> None:
    """The models that failed this way, and how often. A case's only trial needs no such line."""
    distinct = dict.fromkeys((issue.trial.model, issue.trial.sample) for issue in issues)
    names = []
    for label, hits in Counter(label for label, _ in distinct).items():
        samples = counts[label][issues[0].trial.case].graded
        if samples == 1 and len(summary.models) == 1:
            return
        title = phrases.model_names(summary, label)
        names.append(title + (f" ({hits} of {samples})" if samples > 1 else ""))
    page.items(opening, names, indent=4)


def add_errors(page: Page, summary: Summary) -> None:
    """List each distinct error once, the commonest first."""
    if errors := [one for one in errors_of(summary.trials) if not _is_problem(summary, one)]:
        page.heading("Errors (not the model's doing, and part of no rate)", COLOURS["error"])
        page.gap()
        _add_messages(page, summary, errors, mark("error"))


def _is_problem(summary: Summary, error: Issue) -> bool:
    """Whether the list of problems tells it: a refused sentence, or a case that did not load."""
    if not (summary.problems and error.assertion):
        return False
    return error.assertion == NOT_GRADED or error.evidence.startswith(f'"{error.assertion[:100]}')


def add_trial_notes(page: Page, summary: Summary) -> None:
    """List each distinct note once, with the models and cases that have it."""
    notes = [Issue(trial, note) for trial in summary.trials for note in trial.notes]
    # The summary's own note counts the reused trials.
    notes = [one for one in notes if one.evidence != reuse_note(one.trial)]
    page.gap()
    _add_messages(page, summary, notes, ("note: ", "yellow"))


def _add_messages(page: Page, summary: Summary, issues: list[Issue], lead: tuple[str, str]) -> None:
    groups = sorted(group_by(issues, lambda issue: issue.evidence).values(), key=len, reverse=True)
    indent = len(lead[0])
    for same in groups[:_MOST_MESSAGES]:
        sentences = len({issue.assertion for issue in same})
        shared = f"{plural(sentences, 'assertion')}: {same[0].evidence}"
        page.say(
            clipped(shared if sentences > 1 else same[0].message, _LONGEST_EVIDENCE), lead=lead
        )
        trials = len({(one.trial.model, one.trial.case, one.trial.sample) for one in same})
        models = phrases.model_names(summary, *dict.fromkeys(issue.trial.model for issue in same))
        cases = join_names(list(dict.fromkeys(issue.trial.case for issue in same)), most=4)
        page.say((f"{plural(trials, 'trial')} of {models}: {cases}", "dim"), indent=indent)
    page.more(len(groups) - _MOST_MESSAGES)


def add_problems(page: Page, problems: list[str]) -> None:
    """List what kept part of the suite from being graded, if anything did."""
    if problems:
        page.heading("Problems", COLOURS["error"])
        page.gap()
    for problem in problems[:_MOST_PROBLEMS]:
        page.say(problem, lead=mark("error"))
    page.more(len(problems) - _MOST_PROBLEMS)
