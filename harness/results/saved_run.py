"""A run as it was last graded: its summary, its prompts' files, and the run before it."""

from contextlib import suppress
from pathlib import Path

from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.text import display_path
from harness.results.causes import Prompt
from harness.results.compare import compare
from harness.results.graded_run import GradedRun
from harness.storage.workspace import Run
from harness.suites.prompts import read_prompt


def open_run(path: Path, settings: Settings) -> GradedRun:
    """A run with its saved grades. One that has none is graded first."""
    run = Run.locate(path)
    if not (summary := run.read_summary()):
        from harness.results.grade import grade_runs

        return grade_runs([run], settings.model_copy(update={"models": []}))
    if manifest := run.read_manifest():
        return GradedRun(run, summary, manifest, summary)
    from harness.results.discovery import suite_named_after

    return GradedRun(run, summary, None, summary, suite_named_after(run))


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


def change_since_last(graded: GradedRun) -> str | None:
    """One line, against the newest full run that shares a model with this one."""
    for run in graded.run.earlier():
        # An old run that cannot be read or compared is no reason to spoil this one's output.
        with suppress(HarnessError):
            before, after = run.read_summary(), graded.summary
            if before and not before.partial and before.totals.keys() & after.totals.keys():
                return f"Since {run.folder.name}: {compare(before, after).headline}"
    return None
