"""Noun phrases for calls: `T`, `every T call`, `the first call to T with f=V`, `no other tool`."""

from typing import NamedTuple

from harness.assertions.grammar import counting, cued, literals, names, quantities
from harness.assertions.grammar.arguments import arguments
from harness.assertions.grammar.clauses import Tools
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, remembered, series
from harness.assertions.grammar.filters import filters
from harness.assertions.syntax.conditions import (
    CONSTANT,
    REPEATED,
    SUCCESSFUL,
    TOOL_NAME,
    Clause,
    Count,
    Equals,
)
from harness.assertions.syntax.english import (
    inflections,
    name_words,
    neutral_forms,
    singular,
    word_set,
)
from harness.assertions.syntax.nodes import Calls

SUCCEEDED = Clause((), SUCCESSFUL)
FAILED = Clause((), SUCCESSFUL, True)
CALL = "call|calls|invocation|invocations|tool (call|calls|invocation|invocations|use|uses)"
DETERMINERS = Phrases(
    {
        "the": "",
        "a|an|some": "some",
        "any|any of the": "any",
        "every [single]|each [of the]": "every",
        "all [the|of the]": "all",
        "both [of the]|the two": "both",
        "no [single|individual]|none of the": "no",
    }
)
_PRONOUNS = Phrases(
    {
        "nothing": ("no", False),
        "nothing (else|more)": ("no", True),
        "anything": ("any", False),
        "anything else": ("any", True),
    }
)
OUTCOMES = Phrases(
    {
        "succeed~|successful|go~ through|work|works|worked|(run~|finish~) successfully"
        "|complete~ successfully|return~ successfully"
        "|(return~|complete~) no error~"
        "|(return~|complete~|succeed~|finish~|run~|come~ back|go~ through) without [an"
        "|any] error~": SUCCEEDED,
        "fail~|error~ [out]|(return~|raise~|give~|throw~|threw|hit~|produce~|(result~|end~) in"
        "|(fail~|come~ back|respond~|rejected) with) "
        "(an|any) error~|unsuccessful": FAILED,
    }
)
_SAME = Phrases(
    {"the same (tool|function)": (TOOL_NAME,), f"(the [exact] same|an identical) ({CALL})": ()}
)
_BEFORE_NOUN = word_set("the a an every each no any all first last second")
_QUALIFIERS = Phrases({"successful": SUCCEEDED, "failed|failing|unsuccessful|errored": FAILED})
_EXCEPT = "other than|except [for]|besides|apart from|but|outside [of]"


class Mention(NamedTuple):
    """A selection of calls, with what its determiner says of it."""

    calls: Calls
    # "", some, any, every, all, both or no.
    quantifier: str = ""
    times: Count | None = None
    # `no tool`, as against `no call`: a count is then of each tool's calls.
    is_of_tools: bool = False
    # It ends in `call`, so it can be said to be made or to exist.
    is_call: bool = False
    # `T calls use …` is said of them all.
    is_plural: bool = False
    # It starts with `a`, which may mean any one of them: `a refund must be under 500`.
    is_indefinite: bool = False


class Group(NamedTuple):
    """Mentions in a list."""

    mentions: tuple[Mention, ...]
    # "" for one; and, or, or nor.
    joiner: str = ""

    @property
    def tools(self) -> Tools:
        return tuple(tool for mention in self.mentions for tool in mention.calls.tools)


@remembered
def heads(cursor: Cursor, at: int) -> Parses[Mention]:
    """A mention without any filter."""
    if picked := cursor.pick(at, _PRONOUNS):
        (quantifier, is_other), end = picked
        yield from _generic(cursor, end, Mention(Calls(others=is_other), quantifier))
        return
    yield from cued.described_gerunds(cursor, at)
    if picked_same := cursor.pick(at, _SAME):
        yield Mention(Calls(where=Clause(picked_same[0], CONSTANT)), is_call=True), picked_same[1]
    quantifier, start = cursor.pick(at, DETERMINERS) or ("", at)
    openings = [(Mention(Calls(), quantifier), start)]
    if start == at + 1 and names.tool(cursor, at):
        openings.append((Mention(Calls()), at))
    counted = cursor.skip(at, "a total of")
    openings += [
        (
            Mention(Calls(), times=n),
            cursor.skip(end, "of the") if "calls" in cursor.words[end:] or cursor.glossary else end,
        )
        for n, end in counting.counts(cursor, counted)
    ]
    for mention, start in openings:
        mention = mention._replace(is_indefinite=start > at and cursor.words[at] in ("a", "an"))
        if not mention.times and (nth := quantities.position(cursor, start)):
            mention, start = mention._replace(calls=Calls(position=nth[0])), nth[1]
        if outcome := cursor.pick(start, _QUALIFIERS):
            mention, start = mention._replace(calls=mention.calls.having(outcome[0])), outcome[1]
        start = cursor.skip(start, "separate|individual")
        # That they are compared with their neighbours is for the predicate to say.
        if {"apart", "previous"} & {*cursor.words}:
            start = cursor.skip(start, "consecutive|successive|subsequent")
        for found, end in _nouns(cursor, start, mention):
            yield found, end
            # `5 tool calls or fewer`
            wider = found.times and counting.or_beyond(cursor, end, found.times)
            yield from [(found._replace(times=wider[0]), wider[1])] if wider else ()
        yield from _by_option(cursor, start, mention)
        yield from cued.described_things(cursor, start, at, mention)


