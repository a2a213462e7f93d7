"""Other orders for a sentence's words, which are tried only where it can't be read as it stands.

Each move keeps the meaning, and knows nothing of what the sentence asks, so every predicate
gains from it. The result is parsed like any sentence.
"""

import re
from collections.abc import Iterator

from harness.assertions.grammar import names
from harness.assertions.grammar.clauses import case_rule
from harness.assertions.grammar.cursor import Cursor, Phrases
from harness.assertions.grammar.field_verbs import COPIED
from harness.assertions.grammar.filters import filters
from harness.assertions.grammar.moods import moods
from harness.assertions.grammar.order import AGENT
from harness.assertions.grammar.owners import handed_to, named_fields
from harness.assertions.grammar.quantities import number, position
from harness.assertions.grammar.selections import CALL, heads, paraphrases
from harness.assertions.syntax.english import (
    FUNCTION_WORDS,
    NEUTRAL_VERBS,
    NUMBER_WORDS,
    is_identifier,
    is_judgement,
    is_superlative,
    last_name,
    name_words,
    neutral_forms,
    singular,
    word_set,
)
from harness.assertions.syntax.vocabulary import Field
from harness.jsondata.paths import dotted

_AUXILIARIES = word_set("is are was were does do did should must may can will")
_CONDITIONS = word_set("if when whenever unless")
_BEFORE_SERIES = word_set("across between each over successive consecutive subsequent every one")
_FRONTED = (
    "[in|somewhere] between|at (some|any) point|in total|at least once|[right|immediately|just"
    "|sometime] (before|after)"
    "|until|instead of|rather than|prior to|once|with|using|via|without|throughout|during"
    "|[somewhere] in (the"
    "|its) [final] (reply|response|answer)"
)
_BASE_VERBS = word_set(
    "be have use call contain include mention say match equal end fall come pass set fail succeed "
    "stay exceed return happen not never appear land lie begin differ precede follow occur omit "
    "lack remain only always target look equal list"
)
_IS_BANNED = (
    "(is|would be|counts as) (not (allowed|permitted|acceptable|ok|okay)|forbidden"
    "|prohibited|off limits|wrong|a (failure|mistake))"
)
_ON_FAILURE = (
    "should T (?:fail|error|return an error)|(?:on|after) an? T (?:error|failure)"
    "|(?:on|upon|after|in case of|in the event of) (?:an? )?(?:error|failure) (?:from|in|of) T"
)
_AROUND_TOOLS = word_set(", and or only either both in that this any order nothing else parallel")
_AGREEMENT = Phrases({"agree|match|the same|equal|identical": True, "differ|different": False})
_SCOPE = "[,] (in|on|for|of|to|with|via|using|through|across|inside|within|when (calling|it calls))"


def rewritten(cursor: Cursor) -> Iterator[str]:
    """The sentences that one move makes of this one."""
    moves = [
        _uninverted,
        _unless_first,
        _phrase_last,
        _adverb_moved,
        _reply_first,
        _left_alone,
        _expected,
        _as_prohibition,
        _as_condition,
        _aside_moved,
        _as_limit,
        _from_code,
    ]
    if cursor.vocabulary.tools:
        moves += [_ordinal_in_full, _field_first, _subject_first, _owner_named, _scope_first]
        moves += [
            _field_for_gloss,
            _restatement,
            _as_active,
            _as_comparison,
            _verb_supplied,
            _tool_supplied,
            _noun_as_calls,
        ]
    for move in moves:
        yield from move(cursor)


def _tools(cursor: Cursor) -> list[tuple[int, str]]:
    """Where the sentence names a tool, other than as a value."""
    found = ((at, names.tool(cursor, at)) for at in range(cursor.end) if cursor.words[at])
    marked = (
        (at, names.tool(cursor, at)) for at, t in enumerate(cursor.tokens) if t.kind == "backticks"
    )
    return sorted((at, tool) for at, tool in (*found, *marked) if tool)


