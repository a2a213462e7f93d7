"""From a table of forms to a parser. A form matches the whole sentence or not at all."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache
from typing import Generic, NamedTuple, TypeVar

from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    BARE_PATH,
    DURATION,
    KEYWORD_AFTER_IS,
    RESERVED,
    Clause,
    Condition,
    Count,
)
from harness.assertions.syntax.literals import Masked
from harness.assertions.syntax.nodes import Assertion, InvalidAssertionError
from harness.assertions.syntax.values import Value
from harness.core.text import clip
from harness.jsondata.paths import FieldPath, read_path
from harness.jsondata.values import straighten_quotes

MAX_SENTENCE = 2000

T = TypeVar("T", covariant=True)

_WORDS = "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_WHOLE_NUMBERS = {"once": 1, "twice": 2} | {word: n for n, word in enumerate(_WORDS.split("|"))}
_WHOLE = rf"(?:[0-9]+|{_WORDS})"
_BOUND = r"(?:(?:exactly|at least|at most) )?"
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:e[-+]?[0-9]{1,3})?"
_NAME = r"[^ ,]+"
_TIMES = rf"(?:{_BOUND}(?:once|twice|{_WHOLE} times?)|between {_WHOLE} and {_WHOLE} times?)"

# What each {slot} of a template takes. Any other slot takes any text.
_SLOTS = {
    "tool": _NAME,
    "other": _NAME,
    "path": _NAME,
    "tools": rf"{_NAME}(?:(?: ?, ?(?:and )?| and ){_NAME})*",
    "either": rf"{_NAME}(?:(?: ?, ?(?:or )?| or ){_NAME})+",
    "times": _TIMES,
    "amount": rf"{_BOUND}{_WHOLE}|between {_WHOLE} and {_WHOLE}",
    "which": rf"every|last|{'|'.join(nodes.ORDINALS)}|[1-9][0-9]*(?:st|nd|rd|th)",
    "number": _NUMBER,
    "limit": _NUMBER,
    "duration": DURATION,
    "turn": r"[0-9]{1,9}(?: *[,:])?",
    "not": "not",
    "caseless": "ignoring case",
}


class Form(NamedTuple, Generic[T]):
    """One kind of sentence: its wordings, its meaning, and what it parses to."""

    section: str
    # Words, {slots}, (one|another) and [optional] parts.
    template: str
    build: "Callable[[Slots], T]"
    # For the help, the reference and the suggestions; T, A, B, f, g, V and W stand for names.
    shapes: tuple[str, ...] = ()
    meaning: str = ""
    # Words that hint at this form in a sentence that is not understood.
    cues: str = ""


@cache
def _compiled(template: str) -> re.Pattern[str]:
    """Every word and slot takes the space after it, so that any of them can be optional."""

    def translate(found: re.Match[str]) -> str:
        part = found[0]
        if part.startswith("{"):
            return f"(?P<{part[1:-1]}>{_SLOTS.get(part[1:-1], '.+?')})(?: |(?<=,))"
        if part.endswith(":"):
            return rf"{re.escape(part[:-1])}\s*:\s*"
        signs = {"(": "(?:", "[": "(?:", "]": ")?", ")": ")", "|": "|", " ": ""}
        return signs.get(part, re.escape(part) + r"\s+")

    pattern = re.sub(r"\{\w+\}|[^ ()\[\]|]+|.", translate, template)
    return re.compile(pattern, re.IGNORECASE | re.DOTALL | re.ASCII)


@cache
def _needed_word(template: str) -> str:
    """A word that every sentence of the form has. Looking for it spares compiling most forms."""
    fixed, groups = template, 1
    while groups:
        fixed, groups = re.subn(r"\{\w+\}|[(\[][^()\[\]]*[)\]]", " ", fixed)
    return max(re.findall(r"\w+", fixed.lower()), key=len, default="")


def not_a_form() -> InvalidAssertionError:
    """The error for a sentence that is prose."""
    return InvalidAssertionError("it is not a sentence of the assertion language.", is_prose=True)


class Grammar(NamedTuple):
    """The table of forms, compiled."""

    # Matched against the sentence as typed, since what follows their first word is not ours.
    verbatim: Sequence[Form[Assertion]]
    sentences: Sequence[Form[Assertion]]
    conditions: Sequence[Form[Condition]]

    def parse(self, sentence: str) -> Assertion:
        """Raises NotUnderstood."""
        sentence = sentence.strip()
        if (found := self.read(self.verbatim, sentence, _NOTHING_MASKED)) is not None:
            return found
        if len(sentence) > MAX_SENTENCE:
            raise InvalidAssertionError(
                f"it is longer than the limit of {MAX_SENTENCE:,} characters.",
                "Split it into several sentences, or use a `python:` or `judge:` check.",
            )
        masked = Masked(sentence)
        if (found := self.read(self.sentences, masked.text, masked)) is None:
            raise not_a_form()
        return found

    def read(self, forms: Sequence[Form[T]], text: str, masked: Masked) -> T | None:
        text += " "
        lowered = text.lower()
        for form in forms:
            if _needed_word(form.template) not in lowered:
                continue
            if found := _compiled(form.template).fullmatch(text):
                return form.build(Slots(self, masked, found))
        return None


_NOTHING_MASKED = Masked("")


class Slots:
    """The parts of a sentence that filled a form, read as what each stands for."""

    def __init__(self, grammar: Grammar, masked: Masked, found: re.Match[str]) -> None:
        self.grammar = grammar
        self._masked = masked
        self._found = found

    def __getitem__(self, slot: str) -> str:
        return (self._found[slot] or "").strip()

    def has(self, slot: str) -> bool:
        return self._found[slot] is not None

    def tool(self, slot: str = "tool") -> str:
        return self._tool(self[slot])

    def tools(self, slot: str = "tools") -> tuple[str, ...]:
        return tuple(map(self._tool, _items(self[slot])))

    def path(self) -> FieldPath:
        return self._path(self["path"])

    def keys(self) -> tuple[FieldPath, ...]:
        if " or " in self["keys"].lower():
            raise not_a_form()
        return tuple(map(self._path, _items(self["keys"])))

    def number(self, slot: str = "number") -> Decimal:
        return Decimal(self[slot])

    def count(self, slot: str) -> Count:
        words = self[slot].lower().split()
        known = (_WHOLE_NUMBERS.get(word, word) for word in words)
        numbers = [int(word) for word in known if str(word).isdigit()]
        if numbers[0] > numbers[-1]:
            raise backwards(self[slot])
        return Count(
            0 if "most" in words else numbers[0], None if "least" in words else numbers[-1]
        )

    def which(self) -> nodes.Which:
        word = self["which"].lower()
        if word in ("every", "last"):
            return "every" if word == "every" else "last"
        return nodes.ORDINALS.index(word) + 1 if word in nodes.ORDINALS else int(word[:-2])

    def value(self) -> Value:
        return self._masked.value(self["value"])

    def value_after_is(self) -> Value:
        if KEYWORD_AFTER_IS.match(self["value"]):
            raise not_a_form()
        return self.value()

    def values(self) -> tuple[Value, ...]:
        parts = re.split(r" ?, ?(?:or )?| or ", self["values"], flags=re.I)
        values = tuple(map(self._masked.value, parts))
        if len(values) == 1 and isinstance(values[0].data, list):
            raise InvalidAssertionError(
                "`one of` takes values, not a list.", "Leave out the brackets."
            )
        return values

    def pattern(self) -> str:
        span = self._masked.span(self["pattern"])
        if span is None or span.kind != "pattern":
            raise InvalidAssertionError(
                "`matches` takes one regular expression, between slashes.",
                "Write it as /re/, with each bracket closed.",
                is_prose=not self["pattern"].startswith("/"),
            )
        return span.source

    def time(self) -> str:
        span = self._masked.span(self["time"])
        is_text = span and isinstance(span.content, str)
        return str(span.content) if span and is_text else self._masked.restore(self["time"])

    def arguments(self) -> tuple[nodes.Argument, ...]:
        if re.search(rf" {_TIMES}$", self["arguments"], re.I):
            raise InvalidAssertionError(
                "a count comes before `with`.",
                "Move it, as in `T called twice with f=V`, or put the value in quotes.",
            )
        if re.search(r" (?:before |after |in parallel)", self["arguments"], re.I):
            raise not_a_form()
        return self._arguments(self["arguments"])

    def calls(self) -> tuple[nodes.CallPattern, ...]:
        rest, calls = self["calls"] + ",", []
        while rest:
            call = re.match(r" ?([^ ,()]+) ?(?:\(([^()]*)\))? ?,", rest)
            if call is None:
                raise not_a_form()
            calls.append(
                nodes.CallPattern(self._tool(call[1]), self._arguments((call[2] or "").strip()))
            )
            rest = rest[call.end() :]
        return tuple(calls)

    def clauses(self, *, of_whole: bool = False) -> tuple[Clause, ...]:
        """With `of_whole`, a clause may leave out its path and speak of the subject itself."""
        texts: list[str] = []
        for text in re.split(r" and ", self["clauses"], flags=re.I):
            if texts and _is_continued(texts[-1], text):
                texts[-1] += f" and {text}"
            else:
                texts.append(text)
        return tuple(self._clause(text, of_whole) for text in texts)

    def _clause(self, text: str, of_whole: bool) -> Clause:
        grammar, masked = self.grammar, self._masked
        if of_whole and (whole := grammar.read(grammar.conditions, text, masked)) is not None:
            return Clause((), whole)
        head, _, rest = re.sub(r"^([^ <>]+) ?([<>]=?) ?", r"\1 \2 ", text).partition(" ")
        path = self._path(head)
        if (condition := grammar.read(grammar.conditions, rest, masked)) is None:
            raise not_a_form()
        return Clause(path, condition)

    def _arguments(self, text: str) -> tuple[nodes.Argument, ...]:
        arguments = []
        for part in re.split(r"(?: ?, ?(?:and )?| and )(?=[^ =,]+ ?=)", text, flags=re.I):
            path, sign, value = part.partition("=")
            if sign:
                arguments.append(
                    nodes.Argument(self._path(path.strip()), self._masked.value(value.strip()))
                )
            elif text:
                raise not_a_form()
        return tuple(arguments)

    def _tool(self, text: str) -> str:
        span = self._masked.span(text)
        name = span.content if span and span.kind == "backticks" else text
        # Backticks allow keywords, but not `create_task()` or a phrase, which no call would match.
        if not re.fullmatch(r"\w(?:[\w.:/-]*\w)?", name) or RESERVED.fullmatch(text):
            raise not_a_form()
        return str(name)

    def _path(self, text: str) -> FieldPath:
        span = self._masked.span(text)
        if span and span.kind in ("backticks", "quoted") and span.content:
            return read_path(straighten_quotes(span.content))
        if not BARE_PATH.fullmatch(text) or RESERVED.fullmatch(text):
            raise not_a_form()
        return read_path(text)


def backwards(text: str) -> InvalidAssertionError:
    """The error for a range whose ends are the wrong way round."""
    return InvalidAssertionError(f"nothing is {clip(text)}.", "Put the smaller number first.")


def _items(text: str) -> list[str]:
    return re.split(r" ?, ?(?:and |or )?| and | or ", text, flags=re.I)


def _is_continued(clause: str, following: str) -> bool:
    """Whether the `and` between two texts belongs to the first one's form."""
    if re.search(r"\b(?:is|has) between \S+$", clause, re.I):
        return True
    return " " not in following and "has keys " in clause.lower()
