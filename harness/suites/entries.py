"""Validate one object of a file, telling slips of the pen from other people's keys."""

from functools import cache
from typing import Any, TypeVar

from pydantic import ValidationError

from harness.core.errors import HarnessError, did_you_mean, nearest
from harness.suites.spelling import Entry
from harness.suites.spots import Spot, brief

E = TypeVar("E", bound=Entry)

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
