"""Words that reach beyond the call, field or day that they stand by: `not`, `only`, `in total`."""

from collections.abc import Iterator
from decimal import Decimal

from harness.assertions.grammar.clauses import Tools
from harness.assertions.grammar.cursor import Cursor
from harness.assertions.grammar.values import STATES
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    FILLED,
    NONE,
    POSITIVE,
    PRESENT,
    SOME,
    Clause,
    Contains,
    Equals,
    Predicate,
    Range,
    SameItems,
    Size,
    Timed,
)
from harness.assertions.syntax.logic import (
    all_of,
    any_of,
    chooses,
    clauses_of,
    conjuncts,
    mapped,
    negation,
)
from harness.assertions.syntax.nodes import (
    AllOf,
    Assertion,
    Called,
    Fields,
    If,
    Total,
    together,
    together_if_all,
)
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.vocabulary import Field
from harness.assertions.syntax.windows import is_bare_weekday
from harness.jsondata.paths import FieldPath

_IN_TOTAL = (
    "in (total|sum|aggregate)|overall|altogether|combined|all told|between them"
    "|(times|once|twice) (total|in all)|called a total of"
)
_SENT_TO = (
    "(send~|go~|email~|mail~|addressed) [only|out|anything] to|recipient|recipients|email~|mail~"
)


def widened(cursor: Cursor, assertion: Assertion) -> Assertion | None:
    """A statement with what such words add. None where that is not clear."""
    if isinstance(assertion, AllOf):
        return together_if_all([widened(cursor, part) for part in assertion.parts])
    if isinstance(assertion, Called) and assertion.calls.where and not assertion.times.least:
        calls = assertion.calls
        if (
            assertion.times == NONE
            and is_total(cursor)
            and any(map(_is_amount, clauses_of(calls.where)))
        ):
            every = calls._replace(where=None)
            total = _as_total(Fields(every, negation(assertion.calls.where)))
            return total and If(Called(every, SOME), total)
        where = mapped(assertion.calls.where, lambda one: _as_banned(cursor, one, calls.tools))
        return assertion._replace(calls=calls._replace(where=where))
    if not isinstance(assertion, Fields):
        return assertion
    if is_total(cursor) and any(map(_is_amount, clauses_of(assertion.predicate))):
        return _as_total(assertion)
    # `is at most 100 across all calls` may bound each call, or their sum.
    is_across = "across" in cursor.words and cursor.distinct_words.isdisjoint(("each", "every"))
    if is_across and any(map(_is_summable, clauses_of(assertion.predicate))):
        return None
    is_only = "only" in cursor.words and not {"if", "when"} & {*cursor.words}
    found = (
        _with_only(cursor, assertion)
        if is_only and not assertion.needs_call
        else _with_exclusions(assertion)
    )
    if isinstance(found, AllOf):
        return widened(cursor, found)
    if not isinstance(found, Fields):
        return found
    tools, is_ban = found.calls.tools, not found.needs_call
    # `cancels A-1 only` also says that it does.
    found = found._replace(needs_call=True) if cursor.words[cursor.end - 1] == "only" else found
    return found._replace(
        predicate=mapped(found.predicate, lambda one: _as_kept(cursor, one, tools, is_ban))
    )


def is_total(cursor: Cursor) -> bool:
    """Whether the sentence says `in total`, or the like."""
    return cursor.has(_IN_TOTAL)


def _as_banned(cursor: Cursor, one: Clause, tools: Tools) -> Predicate:
    """A clause that no call may meet."""
    if field := _had(cursor, one, tools):
        return one._replace(condition=FILLED if field.is_list else POSITIVE)
    if counted := _with_copies_counted(cursor, one, tools):
        return counted
    copies = (all_of([filled, copy]) for filled, copy in _copies(cursor, one, tools))
    return any_of([one if one.negated else _on_any_such_day(one), *copies])


def _as_kept(cursor: Cursor, one: Clause, tools: Tools, is_ban: bool) -> Predicate:
    """A clause that every call must meet."""
    if isinstance(one.condition, SameItems) and one.elements == "every":
        # `and nobody else`
        return all_of([one, *(negation(filled) for filled, _ in _copies(cursor, one, tools))])
    if counted := _with_copies_counted(cursor, one, tools):
        return counted
    if field := _had(cursor, one, tools):
        if not field.is_list:
            return one._replace(condition=POSITIVE)
        some = Clause((*one.path, "*"), PRESENT, elements="any")
        return some if chooses(one) else one._replace(condition=FILLED)
    is_rule = one.negated or is_ban or ("*" in one.path and one.elements == "every")
    copies = _copies(cursor, one, tools) if is_rule else ()
    kept = (any_of([negation(filled), copy]) for filled, copy in copies)
    return all_of([_on_any_such_day(one) if one.negated else one, *kept])


