"""Fields in a described call: by name, or by other forms of their words, as in `is insured for`."""

from harness.assertions.grammar import literals, quantities
from harness.assertions.grammar.arguments import argument, lacking
from harness.assertions.grammar.clauses import Said, clause
from harness.assertions.grammar.complements import complements
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, remembered
from harness.assertions.grammar.moods import is_denial
from harness.assertions.grammar.unnamed import ENDPOINTS
from harness.assertions.syntax.conditions import (
    PRESENT,
    Clause,
    Contains,
    Equals,
    Is,
    Predicate,
    Range,
    Timed,
)
from harness.assertions.syntax.english import FUNCTION_WORDS, last_name, singular, stem, word_set
from harness.assertions.syntax.glossary import ToolWords
from harness.assertions.syntax.logic import clauses_of, negation
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.vocabulary import Field

_COPULAS = word_set("is are was were be must should may never")
_ARTICLES = ("the", "a", "an")
# Verbs for a field that has one of some other words in its name.
_VERBS = Phrases(
    {
        "take~ effect|come~ into effect": "effective",
        "named|called": "name title",
        "titled": "title",
        "begin~": "start",
        "end~|finish~": "end until",
        "last~": "duration days nights weeks months",
        "weigh~": "weight",
        "valid for": "ttl validity",
        "tipped": "tip",
        "assigned|assigns|assign": "assignee",
        "sorted by": "sort",
        "cc'd|cced|ccs|cc 's|copied|copies": "cc",
        "bcc'd|bcced|bccs": "bcc",
        "invite~": "attendees invitees guests participants",
        "point~ (to|at)": "value target",
    }
)


def named(cursor: Cursor, at: int, words: ToolWords, link: str) -> Parses[Predicate]:
    """What `argument` reads, where that is surely one. `link` is the preposition before it."""
    # `in 30 minutes` is when, and `by 5` may be a difference.
    if link in ("in", "by", "over") and quantities.number(cursor, at) is not None:
        return
    # `from 2 to 5 replicas` may be a change, and no range.
    if cursor.words[at] == "from" and quantities.number(cursor, at + 1) is not None:
        return
    for said, end in argument(cursor, at, (words.tool,), (), False):
        if not _is_argument(cursor, at, end, said, words, link):
            continue
        match said.predicate:
            # `within a radius of 2 km`
            case Clause(_, Equals([value]), False) if link == "within" and said.field.types == {
                "number"
            }:
                yield clause(said.field, Range(None, value.data)), end
            case Clause(_, Range(None), False):
                yield said.predicate, end
            case _ if link != "within":
                yield said.predicate, end


def _is_argument(
    cursor: Cursor, at: int, end: int, said: Said, words: ToolWords, link: str
) -> bool:
    field = said.field
    opposite = ENDPOINTS.get({"to": "from", "from": "to"}.get(link, ""), frozenset())
    if (
        not field.is_certain
        or _COPULAS & {*cursor.words[at:end]}
        or opposite & {*last_name(field.path)}
    ):
        return False
    # `rolls back version 2` does not roll back to it, and `to V` is not the whole of a list `to`.
    side = last_name(field.path)[0]
    if (
        side in ("to", "from")
        and (link != side or field.is_list)
        and "_" not in "".join(cursor.words[at:end])
        and not (cursor.words[at] == side and not field.is_list)
    ):
        return False
    # `a new ride` is not a new ride_type, and `2 hotel rooms` gives no hotel_id.
    is_count = quantities.number(cursor, at) is not None and field.types == {"string"}
    if field.is_shortened and (cursor.words[at + 1] == "new" or is_count):
        return False
    is_held = link in ("with", "") and cursor.words[at] in ("a", "an")
    is_whole = not (field.is_shortened and last_name(field.path)[-1] in ("id", "ids"))
    is_whole = is_whole and singular(cursor.words[end - 1]) not in words.objects
    return all(
        (is_held or one.negated) and is_whole if one.condition == PRESENT else _fits(one, field)
        for one in clauses_of(said.predicate)
    )


def _fits(one: Clause, field: Field) -> bool:
    """Whether a clause's values can't be the English that happens to follow a field's name."""
    match one.condition:
        case Equals(values):
            pass
        case Contains(Value() as value):
            values = (value,)
        case condition:
            return not isinstance(condition, Timed) or not (
                field.is_prose or field.types == {"number"}
            )
    for value in values:
        parts = value.source.split() or [""]
        is_word = not (literals.is_distinctive(value) or value.source in ("true", "false"))
        is_loose = (
            field.is_shortened
            or not field.element.may_be("string")
            or field.is_prose
            or parts[0].endswith(("ing", "ed"))
        )
        if (is_word and is_loose) or (value.is_bare and parts[1:] and any(map(str.islower, parts))):
            return False
    return True


