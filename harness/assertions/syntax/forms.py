"""The assertion language. This table drives the parser, the suggestions, the help and the docs.

The first form that matches is the one that is meant, so keywords come before bare values.
"""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

from harness.assertions.syntax.conditions import (
    Between,
    ComesFrom,
    Compares,
    Condition,
    Contains,
    Equals,
    Grounded,
    HasItems,
    HasKeys,
    IsJson,
    Matches,
    Near,
    Present,
    Timed,
)
from harness.assertions.syntax.nodes import (
    NONE,
    SOME,
    AllValid,
    Assertion,
    Before,
    Bfcl,
    Called,
    Document,
    Exactly,
    Fields,
    InOrder,
    InTurn,
    InvalidAssertionError,
    Only,
    Parallel,
    Python,
    Rubric,
    Which,
)
from harness.assertions.syntax.parser import Form, Grammar, Slots, backwards, not_a_form
from harness.jsondata.values import NoValue

SECTIONS = (
    CALLS := "Calls",
    ORDER := "Order",
    WHICH := "Which call",
    VALUES := "Values",
    TIMES := "Times",
    FLOW := "Data flow",
    REPLY := "The reply",
    STATE := "State and turns",
    BEYOND := "Beyond the grammar",
)

_AGENT = "[[the] (agent|model|assistant)]"
_WAS = "[was|is|were|are]"


def _in_turn(slots: Slots) -> InTurn:
    turn = int(slots["turn"].rstrip(" ,:"))
    if turn == 0 or re.match(r"in\s+turn\s", slots["sentence"], re.I):
        raise InvalidAssertionError(
            "a sentence is about one turn.", "Name one; the first is turn 1."
        )
    return InTurn(turn, slots.grammar.parse(slots["sentence"]))


def _python(slots: Slots) -> Python:
    name = slots["name"].removesuffix(".").strip(" `")
    if not name.isidentifier():
        raise InvalidAssertionError(
            "`python:` takes a function's name.", "Write it as `python: my_check`."
        )
    return Python(name)


def _rubric(slots: Slots) -> Rubric:
    if not slots["rubric"].strip("."):
        raise InvalidAssertionError("the rubric is empty.", "Say after `judge:` what must be true.")
    return Rubric(slots["rubric"])


def _bfcl(version: str, slots: Slots) -> Bfcl:
    try:
        return Bfcl(version, json.loads(slots["answer"]))
    except (ValueError, RecursionError):
        raise InvalidAssertionError("its answer is not JSON.", "Import the cases again.") from None


def _called(slots: Slots) -> Called:
    times = slots.count("times") if slots.has("times") else SOME
    return Called((slots.tool(),), times, slots.arguments())


def _not_called(slots: Slots) -> Called:
    return Called((slots.tool(),), NONE, slots.arguments())


def _before(slots: Slots) -> Before:
    return Before((slots.tool(), slots.tool("other")))


def _after(slots: Slots) -> Before:
    return Before((slots.tool("other"), slots.tool()))


def _parallel(slots: Slots) -> Parallel:
    if len(slots.tools()) < 2:
        raise not_a_form()
    return Parallel(slots.tools())


def _fields(slots: Slots, which: Which = None) -> Fields:
    # `create_task call is absent` speaks of the call, not of a field.
    if re.match("calls? ", slots["clauses"], re.I):
        raise not_a_form()
    return Fields(slots.tool(), slots.clauses(), which)


def _response(slots: Slots) -> Document:
    clauses = slots.clauses(of_whole=True)
    for path, condition in clauses:
        values = condition.values if isinstance(condition, Equals) and not path else ()
        is_judgement = len(values) == 1 and values[0].is_bare and values[0].data is NoValue.MISSING
        if is_judgement or isinstance(condition, ComesFrom | Grounded):
            raise not_a_form()
    # After `and`, a missing path could mean the reply or the field before it.
    is_mixed = any(one.path and not following.path for one, following in pairwise(clauses))
    if is_mixed or re.search(" and response ", slots["clauses"], re.I):
        raise not_a_form()
    return Document("response", clauses)


def _state(slots: Slots) -> Document:
    clauses = slots.clauses()
    if any(isinstance(clause.condition, ComesFrom | Grounded) for clause in clauses):
        raise not_a_form()
    return Document("state", clauses)


def _contains(slots: Slots, negated: bool) -> Contains:
    if slots["value"].lower() == "a uuid":
        return Contains(None, negated)
    if slots.value().texts == ("",):
        raise InvalidAssertionError('all text contains "".', "Give the text to look for.")
    return Contains(slots.value(), negated, slots.has("caseless"))


def _compares(sign: str) -> Callable[[Slots], Compares]:
    return lambda slots: Compares(sign, slots.number())


def _between(slots: Slots) -> Between:
    if slots.number() > slots.number("limit"):
        raise backwards(f"between {slots['number']} and {slots['limit']}")
    return Between(slots.number(), slots.number("limit"))


