"""Find the trials in a run's folder, whichever layout or mix of layouts it has."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Case
from harness.core.trace import TrialId
from harness.storage.manifest import Manifest, case_folder_name, safe_name
from harness.storage.outputs import CALLS, RESPONSE, TRANSCRIPT

INLINE = "inline"
LAYOUTS = (
    "<model>/eval-<id>-<name>/outputs",
    "eval-<id>-<name>/<model>/outputs",
    "eval-<id>-<name>/outputs",
)
_SAMPLE = lazy_regex(r"run-(\d+)")
# Archives and editors leave hidden folders and __MACOSX behind.
_HIDDEN = (".", "__")


@dataclass
class FoundTrials:
    """What a search of a run's folder turned up."""

    # Outputs folders, relative to the run. More than one means that two layouts claim the trial.
    trials: dict[TrialId, list[str]] = field(default_factory=dict)
    # Folders that look like a case's, and match none.
    unmatched: list[str] = field(default_factory=list)


def counterparts(as_run: list[Case], current: list[Case]) -> dict[str, Case]:
    """Today's case for the name of each that was run. It may have been renamed or renumbered."""
    by_name = {case.name: case for case in current}
    names_run = {case.name for case in as_run}
    renamed = {str(case.id): case for case in current if case.name not in names_run}
    pairs = ((case.name, by_name.get(case.name) or renamed.get(str(case.id))) for case in as_run)
    return {name: case for name, case in pairs if case}


class CaseFolders:
    """Tells which case a folder's name stands for."""

    def __init__(self, cases: list[Case], manifest: Manifest | None) -> None:
        self._exact: dict[str, Case | None] = {}
        if manifest:
            today = counterparts(manifest.suite.cases, cases)
            self._exact = {to: today.get(name) for name, to in manifest.case_folders.items()}
        self._cases = cases

    def match(self, folder: str) -> Case | None:
        if folder in self._exact:
            return self._exact[folder]
        for spelling in (folder, _loose(folder)):
            if spelling in self._spellings:
                return self._spellings[spelling]
        # People add a description to the folder of a case that has only a number.
        numbered = re.match(r"eval-\d+(?=-)", _loose(folder))
        case = self._spellings.get(numbered[0]) if numbered else None
        return case if case and not case.is_named else None

    @cached_property
    def _spellings(self) -> dict[str, Case | None]:
        """Later spellings win. A loose one that two cases share stands for neither."""
        exact = {case.name: case for case in self._cases if case.is_named}
        exact |= {f"eval-{case.name}": case for case in self._cases}
        exact |= {f"eval-{case.id}": case for case in self._cases}
        exact |= {case_folder_name(case): case for case in self._cases}
        loose: dict[str, Case | None] = {}
        for spelling, case in exact.items():
            key = _loose(spelling)
            loose[key] = case if loose.get(key, case) is case else None
        return loose | exact


def find_trials(run: Path, cases: list[Case], manifest: Manifest | None) -> FoundTrials:
    """Match the outputs folders in `run` to these cases."""
    labels = {column.folder: column.label for column in manifest.columns} if manifest else {}
    case_folders = CaseFolders(cases, manifest)
    found = FoundTrials()
    root = os.fspath(run)
    for model, case_folder, holder, children in _holders(root, labels, case_folders):
        case = case_folders.match(case_folder)
        if case is None:
            found.unmatched.append(holder)
            continue
        samples = [(int(m[1]), f"{holder}/{m[0]}") for m in map(_SAMPLE.fullmatch, children) if m]
        if not samples:
            samples = [(1, holder)]
        elif "outputs" in children and _holds_a_trial(f"{root}/{holder}/outputs"):
            # skill-creator's run-N beside outputs may hold only the grades of that one trial.
            samples = [one for one in samples if not _holds_only_grades(f"{root}/{one[1]}")]
            samples.append((1, holder))
        if holder != case_folder and children != ["outputs"]:
            others = (f"{holder}/{name}" for name in children if not _holds_outputs([name]))
            found.unmatched += [one for one in others if "outputs" in _folders(f"{root}/{one}")]
        for sample, folder in samples:
            key = TrialId(labels.get(model, model), case.name, sample)
            found.trials.setdefault(key, []).append(f"{folder}/outputs")
    return found


def _holders(
    root: str, labels: dict[str, str], cases: CaseFolders
) -> Iterator[tuple[str, str, str, list[str]]]:
    """Each folder of one model on one case: the model, the case's folder, its path, its folders."""
    for top in _folders(root):
        children = _folders(f"{root}/{top}")
        # A folder with a case's bare name is that case's, unless it holds the folders of cases.
        is_bare = not any(name.startswith("eval-") or cases.match(name) for name in children)
        if top not in labels and (top.startswith("eval-") or (is_bare and cases.match(top))):
            if _holds_outputs(children):
                yield INLINE, top, top, children
            for model in children:
                if _holds_outputs([model]):
                    continue
                inside = _folders(f"{root}/{top}/{model}")
                if _holds_outputs(inside) or _holds_a_trial(f"{root}/{top}/{model}", (CALLS,)):
                    yield model, top, f"{top}/{model}", inside
        else:
            for child in children:
                inside = _folders(f"{root}/{top}/{child}")
                if _holds_outputs(inside) or any(n.startswith("eval-") for n in (child, *inside)):
                    yield top, child, f"{top}/{child}", inside


def _holds_outputs(names: list[str]) -> bool:
    return any(name == "outputs" or _SAMPLE.fullmatch(name) for name in names)


def _holds_only_grades(path: str) -> bool:
    names = {name for name in os.listdir(path) if not name.startswith(".")}
    return bool(names) and names <= {"grading.json", "timing.json", "eval_metadata.json"}


def _holds_a_trial(path: str, files: tuple[str, ...] = (CALLS, RESPONSE, TRANSCRIPT)) -> bool:
    return any(os.path.exists(f"{path}/{name}") for name in files)


def _folders(path: str) -> list[str]:
    with os.scandir(path) as entries:
        return sorted([e.name for e in entries if e.is_dir() and not e.name.startswith(_HIDDEN)])


def _loose(folder: str) -> str:
    """A spelling that survives people's slugs, padded numbers, and macOS taking accents apart."""
    slug = safe_name(normalize("NFC", folder).replace("_", "-")).casefold()
    return re.sub(r"^eval-0+(?=\d)", "eval-", slug)