def by_other_forms(cursor: Cursor, at: int, words: ToolWords, is_bare: bool) -> Parses[Predicate]:
    """`is insured for $500`, `with the PDF attached`. Before a noun, `is_bare`, only a flag."""
    for field, end in fields(cursor, at, words):
        if field.types == {"boolean"}:
            # `international shipping`
            end += len(field.path) > 1 and cursor.words[end] == field.path[-2]
            is_on, after = cursor.pick(end, literals.SWITCHES) or (True, end)
            yield clause(field, literals.flag(is_on)), after
            continue
        # `is raised by 5` gives a difference.
        links = "to|as|for|with|of|on" + (
            "|by" if {"by", "delay"} & {*last_name(field.path)} else ""
        )
        for start in () if is_bare else {end, cursor.skip(end, f"({links}) [both]")}:
            for found, after in complements(
                cursor, start, field._replace(is_shortened=field.is_list), False
            ):
                # `is assigned to marta`
                is_person = cursor.words[start - 1] == "to" and not is_denial(cursor)
                strict = field._replace(is_shortened=not is_person)
                if all(
                    not isinstance(one.condition, Is) and _fits(one, strict)
                    for one in clauses_of(found)
                ):
                    yield found, after


@remembered
def fields(cursor: Cursor, at: int, words: ToolWords) -> Parses[Field]:
    """The one field that the most words from here name."""
    picked = cursor.pick(at, _VERBS)
    if picked and not (cursor.words[at] == "called" and cursor.words[at - 1] in _COPULAS):
        meant = [one for one in words.plain_fields if {*picked[0].split()} & {*last_name(one.path)}]
        if len(meant) == 1:
            return [(meant[0], picked[1])]
    found = []
    for field, stems, needed in words.fields:
        said, end = _stems_said(cursor, at, stems)
        # A verb can name a field by itself: `is insured`, of insured_value.
        is_verb = field.types != {"boolean"} and cursor.words[at].endswith(("ed", "es"))
        is_name = cursor.words[at] not in FUNCTION_WORDS or end > at + 1 or is_verb
        if (
            said
            and is_name
            and (needed <= said or (is_verb and said & needed))
            and "*" not in field.path
        ):
            found.append((field, end))
    longest = [one for one in found if one[1] == max(end for _, end in found)]
    return longest if len(longest) == 1 else []


def reordered(cursor: Cursor, at: int, tools: tuple[str, ...]) -> Parses[Field]:
    """A field by two words that are not its name: `expiry date`, `international shipping`."""
    pair = tuple(cursor.words[at : at + 2])
    if pair in cursor.vocabulary.aliases(tools[0]) or not FUNCTION_WORDS.isdisjoint(pair):
        return []
    first, second = map(stem, pair)
    found = [
        field
        for words in cursor.glossary
        if (words.tool,) == tools
        for field, stems, needed in words.fields
        if (
            len(field.path) == 2
            and {first, second} <= {*stems, stem(field.path[0])}
            and needed <= {first, second}
        )
        or (field.is_time and needed == {first} and pair[1] in ("date", "time"))
    ]
    return [(found[0], at + 2)] if len(found) == 1 and first != second else []


def _stems_said(cursor: Cursor, at: int, stems: frozenset[str]) -> tuple[set[str], int]:
    """Those that the words from here have, in any order and with articles between."""
    said: set[str] = set()
    end = at
    while (word := stem(cursor.words[at])) in stems - said or (
        said and cursor.words[at] in _ARTICLES
    ):
        at += 1
        if word in stems:
            said.add(word)
            end = at
    return said, end


def lacked(cursor: Cursor, at: int, words: ToolWords) -> Parses[Predicate]:
    """What follows `without`."""
    flags = [
        one
        for one in fields(cursor, cursor.skip(at, "the|a|an"), words)
        if one[0].types == {"boolean"}
    ]
    for field, end in flags:
        is_default = any(option.get("default") is True for option in field.shape.options)
        on, off = (clause(field, literals.flag(state)) for state in (True, False))
        yield off if is_default else negation(on), end
    for said, end in () if flags else lacking(cursor, at, (words.tool,)):
        if _is_argument(cursor, at, end, said, words, "with"):
            yield said.predicate, end
