"""Verbs that name a field: `is assigned to V`, `starts at 3pm`, `costs 120`."""

import re
from decimal import Decimal

from harness.assertions.grammar import literals, quantities
from harness.assertions.grammar.clauses import Said, Tools, clause
from harness.assertions.grammar.comparisons import comparisons
from harness.assertions.grammar.complements import complements
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.moods import PLAIN
from harness.assertions.grammar.names import ends_of_span, main_number
from harness.assertions.grammar.references import nth_call, previous_call
from harness.assertions.grammar.time_conditions import pair_of_times, time_conditions
from harness.assertions.grammar.values import equalities
from harness.assertions.syntax.conditions import Compared, Predicate, Reference, Timed
from harness.assertions.syntax.english import inflections, name_words, singular
from harness.assertions.syntax.logic import all_of
from harness.assertions.syntax.vocabulary import Field
from harness.jsondata.paths import FieldPath

_COPIED = dict.fromkeys(("cc'd", "cced", "ccs", "copies", "copied"), "cc") | dict.fromkeys(
    ("bcc'd", "bcced", "bccs"), "bcc"
)
_AGES = Phrases({"younger than": "<", "older than": ">"})
_BE = ("is", "are", "was", "were", "be", "not", "never")
_SYNONYMS = {"begin": "start", "begins": "starts", "finish": "end", "finishes": "ends"}
# The words, in a field's name, for what a verb measures.
_MEASURES = Phrases(
    {"cost~|priced [at]": ("price", "cost"), "weigh~": ("weight",), "rated": ("rating",)}
)


def verb_for_field(cursor: Cursor, at: int, tools: Tools, under: FieldPath = ()) -> Parses[Said]:
    """Said of a call or, with `under`, of an object in it."""
    if not tools or not cursor.vocabulary.tools:
        return
    fields = cursor.vocabulary.own_fields(tools, under)
    for rule in (_participle, _timed, _measured, _flagged):
        for (field, predicate), end in rule(cursor, at, fields):
            yield Said(predicate, PLAIN, field), end
    start = cursor.take(at, "[run~|go~|last~|booked|scheduled] from")
    if start and (ends := ends_of_span(cursor, tools, under)):
        for first, last, end in pair_of_times(cursor, start):
            both = clause(ends[0], Timed("at", first)), clause(ends[1], Timed("at", last))
            yield Said(all_of(both), PLAIN, ends[1]), end


_Found = Parses[tuple[Field, Predicate]]


def _participle(cursor: Cursor, at: int, fields: list[Field]) -> _Found:
    """`is assigned to V`, `is labeled V`, `assigns the ticket to V`."""
    word = cursor.words[at]
    stem = re.sub(r"(?:l(?<=ll)|g(?<=gg))?ed$|s$", "", word)
    forms = {stem + "e", stem + "ee", stem, stem + "s"} if 2 < len(stem) < len(word) else set()
    # A field's own name is a verb only before an object: `tags the lead V`.
    forms -= set() if cursor.words[at + 1] in ("the", "it") else {word}
    forms |= {_COPIED.get(word, ""), f"{stem}ation"}
    forms |= {word} & {"cc", "bcc"} if cursor.words[at - 1] in ("should", "must") else set()
    for field in [one for one in fields if one.path[-1] in forms and not one.is_time][:1]:
        matter = cursor.vocabulary.subject_matter(field.tools[0])
        has_object = cursor.words[at + 1] == "the" and cursor.words[at + 2] in matter
        start = cursor.skip(at + 3 if has_object else cursor.skip(at + 1, "it"), "to|as|with")
        for predicate, end in equalities(cursor, start, field._replace(is_shortened=field.is_list)):
            yield (field, predicate), end


def _flagged(cursor: Cursor, at: int, fields: list[Field]) -> _Found:
    """`is marked as fragile`, said of an object or an element with that flag."""
    start = cursor.skip(at, "(marked|flagged) [as]")
    for field in fields if cursor.words[at - 1] in _BE else ():
        if (
            len(field.path) > 1
            and field.types == {"boolean"}
            and field.path[-1] == cursor.words[start]
        ):
            yield (field, clause(field, literals.flag(True))), start + 1


def _timed(cursor: Cursor, at: int, fields: list[Field]) -> _Found:
    """`starts at 3pm` of start_time, `expires in 90 days` of expires_on."""
    word = _SYNONYMS.get(cursor.words[at], cursor.words[at])
    is_verb = word != cursor.words[at] or cursor.words[at - 1] in ("not", "never", "must", "should")
    dated = [
        field
        for field in fields
        if (words := name_words(field.path[-1]))
        and (len(words) > 1 or field.is_time or words[0] in ("start", "end"))
        and word in (words[0], *inflections(singular(words[0])))
        and (word != field.path[-1] or is_verb)
    ]
    for field in dated if len(dated) == 1 else ():
        found = [
            *time_conditions(cursor, cursor.skip(at + 1, "back"), field),
            *_around_other_end(cursor, at + 1, field, fields),
        ]
        is_time = field.is_time or cursor.words[at + 1] == "at"
        if is_time and not found and (when := literals.moment(cursor, cursor.skip(at + 1, "at"))):
            found = [(clause(field, Timed("at", when[0])), when[1])]
        yield from (((field, one), end) for one, end in found)


def _around_other_end(
    cursor: Cursor, at: int, field: Field, fields: list[Field]
) -> Parses[Predicate]:
    """The rest of `ends after it starts`, or of `starts after the previous one ends`."""
    side = {"after": ">", "before": "<"}.get(cursor.words[at])
    if not side or "*" in field.path:
        return
    calls = [(Reference(None, ()), at + 2)] if cursor.words[at + 1] == "it" else []
    calls += [*nth_call(cursor, at + 1, field), *previous_call(cursor, at + 1, field)]
    for call, verb in calls:
        stem = singular(_SYNONYMS.get(cursor.words[verb], cursor.words[verb]))
        others = [
            one
            for one in fields
            if one.is_time and stem in map(singular, name_words(one.path[-1])[:1])
        ]
        if len(others) == 1 and cursor.words[verb].endswith("s"):
            gap = quantities.bounded(side, Decimal(0))
            yield clause(field, Compared(call._replace(path=others[0].path), gap)), verb + 1


def _measured(cursor: Cursor, at: int, fields: list[Field]) -> _Found:
    """`costs 120`, and `exceeds 100` where just one field is a number."""
    numbers = [field for field in fields if field.types == {"number"}]
    if picked := cursor.pick(at, _MEASURES):
        named = [field for field in numbers if {*picked[0]} & {*name_words(field.path[-1])}]
        # A price per night is not what a booking costs.
        is_whole = len(named) == 1 and "per" not in name_words(named[0].path[-1])
        for field in named if is_whole else ():
            yield from (
                ((field, one), end) for one, end in complements(cursor, picked[1], field, False)
            )
    ages = [field for field in numbers if field.path[-1] == "age"]
    if ages and (side := cursor.pick(at, _AGES)):
        for years, end in quantities.amount(cursor, side[1], None):
            yield (ages[0], clause(ages[0], quantities.bounded(side[0], years))), end
    start = cursor.skip(at, "for")
    sign = cursor.pick(start, quantities.SIGNS)
    if ((sign and sign[0] != "=") or quantities.multiple(cursor, start)) and (
        main := main_number(fields)
    ):
        for bounds, end in quantities.bounds(cursor, start, main):
            yield (main, clause(main, bounds)), end
        yield from (((main, one), end) for one, end in comparisons(cursor, start, main))
