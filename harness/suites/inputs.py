"""A case's `files`: sent with its first message, or put in its working folder."""

import os
import posixpath
from pathlib import Path

from harness.core.disk import entries_below, read_file, read_folder
from harness.core.errors import HarnessError
from harness.core.files import encode, read_text
from harness.core.folder import File, Files, is_within, placed
from harness.core.suite import Suite
from harness.core.text import display_path
from harness.documents.locations import Location, quote_value
from harness.suites.context import LoadContext
from harness.suites.file_format import InlineFileEntry

MAX_INPUT_BYTES = 10 * 2**20
MAX_INPUT_FILES = 2000


class InputReader:
    """Reads each file or folder once, however many cases name it."""

    def __init__(self, suite: Suite, context: LoadContext) -> None:
        self._suite, self._context = suite, context
        self._tops = list(dict.fromkeys([suite.own_dir, suite.skill_dir]))
        self._read: dict[tuple[str, bool], tuple[dict[str, str], Files]] = {}
        self.paths: set[Path] = set()

    def read(
        self, raw: object, location: Location, has_folder: bool, errors: list[HarnessError]
    ) -> tuple[dict[str, str], Files]:
        """The text files by the names that the case gives them, and its working folder."""
        texts: dict[str, str] = {}
        folder: Files = {}
        for item, at in location.each(raw):
            try:
                text, files = self._item(item, at, has_folder)
                _refuse_clash(folder, files, at)
            except HarnessError as error:
                errors.append(error)
                continue
            texts |= text
            folder |= files if has_folder else {}
        return texts, folder

    def _item(self, raw: object, at: Location, has_folder: bool) -> tuple[dict[str, str], Files]:
        if isinstance(raw, dict):
            entry = self._context.entry(InlineFileEntry, raw, at)
            if entry.content is not None:
                file = File.of(encode(entry.content))
                return {entry.path: entry.content}, {_place(entry.path, at): file}
            raw = entry.path
        if type(raw) not in (str, int, float):
            raise at.error(f"{quote_value(raw)} is not a file.", "Give a path, or {path, content}.")
        if (key := (str(raw), has_folder)) not in self._read:
            path = self._find(key[0], at, has_folder)
            try:
                self._read[key] = self._contents(key[0], path, at, has_folder)
            except OSError as error:
                raise at.error(f"{raw} cannot be read ({error.strerror}).") from None
        return self._read[key]

    def _contents(
        self, name: str, path: Path, at: Location, has_folder: bool
    ) -> tuple[dict[str, str], Files]:
        if has_folder:
            self._check(name, path, at)
        paths = [p for p in entries_below(path) if not p.is_symlink()] if path.is_dir() else [path]
        self._context.sources |= dict.fromkeys(paths)
        self.paths.update(paths)
        if path.is_dir():
            return {}, placed(read_folder(path), _place(name, at)) or {_place(name, at): File()}
        files = {_place(name, at): read_file(path)} if has_folder else {}
        try:
            text = read_text(path, MAX_INPUT_BYTES)
            if "\0" in text:
                raise HarnessError("it is not text.", mend="Only a working folder can hold it.")
        except HarnessError as error:
            if not has_folder:
                raise at.error(f"{name}: {error.what}", error.mend) from None
            return {}, files
        return {name: text}, files

    def _check(self, name: str, path: Path, at: Location) -> None:
        suite = self._suite
        private = [*filter(None, [suite.path]), *map(suite.locate, suite.graders)]
        if any(one.resolve().is_relative_to(path) for one in private):
            mend = "Keep the inputs apart, as in evals/files/."
            raise at.error(f"{name} would show the model what is expected of it.", mend)
        sizes = [one.lstat().st_size for one in (entries_below(path) if path.is_dir() else [path])]
        if sum(sizes) > MAX_INPUT_BYTES or len(sizes) > MAX_INPUT_FILES:
            limit = f"{MAX_INPUT_BYTES // 2**20} MB and {MAX_INPUT_FILES:,} files"
            raise at.error(f"{name} is over the limit of {limit}.", "Give a smaller sample.")

    def _find(self, name: str, at: Location, may_be_folder: bool) -> Path:
        # Suites write these from the cases file, the skill or any folder above it.
        here = self._context.folder
        folders = [here, *self._tops, *(above for top in self._tops for above in top.parents)]
        places = [(folder, name) for folder in (*folders, here / "files", here / "fixtures")]
        # The skill's folder had another name where the suite was written.
        places += [(here, name.partition("/evals/")[2])] if "/evals/" in name else []
        paths = (at.resolved(*place) for place in places)
        inside = (path for path in paths if any(map(path.is_relative_to, self._tops)))
        for path in inside:
            if os.path.isfile(path) or (may_be_folder and os.path.isdir(path)):
                return path
        # Whatever lies outside, even behind a link, is never opened: it would go to a provider.
        raise at.error(
            f"there is no file {quote_value(name)} inside the suite.",
            f"Put it below {display_path(self._tops[0])}{os.sep}, or take it out of files.",
        )


def _place(name: str, at: Location) -> str:
    """Its path in the working folder: as it is written, less any leading `/` and `..`."""
    path = posixpath.normpath("/" + name.replace("\\", "/")).lstrip("/")
    if not path or not path.isprintable():
        raise at.error(f"{quote_value(name)} is not a usable name.", "Give a relative path.")
    return path


def _refuse_clash(folder: Files, added: Files, at: Location) -> None:
    for name, file in added.items():
        nested = (o for o in folder if o != name and (is_within(o, name) or is_within(name, o)))
        if folder.get(name, file) != file or any(nested):
            raise at.error(f"two entries of files both need the path {name}.", "Rename one.")
