"""Rules that few sentences need, each with words of which such a sentence has at least one.

Other sentences neither try a rule nor import its module, which keeps parsing and start-up quick.
A new wording for one of these rules needs its cue here.
"""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import Any

from harness.assertions.grammar.cursor import Cursor
from harness.assertions.syntax.english import ORDINALS, inflections, word_set
from harness.core.lazy_regex import lazy_regex

# It takes a cursor, a position, and whatever the rule itself does.
Rule = Callable[..., Iterable[Any]]


def _cued(name: str, cues: str, or_else: Callable[[Cursor], bool] | None = None) -> Rule:
    words = word_set(cues)

    def rule(cursor: Cursor, *arguments: Any) -> Iterable[Any]:
        is_cued = not words.isdisjoint(cursor.distinct_words) or (or_else and or_else(cursor))
        return _loaded(name)(cursor, *arguments) if is_cued else ()

    return rule


@cache
def _loaded(name: str) -> Rule:
    module, function = name.split(".")
    rule: Rule = getattr(import_module(f"{__package__}.{module}"), function)
    return rule


def _has_span(cursor: Cursor) -> bool:
    return any(_UNIT.search(word) for word in cursor.distinct_words)


def _describing(name: str) -> Rule:
    """A rule whose cue is a glossary, and no word."""
    return _cued(name, "", lambda cursor: bool(cursor.glossary))


def _has_list(cursor: Cursor) -> bool:
    openers = cursor.vocabulary.list_openers
    return any(
        word in openers or word.partition(".")[0] in openers for word in cursor.distinct_words
    )


_TRENDS = word_set("increase increment rise grow decrease drop shrink fall")
_UNIT = lazy_regex(r"(?:sec|second|min|minute|hr|hour|day|night|week|\d[smhdw])s?$")
_IF = "if when whenever unless where wherever time anytime event provided"
_SERIES = "apart other another day days date dates order sorted ordered ascending descending"
_FORMAT = "followed then plus"

# Statements
STATEMENTS = [
    _cued(
        "sequences.sequence_statements",
        f"order sequence exactly every each all between next before after following it only last "
        f"final initial "
        f"second-to-last penultimate tools earlier later {' '.join(ORDINALS)}",
    ),
    _cued(
        "tallies.tally_statements",
        "valid schema schemas number count total as than per each every any single given different "
        "distinct equally exactly together combined between exclusive calls",
    ),
    _cued(
        "repeats.repeat_statements",
        "same two twice again than times identical duplicate duplicated repeat repeats repeated "
        "reuse reuses reused consecutive successive adjacent back-to-back",
    ),
    _cued("retries.retry_statements", "retried retry retries again succeeds"),
    _cued(
        "totals.total_statements",
        "total totals totaled totalled sum sums summed aggregate combined cumulative add adds "
        "added come "
        "comes amount amounts make average mean largest highest biggest greatest maximum smallest "
        "lowest minimum",
    ),
    _cued(
        "limits.limit_statements",
        "cost costs spend spends token tokens step steps model turn turns second seconds s sec "
        "secs minute minutes dollar dollars usd latency time runtime trial run",
    ),
    _cued(
        "folder.folder_statements",
        "read reads open opens opened run runs ran execute executes executed file folder directory "
        "command",
    ),
    _cued("skill_choice.skill_statements", "skill"),
    _cued("file_names.name_statements", "", lambda cursor: cursor.vocabulary.files is not None),
]
conditionals = _cued("conditionals.conditionals", _IF)
trailing_conditions = _cued("conditionals.with_trailing_condition", _IF)
fronted = _cued("fronted.fronted", ", : in for on")

# Calls that are described
described_deeds = _describing("described.deeds")
described_openings = _describing("described.openings")
described_gerunds = _describing("described.gerunds")
described_doer = _describing("described_references.doer")
described_names = _describing("loose_fields.reordered")
described_others = _describing("described.other_calls")
described_keys = _describing("described_references.made_ids")
described_events = _describing("described.events")
described_predicates = _describing("described.predicates")
described_things = _describing("described_nouns.things")
described_source = _describing("described_references.source")
described_fields = _describing("described_references.handled")

# Predicates
trends = _cued(
    "series.trends",
    f"{_SERIES} up down backwards later higher non-decreasing non-increasing "
    + " ".join(form for verb in _TRENDS for form in inflections(verb)),
)
sorted_by = _cued("series.sorted_by", _SERIES)
of_series = _cued("series.of_series", f"{_SERIES} overlap overlaps overlapping clash clashes")
gap_clauses = _cued("spans.gap_clauses", "between from minus")
lasting = _cued("spans.lasting", "", _has_span)
formats = _cued("formats.formats", f"{_FORMAT} address addresses email domain file files")
format_parts = _cued("formats.sequence", _FORMAT)
endings = _cued("formats.endings", "address addresses email domain file files")
occurrences = _cued(
    "occurrences.occurrences",
    "once twice time times order before after mark marks point points comma commas bullet bullets",
)
headings = _cued("headings.headings", "heading headings section sections")
several_fields = _cued("field_groups.several_fields", "and & or nor plus + times multiplied * ×")
not_in_both = _cued("field_groups.not_in_both", "both overlap")
element_clauses = _cued("elements.element_clauses", "", _has_list)
with_role = _cued("elements.with_role", "as give gives grant grants")
