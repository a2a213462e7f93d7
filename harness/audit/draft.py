"""`harness draft`: what a case's good runs have in common, less what the case says already."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import combinations

from harness.assertions.checks.times import instant
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import Clause, ComesFrom, Contains, Count, Equals, Timed
from harness.assertions.syntax.forms import parse
from harness.assertions.syntax.nodes import Assertion, InvalidAssertionError
from harness.assertions.syntax.values import Value
from harness.audit.examples import RunExamples
from harness.audit.fields import FieldFinder
from harness.audit.findings import Draft
from harness.audit.proposer import SentenceProposer
from harness.core.errors import HarnessError
from harness.core.suite import find_case
from harness.core.text import display_path, plural
from harness.jsondata.paths import FieldPath

ENOUGH_RUNS = 5


def draft(trials: RunExamples, word: str, *, has_named_models: bool) -> Draft:
    """Propose new sentences for the case whose id or name is `word`."""
    case = find_case(trials.cases, word, display_path(trials.run.folder))
    unasked = trials.unasked(case)
    good = trials.good(case, unasked)
    passed = [trial for example in good for trial in example.trials]
    if not good:
        raise HarnessError(
            f"no trial of {case.name} passes, so there is nothing to draft from.",
            where=trials.run.folder,
            mend="See why with `harness show`, and run the case on a model that gets it right.",
        )
    fields = FieldFinder(trials.suite.tools_for(case))
    proposals = SentenceProposer(trials, case, good, fields).everything()
    assertions = []
    for sentence in case.expectations:
        with suppress(InvalidAssertionError):
            assertions.append(parse(sentence))
    said = {claim for assertion in assertions for claim in _claims(assertion)}
    claims = {proposal: set(_claims(parse(proposal))) for proposal in proposals}
    already = [proposal for proposal in proposals if claims[proposal] <= said]
    sentences = []
    for proposal in proposals:
        if not claims[proposal] <= said:
            sentences.append(proposal)
            said |= claims[proposal]

    models = trials.columns(trial.id.label for trial in passed)
    notes = [note for note in [trials.origin.note] if note]
    if len(passed) < ENOUGH_RUNS:
        notes.append(
            f"This rests on only {plural(len(passed), 'run')}, so a sentence may hold by chance. "
            f"Run the case with --samples {ENOUGH_RUNS} or more."
        )
    if not (has_named_models or any(map(_tells_good_from_bad, assertions))):
        notes.append(
            "The case says too little to tell good runs from bad ones. "
            "Read them with `harness show`, and say whose are good with --models."
        )
    if unasked:
        notes.append(f"{plural(len(unasked), 'sentence')} of the case could not be asked here.")
    if case.now is None and any(claim[0] == "time" for one in sentences for claim in claims[one]):
        notes.append("Times are fixed dates. If they follow from the day of the run, set `now`.")
    return Draft(
        case=case.name,
        file=display_path(trials.suite.path) if trials.suite.path else None,
        models=models,
        trials=len(trials.by_case[case.name]),
        good_trials=len(passed),
        sentences=sentences,
        already=already,
        notes=notes,
    )


def _tells_good_from_bad(assertion: Assertion) -> bool:
    """False for the placeholders that let a new case run: a cap on calls, or their validity."""
    if isinstance(assertion, nodes.Called):
        return bool(assertion.tools) or assertion.times == nodes.NONE
    return not isinstance(assertion, nodes.AllValid)


def _claims(assertion: Assertion) -> Iterator[tuple[object, ...]]:
    """What a sentence asserts, whatever its wording."""
    match assertion:
        case nodes.Called((tool,), times, arguments) if times.least:
            yield "count", tool, nodes.SOME
            if not arguments:
                yield "count", tool, times
            for path, value in arguments:
                yield _pinned(tool, path, value)
            if arguments and times.least > 1:
                yield "count", tool, times, frozenset(_pinned(tool, *one) for one in arguments)
        case nodes.Fields(tool, clauses, which):
            yield "count", tool, nodes.SOME
            claims = [claim for clause in clauses for claim in _clause_claims(tool, clause)]
            yield from claims
            yield from (("every", *claim) for claim in claims if which == "every")
        case nodes.Before(tools) | nodes.InOrder(tools):
            yield from (("count", tool, nodes.SOME) for tool in tools)
            yield from (("before", *pair) for pair in combinations(tools, 2))
        case nodes.Exactly(calls):
            names = [call.tool for call in calls]
            yield "only", frozenset(names)
            for tool, arguments in calls:
                yield "count", tool, Count(names.count(tool), names.count(tool))
                yield from _claims(nodes.Called((tool,), nodes.SOME, arguments))
        case nodes.Only(tools):
            yield "only", frozenset(tools)
        case _:
            yield "sentence", str(assertion)


def _clause_claims(tool: str, clause: Clause) -> Iterator[tuple[object, ...]]:
    match clause.condition:
        case Equals((value,), False):
            yield _pinned(tool, clause.path, value)
        case Contains(Value() as value, False):
            yield _pinned(tool, (*clause.path, "*"), value)
        # Whoever wrote a window chose its width, and knows better than a few runs.
        case Timed("within" | "on"):
            yield "time", tool, clause.path
        case ComesFrom(source):
            yield "flow", tool, clause.path, source
            yield "before", source, tool
        case _:
            yield "clause", tool, str(clause)


def _pinned(tool: str, path: FieldPath, value: Value) -> tuple[object, ...]:
    if value.texts and instant(value.texts[0], "UTC"):
        return "time", tool, path
    return "value", tool, path, value.data if isinstance(value.data, Decimal) else value.shown
