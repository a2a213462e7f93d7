"""Values that show their own field: a listed option, a measure, a time. See also `identifiers`."""

import re
from decimal import Decimal

from harness.assertions.grammar import literals, names, quantities
from harness.assertions.grammar.clauses import clause
from harness.assertions.grammar.comparisons import comparisons
from harness.assertions.grammar.complements import described, sizes
from harness.assertions.grammar.cursor import Cursor, Parses, remembered, series
from harness.assertions.grammar.identifiers import on_side, texts
from harness.assertions.grammar.literals import PERSON
from harness.assertions.grammar.time_conditions import pair_of_times, time_conditions
from harness.assertions.grammar.unnamed import PRICES
from harness.assertions.grammar.values import equalities, nothing_else
from harness.assertions.syntax.conditions import (
    Contains,
    Equals,
    Near,
    Predicate,
    Range,
    SameItems,
    Size,
    Timed,
)
from harness.assertions.syntax.english import (
    FUNCTION_WORDS,
    last_name,
    name_words,
    singular,
    stem,
    word_set,
)
from harness.assertions.syntax.glossary import ToolWords, with_word
from harness.assertions.syntax.logic import all_of, any_of, as_rule, clauses_of
from harness.assertions.syntax.vocabulary import Field

# In place of a preposition, for a value that modifies a noun: `a 30-minute meeting`.
BEFORE_NOUN = "<before a noun>"
# As in `not greater than or equal to 5`.
_LONGEST_LEAD = 7
_COUNTS = word_set("quantity qty count")
_COUNTED = word_set("unit share copy item piece")
_ALSO_ENGLISH = word_set("first second last duplicate new old wrong")
_MONEY = word_set("dollar usd euro eur gbp")
# A time with one of these in its name is not simply when the thing happens.
_QUALIFIED = word_set(
    """expires expiry expiration due until end ends ending after before since by deadline birth
    from to"""
)


@remembered
def values(cursor: Cursor, at: int, words: ToolWords, link: str) -> Parses[Predicate]:
    """`link` is the preposition before it, if any."""
    rules = () if link in ("by", "within") else (_measures, _times, _length, texts)
    # A listed option is nothing else.
    found = list(_options(cursor, at, words, link))
    return found or [one for rule in rules for one in rule(cursor, at, words, link)]


def option(cursor: Cursor, at: int, words: ToolWords, link: str = "") -> Parses[tuple[Field, str]]:
    """A value of one of the tool's enums, in any of its forms: `bonuses`, `rejects`."""
    word, typed = cursor.words[at], str(cursor.tokens[at].content)
    is_switch = word == "on" and cursor.has("turn~|switch~")
    if word in FUNCTION_WORDS and not (is_switch or (typed.isupper() and at)):
        return
    if stem((name_words(typed.lower()) or ("",))[0]) not in words.option_openers:
        return
    for end in range(min(at + 3, cursor.end), at, -1):
        parts = (name_words(one) or ("",) for one in [typed.lower(), *cursor.words[at + 1 : end]])
        found = words.options.get(tuple(stem(one) for each in parts for one in each), [])
        if found[1:]:
            found = [one for one in found if one[0] in on_side([f for f, _ in found], link)]
        # `the first flight`, `a duplicate refund` and `with the owner` use the word as English.
        is_noun = (
            cursor.words[at - 1] == "the"
            and link != BEFORE_NOUN
            and (cursor.words[end] in FUNCTION_WORDS or not cursor.words[end].isalpha())
        )
        is_english = word in _ALSO_ENGLISH or (
            is_noun
            and cursor.words[end] not in ("and", "is", "must", "should")
            and (bool(cursor.take(at, PERSON)) or not link)
        )
        is_said = len(found) == 1 and (
            _is_noun_of(cursor, end, found[0][0]) or cursor.words[end] == "class"
        )
        if len(found) == 1 and (is_said or not is_english):
            yield found[0], end
            return


def has_option(field: Field, *listed: str) -> Predicate:
    """That the field has one of these options."""
    wanted = tuple(literals.literal(one, is_bare=False) for one in listed)
    if field.is_list:
        return any_of(clause(field, Contains(one)) for one in wanted)
    return clause(field, Equals(wanted))


