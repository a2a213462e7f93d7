"""`run --against`: sample each case once, and then only the suspects, until they are decided."""

from dataclasses import replace
from pathlib import Path

from harness.config.settings import Settings, flag_of
from harness.core.errors import HarnessError
from harness.core.results import Summary
from harness.core.suite import Suite
from harness.core.text import display_path, join_names, plural
from harness.results.changes import UNSETTLED, CaseChange, Comparison
from harness.results.compare import CASE_LEVEL
from harness.results.compare_runs import Side, open_side
from harness.results.gate_record import save_gate
from harness.results.graded_run import GradedRun
from harness.results.rates import Tally
from harness.results.significance import Pair, drop_tests
from harness.results.summary import exit_code, only_models, summarize
from harness.runner.plan import plan_run
from harness.runner.run import run_suite
from harness.runner.runner import Runner
from harness.runner.settle import Settling
from harness.storage.workspace import Workspace

# A case that has failed so often is sampled again only if that could prove something.
_MANY_SAMPLES = 20
# The most that one such proof may take. Against 1 pass in 4, it takes at least 130.
_MOST_SAMPLES = 200
_FURTHER_SPENDING = ".gate"
_NEW_BASELINE = "`harness report RUN --baseline FILE` writes one from a run with more --samples"


async def run_gate(suite: Suite, baseline: Path, runner: Runner) -> tuple[GradedRun, Comparison]:
    """The run, and how it compares with the baseline once its drops are settled."""
    old = open_baseline(baseline, runner.settings)
    runner.settings = with_baseline_models(runner.settings, old)
    if not runner.settings.resume:
        _check_comparable(suite, runner.settings, old)
    graded = await run_suite(suite, runner)
    settings = runner.settings
    if graded.manifest and graded.manifest.partial:
        old = replace(old, summary=_only_cases(old.summary, graded.summary.eval_names))
    settling = Settling(old, Side(graded.run.folder, graded.summary, graded.manifest), runner)
    # The further samples are runs of their own, and a resumed gate must count them too.
    (further := graded.run.folder / _FURTHER_SPENDING).mkdir(exist_ok=True)
    runner.budget.resume(further, [], pays_for_all=True)
    try:
        comparison = await decide(settling)
    finally:
        runner.settings = settings
    if (
        settings.min_pass_rate is not None
        and exit_code(graded.summary, settings.min_pass_rate) == 1
    ):
        comparison.headline += " The run does not clear --min-pass-rate."
        comparison.exit_code = comparison.exit_code or 1
    save_gate(graded, comparison, old.name, settling.new.summary)
    return graded, comparison


def open_baseline(path: Path, settings: Settings) -> Side:
    """A baseline file, a summary or a run. Raises where no gate could rest on it."""
    for option in ("failed", "shard"):
        if getattr(settings, option):
            what = f"it cannot take {flag_of(option)}: a gate must see every case."
            raise HarnessError(what, where="--against")
    if runs := Workspace(path).runs():
        raise HarnessError(
            "a workspace is no baseline: a run that failed the gate would become the next one's.",
            where=path,
            mend=f"Name a run that you accept, such as {display_path(runs[-1].folder)}.",
        )
    old = open_side(path, settings, is_baseline=True)
    if old.summary.problems or any(totals.errors for totals in old.summary.totals.values()):
        raise HarnessError(
            "this run has errors, so no run could pass a gate against it.",
            where=path,
            mend="Use a run with none. `harness run --resume` tries errors again.",
        )
    return old


def with_baseline_models(settings: Settings, old: Side) -> Settings:
    """The settings, with the baseline's models where --models names none."""
    if settings.models or settings.resume:
        return settings
    models = (old.manifest and old.manifest.models) or list(old.summary.models)
    return settings.model_copy(update={"models": models})


def _check_comparable(suite: Suite, settings: Settings, old: Side) -> None:
    plan, known = plan_run(suite, settings), list(old.summary.models)
    labels = [column.label for column in plan.columns]
    missing = [label for label in labels if label not in known]
    if missing and not len(labels) == len(known) == 1:
        raise HarnessError(
            f"the baseline has no results for {join_names(missing)}.",
            where=old.path,
            mend=f"It has {join_names(known) or 'none'}. Run those, or write a new baseline.",
        )
    if not {case.name for case in plan.suite.cases} & set(old.summary.eval_names):
        raise HarnessError(
            "the baseline has none of these cases.",
            where=old.path,
            mend=f"It has {join_names(old.summary.eval_names, 4) or 'none'}.",
        )


