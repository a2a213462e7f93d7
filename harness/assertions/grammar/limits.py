"""Limits on what a trial uses: `costs under $0.05`, `takes at most 4 steps`."""

from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.moods import moods
from harness.assertions.grammar.order import AGENT, TRIAL
from harness.assertions.grammar.quantities import bounded_by
from harness.assertions.syntax.conditions import Range
from harness.assertions.syntax.nodes import Assertion, Calls, Limit

_TRIAL = f"{AGENT}|{TRIAL}|it"
_UNITS = Phrases(
    {
        "[total] token~": ("tokens", 1),
        "(input|prompt) token~": ("input tokens", 1),
        "(output|completion) token~": ("output tokens", 1),
        "step~|model (request~|call~)": ("steps", 1),
        "turn~": ("turns", 1),
        "second~|s|sec~": ("seconds", 1),
        "minute~": ("seconds", 60),
        "dollar~|usd": ("dollars", 1),
    }
)
_MEASURES = Phrases(
    {
        "cost": "dollars",
        "tokens [used]|token (usage|count)|number of tokens": "tokens",
        "input tokens": "input tokens",
        "output tokens": "output tokens",
        "steps|step count|number of steps": "steps",
        "turns|number of turns": "turns",
        "latency|run time|runtime|seconds": "seconds",
    }
)
_USES = (
    "use~|take~|need~|spend~|consume~|last~|cost~|(finish~|complete~|respond~|answer~|run~"
    "|done|end~) [in]"
)


def limit_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """With the trial or the measure as the subject, or with neither."""
    subject = at if topic else cursor.skip(at, _TRIAL)
    for mood, verb in moods(cursor, subject):
        start = cursor.skip(verb, _USES)
        if start > verb or at == verb == 0 or subject > at:
            for bounds, middle in bounded_by(cursor, start, mood, None):
                yield from _measured(cursor, middle, bounds, "")
    picked = cursor.pick(cursor.skip(at, f"[the|({_TRIAL}) ['s]] [total]"), _MEASURES)
    if picked and not topic:
        for mood, verb in moods(cursor, cursor.skip(picked[1], f"of ({_TRIAL})")):
            for bounds, middle in bounded_by(cursor, verb, mood, None):
                yield Limit(picked[0], bounds), middle
                yield from _measured(cursor, middle, bounds, picked[0])


def _measured(cursor: Cursor, at: int, bounds: Range, measure: str) -> Parses[Assertion]:
    if cursor.words[at - 1].startswith("$") and not measure:
        yield Limit("dollars", bounds), cursor.skip(at, "in total")
    elif picked := cursor.pick(at, _UNITS):
        (unit, factor), end = picked
        if bounds.is_exact and (after := cursor.take(end, "or (fewer|less)")):
            bounds, end = Range(None, bounds.high), after
        if measure in ("", unit):
            yield Limit(unit, bounds.scaled(factor)), cursor.skip(end, "in total|total")
