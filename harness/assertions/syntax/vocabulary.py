"""The names that a case gives a meaning to: its tools, and the fields in their schemas."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from harness.assertions.syntax.english import (
    FUNCTION_WORDS,
    holds_prose,
    inflections,
    last_name,
    name_words,
    names_extra,
    singular,
)
from harness.assertions.syntax.folder import KnownFiles
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Tool
from harness.jsondata.dialects import subschemas
from harness.jsondata.paths import FieldPath
from harness.jsondata.schema_view import SchemaView, UnknownFieldError

UNKNOWN = SchemaView.of(None)
_PREFIX = lazy_regex(r"^(?:mcp__.+?__|functions\.)(?=.)")
_NO_SHORT_NAMES = FUNCTION_WORDS | {"call", "tool"}
_PLAIN_TYPES = {name: {name} for name in ("string", "number", "boolean", "array", "object")} | {
    "integer": {"number"}
}
_SCALAR_TYPES = ("string", "number", "integer", "boolean")
_MAX_DEPTH = 3
_ID_ENDINGS = ("id", "ref", "number")
# What people call a field whose own name is no noun.
_SYNONYMS = {
    "to": "recipient",
    "from": "sender",
    "q": "query",
    "qty": "quantity",
    "cmd": "command",
    "msg": "message",
    "env": "environment",
    "repo": "repository",
}
_PARTICLES = {"lookup": ("look", "up"), "rollback": ("roll", "back"), "checkout": ("check", "out")}

Words = tuple[str, ...]


class Field(NamedTuple):
    """What a condition is about, with all that is known of it."""

    path: FieldPath
    shape: SchemaView = UNKNOWN
    # The tools whose field it is; none for the reply and the state.
    tools: tuple[str, ...] = ()
    # False for a word that is only taken to be a field because of where it stands.
    is_certain: bool = True
    # Named by a part of its name: `order` for order_id, `tag` for tags.
    is_shortened: bool = False
    elements: Literal["every", "any"] | None = None

    @property
    def types(self) -> set[str]:
        options = self.shape.options
        # Asked of every field at every word, and nearly always of a schema this plain.
        if (
            len(options) == 1
            and isinstance(name := options[0].get("type"), str)
            and name in _PLAIN_TYPES
        ):
            return _PLAIN_TYPES[name]
        return self.shape.types - {"null"}

    @property
    def is_list(self) -> bool:
        return self.types == {"array"}

    @property
    def is_time(self) -> bool:
        return any(one.get("format") in ("date", "date-time") for one in self.shape.options)

    @property
    def is_extra(self) -> bool:
        return self.types == {"number"} and names_extra(self.path, self.is_shortened)

    @property
    def is_prose(self) -> bool:
        return not self.path or (holds_prose(self.path) and self.shape.enum is None)

    @property
    def element(self) -> "Field":
        """Each element, if it is a list."""
        if not self.is_list:
            return self
        return self._replace(path=(*self.path, "*"), shape=self.shape.elements)

    def may_be(self, kind: str) -> bool:
        types = self.types
        return not types or kind in types


@lru_cache(maxsize=4096)
def short_name(tool: str) -> str:
    """`T`, for `mcp__server__T` or `functions.T`."""
    return _PREFIX.sub("", tool)


class Vocabulary:
    """Without `tools`, any word that stands in the right place may be a tool or a field."""

    def __init__(
        self, tools: Sequence[Tool] | None = None, files: KnownFiles | None = None
    ) -> None:
        # None unless the built-in tools are all that the model has to make a file with.
        self.files = files
        self.tools = None if tools is None else {tool.name: tool for tool in tools}
        self._shapes: dict[str, SchemaView] = {}
        self._aliases: dict[tuple[str, FieldPath], dict[Words, Field]] = {}
        self._first_words: dict[str, set[str]] = {}
        self._subjects: dict[str, frozenset[str]] = {}
        self._own: dict[tuple[tuple[str, ...], FieldPath], list[Field]] = {}
        self._first_parts: dict[str, set[str] | None] = {}
        self._fields: dict[tuple[tuple[str, ...], FieldPath], Field | None] = {}

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        """The declared tools that each name could stand for."""
        found: dict[str, list[str]] = {}
        for name in self.tools or ():
            found.setdefault(short_name(name), []).append(name)
        return found | {name: [name] for name in self.tools or ()}

    @cached_property
    def actions(self) -> dict[str, list[tuple[str, Words]]]:
        """By each form of its verb, a tool and the rest of its name: `sent` gives send_email."""
        found: dict[str, list[tuple[str, Words]]] = {}
        for tool in self.tools or ():
            verb, *rest = name_words(short_name(tool)) or (tool,)
            for first, *particle in {(verb,), _PARTICLES.get(verb, (verb,))}:
                for form in set(inflections(first)):
                    found.setdefault(form, []).append((tool, (*particle, *map(singular, rest))))
        return found

    @cached_property
    def objects(self) -> dict[str, set[tuple[str, Words]]]:
        """The same, by the first word after the verb: `email` gives send_email."""
        found: dict[str, set[tuple[str, Words]]] = {}
        for tool, rest in (one for listed in self.actions.values() for one in listed if one[1]):
            found.setdefault(rest[0], set()).add((tool, rest))
        return found

    @cached_property
    def words(self) -> dict[str, set[str]]:
        """The words of each tool's name."""
        return {tool: set(map(singular, name_words(short_name(tool)))) for tool in self.tools or ()}

    @cached_property
    def nouns(self) -> frozenset[str]:
        """The words in the names of the tools and their fields."""
        names = [name for tool in self.tools or () for name in (tool, *self.shape(tool).fields)]
        return frozenset(singular(w) for name in names for w in name_words(name)) - FUNCTION_WORDS

    def has_field(self, name: str) -> bool:
        """Whether some tool has a field of that name, at any depth."""
        return (name, True) in self._properties or (name, False) in self._properties

    def owners(self, word: str) -> list[str]:
        """The tools with a field that can be named beginning with this word."""
        # A large API has too many nested fields to work out the ways to name them all.
        if word not in self._opening_words:
            return []
        return [tool for tool in self.tools or () if self.owns(tool, word)]

    def owns(self, tool: str, word: str) -> bool:
        if tool not in self._first_words:
            names = {*map(str.lower, self.shape(tool).fields)}
            self._first_words[tool] = {words[0] for words in self.aliases(tool)} | names
        return word in self._first_words[tool]

    @cached_property
    def _opening_words(self) -> set[str]:
        """Every word that might begin a way to name some field, at any depth."""
        return _first_words({name for name, _ in self._properties})

    @cached_property
    def list_openers(self) -> set[str]:
        """Every word that might begin a way to name a list, or a field that holds one."""
        return _first_words({name for name, is_scalar in self._properties if not is_scalar})

    @cached_property
    def _properties(self) -> set[tuple[str, bool]]:
        """Each field's name at any depth, and whether its schema plainly makes it a scalar."""
        schemas = subschemas([tool.input_schema for tool in (self.tools or {}).values()])
        listed = (one.get("properties") for one in schemas)
        return {
            (name, isinstance(schema, dict) and schema.get("type") in _SCALAR_TYPES)
            for fields in listed
            if isinstance(fields, dict)
            for name, schema in fields.items()
        }

    def subject_matter(self, tool: str) -> frozenset[str]:
        """Words, in the singular, for what a tool deals in, and not for a choice that it offers."""
        if tool not in self._subjects:
            declared = (self.tools or {}).get(tool)
            opening = re.split(r"[.,;:(]", (declared and declared.description) or "")[0].lower()
            # "Lock or unlock a door" names two things that a sentence could mean.
            words = set() if " or " in opening else {*map(singular, re.findall("[a-z]+", opening))}
            for field in self.all_fields(tool):
                *first, last = map(singular, last_name(field.path) or ("",))
                if last in _ID_ENDINGS or last in ("start", "end"):
                    words |= {*first}
                elif field.types == {"boolean"}:
                    words -= {*first, last}
                options = field.element.shape.enum or ()
                words -= {singular(word) for one in options for word in name_words(str(one))}
            # `the transfer` is of transfer_funds, although send_wire is said to send one.
            words = {word for word in words if word not in self.actions or word in self.objects}
            own = map(singular, name_words(short_name(tool)))
            self._subjects[tool] = frozenset(words.union(own) - FUNCTION_WORDS)
        return self._subjects[tool]

    def described_verb(self, tool: str) -> str:
        """The verb that opens a tool's description, unless it is one of several; else "-"."""
        declared = (self.tools or {}).get(tool)
        first, second, *_ = [*((declared and declared.description) or "").lower().split(), "", ""]
        return singular(first) if first.isalpha() and second not in ("or", "and") else "-"

    def own_fields(self, tools: tuple[str, ...], under: FieldPath = ()) -> list[Field]:
        """The fields that the schemas list directly under a path."""
        if (tools, under) not in self._own:
            names = self.shape(tools[0]).at(under, tools[0]).fields if tools else ()
            found = (self.field(tools, (*under, name)) for name in names)
            self._own[tools, under] = [field for field in found if field]
        return self._own[tools, under]

    def all_fields(self, tool: str) -> Iterator[Field]:
        """Those that the schema lists, to a depth of a few levels."""
        return self._walk(tool, (), self.shape(tool))

    def _is_ruled_out(self, tool: str, path: FieldPath) -> bool:
        """A quick test that spares most words the schema's search for a name like theirs."""
        if tool not in self._first_parts:
            shape = self.shape(tool)
            try:
                shape.at(("<no such field>",), tool)
                self._first_parts[tool] = None
            except UnknownFieldError:
                self._first_parts[tool] = {name.partition(".")[0] for name in shape.fields} or None
        known = self._first_parts[tool]
        return known is not None and path[0].partition(".")[0] not in known

    def shape(self, tool: str) -> SchemaView:
        if tool not in self._shapes:
            declared = (self.tools or {}).get(tool)
            self._shapes[tool] = SchemaView.of(declared.input_schema if declared else None)
        return self._shapes[tool]

    def field(self, tools: tuple[str, ...], path: FieldPath) -> Field | None:
        """None where a schema rules the path out."""
        if (tools, path) not in self._fields:
            if tools and path and self._is_ruled_out(tools[0], path):
                return None
            try:
                shapes = [self.shape(tool).at(path, tool) for tool in tools]
                is_listed = bool(tools) and path[0] in self.shape(tools[0]).fields
                found = Field(path, shapes[0] if shapes else UNKNOWN, tools, is_listed)
            except UnknownFieldError:
                found = None
            self._fields[tools, path] = found
        return self._fields[tools, path]

    def aliases(self, tool: str, under: FieldPath = ()) -> dict[Words, Field]:
        """The fields by the English that names just one: `order id`, `order`, `address city`."""
        if (tool, under) not in self._aliases:
            ranked: dict[Words, dict[int, list[Field]]] = {}
            for field in self._walk(tool, under, self.shape(tool).at(under, tool)):
                for rank, words in _ways_to_name(field.path[len(under) :]):
                    if not under and self._is_foreign_id(tool, field, words):
                        continue
                    if rank % 3 == 2 and self._is_own_noun(tool, field, words):
                        continue
                    named = field._replace(is_shortened=rank % 3 > 0)
                    ranked.setdefault(words, {}).setdefault(rank, []).append(named)
            best = {words: by_rank[min(by_rank)] for words, by_rank in ranked.items()}
            self._aliases[tool, under] = {
                words: fields[0]
                for words, fields in best.items()
                if len({field.path for field in fields}) == 1
                and not (fields[0].is_shortened and _NO_SHORT_NAMES.issuperset(words))
            }
        return self._aliases[tool, under]

    def _is_foreign_id(self, tool: str, field: Field, words: Words) -> bool:
        """`create_employee's id` is what it returns, although it takes a manager_id."""
        whose = {*map(singular, last_name(field.path)[:-1])}
        is_id = len(words) == 1 and singular(words[0]) == "id"
        return bool(is_id and whose and whose.isdisjoint(self.words.get(tool, ())))

    def _is_own_noun(self, tool: str, field: Field, words: Words) -> bool:
        """`the expense` is what add_expense adds, and not its expense_date."""
        return field.is_time and {*map(singular, words)} <= self.words.get(tool, set()) - {
            name_words(tool)[0]
        }

    def _walk(self, tool: str, path: FieldPath, shape: SchemaView) -> Iterator[Field]:
        if "array" in shape.types:
            path, shape = (*path, "*"), shape.elements
        for name in shape.fields if len(path) <= _MAX_DEPTH else ():
            inner = shape.at((name,), tool)
            yield Field((*path, name), inner, (tool,))
            yield from self._walk(tool, (*path, name), inner)


