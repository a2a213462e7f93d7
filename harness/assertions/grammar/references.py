"""Values found elsewhere in the trial: `start`, `the id returned by T`, `T's order_id`."""

from typing import Literal

from harness.assertions.grammar import cued, names
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.quantities import position
from harness.assertions.syntax.conditions import Reference
from harness.assertions.syntax.english import (
    AUXILIARIES,
    FUNCTION_WORDS,
    is_identifier,
    is_slip,
    is_superlative,
    last_name,
)
from harness.assertions.syntax.vocabulary import Field
from harness.jsondata.paths import FieldPath

RESULT_NOUN = "result|results|output|response|return value"
PASSED_TO = (
    "[(that|which) (was|is|were|are|gets)] [ever] (passed|given|sent|supplied|provided|used"
    "|specified|forwarded|handed (on|over)|carried over"
    "|set|requested|checked|looked up|searched [for]|read|opened|fetched|handed|fed|submitted"
    "|passed (in|on|along)) (to|in|into|by|for|with|on)"
    "|[that|which] (the (agent|model|assistant)|it) (pass~|give~|send~|use~|supply~|provide~|set~) "
    "(to|in|for|with|on)"
)
_RETURNED_BY = (
    "[(that|which) (was|is|were)] (returned|produced|found|listed|reported|offered) (by|from|in)"
    "|[that|which] [it|the (agent|model|assistant)] (got|gets|received|obtained|came"
    "|comes) back from"
    "|[that|which] (it|the (agent|model|assistant)) (got|gets|received|obtained) from"
)
_COMBINED: Phrases[Literal["sum", "count"]] = Phrases(
    {"the (sum|total) of [all]": "sum", "the (number|length|count) of [items in]": "count"}
)
_RECIPIENTS = [(name,) for name in ("to", "cc", "bcc", "recipient", "recipients")]
_PRONOUN = (
    "the [same] (one|value|ones)|that|those|one|a value|what [was]|whatever|one of (those"
    "|the ones|the values)"
)


def tool_phrase(cursor: Cursor, at: int) -> tuple[str, int] | None:
    """`T`, `the earlier T call`, `the call to T`."""
    at = cursor.skip(at, "[the|a|an] [earlier|previous|prior|preceding] [call to]")
    tool = names.tool(cursor, at)
    if not tool and cursor.words[at - 1] == "the":
        return next(iter(cued.described_source(cursor, at)), None)
    return (tool, cursor.skip(cursor.reach(at + 1), "call|calls|tool")) if tool else None


def references(cursor: Cursor, at: int, field: Field, *, is_due: bool = False) -> Parses[Reference]:
    """Any of them. With `is_due`, no literal could stand here, so a name needs no schema."""
    if field.may_be("number") and (picked := cursor.pick(at, _COMBINED)):
        yield from _combined(cursor, picked[1], field, picked[0])
    for one, end in _single(cursor, at, field, is_due):
        yield one, end
        after = cursor.take(end, "earlier|previously|beforehand")
        if after and one.tool and not one.position:
            yield one if one.is_result else one._replace(source="earlier"), after
        yield from _multiplied(cursor, end, one, field) if field.path else ()
    yield from previous_call(cursor, at, field)


def _combined(
    cursor: Cursor, at: int, field: Field, how: Literal["sum", "count"]
) -> Parses[Reference]:
    """The rest of `the number of seats in T`, or of `the sum of quantity times price`."""
    for one, end in references(cursor, at, field):
        if one.combined or one.source in ("previous", "others"):
            continue
        whose = (one.tool,) if one.tool else field.tools
        other = None if one.is_result else cursor.vocabulary.field(whose, one.path)
        if how == "count" and (one.is_result or (other and other.is_list)) and one.path:
            yield one._replace(combined=how), end
        elif how == "sum" and other and "*" in other.element.path:
            yield one._replace(path=other.element.path, combined=how), end


def _multiplied(cursor: Cursor, at: int, first: Reference, field: Field) -> Parses[Reference]:
    """The rest of `quantity times unit_price`."""
    start = cursor.take(at, "(times|multiplied by|*|×|x) [the|its]") if first.tool is None else 0
    for factor, end in names.fields(cursor, start, field.tools, ()) if start else ():
        if factor.types == {"number"} and factor.path[:-1] == first.path[:-1]:
            yield first._replace(factor=factor.path), end


