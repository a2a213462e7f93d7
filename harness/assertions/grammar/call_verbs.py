"""What a call can be said to do: `has f V`, `omits f`, `fails`, `returns V`."""

import re
from itertools import takewhile

from harness.assertions.grammar import arguments, cued, literals, names, quantities
from harness.assertions.grammar.arguments import field_clauses
from harness.assertions.grammar.chains import chained
from harness.assertions.grammar.clauses import Said, Tools, anywhere, clause
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.field_verbs import verb_for_field
from harness.assertions.grammar.filters import filters, targets
from harness.assertions.grammar.moods import PLAIN, Mood, moods
from harness.assertions.grammar.predicates import predicates
from harness.assertions.grammar.selections import FAILED, OUTCOMES, paraphrases
from harness.assertions.grammar.values import equalities
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    CONSTANT,
    FRUITLESS,
    PRESENT,
    RESULT,
    Clause,
    Contains,
    Equals,
    Or,
    Predicate,
    Range,
    Size,
)
from harness.assertions.syntax.english import (
    FUNCTION_WORDS,
    inflections,
    is_identifier,
    is_noun_of,
    last_name,
    name_words,
    neutral_forms,
    stem,
)
from harness.assertions.syntax.logic import (
    all_of,
    any_of,
    as_rule,
    chooses,
    clauses_of,
    do_not_combine,
    negation,
)
from harness.assertions.syntax.vocabulary import Field

SETS = (
    "set~|pass~ [along|on|in]|specify~|provide~|supply~|send~|use~|include~|reuse~|forward~"
    "|carry~ over|feed~"
)
_VERBS = Phrases(
    {
        f"has|have|had|{SETS}|receive~|get~|carry~|request~|contain~|given|passed|need~"
        "|require~|reserve~|book~|order~|add~|select~|pick~|choose~|take~|apply~|filter~ "
        "(by|on)|come~ with|refer~ to|share~|switch~|touch~|(flagged|marked) [as]|involve~"
        "|accept~|opt~ for|(go"
        "|goes) with": "has",
        "omit~|leave~ out|lack~|avoid~|skip~|exclude~": "lacks",
        "target~|[made] (for|on)|in|at|of|about|cover~|search~ for|ask~ for|look~ (for|up)"
        "|against|(go~ out|sent|paid) (by|via)": "for",
        "(go~|goes|sent|addressed|made|post~) to|to": "to",
        "from|come~ from": "from",
    }
)


_FINDS = "return~|find~|come~ back with"
_NOTHING = "nothing|(no|zero|0) (results|matches|hits)|an empty (list|result|array)"
_AGREES = "agree~ on [the]|share~ (a|an|one|a single)"
_KEEPING = Phrases({"leave~ [the]": "leave", "keep~ [the]": "keep", "(cap~|limit~) [the]": "cap"})
_SWITCHES = Phrases(
    {
        "(enable~|(turn~|switch~) on) [the]": "true",
        "(disable~|(turn~|switch~) off) [the]": "false",
        "(turn~|switch~) [the]": "",
    }
)


def clauses(cursor: Cursor, firsts: Parses[Said], tools: Tools) -> Parses[Said]:
    """Predicates on one call, each after the first with a field or a verb of its own."""

    def following(at: int) -> Parses[Said]:
        return [
            *field_clauses(cursor, at, tools),
            *call_verbs(cursor, at, tools, is_following=True),
        ]

    return chained(cursor, firsts, following)


def call_verbs(
    cursor: Cursor, at: int, tools: Tools, *, is_following: bool = False
) -> Parses[Said]:
    """`has f V`, `does not set f`, `succeeds`, `contains V`."""
    for mood, start in moods(cursor, at):
        if cursor.words[start].startswith(("need", "require")):
            # What a call does not need, it may still have.
            if mood.negated:
                continue
            mood = mood.adding("always")
        ends = set()
        for rule in (cued.of_series, cued.lasting, _agreeing):
            for one, end in rule(cursor, start, tools):
                ends.add(end)
                yield Said(negation(one) if mood.negated else one, mood, anywhere(tools)), end
        is_agreed = next(iter(_agreeing(cursor, start, tools)), None)
        if is_agreed or (mood.has_be and cursor.take(start, "set to") and not cursor.glossary):
            continue
        found = [*outcomes(cursor, start, tools), *_states(cursor, start, tools, mood)]
        found += _with_objects(cursor, start, tools, mood, is_following=is_following)
        is_lack = (cursor.pick(start, _VERBS) or ("",))[0] == "lacks"
        # What is in exclude_domains is excluded.
        found = [
            one
            for one in found
            if not is_lack or not _is_named_for(one[0].field, cursor.words[start])
        ]
        ends |= {end for said, end in found if _is_settled(said)}
        for one, end in (
            cued.described_predicates(cursor, start, tools, mood) if not is_following else ()
        ):
            if end not in ends:
                yield Said(negation(one) if mood.negated else one, mood, anywhere(tools)), end
        for said, end in found:
            predicate = (
                _denied(cursor, said.predicate) if mood.negated != is_lack else said.predicate
            )
            # `does not omit f or g` asks for both, in every call.
            if mood.negated and is_lack:
                parts = predicate.parts if isinstance(predicate, Or) else [predicate]
                predicate = as_rule(all_of(parts))
            yield Said(predicate, mood, said.field), end