def _first_words(names: set[str]) -> set[str]:
    first = {words[0] for name in names for _, words in _ways_to_name((name,))}
    return {*first, *map(singular, first), *map(str.lower, names)}


def _ways_to_name(path: FieldPath) -> Iterator[tuple[int, Words]]:
    """Each with a rank: the lowest wins. Ranks 0 and 3 are whole names."""
    own = last_name(path)
    if not own:
        return
    outer = tuple(word for part in path[:-1] if part != "*" for word in name_words(part))
    rank = 3 if outer else 0
    if outer:
        yield from ((0, (*outer[:-1], word, *own)) for word in (outer[-1], singular(outer[-1])))
        yield 1, (*outer[:-1], singular(outer[-1]), *own[:-1], inflections(own[-1])[1])
        yield 3, (path[-1].lower(),)
    yield rank, own
    yield rank + 1, (*own[:-1], singular(own[-1]))
    yield rank + 1, (*own[:-1], inflections(own[-1])[1])
    if synonym := _SYNONYMS.get(" ".join(own)):
        yield from ((rank + 1, (synonym,)), (rank + (own != ("to",)), (synonym + "s",)))
    if own[1:] in (("id",), ("ids",)):
        yield rank + 2, (inflections(own[0])[1],)
    for cut in range(1, len(own)):
        # `3 nights` is no price_per_night.
        parts = (own[:cut],) if own[cut - 1] == "per" else (own[:cut], own[cut:])
        yield from ((rank + 2, part) for part in parts)
