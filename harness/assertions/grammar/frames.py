"""Words around an assertion: `make sure that …`, and `fail if …`, which denies it."""

from harness.assertions.grammar import names
from harness.assertions.grammar.clauses import case_rule
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.joining import statements
from harness.assertions.grammar.order import CALLED
from harness.assertions.grammar.selections import mentions
from harness.assertions.grammar.unordered import fewer
from harness.assertions.syntax.conditions import NONE, SOME
from harness.assertions.syntax.english import word_set
from harness.assertions.syntax.logic import negation
from harness.assertions.syntax.nodes import AnyOf, Assertion, Called, Document, Fields, together

IN_TOTAL = "(in total|overall|altogether) ,"
_ASIDE = (
    "(also|basically|additionally|importantly) ,|(assert|expected|expect|check|rule|requirement) :"
)
_PREAMBLE = (
    "[please|just|let 's] (make sure|ensure|verify|check|assert|confirm|expect|require|keep|limit"
    "|cap) [that]|please|(make sure|be sure|remember|do not forget) to"
    "|(i|we|i'd|we'd|(i|we) would) (expect|want|need|like) [that|to see]|(we|you|i) should see"
    "|it is (required|expected|important|essential) that|it (must|should|shall) be the case that"
    "|[the|this] (test|case) passes (if|when)"
)
# These may be the sentence's own verb, or the start of its subject.
_ALSO_VERBS = word_set(
    "verify check assert confirm expect require keep limit cap want need like see"
)
_DENIAL = (
    "fail [the (test|case)] (if|when)|[the|this] (test|case) fails (if|when)"
    "|it is (a failure|wrong|a bug) (if|when)"
    "|it (must|should|shall) (not|never) be the case that"
    "|(i|we) (do not|never) (want|expect) [to see]|(we|you|i) (should|must) (not|never) see"
    "|(do not|never) (let|allow)"
)
_REASON = (
    ", (since|as (the|this|it))|[,] because|so [that] it (fits|stays)"
    "|(;|—|–) the (user|customer) (only|just|never|did|already)"
)
_CLAIMS = word_set("if when unless response reply agent should must")


def starts(cursor: Cursor) -> set[int]:
    """Where the assertion may start, after words that assert nothing."""
    at, words = 0, cursor.words
    if (rule := case_rule(cursor, 0))[0] is not None:
        at = cursor.skip(rule[1], ",")
    at = cursor.skip(at, f"{IN_TOTAL}|{_ASIDE}")
    # A reason for an assertion is not a part of it, unless it speaks of the tools too.
    for comma in (n for n, word in enumerate(words) if word == ","):
        is_reason = words[comma + 1] == "so" or words[0] in ("since", "because")
        if is_reason and cursor.vocabulary.tools and _CLAIMS.isdisjoint(words[:comma]):
            if not any(names.tool(cursor, n) for n in range(comma)):
                at = cursor.skip(comma + 1, "so")
            break
    # `when rescheduling,` is the case's own situation, unless some tool does that.
    is_situation = words[at] == "when" and words[at + 1].endswith("ing") and words[at + 2] == ","
    if (
        is_situation
        and cursor.vocabulary.tools
        and words[at + 1] not in cursor.vocabulary.actions
        and names.named_tools(cursor)
    ):
        at += 3
    start = cursor.skip(at, _PREAMBLE)
    return {at, start} if words[start - 1] in _ALSO_VERBS else {start}


def before_reason(cursor: Cursor) -> int:
    """Where a reason that holds nothing to check starts: `, since the user wants a car now`."""
    for at in range(2, cursor.end) if cursor.vocabulary.tools else ():
        if start := cursor.take(at, _REASON):
            rest = range(start, cursor.end)
            is_prose = all(cursor.words[n].isalpha() or cursor.words[n] == "'s" for n in rest)
            is_claim = _CLAIMS.intersection(cursor.words[start:]) or any(
                names.tool(cursor, n) for n in rest
            )
            # What the reply says may itself have a reason in it.
            is_said = (
                cursor.words[at] != ","
                and cursor.tokens[at - 1].kind != "quoted"
                and cursor.has("say~|explain~|tell~|state~|mention~|contain~|fail~")
            )
            return (
                at if is_prose and not (is_claim or is_said or "and" in cursor.words[start:]) else 0
            )
    return 0


def denials(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`fail if T is called`, `I don't want any T calls`."""
    if not (start := cursor.take(at, _DENIAL)):
        return
    for assertion, end in statements(cursor, start, None):
        if (denied := _denied(assertion)) is not None:
            yield denied, end
    for mention, end in mentions(cursor, start):
        if mention.calls.tools and mention.quantifier in ("", "some", "any") and not mention.times:
            after = cursor.take(end, f"[to be|being] ({CALLED})") or (mention.is_call and end)
            yield from [(Called(mention.calls, NONE), after)] if after else ()


def _denied(assertion: Assertion) -> Assertion | None:
    """None where more than one thing could be meant."""
    match assertion:
        case Called(calls, times) if times.least:
            allowed = NONE if times == SOME else fewer(times)
            return Called(calls, allowed) if allowed and times != (1, 1) else None
        case Called(calls, times) if times == NONE:
            return Called(calls, SOME)
        case Fields(calls, predicate, None | "some", True) if not calls.position:
            return Called(calls.having(predicate), NONE)
        case Document(_, predicate):
            return assertion._replace(predicate=negation(predicate))
        case AnyOf(parts):
            each = [_denied(part) for part in parts]
            return None if None in each else together(filter(None, each))
    return None
