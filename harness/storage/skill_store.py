"""The skill's files as each run had them, so that a later edit in place can be judged.

workspaces/<skill>/.skill-files/
  <the skill's digest>.json    each file's name, hash and mode
  <hash>                       one file's content, which all versions of the skill share
"""

import json
from hashlib import sha256
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.files import to_json, write_atomically
from harness.core.folder import File, Skill
from harness.storage.manifest import safe_name


class SkillStore:
    """A workspace's content-addressed store."""

    def __init__(self, workspace: Path) -> None:
        self.folder = workspace / ".skill-files"

    def _index_of(self, skill: Skill) -> Path:
        return self.folder / f"{safe_name(skill.digest)}.json"

    def save(self, skill: Skill | None) -> None:
        if not skill or not skill.files or self._index_of(skill).exists():
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        index = {}
        for name, file in skill.files.items():
            hashed = sha256(data := file.data).hexdigest()
            index[name] = [hashed, file.executable]
            if not (self.folder / hashed).exists():
                write_atomically(self.folder / hashed, data)
        # Last, so that there is no index without its files.
        write_atomically(self._index_of(skill), to_json(index))

    def restore(self, skill: Skill | None, today: Skill | None) -> Skill | None:
        """A skill that was read from a saved record, with its files again."""
        if not skill or skill.files is not None:
            return skill
        if today and today.digest == skill.digest:
            return today
        try:
            index = json.loads(self._index_of(skill).read_bytes()) if skill.names else {}
            files = {
                name: File.of((self.folder / safe_name(hashed)).read_bytes(), executable)
                for name, (hashed, executable) in dict(index).items()
            }
            if (whole := skill.with_files(files)).digest == skill.digest:
                return whole
        except (OSError, ValueError, TypeError):
            pass
        raise HarnessError(
            "the skill's files as they were then are missing or damaged.",
            where=self.folder,
            mend="Undo the edit and run the suite again, or give --prompt an edited copy.",
        )
