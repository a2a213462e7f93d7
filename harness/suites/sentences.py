"""Assertions, from the ways that people write them down."""

import re
from typing import Any

from harness.core.errors import HarnessError
from harness.core.files import to_json
from harness.core.lazy_regex import lazy_regex
from harness.documents.locations import Location, items_of, quote_value
from harness.suites.criteria import CODE_KEYS, is_denying, rubric_of
from harness.suites.file_format import CaseEntry, SharedEntry
from harness.suites.typed_assertions import TYPES, listed_sentence, typed_sentence

# Keys that only label an assertion. Any other might change its meaning: negate, count, command.
_LABELS = frozenset(("text", "description", "id", "name", "note", "notes", "comment")).union(
    ("category", "tags", "tier", "dimension", "trap", "weight", "severity", "priority")
)
# Some suites say beside the prose what evidence to look for. It stays with it, for a judge.
_HINT = "check"
# YAML reads an unquoted `judge: a rubric` as an object.
_PREFIX = lazy_regex(r"(in turn \d+,? *)?(judge|python)", re.IGNORECASE)


def read_sentences(
    entry: SharedEntry, location: Location, criteria: dict[str, list[Any]] | None = None
) -> tuple[list[str], list[HarnessError]]:
    """The sentences, and an error for each item that is not one.

    A skill's case has `criteria`, even if empty, and its unknown objects go to a judge.
    """
    sentences, errors = [], []
    written = {"expectations": entry.expectations}
    # Some suites give the same list under both names, for two runners.
    if entry.assertions not in (None, entry.expectations):
        written["assertions"] = entry.assertions
    if isinstance(entry, CaseEntry) and (behavior := entry.expected_behavior) is not None:
        has_others = any(value not in (None, []) for value in written.values())
        # One text beside other sentences only describes the case.
        if not (has_others and isinstance(behavior, str)):
            written["expected_behavior"] = behavior
    for key, value in written.items():
        for index, raw in enumerate(items_of(value)):
            if sentence := sentence_of(raw) or _for_a_judge(raw, criteria):
                sentences.append(sentence)
            else:
                errors.append(location.item(value, index, key).error(*_explain(raw)))
    for key, items in (criteria or {}).items():
        for raw in items:
            is_exact = isinstance(raw, dict) and "type" in raw and not is_denying(key)
            if sentence := (sentence_of(raw) if is_exact else None) or rubric_of(raw, key):
                sentences.append(sentence)
            else:
                errors.append(location.at(key).error(*_explain(raw)))
    return sentences, errors


def _for_a_judge(raw: object, criteria: dict[str, list[Any]] | None) -> str | None:
    # One key with a space in it is a sentence that YAML has split at a colon.
    is_object = isinstance(raw, dict) and not any(" " in str(key) for key in raw)
    return rubric_of(raw) if is_object and criteria is not None else None


def written_sentences(
    expectations: object, assertions: object, location: Location
) -> list[tuple[object, Location]]:
    """Each item under either of the two keys, as written, with its location."""
    return location.each(expectations, "expectations") + location.each(assertions, "assertions")


def sentence_of(raw: object) -> str | None:
    """The sentence that an item stands for, or None where it is not one."""
    if isinstance(raw, str):
        return raw.strip()
    if not isinstance(raw, dict):
        return None
    if len(raw) == 1:
        [(key, value)] = raw.items()
        if _PREFIX.fullmatch(key) and isinstance(value, str):
            return f"{key}: {value.strip()}"
    raw = {key: value for key, value in raw.items() if not str(key).startswith("_")}
    kind = raw.get("type")
    if isinstance(raw.get(_HINT), dict) and raw.keys() - _LABELS == {_HINT}:
        return listed_sentence(raw[_HINT])
    if isinstance(kind, str) and raw.keys() - _LABELS == {"type"} and kind not in TYPES:
        if kind.lower() in ("not", "negate"):
            return None
        # With nothing for a kind of check to work on, it only labels the text. But one such as
        # `forbidden` may turn it round, which a judge can weigh.
        del raw["type"]
        raw |= {_HINT: kind} if is_denying(kind) else {}
    elif isinstance(kind, str) and kind in TYPES:
        return typed_sentence(raw, _LABELS)
    text = raw.get("text") or raw.get("description")
    # One word beside a description is only the assertion's name.
    if isinstance(text, str) and len(text.split()) == 1:
        text = raw.get("description") or text
    if not text and _HINT in raw:
        text = raw.pop("signal", None)
    if not isinstance(text, str) or not text.strip():
        return None
    others = {key: value for key, value in raw.items() if key not in _LABELS}
    if isinstance(others.get(_HINT), str) and not others.keys() & CODE_KEYS:
        # With its underscores, a kind of check would be taken for a tool's name.
        kind = others.pop(_HINT).replace("_", " ")
        hints = "".join(f"; {key}: {to_json(value)}" for key, value in others.items())
        return f"{text.strip()} (check: {kind}{hints})"
    return None if others else text.strip()


def _explain(raw: object) -> tuple[str, str]:
    """Why an item is not a sentence, and how to fix it."""
    quoted = quote_value(raw)
    if not isinstance(raw, dict):
        return f"{quoted} is not a sentence.", "See harness check --forms."
    others = [key for key in raw if key not in _LABELS]
    if len(raw) == 1 and others and " " in others[0]:
        what = f"the colon made this sentence an object: {quoted}."
        return what, "Put quotes around the whole sentence."
    if isinstance(raw.get("type"), str) and raw["type"] in TYPES:
        what = f"this {raw['type']} assertion lacks a key, or has one that is not known: {quoted}."
        return what, "See the keys in docs/reference/skills.md, or say it in one sentence."
    because = f" It has {', '.join(others)}, which may change its meaning." if others else ""
    what = f"this assertion object is not understood: {quoted}.{because}"
    return what, "Say all of it in one sentence; see harness check --forms."
