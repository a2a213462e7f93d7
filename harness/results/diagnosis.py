"""A run's failures grouped by pattern, each with a first guess at its cause."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from pydantic import Field

from harness.core.record import Record, Text
from harness.core.results import FailurePattern, Summary, TrialResult, Verdict
from harness.core.text import join_names
from harness.core.trace import IN_A_LOOP
from harness.results import causes
from harness.results.causes import Cause, Prompt, PromptLine, Wording
from harness.results.phrases import filter_word
from harness.results.rates import Tally, group_by, tallies
from harness.results.summary import Issue, errors_of, failures_of, without_controls

# The patterns that no single verdict can tell: they take the whole trial.
GroupPattern = (
    FailurePattern | Literal["dropped_follow_up", "stopped", "missed_trigger", "wrong_trigger"]
)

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
    "missed_trigger": "Missed trigger",
    "wrong_trigger": "Wrong trigger",
    "stopped": "Did not finish",
    "other": "Failed check",
}
_MOST_EXAMPLES = 3


class Example(Record):
    """One failed trial, shown to illustrate its group."""

    model: Text
    case: Text
    sample: int
    assertion: Text | None
    evidence: Text


class FailureGroup(Record):
    """Failures that share a pattern, a tool and a field, with their likely cause."""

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
    # The prompt's lines that name the tool or field; without any, those with related words.
    mentions: list[PromptLine]
    related: list[PromptLine]
    # Each failed trial's model, case and sample.
    trials: list[tuple[str, str, int]] = Field(exclude=True)


class ErrorGroup(Record):
    """Trials that have the same error message."""

    message: Text
    count: int
    models: list[Text]
    cases: list[Text]


class Diagnosis(Record):
    """What `harness show --json` prints for a run."""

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
    notes: list[Text]


@dataclass(frozen=True)
class _Kind:
    pattern: GroupPattern
    tool: str | None = None
    field: str | None = None
    # Where neither says what the failure is about.
    assertion: str | None = None


def diagnose(summary: Summary, prompts: Mapping[str, Prompt] | str) -> Diagnosis:
    """Group a run's failures. `prompts` holds the known ones by label, or one text for all."""
    if isinstance(prompts, str):
        prompts = dict.fromkeys(summary.models, Prompt(prompts))
    summary = without_controls(summary)
    place = {name: index for index, name in enumerate(summary.eval_names)}
    trials = sorted(summary.trials, key=lambda trial: place.get(trial.case, len(place)))
    kinds = group_by(failures_of(trials), lambda one: _trigger_kind(summary, one) or _kind(one))
    counts, whole = tallies(trials), Tally.of(trials)
    groups = [_group(summary, counts, prompts, kind, kinds[kind]) for kind in kinds if kind]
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
        notes=summary.notes,
    )


def _trigger_kind(summary: Summary, issue: Issue) -> _Kind | None:
    case = summary.cases.get(issue.trial.case)
    if not case or case.should_trigger is None or issue.verdict is None:
        return None
    return _Kind("missed_trigger" if case.should_trigger else "wrong_trigger")


def _kind(issue: Issue) -> _Kind | None:
    """None for what a wrong call in the same trial, or its early end, accounts for."""
    verdict, verdicts = issue.verdict, issue.trial.verdicts
    if verdict is None:
        return _Kind("stopped")
    match verdict.pattern:
        case "state" if any(other.status == "fail" and other.tool for other in verdicts):
            return None
        case "missing_call" | "response" if issue.trial.reason:
            return None
        case "missing_call":
            # Every assertion about a call that never came is the same mistake, whatever its field.
            is_dropped = _is_follow_up(verdict.tool, verdicts)
            return _Kind("dropped_follow_up" if is_dropped else "missing_call", verdict.tool)
        case "invalid_call":
            # The field is the assertion's, and need not be what made the call invalid.
            return _Kind("invalid_call", verdict.tool)
        case None | "other" if not verdict.tool:
            return _Kind("other", assertion=verdict.text)
    return _Kind(verdict.pattern or "other", verdict.tool, verdict.field)


def _is_follow_up(tool: str | None, verdicts: list[Verdict]) -> bool:
    """The model made a wanted call to another tool, and this one was not to come first."""
    began = any(
        other.call is not None and other.tool != tool and other.pattern != "unwanted_call"
        for other in verdicts
    )
    return began and not any(tool in _forerunners(other.text) for other in verdicts)


