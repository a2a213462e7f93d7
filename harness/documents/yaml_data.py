"""YAML as plain JSON data. Only libyaml's parser is used, so no YAML 1.1 guessing gets in."""

import json
import re
from typing import Any, cast

import yaml

from harness.core.errors import HarnessError
from harness.core.lazy_regex import lazy_regex
from harness.jsondata.values import MAX_DEPTH, too_deep

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
# As JSON spells numbers, so 02134, +4420 and 1_000 stay text, as does an id such as 12e345.
_NUMBER = lazy_regex(r"-?(?:0|[1-9][0-9]{0,200}|(?=\.))(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_HASH_WORD = lazy_regex(r"(?<! ) +(#[^\s#]\S*)")
_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", _TAG + "str", _TAG + "timestamp")
_DATA_TAGS = tuple(_TAG + name for name in ("null", "bool", "int", "float", "seq", "map"))

# The values and characters that a YAML file's aliases may add to it.
MAX_ALIASED = 10_000_000


class YamlReader:
    """Builds one document from the parser's events, within limits on depth and aliases."""

    def __init__(self, where: str, lines: dict[Any, int] | None = None) -> None:
        self._where = where
        # Where given, filled with the line of each place.
        self._lines = lines
        # Sizes count values and characters, with aliases expanded.
        self._size = 0
        self.aliased = 0
        self._anchors: dict[str, tuple[Any, int]] = {}

    def read(self, text: str) -> Any:
        self._hashes = {
            (number, found.start()): found[1]
            for number, line in enumerate(text.split("\n") if "#" in text else ())
            if (found := _HASH_WORD.search(line))
        }
        try:
            self._events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
            return self._document()
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, text.find(chr(error.character))) + 1
            raise HarnessError(
                f"YAML does not allow the character U+{error.character:04X}.",
                where=f"{self._where}:{line}",
                mend="Remove it, or write it as an escape between double quotes.",
            ) from None

    def _document(self) -> Any:
        document = None
        for event in self._events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            value = self._value(event, ())
            if value is not None and document is not None:
                raise self._error(event, "a second document begins here.", "Remove the --- line.")
            document = document if value is None else value
        return document

    def _value(self, event: Any, place: tuple[str | int, ...]) -> Any:
        if self._lines is not None:
            self._lines.setdefault(place, event.start_mark.line + 1)
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event)
        if event.tag and event.tag not in _TEXT_TAGS + _DATA_TAGS:
            raise self._error(event, f"the tag {event.tag} is not supported.", "Quote the value.")
        start = self._size
        self._size += 1
        if kind is yaml.ScalarEvent:
            self._size += len(event.value)
            value = _scalar(event)
            if self._hashes and not event.style and " " in event.value:
                self._refuse_cut_text(event)
        elif len(place) >= MAX_DEPTH:
            raise too_deep(self._at(event.start_mark))
        else:
            value = self._mapping(place) if kind is yaml.MappingStartEvent else self._list(place)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - start
        return value

    def _refuse_cut_text(self, event: Any) -> None:
        """`title contains Order #123` would lose its number, and then pass for any order."""
        if word := self._hashes.get((event.end_mark.line, event.end_mark.column)):
            mend = "Put quotes around the whole text or, if it is a comment, a space after the #."
            raise self._error(event, f"YAML would drop {word} and all that follows it.", mend)

    def _list(self, place: tuple[str | int, ...]) -> list[Any]:
        items: list[Any] = []
        while type(event := next(self._events)) is not yaml.SequenceEndEvent:
            items.append(self._value(event, (*place, len(items))))
        return items

    def _mapping(self, place: tuple[str | int, ...]) -> dict[str, Any]:
        members: dict[str, Any] = {}
        merge = None
        while type(key := next(self._events)) is yaml.ScalarEvent:
            name = key.value
            if name in members:
                raise self._error(key, f"the key {name} is given twice.", "Keep one of them.")
            if self._lines is not None:
                self._lines[(*place, name)] = key.start_mark.line + 1  # type: ignore[union-attr]
            if name == "<<" and not key.style:
                merge = key
            self._size += len(name)
            members[name] = self._value(next(self._events), (*place, name))
        if type(key) is not yaml.MappingEndEvent:
            mend = 'Put quotes around a value that starts with {{, as in "{{ params.title }}".'
            raise self._error(key, "a key must be text.", mend)
        return members if merge is None else self._merged(members, merge)

    def _merged(self, members: dict[str, Any], key: Any) -> dict[str, Any]:
        bases = members.pop("<<")
        for base in bases if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                raise self._error(key, "<< merges only mappings.", "Write it as <<: *name.")
            members = base | members
        return members

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            what = f"*{event.anchor} names no anchor that ends above it."
            raise self._error(event, what, "Put quotes around text that starts with *.")
        value, size = self._anchors[event.anchor]
        self._size += size
        self.aliased += size
        if self.aliased > MAX_ALIASED:
            what = f"the aliases expand past the limit of {MAX_ALIASED:,} characters."
            raise self._error(event, what, "Use fewer aliases.")
        return value

    def _error(self, event: Any, what: str, mend: str) -> HarnessError:
        return HarnessError(what, where=self._at(event.start_mark), mend=mend)

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> HarnessError:
        if "nesting depth" in str(error.problem):
            return too_deep(self._at(error.problem_mark))
        begun = error.context_mark
        context = f" ({error.context} from line {begun.line + 1})" if begun else ""
        return HarnessError(
            f"this is not valid YAML: {error.problem}{context}.",
            where=self._at(error.problem_mark),
            mend="Indent with spaces, not tabs or no-break spaces, and put a space after each "
            "key's colon. "
            'Quote text that holds ": " or starts with a sign such as * ` @ or {.',
        )

    def _at(self, mark: Any) -> str:
        return f"{self._where}:{mark.line + 1}:{mark.column + 1}"


def _scalar(event: Any) -> Any:
    text = event.value
    if event.tag in _TEXT_TAGS or (event.style and not event.tag):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        return float(text) if number.lastindex else int(text)
    return text


def dump_yaml(value: Any) -> str:
    """YAML that reads back as `value`, with text of several lines as a block."""

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

        def choose_scalar_style(self) -> str:
            text = cast(yaml.ScalarEvent, self.event).value
            style: str = super().choose_scalar_style()
            if not text.replace("\n", "").replace("\t", "").isprintable():
                return '"'
            # PyYAML would quote lines that hold a tab or end in a space, as those of a diff do.
            is_block = "\n" in text and text == text.lstrip() and not text.endswith("\n\n")
            return "|" if is_block and not self.simple_key_context else style

    # YAML 1.1 takes 1e3 for text, and would leave it unquoted.
    number = re.compile(rf"{_NUMBER.pattern}\Z")
    Dumper.add_implicit_resolver(_TAG + "float", number, list("-.0123456789"))
    return yaml.dump(value, Dumper=Dumper, sort_keys=False, allow_unicode=True)


def one_line_scalar(sentence: str) -> str:
    """A sentence as an item or value of a block: plain where it reads back the same."""
    quoted = json.dumps(sentence, ensure_ascii=False)
    if not sentence.isprintable():
        # JSON's surrogate pairs are not YAML; Python's escapes are.
        return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in quoted)
    if re.fullmatch(r"[^\W\d_][^#\n]* [^#\n]*[^\s:#]", sentence) and ": " not in sentence:
        return sentence
    return quoted if "\\" not in quoted else "'" + sentence.replace("'", "''") + "'"
