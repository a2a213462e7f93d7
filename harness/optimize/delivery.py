"""Where a validated prompt goes: into its file, into another, or onto a branch."""

import os
import posixpath
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.core.errors import HarnessError
from harness.core.files import OwnedFile, relative_path, replace_file, write_atomically
from harness.core.suite import Suite
from harness.core.text import display_path, join_names, with_line_endings
from harness.optimize.findings import Optimization
from harness.optimize.references import editable
from harness.optimize.trial_pool import Version
from harness.storage.manifest import safe_name
from harness.suites.prompts import read_prompt, with_description


class Delivery:
    """Remembers the prompt and references as they were at the start, and writes new versions."""

    def __init__(self, suite: Suite, base: Version) -> None:
        self._base, self._references = base, editable(suite)
        self.path = suite.locate(suite.prompt_file or "")
        self._suite = suite
        self._file = OwnedFile(self.path)
        self._read = read_prompt(self.path)

    def content_with(self, text: str) -> bytes:
        """The file with a new text, and its own front matter, line endings and encoding."""
        is_description = self._suite.triggers
        whole = (
            with_description(self._read, text) if is_description else self._read.front_matter + text
        )
        return with_line_endings(whole, self._file.text).encode(self._file.encoding)

    def _contents(self, found: Optimization) -> dict[Path, bytes]:
        """The new content of each file that changes."""
        references = {self._path_of(name): text.encode() for name, text in found.files.items()}
        if references and found.prompt == self._base.text:
            return references
        return {self.path: self.content_with(found.prompt or "")} | references

    def _path_of(self, name: str) -> Path:
        # The name may be from a saved journal.
        if not self._suite.skill or name not in self._references:
            raise HarnessError(f"{name} is not one of the skill's references.", where=self.path)
        return self._suite.locate(self._suite.skill.folder) / name

    def write_copy(self, found: Optimization, path: Path) -> str:
        """Write the prompt to `path`, and any references below PATH.files. Says where they are."""
        write_atomically(path, self.content_with(found.prompt or ""))
        folder = path.with_name(f"{path.name}.files")
        for name, text in found.files.items():
            self._path_of(name)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(folder / name, text)
        return display_path(path) + (f" and {display_path(folder)}" if found.files else "")

    def names(self, found: Optimization) -> str:
        """The files that `apply` writes."""
        return join_names([*map(display_path, self._contents(found))])

    def apply(self, found: Optimization) -> None:
        """Write every edited file, or none if one has changed: they were validated together."""
        is_known = (self._suite.prompt or "") in (self._base.text, found.prompt)
        changed = [self.path] if self._file.has_changed() or not is_known else []
        before = (self._base.skill and self._base.skill.files) or {}
        for name, text in found.files.items():
            path = self._path_of(name)
            if (
                name not in before
                or not path.is_file()
                or path.read_bytes() not in (before[name].data, text.encode())
            ):
                changed.append(path)
        if changed:
            raise HarnessError(
                "the file changed while the loop ran, or since, so nothing was written.",
                where=changed[0],
                mend="Merge the new text into it by hand.",
            )
        for path, content in self._contents(found).items():
            replace_file(path, content)

    def check_out_file(self, out: Path) -> None:
        name = display_path(out)
        if out.resolve() in {self.path, *(source.resolve() for source in self._suite.sources)}:
            mend = "Name another file; --apply is what changes the prompt."
            raise HarnessError(f"{name} is part of the suite.", where="--out", mend=mend)
        if out.is_dir() or not out.resolve().parent.is_dir():
            mend = "Name a file in a folder that exists."
            raise HarnessError(f"{name} cannot be written.", where="--out", mend=mend)

    def check_repository(self) -> None:
        if not shutil.which("git"):
            raise HarnessError("git is not installed.", where="--commit")
        self._git("rev-parse", "--verify", "HEAD", mend="Commit the prompt to a repository first.")
        self._git("var", "GIT_COMMITTER_IDENT", mend="Set git's user.name and user.email.")

    def has_uncommitted_edits(self, found: Optimization) -> bool:
        """Whether the files differ from HEAD. Such edits were validated too, so are committed."""
        names = map(self._relative, {self.path, *self._contents(found)})
        return any(
            self._git("hash-object", "--", name) not in self._git("ls-tree", "HEAD", "--", name)
            for name in names
        )

    def _relative(self, path: Path) -> str:
        return relative_path(path, self.path.parent)

    def commit(self, found: Optimization) -> str:
        """One commit on a new branch from HEAD, which stays put, as do the index and work tree."""
        stamp = datetime.now(UTC).strftime("%Y%m%d-%H%M%S")
        branch = f"prompt-opt/{safe_name(self._suite.name)}-{stamp}"
        prefix = self._git("rev-parse", "--show-prefix")
        head = self._git("rev-parse", "HEAD")
        with TemporaryDirectory() as folder:
            index = os.path.join(folder, "index")
            self._git("read-tree", head, index=index)
            for path, content in ({self.path: self._file.content} | self._contents(found)).items():
                name = self._relative(path)
                listed = self._git("ls-tree", head, "--", name)
                mode = "100755" if listed.startswith("100755") else "100644"
                blob = self._git("hash-object", "-w", "--stdin", f"--path={name}", given=content)
                whole = posixpath.normpath(prefix + name)
                self._git("update-index", "--add", "--cacheinfo", mode, blob, whole, index=index)
            tree = self._git("write-tree", index=index)
        commit = self._git("commit-tree", tree, "-p", head, given=self._message(found).encode())
        self._git("branch", branch, commit)
        return branch

    def _message(self, found: Optimization) -> str:
        verb = "Shorten" if found.goal == "shorter" else "Improve"
        kept = [f"- {a.hypothesis}" for a in found.attempts if a.decision.outcome == "keep"]
        body = [found.reason, f"Models: {', '.join(found.models)}.", "", *kept]
        if self.has_uncommitted_edits(found):
            body.append("- Earlier edits of the file, which had not been committed.")
        return "\n".join([f"{verb} the prompt of {self._suite.name}", "", *body, ""])

    def _git(
        self, *words: str, given: bytes = b"", index: str | None = None, mend: str | None = None
    ) -> str:
        done = subprocess.run(
            ["git", *words],
            cwd=self.path.parent,
            env=os.environ | ({"GIT_INDEX_FILE": index} if index else {}),
            input=given,
            capture_output=True,
        )
        if done.returncode:
            said = os.fsdecode(done.stderr).strip().rpartition("\n")[2]
            raise HarnessError(f"git {words[0]} failed: {said}", where="--commit", mend=mend)
        return os.fsdecode(done.stdout).rstrip("\r\n")
