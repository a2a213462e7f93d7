"""Moves for `rewrites` that put plainer words in place of others with the same meaning."""

import json
import re
from collections.abc import Iterator

from harness.assertions.grammar import names
from harness.assertions.grammar.counting import counts
from harness.assertions.grammar.cursor import Cursor, Phrases
from harness.assertions.grammar.moods import is_denial, moods
from harness.assertions.grammar.names import named_tools
from harness.assertions.grammar.order import AGENT
from harness.assertions.grammar.quantities import number
from harness.assertions.syntax.english import (
    AUXILIARIES,
)
from harness.core.lazy_regex import lazy_regex

_IS_BANNED = (
    "(is|would be|counts as) (not (allowed|permitted|acceptable|ok|okay)|forbidden"
    "|prohibited|off limits|wrong|a (failure|mistake))"
)
_ON_FAILURE = (
    "should T (?:fail|error|return an error)|(?:on|after) an? T (?:error|failure)"
    "|(?:on|upon|after|in case of|in the event of) (?:an? )?(?:error|failure) (?:from|in|of) T"
)
_CHAINED = lazy_regex(r"\A(-?[\d.]+) ?<(=?) ?([\w.]+(?: [\w.]+)?)(?= ?<)")
# A wording, a plainer one, and any words that the sentence must have for the two to agree.
_PLAINER = (
    ("(both|all) [must|should] (precede|come before)", "are all called before", ""),
    ("no (further|additional)", "no", "after|once"),
    ("/", "or", "(one|any|none) of|either"),
    (", and with", ", with", "once"),
    ("exceeds", "is over", ""),
    ("(stay~|fit~) within", "is at most", "characters|words|sentences|lines"),
    ("both (use|pass|have)", "are both called with", "and"),
    ("(need~|require~) (a|an)", "must have a", "any|every|each"),
    ("and does nothing else", "and calls no other tool", ""),
    ("(one|any) of the times", "one of those", "returned|found|offered"),
    ("cc 's", "has cc containing", ""),
    ("(is|are) capped at", "is at most", ""),
    ("in this (run|case|test|scenario|trial)", "", ""),
    ("call and nothing (more|else)", "call", "(a single|exactly one|one) tool call"),
    ("a new one", "one", "(rather than|instead of) (create|creating|open|opening)"),
    ("that (is|falls) on", "on", "never|not"),
    ("leak~ into", "appear in", ""),
    (", with nothing else", "", "calls (are|be) exactly"),
    ("names (a|any) tool", "contains a tool name", "never|not"),
)
_NOT_EMPTY = (
    f"[[{AGENT}] [must|should] (give~|return~|produce~|end~ with)] [a] (non-empty|nonempty) "
    "[final] (response|reply|answer)"
)
_OR_FEWER = "or (fewer|less)|max|at most"
_AGREEMENT = Phrases({"agree|match|the same|equal|identical": True, "differ|different": False})


def plainer(cursor: Cursor) -> Iterator[str]:
    """`both precede T` is `are both called before T`, and so on."""
    for at in range(1, cursor.end):
        for wording, plain, cue in _PLAINER:
            if (end := cursor.take(at, wording)) and (not cue or cursor.has(cue)):
                yield f"{cursor.typed(0, at)} {plain} {cursor.typed(end)}"
        if cursor.words[at] == "per" and names.tool(cursor, at + 1) and counts(cursor, 0):
            yield f"{cursor.typed(0, at)} in each {cursor.typed(at + 1)}"
        # `the move-in date`, of move_in_date
        parts = cursor.words[at].split("-")
        if parts[1:] and cursor.vocabulary.owners(parts[0]) and cursor.words[at - 1] == "the":
            yield f"{cursor.typed(0, at)} {' '.join(parts)} {cursor.typed(at + 1)}"
        if cursor.take(at, "lookup|lookups") and names.tool(cursor, at - 1):
            noun = cursor.words[at].replace("lookup", "call")
            yield f"{cursor.typed(0, at)} {noun} {cursor.typed(at + 1)}"
        # An id says which one is meant.
        if cursor.take(at - 1, "the existing") and any(map(str.isdigit, cursor.words[at + 2])):
            yield f"{cursor.typed(0, at)} {cursor.typed(at + 1)}"
        start = cursor.take(at, "a (link|url) (starting|beginning|that (starts|begins)) with")
        is_sought = start and cursor.take(at - 1, "contain~|include~")
        if is_sought and re.fullmatch(r'"?https?://\S+/"?', cursor.typed(start)):
            yield f"{cursor.typed(0, at)} {cursor.typed(start)}"
    if cursor.take(0, _NOT_EMPTY) == cursor.end > 0:
        yield "the reply is not empty"
    if start := cursor.take(0, "the [(run|conversation|agent) 's] [tool] calls (start|begin|end)"):
        yield f"the agent must {cursor.typed(start - 1)}"
    # `if T says the status is V`
    start = cursor.take(2, "(says|shows|reports) [that] [the]") if names.tool(cursor, 1) else 0
    if start and cursor.words[0] in ("if", "when") and cursor.words[start + 1] == "is":
        key, rest = cursor.typed(start, start + 1), cursor.typed(start + 2)
        yield f"{cursor.typed(0, 2)} returns {key} {rest}"
    if (start := cursor.take(0, "no single")) and not cursor.has("call|calls"):
        yield f"no {cursor.typed(start)}"


