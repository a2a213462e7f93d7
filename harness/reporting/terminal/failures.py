"""What went wrong, with whatever happened more than once told once."""

from collections import Counter
from collections.abc import Iterable

from harness.analysis.faults import Fault, errors_of, failures_of
from harness.core.results import Summary, TrialResult
from harness.core.text import plural
from harness.reporting import wording
from harness.reporting.terminal.page import COLOURS, Page, clipped, mark, one_line
from harness.reporting.terminal.table import Counts, worst_first

MOST_CASES = 20
_MOST_VARIANTS = 3
_MOST_MESSAGES = 10
_LONGEST_EVIDENCE = 600


def add_failures(page: Page, summary: Summary, counts: Counts) -> None:
    by_case: dict[str, list[TrialResult]] = {}
    for trial in summary.trials:
        if trial.status == "fail":
            by_case.setdefault(trial.case, []).append(trial)
    if not by_case:
        return
    is_long = len(by_case) > MOST_CASES
    order = worst_first(summary) if is_long else summary.eval_names
    page.heading("Failures", COLOURS["fail"])
    for name in [name for name in order if name in by_case][:MOST_CASES]:
        page.gap()
        statuses = {summary.models[trial.model][name].status for trial in by_case[name]}
        allowed = " (within its threshold)" if statuses == {"pass"} else ""
        page.say((one_line(wording.case_title(summary, name)), "bold"), (allowed, "dim"))
        by_sentence: dict[str | None, list[Fault]] = {}
        for fault in failures_of(by_case[name]):
            by_sentence.setdefault(fault.assertion, []).append(fault)
        for sentence, faults in by_sentence.items():
            page.say(sentence or "the model did not finish", indent=2, lead=mark("fail"))
            _add_evidence(page, summary, counts, faults)
    if is_long:
        page.gap()
        page.say((f"… and {plural(len(by_case) - MOST_CASES, 'more failing case')}", "dim"))


def _add_evidence(page: Page, summary: Summary, counts: Counts, faults: list[Fault]) -> None:
    variants: dict[str, list[TrialResult]] = {}
    for fault in faults:
        variants.setdefault(fault.evidence, []).append(fault.trial)
    commonest = sorted(variants.items(), key=lambda variant: -len(variant[1]))
    most = max(_MOST_VARIANTS, len(summary.models))
    for evidence, trials in commonest[:most]:
        page.say(clipped(evidence, _LONGEST_EVIDENCE), indent=4)
        if who := _who(summary, counts, trials):
            page.say((who, "dim"), indent=4, lead=("in ", "dim"))
    if rest := [trial for _, trials in commonest[most:] for trial in trials]:
        who = _who(summary, counts, rest)
        page.say((f"… and {plural(len(variants) - most, 'other way')} in {who}", "dim"), indent=4)


def _who(summary: Summary, counts: Counts, trials: list[TrialResult]) -> str:
    """The models, and how many of their samples; nothing where there was only one trial."""
    names = []
    for label, hits in Counter(model for model, _ in _distinct(trials)).items():
        samples = counts[label][trials[0].case].graded
        if samples == 1 and len(summary.models) == 1:
            return ""
        title = wording.column_title(label, summary.columns.get(label))
        names.append(title + (f" ({hits} of {samples})" if samples > 1 else ""))
    return ", ".join(names)


def _distinct(trials: list[TrialResult]) -> Iterable[tuple[str, int]]:
    return dict.fromkeys((trial.model, trial.sample) for trial in trials)


def add_errors(page: Page, summary: Summary) -> None:
    messages: dict[str, list[TrialResult]] = {}
    for fault in errors_of(summary.trials):
        messages.setdefault(fault.message, []).append(fault.trial)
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
        models = wording.listed([wording.column_title(m, summary.columns.get(m)) for m in labels])
        cases = wording.listed(list(dict.fromkeys(trial.case for trial in trials)), most=4)
        page.say((f"{plural(len(trials), 'trial')} of {models}: {cases}", "dim"), indent=indent)
    if rest := len(commonest[_MOST_MESSAGES:]):
        page.say((f"… and {rest:,} more, which --json lists", "dim"))
