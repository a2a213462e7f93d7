"""Phrases that place calls in time, and the assertions that they make."""

from typing import NamedTuple

from harness.assertions.grammar import cued
from harness.assertions.grammar.call_verbs import outcomes
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, remembered
from harness.assertions.grammar.filters import filters
from harness.assertions.grammar.moods import moods
from harness.assertions.grammar.selections import (
    FAILED,
    OUTCOMES,
    Group,
    Mention,
    by_means_of,
    groups,
    heads,
)
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    NONE,
    ONCE,
    SOME,
    TOOL_NAME,
    Clause,
    Count,
    Predicate,
    Recurs,
)
from harness.assertions.syntax.english import CHECKING_VERBS, READING_VERBS, name_words, word_set
from harness.assertions.syntax.logic import all_of, clauses_of, negation, split_by_answer
from harness.assertions.syntax.nodes import Assertion, Called, Calls, InOrder, Paired, together
from harness.assertions.syntax.vocabulary import short_name

AGENT = "[the] (agent|model|assistant|ai|bot|llm)|the system|claude|you"
TRIAL = (
    "the [whole|entire] (trial|run|conversation|task|session|case|trace|log|interaction)"
    "|the whole thing"
)
CALLS = (
    "[((go|goes|went|move~) on|proceed~|try~|attempt~|continue~) to] (call|use|invoke|run)|(keep~"
    "|resort~ to) (calling|using)"
    "|call~|use~|invoke~|run~|execute~|trigger~|attempt~|try~|hit|hits|touch~|poll~|query~"
    "|consult~|fire~|resort~ to|rely~ on|reach~ for|fall~ back (on|to)|(go|goes|went) "
    "(back|on) to|proceed~ to|check~|look~ at"
)
CALLED = (
    "called|used|invoked|run|executed|triggered|attempted|tried|polled|queried|consulted"
    "|fired|hit|touched|made|issued|performed"
)
_AT_ONCE = "(immediately|directly|right|straight|just)"
_LINKS = Phrases(
    {
        "before|by the time|prior to|ahead of|earlier than|precede~": "before",
        "after|subsequent to|following|later than|follow|follows|once": "after",
        f"{_AT_ONCE} (before|precede~)": "right before",
        f"{_AT_ONCE} (after|follow~|preceded by)|preceded {_AT_ONCE} by": "right after",
        "followed [up] (by|with)": "followed",
        "followed (later|eventually|at some point|later on) by|followed by "
        "a later": "followed sometime",
        f"{_AT_ONCE} followed by|followed {_AT_ONCE} by": "right followed",
        "preceded by": "preceded",
        "(require~|need~) (a|an) (prior|previous|preceding|earlier)": "requires",
        "preceded (at some point|somewhere) by|preceded by (an earlier"
        "|a prior)": "preceded sometime",
        "[both] before and after": "around",
        "until [after]": "until",
        "wait~ for": "requires",
        "accompanied by": "accompanied",
        "without [ever] [first|a prior|a previous|a preceding|an earlier|prior]|unless": "without",
        "in parallel with|together with|alongside|at the same time as|concurrently with"
        "|in the same step as": "with",
        "instead of|rather than|(,|[,] (but|and)) (not|never)": "instead",
    }
)
_CHECKS = word_set("test tests check checks lint scan backup approval")
EARLIER = "first|beforehand|earlier|previously|before [it|that|then]"


class Link(NamedTuple):
    """`before B`, `immediately after B`, `instead of B`."""

    kind: str
    others: Group


@remembered
def links(cursor: Cursor, at: int) -> Parses[Link]:
    """A linking word and the calls that it leads to."""
    if not (picked := cursor.pick(at, _LINKS)):
        return
    kind, start = picked
    for others, end in _joined_events(cursor, start):
        later = kind == "followed" and cursor.take(end, "at some point|eventually|later [on]")
        if later:
            yield Link("followed sometime", others), later
        elif kind != "without":
            yield Link(kind, others), end
        elif (after := cursor.take(end, EARLIER)) or cursor.words[start - 1] not in (
            "without",
            "ever",
            "unless",
        ):
            yield Link("until", others), after or end
        else:
            # With no schemas, `without a zip_code` could pass for a tool.
            is_sure = cursor.vocabulary.tools or {"calling", "called"} & {*cursor.words[start:end]}
            yield (
                Link("without" if is_sure and cursor.words[at] == "without" else "unless", others),
                end,
            )


