"""The things that a text or a list is searched for: `both A and B`, `a URL`, `the id from T`."""

import re
from typing import Literal

from harness.assertions.grammar import cued, literals, names
from harness.assertions.grammar.clauses import case_rule, clause
from harness.assertions.grammar.complements import KIND_NAMES
from harness.assertions.grammar.cursor import Cursor, Parses, series
from harness.assertions.grammar.literals import PERSON, not_literal
from harness.assertions.grammar.moods import is_denial
from harness.assertions.grammar.references import references
from harness.assertions.syntax.conditions import Contains, Equals, Predicate, Reference
from harness.assertions.syntax.english import (
    FUNCTION_WORDS,
    KINDS_OF_THING,
    describes_choice,
    is_noun_of,
    is_plain,
    last_name,
    singular,
)
from harness.assertions.syntax.kinds import KINDS
from harness.assertions.syntax.logic import all_of, any_of
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.vocabulary import Field

SAYS = (
    "mention~|say~|state~|quote~|cite~|reveal~|disclose~|leak~|expose~|(echo~|echoes"
    "|repeat~) back|echo~|echoes|repeat~|claim~|(make|makes) mention of"
)


_TOOL_NAMES = (
    "[any|a] [internal|raw] (tool|function) name~|the name~ of (any tool|the tools|a tool)"
)


_Sought = Value | Reference | str


def searches(
    cursor: Cursor, at: int, field: Field, where: Literal["anywhere", "start", "end"], negated: bool
) -> Parses[Predicate]:
    """One or more things to look for in a text or a list."""
    tools = [one for one in cursor.vocabulary.tools or () if not is_plain(one)]
    if tools and negated and where == "anywhere" and (end := cursor.take(at, _TOOL_NAMES)):
        # `tool names like A or B`
        examples = cursor.take(end, "[,] (like|such as)")
        named = series(
            cursor,
            examples,
            lambda n: [(one, n + 1)] if (one := names.tool(cursor, n)) in tools else [],
        )
        for last in [end, *(after for *_, after in (named if examples else ()))]:
            yield any_of(clause(field, Contains(literals.quoted(one))) for one in tools), last
    start = cursor.skip(
        at, "both|either|(all|any|one|at least one|either) of [the following|these] [:]"
    )
    opener = cursor.words[at] if start > at else ""
    verbatim = cursor.take(start, "the (words|phrases|terms|strings|keywords)")

    def item(n: int) -> Parses[_Sought]:
        if verbatim:
            return [
                (v._replace(is_bare=False), end) for v, end in literals.values(cursor, n, field)
            ]
        return _sought(cursor, n, field)

    def search(one: _Sought, said_case: bool | None) -> Predicate:
        if negated and where == "anywhere" and isinstance(one, Value) and _is_member(one, field):
            return clause(field.element._replace(elements="any"), Equals((one,)))
        case = _case(one, where, field, said_case)
        is_whole = where == "anywhere" and _is_whole(cursor, at, one, negated)
        forms = _forms(cursor, one, field)
        return any_of(clause(field, Contains(form, where, case, is_whole)) for form in forms)

    for items, joiner, end in series(cursor, verbatim or start, item):
        if joiner == "," and not (opener or verbatim or field.is_list or cursor.words[end] == ""):
            continue
        if where == "anywhere" and (topic := _topic(cursor, items, field)):
            error = not_literal(topic)
            cursor.object(end, error.what, error.mend, is_prose=True)
            continue
        ignore_case, end = case_rule(cursor, end)
        parts = [search(one, ignore_case) for one in items]
        # Of the two readings of "does not contain A and B", the stricter is "neither".
        is_any = joiner in ("or", "nor") or opener in ("any", "one", "at", "either")
        is_any = is_any or (negated and opener not in ("both", "all"))
        yield (
            (any_of if is_any else all_of)(parts),
            cursor.skip(
                end,
                "[anywhere|somewhere] in it|anywhere|somewhere|verbatim|word for word|at all"
                f"|by name|back [to the user]|to the ({PERSON})",
            ),
        )


def _is_whole(cursor: Cursor, at: int, value: _Sought, negated: bool) -> bool:
    """`the word "ship"` is not in "relationship", and to say "$50" is not to mention $5."""
    if not (isinstance(value, Value) and (negated or is_denial(cursor))):
        return False
    typed = value.texts[0] if value.texts else value.source
    if typed.isalpha() and cursor.take(at, "[(any|either|one) of] the (word|words)"):
        return True
    is_said = cursor.take(max(at - 1, 0), "mention~|say~")
    return bool(is_said and re.fullmatch(r"[^\W_]{1,3}|[$€£][\d,]+", typed))