@lru_cache(maxsize=4096)
def _forerunners(sentence: str) -> tuple[str, ...]:
    """The tools whose call a sentence wants before another's."""
    from harness.assertions.validator import forerunners

    return forerunners(sentence)


def _trials(issues: list[Issue]) -> list[TrialResult]:
    return list({id(issue.trial): issue.trial for issue in issues}.values())


def _ids(summary: Summary, trials: list[TrialResult]) -> list[str]:
    names = dict.fromkeys(trial.case for trial in trials)
    return [filter_word(summary.cases[n].id if n in summary.cases else None, n) for n in names]


def _group(
    summary: Summary,
    counts: dict[str, dict[str, Tally]],
    prompts: Mapping[str, Prompt],
    kind: _Kind,
    issues: list[Issue],
) -> FailureGroup:
    trials = _trials(issues)
    cases = list(dict.fromkeys(trial.case for trial in trials))
    by_model = Counter(trial.model for trial in trials)
    failing = [label for label in summary.models if label in by_model]
    passes = sum(by_case[c].passed for by_case in counts.values() for c in cases if c in by_case)
    # A path into the state or the reply is no name that a prompt would use.
    subject = causes.subject_of(kind.tool, kind.field) if kind.tool else None
    searched = dict.fromkeys(prompts[label] for label in failing if label in prompts)
    wording, mentions, related = _search(list(searched), subject)
    # A model that fails these cases in another way is no better choice.
    clean = [
        label
        for label in summary.models
        if all(counts[label].get(case, Tally()).status() == "pass" for case in cases)
    ]
    cause: Cause
    if all(trial.made_up for trial in trials):
        tools = join_names(list(dict.fromkeys(n for trial in trials for n in trial.made_up or ())))
        advice = f"The model was given made-up data. Mock {tools} before changing the prompt."
        cause, mentions, related = "missing_mock", [], []
    elif kind.pattern == "stopped":
        is_loop = all(issue.evidence.startswith(IN_A_LOOP) for issue in issues)
        cause, advice = causes.LOOPED if is_loop else causes.STOPPED
    elif kind.pattern in causes.TRIGGER_ADVICE:
        cause, advice = "some_models" if clean else "weak_rule", causes.TRIGGER_ADVICE[kind.pattern]
    elif clean:
        fix = causes.suggested_fix(subject, wording)
        cause, advice = causes.cause_by_model(summary, failing, clean, fix)
    else:
        cause, advice = causes.cause_by_prompt(subject, wording, is_constant=not passes)
    about = " ".join(filter(None, [kind.tool, kind.field, kind.assertion]))
    return FailureGroup(
        pattern=kind.pattern,
        title=TITLES[kind.pattern] + (f": {about}" if about else ""),
        tool=kind.tool,
        field=kind.field,
        count=len(trials),
        by_model={label: by_model[label] for label in failing},
        cases=cases,
        ids=_ids(summary, trials),
        examples=_examples(issues),
        cause=cause,
        advice=advice,
        mentions=mentions,
        related=related,
        trials=[(trial.model, trial.case, trial.sample) for trial in trials],
    )


def _search(
    prompts: list[Prompt], subject: str | None
) -> tuple[Wording | None, list[PromptLine], list[PromptLine]]:
    if not prompts or not subject:
        return None, [], []
    if mentions := [line for prompt in prompts for line in causes.mentions_of(prompt, subject)]:
        return "names", mentions, []
    related = [line for prompt in prompts for line in causes.related_to(prompt, subject)]
    return "related" if related else "none", [], related


def _examples(issues: list[Issue]) -> list[Example]:
    """The first failure of each of the first few cases."""
    by_case = group_by(issues, lambda issue: issue.trial.case)
    return [
        Example(
            model=issue.trial.model,
            case=issue.trial.case,
            sample=issue.trial.sample,
            assertion=issue.assertion,
            evidence=issue.evidence,
        )
        for issue, *_ in list(by_case.values())[:_MOST_EXAMPLES]
    ]


def _error_groups(trials: list[TrialResult]) -> list[ErrorGroup]:
    groups = [
        ErrorGroup(
            message=message,
            count=len(_trials(issues)),
            models=list(dict.fromkeys(issue.trial.model for issue in issues)),
            cases=list(dict.fromkeys(issue.trial.case for issue in issues)),
        )
        for message, issues in group_by(errors_of(trials), lambda issue: issue.message).items()
    ]
    return sorted(groups, key=lambda group: -group.count)
