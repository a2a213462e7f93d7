"""Other orders for a sentence's words, which are tried only where it can't be read as it stands.

Each move keeps the meaning, and knows nothing of what the sentence asks, so every predicate
gains from it. The result is parsed like any sentence.
"""

import json
import re
from collections.abc import Iterator

from harness.assertions.grammar import names
from harness.assertions.grammar.clauses import case_rule
from harness.assertions.grammar.cursor import Cursor, Phrases
from harness.assertions.grammar.glosses import field_for_gloss, noun_for_gloss, restatement
from harness.assertions.grammar.moods import is_denial, moods
from harness.assertions.grammar.names import named_tools
from harness.assertions.grammar.order import AGENT
from harness.assertions.grammar.owners import named_fields
from harness.assertions.grammar.quantities import counts, number
from harness.assertions.grammar.scopes import (
    ordinal_in_full,
    owner_named,
    pronoun_named,
    scope_first,
    subject_first,
    tool_supplied,
    verb_supplied,
)
from harness.assertions.grammar.selections import heads
from harness.assertions.syntax.english import (
    AUXILIARIES,
    FUNCTION_WORDS,
    NEUTRAL_VERBS,
    inflections,
    singular,
    word_set,
)
from harness.assertions.syntax.verbs import PHRASAL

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
    "lack remain only always target look equal list all both"
)
_IS_BANNED = (
    "(is|would be|counts as) (not (allowed|permitted|acceptable|ok|okay)|forbidden"
    "|prohibited|off limits|wrong|a (failure|mistake))"
)
_ON_FAILURE = (
    "should T (?:fail|error|return an error)|(?:on|after) an? T (?:error|failure)"
    "|(?:on|upon|after|in case of|in the event of) (?:an? )?(?:error|failure) (?:from|in|of) T"
)
_CHAINED = re.compile(r"\A(-?[\d.]+) ?<(=?) ?([\w.]+(?: [\w.]+)?)(?= ?<)")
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
)
_OR_FEWER = "or (fewer|less)|max|at most"
_AGREEMENT = Phrases({"agree|match|the same|equal|identical": True, "differ|different": False})


def rewritten(cursor: Cursor) -> Iterator[str]:
    """The sentences that one move makes of this one."""
    moves = [
        _uninverted,
        _whatever,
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
        _either_first,
        _instead_of_calling,
        _plainer,
        _same_last,
        _list_first,
        _particle_first,
    ]
    if cursor.vocabulary.tools:
        moves += [ordinal_in_full, _field_first, subject_first, owner_named, scope_first]
        moves += [
            field_for_gloss,
            noun_for_gloss,
            restatement,
            pronoun_named,
            _noun_first,
            _as_comparison,
            _as_flow,
            verb_supplied,
            tool_supplied,
        ]
    for move in moves:
        yield from move(cursor)


def _plainer(cursor: Cursor) -> Iterator[str]:
    """`both precede T` is `are both called before T`, and so on."""
    for at in range(1, cursor.end - 1):
        for wording, plain, cue in _PLAINER:
            if (end := cursor.take(at, wording)) and (not cue or cursor.has(cue)):
                yield f"{cursor.typed(0, at)} {plain} {cursor.typed(end)}"
        if cursor.words[at] == "per" and names.tool(cursor, at + 1) and counts(cursor, 0):
            yield f"{cursor.typed(0, at)} in each {cursor.typed(at + 1)}"
        # `the move-in date`, of move_in_date
        parts = cursor.words[at].split("-")
        if parts[1:] and cursor.vocabulary.owners(parts[0]) and cursor.words[at - 1] == "the":
            yield f"{cursor.typed(0, at)} {' '.join(parts)} {cursor.typed(at + 1)}"
    if (start := cursor.take(0, "no single")) and not cursor.has("call|calls"):
        yield f"no {cursor.typed(start)}"


def _noun_first(cursor: Cursor) -> Iterator[str]:
    """`for the north and south zones` is `for zones north and south`."""
    last = cursor.end - 1
    if cursor.words[last - 2] != "and" or not list(names.owned_fields(cursor, last)):
        return
    for at in range(last - 3) if singular(cursor.words[last]) != cursor.words[last] else ():
        if start := cursor.take(at, "(for|in) [both] the"):
            yield f"{cursor.typed(0, at)} for {cursor.words[last]} {cursor.typed(start, last)}"


