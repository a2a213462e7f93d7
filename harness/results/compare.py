"""What got better and worse between two runs, going by their saved grades."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import get_args

from harness.core.errors import HarnessError
from harness.core.results import ModelIdentity, Summary, TrialResult
from harness.core.text import join_names, plural
from harness.results import changes
from harness.results.changes import CaseChange, ChangeKind, Comparison, ModelChange
from harness.results.phrases import column_title
from harness.results.rates import Tally, by_model_and_case
from harness.results.significance import drop_tests, gain, paired, permutation_test, sign_flip_test
from harness.results.summary import column_info, errors_of, failures_of, without_controls

# A comparison may raise a false alarm 5% of the time: 3% for single cases, 2% for whole suites.
CASE_LEVEL = 0.03
_ALL_SUITES_LEVEL = 0.02
_SUITE_LEVEL = 0.01
# A drop with a higher adjusted p than this is one that chance explains easily.
_SUSPECT_LEVEL = 0.1
_DROPS: tuple[ChangeKind, ...] = ("regressed", "undecided", "suspected", "dipped")
_OTHER_CHANGES: dict[ChangeKind, str] = {
    "undecided": "too few samples to decide {}",
    "suspected": "a suspected drop in {}",
    "improved": "a higher score in {}",
    "added": "{} added",
    "removed": "{} removed",
}


@dataclass(frozen=True)
class _Side:
    """One model in one of the runs."""

    summary: Summary
    label: str
    trials: dict[str, list[TrialResult]]
    run: str | None = None

    @property
    def info(self) -> ModelIdentity:
        return column_info(self.summary, self.label)

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return {name: Tally.of(trials) for name, trials in self.trials.items()}


def compare(
    before: Summary,
    after: Summary,
    *,
    prompts: tuple[str | None, str | None] = (None, None),
    runs: tuple[str | None, str | None] = (None, None),
) -> Comparison:
    """Pair the runs' models and cases, and test each drop against chance.

    `runs` are their folders' names, which tell the trials that one took over from the other.
    """
    before, after = without_controls(before), without_controls(after)
    labels = pair_columns(before, after)
    earlier, later = by_model_and_case(before.trials), by_model_and_case(after.trials)
    sides = [
        (_Side(before, a, earlier[a], runs[0]), _Side(after, b, later[b], runs[1]))
        for a, b in labels
    ]
    if not any(old.trials.keys() & new.trials.keys() for old, new in sides):
        raise HarnessError(
            "the runs have no case in common, so nothing can be compared.",
            mend=f"The first has {join_names(before.eval_names, 4) or 'none'}; "
            f"the second has {join_names(after.eval_names, 4) or 'none'}.",
        )
    level = min(_SUITE_LEVEL, _ALL_SUITES_LEVEL / len(sides))
    drop_ps = _drop_ps(sides)
    models = [_model_change(old, new, level, drop_ps) for old, new in sides]
    assertions = changes.assertion_changes(before, after)
    problems = [f"before: {problem}" for problem in before.problems]
    problems += [f"after: {problem}" for problem in after.problems]
    later_errors = sum(after.totals[m.after_label].errors for m in models)
    errors = sum(m.before.errors for m in models) + later_errors
    regression = any(model.dropped or model.counts["regressed"] for model in models)
    not_run = {c.case for m in models for c in m.cases if c.change == "unpaired" and not c.after}
    models_removed = [label for label in before.models if label not in dict(labels)]
    is_open = bool(not_run or models_removed or _cases_with(models, "undecided"))
    shared = sum(
        new.tallies[name].graded - tested.graded
        for old, new in sides
        for name, tested in _testable(old, new).items()
    )
    whose = "" if later_errors else "of the earlier run "
    doubts = {
        f"{plural(shared, 'reused trial')} left out, as no new evidence": shared,
        "part of the suite could not be graded": problems,
        f"{plural(errors, 'error')} {whose}left out": errors,
        f"assertions differ in {plural(len(assertions), 'case')}": assertions,
        f"{plural(len(not_run), 'case')} not run again": not_run,
        f"{join_names(models_removed, 3)} not run again": models_removed,
        "some cases were not run on both sides": not not_run and _cases_with(models, "unpaired"),
    }
    return Comparison(
        headline=_headline(
            models,
            [doubt for doubt, applies in doubts.items() if applies],
            edited=_failing_only_new(after, assertions),
        ),
        exit_code=2 if problems else 3 if errors else 1 if regression else 3 if is_open else 0,
        regression=regression,
        level=level,
        models=models,
        models_added=[label for label in after.models if label not in dict(labels).values()],
        models_removed=models_removed,
        assertions=assertions,
        prompt=changes.prompt_change(*prompts),
        problems=problems,
        notes=list(_notes(sides)),
    )


def pair_columns(before: Summary, after: Summary) -> list[tuple[str, str]]:
    """Match the runs' models by label or, where each run has only one, whatever the labels."""
    if shared := [label for label in after.models if label in before.models]:
        return [(label, label) for label in shared]
    if len(before.models) == len(after.models) == 1:
        return list(zip(before.models, after.models, strict=True))
    raise HarnessError(
        "the runs have no model in common, so nothing can be compared.",
        mend=f"The first has {join_names(list(before.models)) or 'none'}; the second has "
        f"{join_names(list(after.models)) or 'none'}. Pick one of each with --models.",
    )


