"""The files that a case gives to the model."""

import os
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.files import read_text, shown
from harness.suites.reading import Reading
from harness.suites.spots import Spot, brief

MAX_ATTACHMENT_BYTES = 10 * 2**20


class Attachments:
    def __init__(self, reading: Reading, skill_dir: Path) -> None:
        self._reading = reading
        self._skill_dir = skill_dir
        self._texts: dict[str, str] = {}

    def text(self, name: str, spot: Spot) -> str:
        if name not in self._texts:
            path = self._find(name, spot)
            try:
                text = read_text(path, MAX_ATTACHMENT_BYTES)
            except HarnessError as error:
                raise spot.error(f"{name}: {error.what}", error.mend) from None
            if "\0" in text:
                raise spot.error(f"{name} is not text.", "Only text files can go to the model.")
            self._reading.sources[path] = None
            self._texts[name] = text
        return self._texts[name]

    def _find(self, name: str, spot: Spot) -> Path:
        # Suites write these from the cases file, from the skill, or from the folder of skills.
        folders = (self._reading.folder, self._skill_dir, self._skill_dir.parent)
        paths = (spot.resolved(folder, name) for folder in folders)
        inside = [path for path in paths if path.is_relative_to(self._skill_dir)]
        if found := next(filter(os.path.isfile, inside), None):
            return found
        # Whatever lies outside, even behind a link, is never opened: it would go to a provider.
        raise spot.error(
            f"there is no file {brief(name)} inside the suite.",
            f"Put it below {shown(self._skill_dir)}{os.sep}, or take it out of files.",
        )