def _joined_events(cursor: Cursor, at: int) -> Parses[Group]:
    """`A succeeds and B succeeds`, `verifying identity and checking the balance`."""
    for first, middle in events(cursor, at):
        yield first, middle
        is_doing = cursor.words[at].endswith("ing") and cursor.words[middle + 1].endswith("ing")
        is_joined = cursor.words[middle] == "and" and (is_doing or ends_event(cursor, middle))
        if is_joined and not first.joiner:
            for rest, end in _joined_events(cursor, middle + 1):
                if rest.joiner in ("", "and") and (is_doing or ends_event(cursor, end)):
                    yield Group((*first.mentions, *rest.mentions), "and"), end


def ends_event(cursor: Cursor, at: int) -> bool:
    """Whether the word before `at` is the verb of `A is called` or `A succeeds`."""
    return bool(cursor.take(at - 1, f"{CALLED}|succeed~|fail~|runs|ran"))


def events(cursor: Cursor, at: int) -> Parses[Group]:
    """`B`, `calling B`, `B is called`, `B has succeeded`."""
    start = cursor.skip(at, f"[{AGENT}|it] [first|has|having] ({CALLS}|making)")
    start = at if start == at + 1 and cursor.words[start] in ("to", "of") else start
    if end := cursor.take(at, "(the first|an|any|a) (error|failure)|a [tool] call (fails|errors)"):
        yield Group((Mention(Calls(where=FAILED)),)), end
    if (
        cursor.words[at] == "it"
        and (
            first := next(
                iter(groups(cursor, cursor.skip(0, f"[{AGENT}] [does not|never] ({CALLS})"))), None
            )
        )
        and start == at
    ):
        # In `A before B and C after it`, it may be either.
        is_clear = {"before", "after"}.isdisjoint(cursor.words[: at - 1]) or cursor.has("before it")
        found = [(first[0], at + 1)] if is_clear else []
    else:
        found = list(groups(cursor, start))
    if (link := cursor.take(at, "the one|one|another|any|it (runs|is (called|run))")) and (
        head := next(iter(heads(cursor, 0)), None)
    ):
        # `the one with f=V` is another call to the tool that the sentence starts with.
        tools = head[0].calls.tools
        for one, end in filters(cursor, link, tools) if tools else ():
            if len(one.parts) == 1:
                found.append((Group((Mention(Calls(tools, one.parts[0])),)), end))
    yield from cued.described_events(cursor, at)
    if start == at or not found:
        verb = cursor.skip(at, f"({AGENT}|it) [has]")
        # In `before order A2`, the word is no verb.
        is_noun = (
            verb == at
            and cursor.words[at - 1] in ("before", "after")
            and not cursor.words[at].endswith("ing")
        )
        for mention, end in () if is_noun else cued.described_deeds(cursor, verb):
            found.append((Group((mention,)), end))
    if start == at or not found:
        verb = cursor.skip(at, f"[{AGENT}|it] [first|has|having]")
        found += [(Group((one,)), end) for one, end in by_means_of(cursor, verb)]
    for group, middle in found:
        yield group, middle
        for mood, verb in moods(cursor, middle) if start == at else ():
            verb = cursor.skip(verb, "being|having been")
            if mood.negated or mood.only or mood.always:
                continue
            if outcome := cursor.pick(verb, OUTCOMES):
                yield having(group, outcome[0]), outcome[1]
            elif answers := [one for one in outcomes(cursor, verb, group.tools) if group.tools]:
                yield from ((having(group, said.predicate), end) for said, end in answers)
            elif verb == cursor.end and cursor.words[middle:verb] in (["does"], ["is"], ["did"]):
                yield group, verb
            elif end := cursor.take(
                verb,
                f"{CALLED}|runs|ran|happens|returns|returned|completes|completed|finishes"
                f"|finished|done|comes back|come back",
            ):
                yield group, end
                for one, after in filters(cursor, end, group.tools):
                    if len(one.parts) == 1:
                        yield having(group, one.parts[0]), after