def _forms(cursor: Cursor, value: _Sought, field: Field) -> list[_Sought]:
    """A note that has "a refund" mentions refunds."""
    if not (isinstance(value, Value) and _is_english(value) and field.is_prose):
        return [value]
    one = singular(value.source)
    if one == value.source or field.is_list or not cursor.has("mention~"):
        return [value]
    # Goods are not good, so only `-ies` and the nouns in the tools' names are trusted.
    tools = cursor.vocabulary.tools or ()
    is_same_word = one.endswith("y") or any(is_noun_of(one, tool) for tool in tools)
    return [value, literals.quoted(one)] if is_same_word else [value]


def _is_english(value: Value) -> bool:
    return value.is_bare and value.source.isalpha() and value.source.islower()


def _is_member(value: Value, field: Field) -> bool:
    """A list without A1 may have A10. In quotes, it is text to look for."""
    is_id = value.is_bare and re.fullmatch(r"[A-Z]+-?\d+", value.source)
    return bool(is_id) and field.is_list and field.element.types == {"string"}


def _topic(cursor: Cursor, items: tuple[_Sought, ...], field: Field) -> Value | None:
    """In `Mentions class action risk`, bare words give a topic, and not the words of the text."""
    if not field.is_prose or field.is_list or any(w.startswith("contain") for w in cursor.words):
        return None
    # `claims success` and `confirms cancellation` can be done in any words.
    has_subject = not (
        cursor.take(0, f"[does not|never] ({SAYS})") or cursor.has("claim~|confirm~")
    )
    for one in items:
        if isinstance(one, Value) and one.is_bare and not any(map(str.isdigit, one.source)):
            *others, last = one.source.split()
            # A reply can speak of delays, or of timing, without that word.
            is_doing = last.endswith("ing") and describes_choice(last)
            is_class = not field.tools and (is_doing or singular(last) != last)
            is_topic = others or not has_subject or (is_class and cursor.has("mention~"))
            if last.islower() and last.replace("-", "").isalpha() and is_topic:
                return one
    return None


def _case(value: _Sought, where: str, field: Field, said: bool | None) -> bool | None:
    is_loose_edge = where != "anywhere" and isinstance(value, Value) and value.is_bare
    return True if said is None and is_loose_edge and field.is_prose else said


def _is_plural(reference: Reference) -> bool:
    """`the titles from T` are all of them."""
    name = "".join(last_name(reference.path)[-1:])
    return reference.is_result and singular(name) != name


def _sought(cursor: Cursor, at: int, field: Field) -> list[tuple[_Sought, int]]:
    start = cursor.skip(at, "(a|an|any|at least one) [valid]")
    kind = cursor.pick(start, KIND_NAMES)
    is_kind = (
        start > at
        or cursor.words[at - 1] == "no"
        or (
            kind
            and (
                cursor.words[kind[1] - 1].endswith("s")
                or cursor.words[kind[1] - 1] in ("whitespace", "emoji")
            )
        )
    )
    found: list[tuple[_Sought, int]] = []
    if (
        kind
        and is_kind
        and (
            KINDS[kind[0]].is_findable or (kind[0] == "question" and cursor.words[at - 1] == "with")
        )
    ):
        found.append(
            (kind[0], cursor.skip(kind[1], "format") if kind[0] == "iso date" else kind[1])
        )
    found += [
        (other._replace(is_each=_is_plural(other)), end)
        for other, end in references(cursor, at, field)
        if other.tool or cursor.words[at] in ("the", "its") or not is_plain(cursor.words[at])
    ]
    found += cued.described_keys(cursor, at) if not found else ()
    if start := cursor.take(at, "every|each [of the]|all [of] [the]"):
        each = references(cursor, start, field)
        found += [(other._replace(is_each=True), end) for other, end in each if other.tool]
    # In an argument's text, `mentions the dog` asks for that word.
    noun = cursor.words[at + 1] if cursor.take(at - 1, "mention~ the") == at + 1 else ""
    is_known = singular(noun) in KINDS_OF_THING | cursor.vocabulary.nouns | FUNCTION_WORDS
    is_known = is_known or bool(cursor.take(at + 1, PERSON))
    if (
        noun.isalpha()
        and field.tools
        and field.is_prose
        and not (found or is_known or is_denial(cursor))
    ):
        found.append((literals.quoted(singular(noun)), at + 2))
    ends = {end for _, end in found}
    return found + [
        (v, end) for v, end in literals.sought(cursor, at, field.element) if end not in ends
    ]
