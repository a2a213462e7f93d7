"""What the readers of one suite share: its files, and the validation of each object in them."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from harness.core.errors import HarnessError, did_you_mean, nearest
from harness.core.files import relative_path
from harness.core.suite import State
from harness.documents.locations import Location, SourceFile, quote_value
from harness.documents.reading import read_document
from harness.suites.file_format import Entry

E = TypeVar("E", bound=Entry)


@dataclass
class LoadContext:
    """The files of the suite that is being loaded, each parsed once."""

    # The cases file's folder, which the suite's stored paths are relative to.
    folder: Path
    may_run_code: bool = False
    # Ordered sets: the files that the suite uses, and each file's keys that were passed over.
    sources: dict[Path, None] = field(default_factory=dict)
    ignored: dict[Path, dict[str, None]] = field(default_factory=dict)
    _documents: dict[Path, tuple[Any, Location]] = field(default_factory=dict)
    _states: dict[tuple[Path, str], State] = field(default_factory=dict)

    def document(self, path: Path) -> tuple[Any, Location]:
        if path not in self._documents:
            raw, location = read_document(path), Location(SourceFile(path))
            if raw is None:
                raise location.error("the file is empty.")
            self._documents[path] = raw, location
            self.sources[path] = None
        return self._documents[path]

    def entry(self, kind: type[E], raw: object, location: Location) -> E:
        """Validate `raw` as a `kind`. Keys that are meant for other programs go into `ignored`."""
        if not isinstance(raw, dict):
            mend = f"Its keys: {', '.join(_keys(kind))}."
            raise location.error(f"expected an object, not {quote_value(raw)}.", mend)
        try:
            return kind.model_validate(self._respelled(kind, raw, location))
        except ValidationError as error:
            raise _explain(error, raw, location) from None

    def _respelled(self, kind: type[E], raw: dict[str, Any], location: Location) -> dict[str, Any]:
        """With our names for its keys. Raises for a key that is a mistake."""
        known, spellings = _keys(kind), kind.spellings
        if raw.keys() <= known.keys() and spellings.keys().isdisjoint(raw):
            return raw
        used = {key: other for other, key in spellings.items() if other in raw and key not in raw}
        for key in raw:
            if key in known or key in kind.foreign or key in used.values():
                continue
            if key not in spellings and (advice := _mend_for(kind, key)):
                raise location.at(key).error(f"unknown key {quote_value(key)}.", advice)
            self.ignored.setdefault(location.source.path, {})[key] = None
        return {key: raw[other] for key, other in used.items()} | raw

    def use(self, path: Path) -> str:
        """Count a file among the sources, and give its path as the suite stores it."""
        self.sources[path] = None
        return relative_path(path, self.folder)

    def state(self, raw: object, location: Location) -> State:
        """Records by collection, written in place or in the file that `raw` names."""
        if not isinstance(raw, str):
            return _collections(raw, location)
        key = location.source.path, raw
        if key not in self._states:
            self._states[key] = _collections(*self.document(location.file(raw)))
        return self._states[key]


def _collections(raw: object, location: Location) -> State:
    mend = 'Write it as {"tasks": [{"id": "task-001", "title": "…"}]}.'
    if not isinstance(raw, dict):
        raise location.error(f"expected records by collection, not {quote_value(raw)}.", mend)
    for name, records in raw.items():
        if not isinstance(records, list) or not all(isinstance(one, dict) for one in records):
            raise location.at(name).error(
                f"expected a list of objects, not {quote_value(records)}.", mend
            )
    return raw


_NEVER_SUGGESTED = (
    *("cases", "input", "commands", "question"),
    *("expected_behavior", "expected_skill", "vars"),
)
_WANTED = {
    "string_type": "text",
    "list_type": "a list",
    "dict_type": "an object",
    "int_type": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
}


@cache
def _keys(kind: type[Entry]) -> dict[str, None]:
    return dict.fromkeys(field.alias or name for name, field in kind.model_fields.items())


@cache
def _mend_for(kind: type[Entry], key: str) -> str | None:
    """How to mend an unknown key, or None where it is not meant for us."""
    known = _keys(kind)
    if kind.model_config.get("extra") == "forbid":
        return did_you_mean(key, known)
    if key in kind.mistakes:
        return kind.mistakes[key]
    # Other programs have keys that look like these, and mean something else.
    known = {name: None for name in known if name not in _NEVER_SUGGESTED}
    # Swapped letters in a short word look too unlike it for `nearest`.
    shuffled = (name for name in known if sorted(name) == sorted(key.casefold()))
    match = nearest(key, known, cutoff=0.8) or next(shuffled, None)
    # `expected_route` has a word of its own, and is no misspelling of `expected_output`.
    if match and "_" in key and "_" in match:
        first, last = match.rsplit("_", 1)
        if key.rpartition("_")[0] == first and not nearest(
            key.rpartition("_")[2], [last], cutoff=0.7
        ):
            return None
    return match and f"Did you mean {match}?"


def _explain(error: ValidationError, raw: dict[str, Any], location: Location) -> HarnessError:
    first = error.errors(include_url=False)[0]
    at, value = location.at(*first["loc"]), first["input"]
    if first["type"] == "missing":
        found = ", ".join(raw) or "none"
        return location.error(f"{at.place[-1]} is missing.", f"Add it. The keys here: {found}.")
    if wanted := _WANTED.get(first["type"]):
        mend = "Put it in quotes." if wanted == "text" and value is not None else f"Give {wanted}."
        return at.error(f"expected {wanted}, not {quote_value(value)}.", mend)
    if first["type"].endswith("too_short"):
        return at.error("it is empty.", "Fill it in.")
    return at.error(f"{first['msg'].replace('Input', 'it')}, not {quote_value(value)}.")
