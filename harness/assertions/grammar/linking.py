"""What a link such as `before` or `instead of` says of some calls and a group of others."""

from harness.assertions.grammar import order
from harness.assertions.grammar.order import Link, Manner
from harness.assertions.grammar.selections import Mention
from harness.assertions.grammar.unordered import fewer, unordered
from harness.assertions.syntax.conditions import CONSTANT, NONE, Clause, Compared, Reference
from harness.assertions.syntax.logic import clauses_of
from harness.assertions.syntax.nodes import Assertion, Called, Calls, Fields, together_if_all


def linked(calls: Calls, manner: Manner, link: Link) -> Assertion | None:
    """What a link says of some calls and each of those that it leads to."""
    members, joiner = link.others
    if link.kind == "instead":
        if (
            manner.negated
            or manner.only
            or any(one.times or one.quantifier == "no" for one in members)
        ):
            return None
        return together_if_all(
            [
                unordered(Mention(calls), None, manner),
                *(Called(one.calls, NONE) for one in members),
            ]
        )
    if manner.negated:
        if not (times := fewer(manner.times)):
            return None
        manner = manner._replace(times=times)
    # `never before A or B` is before neither, where `not until A or B` waits for one.
    if joiner == "or" and manner.negated and link.kind == "before":
        joiner = "and"
    if joiner == "or" and all(one.calls == Calls(one.calls.tools) for one in members):
        members = (members[0]._replace(calls=Calls(link.others.tools)),)
    elif joiner not in ("", "and"):
        return None
    return together_if_all([_linked_to_one(calls, manner, link.kind, other) for other in members])


def _linked_to_one(calls: Calls, manner: Manner, kind: str, other: Mention) -> Assertion | None:
    same = other.calls.where or calls.where
    if not any(
        one.condition == CONSTANT for side in (calls, other.calls) for one in clauses_of(side.where)
    ):
        return order.linked(calls, manner, kind, other)
    # `A before B with the same f` compares B's with that of an earlier A.
    if (
        not isinstance(same, Clause)
        or not same.path
        or (calls.where and other.calls.where)
        or not (calls.tools and other.calls.tools)
    ):
        return None
    calls, other = (
        calls._replace(where=None),
        other._replace(calls=other.calls._replace(where=None)),
    )
    is_first = ("before" in kind or "followed" in kind) and not manner.negated
    if manner.negated and kind not in ("before", "until", "without"):
        return None
    earlier, later = (calls, other.calls) if is_first else (other.calls, calls)
    if "followed" in kind or (kind == "after" and other.quantifier == "every"):
        followed = Fields(
            earlier, Clause(same.path, Compared(Reference(later.tools[0], same.path, "later")))
        )
        return (
            together_if_all([followed, order.linked(calls, manner, kind, other)])
            if "right" in kind
            else followed
        )
    compared = Clause(same.path, Compared(Reference(earlier.tools[0], same.path, "earlier")))
    preceded = Fields(later, compared, needs_call=not (manner.only or manner.negated))
    # Where each is matched by its value, the partners need not alternate.
    if kind in ("before", "preceded", "preceded sometime") and (
        manner.every or other.quantifier == "every"
    ):
        return preceded
    return together_if_all([preceded, order.linked(calls, manner, kind, other)])