def _only_cases(summary: Summary, names: list[str]) -> Summary:
    cases = {name: case for name, case in summary.cases.items() if name in names}
    trials = [trial for trial in summary.trials if trial.case in cases]
    return summarize(trials, cases, summary.columns, suite=summary.suite, partial=True)


async def decide(settling: Settling) -> Comparison:
    """Settle the drops. The exit code is 0 only where none is left in doubt."""
    labels = list(settling.new.summary.models)
    if set(labels) <= set(settling.old.summary.models):
        settling.old = replace(settling.old, summary=only_models(settling.old.summary, labels))
    first = settling.compare()
    if first.problems or settling.has_errors:
        return first
    if first.regression and not _has_reused(settling.new):
        # Proven already. Fresh samples of the worst cases would only hide a drop of the whole.
        return first
    comparison = await settling.settle(first, _needs_samples, _is_worth_more)
    comparison = await _prove_breaks(settling, comparison)
    if played := settling.played:
        comparison.notes.append(f"{plural(played, 'more trial')} sampled the drops again.")
    _hold_back(comparison)
    return comparison


def _has_reused(side: Side) -> bool:
    return any(trial.reused for trial in side.summary.trials)


def _is_in_doubt(case: CaseChange) -> bool:
    """Whether a drop is unsettled, or a case that sometimes passed never does now."""
    has_stopped = case.change == "dipped" and case.after is not None and not case.after.passed
    return has_stopped or case.change in UNSETTLED


def _needs_samples(case: CaseChange) -> bool:
    # A regression comes here only with reused trials, which prove nothing afresh.
    return case.change == "regressed" or _is_in_doubt(case)


def _is_worth_more(case: CaseChange) -> bool:
    return _is_in_doubt(case) and case.after is not None and case.after.graded < _MANY_SAMPLES


async def _prove_breaks(settling: Settling, comparison: Comparison) -> Comparison:
    """Give the cases that still never pass as many fresh samples as would prove that they broke.

    The number is fixed before they are drawn, so the test keeps its level.
    """
    if comparison.exit_code in (1, 2) or settling.has_errors:
        return comparison
    cases = [(model, case) for model in comparison.models for case in model.cases]
    pairs = [(c.before or Tally(), c.after or Tally()) for _, c in cases]
    proofs = [
        (samples, index)
        for index, (_, case) in enumerate(cases)
        if _is_in_doubt(case) and (samples := _samples_to_prove(pairs, index))
    ]
    for samples, index in sorted(proofs):
        model, case = cases[index]
        await settling.resample(model, [case], samples)
        comparison = settling.compare()
        # One regression decides the gate.
        if comparison.regression or settling.has_errors:
            break
    return comparison


def _samples_to_prove(pairs: list[Pair], index: int) -> int | None:
    """The fewest failures that would make one case a regression beside the others, if any would."""
    before, after = pairs[index]
    others = [p for n, p in enumerate(pairs) if n != index and p[0].graded and p[1].graded]
    for samples in () if after.passed else range(after.graded + 1, _MOST_SAMPLES + 1):
        if drop_tests([(before, Tally(0, samples)), *others])[0] <= CASE_LEVEL:
            return samples
    return None


def _hold_back(comparison: Comparison) -> None:
    """Turn exit 0 into 3 where a drop is unproven, or a failure or a model has no baseline."""
    cases = [case for model in comparison.models for case in model.cases]
    doubtful = [case.case for case in cases if _is_in_doubt(case)]
    # A case that was renamed as it broke looks just like this.
    unproven = [c.case for c in cases if c.after and c.after.failed and not c.before]
    reasons = []
    if doubtful:
        names = join_names(list(dict.fromkeys(doubtful)), 3)
        reasons.append(f"the baseline has too few passes of {names} to decide")
    if unproven:
        reasons.append(f"{join_names(list(dict.fromkeys(unproven)), 3)} failed with no baseline")
    if comparison.models_added:
        reasons.append(f"{join_names(comparison.models_added, 3)} had no baseline")
    if reasons and comparison.exit_code == 0:
        comparison.exit_code = 3
        comparison.headline = f"Undecided: {'; '.join(reasons)}."
        comparison.notes.append(f"mend the cases, or accept a new baseline: {_NEW_BASELINE}.")
