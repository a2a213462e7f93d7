"""The arguments of a described call, in any order: `a $750 bonus for employee E-1042`.

Each is named, or shows its field by what it is (see `telltale`). Between them there may be only
prepositions, articles and the tool's own nouns.
"""

from collections.abc import Iterator
from typing import NamedTuple

from harness.assertions.grammar import names, telltale
from harness.assertions.grammar.chains import CONTRAST
from harness.assertions.grammar.counting import frequencies
from harness.assertions.grammar.cursor import Cursor, Parses, remembered
from harness.assertions.grammar.identifiers import identified
from harness.assertions.grammar.loose_fields import by_other_forms, lacked, named
from harness.assertions.grammar.unnamed import ENDPOINTS
from harness.assertions.syntax.conditions import Clause, Equals, Predicate, Size
from harness.assertions.syntax.english import last_name, name_words, names_file, singular, word_set
from harness.assertions.syntax.glossary import ToolWords
from harness.assertions.syntax.logic import all_of, chooses, clauses_of, negation, on_some_element

_PREPOSITIONS = word_set(
    "to into from for on in at with as of by via using over through about within"
)
_PARTICIPLES = "[to] go~ [out]|set|marked|flagged|sent|addressed|priced|scheduled|booked|made|worth"
KIND_FIELDS = word_set("type kind category channel procedure service format")
_ANY_CALL = word_set("slot booking request anything anyone something")
# Of two ways to read some words, the cheaper is meant.
_NOUN, _NAMED, _TOLD, _SHOWN = 1, 2, 3, 5


class Particulars(NamedTuple):
    """What a stretch of words says of a call."""

    parts: tuple[Predicate, ...] = ()
    cost: int = 0
    # Whether it has a noun for what the tool acts on.
    has_object: bool = False

    def __or__(self, other: "Particulars") -> "Particulars":
        has_object = self.has_object or other.has_object
        return Particulars(self.parts + other.parts, self.cost + other.cost, has_object)

    @property
    def predicate(self) -> Predicate | None:
        return all_of(self.parts) if self.parts else None

    @property
    def is_consistent(self) -> bool:
        """Two values for a field would need two calls, and two in a list might be of any items."""
        wanted = [{one.path for one in clauses_of(part) if not one.negated} for part in self.parts]
        paths = [
            path for each in wanted for path in {one[: (*one, "*").index("*")] for one in each}
        ]
        return len(set(paths)) == len(paths)


@remembered
def particulars(cursor: Cursor, at: int, words: ToolWords, is_bare: bool) -> Parses[Particulars]:
    """Each stretch from here, the empty one too. Before a noun, `is_bare`, it has no links."""
    best = {at: [Particulars()]}
    for middle in range(at, cursor.end):
        for so_far in best.get(middle, ()):
            for step, end in _next(cursor, middle, words, so_far, is_bare, middle > at):
                if (longer := so_far | step).is_consistent:
                    best[end] = _cheapest([*best.get(end, ()), longer])
    return [(one, end) for end, found in best.items() for one in found]


def _cheapest(found: list[Particulars]) -> list[Particulars]:
    """Two are enough to show that the words are ambiguous."""
    least = min(one.cost for one in found)
    return list({repr(one): one for one in found if one.cost == least}.values())[:2]


def complete(cursor: Cursor, at: int, words: ToolWords) -> Parses[Particulars]:
    """Those that leave no further phrase of their own to be read in some other way."""
    found = particulars(cursor, at, words, False)
    last = max(end for _, end in found)
    found = [
        (one, end)
        for one, end in found
        if end == last or cursor.words[end] not in _PREPOSITIONS or frequencies(cursor, end)
    ]
    # In `only uses force in dev`, one part is a condition for the other.
    is_only = "only" in cursor.words[:at] and not cursor.has("after|before|once|if|when")
    return [one for one in found if not (is_only and one[0].parts[1:])]


def may_modify(before: Particulars, noun: str, words: ToolWords) -> bool:
    """`updates a closed ticket` says how the ticket was, and not what the call makes of it."""
    if words.products or words.is_reading or noun in words.acts:
        return True
    kinds = {noun, *KIND_FIELDS, "role", "system", "side"}
    return all(kinds & {*last_name(one.path)} for one in clauses_of(before.predicate))


