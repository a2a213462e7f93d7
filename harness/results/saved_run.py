"""A run that was graded before: its grades today, its files, and the run before it."""

from contextlib import suppress
from pathlib import Path

from harness.config.settings import Settings
from harness.core.errors import HarnessError, NotTrustedError
from harness.core.results import Summary
from harness.core.suite import Suite
from harness.core.text import command_line, display_path
from harness.results.causes import Prompt
from harness.results.changes import Comparison
from harness.results.compare import compare
from harness.results.grade import Grading
from harness.results.graded_run import GradedRun
from harness.results.inputs import GradingInputs
from harness.results.origins import origin_of, suite_named_after
from harness.results.staleness import edit_notes, graded_by, has_newer_trials, is_edit_note
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run
from harness.suites.loading import load_suite
from harness.suites.prompts import read_prompt


def open_run(path: Path, settings: Settings) -> GradedRun:
    """A run with its grades by today's assertions, or marked as out of date. Asks no judge."""
    run = Run.locate(path)
    return refreshed(run, run.read_summary(), settings)


def refreshed(run: Run, saved: Summary | None, settings: Settings) -> GradedRun:
    """As `open_run`, for a caller that has read the saved grades already."""
    settings = settings.model_copy(update={"models": []})
    if not saved:
        return Grading(GradingInputs([run], settings)).finish()
    manifest = run.read_manifest()
    try:
        suite = _todays_suite(run, manifest, saved, settings)
    except HarnessError as error:
        suite = None
        saved.notes.append(f"These grades may be out of date, as the suite does not load: {error}")
    summary = _up_to_date(run, manifest, saved, suite, settings) if suite else saved
    return GradedRun(run, summary, manifest, summary, suite)


def _todays_suite(
    run: Run, manifest: Manifest | None, saved: Summary, settings: Settings
) -> Suite | None:
    """The cases file that gave these grades, as it is now. None where it is gone or unknown."""
    source = saved.graded_by.source if saved.graded_by else manifest and manifest.source
    if not source:
        return None if manifest else suite_named_after(run)
    if not (path := (run.folder / source).resolve()).is_file():
        return None
    with suppress(HarnessError):
        own = origin_of(run, manifest, settings.project).suite
        if own.path and own.path.resolve() == path:
            return own
    # Only the workspace says that this file was named, and a workspace may come from anyone.
    with suppress(NotTrustedError):
        return load_suite(path, may_run_code=False)
    return None


def _up_to_date(
    run: Run, manifest: Manifest | None, saved: Summary, suite: Suite, settings: Settings
) -> Summary:
    saved.notes = [note for note in saved.notes if not is_edit_note(note)]
    now = graded_by(run, suite)
    is_current = saved.graded_by and now and saved.graded_by.digest == now.digest
    needs_grading = not is_current or has_newer_trials(run, saved)
    if needs_grading and (fresh := _graded_afresh(run, saved, suite, settings)):
        if fresh.models != saved.models:
            fresh.notes.insert(0, "Graded afresh: the saved grades are out of date.")
        return fresh
    # An older summary does not say what graded it, but the run says what it was made from.
    was_edited = saved.graded_by or (manifest and _assertions(manifest.suite) - _assertions(suite))
    if not is_current and was_edited:
        command = command_line(["harness", "grade", display_path(run.folder)])
        saved.problems.append(
            "these grades are out of date: the suite has changed since they were given.\n"
            f"  Run {command} again, with the same shards and cases file."
        )
    saved.notes += edit_notes(manifest, suite)
    return saved


def _assertions(suite: Suite) -> set[tuple[str, tuple[str, ...]]]:
    return {(case.name, tuple(case.expectations)) for case in suite.cases}


def _graded_afresh(run: Run, saved: Summary, suite: Suite, settings: Settings) -> Summary | None:
    """None where only `grade` can do it: with the other shards, or with Python allowed to run."""
    has_shards = any(trial.folder and trial.folder.startswith("../") for trial in saved.trials)
    if has_shards or (suite.graders and not suite.may_run_code):
        return None
    ks = {int(k) for totals in saved.totals.values() for k in totals.pass_at_k}
    alike = {"report_k": sorted(ks), "margin": saved.margin, "min_pass_rate": saved.min_pass_rate}
    with suppress(HarnessError):
        return Grading(GradingInputs([run], settings.model_copy(update=alike), suite)).summary()
    return None


def protected_files(graded: GradedRun) -> set[Path]:
    """The suite's files and the run's own records, which no report may replace."""
    from harness.models.script_files import script_files

    files = {*_prompt_paths(graded), *graded.run.records(graded.summary)}
    if graded.graded_by:
        files |= {*graded.graded_by.sources, *script_files(graded.graded_by).values()}
    for origin in (graded.manifest, graded.summary.graded_by):
        if origin and origin.source:
            files.add(graded.run.folder / origin.source)
    return files


def prompts_of(graded: GradedRun) -> dict[str, Prompt]:
    """Each known prompt by its model's label, with its file where that still holds it."""
    unchanged = {}
    for path in _prompt_paths(graded):
        with suppress(HarnessError, OSError):
            if path.is_file():
                file = read_prompt(path)
                lines_above = file.front_matter.count("\n")
                unchanged[file.text] = Prompt(file.text, display_path(path), lines_above)
    texts = {label: graded.prompt_of(label) for label in graded.summary.models}
    return {
        label: unchanged.get(text) or Prompt(text)
        for label, text in texts.items()
        if text is not None
    }


def _prompt_paths(graded: GradedRun) -> list[Path]:
    """The suite's own first, then those that --prompt named."""
    manifest, suite = graded.manifest, graded.suite
    if not manifest:
        return [suite.locate(suite.prompt_file)] if suite and suite.prompt_file else []
    if not manifest.source:
        return []
    names = [manifest.suite.prompt_file, *manifest.options.get("prompts", ())]
    cases_folder = (graded.run.folder / manifest.source).parent
    return list(dict.fromkeys((cases_folder / name).resolve() for name in names if name))


def compare_with_last(graded: GradedRun) -> tuple[str, Comparison] | None:
    """The name of the newest full run that shares a model with this one, and what changed."""
    for run in graded.run.earlier():
        # An old run that cannot be read or compared is no reason to spoil this one's output.
        with suppress(HarnessError):
            before, after = run.read_summary(), graded.summary
            if before and not before.partial and before.totals.keys() & after.totals.keys():
                return run.folder.name, compare(before, after, runs=(run.name, graded.run.name))
    return None
