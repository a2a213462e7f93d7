"""What a call can be said to do: `has f V`, `omits f`, `fails`, `returns V`."""

from harness.assertions.grammar import arguments, cued, literals, names, quantities
from harness.assertions.grammar.arguments import field_clauses
from harness.assertions.grammar.chains import chained
from harness.assertions.grammar.clauses import Said, Tools, anywhere, clause
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.field_verbs import verb_for_field
from harness.assertions.grammar.filters import filters, targets
from harness.assertions.grammar.moods import PLAIN, moods
from harness.assertions.grammar.predicates import predicates
from harness.assertions.grammar.selections import (
    FAILED,
    OUTCOMES,
    paraphrases,
)
from harness.assertions.grammar.values import equalities
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    CONSTANT,
    PRESENT,
    RESULT,
    Contains,
    Equals,
    Range,
    all_of,
    any_of,
    clauses_of,
    do_not_combine,
    negation,
)
from harness.assertions.syntax.english import (
    is_identifier,
    name_words,
    neutral_forms,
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
        "target~|[made] (for|on)|in|at|of|about|cover~|search~ for|ask~ for|look~ (for|up)": "for",
        "(go~|goes|sent|addressed|made|post~) to|to": "to",
        "from|come~ from": "from",
    }
)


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
        found: list[tuple[Said, int]] = []
        if outcome := cursor.pick(start, OUTCOMES):
            found.append((Said(outcome[0], mood, anywhere(tools)), outcome[1]))
            detail = cursor.skip(outcome[1], "with [an error|the error|a message]")
            if outcome[0] == FAILED:
                message = Field((RESULT,))
                told = [
                    (said.predicate, end)
                    for said, end in predicates(
                        cursor, cursor.skip(detail, "that|message"), message
                    )
                    if said.verb == "contains"
                ]
                if cursor.tokens[detail].kind == "quoted":
                    told.append(
                        (
                            clause(
                                message, Contains(literals.quoted(cursor.tokens[detail].content))
                            ),
                            cursor.skip(detail + 1, "error"),
                        )
                    )
                found += [(Said(all_of([FAILED, one]), mood, message), end) for one, end in told]
        elif after := cursor.take(
            start, "(return~|come~ back with|respond~ with|report~|say~ [that]|show~ [that]) [a|an]"
        ):
            is_own = cursor.words[start].startswith(("report", "sa", "show")) and any(
                field.is_certain for field, _ in names.fields(cursor, after, tools, ())
            )
            found += () if is_own else of_result(cursor, after, is_argument=True)
        if cursor.words[start].startswith(("need", "require")):
            # What a call does not need, it may still have.
            if mood.negated:
                continue
            mood = mood.adding("always")
        negated = mood.negated
        for one, end in (
            *cued.of_series(cursor, start, tools),
            *cued.lasting(cursor, start, tools),
        ):
            yield Said(negation(one) if negated else one, mood, anywhere(tools)), end
        found += _switches(cursor, start, tools)
        # `T is urgent`, `T is a dry run`
        for field, end in (
            names.fields(cursor, cursor.skip(start, "a|an"), tools, ()) if mood.has_be else ()
        ):
            if field.types == {"boolean"} and not field.is_shortened:
                found.append(
                    (Said(clause(field, Equals((literals.literal("true"),))), PLAIN, field), end)
                )
        if after := cursor.take(start, "leave~ [the]"):
            for field, middle in names.fields(cursor, after, tools, ()):
                found += predicates(cursor, middle, field, is_argument=field.types == {"boolean"})
                value = (
                    cursor.take(middle, "on|at|as|set to")
                    if not field.is_time and field.types != {"boolean"}
                    else 0
                )
                for one, end in equalities(cursor, value, field) if value else ():
                    found.append((Said(one, PLAIN, field), end))
                if cursor.words[middle] == "out":
                    found.append((Said(clause(field, PRESENT, True), PLAIN, field), middle + 1))
        found += verb_for_field(cursor, start, tools)
        found += _two_objects(cursor, start, tools)
        if tools and cursor.words[start] in neutral_forms() | {"shares", "share", "includes"}:
            found += cued.with_role(cursor, start + 1, tools)
        if after := cursor.take(start, "(cap~|limit~|keep~) [the]"):
            for field, middle in names.fields(cursor, after, tools, ()):
                link = cursor.take(middle, "at|to")
                for most, end in (
                    quantities.amount(cursor, link, field)
                    if link and cursor.words[start][0] != "k"
                    else ()
                ):
                    found.append((Said(clause(field, Range(None, most)), PLAIN, field), end))
                found += predicates(cursor, middle, field) if cursor.words[start][0] == "k" else ()
        if len(tools) > 1 and (after := cursor.take(start, "agree~ on [the]|share~ (a|an|one)")):
            for field, end in names.fields(cursor, after, tools, ()):
                yield Said(clause(field, CONSTANT, negated), mood, field), end
            continue
        if picked := cursor.pick(start, _VERBS):
            verb, middle = picked
            if verb == "has" and mood.has_be and cursor.words[start : start + 2] == ["set", "to"]:
                continue
            if verb in ("has", "lacks"):
                negated = negated != (verb == "lacks")
                found += arguments.arguments(cursor, middle, tools)
                found += (
                    _filtered(cursor, middle, tools)
                    if tools and verb == "has" and not found
                    else ()
                )
            elif cursor.words[start] in ("in", "at", "of") and not cursor.vocabulary.tools:
                pass
            elif (
                mood.has_be
                or middle > start + 1
                or cursor.words[start].startswith(("target", "cover"))
            ):
                found += targets(cursor, middle, tools, verb)
        if cursor.take(start, "contain~|mention~|include~|reference~") and not is_following:
            starts = range(start + 1, max((end for _, end in found), default=0))
            named = any(
                one.is_certain for n in starts for one, _ in names.fields(cursor, n, tools, ())
            )
            if not named or cursor.tokens[start + 1].kind == "quoted":
                found = list(predicates(cursor, start, anywhere(tools))) or found
        elif (
            not picked
            and (after := _neutral_verb(cursor, start, tools))
            and not (is_following and names.fields(cursor, start, tools, ()))
        ):
            found += arguments.arguments(cursor, cursor.skip(after, "with"), tools)
            found += verb_for_field(cursor, after, tools)
            found += _filtered(cursor, after, tools)
        pinned = [one for one in found if [*clauses_of(one[0].predicate)][-1].condition != PRESENT]
        for said, end in pinned if tools and (picked or not outcome) else ():
            for more, after in (
                filters(cursor, end, tools)
                if cursor.words[end] in ("to", "from", "for", "with", "in", "on")
                else ()
            ):
                if len(more.parts) == 1 and not do_not_combine(said.predicate, more.parts[0]):
                    found.append(
                        (said._replace(predicate=all_of([said.predicate, more.parts[0]])), after)
                    )
        for said, end in found:
            predicate = said.predicate
            if negated:
                # Of the two readings of "does not set f and g", the stricter is "neither".
                parts = list(clauses_of(predicate))
                is_list = all(one.condition == PRESENT and not one.negated for one in parts)
                predicate = negation(
                    any_of(parts) if is_list and "both" not in cursor.words else predicate
                )
            yield Said(predicate, mood, said.field), end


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
    is_field = any(field.is_certain for field, _ in names.fields(cursor, at, tools, ()))
    if not (tools and vocabulary.tools) or is_field or names.tool(cursor, at):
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
