"""A run's failures grouped by pattern, each with a first guess at its cause."""

from dataclasses import dataclass
from typing import Literal

from harness.analysis.causes import STOPPED, Cause, Evidence, Mention, mentions_of, subject_of
from harness.analysis.faults import Fault, errors_of, failures_of
from harness.analysis.rates import Tally, tallies
from harness.core.record import Record, Text
from harness.core.results import Pattern, Summary, TrialResult

# Two patterns that no single verdict can tell: they take the whole trial.
GroupPattern = Pattern | Literal["dropped_follow_up", "stopped"]

TITLES: dict[GroupPattern, str] = {
    "missing_call": "Missing call",
    "dropped_follow_up": "Dropped follow-up call",
    "unwanted_call": "Unwanted call",
    "invalid_call": "Invalid call",
    "missing_value": "Missing value",
    "wrong_value": "Wrong value",
    "invented_value": "Invented value",
    "order": "Wrong order",
    "time": "Wrong time",
    "response": "Wrong reply",
    "state": "Wrong final state",
    "stopped": "Did not finish",
    "other": "Other failure",
}
_MOST_EXAMPLES = 3


class Example(Record):
    model: Text
    case: Text
    sample: int
    assertion: Text | None
    evidence: Text


class FailureGroup(Record):
    pattern: GroupPattern
    title: Text
    tool: Text | None
    field: Text | None
    # Failed trials. One that went wrong in several ways is in several groups.
    count: int
    by_model: dict[str, int]
    cases: list[Text]
    # The same cases, as --filter takes them.
    ids: list[Text]
    examples: list[Example]
    cause: Cause
    advice: Text
    mentions: list[Mention]


class ErrorGroup(Record):
    message: Text
    count: int
    models: list[Text]
    cases: list[Text]


class Diagnosis(Record):
    format: Literal[1] = 1
    suite: Text
    partial: bool
    # Counts of trials.
    passed: int
    failed: int
    errors: int
    failing_ids: list[Text]
    # The commonest first.
    groups: list[FailureGroup]
    error_groups: list[ErrorGroup]
    problems: list[Text]


@dataclass(frozen=True)
class _Kind:
    pattern: GroupPattern
    tool: str | None = None
    field: str | None = None


def diagnose(summary: Summary, prompt: str | None) -> Diagnosis:
    place = {name: index for index, name in enumerate(summary.eval_names)}
    trials = sorted(summary.trials, key=lambda trial: place.get(trial.case, len(place)))
    kinds: dict[_Kind, list[Fault]] = {}
    for fault in failures_of(trials):
        kinds.setdefault(_kind(fault), []).append(fault)
    counts, whole = tallies(trials), Tally.of(trials)
    groups = [_group(summary, counts, prompt, kind, faults) for kind, faults in kinds.items()]
    return Diagnosis(
        suite=summary.suite,
        partial=summary.partial,
        passed=whole.passed,
        failed=whole.failed,
        errors=whole.errors,
        failing_ids=_ids(summary, [trial for trial in trials if trial.status == "fail"]),
        groups=sorted(groups, key=lambda group: -group.count),
        error_groups=_error_groups(trials),
        problems=summary.problems,
    )


def _kind(fault: Fault) -> _Kind:
    verdict = fault.verdict
    if verdict is None:
        return _Kind("stopped")
    if verdict.pattern != "missing_call":
        return _Kind(verdict.pattern or "other", verdict.tool, verdict.field)
    # Every assertion about a call that never came is the same mistake, whatever its field.
    began = any(
        other.status == "pass" and other.call is not None and other.tool != verdict.tool
        for other in fault.trial.verdicts
    )
    return _Kind("dropped_follow_up" if began else "missing_call", verdict.tool)


def _trials(faults: list[Fault]) -> list[TrialResult]:
    return list({id(fault.trial): fault.trial for fault in faults}.values())


def _ids(summary: Summary, trials: list[TrialResult]) -> list[str]:
    names = dict.fromkeys(trial.case for trial in trials)
    return [str(summary.cases[name].id) if name in summary.cases else name for name in names]


def _group(
    summary: Summary,
    counts: dict[str, dict[str, Tally]],
    prompt: str | None,
    kind: _Kind,
    faults: list[Fault],
) -> FailureGroup:
    trials = _trials(faults)
    cases = list(dict.fromkeys(trial.case for trial in trials))
    failed = {label: sum(trial.model == label for trial in trials) for label in summary.models}
    passes = sum(by_case[c].passed for by_case in counts.values() for c in cases if c in by_case)
    subject = subject_of(kind.tool, kind.field)
    mentions = mentions_of(prompt, subject) if prompt and subject else []
    # A model that fails these cases in another way is no better choice.
    clean = [
        label
        for label in summary.models
        if all(counts[label].get(case, Tally()).status() == "pass" for case in cases)
    ]
    evidence = Evidence(
        summary=summary,
        subject=subject,
        is_mentioned=None if prompt is None or subject is None else bool(mentions),
        failing=[label for label, count in failed.items() if count],
        clean=clean,
        is_constant=not passes,
    )
    cause, advice = STOPPED if kind.pattern == "stopped" else evidence.cause()
    about = " ".join(filter(None, [kind.tool, kind.field]))
    return FailureGroup(
        pattern=kind.pattern,
        title=TITLES[kind.pattern] + (f": {about}" if about else ""),
        tool=kind.tool,
        field=kind.field,
        count=len(trials),
        by_model={label: count for label, count in failed.items() if count},
        cases=cases,
        ids=_ids(summary, trials),
        examples=_examples(faults),
        cause=cause,
        advice=advice,
        mentions=mentions,
    )


def _examples(faults: list[Fault]) -> list[Example]:
    """The first fault of each of the first few cases."""
    firsts: dict[str, Fault] = {}
    for fault in faults:
        firsts.setdefault(fault.trial.case, fault)
    return [
        Example(
            model=fault.trial.model,
            case=fault.trial.case,
            sample=fault.trial.sample,
            assertion=fault.assertion,
            evidence=fault.evidence,
        )
        for fault in list(firsts.values())[:_MOST_EXAMPLES]
    ]


def _error_groups(trials: list[TrialResult]) -> list[ErrorGroup]:
    messages: dict[str, list[Fault]] = {}
    for fault in errors_of(trials):
        messages.setdefault(fault.message, []).append(fault)
    groups = [
        ErrorGroup(
            message=message,
            count=len(_trials(faults)),
            models=list(dict.fromkeys(fault.trial.model for fault in faults)),
            cases=list(dict.fromkeys(fault.trial.case for fault in faults)),
        )
        for message, faults in messages.items()
    ]
    return sorted(groups, key=lambda group: -group.count)