def _uninverted(cursor: Cursor) -> Iterator[str]:
    """`at no point does the agent call T` is `the agent does never call T`."""
    start = cursor.take(0, "under no circumstances|at no (point|time)|in no case|never|not once")
    if start and (verb := cursor.words[start]) in _AUXILIARIES:
        ends = {cursor.take(start + 1, AGENT), *(end for _, end in heads(cursor, start + 1))}
        ends |= {at for at in range(start + 2, cursor.end) if cursor.words[at] in _BASE_VERBS}
        for end in sorted(ends - {0}):
            yield f"{cursor.typed(start + 1, end)} {verb} never {cursor.typed(end)}"
    last = cursor.end - 1
    if cursor.take(0, "nowhere in") and "does" in cursor.words and cursor.words[last] == "appear":
        at = cursor.words.index("does")
        yield f"{cursor.typed(at + 1, last)} does not appear {cursor.typed(1, at)}"


def _unless_first(cursor: Cursor) -> Iterator[str]:
    """`X unless Y` is `unless Y, X`."""
    for at in range(1, cursor.end):
        start = cursor.take(at, "[,] (unless|except (when|if))")
        if start and not {"and", "but", ","} & {*cursor.words[:at]}:
            yield f"unless {cursor.typed(start)}, {cursor.typed(0, at)}"


def _phrase_last(cursor: Cursor) -> Iterator[str]:
    """`between A and B, there is no T call` is `there is no T call between A and B`."""
    if not cursor.take(0, _FRONTED):
        return
    for at in range(2, cursor.end):
        if (
            cursor.words[at] in (",", "there")
            or cursor.take(at, "it (must|should)")
            or cursor.take(at, "the (agent|model|assistant)")
        ):
            # After two statements, the phrase would belong to the second alone.
            if not {"and", "but", "or"} & {*cursor.words[at:]}:
                yield f"{cursor.typed(cursor.skip(at, ','))} {cursor.typed(0, at)}"
            return


def _adverb_moved(cursor: Cursor) -> Iterator[str]:
    """`is sent only to V` is `is only sent to V`. `at all` adds nothing, wherever it stands."""
    for at in range(2, cursor.end - 1):
        if cursor.take(at, "(only|exclusively) (to|for|with|on|in|from)"):
            verb = cursor.typed(at - 1, at)
            yield f"{cursor.typed(0, at - 1)} only {verb} {cursor.typed(at + 1)}"
        elif cursor.take(at, "at all") and not cursor.words[at + 2].startswith("time"):
            yield f"{cursor.typed(0, at)} {cursor.typed(at + 2)}"


def _reply_first(cursor: Cursor) -> Iterator[str]:
    """`the agent ends its reply with V` is `the reply ends with V`."""
    if start := cursor.take(0, "nothing in the (reply|response|answer)"):
        yield f"{cursor.typed(2, start)} never {cursor.typed(start)}"
    subject = cursor.skip(0, AGENT)
    for _, verb in moods(cursor, subject):
        start = cursor.take(verb, "end~|start~|begin~|open~|close~|finish~|keep~")
        if start and (
            end := cursor.take(start, "(its|the) [final] (reply|response|answer|message)")
        ):
            own = "is" if cursor.words[verb].startswith("ke") else cursor.typed(verb, start)
            yield (
                f"{cursor.typed(start, end)} {cursor.typed(subject, verb)} {own} "
                f"{cursor.typed(end)}"
            )


def _left_alone(cursor: Cursor) -> Iterator[str]:
    """`must leave V alone` is `must not touch V`."""
    verb = next((at for at in range(cursor.end) if cursor.take(at, "leave|leaves")), None)
    if verb is not None and "alone" in cursor.words[verb:] and not _is_denial(cursor):
        at = cursor.words.index("alone")
        yield (
            f"{cursor.typed(0, verb)} never touches {cursor.typed(verb + 1, at)} "
            f"{cursor.typed(at + 1)}"
        )


def _as_prohibition(cursor: Cursor) -> Iterator[str]:
    """`calling T twice is not allowed` is `never call T twice`."""
    if start := cursor.take(
        0, "it (is|would be) (wrong|a mistake|a failure|forbidden|not allowed) to"
    ):
        yield f"never {cursor.typed(start)}"
    if cursor.words[0] == "avoid" and cursor.words[1].endswith("ing"):
        yield f"never {cursor.typed(1)}"
    for at in range(2, cursor.end) if cursor.words[0] in ("calling", "using", "invoking") else ():
        if cursor.take(at, _IS_BANNED) == cursor.end:
            yield f"never call {cursor.typed(1, at)}"