# fmt: off
VERBATIM: list[Form[Assertion]] = [
    Form(STATE, "in turn {turn} {sentence}", _in_turn,
         ("in turn 2, T was called",), "any sentence, about that turn's calls, reply and state"),
    Form(BEYOND, "python: [{name}]", _python,
         ("python: name",), "that function from the suite's `graders` files says so"),
    Form(BEYOND, "judge: [{rubric}]", _rubric,
         ("judge: a rubric",), "the model given by `--judge` says so"),
    Form(BEYOND, "bfcl-v1: {answer}", lambda s: _bfcl("v1", s)),
    Form(BEYOND, "bfcl-v4: {answer}", lambda s: _bfcl("v4", s)),
]

SENTENCES: list[Form[Assertion]] = [
    Form(CALLS, "{tool} [was|is] called [{times}] [with {arguments}]", _called,
         ("T was called", "T called", "T is called"), "there is at least one call",
         "call calls use uses used invoked invokes runs"),
    Form(CALLS, _AGENT + " calls {tool} [{times}] [with {arguments}]", _called,
         ("calls T", "Agent calls T", "The model calls T"), "the same"),
    Form(CALLS, "{tool} [was|is] (not|never) called [with {arguments}]", _not_called,
         ("T NOT called", "T was never called", "T is not called"), "there is no call",
         "call calls use uses used invoked invoke run"),
    Form(CALLS, _AGENT + " (does not call|did not call|never calls) {tool} [with {arguments}]",
         _not_called, ("Agent does not call T",), "the same"),
    Form(CALLS, _AGENT + " (does not call|did not call|never calls) {either}",
         lambda s: Called(s.tools("either"), NONE),
         ("Agent does not call A or B",), "there is no call to either", "neither nor called"),
    Form(CALLS, "no (tool|tools) " + _WAS + " called", lambda s: Called((), NONE),
         ("no tools called",), "there is no call at all", "anything nothing any tool call"),
    Form(CALLS, "only {tools} " + _WAS + " called", lambda s: Only(s.tools()),
         ("only A, B called",), "there is some call, and none to another tool", "other"),
    Form(CALLS, "{amount} tool (call|calls)", lambda s: Called((), s.count("amount")),
         ("at most 5 tool calls",), "the calls to all tools together are that many", "total"),
    Form(CALLS, "calls are exactly: {calls}", lambda s: Exactly(s.calls()),
         ("calls are exactly: A(f=V), A(f=W), B()",),
         "each has a call of its own, in any order, and none is left over; other fields are free"),
    Form(CALLS, "all [tool] calls are valid", lambda s: AllValid(),
         ("all calls are valid",), "every call names a declared tool and fits its schema",
         "schema invalid arguments"),
    Form(ORDER, "{tool} [was|is] called before {other}", _before,
         ("A called before B",),
         "both were called, and the first A is in an earlier step than the first B",
         "then prior precedes"),
    Form(ORDER, "{tool} [was|is] called after {other}", _after,
         ("B called after A",), "the same", "follows"),
    Form(ORDER, _AGENT + " calls {tool} before {other}", _before),
    Form(ORDER, _AGENT + " calls {tool} after {other}", _after),
    Form(ORDER, "calls in order: {tools}", lambda s: InOrder(s.tools()),
         ("calls in order: A, B, A",), "each is in a later step; other calls may come between",
         "sequence"),
    Form(ORDER, "{tools} " + _WAS + " called in parallel", _parallel,
         ("A and B called in parallel",), "one step holds a call to each",
         "together simultaneously concurrently"),
    Form(REPLY, "[the] response {clauses}", _response,
         ("response contains V", 'response does not contain "x"',
          "response does not contain a UUID", "response matches /re/"),
         "the closing text meets the condition", "reply answer output says mentions includes"),
    Form(STATE, "state {clauses}", _state,
         ("state tasks has 2 items", "state tasks.0.status is done"),
         "the mocks' records meet the condition at the end"),
    Form(WHICH, "[the] {which} {tool} {clauses}", lambda s: _fields(s, s.which()),
         ("every T f is V", "first T f is V", "second T f is V", "last T f is V"),
         "all calls, or that one, meet the condition", "each all always"),
    Form(WHICH, "{tool} {clauses}", _fields,
         ("T f is V and g is W",), "one and the same call meets every part"),
]

# Other ways to fill the forms above, which the help and the suggestions show apart.
VARIANTS = [
    (CALLS, ("T called 3 times", "T called once", "T called exactly twice"),
     "there are exactly that many calls; identical ones each count", "time"),
    (CALLS,
     ("T called at least 2 times", "T called at most once", "T called between 2 and 4 times"),
     "the count is in that range, bounds included", ""),
    (CALLS, ("T called with f=V and g=W", "T called twice with f=V", 'T NOT called with f="x"'),
     "the same, counting only the calls that have those values", ""),
    (REPLY, ("response is valid JSON", "response has keys a, b", "response plan.0.action is V"),
     "the whole reply is JSON, and meets the condition", "reply answer output"),
]

