"""Statements, and how `and`, `but` and `or` join them."""

from harness.assertions.grammar import names
from harness.assertions.grammar.calls import call_statements
from harness.assertions.grammar.cued import STATEMENTS
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.documents import reply_statements, state_statements
from harness.assertions.grammar.exclusions import widened
from harness.assertions.grammar.fields import field_statements
from harness.assertions.grammar.order import AGENT, ends_event
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import NONE, SOME
from harness.assertions.syntax.english import DENIALS, FUNCTION_WORDS, word_set
from harness.assertions.syntax.logic import all_of, chooses, clauses_of, conjuncts
from harness.assertions.syntax.nodes import Assertion, Called, Calls, Fields, together

MAX_STATEMENTS = 12
_LINKS = word_set("after before until once without")

# One rule for each kind of subject. Its last argument is the calls that were last spoken of.
_SUBJECTS = [call_statements, field_statements, reply_statements, state_statements, *STATEMENTS]
_JOINERS = Phrases({"[,|;] (and|but|while|whereas)|&&|;|,": "and", "[,] or": "or"})


def statements(cursor: Cursor, at: int, topic: Calls | None) -> list[tuple[Assertion, int]]:
    """One statement, about any subject."""
    key = statements, at, topic and repr(topic)
    if key not in cursor.memo:
        parses = [one for rule in _SUBJECTS for one in rule(cursor, at, topic)]
        found = [(whole, end) for one, end in parses if (whole := widened(cursor, one))]
        if len(found) > 4:
            found = list({(repr(one), end): (one, end) for one, end in found}.values())
        cursor.memo[key] = found
    known: list[tuple[Assertion, int]] = cursor.memo[key]
    return known


def topic_of(assertion: Assertion) -> Calls:
    """What `it` or a field alone would refer to next. With no tools, there is nothing such."""
    return assertion.calls if isinstance(assertion, Called | Fields) else Calls()


def _of_one_call(cursor: Cursor, parts: tuple[Assertion, ...]) -> tuple[Assertion, ...]:
    """`T.f == V and T.g == W` is said of one call, unlike `T is called with …` said twice."""
    if len(parts) < 2 or any(word.startswith("call") for word in cursor.words):
        return parts
    plain = [
        one for one in parts if isinstance(one, Fields) and one == Fields(one.calls, one.predicate)
    ]
    paths = [one.path for part in plain for one in clauses_of(part.predicate)]
    if len(plain) < len(parts) or len(set(paths)) < len(paths):
        return parts
    whole = all_of(one.predicate for one in plain)
    is_one = all(one.calls == plain[0].calls for one in plain) and chooses(whole)
    return (Fields(plain[0].calls, whole),) if is_one else parts