def _testable(old: _Side, new: _Side) -> dict[str, Tally]:
    """The later trials that may be tested against the earlier ones, by case."""
    return {
        name: Tally.of(_unshared(trials, new.trials[name], (old.run, new.run)))
        for name, trials in old.trials.items()
        if name in new.trials
    }


def _unshared(
    before: list[TrialResult], after: list[TrialResult], runs: tuple[str | None, str | None]
) -> list[TrialResult]:
    """One case's later trials, less those that are the very trials of the earlier side.

    A trial set against itself is no evidence that nothing changed. `runs` names the sides.
    """

    def identity(trial: TrialResult, run: str | None) -> tuple[str | None, int, str]:
        return trial.reused.run if trial.reused else run, trial.sample, trial.status

    earlier = {identity(trial, runs[0]) for trial in before}
    return [one for one in after if not (one.reused and identity(one, runs[1]) in earlier)]


def _drop_ps(sides: list[tuple[_Side, _Side]]) -> dict[tuple[str, str], float]:
    """The adjusted p of a drop, by the later label and the case. All models are one family."""
    pairs = {
        (new.label, name): (old.tallies[name], after)
        for old, new in sides
        for name, after in _testable(old, new).items()
        if old.tallies[name].graded and after.graded
    }
    return dict(zip(pairs, drop_tests(list(pairs.values())), strict=True))


def _model_change(
    old: _Side, new: _Side, level: float, drop_ps: dict[tuple[str, str], float]
) -> ModelChange:
    before, after = old.tallies, new.tallies
    pairs = paired(before, after)
    tested = paired(before, _testable(old, new))
    test = permutation_test(tested)
    # A case that a run knows of, or may have filtered out, is neither added nor removed.
    known_before, known_after = set(old.summary.eval_names), set(new.summary.eval_names)
    cases = []
    for name in dict.fromkeys([*new.summary.eval_names, *old.summary.eval_names]):
        change: ChangeKind
        if name in before and name in after:
            change = _change(before[name], after[name], drop_ps.get((new.label, name), 1.0))
        elif name in after:
            change = "unpaired" if old.summary.partial or name in known_before else "added"
        elif name in before:
            change = "unpaired" if new.summary.partial or name in known_after else "removed"
        else:
            continue
        info = new.summary.cases.get(name) or old.summary.cases.get(name)
        cases.append(
            CaseChange(
                case=name,
                id=info.id if info else None,
                change=change,
                before=before.get(name),
                after=after.get(name),
                p=drop_ps.get((new.label, name)) if change in _DROPS else None,
                evidence=_evidence(change, old.trials.get(name, []), new.trials.get(name, [])),
            )
        )
    shared, counts = before.keys() & after.keys(), Counter(case.change for case in cases)
    return ModelChange(
        before_label=old.label,
        after_label=new.label,
        scripted=old.info.scripted or new.info.scripted,
        before=Tally.total([before[name] for name in shared]),
        after=Tally.total([after[name] for name in shared]),
        delta=round(fmean(map(gain, pairs)), 12) if pairs else None,
        on_these_cases=test,
        in_general=sign_flip_test(tested),
        dropped=test.worse <= level,
        counts={change: counts[change] for change in get_args(ChangeKind)},
        cases=cases,
    )


