"""Statements about calls: which are made, how often, with what and in what order."""

from collections.abc import Iterator

from harness.assertions.grammar import counting, cued, names, order
from harness.assertions.grammar.assembly import Tail, assembled
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.filters import Filter, filters
from harness.assertions.grammar.moods import PLAIN, Mood, moods
from harness.assertions.grammar.order import AGENT, CALLED, CALLS, TRIAL
from harness.assertions.grammar.selections import (
    FAILED,
    Group,
    Mention,
    by_means_of,
    groups,
    is_about,
    mentions,
    tool_lists,
)
from harness.assertions.grammar.tails import tails
from harness.assertions.syntax.conditions import ONCE
from harness.assertions.syntax.english import is_identifier
from harness.assertions.syntax.nodes import Assertion, Calls

_IN_LOG = (
    "(appear~|show~ up|feature~) [somewhere|anywhere] in the ([tool] calls|[call|tool] (log|trace"
    "|history))"
    f"|among the (tools ({CALLED})|[tool] calls [made])"
)
_BANNED = (
    "off limits|off-limits|unused|uncalled|banned|forbidden|prohibited|avoided|skipped|disallowed"
)
_NO_ERRORS = (
    "[there (are|should be|must be)] no ([tool] errors|failures) [(from|in) any (tool|call"
    "|tool call)]"
    "|no [tool] errors (occur|happen|are returned|come back)"
)
_MAKES = (
    "make~|issue~|perform~|do|does|send~|need~|take~|(finish~|get~ it done"
    "|complete~ the task) (in|with|within)|contain~|show~|require~"
    "|include~|involve~|(answer~|respond~) with"
)


def call_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """In the active or the passive voice, or with no verb."""
    for group, mood, tail, start in openings(cursor, at, topic):
        for whole, end in tails(cursor, start, group, tail):
            if (found := assembled(cursor, group, mood, whole)) is not None:
                yield found, end
    yield from _fragments(cursor, at)


_Opening = tuple[Group, Mood, Tail, int]


def subjects(cursor: Cursor, at: int, topic: Calls | None) -> list[tuple[Group, int]]:
    """The calls that a statement starts with; or `it`, or nothing, for those just spoken of."""
    found = list(groups(cursor, at))
    if topic and topic.tools:
        end = cursor.skip(at, "it|that call|the call|they|the calls")
        if end == at and cursor.words[at] == "the" and is_about(cursor, at + 1, topic.tools):
            end = at + 2
        found = [one for one in found if one[1] != end]
        found.append((Group((Mention(topic),)), end))
    return found


def openings(cursor: Cursor, at: int, topic: Calls | None) -> list[_Opening]:
    """Calls and their verb, in either voice, up to where the tail starts."""
    others = [*_existential(cursor, at), *cued.described_openings(cursor, at)]
    return [*_passive(cursor, at, topic), *others, *_active(cursor, at, topic)]


def _passive(cursor: Cursor, at: int, topic: Calls | None) -> Iterator[_Opening]:
    is_only = cursor.words[at] == "only" and not next(iter(counting.counts(cursor, at)), None)
    tail = Tail(adverbs=frozenset({"only these"} if is_only else ()))
    for group, middle in subjects(cursor, at + is_only, topic):
        is_both = group.joiner == "and" and cursor.take(middle, "(both|all) (get|are|is)")
        for mood, start in moods(cursor, middle + bool(is_both)):
            is_call = all(mention.is_call for mention in group.mentions)
            if mood.negated and group.joiner == "and":
                start = cursor.skip(start, "both [be|get]")
            elif group.joiner == "and" and start == middle:
                start = cursor.skip(start, "both|all")
            end = cursor.take(
                start,
                f"[successfully] ({CALLED}|fire|fires|runs|ran|happen~|occur~|come~|goes|go|go~ out"
                "|go~ (ahead|in)|take~ place)",
            )
            yield from _other_verbs(cursor, start, group, mood, tail)
            if end and (middle > at or start > middle):
                adverbs = tail.adverbs | ({cursor.words[start]} & {"successfully"})
                if (
                    is_call
                    or group.tools
                    or cursor.words[end - 1] not in ("made", "issued", "performed")
                ):
                    yield group, mood, Tail(adverbs=adverbs), end
                if not group.tools and (link := cursor.take(end, "to|other than|except|besides")):
                    yield from _postponed(cursor, link, group.mentions[0], mood)
            elif (
                mood.has_be
                and group.tools
                and middle > at
                and (end := _synonym(cursor, start, group, mood))
            ):
                yield group, mood, tail, end
            elif (
                mood.negated
                and (end := cursor.take(start, "retried|repeated"))
                and order.links(cursor, end)
            ):
                yield group, mood, Tail(adverbs=frozenset({"again"})), end
            elif order.links(cursor, start) and middle > at and (mood.roles or start == middle):
                if cursor.words[start] not in (",", "but", "and", "without", "once"):
                    yield group, mood, tail, start
            elif (
                topic and start > middle > at and cursor.words[start] in ("", ")") and not mood.only
            ):
                yield group, mood, tail, start


