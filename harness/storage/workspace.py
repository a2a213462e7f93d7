"""Workspaces, and the runs in them."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import pydantic_core
from pydantic import ValidationError

from harness.config.settings import Settings
from harness.config.trust import mark_own_run
from harness.core.errors import HarnessError
from harness.core.files import first_error, read_text, relative_path, to_json, write_atomically
from harness.core.record import Record
from harness.core.results import Summary
from harness.core.suite import Suite
from harness.storage.format1 import upgrade_manifest
from harness.storage.judgements import JUDGEMENTS
from harness.storage.manifest import FORMAT, Manifest, safe_name
from harness.storage.outputs import Outputs
from harness.storage.skill_store import SkillStore

MANIFEST = "manifest.json"
SUMMARY = "grading_summary.json"
# Those two are indented up to this many cases, and this many trials.
MAX_INDENTED = 500

R = TypeVar("R", bound=Record)


class Run:
    """An iteration folder. One that another program wrote has no manifest."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def begun(self) -> float:
        """When it was started or resumed. Grading it again does not count."""
        manifest = self.folder / MANIFEST
        return (manifest if manifest.is_file() else self.folder).stat().st_mtime

    @staticmethod
    def locate(path: Path) -> "Run":
        """RUN as people type it: an iteration folder, or a workspace for its newest iteration."""
        if not path.is_dir():
            mend = "Give a workspace or one of its iteration folders."
            raise HarnessError("there is no such folder.", where=path, mend=mend)
        runs = Workspace(path).runs()
        return runs[-1] if runs else Run(path)

    def outputs(self, relative: str) -> Outputs:
        return Outputs(f"{self.folder}{os.sep}{relative}")

    def read_manifest(self) -> Manifest | None:
        def read(saved: dict[str, Any]) -> Manifest:
            if saved["format"] == 1:
                return upgrade_manifest(saved, self.folder)
            return Manifest.model_validate(saved)

        return read_record(self.folder / MANIFEST, read, "case_folders")

    def played_manifest(self) -> Manifest | None:
        """The manifest, if `harness run` played the trials, and so knows all that shaped them."""
        manifest = self.read_manifest()
        return manifest if manifest and manifest.origin == "run" else None

    def write_manifest(self, manifest: Manifest) -> None:
        saved = {"format": FORMAT} | manifest.model_dump(mode="json", exclude_defaults=True)
        text = to_json(saved, indent=_indent(len(manifest.suite.cases)))
        write_atomically(self.folder / MANIFEST, text, "\n")

    def read_summary(self) -> Summary | None:
        return read_summary(self.folder / SUMMARY)

    def write_summary(self, summary: Summary) -> None:
        """A summary that another program wrote is kept, under another name."""
        path = self.folder / SUMMARY
        if path.exists() and not _starts_as_ours(path):
            kept, copy = path.with_suffix(".original.json"), 1
            while kept.exists():
                copy += 1
                kept = path.with_suffix(f".original-{copy}.json")
            path.rename(kept)
        text = pydantic_core.to_json(summary, indent=_indent(len(summary.trials)))
        write_atomically(path, text, "\n")

    def records(self, summary: Summary) -> Iterator[Path]:
        """The files that say what was run and how it was graded, and each trial's folder."""
        yield from (self.folder / name for name in (MANIFEST, SUMMARY, JUDGEMENTS))
        for folder in filter(None, (trial.folder for trial in summary.trials)):
            yield self.folder / folder

    def forget_summary(self) -> None:
        """Delete our saved grades. Call it before the trials change."""
        path = self.folder / SUMMARY
        if path.exists() and _starts_as_ours(path):
            path.unlink()

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other processes from writing trials here. The system frees it if we are killed."""
        from filelock import FileLock, Timeout

        try:
            lock = FileLock(self.folder / ".lock").acquire(blocking=False)
        except Timeout:
            raise HarnessError(
                "another process is still running this iteration.",
                where=self.folder,
                mend="Wait for it, or stop it first.",
            ) from None
        with lock:
            yield

    def discard(self) -> None:
        """Delete the run. Only for one that this process began, and that never got a reply."""
        shutil.rmtree(self.folder)

    def earlier(self) -> list["Run"]:
        """The iterations before this one, newest first."""
        folder = self.folder.resolve()
        runs = Workspace(folder.parent).runs()
        folders = [run.folder for run in runs]
        return runs[: folders.index(folder)][::-1] if folder in folders else []


class Workspace:
    """A folder of numbered runs, which are named after `series`: iteration-1, iteration-2, …"""

    def __init__(self, folder: Path, series: str = "iteration") -> None:
        self.folder = folder
        self._series = series

    @staticmethod
    def of(suite: Suite, settings: Settings) -> "Workspace":
        if settings.workspace:
            return Workspace(settings.workspace)
        skill = suite.skill_dir
        # Trigger queries are kept apart from the runs of the skill's own cases.
        for name in ([] if suite.triggers else [skill.name]) + [safe_name(suite.name)]:
            if (beside := skill.parent / f"{name}-workspace").is_dir():
                return Workspace(beside)
        return Workspace(settings.project.root / "workspaces" / safe_name(suite.name))

    def _numbered(self) -> list[tuple[int, str]]:
        names = os.listdir(self.folder) if self.folder.is_dir() else []
        matches = (re.fullmatch(rf"{self._series}-(\d+)", name) for name in names)
        return sorted((int(match[1]), match[0]) for match in matches if match)

    def runs(self) -> list[Run]:
        """Oldest first."""
        return [Run(self.folder / name) for _, name in self._numbered()]

    def new_run(self, manifest: Manifest) -> Run:
        """Claim the next iteration, and write its manifest."""
        run = self._claim_iteration()
        path = manifest.suite.path
        manifest.source = relative_path(path, run.folder) if path else None
        # First, so that a disk that fills up here leaves a run that can be resumed.
        run.write_manifest(manifest)
        if path and manifest.suite.may_run_code:
            mark_own_run(run.folder, path)
        for column in manifest.columns if manifest.origin == "run" else ():
            SkillStore(self.folder).save(column.skill_in(manifest.suite))
        return run

    def _claim_iteration(self) -> Run:
        self.folder.mkdir(parents=True, exist_ok=True)
        number = max((number for number, _ in self._numbered()), default=0)
        while True:
            number += 1
            folder = self.folder / f"{self._series}-{number}"
            # Only one process can make a folder, so two runs never share an iteration.
            with suppress(FileExistsError):
                folder.mkdir()
                return Run(folder)


def read_summary(path: Path) -> Summary | None:
    """Our saved grades, or None where the file is missing or is another program's."""
    return read_record(path, Summary.model_validate, "trials")


def _indent(entries: int) -> int | None:
    """Only programs read a long file, and laying it out doubles the time that it takes to write."""
    return 1 if entries <= MAX_INDENTED else None


def _starts_as_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return re.match(rb'\{\s*"format": ?\d+,\s*"eval_names"', file.read(64)) is not None


def read_record(path: Path, validate: Callable[[Any], R], own_key: str) -> R | None:
    """One of our JSON files, known by `own_key`. None where it is missing or another's."""
    if not path.is_file():
        return None
    try:
        saved = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise HarnessError(
            f"this is not valid JSON ({error}).", where=path, mend="Restore or remove it."
        ) from None
    if not isinstance(saved, dict) or "format" not in saved or own_key not in saved:
        return None
    if saved["format"] not in range(1, FORMAT + 1):
        raise HarnessError(
            f"this is format {saved['format']}, and this version reads up to {FORMAT}.",
            where=path,
            mend="Upgrade toolcall-harness.",
        )
    try:
        return validate(saved)
    except ValidationError as error:
        raise HarnessError(
            first_error(error), where=path, mend="Restore or remove the file."
        ) from None