def _change(before: Tally, after: Tally, p: float) -> ChangeKind:
    if before.rate is None or after.rate is None:
        return "unknown"
    if after.rate >= before.rate:
        return "improved" if after.rate > before.rate else "unchanged"
    if p <= CASE_LEVEL:
        return "regressed"
    if not after.passed and (not before.failed or after.graded == 1):
        return "undecided"
    return "suspected" if p <= _SUSPECT_LEVEL else "dipped"


def _evidence(
    change: ChangeKind, before: list[TrialResult], after: list[TrialResult]
) -> str | None:
    if change not in (*_DROPS, "unknown"):
        return None
    issues = errors_of(after + before) if change == "unknown" else failures_of(after)
    return next((issue.message for issue in issues), None)


def model_title(model: ModelChange) -> str:
    """A compared model's label, or `before → after` where it has two."""
    labels = " → ".join(dict.fromkeys([model.before_label, model.after_label]))
    return column_title(labels, ModelIdentity(scripted=model.scripted))


def _failing_only_new(after: Summary, edits: list[changes.AssertionChange]) -> set[str]:
    """The cases that fail nothing but sentences which the earlier run did not have."""
    added = {edit.case: edit.added for edit in edits}
    failures = failures_of(after.trials)
    return added.keys() - {
        one.trial.case for one in failures if one.assertion not in added.get(one.trial.case, ())
    }


def _headline(models: list[ModelChange], doubts: list[str], edited: set[str]) -> str:
    def on(change: ChangeKind) -> str:
        """The cases with this change and, unless it is every one, their models."""
        names, some = _cases_with(models, change), [m for m in models if m.counts[change]]
        cases = join_names(names) if len(names) <= 2 else plural(len(names), "case")
        titles = join_names(list(map(model_title, some)), 3)
        return cases if len(some) == len(models) else f"{cases} on {titles}"

    others = dict(_OTHER_CHANGES)
    dropped = [model for model in models if model.dropped]
    has_dips = bool(_cases_with(models, "dipped"))
    # Where chance lowers some cases it raises others, and to name only those would mislead.
    if has_dips and all(model.on_these_cases.better > _SUITE_LEVEL for model in models):
        del others["improved"]
    if _cases_with(models, "regressed"):
        finding = f"Regression in {on('regressed')}"
    elif dropped:
        titles = join_names(list(map(model_title, dropped)), 3)
        finding = f"Regression over the suite as a whole on {titles}"
    elif _cases_with(models, "undecided"):
        # Two labels are paired only where each side has one model.
        old, new = models[0].before_label, models[0].after_label
        drop = "stopped passing" if old == new else f"passed on {old} and failed on {new}"
        is_edited = edited.issuperset(_cases_with(models, "undecided"))
        why = "with edited assertions" if is_edited else "in too few samples to prove it"
        finding = f"Undecided: {on('undecided')} {drop}, {why}"
        del others["undecided"]
    elif _cases_with(models, "suspected"):
        finding = f"No proven regression, but a suspected drop in {on('suspected')}"
        del others["suspected"]
    elif any(model.delta is not None for model in models):
        finding = "No case dropped" + (" by more than chance explains" if has_dips else "")
        finding += " in what could be compared" if doubts else ""
    else:
        finding = "Nothing could be compared"
    rest = [
        words.format(plural(len(names), "case"))
        for change, words in others.items()
        if (names := _cases_with(models, change))
    ]
    finding += f", with {join_names(rest)}" if rest else ""
    return f"{finding} ({'; '.join(doubts)})." if doubts else f"{finding}."


def _cases_with(models: list[ModelChange], change: ChangeKind) -> list[str]:
    return list({c.case: None for model in models for c in model.cases if c.change == change})


def _notes(sides: list[tuple[_Side, _Side]]) -> Iterator[str]:
    before, after = (side.summary for side in sides[0])
    if before.suite and after.suite and before.suite != after.suite:
        yield f"the runs are of different suites: {before.suite}, then {after.suite}."
    if before.partial or after.partial:
        one = f"the {'first' if before.partial else 'second'} run is"
        which = "both runs are" if before.partial and after.partial else one
        yield f"{which} partial, so only the cases that both ran are compared."
    for old, new in sides:
        if old.label != new.label:
            yield f"{old.label} is compared with {new.label}."
        elif old.info.id and new.info.id and old.info.id != new.info.id:
            yield f"{new.label} was {old.info.id}, and is now {new.info.id}."
