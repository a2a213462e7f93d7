"""A sentence being parsed, and the fixed phrases that rules look for in it.

A template lists phrases: `a|b` is either, `(…)` groups, `[…]` is optional, and `call~` is a word
with any of its endings.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, wraps
from typing import TYPE_CHECKING, Any, Generic, TypeVar, TypeVarTuple

from harness.assertions.syntax.english import inflections
from harness.assertions.syntax.nodes import InvalidAssertionError
from harness.assertions.syntax.tokens import Token, tokenize
from harness.assertions.syntax.vocabulary import Vocabulary
from harness.core.lazy_regex import lazy_regex

if TYPE_CHECKING:
    from harness.assertions.syntax.glossary import ToolWords

T = TypeVar("T")
Rest = TypeVarTuple("Rest")
Parses = Iterable[tuple[T, int]]
# By word; under None, what the phrase that ends there means. Until a sentence goes down a branch,
# it is only a list of what is left of each template: most of the phrases are never spelled out.
_Trie = dict[str | None, Any]
# Words and groups in a row. A group is a list of such rows.
_Row = tuple[Any, ...]


class Phrases(Generic[T]):
    """Templates with their meanings. They are expanded when first needed."""

    def __init__(self, meanings: Mapping[str, T]) -> None:
        self._meanings = meanings

    @cached_property
    def trie(self) -> _Trie:
        return _branches(
            [
                ((_group(iter(_PART.findall(template))),), meaning)
                for template, meaning in self._meanings.items()
            ]
        )


_PART = lazy_regex(r"[()\[\]|]|[^ ()\[\]|]+")


def _group(parts: Iterator[str]) -> list[_Row]:
    """The alternatives up to the next closing bracket."""
    rows: list[_Row] = [()]
    for part in parts:
        if part in ")]":
            break
        if part == "|":
            rows.append(())
        elif part in "([":
            rows[-1] += (_group(parts) + ([()] if part == "[" else []),)
        else:
            rows[-1] += (part,)
    return rows


def _branches(rests: list[tuple[_Row, Any]]) -> _Trie:
    """One level of a trie. Of two templates with the same phrase, the later wins."""
    node: _Trie = {}
    waiting = rests[::-1]
    while waiting:
        row, meaning = waiting.pop()
        if not row:
            node[None] = meaning
        elif isinstance(first := row[0], list):
            waiting += [(option + row[1:], meaning) for option in first]
        else:
            for word in inflections(first[:-1]) if first[-1] == "~" else (first,):
                node.setdefault(word, []).append((row[1:], meaning))
    return node


@cache
def _trie(template: str) -> _Trie:
    return Phrases({template: True}).trie


_SHORTHAND = {
    "w/": "with",
    "w/o": "without",
    "b/w": "between",
    "pls": "please",
    "plz": "please",
    "dup": "duplicate",
    "dups": "duplicates",
    "dupes": "duplicates",
    "thru": "through",
    "1x": "once",
    "2x": "twice",
    "3x": "thrice",
    "x1": "once",
    "x2": "twice",
    "x3": "thrice",
}


class Cursor:
    """The tokens of one sentence, and what has been learnt in parsing it."""

    def __init__(
        self, sentence: str, vocabulary: Vocabulary, glossary: Sequence["ToolWords"] = ()
    ) -> None:
        self.sentence = sentence
        self.vocabulary = vocabulary
        # The tools that it may describe in English. On a first try there are none.
        self.glossary = glossary
        self.tokens = _split_dotted(tokenize(sentence), vocabulary)
        self.end = len(self.tokens)
        # In lower case, with "" for what is quoted. Padding lets a rule look past the end.
        self.words = [t.content.lower() if t.kind in ("word", "sign") else "" for t in self.tokens]
        self.words = [_SHORTHAND.get(word, word) for word in self.words] + ["", "", ""]
        for at in range(1, self.end):
            if self.words[at] == "'s" and self.words[at - 1] in ("it", "there", "that"):
                self.words[at] = "is"
        # With nothing before it, `it` is the agent, unless it only holds a place: `it is wrong to`.
        if (
            self.words[0] == "it"
            and self.words[1] not in ("is", "would")
            and "case" not in self.words[4:6]
        ):
            self.words[0] = "agent"
        self.distinct_words = frozenset(self.words)
        self.tokens += [Token("sign", "", len(sentence), len(sentence))] * 3
        # How far any rule has read, and the clearest reason that one gave for stopping.
        self.furthest = 0
        self.objection: tuple[int, InvalidAssertionError] | None = None
        self.memo: dict[object, Any] = {}

    def take(self, at: int, template: str) -> int:
        """The position after the longest of these phrases, or 0 where none is here."""
        word = self.words[at]
        # Most templates are ruled out here, and so are never expanded.
        if (word in template or "~" in template) and word in (trie := _trie(template)):
            return self._walk(at, trie)[1]
        return 0

    def has(self, template: str) -> bool:
        """Whether one of these phrases is anywhere in the sentence."""
        return any(self.take(at, template) for at in range(self.end))

    def skip(self, at: int, template: str) -> int:
        """The position after the phrase, which need not be here."""
        return self.take(at, template) or at

    def pick(self, at: int, phrases: Phrases[T]) -> tuple[T, int] | None:
        """The meaning of the longest of these phrases, and the position after it."""
        if self.words[at] not in phrases.trie:
            return None
        found = self._walk(at, phrases.trie)
        return found if found[1] else None

    def _walk(self, at: int, node: _Trie) -> tuple[Any, int]:
        meaning, end, words = None, 0, self.words
        while words[at] in node:
            child = node[words[at]]
            if isinstance(child, list):
                child = node[words[at]] = _branches(child)
            node, at = child, at + 1
            if None in node:
                meaning, end = node[None], at
        if end > self.furthest:
            self.furthest = end
        return meaning, end

    def reach(self, at: int) -> int:
        self.furthest = max(self.furthest, at)
        return at

    def text(self, start: int, end: int) -> str:
        """Some tokens as they were typed, with single spaces."""
        return " ".join(self.typed(start, end).split())

    def typed(self, start: int, end: int | None = None) -> str:
        """The same with its white space, which counts inside quotes; by default, to the end."""
        end = self.end if end is None else end
        return (
            self.sentence[self.tokens[start].start : self.tokens[end - 1].end]
            if start < end
            else ""
        )

    def is_joined(self, at: int) -> bool:
        """Whether a token follows the one before it with no space."""
        return 0 < at < self.end and self.tokens[at].start == self.tokens[at - 1].end

    def object(self, at: int, what: str, mend: str | None, *, is_prose: bool = False) -> None:
        """Say why the words up to `at` were refused, in case nothing reads further."""
        if self.objection is None or at > self.objection[0]:
            self.objection = at, InvalidAssertionError(what, mend, is_prose=is_prose)


def remembered(
    rule: Callable[[Cursor, *Rest], Parses[T]],
) -> Callable[[Cursor, *Rest], list[tuple[T, int]]]:
    """For a rule that several others try at the same position."""

    @wraps(rule)
    def remembering(cursor: Cursor, *arguments: *Rest) -> list[tuple[T, int]]:
        key = rule, arguments
        found: list[tuple[T, int]] | None = cursor.memo.get(key)
        if found is None:
            found = cursor.memo[key] = list(rule(cursor, *arguments))
        return found

    return remembering


_JOINERS = Phrases(
    {"[,] (and|&|&&|as well as|plus)": "and", "[,] or": "or", "[,] nor": "nor", ",": ","}
)
MAX_ITEMS = 60


def series(
    cursor: Cursor, at: int, item: Callable[[int], Parses[T]]
) -> Iterator[tuple[tuple[T, ...], str, int]]:
    """`a`, `a, b`, `a, b and c`, `a or b`: the items, what joins them, and the next position."""
    waiting: list[tuple[tuple[T, ...], str, int]] = [((one,), "", end) for one, end in item(at)]
    for items, joiner, end in waiting:
        yield items, joiner, end
        picked = cursor.pick(end, _JOINERS) if len(waiting) < 4 * MAX_ITEMS else None
        # Mixed, `and` and `or` could group either way.
        if picked and (joiner in ("", ",") or picked[0] == joiner):
            waiting += [((*items, one), picked[0], after) for one, after in item(picked[1])]


def _split_dotted(tokens: list[Token], vocabulary: Vocabulary) -> list[Token]:
    """`deploy.service` as a tool and its field."""
    split: list[Token] = []
    for token in tokens:
        is_name = token.kind in ("word", "backticks") and token.content not in vocabulary.spellings
        tool, _, path = token.content.partition(".") if is_name else ("", "", "")
        is_first = not split and vocabulary.tools is None and "_" in tool and len(tokens) > 1
        is_undeclared_tool = is_first and tokens[1].kind == "sign" and tokens[1].content != "("
        is_owner = tool in vocabulary.spellings or tool in ("response", "state")
        if path and (is_owner or is_undeclared_tool):
            middle = token.start + len(tool) + (token.kind == "backticks")
            split += [
                token._replace(content=tool, end=middle),
                token._replace(content=path, start=middle + 1),
            ]
        else:
            split.append(token)
    return split
