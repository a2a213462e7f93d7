"""From one trial's trace and verdicts to its result."""

from harness.assertions.grader import Grader
from harness.core.results import TrialResult, Verdict, trial_status
from harness.core.spending import Price
from harness.core.suite import Suite
from harness.core.trace import Ending, Trace, Usage
from harness.results.discovery import StoredTrial
from harness.results.missing_mocks import (
    doubt_made_up_answers,
    doubt_untested_pass,
    excuse_missing_mocks,
)
from harness.results.spending import marked_reused
from harness.storage.outputs import CALLS, NEVER_RAN, RESPONSE


def trial_result(
    trial: StoredTrial,
    trace: Trace,
    price: Price | None,
    verdicts: list[Verdict],
    suite: Suite,
    grader: Grader,
) -> TrialResult:
    """The trial's status, with the reason for it and what it cost."""
    has_only_files = bool(verdicts) and trace.ending is NEVER_RAN
    ending, replies = Ending() if has_only_files else trace.ending, trace.replies
    is_error = ending.outcome == "error"
    if has_only_files:
        lack = f"the trial's folder has files, but no {CALLS} and no {RESPONSE}"
        verdicts = [
            one if one.judged else Verdict(text=one.text, status="error", evidence=lack)
            for one in verdicts
        ]
    usages = [reply.usage for reply in replies]
    # A transcript with no reply in it shows that nothing was paid for.
    usage = Usage() if price and trace.messages and not replies else Usage.total(usages)
    seconds = [reply.seconds for reply in replies if reply.seconds is not None]
    result = TrialResult(
        model=trial.id.label,
        case=trial.case.name,
        sample=trial.id.sample,
        status="fail" if ending.outcome == "failed" else trial_status(verdicts),
        verdicts=verdicts,
        reason=ending.reason or (None if verdicts else "the case has nothing to check"),
        notes=[] if is_error else [f"A planted fault never fired: {f}" for f in trace.unfired],
        invalid_calls=sum(call.invalid for call in trace.calls),
        usage=usage,
        seconds=round(sum(seconds), 4) if seconds else None,
        cost_usd=sum(price.cost(part) for part in usages if part) if price and usage else None,
        folder=trial.folders[0] if trial.folders else None,
    )
    result = marked_reused(result, trace.reused_from)
    if any(tool.server for tool in suite.tools_for(trial.case) or ()):
        result = doubt_made_up_answers(
            result, trace, grader.assertions(trial.case), suite, trial.case
        )
    lacks_answer = any(
        call.made_up == "no_recording" or (call.effects and call.effects.missing)
        for call in trace.calls
    )
    if result.status == "error" or (result.status == "pass" and not lacks_answer):
        return result
    review = excuse_missing_mocks if result.status == "fail" else doubt_untested_pass
    return review(result, trace, grader.assertions(trial.case), suite, trial.case)