def _options(cursor: Cursor, at: int, words: ToolWords, link: str) -> Parses[Predicate]:
    start = cursor.skip(at, "exactly [the]")
    for found, joiner, end in series(cursor, start, lambda n: option(cursor, n, words, link)):
        field, listed = found[0][0], [one for _, one in found]
        is_each = joiner == "and" and field.is_list
        if any(other != field for other, _ in found) or not (is_each or joiner in ("", "or")):
            continue
        given = tuple(literals.literal(one, is_bare=False) for one in listed)
        just_these = as_rule(clause(field, SameItems(given)))
        if field.is_list and any(
            cursor.take(n, "(restricted|limited|confined) to [the]") == at for n in range(at)
        ):
            wanted = as_rule(clause(field.element, Equals(given)))
        elif start > at:
            wanted = just_these
        elif is_each:
            wanted = all_of(has_option(field, one) for one in listed)
        else:
            wanted = has_option(field, *listed)
        is_set = field.is_list and joiner != "or"
        # `the screening stage`
        for last in {end, end + _is_noun_of(cursor, end, field)} if is_set or start == at else ():
            yield wanted, last
            if is_set and (after := nothing_else(cursor, last, field)):
                yield just_these, after


def _is_noun_of(cursor: Cursor, at: int, field: Field) -> bool:
    return singular(cursor.words[at]) in map(singular, last_name(field.path))


def _measures(cursor: Cursor, at: int, words: ToolWords, link: str) -> Parses[Predicate]:
    """`$750`, `at least 2 hours`, `25 shares`."""
    # `in 30 minutes` and `within 2 hours` are when, and not for how long.
    if (
        link in ("in", "from", "over")
        or cursor.words[at] == "from"
        or (cursor.words[at] == "within" and cursor.words[at + 2] != "of")
    ):
        return
    found: dict[int, list[tuple[Field, Predicate]]] = {}
    for (field, predicate), end in _figures(cursor, at, words):
        if _is_measure_of(cursor, at, end, field, words, link):
            # `20 GB of data`
            end += 2 * (cursor.words[end] == "of" and _is_noun_of(cursor, end + 1, field))
            found.setdefault(end, []).append((field, predicate))
    # `more than the balance returned by T`
    is_compared = not link and (cursor.pick(at, quantities.SIGNS) or "=")[0] != "="
    if is_compared and (main := names.main_number(words.plain_fields)):
        yield from comparisons(cursor, at, main)
    for end, each in found.items():
        each = [one for one in each if one[0].path == ("amount",)] or each
        if len({field.path for field, _ in each}) == 1:
            yield each[0][1], cursor.skip(end, "each|long")


@remembered
def _figures(cursor: Cursor, at: int, words: ToolWords) -> Parses[tuple[Field, Predicate]]:
    """Each number field that these words could give a value or a bound."""
    is_near = words.numbers and _has_figure(cursor, at, min(at + _LONGEST_LEAD, cursor.end))
    for field in words.numbers if is_near else ():
        for predicate, end in [*described(cursor, at, field), *equalities(cursor, at, field)]:
            is_count = singular(cursor.words[end]) in _COUNTED | words.objects
            is_figure = all(
                isinstance(one.condition, Range | Equals | Near) for one in clauses_of(predicate)
            )
            if is_figure and _is_whole(predicate, field):
                yield (field, predicate), end + (is_count and bool(with_word([field], _COUNTS)))


def _has_figure(cursor: Cursor, at: int, end: int) -> bool:
    return bool(re.search(r"\d|hour", " ".join(cursor.words[at:end]))) or any(
        quantities.number(cursor, n) is not None for n in range(at, end)
    )


def _is_whole(predicate: Predicate, field: Field) -> bool:
    """90 minutes are not meant of a field that counts whole days."""
    values = (v.data for one in clauses_of(predicate) for v in getattr(one.condition, "values", ()))
    is_integer = any(one.get("type") == "integer" for one in field.shape.options)
    return not is_integer or all(not isinstance(one, Decimal) or one == int(one) for one in values)


