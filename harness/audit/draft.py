"""`harness draft`: what a case's good runs have in common, less what the case says already."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations

from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    NONE,
    SOME,
    Clause,
    Compared,
    Contains,
    Count,
    Equals,
    Predicate,
    Reference,
    Timed,
)
from harness.assertions.syntax.logic import conjuncts
from harness.assertions.syntax.nodes import Assertion, Calls
from harness.assertions.syntax.values import Value
from harness.audit.examples import RunExamples, asking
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
    assertions = trials.grader.assertions(case).values()
    said = {claim for assertion in assertions for claim in _claims(assertion)}
    proposed = trials.grader.assertions(asking(case, proposals))
    claims = {proposal: set(_claims(assertion)) for proposal, assertion in proposed.items()}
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
        return bool(assertion.calls.tools) or assertion.times == NONE
    return not isinstance(assertion, nodes.AllValid | nodes.Limit)


def _claims(assertion: Assertion) -> Iterator[tuple[object, ...]]:
    """What a sentence asserts, whatever its wording."""
    match assertion:
        case nodes.AllOf(parts):
            yield from (claim for part in parts for claim in _claims(part))
        case nodes.Called(Calls((tool,), where, None, False, None, None), times) if times.least:
            claims = frozenset(_predicate_claims(tool, where))
            yield "count", tool, SOME
            yield from claims
            if not where:
                yield "count", tool, times
            elif times.least > 1:
                yield "count", tool, times, claims
        case nodes.Fields(Calls((tool,)) as calls, predicate, quantifier, True):
            yield "count", tool, SOME
            for claim in _predicate_claims(tool, predicate):
                yield claim
                if quantifier == "every" and calls == Calls((tool,)):
                    yield "every", *claim
        case nodes.InOrder(chain):
            tools = [one.tools[0] for one in chain if len(one.tools) == 1]
            yield from (("count", tool, SOME) for tool in tools)
            yield from (("before", *pair) for pair in combinations(tools, 2))
        case nodes.Exactly(group):
            names = [one.tools[0] for one in group]
            yield "only", frozenset(names)
            for name, calls in zip(names, group, strict=True):
                yield "count", name, Count(names.count(name), names.count(name))
                yield from _claims(nodes.Called(calls, SOME))
        case nodes.Only(allowed):
            yield "only", frozenset(allowed)
        case _:
            yield "sentence", repr(assertion)


def _predicate_claims(tool: str, predicate: Predicate | None) -> Iterator[tuple[object, ...]]:
    for part in conjuncts(predicate) if predicate else ():
        match part:
            case Clause(path, Equals((value,)), False):
                yield _pinned(tool, path, value)
            case Clause(path, Contains(Value() as value, "anywhere"), False):
                yield _pinned(tool, (*path, "*"), value)
            # Whoever wrote a window chose its width, and knows better than a few runs.
            case Clause(path, Timed("within" | "on" | "at"), False):
                yield "time", tool, path
            case Clause(path, Compared(Reference(source, _, "result" | "named"), None), False):
                yield "flow", tool, path, source
                yield "before", source, tool
            case _:
                yield "clause", tool, repr(part)


def _pinned(tool: str, path: FieldPath, value: Value) -> tuple[object, ...]:
    return "value", tool, path, value.data if isinstance(value.data, Decimal) else value.shown
