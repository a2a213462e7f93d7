"""The check for each kind of assertion, and for `and`, `or` and `if`."""

from collections.abc import Callable
from typing import Any

from harness.assertions.checks import calls, documents, fields, limits, order, selection
from harness.assertions.checks.trace_view import CannotGradeError, CheckResult, TraceView
from harness.assertions.syntax import nodes, reading
from harness.assertions.syntax.logic import negation


def check(assertion: nodes.Assertion, view: TraceView) -> CheckResult:
    """Raises CannotGradeError where the trial lacks what the assertion needs."""
    if type(assertion) in _CHECKS:
        return _CHECKS[type(assertion)](assertion, view)
    from harness.assertions.checks import actions, folder

    return (actions.CHECKS | folder.CHECKS)[type(assertion)](assertion, view)


def _joined(assertion: nodes.AllOf | nodes.AnyOf, view: TraceView) -> CheckResult:
    """One part may decide it, even where another can't be graded."""
    decisive = "fail" if isinstance(assertion, nodes.AllOf) else "pass"
    results, errors = [], []
    for part in assertion.parts:
        try:
            results.append(check(part, view))
        except CannotGradeError as error:
            errors.append(error)
    deciding = [result for result in results if result.status == decisive]
    if errors and not deciding:
        raise errors[0]
    shown = deciding[:1] or results
    evidence = "; ".join(dict.fromkeys(result.evidence for result in shown))
    marks = dict.fromkeys(mark for result in shown for mark in result.marks)
    return shown[0]._replace(evidence=evidence, marks=tuple(marks))


def _if(assertion: nodes.If, view: TraceView) -> CheckResult:
    condition, then = assertion
    if isinstance(condition, nodes.Called):
        least, most = condition.times
        may_hold = len(selection.possible(condition.calls, view)) >= least and (
            most is None or len(selection.certain(condition.calls, view)) <= most
        )
    else:
        denied = condition._replace(predicate=negation(condition.predicate))
        may_hold = check(denied, view).status == "fail"
    if not may_hold:
        return CheckResult("pass", f"it is not so that {reading.explain(condition)}", "other")
    return check(then, view)


_CHECKS: dict[type, Callable[[Any, TraceView], CheckResult]] = {
    nodes.Called: calls.called,
    nodes.Balanced: calls.balanced,
    nodes.Covered: calls.covered,
    nodes.Only: calls.only,
    nodes.Exactly: calls.exactly,
    nodes.AllValid: calls.all_valid,
    nodes.InOrder: order.in_order,
    nodes.Paired: order.paired,
    nodes.Parallel: order.parallel,
    nodes.Placed: order.placed,
    nodes.Fields: fields.fields,
    nodes.Total: fields.total,
    nodes.Document: documents.document,
    nodes.Limit: limits.limit,
    nodes.AllOf: _joined,
    nodes.AnyOf: _joined,
    nodes.If: _if,
}
