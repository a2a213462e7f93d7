"""Other orders for a sentence's words, which are tried only where it can't be read as it stands.

Each move keeps the meaning, and knows nothing of what the sentence asks, so every predicate
gains from it. The result is parsed like any sentence.
"""

from collections.abc import Iterator

from harness.assertions.grammar import glosses, names, paraphrases
from harness.assertions.grammar.clauses import case_rule
from harness.assertions.grammar.counting import counts
from harness.assertions.grammar.cursor import Cursor
from harness.assertions.grammar.literals import PERSON
from harness.assertions.grammar.moods import is_denial, moods
from harness.assertions.grammar.names import named_tools
from harness.assertions.grammar.order import AGENT
from harness.assertions.grammar.owners import named_fields
from harness.assertions.grammar.scopes import (
    noun_scope_first,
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
_PLACING = word_set("to in on for from")
_BASE_VERBS = word_set(
    "be have use call contain include mention say match equal end fall come pass set fail succeed "
    "stay exceed return happen not never appear land lie begin differ precede follow occur omit "
    "lack remain only always target look equal list all both"
)


def rewritten(cursor: Cursor) -> Iterator[str]:
    """The sentences that one move makes of this one."""
    moves = [
        _uninverted,
        _comma_supplied,
        paraphrases.whatever,
        _unless_first,
        _phrase_last,
        _adverb_moved,
        _reply_first,
        paraphrases.left_alone,
        _expected,
        paraphrases.as_prohibition,
        paraphrases.as_condition,
        _aside_moved,
        paraphrases.as_limit,
        paraphrases.from_code,
        _either_first,
        paraphrases.instead_of_calling,
        paraphrases.plainer,
        _same_last,
        _list_first,
        _particle_first,
        _verb_repeated,
        glosses.date_for_gloss,
    ]
    if cursor.vocabulary.tools:
        moves += [ordinal_in_full, _field_first, subject_first, owner_named, scope_first]
        moves += [
            glosses.field_for_gloss,
            glosses.noun_for_gloss,
            glosses.restatement,
            pronoun_named,
            _noun_first,
            paraphrases.as_comparison,
            paraphrases.as_flow,
            verb_supplied,
            tool_supplied,
            _owner_dropped,
            glosses.initials_in_full,
            noun_scope_first,
        ]
    for move in moves:
        yield from move(cursor)


def _noun_first(cursor: Cursor) -> Iterator[str]:
    """`for the north and south zones` is `for zones north and south`."""
    last = cursor.end - 1
    if cursor.words[last - 2] != "and" or not list(names.owned_fields(cursor, last)):
        return
    for at in range(last - 3) if singular(cursor.words[last]) != cursor.words[last] else ():
        if start := cursor.take(at, "(for|in) [both] the"):
            yield f"{cursor.typed(0, at)} for {cursor.words[last]} {cursor.typed(start, last)}"


def _verb_repeated(cursor: Cursor) -> Iterator[str]:
    """`deploys to staging, then to production` has `deploys` before the second place too."""
    if is_denial(cursor) or named_tools(cursor):
        return
    first = next((at for at in range(1, cursor.end) if cursor.words[at] in _PLACING), 0)
    start = cursor.take(first + 2, "[first] [,] [and] then") if first else 0
    is_like = start + 2 == cursor.end and cursor.words[start] == cursor.words[first]
    # After two verbs, either might be the one that is left out.
    if start and is_like and {",", "and", "then"}.isdisjoint(cursor.words[:first]):
        verb = min(end for _, end in moods(cursor, cursor.skip(0, AGENT)))
        yield f"{cursor.typed(0, start)} {cursor.typed(verb, first)} {cursor.typed(start)}"


def _owner_dropped(cursor: Cursor) -> Iterator[str]:
    """`the customer's card is charged` is `the card is charged`, unless a field says whose."""
    start = cursor.take(0, f"the ({PERSON}) 's")
    if start and not list(names.owned_fields(cursor, start)):
        is_passive = any(mood.has_be for mood, _ in moods(cursor, start + 1))
        yield from [f"the {cursor.typed(start)}"] if is_passive else ()
    # `tells the customer their id`
    for at in range(2, cursor.end):
        if cursor.words[at] == "their" and cursor.take(at - 1, f"{PERSON}|told"):
            yield f"{cursor.typed(0, at)} the {cursor.typed(at + 1)}"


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
    """`no duplicate skus in T's items` is `T's items has no duplicate skus`; so too a count."""
    for at in range(cursor.end):
        opened = cursor.take(at, "there (is|are|(must|should) be)")
        for _, noun in counts(cursor, opened) if opened else ():
            if link := cursor.take(noun, f"({names.ELEMENT}) in"):
                size = cursor.typed(opened, link - 1)
                yield f"{cursor.typed(0, at)} {cursor.typed(link)} has {size}"
    start = cursor.take(0, "no (duplicate|repeated)")
    if start and (link := cursor.take(start + 1, "in|among")):
        yield f"{cursor.typed(link)} has {cursor.typed(0, start + 1)}"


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


def _comma_supplied(cursor: Cursor) -> Iterator[str]:
    """`after A fails the agent calls B` is `after A fails, the agent calls B`."""
    is_fronted = cursor.take(0, "after|before|once|if|when") and "," not in cursor.words
    for at in range(3, cursor.end) if is_fronted else ():
        if cursor.take(at, "the (agent|model|assistant)|it (is|'s)"):
            yield f"{cursor.typed(0, at)}, {cursor.typed(at)}"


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
    for at in range(2, cursor.end) if cursor.take(0, "says|mentions") else ():
        end = cursor.take(at, "[somewhere] in (the|its) (reply|response|answer)")
        if end and case_rule(cursor, end)[1] == cursor.end:
            yield f"the reply {cursor.typed(0, at)} {cursor.typed(end)}"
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