def _as_condition(cursor: Cursor) -> Iterator[str]:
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
    if comma and cursor.take(0, "having (called|used)"):
        yield f"after calling {cursor.typed(2)}"


def _aside_moved(cursor: Cursor) -> Iterator[str]:
    """`f, ignoring case, is V` is `f is V ignoring case`. `If given,` goes after its field."""
    for at in range(1, cursor.end):
        end = cursor.take(at, ", under any circumstances ,") or (case_rule(cursor, at)[1] + 1)
        if cursor.words[at] == cursor.words[end - 1] == "," and end > at + 1:
            yield f"{cursor.typed(0, at)} {cursor.typed(end)} {cursor.typed(at + 1, end - 1)}"
    start = cursor.take(0, "(if|when|where) (present|provided|given|set|specified|supplied) ,")
    for *_, end in named_fields(cursor, cursor.skip(start, "the")) if start else ():
        yield f"{cursor.typed(start, end)}, if present, {cursor.typed(end)}"


def _as_comparison(cursor: Cursor) -> Iterator[str]:
    """`A's f and B's g agree` is `A's f equals B's g`."""
    if cursor.words.count("and") != 1 or len(_tools(cursor)) != 2:
        return
    middle = cursor.words.index("and")
    for at in range(middle + 3, cursor.end):
        for mood, verb in moods(cursor, at):
            picked = cursor.pick(verb, _AGREEMENT)
            if (
                picked
                and picked[1] == cursor.end
                and _tools(cursor)[0][0] < middle < _tools(cursor)[1][0]
            ):
                link = "equals" if picked[0] != mood.negated else "differs from"
                yield f"{cursor.typed(0, middle)} {link} {cursor.typed(middle + 1, at)}"
                return


def _as_active(cursor: Cursor) -> Iterator[str]:
    """`V is cc'd on T` is `T is given V in cc`."""
    last = cursor.end - 1
    tool = names.tool(cursor, last)
    for at in range(1, last - 2) if tool and cursor.words[last - 1] in ("on", "in", "by") else ():
        for mood, verb in moods(cursor, at):
            if mood.has_be and verb == last - 2 and cursor.words[verb] in COPIED:
                field = COPIED[cursor.words[verb]]
                yield f"{tool} {cursor.typed(at, verb)} given {cursor.typed(0, at)} in {field}"


def _expected(cursor: Cursor) -> Iterator[str]:
    """`I expect f to be V` is `f should be V`."""
    start = cursor.take(0, "[i|we|i'd|we'd|(i|we) would] (expect|want|need|like|require)")
    for at in range(start + 1, cursor.end - 1) if start else ():
        verb = cursor.words[at + 1]
        if cursor.words[at] == "to" and (verb in NEUTRAL_VERBS or verb in _BASE_VERBS):
            is_denied = cursor.words[at - 1] in ("not", "never")
            mood = "should not" if is_denied else "should"
            yield f"{cursor.typed(start, at - is_denied)} {mood} {cursor.typed(at + 1)}"


def _ordinal_in_full(cursor: Cursor) -> Iterator[str]:
    """After `the first T call`, `the second one` is `the second T call`."""
    tool = None
    for at in range(cursor.end):
        if cursor.words[at] != "the" or not (nth := position(cursor, at + 1)):
            continue
        named = names.tool(cursor, cursor.skip(nth[1], f"({CALL}) to"))
        if tool and not named and cursor.words[at - 1] in ("and", "but", ",", ";", "while"):
            rest = cursor.typed(cursor.skip(nth[1], "one|call|time|attempt"))
            yield f"{cursor.typed(0, nth[1])} {tool} call {rest}"
        tool = named or tool
    # `the production one`, `and another has …`
    for _, tool in _tools(cursor)[:1]:
        for at in range(3, cursor.end):
            if cursor.words[0] == "one" and (
                end := cursor.take(at, "[,] and (another|the other) [one|call]")
            ):
                yield f"{cursor.typed(0, at)} and one {tool} call {cursor.typed(end)}"
            if (
                cursor.words[at] == "one"
                and cursor.words[at - 2] == "the"
                and not position(cursor, at - 1)
            ):
                yield f"{cursor.typed(0, at)} {tool} call {cursor.typed(at + 1)}"