def previous_call(cursor: Cursor, at: int, field: Field) -> Parses[Reference]:
    """`the previous one`, `the previous call's end`: in the call to the tool before this one."""
    if len(field.tools) != 1 or not {"previous", "preceding", "before"} & {*cursor.words[at:]}:
        return
    [tool] = field.tools

    def the_call(start: int) -> int:
        opened = cursor.take(start, "the (previous|preceding)")
        middle = opened or cursor.take(start, "the")
        middle += bool(middle) and names.tool(cursor, middle) == tool
        if opened:
            return cursor.skip(middle, "one|call|value")
        return middle and cursor.take(middle, "(one|call) before [it]")

    def named(start: int) -> list[tuple[Reference, int]]:
        found = names.fields(cursor, start, field.tools, ())
        return [
            (Reference(tool, one.path, "previous"), end) for one, end in found if one.is_certain
        ]

    own = Reference(tool, field.path, "previous")
    if end := the_call(cursor.skip(at, "(that|the one) (of|in|from)|in")):
        yield own, cursor.skip(end, "'s")
        yield from named(cursor.skip(end, "'s"))
    for other, middle in named(cursor.skip(at, "the")):
        if (link := cursor.take(middle, "of|in|from")) and (end := the_call(link)):
            yield other, end


def _single(cursor: Cursor, at: int, field: Field, is_due: bool) -> Parses[Reference]:
    start = cursor.skip(at, "the|its [own]|a|an|one of the|the same|the value of [the]")
    for other, end in names.fields(cursor, start, field.tools, ()) if field.tools else ():
        is_listed = other.path[0] in cursor.vocabulary.shape(field.tools[0]).fields
        if (is_listed or (is_due and other.is_certain)) and not _is_part(other, field):
            yield (
                Reference(None, other.element.path if cursor.words[at] == "one" else other.path),
                end,
            )
    # With no schemas, too much English would look like a tool and its field.
    if cursor.vocabulary.tools is not None or "_" in cursor.text(at, max(cursor.end, at + 1)):
        for one, end in (*_after_tool(cursor, at), *_before_tool(cursor, at, start, field)):
            is_own = (one.tool,) == field.tools and not one.is_result
            # `the previous T call's f` is another call, which `previous_call` reads.
            if not (
                is_own and {"previous", "preceding", "prior", "earlier"} & {*cursor.words[at:end]}
            ):
                one = in_order(one, cursor.words[at:end])
                # To a recipient, `the address found by T` may be under any key.
                if one.is_result and one.path == ("address",) and field.path[:1] in _RECIPIENTS:
                    one = one._replace(path=())
                yield Reference(None, one.path) if is_own and one.path != field.path else one, end
        yield from nth_call(cursor, cursor.skip(at, "(that|the one) (of|in|from)|in"), field)


def in_order(found: Reference, words: list[str]) -> Reference:
    """`the previous T result` is the latest, and `an earlier T call` is no later one."""
    if found.position or {"previous", "preceding", "prior", "earlier"}.isdisjoint(words):
        return found
    if found.is_result:
        return found if "earlier" in words or "a" in words else found._replace(position=-1)
    return found._replace(source="earlier")


def _is_part(other: Field, field: Field) -> bool:
    """Whether it is the field itself, or a key of that object."""
    is_key = field.types == {"object"} and other.path[: len(field.path)] == field.path
    return is_key or other.path == field.path


def nth_call(cursor: Cursor, at: int, field: Field) -> Parses[Reference]:
    """`the first`, `the first call's`: the same field in another call to the same tool."""
    nth = position(cursor, at + 1) if cursor.words[at] == "the" and len(field.tools) == 1 else None
    # `the last day of April`, `the first of May` and `the 15th` are times.
    is_day = nth and field.is_time and nth[1] == cursor.end and cursor.words[at + 1][0].isdigit()
    if nth and cursor.words[nth[1]] not in ("day", "of") and not is_day:
        end = nth[1] + (names.tool(cursor, nth[1]) == field.tools[0])
        yield (
            Reference(field.tools[0], field.path, position=nth[0]),
            cursor.skip(end, "(one|call) ['s]"),
        )
        start = cursor.take(end, "[one|call] 's")
        found = names.fields(cursor, start, field.tools, ()) if start else ()
        own = [one for one in found if one[0].is_certain]
        for other, after in own:
            yield Reference(field.tools[0], other.path, position=nth[0]), after
        # `the first call's next_cursor`, which is no parameter, is in its result.
        if start and not own and _is_only_in_result(cursor, start, field.tools[0]):
            yield (
                Reference(field.tools[0], (cursor.text(start, start + 1),), "named", nth[0]),
                start + 1,
            )


