"""What went wrong, with whatever happened more than once told once."""

from collections import Counter
from collections.abc import Hashable

from harness.core.results import Summary, TrialResult
from harness.core.text import join_names, plural
from harness.reporting import wording
from harness.reporting.terminal.page import COLOURS, Page, clipped, mark, one_line
from harness.reporting.terminal.table import Counts
from harness.results import phrases
from harness.results.summary import Issue, errors_of, failures_of, worst_first

_MOST_ENTRIES = 20
_MOST_VARIANTS = 3
_MOST_MESSAGES = 10
_MOST_PROBLEMS = 20
_LONGEST_EVIDENCE = 600


def add_failures(page: Page, summary: Summary, counts: Counts) -> None:
    by_case: dict[str, list[Issue]] = {}
    for issue in failures_of(summary.trials):
        by_case.setdefault(issue.trial.case, []).append(issue)
    if not by_case:
        return
    # Cases that would read the same, word for word, share one entry.
    alike: dict[Hashable, list[str]] = {}
    for name in worst_first(summary) if len(by_case) > _MOST_ENTRIES else summary.eval_names:
        if name in by_case:
            alike.setdefault(_likeness(summary, counts, by_case[name]), []).append(name)
    entries = list(alike.values())
    page.heading("Failures", COLOURS["fail"])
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
    by_sentence: dict[str | None, list[Issue]] = {}
    for issue in issues:
        by_sentence.setdefault(issue.assertion, []).append(issue)
    for sentence, its_faults in by_sentence.items():
        page.say(sentence or "the model did not finish", indent=2, lead=mark("fail"))
        _add_evidence(page, summary, counts, its_faults)


def _add_evidence(page: Page, summary: Summary, counts: Counts, issues: list[Issue]) -> None:
    variants: dict[str, list[TrialResult]] = {}
    for issue in issues:
        variants.setdefault(issue.evidence, []).append(issue.trial)
    commonest = sorted(variants.items(), key=lambda variant: -len(variant[1]))
    most = max(_MOST_VARIANTS, len(summary.models))
    for evidence, trials in commonest[:most]:
        page.say(clipped(evidence, _LONGEST_EVIDENCE), indent=4)
        _add_models(page, summary, counts, "in", trials)
    if rest := [trial for _, trials in commonest[most:] for trial in trials]:
        opening = f"… and {plural(len(variants) - most, 'other way')}"
        _add_models(page, summary, counts, f"{opening} in", rest)


def _add_models(
    page: Page, summary: Summary, counts: Counts, opening: str, trials: list[TrialResult]
) -> None:
    """Who failed so, and in how many samples. A case's only trial needs no such line."""
    distinct = dict.fromkeys((trial.model, trial.sample) for trial in trials)
    names = []
    for label, hits in Counter(label for label, _ in distinct).items():
        samples = counts[label][trials[0].case].graded
        if samples == 1 and len(summary.models) == 1:
            return
        title = phrases.column_title(label, summary.columns.get(label))
        names.append(title + (f" ({hits} of {samples})" if samples > 1 else ""))
    page.items(opening, names, indent=4)


def add_errors(page: Page, summary: Summary) -> None:
    messages: dict[str, list[TrialResult]] = {}
    for issue in errors_of(summary.trials):
        messages.setdefault(issue.message, []).append(issue.trial)
    if messages:
        page.heading("Errors (not the model's doing, and part of no rate)", COLOURS["error"])
        page.gap()
        _add_messages(page, summary, messages, mark("error"))


def add_trial_notes(page: Page, summary: Summary) -> None:
    messages: dict[str, list[TrialResult]] = {}
    for trial in summary.trials:
        for note in trial.notes:
            messages.setdefault(note, []).append(trial)
    page.gap()
    _add_messages(page, summary, messages, ("note: ", "yellow"))


def _add_messages(
    page: Page,
    summary: Summary,
    messages: dict[str, list[TrialResult]],
    lead: tuple[str, str],
) -> None:
    commonest = sorted(messages.items(), key=lambda message: -len(message[1]))
    indent = len(lead[0])
    for message, trials in commonest[:_MOST_MESSAGES]:
        page.say(clipped(message, _LONGEST_EVIDENCE), lead=lead)
        labels = dict.fromkeys(trial.model for trial in trials)
        models = join_names([phrases.column_title(m, summary.columns.get(m)) for m in labels])
        cases = join_names(list(dict.fromkeys(trial.case for trial in trials)), most=4)
        page.say((f"{plural(len(trials), 'trial')} of {models}: {cases}", "dim"), indent=indent)
    page.more(len(commonest) - _MOST_MESSAGES)


def add_problems(page: Page, problems: list[str]) -> None:
    if problems:
        page.heading("Problems", COLOURS["error"])
        page.gap()
    for problem in problems[:_MOST_PROBLEMS]:
        page.say(problem, lead=mark("error"))
    page.more(len(problems) - _MOST_PROBLEMS)