def _by_option(cursor: Cursor, at: int, mention: Mention) -> Parses[Mention]:
    """`urgent T calls`, where one of T's enums has that word, or T has that flag."""
    tool = names.tool(cursor, at + 1) if cursor.vocabulary.tools and cursor.words[at] else None
    fields = cursor.vocabulary.own_fields((tool,)) if tool else []
    word = (
        cursor.tokens[at].content
        if tool and cursor.tokens[at].content.isupper()
        else cursor.words[at]
    )
    fitting = [field for field in fields if word in (field.shape.enum or ())]
    flags = [field for field in fields if field.path == (word,) and field.types == {"boolean"}]
    if len(fitting + flags) == 1 and cursor.words[at] not in neutral_forms():
        wanted = Equals((literals.quoted(word),)) if fitting else literals.flag(True)
        where = Clause((fitting or flags)[0].path, wanted)
        found = _nouns(cursor, at + 1, mention._replace(calls=mention.calls.having(where)))
        yield from (one for one in found if one[0].is_call or cursor.words[at - 1] in _BEFORE_NOUN)


def _nouns(cursor: Cursor, at: int, mention: Mention) -> Parses[Mention]:
    link = cursor.take(at, f"({CALL}|use) (to|of) [the]|time [the agent calls]")
    start = link or cursor.skip(at, "tool|function")
    if {"after", "once"} & {*cursor.words}:
        start = cursor.skip(start, "further|more|subsequent|later")
    if tool := names.tool(cursor, start):
        found = mention._replace(
            calls=mention.calls._replace(tools=(tool,)),
            is_call=bool(link),
            is_plural=cursor.words[at] in ("calls", "invocations"),
        )
        end = cursor.reach(start + 1)
        yield found, end
        if after := cursor.take(end, f"tool|function|request|requests|{CALL}"):
            yield found._replace(is_call=True, is_plural=cursor.words[after - 1][-1] == "s"), after
        elif (
            cursor.words[end][-1:] == "s"
            and cursor.words[at - 1] in ("two", "the", "all")
            and is_about(cursor, end, (tool,))
        ):
            yield found._replace(is_call=True, is_plural=True), end + 1
        if cursor.words[end] == "(" and cursor.is_joined(end):
            yield from _bracketed(cursor, end + 1, found)
        return
    # One tool, called twice, is not `at least two tools`.
    is_several = mention.times and mention.times.least > 1 and mention.times.most is None
    is_several = is_several and not cursor.take(at, CALL)
    noun = cursor.skip(at, "different|distinct|unique")
    if mention.times and (is_several or noun > at) and (end := cursor.take(noun, "tool|tools")):
        first_use = mention.calls.having(Clause((TOOL_NAME,), REPEATED, True))
        yield mention._replace(calls=first_use), end
        return
    start = cursor.skip(at, "other|more|further|additional")
    if end := cursor.take(start, f"tool|tools|function|functions|function (call|calls)|{CALL}"):
        is_of_tools = cursor.words[end - 1] in ("tool", "function")
        calls = mention.calls._replace(others=cursor.words[at] == "other")
        yield from _generic(
            cursor,
            end,
            Mention(
                calls,
                mention.quantifier,
                mention.times,
                is_of_tools,
                not cursor.words[end - 1].startswith(("tool", "function")),
            ),
        )


def paraphrases(cursor: Cursor, words: list[str], tool: str) -> bool:
    """Whether some words say no more than a tool's name does: `looks up the balance`."""
    matter = cursor.vocabulary.subject_matter(tool)
    own = {form for word in matter for form in inflections(word)} | _GENERIC_NOUNS
    light = neutral_forms() | _LIGHT_WORDS
    return bool(own & {*words}) and all(word in own or word in light for word in words)


def by_means_of(cursor: Cursor, at: int) -> Parses[Mention]:
    """A paraphrase of a tool, and then the tool: `looks up the balance with T`."""
    for link in range(at + 1, min(at + 7, cursor.end - 1)):
        start = cursor.take(link, "with|via|using|through|by (calling|using)")
        for mention, end in mentions(cursor, start) if start else ():
            tools = mention.calls.tools
            is_one = len(tools) == 1 and not mention.calls.others and not names.tool(cursor, at)
            if is_one and paraphrases(cursor, cursor.words[at:link], tools[0]):
                yield mention, end


