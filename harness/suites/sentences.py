"""Assertions, from the ways that people write them down."""

import re

from harness.core.errors import HarnessError
from harness.core.files import to_json
from harness.documents.locations import Location, quote_value
from harness.suites.file_format import CaseEntry, SharedEntry

# Keys that only label an assertion. Any other might change its meaning: negate, count, command.
_LABELS = frozenset(
    ("text", "description", "id", "name", "note", "notes", "comment", "category", "tags")
)
# Some suites say beside the prose what evidence to look for. It stays with it, for a judge.
_HINTS = frozenset(("check", "signals"))
# YAML reads an unquoted `judge: a rubric` as an object.
_PREFIX = re.compile(r"(in turn \d+,? *)?(judge|python)", re.IGNORECASE)


def read_sentences(entry: SharedEntry, location: Location) -> tuple[list[str], list[HarnessError]]:
    """The sentences, and an error for each item that is not one."""
    sentences, errors = [], []
    written = written_sentences(entry.expectations, entry.assertions, location)
    # One text beside other sentences only describes the case.
    if isinstance(entry, CaseEntry) and not (written and isinstance(entry.expected_behavior, str)):
        written += location.at("expected_behavior").each(entry.expected_behavior)
    for raw, at in written:
        if sentence := sentence_of(raw):
            sentences.append(sentence)
        else:
            errors.append(at.error(*_explain(raw)))
    return sentences, errors


def written_sentences(
    expectations: object, assertions: object, location: Location
) -> list[tuple[object, Location]]:
    """Each item under either of the two keys, as written, with its location."""
    items = location.at("expectations").each(expectations)
    return items + location.at("assertions").each(assertions)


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
    text = raw.get("text") or raw.get("description")
    if not isinstance(text, str) or not text.strip():
        return None
    others = {key: value for key, value in raw.items() if key not in _LABELS}
    if others.keys() == _HINTS:
        # With its underscores, a kind of check would be taken for a tool's name.
        kind = str(others["check"]).replace("_", " ")
        return f"{text.strip()} (check: {kind}; signals: {to_json(others['signals'])})"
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
    because = f" It has {', '.join(others)}, which may change its meaning." if others else ""
    what = f"this assertion object is not understood: {quoted}.{because}"
    return what, "Say all of it in one sentence; see harness check --forms."
