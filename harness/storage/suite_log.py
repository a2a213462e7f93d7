"""What the last `run --all` of a folder was asked, and the run that it began for each suite."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.core.files import digest, encode, relative_path, write_atomically
from harness.storage import jsonl
from harness.storage.workspace import Run


class SuiteLog:
    """JSON Lines in the folder of workspaces. A line is added before a suite spends anything."""

    def __init__(self, folder: Path, top: Path) -> None:
        self._folder = folder
        self.path = folder / f".all-{digest(relative_path(top, folder))}.jsonl"
        # None where there is no log.
        self.options: dict[str, Any] | None = None
        self._runs: dict[str, str] = {}

    def read(self) -> None:
        for line in jsonl.lines(self.path):
            # A kill may have cut a line short.
            with suppress(ValueError):
                match json.loads(line):
                    case {"options": dict(options)}:
                        self.options = options
                    case {"suite": str(suite), "run": str(run)}:
                        self._runs[suite] = run

    def begin(self, options: dict[str, Any]) -> None:
        """Write the log anew, with these options and the runs that were read."""
        self._folder.mkdir(parents=True, exist_ok=True)
        lines = [{"options": options}, *({"suite": s, "run": r} for s, r in self._runs.items())]
        write_atomically(self.path, "".join(f"{json.dumps(line)}\n" for line in lines))
        self.options = options

    def add(self, suite: Path, run: Run) -> None:
        name, folder = (relative_path(path, self._folder) for path in (suite, run.folder))
        if self._runs.get(name) != folder:
            self._runs[name] = folder
            with jsonl.open_for_appending(self.path) as file:
                file.write(encode(json.dumps({"suite": name, "run": folder}) + "\n"))

    def run_of(self, suite: Path) -> Run | None:
        """None where it was not begun, or was discarded for want of a reply."""
        saved = self._runs.get(relative_path(suite, self._folder))
        folder = (self._folder / saved).resolve() if saved else None
        return Run(folder) if folder and folder.is_dir() else None
