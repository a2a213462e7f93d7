"""`--failed`: leave out what has already passed on the suite as it is today."""

from collections.abc import Collection, Iterator

from harness.config.settings import Settings
from harness.core.errors import HarnessError, NothingFailedError
from harness.core.text import plural
from harness.results.grade import Grading
from harness.results.inputs import GradingInputs
from harness.results.rates import Tally, by_model_and_case
from harness.runner.plan import Plan, plan_cases
from harness.storage.layouts import counterparts
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run, Workspace
from harness.trial.fingerprint import Fingerprints

# A column's label and a case's name.
ColumnCase = tuple[str, str]


def without_passes(
    plan: Plan, today: Manifest, settings: Settings, unknown: Collection[str] = ()
) -> Plan:
    """The plan's cases and models whose latest result is not a pass, or that have none.

    `today` describes the plan. `unknown` names the parts of its fingerprints that it cannot give.
    """
    cells = [(column.label, case.name) for column in plan.columns for case in plan.suite.cases]
    has_passed: dict[ColumnCase, bool] = {}
    fingerprints = Fingerprints(today)
    for run in reversed(Workspace.of(plan.suite, settings).runs()):
        if not (wanted := {cell for cell in cells if cell not in has_passed}):
            break
        if manifest := run.played_manifest():
            alike = dict(alike_cells(manifest, fingerprints, wanted, plan, unknown))
            has_passed |= _results(run, alike, plan, settings) if alike else {}
    if not (left := [cell for cell in cells if not has_passed.get(cell)]):
        raise NothingFailedError(
            f"Nothing was run: {plural(len(plan.suite.cases), 'case')} already passed "
            "on the suite as it is today."
        )
    labels, names = map(set, zip(*left, strict=True))
    cases = [case for case in plan.whole_suite.cases if case.name in names]
    models = dict.fromkeys(column.model for column in plan.columns if column.label in labels)
    return plan_cases(plan.whole_suite, cases, list(models), settings)


def alike_cells(
    manifest: Manifest,
    today: Fingerprints,
    wanted: set[ColumnCase],
    plan: Plan,
    unknown: Collection[str],
) -> Iterator[tuple[ColumnCase, ColumnCase]]:
    """Each wanted cell that the run has the same trials of, with the names that it has there."""
    then = Fingerprints(manifest)
    columns = [(a, b) for a in manifest.columns for b in plan.columns if a.model == b.model]
    for name, case in counterparts(manifest.suite.cases, plan.whole_suite.cases).items():
        for was, now in columns:
            if (cell := (now.label, case.name)) in wanted:
                changes = then.of(was.label, name).differences(today.of(*cell))
                if changes.keys() <= set(unknown):
                    yield cell, (was.label, name)


def _results(
    run: Run, alike: dict[ColumnCase, ColumnCase], plan: Plan, settings: Settings
) -> dict[ColumnCase, bool]:
    """Whether each cell passes today's assertions. One that was never begun has no result."""
    try:
        grading = Grading(
            GradingInputs([run], settings.model_copy(update={"models": []}), plan.whole_suite)
        )
    except HarnessError:
        # The run was killed before its first trial.
        return {}
    trials, results = by_model_and_case(grading.grade()), {}
    thresholds = {case.name: case.threshold for case in plan.suite.cases}
    for (label, name), (label_there, _) in alike.items():
        samples = trials[label_there].get(name, [])
        if any(trial.folder for trial in samples):
            results[label, name] = Tally.of(samples).status(thresholds[name]) == "pass"
    return results