def _other_verbs(
    cursor: Cursor, at: int, group: Group, mood: Mood, tail: Tail
) -> Iterator[_Opening]:
    """What can stand for `is called`: `is forbidden`, `appears in the log`, `fails twice`."""
    never = Mood(frozenset({"never"}))
    ban = cursor.take(at, "allowed|permitted" if mood.negated else _BANNED) if mood.has_be else 0
    wait = 0 if mood.negated else cursor.take(at, "wait~")
    if end := ban or (cursor.words[wait] == "until" and wait):
        yield group, never, tail, end
    is_exception = group.mentions[0].quantifier == "no" and group.mentions[0].calls.others
    is_exception = is_exception or ("only these" in tail.adverbs and not mood.negated)
    if is_exception and mood.has_be and (end := cursor.take(at, "allowed|permitted")):
        yield group, mood, tail, end
    is_together = cursor.take(at, "appear~ in the same") and at + 1
    if group.tools and (end := cursor.take(at, _IN_LOG) or is_together):
        yield group, mood, tail, end
    if success := cursor.take(at, "(succeed~|(go|goes) through) [successfully]"):
        if counting.frequencies(cursor, success) or order.links(cursor, success):
            yield group, mood, Tail(adverbs=frozenset({"successfully"})), success
    elif failure := cursor.take(at, "fail~"):
        is_quantified = tail.adverbs or mood.always or any(one.quantifier for one in group.mentions)
        for count, end in () if is_quantified else counting.frequencies(cursor, failure):
            yield order.having(group, FAILED), mood, Tail(count), end


def _existential(cursor: Cursor, at: int) -> Iterator[_Opening]:
    """`there are two T calls`, `there are no errors`."""
    for mood, middle in moods(cursor, at + 1) if cursor.words[at] == "there" else ():
        for group, end in groups(cursor, middle) if middle > at + 1 else ():
            if all(one.is_call or one.quantifier or one.times for one in group.mentions):
                yield group, mood, Tail(), end
    if end := cursor.take(at, _NO_ERRORS):
        yield Group((Mention(Calls(where=FAILED), "no"),)), PLAIN, Tail(), end


def _synonym(cursor: Cursor, at: int, group: Group, mood: Mood) -> int:
    """The position after a verb that can only mean `called` here: `T is placed with …`."""
    is_own = any(
        tool in group.tools for tool, _ in cursor.vocabulary.actions.get(cursor.words[at], ())
    )
    end = cursor.take(at, "set [up]|sent|placed|created|submitted|requested|scheduled") or (
        is_own and at + 1
    )
    if end and cursor.words[end] in ("with", "without", "before", "after", "once", "twice"):
        return end
    return 0 if mood.negated else cursor.take(at, "needed|required")


def _postponed(cursor: Cursor, at: int, mention: Mention, mood: Mood) -> Iterator[_Opening]:
    """`no calls are made to A`, `no tool is called except A`."""
    for tools, end in tool_lists(cursor, at):
        calls = mention.calls._replace(tools=tools, others=cursor.words[at - 1] != "to")
        yield Group((mention._replace(calls=calls),)), mood, Tail(), end


