"""What the readers of one suite share: its files, and the validation of each object in them."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from harness.core.errors import HarnessError, did_you_mean, nearest
from harness.core.files import relative_path
from harness.core.suite import State
from harness.documents.locations import Source, Spot, brief
from harness.documents.reading import read_document
from harness.suites.file_format import Entry

E = TypeVar("E", bound=Entry)


@dataclass
class Reading:
    # The cases file's folder, which the suite's stored paths are relative to.
    folder: Path
    # Ordered sets: the files that the suite uses, and the keys that were passed over.
    sources: dict[Path, None] = field(default_factory=dict)
    ignored: dict[str, None] = field(default_factory=dict)
    _documents: dict[Path, tuple[Any, Spot]] = field(default_factory=dict)
    _states: dict[tuple[Path, str], State] = field(default_factory=dict)

    def document(self, path: Path) -> tuple[Any, Spot]:
        if path not in self._documents:
            raw, spot = read_document(path), Spot(Source(path))
            if raw is None:
                raise spot.error("the file is empty.")
            self._documents[path] = raw, spot
            self.sources[path] = None
        return self._documents[path]

    def entry(self, kind: type[E], raw: object, spot: Spot) -> E:
        return read_entry(kind, raw, spot, self.ignored)

    def use(self, path: Path) -> str:
        """Count a file among the sources, and give its path as the suite stores it."""
        self.sources[path] = None
        return relative_path(path, self.folder)

    def state(self, raw: object, spot: Spot) -> State:
        """Records by collection, written in place or in the file that `raw` names."""
        if not isinstance(raw, str):
            return _collections(raw, spot)
        key = spot.source.path, raw
        if key not in self._states:
            self._states[key] = _collections(*self.document(spot.file(raw)))
        return self._states[key]


def _collections(raw: object, spot: Spot) -> State:
    mend = 'Write it as {"tasks": [{"id": "task-001", "title": "…"}]}.'
    if not isinstance(raw, dict):
        raise spot.error(f"expected records by collection, not {brief(raw)}.", mend)
    for name, records in raw.items():
        if not isinstance(records, list) or not all(isinstance(one, dict) for one in records):
            raise spot.at(name).error(f"expected a list of objects, not {brief(records)}.", mend)
    return raw


_WANTED = {
    "string_type": "text",
    "list_type": "a list",
    "dict_type": "an object",
    "int_type": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
}


def read_entry(kind: type[E], raw: object, spot: Spot, ignored: dict[str, None]) -> E:
    """`raw` as a `kind`. Keys that belong to someone else are added to `ignored`."""
    if not isinstance(raw, dict):
        raise spot.error(
            f"expected an object, not {brief(raw)}.", f"Its keys: {', '.join(_keys(kind))}."
        )
    known = _keys(kind)
    for key in raw:
        if key in known or key in kind.foreign:
            continue
        if mend := _mend_for(kind, key):
            raise spot.at(key).error(f"unknown key {brief(key)}.", mend)
        ignored[key] = None
    try:
        return kind.model_validate(raw)
    except ValidationError as error:
        raise _refusal(error, raw, spot) from None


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
    # Swapped letters in a short word look too unlike it for `nearest`.
    shuffled = (name for name in known if sorted(name) == sorted(key.casefold()))
    match = nearest(key, known, cutoff=0.8) or next(shuffled, None)
    return match and f"Did you mean {match}?"


def _refusal(error: ValidationError, raw: dict[str, Any], spot: Spot) -> HarnessError:
    fault = error.errors(include_url=False)[0]
    place, value = fault["loc"], fault["input"]
    if fault["type"] == "missing":
        found = ", ".join(raw) or "none"
        return spot.error(f"{place[-1]} is missing.", f"Add it. The keys here: {found}.")
    if wanted := _WANTED.get(fault["type"]):
        mend = "Put it in quotes." if wanted == "text" and value is not None else f"Give {wanted}."
        return spot.at(*place).error(f"expected {wanted}, not {brief(value)}.", mend)
    if fault["type"].endswith("too_short"):
        return spot.at(*place).error("it is empty.", "Fill it in.")
    return spot.at(*place).error(f"{fault['msg'].replace('Input', 'it')}, not {brief(value)}.")