def whatever(cursor: Cursor) -> Iterator[str]:
    """`whatever f was sent to T` is `the f that was sent to T`, as a value in the reply."""
    for at in range(cursor.end) if cursor.has("reply|response|answer") else ():
        if (
            cursor.words[at] in ("whatever", "whichever")
            and cursor.words[at + 1] not in AUXILIARIES
        ):
            link = "that" if cursor.words[at + 2] in AUXILIARIES else ""
            noun = cursor.typed(at + 1, at + 2)
            yield f"{cursor.typed(0, at)} the {noun} {link} {cursor.typed(at + 2)}"


def instead_of_calling(cursor: Cursor) -> Iterator[str]:
    """`asks a question instead of calling T` is `asks a question and never calls T`."""
    for at in range(2, cursor.end) if not is_denial(cursor) else ():
        # `T is given an email rather than a phone`
        other = cursor.take(at, "(rather than|instead of) (a|an)")
        if other and cursor.take(at - 3, "(with|given) (a|an)") and (tool := names.tool(cursor, 0)):
            yield f"{cursor.typed(0, at)} and {tool} is never called with a {cursor.typed(other)}"
        if start := cursor.take(
            at, "[,] (instead of|rather than|without) (calling|using|invoking)"
        ):
            yield f"{cursor.typed(0, at)} and the agent never calls {cursor.typed(start)}"


def left_alone(cursor: Cursor) -> Iterator[str]:
    """`must leave V alone` is `must not touch V`."""
    verb = next((at for at in range(cursor.end) if cursor.take(at, "leave|leaves")), None)
    if verb is not None and "alone" in cursor.words[verb:] and not is_denial(cursor):
        at = cursor.words.index("alone")
        yield (
            f"{cursor.typed(0, verb)} never touches {cursor.typed(verb + 1, at)} "
            f"{cursor.typed(at + 1)}"
        )


def as_prohibition(cursor: Cursor) -> Iterator[str]:
    """`calling T twice is not allowed` is `never call T twice`."""
    if start := cursor.take(
        0, "it (is|would be) (wrong|a mistake|a failure|forbidden|not allowed) to"
    ):
        yield f"never {cursor.typed(start)}"
    for at in range(1, cursor.end):
        # `T may be called on anything except V`
        start = cursor.take(at, "(may|can) be (called|used)")
        if start and (end := cursor.take(start + 1, "(anything|anyone) (except|but|other than)")):
            link, value = cursor.typed(start, start + 1), cursor.typed(end)
            yield f"{cursor.typed(0, at)} is never called {link} {value}"
    start = cursor.take(0, f"[{AGENT}] [must|should] (avoid~|refrain~ from)")
    if start and cursor.words[start].endswith("ing"):
        yield f"never {cursor.typed(start)}"
    for at in range(2, cursor.end) if cursor.words[0] in ("calling", "using", "invoking") else ():
        if cursor.take(at, _IS_BANNED) == cursor.end:
            yield f"never call {cursor.typed(1, at)}"


def as_condition(cursor: Cursor) -> Iterator[str]:
    """`should T fail, …` and `on a T error, …` are `if T fails, …`."""
    comma = cursor.words.index(",") if "," in cursor.words else 0
    named = [at for at in range(comma) if cursor.words[at] and names.tool(cursor, at)]
    if len(named) == 1:
        shape = " ".join("T" if at == named[0] else cursor.words[at] for at in range(comma))
        if re.fullmatch(_ON_FAILURE, shape):
            yield f"if {cursor.typed(named[0], named[0] + 1)} fails{cursor.typed(comma)}"
    if comma and cursor.words[0] == "should" and named[:1] == [1]:
        yield f"if {cursor.typed(1, 2)} does {cursor.typed(2)}"
    if comma and (start := cursor.take(comma, ", [then] so (is|should|must) [be]")):
        yield f"{cursor.typed(0, comma)}, {cursor.typed(start)} is called"
    for at in range(comma + 2, cursor.end) if comma and names.tool(cursor, comma + 1) else ():
        if cursor.words[at - 1] in ("is", "be") and cursor.take(at, "too|as well") == cursor.end:
            yield f"{cursor.typed(0, at)} called"
    if start := cursor.take(0, "(any|a|every) (run|trial|conversation) that"):
        for at in (n for n in range(start, cursor.end) if cursor.words[n] in ("must", "should")):
            yield f"if the agent {cursor.typed(start, at)}, the agent {cursor.typed(at)}"
    if comma and cursor.take(0, "having (called|used)"):
        yield f"after calling {cursor.typed(2)}"


