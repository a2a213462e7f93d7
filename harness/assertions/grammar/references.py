"""Values found elsewhere in the trial: `start`, `the id returned by T`, `T's order_id`."""

from harness.assertions.grammar import names
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.quantities import position
from harness.assertions.syntax.conditions import Reference
from harness.assertions.syntax.english import FUNCTION_WORDS, last_name
from harness.assertions.syntax.vocabulary import Field
from harness.jsondata.paths import FieldPath

RESULT_NOUN = "result|results|output|response|return value"
PASSED_TO = (
    "[(that|which) (was|is)] [ever] (passed|given|sent|supplied|provided|used|specified"
    "|set|requested|checked|looked up|searched [for]|read|opened|fetched) "
    "(to|in|into|by|for|with|on)"
)
_RETURNED_BY = (
    "[(that|which) (was|is|were)] (returned|produced|found|listed|reported|offered) (by|from|in)"
)
_PRONOUN = "the (one|value)|that|one|a value|what was|one of (those|the ones|the values)"


def tool_phrase(cursor: Cursor, at: int) -> tuple[str, int] | None:
    """`T`, `the earlier T call`, `the call to T`."""
    at = cursor.skip(at, "[the|a|an] [earlier|previous|prior|preceding] [call to]")
    tool = names.tool(cursor, at)
    return (tool, cursor.skip(cursor.reach(at + 1), "call|calls|tool")) if tool else None


def references(cursor: Cursor, at: int, field: Field, *, is_due: bool = False) -> Parses[Reference]:
    """Any of them. With `is_due`, no literal could stand here, so a name needs no schema."""
    start = cursor.skip(at, "the|its|a|an|one of the|the same|the value of [the]")
    for other, end in names.fields(cursor, start, field.tools, ()) if field.tools else ():
        is_listed = other.path[0] in cursor.vocabulary.shape(field.tools[0]).fields
        if (is_listed or (is_due and other.is_certain)) and other.path != field.path:
            yield Reference(None, other.path), end
    # With no schemas, too much English would look like a tool and its field.
    if cursor.vocabulary.tools is not None or "_" in cursor.text(at, max(cursor.end, at + 1)):
        for one, end in (*_after_tool(cursor, at), *_before_tool(cursor, at, start, field)):
            is_own = (one.tool,) == field.tools and not one.is_result and one.path != field.path
            yield Reference(None, one.path) if is_own else one, end
        yield from nth_call(cursor, cursor.skip(at, "(that|the one) (of|in|from)|in"), field)


def nth_call(cursor: Cursor, at: int, field: Field) -> Parses[Reference]:
    """`the first`, `the first call's`: the same field in another call to the same tool."""
    nth = position(cursor, at + 1) if cursor.words[at] == "the" and len(field.tools) == 1 else None
    if nth:
        end = nth[1] + (names.tool(cursor, nth[1]) == field.tools[0])
        yield (
            Reference(field.tools[0], field.path, position=nth[0]),
            cursor.skip(end, "(one|call) ['s]"),
        )


def _after_tool(cursor: Cursor, at: int) -> Parses[Reference]:
    if (start := cursor.take(at, f"the ({RESULT_NOUN}) (of|from)")) and (
        named := tool_phrase(cursor, start)
    ):
        yield Reference(named[0], (), "named"), named[1]
    if not (named := tool_phrase(cursor, at)):
        return
    tool, start = named[0], cursor.skip(named[1], "'s")
    if end := cursor.take(start, f"({RESULT_NOUN}|returned) ['s]"):
        if cursor.words[start] != "returned":
            yield Reference(tool, (), "named"), end
        yield from ((Reference(tool, key, "named"), after) for key, after in keys(cursor, end))
    elif "_" in tool or cursor.vocabulary.tools:
        for other, end in names.fields(cursor, start, (tool,), ()):
            if other.is_certain:
                yield (
                    Reference(
                        tool,
                        other.element.path
                        if cursor.words[at - 1] in ("in", "among")
                        else other.path,
                    ),
                    end,
                )


def _before_tool(cursor: Cursor, at: int, start: int, field: Field) -> Parses[Reference]:
    pronoun = cursor.take(at, _PRONOUN)
    for key, middle in [((), pronoun)] if pronoun else keys(cursor, start):
        if link := cursor.take(middle, _RETURNED_BY):
            if named := tool_phrase(cursor, link):
                yield Reference(named[0], key, "named"), named[1]
        elif link := cursor.take(
            middle,
            f"{PASSED_TO}|of|in|from|[that|which] (appear~|come~|came|show~ up) (in|from)"
            "|(that|which) (is|was) in",
        ):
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
            yield from ((Reference(tool, path), end) for path in paths if path)
            if cursor.words[middle] == "from" and not any(paths):
                yield Reference(tool, key, "named"), end
        elif (named := tool_phrase(cursor, cursor.skip(middle, "that"))) and (
            end := cursor.take(named[1], "returned|returns|found|gave [back]|reported|listed")
        ):
            yield Reference(named[0], key, "named"), end
        elif named and (
            end := cursor.take(named[1], "was (called with|given)|used|received|read|checked")
        ):
            paths = (
                [same_field(cursor, named[0], field)]
                if pronoun
                else _own(cursor, start, middle, named[0])
            )
            yield from ((Reference(named[0], path), end) for path in paths if path)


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
    if (
        cursor.words[at] in FUNCTION_WORDS
        or cursor.words[at] in ("appeared", "returned")
        or not (path := names.path(cursor, at))
    ):
        return
    yield path, at + 1
    second = cursor.words[at + 1]
    if (
        cursor.words[at].isalpha()
        and second.isalpha()
        and second not in FUNCTION_WORDS
        and second not in ("field", "value")
    ):
        yield (f"{path[0]}_{second}",), at + 2
    if second in ("field", "value"):
        yield path, at + 2
