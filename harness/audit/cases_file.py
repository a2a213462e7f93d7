"""Replace sentences in a cases file or add cases, and leave every other character as it is."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from difflib import unified_diff
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from harness.core.errors import HarnessError
from harness.core.files import OwnedFile, replace_file
from harness.core.suite import Suite
from harness.core.text import display_path
from harness.documents.reading import DocumentPath, is_yaml, json_spans, parse_yaml, read_document
from harness.documents.yaml_data import dump_yaml, one_line_scalar
from harness.suites.file_format import cases_key
from harness.suites.loading import load_suite

JUDGE = "judge: "


class TextSpan(NamedTuple):
    """Where a value stands in the file's text, as character offsets."""

    start: int
    end: int
    # In JSON, or between YAML's brackets, where text needs quotes.
    is_flow: bool = True


class CasesFile:
    """Edits items in place. An item is a sentence as written: a string, or an object with one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = OwnedFile(path)
        self.data = read_document(path)
        self._text = self._file.text
        self._is_yaml = is_yaml(path)
        self._line_end = "\n" if "\n" in self._text else "\r"
        self._escapes = self._text.isascii() and "\\u" in self._text
        self._spans = (
            _yaml_spans(self._text, display_path(path))
            if self._is_yaml
            else {place: TextSpan(*span) for place, span in json_spans(self._text).items()}
        )

    def span(self, item: DocumentPath) -> TextSpan:
        """Where the item's text is. Cases that share a list through a YAML alias share these."""
        return self._spans[self._text_place(item)]

    def has_anchor(self, item: DocumentPath) -> bool:
        """Then it may stand for other things too, which an edit would change with it."""
        return any(self._text[span.start] in "&!" for span in (self._spans[item], self.span(item)))

    def edited(self, changes: Mapping[DocumentPath, Sequence[str]]) -> str:
        """Each item takes the last of its sentences, and the others go in before it."""
        edits = {edit for item, new in changes.items() for edit in self._edits(item, new)}
        parts, position = [], 0
        for start, end, replacement in sorted(edits):
            parts += [self._text[position:start], replacement]
            position = end
        text = "".join(parts) + self._text[position:]
        if self._read(text) != self._expected(changes):
            raise self._unsafe("the edit would change more than its sentences")
        return text

    def with_cases(self, cases: Sequence[Mapping[str, Any]]) -> str:
        """The text with these cases after the last one, laid out as that one is."""
        place = () if isinstance(self.data, list) else (cases_key(self.data),)
        if not isinstance(written := _at(self.data, place), list):
            raise self._unsafe("its cases are not a list")
        last = self._spans[(*place, len(written) - 1)]
        if last.is_flow:
            position, added = self._flow_items(last, cases)
        else:
            position, added = self._block_items(self._spans[place], last, cases)
        newline = "\r\n" if "\r\n" in self._text else "\r" if "\r" in self._text else "\n"
        text = self._text[:position] + added.replace("\n", newline) + self._text[position:]
        expected = deepcopy(self.data)
        _at(expected, place).extend(cases)
        if self._read(text) != _trimmed(expected):
            raise self._unsafe("adding to it would change what it holds")
        return text

    def _lead(self, position: int) -> str:
        """What stands on the line before this position."""
        return self._text[self._text.rfind(self._line_end, 0, position) + 1 : position]

    def _flow_items(self, last: TextSpan, cases: Sequence[Any]) -> tuple[int, str]:
        start = last.start
        end = last.end if self._is_yaml else json.JSONDecoder().raw_decode(self._text, start)[1]
        lead = self._lead(start)
        margin = lead[: len(lead) - len(lead.lstrip())]
        inner = re.search(r"[\r\n]([ \t]*)\S", self._text[start:end])
        indent = inner and (inner[1].removeprefix(margin) or "  ")
        escapes = self._escapes and not self._is_yaml
        gap = " " if lead.strip() else "\n"
        items = (gap + json.dumps(case, indent=indent, ensure_ascii=escapes) for case in cases)
        return end, "".join(f",{item}" for item in items).replace("\n", f"\n{margin}")

    def _block_items(
        self, whole: TextSpan, last: TextSpan, cases: Sequence[Any]
    ) -> tuple[int, str]:
        source = self._lead(whole.start) + self._text[whole.start : whole.end]
        margin = re.findall(r"(?:^|[\r\n])( *)-\s", source)[0]
        # The parser ends a block at the next key, past any comments that belong to that.
        lines = self._text[: whole.end].splitlines(keepends=True)
        while re.fullmatch(rf"\s*| {{0,{len(margin)}}}#.*\s*", lines[-1]):
            lines.pop()
        above = self._text[: last.start - len(self._lead(last.start))]
        gap = "\n" if re.search(r"\n\r?\n( *#.*\n)*\Z", above) else ""
        items = (gap + re.sub(r"(?m)^(?=.)", margin, dump_yaml([case])) for case in cases)
        return sum(map(len, lines)), ("" if lines[-1][-1] in "\r\n" else "\n") + "".join(items)

    def diff(self, text: str) -> list[str]:
        old, new = (re.split(r"\r\n?|\n", one.rstrip("\r\n")) for one in (self._text, text))
        name = display_path(self.path)
        return list(unified_diff(old, new, name, name, n=1, lineterm=""))

    def write(self, text: str, before: Suite) -> None:
        """Save a text in which only sentences have changed."""
        if _without_sentences(self.loaded(text)) != _without_sentences(before):
            raise self._unsafe("the suite would not load as it did")
        self.save(text)

    def loaded(self, text: str) -> Suite:
        """The suite that the file would hold with this text."""
        # Beside the file, so that the paths in it lead to the same places.
        draft = self.path.with_name(f".{self.path.stem}.{os.getpid()}{self.path.suffix}")
        try:
            draft.write_bytes(text.encode(self._file.encoding))
            return load_suite(draft)
        finally:
            draft.unlink(missing_ok=True)

    def save(self, text: str) -> None:
        if self._file.has_changed():
            raise self._unsafe("it has changed since it was read")
        replace_file(self.path, text.encode(self._file.encoding))

    def _unsafe(self, why: str) -> HarnessError:
        mend = "Run the command again, or edit the file by hand."
        return HarnessError(f"{why}, so it was left alone.", where=self.path, mend=mend)

    def _text_place(self, item: DocumentPath) -> DocumentPath:
        raw = _at(self.data, item)
        if isinstance(raw, str):
            return item
        return (*item, "text" if raw.get("text") else "description")

    def written(self, item: DocumentPath) -> str:
        return str(_at(self.data, self._text_place(item)))

    def _edits(self, item: DocumentPath, sentences: Sequence[str]) -> list[tuple[int, int, str]]:
        *extra, last = sentences
        span, start = self.span(item), self._spans[item].start
        if extra and not isinstance(item[-1], int):
            # What stood alone becomes a list. A block's last line end is not its own to lose.
            end = span.start + len(self._text[span.start : span.end].rstrip())
            return [(span.start, end, f"[{', '.join(map(self._quoted, sentences))}]")]
        edits = [self._replacement(span, self.written(item), last)]
        if not extra:
            return edits
        line_start = self._text.rfind(self._line_end, 0, start) + 1
        newline = "\r\n" if self._text[:line_start].endswith("\r\n") else self._line_end
        if self._spans[item].is_flow:
            lead = self._text[line_start:start]
            gap = " " if lead.strip() else newline + lead
            return [(start, start, "".join(f"{self._quoted(one)},{gap}" for one in extra)), *edits]
        # The dash may stand alone on a line above its item.
        while not (dash := re.match(r" *-", self._text[line_start:start])) and line_start:
            line_start = self._text.rfind(self._line_end, 0, line_start - 1) + 1
        lines = (f"{dash[0] if dash else '-'} {one_line_scalar(one)}{newline}" for one in extra)
        return [(line_start, line_start, "".join(lines)), *edits]

    def _replacement(self, span: TextSpan, old: str, new: str) -> tuple[int, int, str]:
        start, end, is_flow = span
        source = self._text[start:end]
        if source[0] in "|>":
            header, _, body = source.partition(self._line_end)
            first = start + len(header) + 1 + len(body) - len(body.lstrip())
            if new == JUDGE + old:
                return first, first, JUDGE
            # The header's line stays, since it may hold a comment.
            return first, start + len(source.rstrip()), new
        if new == JUDGE + old and source[0] in "\"'":
            return start + 1, start + 1, JUDGE
        if source[0] == "'":
            return start, end, "'" + new.replace("'", "''") + "'"
        needs_quotes = is_flow or source[0] == '"'
        return start, end, self._quoted(new) if needs_quotes else one_line_scalar(new)

    def _quoted(self, sentence: str) -> str:
        return json.dumps(sentence, ensure_ascii=self._escapes and not self._is_yaml)

    def _read(self, text: str) -> Any:
        data = parse_yaml(text, display_path(self.path)) if self._is_yaml else json.loads(text)
        return _trimmed(data)

    def _expected(self, changes: Mapping[DocumentPath, Sequence[str]]) -> Any:
        data = deepcopy(self.data)
        # Later items first, so that the earlier ones keep their indexes.
        for item in sorted(changes, key=lambda item: self._spans[item].start, reverse=True):
            *extra, last = changes[item]
            *parent, key = self._text_place(item)
            _at(data, tuple(parent))[key] = last
            holder, index = _at(data, item[:-1]), item[-1]
            if isinstance(index, int):
                holder[index:index] = extra
            elif extra:
                holder[index] = [*extra, last]
        return _trimmed(data)