def is_about(cursor: Cursor, at: int, tools: Tools) -> bool:
    """Whether a noun stands for a call to the tool, and for none of its fields: `the shift`."""
    word = cursor.words[at]
    if len(tools) != 1 or not cursor.vocabulary.tools or word in neutral_forms() - _ALSO_NOUNS:
        return False
    is_own = singular(word) in cursor.vocabulary.subject_matter(tools[0]) or word in _CALL_NOUNS
    return is_own and not any(f.is_certain for f, _ in names.fields(cursor, at, tools, ()))


_LIGHT_WORDS = word_set("the a an up out for user customer 's their its new")
_CALL_NOUNS = word_set("booking bookings slot slots request requests lookup lookups")
_ALSO_NOUNS = word_set("order orders post posts refund refunds transfer transfers search searches")
_GENERIC_NOUNS = _CALL_NOUNS | word_set(
    "it them anything something things record records details information info data account case "
    "person people client caller item entry stay trip visit"
)


def _bracketed(cursor: Cursor, at: int, mention: Mention) -> Parses[Mention]:
    if cursor.words[at] == ")":
        yield mention, at + 1
    for said, end in arguments(cursor, at, mention.calls.tools):
        if cursor.words[end] == ")":
            yield mention._replace(calls=mention.calls.having(said.predicate)), end + 1


def _generic(cursor: Cursor, at: int, mention: Mention) -> Parses[Mention]:
    """Calls to any tool, or to any but some."""
    if start := cursor.take(at, f"{_EXCEPT}|than"):
        for tools, end in list(tool_lists(cursor, start))[-1:]:
            yield mention._replace(calls=mention.calls._replace(tools=tools, others=True)), end
    if not mention.calls.others:
        yield mention, at
        return
    # "Other" is other than the tools that the sentence has named.
    named = (
        names.tool(cursor, n)
        for n in range(cursor.end)
        if cursor.vocabulary.tools or "_" in cursor.words[n] or not cursor.words[n]
    )
    if tools := tuple(dict.fromkeys(filter(None, named))):
        yield mention._replace(calls=mention.calls._replace(tools=tools)), at


def tool_lists(cursor: Cursor, at: int) -> Parses[Tools]:
    """`A, B and C`."""

    def item(start: int) -> Parses[str]:
        start = cursor.skip(start, "the")
        tool = names.tool(cursor, start)
        return [(tool, cursor.skip(start + 1, "tool|tools"))] if tool else []

    return [(tools, end) for tools, _, end in series(cursor, at, item)]


@remembered
def mentions(cursor: Cursor, at: int) -> Parses[Mention]:
    """A mention, with or without a filter."""
    for mention, middle in heads(cursor, at):
        yield mention, middle
        calls = mention.calls
        if (
            calls.tools
            and cursor.words[middle] in ("that", "which")
            and (outcome := cursor.pick(middle + 1, OUTCOMES))
        ):
            yield mention._replace(calls=calls.having(outcome[0])), outcome[1]
        for found, end in filters(cursor, middle, () if calls.others else calls.tools):
            if len(found.parts) == 1 and calls.tools:
                yield mention._replace(calls=calls.having(found.parts[0])), end


@remembered
def groups(cursor: Cursor, at: int) -> Parses[Group]:
    """`A`, `both A and B`, `A, B or C`, `neither A nor B`."""
    yield from ((Group((one,)), end) for one, end in mentions(cursor, at))
    if start := cursor.take(at, "calls to [both]"):
        for tools, end in tool_lists(cursor, start):
            if len(tools) > 1 and "or" not in cursor.words[start:end]:
                yield (
                    Group(tuple(Mention(Calls((one,)), is_call=True) for one in tools), "and"),
                    end,
                )
    start = cursor.skip(at, "both|either|neither|(at least one|one|any|none|all|each) of")
    opener = cursor.words[at] if start > at else ""
    for found, joiner, end in series(cursor, start, lambda n: mentions(cursor, n)):
        if opener in ("neither", "none") and joiner:
            yield Group(found, "nor"), end
        elif opener in ("at", "one", "any", "either") and joiner:
            yield Group(found, "or"), end
        elif joiner and joiner != "nor" and not _is_filter_shared(cursor, found):
            yield Group(found, joiner), end


def _is_filter_shared(cursor: Cursor, found: tuple[Mention, ...]) -> bool:
    """Whether in `A or B with f=V` the filter could be meant of A too."""
    *others, last = (mention.calls for mention in found)
    path = getattr(last.where, "path", None)
    if not last.where or any(one.where for one in others) or cursor.words[cursor.end - 1] == ")":
        return False
    return not path or all(cursor.vocabulary.field(one.tools, path) for one in others)


def is_one_a_call(cursor: Cursor, tool: str) -> bool:
    """Whether a count of things is one of calls. A single call can print two labels."""
    last = "".join(name_words(tool)[-1:])
    amounts = {"copies", "quantity", "qty", "count"} & {*cursor.vocabulary.shape(tool).fields}
    return singular(last) == last and not amounts