def joined(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """One or more statements, all joined in the same way."""
    is_either = cursor.words[at] == "either"
    firsts = statements(cursor, at, topic) + (
        statements(cursor, at + 1, topic) if is_either else []
    )
    waiting: list[tuple[tuple[Assertion, ...], str, int]] = [
        ((one,), "", end) for one, end in firsts
    ]
    for parts, joiner, end in waiting:
        if joiner == "or":
            flat = (one.parts if isinstance(one, nodes.AnyOf) else [one] for one in parts)
            either = nodes.AnyOf(tuple(one for each in flat for one in each))
            if _may_share_order(cursor, either):
                continue
            yield either, end
            yield from _not_both(cursor, end, either)
        else:
            yield together(_of_one_call(cursor, parts)), end
        if end >= cursor.end or len(parts) > MAX_STATEMENTS or len(waiting) > 200:
            continue
        last = parts[-1]
        # Another predicate on the same call is read by the rule for fields, as part of `last`.
        is_open = isinstance(last, Called) and not last.calls.where and last.times != NONE
        following = topic_of(last) if is_open else Calls()
        if cursor.words[end] == "(" and not joiner:
            for aside, after in statements(cursor, end + 1, Calls()) or statements(
                cursor, end + 1, Calls(topic_of(last).tools)
            ):
                if cursor.words[after] == ")":
                    waiting.append(((*parts, aside), "and", after + 1))
        if not (picked := cursor.pick(end, _JOINERS)) or joiner not in ("", picked[0]):
            continue
        # The `not` in "does not call A or use B" covers both.
        if picked[0] == "or" and not is_either and DENIALS & {*cursor.words[at:end]}:
            continue
        # The `not` in "does not close and merge it" may cover both.
        is_bare = not cursor.take(picked[1], f"{AGENT}|it|the|no|never|not|does|should|must|only")
        if (
            cursor.glossary
            and cursor.words[picked[1] - 1] == "and"
            and is_bare
            and DENIALS & {*cursor.words[at:end]}
        ):
            continue
        # In `f contains V and nothing else`, the last words are not about other tools.
        is_nothing_else = cursor.take(picked[1], "nothing (else|more)") == cursor.end
        if is_nothing_else and isinstance(last, Fields | nodes.Document):
            continue
        if cursor.words[end - 1 : end + 1] == ["nothing", "but"]:
            continue
        if cursor.words[picked[1] - 1] == "," and "or" in cursor.words[end:]:
            continue
        if (
            picked[0] == "and"
            and cursor.words[picked[1]] in ("it", "never", "not", "only", "is")
            and not is_open
        ):
            following = Calls(topic_of(last).tools)
        # In `only after A succeeds and B succeeds`, both come under `after`.
        is_linked = ends_event(cursor, end) and not _LINKS.isdisjoint(cursor.words[at:end])
        is_linked = is_linked and cursor.words[end] in ("and", "or")
        if _goes_on_with_link(cursor, at, end, picked[1]):
            continue
        waiting += [
            (_extended(cursor, picked[1], parts, one), picked[0], after)
            for one, after in statements(cursor, picked[1], following)
            if not (is_linked and ends_event(cursor, after) and _is_event(one))
        ]


def _goes_on_with_link(cursor: Cursor, first: int, joiner: int, at: int) -> bool:
    """`after paying and checking`, `once the flight and hotel are booked`: no new statement."""
    # `looks up the customer and the order before refunding`
    if cursor.take(at - 1, "and (the|a|an)") and cursor.words[at + 2] in ("before", "after"):
        return not names.tool(cursor, at + 1)
    if _LINKS.isdisjoint(cursor.words[first:joiner]) or cursor.words[joiner] != "and":
        return False
    is_noun = cursor.words[at + 1] in ("are", "were", "have") and cursor.words[joiner - 2] == "the"
    return is_noun or (
        cursor.words[at].endswith("ing")
        and not names.tool(cursor, at)
        and cursor.words[at] not in FUNCTION_WORDS
    )


def _as_step(assertion: Assertion) -> Calls | None:
    """The calls of a statement that only says that they are made."""
    match assertion:
        case Called(calls, times) if times == SOME and calls == Calls(calls.tools, calls.where):
            return calls
        case Fields(calls, predicate, None, True) if calls == Calls(calls.tools):
            return calls.having(predicate) if all(map(chooses, conjuncts(predicate))) else None
    return None


def _may_share_order(cursor: Cursor, either: nodes.AnyOf) -> bool:
    """In `gets the order, then cancels or refunds`, the order is of both alternatives."""
    is_set_off = cursor.has(", or|or else")
    has_order = any(
        isinstance(one, nodes.InOrder | nodes.Paired)
        or any(c.after for c in nodes.selections_of(one))
        for part in either.parts
        for one in nodes.statements_of(part)
    )
    return has_order and not is_set_off and any(map(_as_step, either.parts))


def _extended(
    cursor: Cursor, at: int, earlier: tuple[Assertion, ...], then: Assertion
) -> tuple[Assertion, ...]:
    """`does A, does B, then does C` and `does A and does B before C` place A as well."""
    ordered, *rest = then.parts if isinstance(then, nodes.AllOf) else [then]
    link = next((one for one in cursor.words[at:] if one in ("then", "before", "after")), "")
    has_subject = cursor.take(at, f"{AGENT}|it|the|a|an|every|each") or names.tool(cursor, at)
    # `does A, then does B and does C`
    last, step = earlier[-1], _as_step(then)
    is_sequel = "then" in cursor.words[:at] and not has_subject and "or" not in cursor.words
    if is_sequel and isinstance(last, nodes.InOrder) and step and step not in last.chain:
        return (*earlier, nodes.InOrder((*last.chain[-2:-1], step)))
    if has_subject or not (link and isinstance(ordered, nodes.InOrder)) or "or" in cursor.words:
        return (*earlier, then)
    steps = [one for one in map(_as_step, earlier) if one and one not in ordered.chain]
    others = [one for one in earlier if _as_step(one) not in steps]
    if link == "then" and cursor.words[at - 1] == ",":
        return (*others, nodes.InOrder((*steps, *ordered.chain)), *rest)
    chain = ordered.chain
    pairs = (
        nodes.InOrder((chain[0], one) if link == "after" else (one, *chain[1:2])) for one in steps
    )
    return (*others, *pairs, then)


def _not_both(cursor: Cursor, at: int, either: nodes.AnyOf) -> Parses[Assertion]:
    """The end of `either opens a ticket or sends a message, but not both`."""
    made = [one for one in either.parts if isinstance(one, Called) and one.times == SOME]
    if len(made) == len(either.parts) == 2 and (
        end := cursor.take(at, "[,] [but] (not|never) both")
    ):
        yield together([either, nodes.AnyOf(tuple(one._replace(times=NONE) for one in made))]), end


def _is_event(assertion: Assertion) -> bool:
    if isinstance(assertion, Fields):
        return all(one.is_of_answer for one in clauses_of(assertion.predicate))
    return isinstance(assertion, Called) and assertion.times == SOME


def as_condition(assertion: Assertion) -> Called | nodes.Document | None:
    """The statement as something that may be so, where it can follow `if`."""
    match assertion:
        case Called() | nodes.Document():
            return assertion
        case Fields(calls, predicate, None | "some") if not calls.position:
            return Called(calls.having(predicate), SOME)
        case nodes.AnyOf(parts) if all(
            isinstance(one, Called) and one == Called(Calls(one.calls.tools), SOME) for one in parts
        ):
            return Called(Calls(tuple(tool for one in parts for tool in topic_of(one).tools)), SOME)
    return None