def _at(data: Any, place: DocumentPath) -> Any:
    return reduce(getitem, place, data)


def _trimmed(data: Any) -> Any:
    """In order, and without the line end that a YAML block adds to its text."""
    if isinstance(data, dict):
        return [(key, _trimmed(value)) for key, value in data.items()]
    if isinstance(data, list):
        return [_trimmed(value) for value in data]
    return data.rstrip("\n") if isinstance(data, str) else data


def _without_sentences(suite: Suite) -> object:
    rest = suite.model_dump(exclude={"cases": {"__all__": {"expectations"}}, "problems": True})
    return rest, [(problem.case, problem.what) for problem in suite.problems]


def _yaml_spans(text: str, where: str) -> dict[DocumentPath, TextSpan]:
    try:
        # Unlike libyaml's, this parser's marks are indexes into the text.
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        what = f"it cannot be edited in place: {' '.join(str(error).split())}"
        raise HarnessError(what, where=where, mend="Use spaces for any tabs.") from None
    spans: dict[DocumentPath, TextSpan] = {}
    met: dict[int, TextSpan] = {}

    def visit(node: Any, place: DocumentPath, is_flow: bool) -> None:
        # An alias leads to a node that was met before, where it is written.
        span = TextSpan(node.start_mark.index, node.end_mark.index, is_flow)
        spans[place] = met.setdefault(id(node), span)
        if not isinstance(node, yaml.ScalarNode):
            parts = _members(node).items() if node.id == "mapping" else enumerate(node.value)
            for key, part in parts:
                visit(part, (*place, key), bool(node.flow_style))

    visit(root, (), False)
    return spans


def _members(mapping: Any) -> dict[str, Any]:
    members = {key.value: value for key, value in mapping.value}
    if any(key.value == "<<" and not key.style for key, _ in mapping.value):
        bases = members.pop("<<")
        for base in bases.value if bases.id == "sequence" else [bases]:
            members = _members(base) | members
    return members
