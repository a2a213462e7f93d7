"""Where a validated prompt goes: into its file, into another, or onto a branch."""

import os
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.core.errors import HarnessError
from harness.core.files import OwnedFile, replace_file
from harness.core.suite import Suite
from harness.core.text import display_path
from harness.optimize.findings import Optimization
from harness.storage.manifest import safe_name
from harness.suites.prompts import read_prompt, with_description


class Delivery:
    """Remembers the prompt's file as it was at the start, and writes new versions of it."""

    def __init__(self, suite: Suite) -> None:
        self.path = suite.locate(suite.prompt_file or "")
        self._suite = suite
        self._file = OwnedFile(self.path)
        self._read = read_prompt(self.path)

    def content_with(self, text: str) -> bytes:
        """The file with a new text, and its own front matter, line endings and encoding."""
        old = self._file.text
        newline = "\r\n" if old.count("\r\n") * 2 > old.count("\n") else "\n"
        is_description = self._suite.triggers
        whole = (
            with_description(self._read, text) if is_description else self._read.front_matter + text
        )
        return whole.replace("\n", newline).encode(self._file.encoding)

    def apply(self, text: str) -> None:
        if self._file.has_changed():
            raise HarnessError(
                "the file changed while the loop ran, so it was left alone.",
                where=self.path,
                mend="Merge the new prompt into it by hand.",
            )
        replace_file(self.path, self.content_with(text))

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

    def has_uncommitted_edits(self) -> bool:
        """They were validated with the rest of the prompt, so a commit cannot leave them out."""
        name = self.path.name
        blob = self._git("hash-object", "--stdin", f"--path={name}", given=self._file.content)
        return blob not in self._git("ls-tree", "HEAD", "--", name)

    def commit(self, found: Optimization) -> str:
        """One commit on a new branch from HEAD, which stays put, as do the index and work tree."""
        stamp = datetime.now(UTC).strftime("%Y%m%d-%H%M%S")
        branch = f"prompt-opt/{safe_name(self._suite.name)}-{stamp}"
        name = self._git("rev-parse", "--show-prefix") + self.path.name
        head = self._git("rev-parse", "HEAD")
        listed = self._git("ls-tree", head, "--", self.path.name)
        mode = "100755" if listed.startswith("100755") else "100644"
        content = self.content_with(found.prompt or "")
        blob = self._git("hash-object", "-w", "--stdin", f"--path={self.path.name}", given=content)
        with TemporaryDirectory() as folder:
            index = os.path.join(folder, "index")
            self._git("read-tree", head, index=index)
            self._git("update-index", "--add", "--cacheinfo", mode, blob, name, index=index)
            tree = self._git("write-tree", index=index)
        commit = self._git("commit-tree", tree, "-p", head, given=self._message(found).encode())
        self._git("branch", branch, commit)
        return branch

    def _message(self, found: Optimization) -> str:
        verb = "Shorten" if found.goal == "shorter" else "Improve"
        kept = [f"- {a.hypothesis}" for a in found.attempts if a.decision.outcome == "keep"]
        body = [found.reason, f"Models: {', '.join(found.models)}.", "", *kept]
        if self.has_uncommitted_edits():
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