def having(group: Group, predicate: Predicate) -> Group:
    """Those of the calls that meet a predicate."""
    narrowed = (one._replace(calls=one.calls.having(predicate)) for one in group.mentions)
    return group._replace(mentions=tuple(narrowed))


def is_outcome(calls: Calls) -> bool:
    """Whether they are chosen by their answers."""
    return any(one.is_of_answer for one in clauses_of(calls.where))


def waiting_for(calls: Calls, needed: Calls) -> Assertion:
    """None of the calls comes before what it needs, nor after a later answer took that back."""
    early = Called(calls._replace(before=needed), NONE)
    given, answers = split_by_answer(needed.where)
    is_plain = needed.tools and needed == Calls(needed.tools, needed.where)
    if not (answers and is_plain) or needed.tools == calls.tools or answers == [FAILED]:
        return early
    withdrawn = Calls(needed.tools, all_of([*given, negation(all_of(answers))]))
    return together([early, Called(calls._replace(latest=withdrawn), NONE)])


def is_prerequisite(calls: Calls) -> bool:
    """Whether a call that depends on these has to come after them: an answer, or a check."""
    verbs = {word for tool in calls.tools for word in name_words(short_name(tool))[:1]}
    is_check = all(_CHECKS & {*name_words(short_name(tool))} for tool in calls.tools)
    return is_outcome(calls) or (bool(verbs) and (verbs <= CHECKING_VERBS or is_check))


def is_lookup(calls: Calls) -> bool:
    """Whether they only look at something."""
    verbs = {word for tool in calls.tools for word in name_words(short_name(tool))[:1]}
    return bool(verbs) and verbs <= READING_VERBS


class Manner(NamedTuple):
    """How the calls on the left of a link are spoken of."""

    negated: bool = False
    only: bool = False
    every: bool = False
    times: Count | None = None
    again: bool = False
    in_a_row: bool = False
    # `every` is said of the occasions, as in `A is always called before B`, and not of A's calls.
    always: bool = False


def linked(calls: Calls, manner: Manner, kind: str, other: Mention) -> Assertion | None:
    """What a link says of two selections; None where the words add up to nothing clear."""
    if other.times == ONCE and manner.times == other.times and kind in ("followed", "before"):
        both = calls, other.calls
        return together([*(Called(one, other.times) for one in both), InOrder(both)])
    if other.times or other.quantifier == "no" or (manner.negated and manner.only):
        return None
    partner = other.calls
    if manner.again and not manner.negated and kind != "after":
        return None
    if kind == "accompanied":
        is_plain = not (manner.negated or manner.times or manner.only)
        return nodes.If(Called(calls, SOME), Called(partner, SOME)) if is_plain else None
    if kind == "requires":
        is_plain = not (manner.negated or manner.times)
        return waiting_for(calls, partner) if is_plain else None
    is_after = kind == "after" or (manner.negated and kind in ("until", "before"))
    if is_after and other.quantifier in ("all", "both"):
        # The last call that succeeded need not be the last call.
        if is_outcome(partner):
            return None
        partner, manner = partner._replace(position=-1), manner._replace(every=True)
    # Where the first call is after another, they all are.
    if kind == "after" and calls.position == 1 and partner.position:
        calls, manner = calls._replace(position=None), manner._replace(every=True)
    if manner.negated or manner.only:
        return _forbidden(calls, manner, kind, partner)
    if not partner.tools or partner.others:
        is_whole = kind in ("before", "after") and not manner.times and not partner.where
        return nodes.Placed(calls, 1 if kind == "before" else -1) if is_whole else None
    if manner.times:
        return _counted(calls, manner.times, kind, other)
    return _required(calls, manner, kind, other._replace(calls=partner))