def _next(
    cursor: Cursor, at: int, words: ToolWords, so_far: Particulars, is_bare: bool, is_later: bool
) -> Parses[Particulars]:
    if is_bare:
        return _items(cursor, at, words, telltale.BEFORE_NOUN)
    last = [*clauses_of(so_far.predicate)][-1:]
    # What follows `2 parcels` may say which parcels are counted.
    if last and isinstance(last[0].condition, Size) and cursor.words[at] in ("with", "over", "of"):
        return []
    noun = singular(cursor.words[at])
    if noun in words.objects and not may_modify(Particulars(so_far.parts[-1:]), noun, words):
        return []
    if last and (start := cursor.take(at, CONTRAST)):
        return [
            (Particulars((negation(step.parts[0]),), step.cost), end)
            for step, end in _steps(cursor, start, words)
            if [one.path for one in clauses_of(step.predicate)] == [last[0].path]
        ]
    start = cursor.skip(at, "[,] and|,") if is_later else at
    # After `and`, a noun alone is a second thing that is done.
    return [one for one in _steps(cursor, start, words) if one[0].parts or start == at]


@remembered
def _steps(cursor: Cursor, at: int, words: ToolWords) -> Parses[Particulars]:
    """One argument or noun, with the words that lead to it."""
    for start in {at, cursor.skip(at, _PARTICIPLES)}:
        if other := cursor.take(start, "other than|except|besides|but"):
            for step, end in _items(cursor, other, words, ""):
                if (
                    isinstance(step.predicate, Clause)
                    and isinstance(step.predicate.condition, Equals)
                    and cursor.words[at - 2] in ("any", "no")
                ):
                    yield Particulars((negation(step.predicate),), step.cost), end
        if cursor.words[start] == "without":
            for predicate, end in lacked(cursor, start + 1, words):
                yield Particulars((predicate,), _NAMED), end
        # `with create_backup`, `(create_backup)`
        link = cursor.take(start, "with|via|using|through|in|by (calling|using)") or (
            cursor.words[start] == "(" and start + 1
        )
        if link and names.tool(cursor, link) == words.tool and cursor.words[link + 1] != "'s":
            yield Particulars((), _NOUN, True), link + 1 + (cursor.words[link + 1] == ")")
        yield from _items(cursor, start, words, "")
        if (word := cursor.words[start]) in _PREPOSITIONS:
            yield from _items(cursor, start + 1, words, "to" if word == "into" else word)


def _is_source(predicate: Predicate) -> bool:
    """Whether it is about where something comes from or starts, or about a file."""
    path = next(clauses_of(predicate)).path
    said = {word for part in path for word in name_words(part)}
    return bool(said & {*ENDPOINTS["from"], "start", "pickup", "in", "method"}) or names_file(path)


def _items(
    cursor: Cursor, at: int, words: ToolWords, link: str
) -> Iterator[tuple[Particulars, int]]:
    is_bare = link == telltale.BEFORE_NOUN
    start = at if is_bare else cursor.skip(at, "[both|each of] [the|a|an|its|their|any]")
    for cost, found in (
        (_NAMED, () if is_bare else named(cursor, at, words, link)),
        (_TOLD, by_other_forms(cursor, start, words, is_bare)),
        (_SHOWN, [one for n in {at, start} for one in telltale.values(cursor, n, words, link)]),
    ):
        for one, end in found:
            # What something is moved from is not what it is given.
            if link == "from" and not (words.is_reading or _is_source(one)):
                continue
            yield Particulars((on_some_element(one) if chooses(one) else one,), cost), end
    noun = singular(cursor.words[start])
    for one, end in () if is_bare else identified(cursor, start, words):
        yield Particulars((one,), _TOLD, noun in words.objects), end
    is_call = not is_bare and noun in _ANY_CALL | words.acts
    # `both accounts` and `all shops` ask for more than one call.
    if link and not is_bare and {"both", "each", "all"} & {*cursor.words[at : start + 1]}:
        return
    if noun in words.context or noun in words.objects or is_call:
        # `to the customer` asks for something that no field shows.
        is_own = noun in words.objects or (
            "to" in name_words(words.tool) and noun in name_words(words.tool)
        )
        if link not in ("to", "from", "by") or is_own:
            yield Particulars((), _NOUN, is_own), cursor.skip(start + 1, "'s")
    elif (
        noun in words.neutral_nouns
        and link in ("for", "about")
        and cursor.words[at] in ("a", "an", "any")
    ):
        # `for a parcel heavier than 30 kg`
        yield from (
            one
            for one in _steps(cursor, start + 1, words)
            if one[0].parts and not cursor.words[one[1] - 1].isdigit()
        )