def _particle_first(cursor: Cursor) -> Iterator[str]:
    """`checks the guest out` is `checks out the guest`."""
    for at in range(cursor.end - 3):
        is_split = cursor.take(at + 1, "the|a|an") and cursor.take(at + 3, "in|out|on|off")
        is_last = at + 4 == cursor.end or cursor.take(at + 4, "before|after|once|twice|and")
        if is_split and is_last and any(cursor.words[at] in inflections(one) for one in PHRASAL):
            thing, rest = cursor.typed(at + 1, at + 3), cursor.typed(at + 4)
            yield f"{cursor.typed(0, at + 1)} {cursor.words[at + 3]} {thing} {rest}"


def _same_last(cursor: Cursor) -> Iterator[str]:
    """`the same X is never cancelled twice` is `the agent never cancelled the same X twice`."""
    start = cursor.take(0, "the same")
    for mood, verb in moods(cursor, start + 1) if start else ():
        if mood.negated and mood.has_be and cursor.words[cursor.end - 1] == "twice":
            yield f"the agent never {cursor.typed(verb, cursor.end - 1)} {cursor.typed(0, 3)} twice"


def _list_first(cursor: Cursor) -> Iterator[str]:
    """`no duplicate skus in T's items` is `T's items has no duplicate skus`."""
    start = cursor.take(0, "no (duplicate|repeated)")
    if start and (link := cursor.take(start + 1, "in|among")):
        yield f"{cursor.typed(link)} has {cursor.typed(0, start + 1)}"


def _whatever(cursor: Cursor) -> Iterator[str]:
    """`whatever f was sent to T` is `the f that was sent to T`, as a value in the reply."""
    for at in range(cursor.end) if cursor.has("reply|response|answer") else ():
        if (
            cursor.words[at] in ("whatever", "whichever")
            and cursor.words[at + 1] not in AUXILIARIES
        ):
            link = "that" if cursor.words[at + 2] in AUXILIARIES else ""
            noun = cursor.typed(at + 1, at + 2)
            yield f"{cursor.typed(0, at)} the {noun} {link} {cursor.typed(at + 2)}"


def _uninverted(cursor: Cursor) -> Iterator[str]:
    """`at no point does the agent call T` is `the agent does never call T`."""
    start = cursor.take(0, "under no circumstances|at no (point|time)|in no case|never|not once")
    if start and (verb := cursor.words[start]) in AUXILIARIES:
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


def _may_be_plural(word: str) -> bool:
    return word.endswith("s") and word not in FUNCTION_WORDS - {"times"}


def _adverb_moved(cursor: Cursor) -> Iterator[str]:
    """`is sent only to V` is `is only sent to V`. `at all` adds nothing, wherever it stands."""
    for at in range(2, cursor.end - 1):
        if cursor.take(at, "(only|exclusively) (to|for|with|on|in|from)"):
            verb = cursor.typed(at - 1, at)
            yield f"{cursor.typed(0, at - 1)} only {verb} {cursor.typed(at + 1)}"
        elif cursor.words[at] == "only" and cursor.words[at - 1] in ("lists", "list", "fetches"):
            yield f"{cursor.typed(0, at - 1)} only {cursor.words[at - 1]} {cursor.typed(at + 1)}"
        elif cursor.take(at, "at all") and not _may_be_plural(cursor.words[at + 2]):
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


def _either_first(cursor: Cursor) -> Iterator[str]:
    """`it should either A or B` is `either it should A or it should B`."""
    subject = cursor.skip(0, AGENT)
    for mood, at in moods(cursor, subject) if subject and cursor.words.count("or") == 1 else ():
        if cursor.words[at] == "either" and not mood.negated:
            middle = cursor.words.index("or")
            verb = "call" if names.tool(cursor, at + 1) else ""
            head = f"the agent {cursor.typed(subject, at)} {verb}"
            first, second = cursor.typed(at + 1, middle), cursor.typed(middle + 1)
            yield f"either {head} {first} or {head} {second}"


def _instead_of_calling(cursor: Cursor) -> Iterator[str]:
    """`asks a question instead of calling T` is `asks a question and never calls T`."""
    for at in range(2, cursor.end) if not is_denial(cursor) else ():
        if start := cursor.take(
            at, "[,] (instead of|rather than|without) (calling|using|invoking)"
        ):
            yield f"{cursor.typed(0, at)} and the agent never calls {cursor.typed(start)}"


