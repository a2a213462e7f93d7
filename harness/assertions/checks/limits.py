"""Checks on what a trial used."""

from decimal import Decimal

from harness.assertions.checks.trace_view import CannotGradeError, CheckResult, TraceView
from harness.assertions.syntax.nodes import Limit
from harness.core.trace import Reply, ToolAnswer, Usage


def limit(assertion: Limit, view: TraceView) -> CheckResult:
    """Check the cost, the tokens, the steps, the turns or the time."""
    measure, bounds = assertion
    used = Decimal(str(round(_used(measure, view), 9))).normalize()
    evidence = f"the trial took {used:,f} {measure}"
    if bounds.allows(used):
        return CheckResult("pass", evidence, "other")
    return CheckResult("fail", f"{evidence}, expected {bounds}", "other")


def _used(measure: str, view: TraceView) -> float:
    exchanges = view.exchanges[view.turn - 1 : view.turn] if view.turn else view.exchanges
    replies = [one for exchange in exchanges for one in exchange if isinstance(one, Reply)]
    if not replies:
        raise CannotGradeError(f"the trial has no transcript to count {measure} in.")
    if measure == "turns":
        return len(exchanges)
    if measure == "steps":
        # A user's own agent shows only its closing replies; its calls tell the steps before.
        asked = {request.id for reply in replies for request in reply.calls}
        answers = (one for exchange in exchanges for one in exchange if isinstance(one, ToolAnswer))
        return len(replies) + len({one.call.step for one in answers if one.id not in asked})
    if measure == "seconds":
        if any(reply.seconds is None for reply in replies):
            raise CannotGradeError("the transcript does not say how long each reply took.")
        return sum(reply.seconds or 0 for reply in replies)
    if (usage := Usage.total([reply.usage for reply in replies])) is None:
        raise CannotGradeError("the transcript does not count the tokens of each reply.")
    if measure != "dollars":
        sent = 0 if measure == "output tokens" else usage.all_input_tokens
        return sent + (0 if measure == "input tokens" else usage.output_tokens)
    if view.price is None:
        raise CannotGradeError("the model's price is not known. Give it one in pyproject.toml.")
    return sum(view.price.cost(reply.usage) for reply in replies if reply.usage)