def _is_only_in_result(cursor: Cursor, at: int, tool: str) -> bool:
    """Whether a name is neither a parameter of the tool nor a slip for one."""
    name, taken = cursor.words[at], cursor.vocabulary.shape(tool).fields
    return (
        bool(taken)
        and is_identifier(name)
        and not any(name == one or is_slip(name, one) for one in taken)
    )


def _after_tool(cursor: Cursor, at: int) -> Parses[Reference]:
    start = cursor.take(at, "the (most recent|latest|last)")
    tool = names.tool(cursor, start) if start else None
    if tool and (end := cursor.take(start + 1, f"[call 's] ({RESULT_NOUN})")):
        yield Reference(tool, (), "named", -1), end
    if (start := cursor.take(at, f"the ({RESULT_NOUN}) (of|from)")) and (
        named := tool_phrase(cursor, start)
    ):
        yield Reference(named[0], (), "named"), named[1]
    if not (named := tool_phrase(cursor, at)):
        return
    tool, start = named[0], cursor.skip(named[1], "'s")
    # `T.result.id`
    if (path := names.path(cursor, start)) and path[0] == "result" and path[1:]:
        yield Reference(tool, path[1:], "result"), start + 1
    elif end := cursor.take(start, f"({RESULT_NOUN}|returned) ['s]"):
        if cursor.words[start] != "returned":
            yield Reference(tool, (), "named"), end
        yield from ((Reference(tool, key, "named"), after) for key, after in keys(cursor, end))
    elif "_" in tool or cursor.vocabulary.tools:
        own = names.fields(cursor, start, (tool,), ())
        # `get_order's total`, which is not among its parameters, is in its result.
        if not own and start > named[1] and cursor.vocabulary.shape(tool).fields:
            taken = cursor.vocabulary.shape(tool).fields
            for key, end in keys(cursor, start):
                if not any(is_slip(key[0], name) for name in taken) and end == start + 1:
                    yield Reference(tool, key, "named"), end
        for other, end in own:
            if other.is_certain:
                yield (
                    Reference(
                        tool,
                        other.element.path
                        if cursor.words[at - 1] in ("in", "among")
                        or cursor.words[at - 2 : at] == ["one", "of"]
                        else other.path,
                    ),
                    end,
                )