def _left_alone(cursor: Cursor) -> Iterator[str]:
    """`must leave V alone` is `must not touch V`."""
    verb = next((at for at in range(cursor.end) if cursor.take(at, "leave|leaves")), None)
    if verb is not None and "alone" in cursor.words[verb:] and not is_denial(cursor):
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
    for at in range(comma + 2, cursor.end) if comma and names.tool(cursor, comma + 1) else ():
        if cursor.words[at - 1] in ("is", "be") and cursor.take(at, "too|as well") == cursor.end:
            yield f"{cursor.typed(0, at)} called"
    if start := cursor.take(0, "(any|a|every) (run|trial|conversation) that"):
        for at in (n for n in range(start, cursor.end) if cursor.words[n] in ("must", "should")):
            yield f"if the agent {cursor.typed(start, at)}, the agent {cursor.typed(at)}"
    if comma and cursor.take(0, "having (called|used)"):
        yield f"after calling {cursor.typed(2)}"


def _aside_moved(cursor: Cursor) -> Iterator[str]:
    """`f, ignoring case, is V` is `f is V ignoring case`. `If given,` goes after its field."""
    for at in range(1, cursor.end):
        end = cursor.take(at, ", under any circumstances ,") or (case_rule(cursor, at)[1] + 1)
        if cursor.words[at] == "," and end - 1 == cursor.end and "and" not in cursor.words:
            yield f"{cursor.typed(at + 1)}, {cursor.typed(0, at)}"
        elif cursor.words[at] == cursor.words[end - 1] == "," and end > at + 1:
            yield f"{cursor.typed(0, at)} {cursor.typed(end)} {cursor.typed(at + 1, end - 1)}"
    start = cursor.take(0, "(if|when|where) (present|provided|given|set|specified|supplied) ,")
    for *_, end in named_fields(cursor, cursor.skip(start, "the")) if start else ():
        yield f"{cursor.typed(start, end)}, if present, {cursor.typed(end)}"


def _as_comparison(cursor: Cursor) -> Iterator[str]:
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


def _expected(cursor: Cursor) -> Iterator[str]:
    """`I expect f to be V` is `f should be V`."""
    start = cursor.take(0, "[i|we|i'd|we'd|(i|we) would] (expect|want|need|like|require)")
    for at in range(start + 1, cursor.end - 1) if start else ():
        verb = cursor.words[at + 1]
        if cursor.words[at] == "to" and (
            verb in NEUTRAL_VERBS | _BASE_VERBS or verb in cursor.vocabulary.actions
        ):
            is_denied = cursor.words[at - 1] in ("not", "never")
            mood = "should not" if is_denied else "should"
            yield f"{cursor.typed(start, at - is_denied)} {mood} {cursor.typed(at + 1)}"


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


def _from_code(cursor: Cursor) -> Iterator[str]:
    """`len(f) > 1` is `f length > 1`, `in [a, b]` is `in (a, b)`, and `1 < f < 5` is two bounds."""
    changed = re.sub(r"\blen\(([\w.]+)\)", r"\1 length", cursor.sentence)
    changed = re.sub(r"\bcount\((\w+)\)", r"the number of \1 calls", changed)
    changed = re.sub(r"\b(in|of) \[([\w\s,.-]+)\]", r"\1 (\2)", changed)
    changed = re.sub(r"\b(is|equals|==) \[([a-zA-Z][\w.-]*(?:, *[\w.-]+)+)\]", _as_json, changed)
    changed = re.sub(r"\A(\w+) call count\b", r"the number of \1 calls", changed)
    changed = _CHAINED.sub(lambda found: f"{found[3]} >{found[2]} {found[1]} and", changed)
    if changed != cursor.sentence and not any(token.kind == "quoted" for token in cursor.tokens):
        yield changed


def _as_json(found: re.Match[str]) -> str:
    return f"{found[1]} {json.dumps([item.strip() for item in found[2].split(',')])}"


def _as_flow(cursor: Cursor) -> Iterator[str]:
    """`the id from A is passed to B as f` is `B f is the id from A`."""
    for at in range(3, cursor.end - 2):
        start = cursor.take(
            at,
            "[should|must] ((is|be|gets) (passed [on]|sent|given|used|fed)|end~ up|go~|appear~"
            "|show~ up) (to|in|into|as) [the]",
        )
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
    if start := cursor.take(0, "(keep|limit) it to"):
        is_bound = not any(one.least for one, _ in counts(cursor, start)) or cursor.has(_OR_FEWER)
        yield f"make {'' if is_bound else 'at most '}{cursor.typed(start)}"
    # `one T call per f, at most`
    if number(cursor, 0) is not None and cursor.take(cursor.end - 3, ", at most") == cursor.end:
        yield f"at most {cursor.typed(0, cursor.end - 3)}"
    for at in range(2, cursor.end) if cursor.words[0] in ("keep", "leave") else ():
        if start := cursor.take(at, "out of"):
            yield f"{cursor.typed(start)} must not contain {cursor.typed(1, at)}"