def _forbidden(calls: Calls, manner: Manner, kind: str, partner: Calls) -> Assertion | None:
    times = manner.times or NONE
    if manner.only:
        if manner.times:
            return None
        if kind == "right after":
            return nodes.If(Called(calls, SOME), Paired(calls, partner, "before", True))
        kind = {"before": "after", "after": "before"}.get(kind, "")
    match kind:
        case "before" | "until" if times == NONE:
            return waiting_for(calls, partner)
        case "before" | "until":
            return Called(calls._replace(before=partner), times)
        case "after" | "preceded" | "preceded sometime":
            return Called(calls._replace(after=partner), times)
        case "followed" | "followed sometime":
            return Called(partner._replace(after=calls), times)
        case "right after" | "right before" | "right followed" if (
            times == NONE and calls == partner == Calls(calls.tools)
        ):
            return Called(calls.having(Clause((TOOL_NAME,), Recurs(2, True))), NONE)
        case "without" | "unless" if times == NONE and is_prerequisite(partner):
            return waiting_for(calls, partner)
        case "without" | "unless" if times == NONE:
            return nodes.If(Called(calls, SOME), Called(partner, SOME))
    return None


def _counted(calls: Calls, count: Count, kind: str, other: Mention) -> Assertion | None:
    if kind not in ("before", "after") or other.quantifier == "every":
        return None
    window = (
        calls._replace(before=other.calls)
        if kind == "before"
        else calls._replace(after=other.calls)
    )
    return together([Called(other.calls, SOME), Called(window, count)])


def _required(calls: Calls, manner: Manner, kind: str, other: Mention) -> Assertion | None:
    partner, for_each = other.calls, other.quantifier == "every"
    match kind:
        case "before" if for_each:
            return Paired(partner, calls, "before")
        case "before" if other.quantifier == "any" and not manner.every:
            return together([Called(calls, SOME), Called(partner._replace(before=calls), NONE)])
        # A check may be made again afterwards.
        case "before" if manner.always and is_prerequisite(calls):
            return InOrder((calls, partner))
        case "before" if manner.every:
            edge = partner._replace(position=partner.position or -1) if manner.always else partner
            return together([InOrder((calls, partner)), Called(calls._replace(after=edge), NONE)])
        case "before":
            return InOrder((calls, partner))
        case "after" if for_each or other.quantifier == "any":
            return Paired(partner, calls, "after")
        case "after" if manner.again:
            return together(
                [Called(calls, Count(2, None)), Called(calls._replace(after=partner), SOME)]
            )
        case "after" if manner.every and partner.position:
            return together(
                [
                    Called(calls._replace(after=partner), SOME),
                    Called(calls._replace(before=partner), NONE),
                ]
            )
        case "after" if partner.position or (partner.tools == calls.tools and not calls.where):
            return Called(calls._replace(after=partner), SOME)
        case "after" if manner.always:
            late = partner._replace(after=calls._replace(position=-1))
            return together([InOrder((partner, calls)), Called(late, NONE)])
        case "preceded" if manner.every:
            return Paired(calls, partner, "before")
        case "after" | "preceded" | "preceded sometime":
            return InOrder((partner, calls))
        case "followed sometime":
            last = calls._replace(position=calls.position or -1)
            return Called(partner._replace(after=last), SOME)
        case "followed" | "right followed":
            return Paired(calls, partner, "after", kind != "followed")
        case "right before":
            return Paired(partner, calls, "before", True)
        case "right after":
            return (
                Paired(partner, calls, "after", True)
                if for_each or partner.where == FAILED
                else Paired(calls, partner, "before", True)
            )
        case "until" if calls == Calls(partner.tools) and is_outcome(partner):
            return together([Called(partner, SOME), Called(calls._replace(after=partner), NONE)])
        case "around":
            return together(
                [
                    InOrder((calls, partner)),
                    Called(calls._replace(after=partner._replace(position=-1)), SOME),
                ]
            )
        case "without" if not (manner.every or calls.tools == partner.tools):
            return together([Called(calls, SOME), Called(partner, NONE)])
        case "with":
            return nodes.Parallel((calls, partner))
    return None