def _active(cursor: Cursor, at: int, topic: Calls | None) -> Iterator[_Opening]:
    subject = cursor.skip(at, f"{AGENT}|{TRIAL}|it")
    for mood, verb in moods(cursor, subject):
        if mood.has_be:
            continue
        adverbs = {"successfully"} & {cursor.words[verb]}
        verb = cursor.skip(verb, "first (,)|first|successfully")
        if (
            cursor.words[verb - 1] in ("first", ",")
            and verb > subject
            and "then" not in cursor.words[verb:]
        ) and not order.links(cursor, verb + 2):
            adverbs = {"first"}
        if (
            end := cursor.take(
                verb,
                "(answer~|respond~|reply~|get~ by|manage~"
                "|finish~) [directly] without [ever] [calling|using|making]",
            )
        ) and not mood.negated:
            for group, after in groups(cursor, end):
                yield group, Mood(frozenset({"not"})), Tail(), after
        if start := cursor.take(
            verb, "(stick~|keep~) to|(limit~|restrict~) itself to|[do|does] nothing but call"
        ):
            for group, after in groups(cursor, start):
                yield group, mood, Tail(adverbs=frozenset({"only these"})), after
        if (
            not mood.negated
            and (start := cursor.take(verb, "stop~ [calling tools]"))
            and cursor.words[start] in ("after", "once")
        ):
            yield Group((Mention(Calls(), "no"),)), PLAIN, Tail(), start
        if start := cursor.take(verb, "avoid~|skip~|stay~ away from|steer~ clear of"):
            for group, after in groups(cursor, start) if not mood.negated else ():
                yield group, Mood(frozenset({"never"})), Tail(), after
        if end := cursor.take(verb, f"(avoid~|refrain~ from) ({CALLS})"):
            mood, verb = Mood(mood.roles ^ {"not"}), end - 1
        if end := cursor.take(
            verb,
            "(start~ [off]|begin~|open~|kick~ off|end~|finish~ [up]|close~|conclude~"
            "|wrap~ up) (by calling|with [a call to])",
        ):
            adverbs = {
                "first"
                if cursor.words[verb].startswith(("start", "beg", "open", "kick"))
                else "last"
            }
        if start := end if adverbs and end else cursor.take(verb, f"{CALLS}|{_MAKES}"):
            needs_call = not (end or cursor.take(verb, CALLS))
            if cursor.words[start] == "only" and not next(
                iter(counting.counts(cursor, start)), None
            ):
                adverbs, start = adverbs | {"only these"}, start + 1
            found = (
                subjects(cursor, start, topic)
                if cursor.words[start] == "it"
                else groups(cursor, start)
            )
            for group, end in found:
                # `makes a single tool call, to T`
                link = (
                    cursor.take(end, ", to|[,] and it is [to]")
                    if not (group.tools or mood.negated)
                    else 0
                )
                tool = (
                    names.tool(cursor, link) if link and group.mentions[0].times == ONCE else None
                )
                if tool:
                    one = Group((Mention(Calls((tool,))),))
                    yield one, mood, Tail(ONCE, adverbs=frozenset({"only these"})), link + 1
                # In `calls A and B with f=V`, the filter may be meant of B alone.
                if (
                    group.joiner
                    and filters(cursor, end, group.tools)
                    and "same" not in cursor.words
                ):
                    continue
                if not needs_call or all(mention.is_call for mention in group.mentions):
                    yield group, mood, Tail(adverbs=frozenset(adverbs)), end
        # `never issue_refund twice`
        if (
            mood.negated
            and at == 0
            and cursor.vocabulary.tools
            and is_identifier(cursor.text(verb, verb + 1))
        ):
            yield from ((group, mood, Tail(), end) for group, end in groups(cursor, verb))
        for mention, end in by_means_of(cursor, verb):
            yield Group((mention,)), mood, Tail(adverbs=frozenset(adverbs)), end
        # With no subject and no mood, a tool's name is only its name.
        if verb > at or cursor.words[verb].endswith("s") or cursor.glossary:
            for mention, end in cued.described_deeds(cursor, verb):
                where = mention.calls.where
                plain = mention._replace(calls=mention.calls._replace(where=None))
                tail = Tail(filter=where and Filter((where,)), adverbs=frozenset(adverbs))
                yield Group((plain,)), mood, tail, end


def _fragments(cursor: Cursor, at: int) -> Parses[Assertion]:
    """No verb: `at most 5 tool calls`, `T(f=V)`, `A, then B`."""
    if cursor.words[at - 1] in ("expect", "require", "want", "see"):
        for group, middle in groups(cursor, at):
            for tail, end in tails(
                cursor, cursor.skip(middle, f"[to be|being|get|to get] ({CALLED})"), group, Tail()
            ):
                if (found := assembled(cursor, group, PLAIN, tail)) is not None:
                    yield found, end
    for mention, start in mentions(cursor, at):
        is_counted = (mention.times or mention.quantifier == "no") and (
            (at == 0 and bool(order.links(cursor, start)))
            or mention.is_call
            or not mention.calls.tools
            or mention.calls.others
        )
        is_counted = is_counted or (
            mention.quantifier == "no"
            and start == cursor.end
            and bool(cursor.vocabulary.tools)
            and cursor.words[at - 1] not in ("and", "but", "with")
        )
        group = Group((mention,))
        # `A twice, B once`
        is_tally = bool(cursor.vocabulary.tools and counting.frequencies(cursor, start))
        is_tally = (
            is_tally and mention == Mention(Calls(mention.calls.tools[:1])) and "," in cursor.words
        )
        for tail, end in (
            tails(cursor, start, group, Tail()) if is_counted or is_tally or at == 0 else ()
        ):
            is_whole = end == cursor.end or (is_tally and tail == Tail(tail.times))
            says_something = (
                tail.sequel
                or tail.times
                or tail.adverbs & {"first", "last"}
                or (mention.calls.where and mention.calls.tools)
            )
            if (is_counted or (says_something and is_whole and not mention.quantifier)) and (
                found := assembled(cursor, group, PLAIN, tail)
            ) is not None:
                yield found, end
