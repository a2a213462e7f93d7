"""The skill's documents that an editor is shown, and may edit."""

from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath

from harness.assertions.checks.showing import reads_in
from harness.core.folder import SKILL_DIR, File, Skill
from harness.core.results import TrialResult
from harness.core.suite import Suite
from harness.core.text import with_line_endings
from harness.storage.outputs import Outputs

# Characters of references in one question to the editor.
MOST_SHOWN = 60_000
_PROSE = (".md", ".mdx", ".markdown", ".txt", ".rst")


def text_of(file: File | None) -> str:
    """A file's text with plain newlines; empty where it has none."""
    return (file.text or "").replace("\r\n", "\n") if file else ""


def edited(skill: Skill, name: str, text: str) -> Skill:
    """The skill with new text in one file, which keeps its line endings."""
    files = skill.files or {}
    text = with_line_endings(text, files[name].text or "")
    return skill.with_files(files | {name: File(text=text)})


def changed_names(before: Skill | None, after: Skill | None) -> list[str]:
    """The files that were edited, added or removed."""
    if not before or not after or before is after:
        return []
    old, new = before.files or {}, after.files or {}
    return [name for name in sorted(old | new) if old.get(name) != new.get(name)]


def editable(suite: Suite) -> list[str]:
    """The skill's documents that may be edited: not its scripts, nor a case's inputs."""
    if not suite.skill:
        return []
    root = suite.locate(suite.skill.folder)
    inputs = {file for case in suite.cases for file in case.workdir.values()}
    return [
        name
        for name, file in (suite.skill.files or {}).items()
        if PurePosixPath(name).suffix.lower() in _PROSE and not name.startswith("scripts/")
        if file.text and not file.executable and file not in inputs
        # Writing through a link would change a second file, untested.
        if (root / name).resolve() == root / name
    ]


def shown(
    skill: Skill | None, names: list[str], prompt: str, failed: Iterable[TrialResult]
) -> dict[str, str]:
    """The texts to show the editor: first those that failures read, then those the prompt names."""
    if not skill or not names:
        return {}
    reads = Counter(path for trial in failed for path in _read_by(trial))
    texts, room = {}, MOST_SHOWN
    for name in sorted(names, key=lambda n: (-reads[f"{SKILL_DIR}/{n}"], n not in prompt)):
        if len(text := text_of((skill.files or {})[name])) <= room:
            texts[name], room = text, room - len(text) - len(name)
    return texts


def _read_by(trial: TrialResult) -> set[str]:
    return {path for _, path in reads_in(Outputs(trial.folder).read())} if trial.folder else set()