def _is_measure_of(
    cursor: Cursor, at: int, end: int, field: Field, words: ToolWords, link: str
) -> bool:
    """Whether the unit of some words, or the want of one, points to this field."""
    typed, name = cursor.words[at:end], {*last_name(field.path)}
    if not _has_figure(cursor, at, end):
        return False
    units = {singular(re.sub(r"^[\d.,]+-?|^\w+-", "", word)) for word in typed}
    if units & _MONEY or any(word.startswith(("$", "€", "£")) for word in typed):
        return bool(
            (name & PRICES and "per" not in name) or stem(cursor.words[end]) in map(stem, name)
        )
    if units & {"%", "percent"}:
        is_share = any(one.get("maximum") == 100 for one in field.shape.options)
        return is_share or bool(name & {"percent", "pct", "percentage"})
    if units & (_COUNTED | words.objects):
        return bool(name & _COUNTS)
    if any(quantities.is_own_unit(unit, field) for unit in units):
        # How long a call takes is no argument of it.
        return "timeout" not in name
    is_led = link in ("to", "for", "of") or (end > at + 1 and link != BEFORE_NOUN)
    # `bids 175`
    is_led = is_led or (
        field.path == ("amount",) and not link and stem(cursor.words[at - 1]) in words.signs
    )
    # A noun after the number says what it counts.
    is_last = (
        quantities.number(cursor, end - 1) is not None
        and (
            cursor.words[end] in FUNCTION_WORDS
            or not cursor.words[end].isalpha()
            or any(
                "*" not in one.path for one, _ in words.options.get((stem(cursor.words[end]),), ())
            )
        )
        and cursor.words[end] != "different"
        and not cursor.take(end - 1, "one of")
    )
    return is_last and is_led and field == names.main_number(words.plain_fields)


def _times(cursor: Cursor, at: int, words: ToolWords, link: str) -> Parses[Predicate]:
    """`tomorrow at 2pm`, `on a weekend`, `from May 4 to May 8`."""
    ends = names.ends_of_span(cursor, (words.tool,))
    for first, last, end in (
        pair_of_times(cursor, at) if ends and link in ("from", "", "for") else ()
    ):
        if ends and "and" not in cursor.words[at:end]:
            return [
                (
                    all_of(
                        [clause(ends[0], Timed("at", first)), clause(ends[1], Timed("at", last))]
                    ),
                    end,
                )
            ]
    fields = [one for one in words.times if not with_word([one], _QUALIFIED)]
    if words.verb in ("send", "share", "submit"):
        fields = with_word(fields, {"send", "scheduled"})
    # Of pickup_at and return_at, the pickup is at the first.
    fields = with_word(fields, {*words.objects, "start"}) if fields[1:] else fields
    at = cursor.skip(at, "sometime|some time")
    # Both ends of a span may be meant by `between 9am and 5pm`, or by `before noon`.
    is_of_both = cursor.words[at] == "from" or (
        ends and cursor.words[at] in ("between", "before", "by", "during")
    )
    # `the orders for January` run to its end, and do not just start within it.
    is_of_both = is_of_both or (
        ends and words.is_reading and last_name(ends[0].path)[0] in ("start", "from")
    )
    if len(fields) != 1 or link not in ("", "for", "at", "to", BEFORE_NOUN) or is_of_both:
        return []
    found = [] if link == "to" else list(time_conditions(cursor, at, fields[0]))
    if not found and literals.moment(cursor, at) and not cursor.words[at].isdigit():
        found = list(equalities(cursor, at, fields[0]))
    return [
        one
        for one in found
        if all(isinstance(part.condition, Timed) for part in clauses_of(one[0]))
    ]


def _length(cursor: Cursor, at: int, words: ToolWords, link: str) -> Parses[Predicate]:
    """`under 160 characters`, of what has one main text."""
    for found, end in sizes(cursor, at, words.texts[0]) if words.texts and not link else ():
        if all(
            isinstance(one.condition, Size) and one.condition.unit != "item"
            for one in clauses_of(found)
        ):
            yield found, end
