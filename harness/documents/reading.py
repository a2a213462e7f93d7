"""JSON and YAML files as plain JSON data, with errors that name the line."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from harness.core.errors import HarnessError
from harness.core.files import read_text
from harness.core.lazy_regex import lazy_regex
from harness.core.text import display_path
from harness.jsondata.values import check_depth, too_deep

# The keys and indexes that lead from the top of a document to one value.
DocumentPath = tuple[str | int, ...]

MAX_DOCUMENT_BYTES = 64 * 2**20

_OTHER_FORMATS = {
    ".py": "Python",
    ".js": "JavaScript",
    ".ts": "TypeScript",
    ".sh": "a shell script",
    ".md": "Markdown",
    ".txt": "plain text",
    ".toml": "TOML",
    ".csv": "CSV",
    ".xml": "XML",
    ".html": "HTML",
}
_JSON_TOKEN = lazy_regex(r'"(?:[^"\\]|\\.)*+"|[{}\[\]]|[^\s{}\[\],:"]+')


def read_document(path: Path) -> Any:
    """Parse a file as YAML or JSON, as its suffix says."""
    text = read_text(path, MAX_DOCUMENT_BYTES)
    if text.lstrip().startswith("```"):
        mend = "Remove the ``` lines."
        raise HarnessError("the file is inside a Markdown fence.", where=path, mend=mend)
    parse = parse_yaml if is_yaml(path) else _parse_json
    return parse(text, display_path(path))


def parse_yaml(text: str, where: str) -> Any:
    """YAML text as JSON data. Errors name the file as `where`."""
    from harness.documents.yaml_data import YamlReader

    reader = YamlReader(where)
    document = reader.read(text)
    if not reader.aliased:
        return document
    check_depth(document, where)
    # Each alias gets a copy, so that changing one record never changes another.
    return json.loads(json.dumps(document))


def lines_of(path: Path) -> dict[DocumentPath, int]:
    """The line of each value in a file that read_document accepts. Slow: for messages only."""
    text = read_text(path, MAX_DOCUMENT_BYTES)
    if not is_yaml(path):
        return {place: line for place, line, _ in _json_values(text)}
    from harness.documents.yaml_data import YamlReader

    lines: dict[DocumentPath, int] = {}
    YamlReader(display_path(path), lines).read(text)
    return lines


def json_spans(text: str) -> dict[DocumentPath, tuple[int, int]]:
    """Where the first token of each value starts and ends, in valid JSON."""
    return {place: match.span() for place, _, match in _json_values(text)}


def is_yaml(path: Path) -> bool:
    """Whether the suffix says YAML. Any other file is read as JSON."""
    return path.suffix.lower() in (".yaml", ".yml")


def other_format(path: Path) -> str | None:
    """What the suffix says that a file is, where that is neither JSON nor YAML."""
    return _OTHER_FORMATS.get(path.suffix.lower())


class _LooseJson(Exception):
    """A repeated key or a NaN, both of which Python's parser would let by."""


def _parse_json(text: str, where: str) -> Any:
    try:
        document = json.loads(text, object_pairs_hook=_unique, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        if kind := other_format(Path(where)):
            mend = "A JSON or YAML file is wanted here."
            raise HarnessError(f"this is {kind}.", where=where, mend=mend) from None
        raise HarnessError(
            f"this is not valid JSON: {error.msg.removesuffix(' at').lower()}.",
            where=f"{where}:{error.lineno}:{error.colno}",
            mend=json_mend(error),
        ) from None
    except _LooseJson:
        raise next(_loose_errors(text, where)) from None
    except RecursionError:
        raise too_deep(where) from None
    except ValueError:
        raise HarnessError("a number is too long.", where=where, mend="Put it in quotes.") from None
    check_depth(document, where)
    return document


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise _LooseJson
    return members


def _refuse_constant(_: str) -> NoReturn:
    raise _LooseJson


def json_mend(error: json.JSONDecodeError) -> str:
    """What to do about the usual causes of this error."""
    rest = error.doc[error.pos :]
    if not error.doc.strip():
        return "The file is empty."
    if rest.startswith("```"):
        return "Remove the ``` lines."
    if not rest.strip() or error.msg.startswith("Unterminated"):
        return "The file ends early: close every [ and {."
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments: remove this one, or use a .yaml file."
    if error.doc[: error.pos + 1].rstrip("]}").rstrip().endswith(","):
        return "Remove the comma after the last item."
    if rest.startswith(("'", "‘", "“", "”")):
        return 'Use straight double quotes (").'
    if error.msg == "Extra data":
        return "A file holds one value: put several in a list, between [ and ]."
    return "Look for a missing comma, quote or bracket just before this place."


def _loose_errors(text: str, where: str) -> Iterator[HarnessError]:
    seen: dict[DocumentPath, int] = {}
    for place, line, match in _json_values(text):
        token = match[0]
        if place in seen:
            yield HarnessError(
                f"the key {place[-1]} is given twice, here and on line {seen[place]}.",
                where=f"{where}:{line}",
                mend="Keep one of them.",
            )
        if token.startswith(("NaN", "Infinity", "-Infinity")):
            yield HarnessError(
                f"{token} is not valid JSON.", where=f"{where}:{line}", mend="Use null or a number."
            )
        seen[place] = line


def _json_values(text: str) -> Iterator[tuple[DocumentPath, int, re.Match[str]]]:
    """The place, line and first token of each value."""
    # For each open list, the index of its last item; for each open object, its key or None.
    path: list[Any] = []
    line, position = 1, 0
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        line += text.count("\n", position, match.start())
        position = match.start()
        if token in ("]", "}"):
            path.pop()
        elif path and path[-1] is None:
            path[-1] = json.loads(token)
            continue
        else:
            if path and isinstance(path[-1], int):
                path[-1] += 1
            yield tuple(path), line, match
        if token in ("[", "{"):
            path.append(-1 if token == "[" else None)
        elif path and isinstance(path[-1], str):
            path[-1] = None
