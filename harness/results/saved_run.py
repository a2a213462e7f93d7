"""A run as it was last graded: its summary, its prompts' files, and the run before it."""

from contextlib import suppress
from pathlib import Path

from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.text import display_path
from harness.results.causes import Prompt
from harness.results.compare import compare
from harness.results.graded_run import GradedRun
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run
from harness.suites.prompts import PromptFile, read_prompt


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
    files = {}
    if graded.manifest:
        files = prompt_files(graded.run.folder, graded.manifest)
    elif graded.suite and graded.suite.prompt_file:
        files = _readable([graded.suite.locate(graded.suite.prompt_file)])
    unchanged = {
        file.text: Prompt(file.text, display_path(path), file.front_matter.count("\n"))
        for path, file in files.items()
    }
    texts = {label: graded.prompt_of(label) for label in graded.summary.models}
    return {
        label: unchanged.get(text) or Prompt(text)
        for label, text in texts.items()
        if text is not None
    }


def prompt_files(folder: Path, manifest: Manifest) -> dict[Path, PromptFile]:
    """The suite's own first, then those that --prompt named."""
    if not manifest.source:
        return {}
    names = [manifest.suite.prompt_file, *manifest.options.get("prompts", ())]
    cases_folder = (folder / manifest.source).parent
    return _readable([(cases_folder / name).resolve() for name in names if name])


def _readable(paths: list[Path]) -> dict[Path, PromptFile]:
    files = {}
    for path in paths:
        with suppress(HarnessError, OSError):
            if path.is_file():
                files[path] = read_prompt(path)
    return files


def change_since_last(graded: GradedRun) -> str | None:
    """One line, against the newest full run that shares a model with this one."""
    for run in graded.run.earlier():
        # An old run that cannot be read or compared is no reason to spoil this one's output.
        with suppress(HarnessError):
            before = run.read_summary()
            if (
                before
                and not before.partial
                and before.totals.keys() & graded.summary.totals.keys()
            ):
                return f"Since {run.folder.name}: {compare(before, graded.summary).headline}"
    return None
