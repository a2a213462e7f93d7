"""One trial's verdicts, status and cost."""

from collections.abc import Mapping

from harness.core.results import TrialResult, Verdict, trial_status
from harness.core.settings import Price
from harness.core.trace import Trace, Usage
from harness.grading.grader import Grader
from harness.running.inventory import Slot


def grade_trial(
    grader: Grader,
    slot: Slot,
    trace: Trace,
    price: Price | None,
    judged: Mapping[str, Verdict],
    case_problems: tuple[Verdict, ...],
) -> TrialResult:
    ending = trace.ending
    is_error = ending.outcome == "error"
    verdicts = [] if is_error else [*grader.grade(slot.case, trace, judged), *case_problems]
    replies = trace.replies
    usages = [reply.usage for reply in replies]
    # A transcript with no reply in it shows that nothing was paid for.
    usage = Usage() if price and trace.messages and not replies else Usage.total(usages)
    seconds = [reply.seconds for reply in replies if reply.seconds is not None]
    return TrialResult(
        model=slot.label,
        case=slot.case.name,
        sample=slot.sample,
        status="fail" if ending.outcome == "failed" else trial_status(verdicts),
        verdicts=verdicts,
        reason=ending.reason or (None if verdicts else "the case has nothing to check"),
        notes=[] if is_error else [f"A planted fault never fired: {f}" for f in trace.unfired],
        invalid_calls=sum(call.invalid for call in trace.calls),
        usage=usage,
        seconds=round(sum(seconds), 4) if seconds else None,
        cost_usd=sum(price.cost(part) for part in usages if part) if price and usage else None,
        folder=slot.folders[0] if slot.folders else None,
    )