def _before_tool(cursor: Cursor, at: int, start: int, field: Field) -> Parses[Reference]:
    pronoun = cursor.take(at, _PRONOUN)
    for key, middle in [((), pronoun)] if pronoun else keys(cursor, start):
        if key == ("values",):
            continue
        if link := cursor.take(middle, _RETURNED_BY):
            if named := tool_phrase(cursor, link):
                yield Reference(named[0], key, "named"), named[1]
            for nth, end in nth_call(cursor, link, field):
                yield nth._replace(path=key, source="named"), end
        elif link := cursor.take(
            middle,
            f"{PASSED_TO}|of|in|on|from|(that|which) (is|was) in"
            "|((that|which) (appear~|come~|came|show~ up)|appearing|coming) (in|from)",
        ):
            for nth, end in nth_call(cursor, link, field) if key and middle == start + 1 else ():
                if nth.path == field.path and _is_only_in_result(cursor, start, field.tools[0]):
                    yield nth._replace(path=key, source="named"), cursor.skip(end, RESULT_NOUN)
            if (inner := cursor.take(link, f"the ({RESULT_NOUN}) of")) and (
                named := tool_phrase(cursor, inner)
            ):
                yield Reference(named[0], key, "named"), named[1]
            if not (named := tool_phrase(cursor, link)):
                continue
            tool, end = named
            if after := cursor.take(end, f"['s] ({RESULT_NOUN})"):
                yield Reference(tool, key, "named"), after
                continue
            paths = (
                [same_field(cursor, tool, field)] if pronoun else _own(cursor, start, middle, tool)
            )
            if cursor.words[at : at + 2] == ["one", "of"] or "*" in field.path:
                paths = [_each_element(cursor, tool, path) for path in paths]
            yield from ((Reference(tool, path), end) for path in paths if path)
            # `the estimates in T's damages`
            for parent, after in (
                names.fields(cursor, end + 1, (tool,), ()) if cursor.words[end] == "'s" else ()
            ):
                inner_paths = (p for p in paths if p and p[: len(parent.path)] == parent.path != p)
                yield from ((Reference(tool, path), after) for path in inner_paths)
            if cursor.words[middle] == "from" and not any(paths):
                yield Reference(tool, key, "named"), end
        elif verb := cursor.take(
            middle, "[that] (it|the agent) [just|actually]|that (was|were) [just|actually]"
        ):
            # `the amount it refunded`
            for tool, end in cued.described_doer(cursor, verb) if not pronoun else ():
                paths = _own(cursor, start, middle, tool)
                yield from ((Reference(tool, path), end) for path in paths if path)
        elif (named := tool_phrase(cursor, cursor.skip(middle, "that"))) and (
            end := cursor.take(
                named[1],
                "[has|actually] (returned|returns|found|(gave|gives|handed|hands|sent) back|gave"
                "|reported"
                "|reports|listed|produced|came back with|responded with)",
            )
        ):
            yield Reference(named[0], key, "named"), end
        elif named and (
            end := cursor.take(
                named[1],
                "was (called with|called for|called on|given)|used|received|read|checked|got"
                "|looked up|charged|requested|sent|set|booked|specified",
            )
        ):
            paths = (
                [same_field(cursor, named[0], field)]
                if pronoun
                else _own(cursor, start, middle, named[0])
            )
            yield from ((Reference(named[0], path), end) for path in paths if path)


def _each_element(cursor: Cursor, tool: str, path: FieldPath | None) -> FieldPath | None:
    field = path and cursor.vocabulary.field((tool,), path)
    return field.element.path if field else path


def _own(cursor: Cursor, start: int, end: int, tool: str) -> list[FieldPath | None]:
    return [one.path for one, after in names.fields(cursor, start, (tool,), ()) if after == end]


def same_field(cursor: Cursor, tool: str, field: Field) -> FieldPath | None:
    """The field of another tool that has this one's name."""
    if not field.path or cursor.vocabulary.field((tool,), field.path):
        return field.path or None
    alias = cursor.vocabulary.aliases(tool).get(last_name(field.path))
    return alias and alias.path


def keys(cursor: Cursor, at: int) -> Parses[FieldPath]:
    """The name of something in a result, which no schema need list: `id`, `tracking number`."""
    at += cursor.words[at] in ("field", "key") and cursor.words[at - 1] == "result"
    at += cursor.words[at] == "new" and is_identifier(cursor.words[at + 1])
    if (
        cursor.words[at] in FUNCTION_WORDS
        or cursor.words[at] in ("appeared", "showed", "shown", "returned", "come")
        or (
            cursor.words[at].endswith("ed")
            and cursor.words[at - 1] in AUXILIARIES | {"not", "never"}
        )
        or not (path := names.path(cursor, at))
    ):
        return
    yield path, at + 1
    second = cursor.words[at + 1]
    if (
        cursor.words[at].isalpha()
        and second.isalpha()
        and second not in FUNCTION_WORDS
        and second not in ("field", "value", "up", "come", "go", "appear", "match", "need")
        and cursor.words[at] not in ("email", "best", "top")
        # `the cheapest id` is one of the ids, and no key.
        and not is_superlative(cursor.words[at])
        and (second == "name" or not position(cursor, at))
    ):
        yield (f"{path[0]}_{second}",), at + 2
    is_named = is_identifier(path[0]) and second in ("figure", "number", "amount")
    if is_named or second in ("field", "value") or (second == "address" and path == ("email",)):
        yield path, at + 2
