"""What is said of a field: a mood and a verb, and more of the same joined by `and` or `or`."""

from harness.assertions.grammar import complements, counting, names
from harness.assertions.grammar.clauses import Said, clause, denial
from harness.assertions.grammar.comparisons import origins, sameness
from harness.assertions.grammar.contents import TELLS_USER, contents, only_these, patterns
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.literals import PERSON
from harness.assertions.grammar.moods import Mood, moods
from harness.assertions.grammar.searching import SAYS, searches
from harness.assertions.grammar.values import equalities, sets
from harness.assertions.syntax.conditions import PRESENT, Is, Predicate, Size
from harness.assertions.syntax.english import is_plain
from harness.assertions.syntax.logic import any_of, chooses, negation
from harness.assertions.syntax.vocabulary import Field

TWICE = "(appear~|occur~|listed|used|show~ up) (twice|more than once)|repeat~|duplicated"
_VERBS = Phrases(
    {
        f"contain~|include~|{SAYS}|reference~|link~ to|refer~ to"
        "|make~ reference to|comprise~|name~|list~"
        f"|show~|report~|give~"
        f"|provide~|confirm~|relay~|spell~ out|point~ out|(apologise~|apologize~|greet~|thank~"
        f"|address~) [the ({PERSON})] (with|as|by saying)|({TELLS_USER})|cover~"
        f"|hold~|carry~"
        "|share~|use~|has|have|having|with": "contains",
        "omit~|exclude~|lack~|avoid~|without|leave~ out|free (of|from)|(make"
        "|makes) no (mention of|reference to)": "lacks",
        "(start~|begin~|open~|lead~) with|prefixed (with|by)": "start",
        "end~ (with|in)|(close~|finish~|conclude~) with|suffixed with": "end",
        "match~|follow~|fit~|conform~ to": "matches",
        "=|==|equal~|equalling|read~": "equals",
        "!=|≠|differ~ from": "differs",
        "come~ [back] from|originate~ from": "comes from",
        "use~ https": "https",
        "exist~": "exists",
        "go~ to": "goes to",
        "fit~ (in|within)": "fits",
        "fall~|lie~|land~|come~|appear~|occur~|look~ like|parse~ as|sit~|point~ to|belong~ to"
        "|show~ up|take~ place": "is",
        "consist~ of": "consists",
    }
)


def predicates(cursor: Cursor, at: int, field: Field, *, is_argument: bool = False) -> Parses[Said]:
    """One predicate. After `with f`, where `is_argument`, a value needs no verb before it."""
    if start := cursor.take(
        at,
        "[,] (if|when) ([it is] (present|provided|given|set|specified|supplied|passed|included)"
        "|there is one) [,]",
    ):
        for said, end in predicates(cursor, start, field):
            yield (
                said._replace(predicate=any_of([clause(field, PRESENT, True), said.predicate])),
                end,
            )
    if is_argument and cursor.take(at, "to (be|contain|include|equal|match|start|end|have)"):
        at += 1
    for mood, start in moods(cursor, at):
        if cursor.words[start] in ("required", "mandatory"):
            # What is not required may still be there.
            if mood.negated:
                continue
            mood = mood.adding("always")
        verb, middle = cursor.pick(start, _VERBS) or ("", start)
        if cursor.words[start] == "with" and not _may_hold(cursor, start, field, is_argument):
            verb = ""
        # What a text does not mention, it does not suggest.
        if mood.negated and not field.path and (end := cursor.take(start, "suggest~|recommend~")):
            verb, middle = (
                ("contains", end)
                if cursor.tokens[end].kind in ("quoted", "backticks")
                else ("", start)
            )
        found = list(verb_objects(cursor, middle, field, verb, mood.negated)) if verb else []
        if mood.negated and (end := cursor.take(start, TWICE)) and "*" in field.path:
            yield Said(clause(field, Is("distinct")), Mood(), field), end
            continue
        if (
            mood.only
            and verb == "contains"
            and (field.path or not {"if", "when"} & {*cursor.words})
        ):
            found = list(only_these(cursor, middle, field, is_subset="may" in mood.roles))
        if cursor.words[start] == "to" and cursor.words[0] in ("keep", "limit", "cap"):
            found = [
                (one, end)
                for one, end in complements.described(cursor, start + 1, field)
                if not chooses(one)
            ]
        if mood.has_be or (is_argument and field.is_certain and start == at):
            first = cursor.skip(start, ":|of|as|to|being") if is_argument and not verb else start
            rest = list(complements.complements(cursor, first, field, mood.negated))
            if not mood.has_be and cursor.vocabulary.tools is None:
                # With no schema and no verb, only one token is surely a value.
                rest = [
                    (one, end)
                    for one, end in rest
                    if first > start or end == first + 1 or not cursor.words[end - 1].isalpha()
                ]
            rest = rest if first == start else rest + complements.described(cursor, start, field)
        else:
            rest = complements.described(cursor, start, field)
            if is_argument:
                rest += _marked_values(cursor, start, field, mood)
        # In `body names Ann`, the verb is no part of a value.
        if verb == "contains" and not mood.has_be and cursor.words[start].endswith("s"):
            rest = [(one, end) for one, end in rest if end not in {after for _, after in found}]
        for used, parses in ((verb, found), ("is", rest)):
            for predicate, end in parses:
                whole = denial(predicate) if mood.negated else predicate
                yield Said(whole, mood, field, used), end