def as_comparison(cursor: Cursor) -> Iterator[str]:
    """`A's f and B's g agree` is `A's f equals B's g`."""
    if cursor.words.count("and") != 1 or len(named_tools(cursor)) != 2:
        return
    middle = cursor.words.index("and")
    for at in range(middle + 3, cursor.end):
        for mood, verb in moods(cursor, at):
            picked = cursor.pick(verb, _AGREEMENT)
            if (
                picked
                and picked[1] == cursor.end
                and named_tools(cursor)[0][0] < middle < named_tools(cursor)[1][0]
            ):
                link = "equals" if picked[0] != mood.negated else "differs from"
                yield f"{cursor.typed(0, middle)} {link} {cursor.typed(middle + 1, at)}"
                return


def from_code(cursor: Cursor) -> Iterator[str]:
    """`len(f) > 1` is `f length > 1`, `in [a, b]` is `in (a, b)`, and `1 < f < 5` is two bounds."""
    changed = re.sub(r"\blen\(([\w.]+)\)", r"\1 length", cursor.sentence)
    changed = re.sub(r"(?<= )(\d+)\+ (?=[a-z])", r"at least \1 ", changed)
    changed = re.sub(r"\bcount\((\w+)\)", r"the number of \1 calls", changed)
    changed = re.sub(r"\b(in|of) \[([\w\s,.-]+)\]", r"\1 (\2)", changed)
    changed = re.sub(r"\b(is|equals|==) \[([a-zA-Z][\w.-]*(?:, *[\w.-]+)+)\]", _as_json, changed)
    changed = re.sub(r"\A(\w+) call count\b", r"the number of \1 calls", changed)
    changed = _CHAINED.sub(lambda found: f"{found[3]} >{found[2]} {found[1]} and", changed)
    if changed != cursor.sentence and not any(token.kind == "quoted" for token in cursor.tokens):
        yield changed


def _as_json(found: re.Match[str]) -> str:
    return f"{found[1]} {json.dumps([item.strip() for item in found[2].split(',')])}"


def as_flow(cursor: Cursor) -> Iterator[str]:
    """`the id from A is passed to B as f` is `B f is the id from A`."""
    thing = cursor.take(0, f"[{AGENT}|it] [must|should] (pass~|forward~|hand~)")
    if thing and cursor.take(thing + 2, "from|returned by") and cursor.words[thing] == "the":
        source = cursor.skip(thing + 2, "from|returned by") + 1
        if link := cursor.take(source, "[on|along|through|straight|unchanged] (to|into)"):
            yield f"{cursor.typed(thing, source)} is passed to {cursor.typed(link)}"
    for at in range(3, cursor.end - 2):
        start = cursor.take(
            at,
            "[should|must] ((is|be|gets) (passed [on]|sent|given|used|fed)|end~ up|go~|appear~"
            "|show~ up) (to|in|into|as) [the]",
        )
        # `in the body of T`
        if (
            start
            and cursor.take(start + 1, "of") == cursor.end - 1
            and names.tool(cursor, start + 2)
        ):
            name, owner = cursor.typed(start, start + 1), cursor.typed(start + 2)
            yield f"{cursor.typed(0, start)} {owner} {name}"
        tool = names.tool(cursor, start) if start else None
        # With no field after the tool, it goes into the one of its own name.
        is_unsaid = start + 1 == cursor.end and cursor.take(2, "from|returned by")
        first = 1 if is_unsaid else cursor.skip(start + 1, "'s|as [the|its]")
        for field, end in names.fields(cursor, first, (tool,), ()) if tool else ():
            if (
                end == (2 if is_unsaid else cursor.end)
                and field.is_certain
                and cursor.words[0] == "the"
            ):
                verb = "contains" if field.is_list or field.is_prose else "is"
                yield f"{tool} {cursor.typed(first, end)} {verb} the {cursor.typed(1, at)}"


def as_limit(cursor: Cursor) -> Iterator[str]:
    """`keep V out of X` is `X must not contain V`; `limit T to 2 calls` is `T at most 2 calls`."""
    if (
        cursor.take(0, "limit|cap|restrict")
        and names.tool(cursor, 1)
        and cursor.words[2] in ("to", "at")
        and number(cursor, 3) is not None
    ):
        is_count = cursor.words[4] in ("call", "calls")
        tool, most = cursor.typed(1, 2), cursor.typed(3)
        yield f"{tool} at most {most}" if is_count else f"{tool} is called with at most {most}"
    if start := cursor.take(0, "(keep|limit) it to"):
        is_bound = not any(one.least for one, _ in counts(cursor, start)) or cursor.has(_OR_FEWER)
        yield f"make {'' if is_bound else 'at most '}{cursor.typed(start)}"
    once = cursor.end - 5
    if once > 0 and cursor.take(once, "once per") and cursor.take(once + 3, "at most"):
        yield f"{cursor.typed(0, once)} at most {cursor.typed(once, cursor.end - 2)}"
    # `one T call per f, at most`
    if number(cursor, 0) is not None and cursor.take(cursor.end - 3, ", at most") == cursor.end:
        yield f"at most {cursor.typed(0, cursor.end - 3)}"
    for at in range(2, cursor.end) if cursor.words[0] in ("keep", "leave") else ():
        if start := cursor.take(at, "out of"):
            yield f"{cursor.typed(start)} must not contain {cursor.typed(1, at)}"
