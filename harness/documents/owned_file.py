"""A person's own file, which is edited only as they would have saved it."""

import json
from pathlib import Path

from harness.core.files import write_atomically


class OwnedFile:
    """Remembers the file as it was when the work began."""

    def __init__(self, path: Path) -> None:
        self._target = path.resolve()
        self.content = self._target.read_bytes()
        self.encoding = json.detect_encoding(self.content)
        # With its own line endings, unlike read_text's.
        self.text = self.content.decode(self.encoding)

    def has_changed(self) -> bool:
        return not self._target.is_file() or self._target.read_bytes() != self.content

    def replace(self, content: bytes) -> None:
        """A link stays a link, and the mode stays."""
        mode = self._target.stat().st_mode
        write_atomically(self._target, content)
        self._target.chmod(mode)
