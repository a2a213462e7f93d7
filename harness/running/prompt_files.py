"""The files that a run's prompts came from, as they are today."""

from contextlib import suppress
from pathlib import Path

from harness.analysis.mentions import Prompt
from harness.core.errors import HarnessError
from harness.core.files import shown
from harness.running.graded import GradedRun
from harness.storage.manifest import Manifest
from harness.suites.prompts import PromptFile, read_prompt


def prompts_of(graded: GradedRun) -> dict[str, Prompt]:
    """Each known prompt by its model's label, with its file where that still holds it."""
    files = {}
    if graded.manifest:
        files = prompt_files(graded.run.folder, graded.manifest)
    elif graded.suite and graded.suite.prompt_file:
        files = _readable([graded.suite.locate(graded.suite.prompt_file)])
    unchanged = {
        file.text: Prompt(file.text, shown(path), file.front_matter.count("\n"))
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