def _had(cursor: Cursor, one: Clause, tools: Tools) -> Field | None:
    """The field of `has attachments` or `has a tip`. Unlike `is present`, [] or 0 won't do."""
    states = filter(None, (cursor.pick(at, STATES) for at in range(cursor.end)))
    if one.condition != PRESENT or any(cursor.words[end] != "with" for _, end in states):
        return None
    field = cursor.vocabulary.field(tools, one.path) if one.path else None
    return field if field and (field.is_list or field.is_extra) else None


def _with_copies_counted(cursor: Cursor, one: Clause, tools: Tools) -> Clause | None:
    """Those in cc are among the `2 recipients`."""
    if (
        not isinstance(size := one.condition, Size)
        or size.unit not in ("item", "length")
        or size.together_with
    ):
        return None
    paths = tuple(filled.path for filled, _ in _copies(cursor, one, tools))
    return one._replace(condition=size._replace(together_with=paths)) if paths else None


def _on_any_such_day(one: Clause) -> Clause:
    """`never on Monday` is about every Monday."""
    if isinstance(timed := one.condition, Timed) and is_bare_weekday(timed):
        return one._replace(condition=Timed("on", f"a {timed.when}"))
    return one


def _copies(cursor: Cursor, one: Clause, tools: Tools) -> Iterator[tuple[Clause, Clause]]:
    """What is sent to someone in cc is sent to them: that cc is filled, and the clause on it."""
    is_sent = one.path[:1] == ("to",) and cursor.has(_SENT_TO)
    for name in ("cc", "bcc") if is_sent else ():
        field = cursor.vocabulary.field(tools, (name,))
        if field and field.is_certain and not {"cc", "bcc"} & cursor.distinct_words:
            path = field.element.path if "*" in one.path else field.path
            yield Clause(field.path, FILLED), one._replace(path=path)


def _is_amount(one: Clause) -> bool:
    values = getattr(one.condition, "values", ())
    return isinstance(one.condition, Range) or any(isinstance(v.data, Decimal) for v in values)


def _is_summable(one: Clause) -> bool:
    return isinstance(one.condition, Range) or getattr(one.condition, "unit", "") == "item"


def _as_total(assertion: Fields) -> Total | None:
    """`in total, T pays no more than 300`."""
    one = assertion.predicate
    if not isinstance(one, Clause) or assertion.calls.position:
        return None
    match one.condition:
        case Range(low, high, is_open) if one.negated and None in (low, high):
            return Total(assertion.calls, one.path, Range(high, low, not is_open))
        case Range() as bounds if not one.negated:
            return Total(assertion.calls, one.path, bounds)
        case Equals([value]) if not one.negated and one.path[0] != ANY_ARGUMENT:
            return Total(assertion.calls, one.path, Range(value.data, value.data))
    return None


def _with_exclusions(assertion: Fields) -> Assertion:
    """In `f is V, not W`, the denial covers the other calls too: of that one it says nothing."""
    if assertion.quantifier or assertion.calls.position:
        return assertion
    parts = conjuncts(assertion.predicate)
    values = [
        p for p in parts if isinstance(p, Clause) and isinstance(p.condition, Equals | Contains)
    ]
    pinned = {one.path for one in values if chooses(one)}
    if not (denials := [one for one in values if one.negated and one.path in pinned]):
        return assertion
    rest = [part for part in parts if part not in denials]
    others = [p for p in rest if chooses(p) and getattr(p, "path", None) not in pinned]
    scope = assertion.calls.having(all_of(others) if others else None)
    bans = (Called(scope.having(negation(one)), NONE) for one in denials)
    return together([assertion._replace(predicate=all_of(rest)), *bans])


def _with_only(cursor: Cursor, assertion: Fields) -> Assertion | None:
    """`only goes to A and B`, where `to` is a list, leaves no room for another element."""
    allowed: dict[FieldPath, list[Value]] = {}
    rest = []
    for part in conjuncts(assertion.predicate):
        members = list(clauses_of(part))
        path = members[0].path
        field = cursor.vocabulary.field(assertion.calls.tools, path) if path else None
        values = [
            one.condition.value
            for one in members
            if isinstance(one.condition, Contains) and isinstance(one.condition.value, Value)
            if one.path == path and not one.negated
        ]
        if field and field.is_list and len(values) == len(members):
            allowed.setdefault(field.element.path, []).extend(values)
        else:
            rest.append(part)
    # In `only invites V`, one argument that is V leaves room for a list with others.
    has_list = any(field.is_list for field in cursor.vocabulary.own_fields(assertion.calls.tools))
    if has_list and any(one.path == (ANY_ARGUMENT,) for part in rest for one in clauses_of(part)):
        return None
    # Nor does a command that has V in it run only V.
    if cursor.distinct_words & {"run", "runs"} and any(
        isinstance(getattr(part, "condition", None), Contains) for part in rest
    ):
        return None
    # `only sets f` denies other fields, and `is only called with an f` does not.
    if (
        any(getattr(part, "condition", None) == PRESENT for part in rest)
        and "with" not in cursor.words
    ):
        return None
    lists = (Clause(at, Equals(tuple(values)), elements="every") for at, values in allowed.items())
    return assertion._replace(predicate=all_of([*rest, *lists]))