def _is_settled(said: Said) -> bool:
    """Whether a reading leaves no room for a described one: `archived tasks` is no flag's value."""
    is_loose = any(one.path == (ANY_ARGUMENT,) for one in clauses_of(said.predicate))
    return not is_loose and said.field.types != {"boolean"}


def _is_named_for(field: Field, verb: str) -> bool:
    return stem(verb) in map(stem, last_name(field.path))


def _denied(cursor: Cursor, predicate: Predicate) -> Predicate:
    """Of the two readings of "does not set f and g", the stricter is "neither"."""
    parts = list(clauses_of(predicate))
    is_list = all(one.condition == PRESENT and not one.negated for one in parts)
    return negation(any_of(parts) if is_list and "both" not in cursor.words else predicate)


def _agreeing(cursor: Cursor, at: int, tools: Tools) -> Parses[Predicate]:
    """`agree on f`, said of several tools or of a tool's calls."""
    start = cursor.take(at, _AGREES) if len(tools) > 1 or cursor.words[at - 1] == "calls" else 0
    for field, end in names.fields(cursor, start, tools, ()) if start else ():
        yield clause(field, CONSTANT), end


def outcomes(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`succeeds`, `fails with "x"`, `returns status ok`."""
    if end := _found_nothing(cursor, at, tools):
        yield Said(Clause((RESULT,), FRUITLESS), PLAIN, anywhere(tools)), end
    elif not (outcome := cursor.pick(at, OUTCOMES)):
        start = cursor.take(at, "(return~|come~ back with|respond~ with) [a|an]")
        # A call may also report or show an argument of its own.
        unclear = cursor.take(at, "(report~|say~ [that]|show~ [that]) [a|an]")
        if unclear and not any(f.is_certain for f, _ in names.fields(cursor, unclear, tools, ())):
            start = unclear
        yield from of_result(cursor, start, is_argument=True) if start else ()
    else:
        yield Said(outcome[0], PLAIN, anywhere(tools)), outcome[1]
        yield from _with_message(cursor, outcome[1]) if outcome[0] == FAILED else ()


def _found_nothing(cursor: Cursor, at: int, tools: Tools) -> int:
    """The position after `returns nothing`, or after `finds no orders` of list_orders."""
    if end := cursor.take(at, f"({_FINDS}) ({_NOTHING})|come~ (back|up) empty"):
        return end
    noun = cursor.take(at, f"({_FINDS}) no") if tools else 0
    is_own = noun and (
        is_noun_of(cursor.words[noun], tools[0])
        or (len(cursor.words[noun]) > 3 and tools[0].endswith(cursor.words[noun]))
        or _is_listed_by(cursor, noun, tools[0])
    )
    return noun + 1 if is_own else 0


def _is_listed_by(cursor: Cursor, at: int, tool: str) -> bool:
    """`slots`, of a tool that is said to "List free crew slots on a date"."""
    declared = (cursor.vocabulary.tools or {}).get(tool)
    description = declared.description.lower() if declared else ""
    verb, *rest = re.findall("[a-z]+|[,.]", description) or [""]
    listed = [*takewhile(lambda word: word.isalpha() and word not in FUNCTION_WORDS, rest)]
    return verb in ("list", "search", "find") and listed[-1:] == [cursor.words[at]]


def _with_message(cursor: Cursor, at: int) -> Parses[Said]:
    """The rest of `fails with "x"`."""
    message = Field((RESULT,))
    detail = cursor.skip(at, "with [an error|the error|a message]")
    for said, end in predicates(cursor, cursor.skip(detail, "that|message"), message):
        if said.verb == "contains":
            yield Said(all_of([FAILED, said.predicate]), PLAIN, message), end
    if (token := cursor.tokens[detail]).kind == "quoted":
        told = clause(message, Contains(literals.quoted(token.content)))
        yield Said(all_of([FAILED, told]), PLAIN, message), cursor.skip(detail + 1, "error")


def _states(cursor: Cursor, at: int, tools: Tools, mood: Mood) -> Parses[Said]:
    """`is a dry run`, `leaves f empty`, `keeps f under 5`, `caps f at 5`."""
    start = cursor.skip(at, "[(marked|flagged|submitted) [as]] [a|an]")
    flags = list(names.fields(cursor, start, tools, ())) if mood.has_be else []
    if mood.has_be and cursor.vocabulary.tools and cursor.words[at].endswith("ed") and not flags:
        # `is restocked`
        own = cursor.vocabulary.own_fields(tools)
        flags = [(one, at + 1) for one in own if cursor.words[at] in inflections(one.path[0])]
    for field, end in flags:
        if field.types == {"boolean"} and not field.is_shortened:
            yield Said(clause(field, literals.flag(True)), PLAIN, field), end
    # `is non-billable`
    for field in cursor.vocabulary.own_fields(tools) if mood.has_be else ():
        if field.types == {"boolean"} and cursor.words[at] == f"non-{field.path[0]}":
            yield Said(clause(field, literals.flag(False)), PLAIN, field), at + 1
    verb, start = cursor.pick(at, _KEEPING) or ("", 0)
    for field, middle in names.fields(cursor, start, tools, ()) if start else ():
        is_flag = field.types == {"boolean"}
        if verb == "cap":
            link = cursor.take(middle, "at|to")
            for most, end in quantities.amount(cursor, link, field) if link else ():
                end = cursor.skip(end, "or (less|fewer|below|under)")
                yield Said(clause(field, Range(None, most)), PLAIN, field), end
            continue
        yield from predicates(cursor, middle, field, is_argument=is_flag and verb == "leave")
        link = 0 if field.is_time or is_flag else cursor.take(middle, "on|at|as|set to")
        for one, end in equalities(cursor, link, field) if link and verb == "leave" else ():
            yield Said(one, PLAIN, field), end
        if verb == "leave" and cursor.words[middle] == "out":
            yield Said(clause(field, PRESENT, True), PLAIN, field), middle + 1


def _with_objects(
    cursor: Cursor, at: int, tools: Tools, mood: Mood, *, is_following: bool
) -> list[tuple[Said, int]]:
    """A verb and the arguments that it leads to: `has f V`, `goes to V`, `contains V`."""
    word = cursor.words[at]
    found = [*_switches(cursor, at, tools), *verb_for_field(cursor, at, tools)]
    found += _two_objects(cursor, at, tools)
    if tools and (word in neutral_forms() or word in ("shares", "share", "includes")):
        found += cued.with_role(cursor, at + 1, tools)
    verb, middle = cursor.pick(at, _VERBS) or ("", at)
    # How long a call takes is no argument of it.
    if cursor.take(at, "take~") and quantities.span(cursor, _after_sign(cursor, middle)):
        return []
    # A tool is given a value, but it is not used one.
    if mood.has_be and word == "used":
        return found
    if verb in ("has", "lacks"):
        found += arguments.arguments(cursor, middle, tools)
        found += _filtered(cursor, middle, tools) if tools and verb == "has" and not found else ()
    elif verb and (cursor.vocabulary.tools or word not in ("in", "at", "of")):
        is_verb = mood.has_be or middle > at + 1 or word.startswith(("target", "cover"))
        found += targets(cursor, middle, tools, verb) if is_verb else ()
    is_next_field = is_following and names.fields(cursor, at, tools, ())
    if cursor.take(at, "contain~|mention~|include~|reference~") and not is_following:
        starts = range(at + 1, max((end for _, end in found), default=0))
        is_named = any(f.is_certain for n in starts for f, _ in names.fields(cursor, n, tools, ()))
        if not is_named or cursor.tokens[at + 1].kind == "quoted":
            found = list(predicates(cursor, at, anywhere(tools))) or found
    elif not (verb or is_next_field) and (after := _neutral_verb(cursor, at, tools)):
        found += arguments.arguments(cursor, cursor.skip(after, "with"), tools)
        found += [*verb_for_field(cursor, after, tools), *_filtered(cursor, after, tools)]
    found += [one for said, end in found for one in _and_no_other(cursor, end, said, tools)]
    # `only uses force in dev` asks for neither in every call.
    if mood.only:
        return found
    return found + [one for said, end in found for one in _narrowed(cursor, end, said, tools)]


def _and_no_other(cursor: Cursor, at: int, said: Said, tools: Tools) -> Parses[Said]:
    """The end of `targets B-3 and no other booking`, which makes it so in every call."""
    noun = cursor.take(at, "[,] and no other")
    is_one_value = isinstance(getattr(said.predicate, "condition", None), Equals)
    if noun and is_one_value and not said.field.is_list and tools and chooses(said.predicate):
        named = [end for field, end in names.fields(cursor, noun, tools, ()) if field.is_certain]
        yield from ((said._replace(predicate=as_rule(said.predicate)), end) for end in named[:1])


def _after_sign(cursor: Cursor, at: int) -> int:
    return (cursor.pick(at, quantities.SIGNS) or ("", at))[1]


def _narrowed(cursor: Cursor, at: int, said: Said, tools: Tools) -> Parses[Said]:
    """More arguments after a value: `sends 5 to V`."""
    last = [*clauses_of(said.predicate)][-1].condition
    # In `2 parcels with weight 5`, the weight is the parcels'.
    is_value = last != PRESENT and not (isinstance(last, Size) and cursor.words[at] == "with")
    if tools and is_value and cursor.words[at] in ("to", "from", "for", "with", "in", "on"):
        for more, end in filters(cursor, at, tools):
            if len(more.parts) == 1 and not do_not_combine(said.predicate, more.parts[0]):
                yield said._replace(predicate=all_of([said.predicate, more.parts[0]])), end


def _switches(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`turns on f`, `turns f off`, `enables f`."""
    picked = cursor.pick(at, _SWITCHES)
    for field, end in names.fields(cursor, picked[1], tools, ()) if picked else ():
        state = picked and picked[0]
        if not state and cursor.words[end] in ("on", "off"):
            state, end = "true" if cursor.words[end] == "on" else "false", end + 1
        if state and field.types == {"boolean"}:
            yield Said(clause(field, Equals((literals.literal(state),))), PLAIN, field), end


def _two_objects(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`gives order A1 a discount of 5`, `covers start V through end W`."""
    is_span = cursor.take(at, "cover~|span~")
    start = is_span or cursor.take(at, "give~|assign~|grant~")
    for first, middle in arguments.arguments(cursor, start, tools) if start and tools else ():
        link = cursor.take(middle, "through|to|until" if is_span else "a|an|the")
        for second, end in arguments.arguments(cursor, link, tools) if link else ():
            both = all_of([first.predicate, second.predicate])
            # Unnamed, or inside a list, the two values need not belong together.
            if all(
                one.condition != PRESENT and not {"*", ANY_ARGUMENT} & {*one.path}
                for one in clauses_of(both)
            ):
                yield second._replace(predicate=both), end


def _neutral_verb(cursor: Cursor, at: int, tools: Tools) -> int:
    """The position after `records` or `charges`, or after the tool's own verb."""
    word, vocabulary = cursor.words[at], cursor.vocabulary
    is_own = any(tool in tools for tool, _ in vocabulary.actions.get(word, ()))
    # `issue_refund refunds …`
    is_own = is_own or any(word == f"{name_words(tool)[-1]}s" for tool in tools if "_" in tool)
    # `renew_loans extends …`, where its description starts with that verb.
    is_own = is_own or any(word in inflections(vocabulary.described_verb(one)) for one in tools)
    is_field = any(field.is_certain for field, _ in names.fields(cursor, at, tools, ()))
    if not (tools and vocabulary.tools) or is_field or names.tool(cursor, at):
        return 0
    # Said of a thing, the verb may be of another tool: `the invoice is sent`.
    if names.is_described(cursor, tools):
        return 0
    return cursor.skip(at + 1, "out|up") if is_own or word in neutral_forms() else 0


def _filtered(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`for V` after such a verb, with what the tool deals in before it: `a ticket for V`."""
    for start in range(at, min(at + 4, cursor.end)):
        if start == at or paraphrases(cursor, cursor.words[at:start], tools[0]):
            for found, end in filters(cursor, start, tools):
                if len(found.parts) == 1:
                    yield Said(found.parts[0], PLAIN, anywhere(tools)), end


def of_result(cursor: Cursor, at: int, *, is_argument: bool) -> Parses[Said]:
    """`status is ok`, said of what the call returned."""
    if not is_argument:
        for mood, middle in moods(cursor, at):
            if (
                (
                    start := cursor.take(
                        middle, "(has|have|show~|report~|include~|contain~) [a|an|the]"
                    )
                )
                and not mood.negated
                and (found := list(of_result(cursor, start, is_argument=True)))
            ):
                yield from found
                return
        yield from predicates(cursor, at, Field((RESULT,)))
    for field, end in names.fields(cursor, at, (), ()):
        is_key = (is_argument and cursor.words[end] == "of") or cursor.words[at] in (
            "status",
            "state",
        )
        keyed = field._replace(path=(RESULT, *field.path), is_certain=field.is_certain or is_key)
        yield from predicates(cursor, end, keyed, is_argument=is_argument)
        # `returns a hold_id`
        if is_argument and is_identifier(field.path[0]) and cursor.words[at - 1] in ("a", "an"):
            yield Said(clause(keyed, PRESENT), PLAIN, keyed), end