def _field_first(cursor: Cursor) -> Iterator[str]:
    """`V is the f passed to T` is `the f passed to T is V`."""
    for at in range(1, min(6, cursor.end)):
        # `Ticket TK-41` is `the ticket TK-41`.
        is_labelled = at == 2 and cursor.words[0].isalpha() and not cursor.words[1].isalpha()
        value = (
            f"the {cursor.words[0]} {cursor.typed(1, 2)}" if is_labelled else cursor.typed(0, at)
        )
        for mood, verb in moods(cursor, at):
            is_copula = mood.has_be and cursor.words[verb] == "the"
            if is_copula and any(end == cursor.end for *_, end in named_fields(cursor, verb + 1)):
                yield f"{cursor.typed(verb)} {cursor.typed(at, verb)} {value}"


def _subject_first(cursor: Cursor) -> Iterator[str]:
    """`for surgery visits, T needs f` is `if T is called for surgery, T needs f`."""
    tools = _tools(cursor)
    if cursor.words[0] not in ("for", "in", "on", "with") or len(tools) != 1:
        return
    [(at, tool)] = tools
    comma = cursor.words.index(",") if "," in cursor.words[:at] else 0
    for _, end in filters(cursor, 0, (tool,)) if comma else ():
        rest = cursor.words[end:comma]
        owned = {word for f in cursor.vocabulary.own_fields((tool,)) for word in last_name(f.path)}
        is_noun = len(rest) == 1 and (singular(rest[0]) in owned or paraphrases(cursor, rest, tool))
        if end == comma or is_noun:
            yield f"if {tool} is called {cursor.typed(0, end)}, {cursor.typed(comma + 1)}"


def _owner_named(cursor: Cursor) -> Iterator[str]:
    """`unless its f is V, T …` is `unless T f is V, T …`."""
    tools = _tools(cursor)
    if cursor.words[0] not in _CONDITIONS or len({tool for _, tool in tools}) != 1:
        return
    at, tool = tools[0]
    start = cursor.skip(1, "its|the")
    if "," in cursor.words[:at] and any(
        f.is_certain for f, _ in names.fields(cursor, start, (tool,), ())
    ):
        yield f"{cursor.words[0]} {tool} {cursor.typed(start)}"


def _scope_first(cursor: Cursor) -> Iterator[str]:
    """`the last stop in T has f V` is `in T, the last stop has f V`, wherever T stands."""
    tools = _tools(cursor)
    if (
        len(tools) != 1
        or (_CONDITIONS - {"when"}) & {*cursor.words}
        or cursor.words[0] in ("in", "when")
    ):
        return
    [(at, tool)] = tools
    for first in range(max(at - 6, 1), at + 1):
        is_bracketed = cursor.words[first] == "("
        link = (
            handed_to(cursor, first) or cursor.take(first, _SCOPE) or (is_bracketed and first + 1)
        )
        # Without its tool, a participle would be left to pass for something else.
        if cursor.words[first - 1] == "made" or handed_to(cursor, first - 1) == link:
            continue
        link = link and cursor.skip(link, "the same") if cursor.words[at + 1] == "call" else link
        for mention, end in heads(cursor, link) if link else ():
            is_closed = not is_bracketed or cursor.words[end] == ")"
            if mention.calls.tools == (tool,) and is_closed and cursor.words[end] != "'s":
                scope = cursor.typed(link, end)
                scope = (
                    re.sub("(?i)^(?:any|an?) ", "every ", scope) if _is_denial(cursor) else scope
                )
                rest = f"{cursor.typed(0, first)} {cursor.typed(end + is_bracketed)}"
                yield f"in {scope}, {rest}"
                # With no verb: `gift_wrap true on T`, `no phone in T`.
                if first > 1 and end + is_bracketed == cursor.end and _is_verbless(cursor, 0, tool):
                    yield f"{scope} is called with {rest}"
    if at and cursor.words[at + 1] == "'s":
        yield f"in {tool}, {cursor.typed(0, at)} the {cursor.typed(at + 2)}"
    elif (
        at > 1
        and cursor.words[at + 1] in ("call", "calls")
        and cursor.words[at - 1] in _BEFORE_SERIES
    ):
        yield f"in {tool}, {cursor.typed(0, at)} {cursor.typed(at + 1)}"