def _may_hold(cursor: Cursor, at: int, field: Field, is_argument: bool) -> bool:
    """Whether `with` leads to what the field holds."""
    # `ship with V` is not about ship_date.
    if not is_argument:
        return field.is_list or not field.is_shortened
    # `a coupon with standard shipping` names another argument.
    others = {name for tool in field.tools for name in cursor.vocabulary.shape(tool).fields}
    return others.isdisjoint(cursor.words[at + 1 : at + 3])


def _marked_values(cursor: Cursor, at: int, field: Field, mood: Mood) -> Parses[Predicate]:
    """Where the field is only a guess, `with great care` must not be read as great=care."""
    start = cursor.skip(at, "set to|:")
    word = cursor.words[start]
    if start > at or mood.negated or not word.isalpha() or word in ("true", "false"):
        yield from equalities(cursor, start, field)


def verb_objects(
    cursor: Cursor, at: int, field: Field, verb: str, negated: bool
) -> Parses[Predicate]:
    """What follows a verb other than `is`."""
    match verb:
        case "contains":
            yield from contents(cursor, at, field, negated)
        case "lacks":
            yield from ((negation(p), end) for p, end in contents(cursor, at, field, not negated))
        case "start" | "end":
            yield from searches(
                cursor, at, field.element, "start" if verb == "start" else "end", negated
            )
        case "matches":
            yield from patterns(cursor, at, field.element)
        case "equals":
            is_sign = cursor.tokens[at - 1].kind == "sign"
            is_word = is_sign and is_plain(cursor.words[at]) and not cursor.take(at, "the")
            same = equalities if is_word and not names.tool(cursor, at) else sameness
            yield from same(cursor, at, field)
            if is_sign and cursor.words[at] == "null":
                yield clause(field, PRESENT, True), at + 1
        case "differs":
            yield from ((denial(p), end) for p, end in sameness(cursor, at, field))
        case "comes from":
            yield from origins(cursor, at, field.element)
            is_set = field.is_list and "only" in cursor.words[:at] and not names.tool(cursor, at)
            yield from sets(cursor, at - 1, field) if is_set else ()
        case "fits":
            for (count, unit), end in counting.counted(cursor, at, complements.UNITS):
                yield clause(field, Size(unit, count._replace(least=0))), end
        case "consists":
            for one, end in only_these(cursor, cursor.skip(at, "only|just|exactly"), field):
                yield one, cursor.skip(end, "only")
            yield from complements.described(cursor, at, field) if not field.is_list else ()
        case "https" if field.path:
            yield clause(field.element, Is("https")), at
        case "goes to" if "@" in cursor.words[at] and field.path:
            yield from equalities(cursor, at, field._replace(is_shortened=field.is_list))
        case "exists":
            yield clause(field, PRESENT), at
        case "is":
            yield from complements.described(cursor, at, field)
            is_vague = field.is_time and cursor.take(at, "sometime|some time")
            yield from equalities(cursor, at, field) if is_vague else ()