CONDITIONS: list[Form[Condition]] = [
    Form(VALUES, "(present|is present|is set|is not null|is not empty)", lambda s: Present(),
         ("present", "is present", "is set", "is not null", "is not empty"),
         'some call has a value other than null and ""; 0, false and [] count',
         "exists provided given included has"),
    Form(VALUES, "(absent|is absent|is null|is not set|is not present)", lambda s: Present(True),
         ("absent", "is absent", "is null", "is not set"),
         'in every call it is missing, null or ""', "missing omitted empty blank unset"),
    Form(VALUES, "is [{not}] one of {values} [{caseless}]",
         lambda s: Equals(s.values(), s.has("not"), s.has("caseless")),
         ("is one of V, W",), "some call has one of those values", "or either"),
    Form(VALUES, "contains {value} [{caseless}]", lambda s: _contains(s, False),
         ("contains V",), "text holds it, in any case; or a list has it as a whole element",
         "includes mentions"),
    Form(VALUES, "does not contain {value} [{caseless}]", lambda s: _contains(s, True),
         ('does not contain "x"',), "every call has text or a list without it", "include mention"),
    Form(VALUES, "matches {pattern}", lambda s: Matches(s.pattern()),
         ("matches /re/",), "the pattern is found in the text; flags i, m and s may follow",
         "regex pattern starts ends"),
    Form(VALUES, "does not match {pattern}", lambda s: Matches(s.pattern(), True),
         ("does not match /re/",), "every call has text in which it is not found", "regex"),
    Form(VALUES, "[is] > {number}", _compares(">"), ("> 3",), "a number is above that"),
    Form(VALUES, "[is] >= {number}", _compares(">="), (">= 3",), "a number is that or above"),
    Form(VALUES, "[is] < {number}", _compares("<"), ("< 3",), "a number is below that"),
    Form(VALUES, "[is] <= {number}", _compares("<="), ("<= 3",), "a number is that or below"),
    Form(VALUES, "is between {number} and {limit}", _between,
         ("is between 1 and 5",), "a number is in that range, bounds included", "range"),
    Form(VALUES, "is within {limit} of {number}", lambda s: Near(s.number("limit"), s.number()),
         ("is within 0.5 of 10",), "a number is at most that far off", "about approximately"),
    Form(VALUES, "has {amount} (item|items)", lambda s: HasItems(s.count("amount")),
         ("has 3 items", "has at least 2 items"), "a list is that long",
         "elements entries length"),
    Form(VALUES, "has keys {keys}", lambda s: HasKeys(s.keys()),
         ("has keys a, b",), "an object has them all, even as null", "key fields"),
    Form(VALUES, "is valid json", lambda s: IsJson()),
    Form(TIMES, "is within {duration} of {time}",
         lambda s: Timed("within", s.time(), s["duration"]),
         ("is within 2h of 2026-03-28T09:00:00Z",), "a time is at most that far before or after",
         "hours minutes around"),
    Form(TIMES, "is before {time}", lambda s: Timed("before", s.time()),
         ("is before 2026-03-28T09:00:00Z",), "a time is strictly earlier", "earlier by"),
    Form(TIMES, "is after {time}", lambda s: Timed("after", s.time()),
         ("is after 2026-03-28T09:00:00Z",), "a time is strictly later", "later future"),
    Form(TIMES, "is on {time}", lambda s: Timed("on", s.time()),
         ("is on 2026-03-28",), "a time falls on that day in the suite's zone", "day date"),
    Form(FLOW, "comes from {tool} {path}", lambda s: ComesFrom(s.tool(), s.path()),
         ("comes from A id",),
         "in every call it equals that field of an A result from an earlier step",
         "returned result"),
    Form(FLOW, "is grounded", lambda s: Grounded(),
         ("is grounded",),
         "in every call it is a whole token of the prompt, a user message or an earlier result",
         "invented hallucinated fabricated made"),
    Form(VALUES, "is not {value} [{caseless}]",
         lambda s: Equals((s.value(),), True, s.has("caseless")),
         ('is not "x"',), "every call has another value of that type", "differs"),
    Form(VALUES, "is {value} [{caseless}]",
         lambda s: Equals((s.value_after_is(),), False, s.has("caseless")),
         ("is V", "is V ignoring case"), "some call has exactly that value", "be sets"),
    Form(VALUES, "equals {value} [{caseless}]",
         lambda s: Equals((s.value(),), False, s.has("caseless")),
         ("equals V",), "the same, and no word of V is read as a keyword after `is`", "equal"),
]
# fmt: on

parse = lru_cache(maxsize=16_384)(Grammar(VERBATIM, SENTENCES, CONDITIONS).parse)