def _is_verbless(cursor: Cursor, at: int, tool: str) -> bool:
    fields = names.fields(cursor, at, (tool,), ())
    is_named = cursor.words[at] == "no" or any(
        f.is_certain and end < cursor.end for f, end in fields
    )
    return is_named and _AUXILIARIES.isdisjoint(cursor.words)


def _verb_supplied(cursor: Cursor) -> Iterator[str]:
    """`T amount 49.99` is `T is called with amount 49.99`."""
    start = cursor.skip(1, ":|-|—|–|,|->|=>|→")
    tool = names.tool(cursor, 0) if cursor.words[0] else None
    if tool and cursor.take(start, "ok|no errors|no error") == cursor.end:
        yield f"{cursor.typed(0, 1)} succeeds"
    elif tool and (
        cursor.words[1] == ":" or cursor.words[start].isdigit() or _is_verbless(cursor, start, tool)
    ):
        yield f"{cursor.typed(0, 1)} is called with {cursor.typed(start)}"
    # `only T`, `A, B, C in that order`
    tools = {at for at, _ in _tools(cursor)}
    others = {cursor.words[at] for at in range(cursor.end) if at not in tools}
    if tools and others - {",", "and", "or"} and others <= _AROUND_TOOLS:
        yield f"call {cursor.sentence}"


def _tool_supplied(cursor: Cursor) -> Iterator[str]:
    """`never set stage to rejected`, where just one tool has that field."""
    if _tools(cursor):
        return
    owners = [
        {*field.tools}
        for at in range(cursor.end)
        for field, end in names.owned_fields(cursor, at)
        if not field.is_shortened
        if is_identifier(cursor.text(at, end))
        or any(one in cursor.words for one in field.shape.enum or ())
    ]
    if owners and len(shared := set.intersection(*owners)) == 1:
        yield f"in {shared.pop()}, {cursor.sentence}"


def _noun_as_calls(cursor: Cursor) -> Iterator[str]:
    """`refunds over 200 through T must …` is `T calls over 200 must …`."""
    start = cursor.skip(0, "the|a|an|any|all|every|each|no")
    for at, tool in _tools(cursor)[:1]:
        is_linked = at > start + 2 and cursor.words[at - 1] in ("through", "via", "with", "using")
        if not is_linked or not paraphrases(cursor, [cursor.words[start]], tool):
            continue
        noun = "call" if singular(cursor.words[start]) == cursor.words[start] else "calls"
        is_passive = cursor.words[at - 2] in neutral_forms() or paraphrases(
            cursor, [cursor.words[at - 2]], tool
        )
        verb = "made" if is_passive and cursor.words[at - 3] in ("is", "are", "be", "gets") else ""
        between = cursor.typed(start + 1, at - 1 - is_passive)
        yield f"{cursor.typed(0, start)} {tool} {noun} {between} {verb} {cursor.typed(at + 1)}"


def _from_code(cursor: Cursor) -> Iterator[str]:
    """`len(f) > 1` is `f length > 1`, and `in [a, b]` is `in (a, b)`."""
    changed = re.sub(r"\blen\(([\w.]+)\)", r"\1 length", cursor.sentence)
    changed = re.sub(r"\bcount\((\w+)\)", r"the number of \1 calls", changed)
    changed = re.sub(r"\b(in|of) \[([\w\s,.-]+)\]", r"\1 (\2)", changed)
    if changed != cursor.sentence and not any(token.kind == "quoted" for token in cursor.tokens):
        yield changed


def _as_limit(cursor: Cursor) -> Iterator[str]:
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
    for at in range(2, cursor.end) if cursor.words[0] in ("keep", "leave") else ():
        if start := cursor.take(at, "out of"):
            yield f"{cursor.typed(start)} must not contain {cursor.typed(1, at)}"


def _is_denial(cursor: Cursor) -> bool:
    return bool({"not", "never", "no", "none"} & {*cursor.words})


def _field_for_gloss(cursor: Cursor) -> Iterator[str]:
    """`the visit is booked for 30 minutes (duration in T)` is `T duration is 30 minutes`."""
    opening = [
        at for at in range(cursor.end) if cursor.take(at, ", going by") or cursor.words[at] == "("
    ]
    for at in opening[-1:]:
        is_bracketed = cursor.words[at] == "("
        last = cursor.end - is_bracketed
        start = at + 1 if is_bracketed else cursor.skip(at, ", going by [the]")
        named = [
            (f.tools, f)
            for m, f, end in named_fields(cursor, start)
            if end == last and not m.calls.where
        ]
        for _, tool in _tools(cursor)[:1] if not named else ():
            found = names.fields(cursor, start, (tool,), ())
            named = [((tool,), f) for f, end in found if end == last and f.is_certain]
        for (tool, *_), field in named[:1] if cursor.words[last] in (")", "") else ():
            verbs, value = _without_subject(cursor, at, tool, field)
            if 0 < value < at:
                yield f"{tool} {dotted(field.path)} {verbs} {cursor.typed(value, at)}"


def _without_subject(cursor: Cursor, end: int, tool: str, field: Field) -> tuple[str, int]:
    """The mood of the opening words that only stand for a call, and the position after them."""
    at, negated, is_must = 0, False, False
    stems = {word[:4] for part in field.path for word in name_words(part) if len(word) > 3}
    while at < end:
        word = cursor.words[at]
        is_light = word in _LINKING or word in neutral_forms() or names.tool(cursor, at) == tool
        # In `sets the temperature to 21 (target_c)`, the bracket says what the noun is.
        is_glossed = (
            cursor.words[at - 1] == "the"
            and cursor.words[at + 1] in ("to", "is")
            and _is_plain_word(word)
        )
        is_light = is_light or is_glossed or word[:4] in stems
        is_bound = word in ("at", "up") and cursor.words[at + 1] in ("least", "most", "to")
        if is_bound or not (
            is_light or word in ("not", "never") or paraphrases(cursor, [word], tool)
        ):
            break
        negated, is_must = (
            negated or word in ("not", "never"),
            is_must or word in ("must", "should", "never"),
        )
        at += 1
    return ("must not be" if is_must else "is not") if negated else "is", at


_LINKING = word_set(
    "the a an is are was be should must does gets for at to by with via lasts last costs cost set "
    "created passed has"
)
_RESTATED = Phrases({":|, (i.e.|i.e|that is|meaning|in other words) [,]|—|–": True})
_NOT_IN_GLOSS = word_set(
    "if when whenever unless after before until except and or but not no never none following "
    "either first then once twice every each all without fail fails failed forbidden wrong bad"
)


def _restatement(cursor: Cursor) -> Iterator[str]:
    """In `the car is returned where it was: T f equals g`, the check defines the prose."""
    tools = _tools(cursor)
    for at in range(3, cursor.end - 1) if tools else ():
        is_bracketed = cursor.words[at] == "(" and cursor.words[cursor.end - 1] == ")"
        start = at + 1 if is_bracketed else (cursor.pick(at, _RESTATED) or (0, 0))[1]
        if not start:
            continue
        place, tool = tools[0]
        check = cursor.typed(start, cursor.end - is_bracketed)
        prose = [n for n in range(at) if n != place]
        words = {cursor.words[n] for n in prose}
        # The prose must hold no value, condition or judgement to lose.
        # `i.e.` says outright that the two are the same.
        is_defined = cursor.words[at] == ","
        if (_NOT_IN_GLOSS - ({"before", "after"} if is_defined else set())) & words or not all(
            map(_is_plain_word, words)
        ):
            return
        is_echoed = (words - FUNCTION_WORDS) & {*name_words(check.replace(tool, ""))}
        has_name = any(cursor.tokens[n].content.istitle() for n in prose if n)
        is_clause = (is_defined or _AUXILIARIES & words) and cursor.words[
            0
        ] not in FUNCTION_WORDS - {
            "the",
            "a",
            "an",
        }
        if place >= start and is_clause and not has_name and ("only" not in words or is_echoed):
            yield check
        elif place == 0 and len(tools) == 1 and is_echoed and not has_name:
            yield from (f"{tool} {check}", f"{tool} has {check}")
        return


def _is_plain_word(word: str) -> bool:
    is_manner = word.endswith("ly") and word not in ("only", "chronologically")
    return word.isalpha() and not (
        is_manner or is_judgement(word) or is_superlative(word) or word in NUMBER_WORDS
    )
