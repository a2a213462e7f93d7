"""What `harness show RUN CASE` prints: each conversation, with each verdict beside its call."""

from collections.abc import Callable, Hashable

from rich.console import Console

from harness.core.files import to_json
from harness.core.results import Status, Summary, TrialResult, Verdict
from harness.core.suite import Case
from harness.core.text import join_names
from harness.core.trace import ToolCall, Trace, UserMessage
from harness.reporting import wording
from harness.reporting.terminal.page import COLOURS, Page, clipped, mark, one_line
from harness.reporting.trial_view import (
    GradedCall,
    TrialView,
    WrittenFile,
    telling_evidence,
    view_trial,
)
from harness.results import phrases
from harness.results.rates import group_by

_MARGIN = 7
_LONGEST_TEXT = 4000
_MOST_TEXT_LINES = 60
_LONGEST_VALUE = 1000


def print_conversations(
    summary: Summary,
    trials: list[TrialResult],
    trace_of: Callable[[TrialResult], Trace],
    case: Case | None,
    console: Console,
) -> None:
    """Print one case's trials. Samples of one model that ended alike are shown once."""
    page = Page(console)
    page.heading(one_line(wording.case_title(summary, trials[0].case)))
    if case and case.expected_output:
        page.say((clipped(f"Expected: {case.expected_output}", _LONGEST_VALUE), "dim"))
    is_sampled = any(trial.sample > 1 for trial in summary.trials)
    for first, *others in group_by(trials, _likeness).values():
        title = phrases.model_names(summary, first.model)
        title += f", sample {first.sample}" if is_sampled else ""
        _add_trial(page, title, first.status, view_trial(first, trace_of(first), case))
        if others:
            numbers = join_names([str(trial.sample) for trial in others], most=12)
            samples = "Samples" if len(others) > 1 else "Sample"
            page.say((f"{samples} {numbers} ended alike (--sample N shows one).", "dim"))
    page.print()


def _likeness(trial: TrialResult) -> Hashable:
    issues = [(v.text, v.evidence) for v in trial.verdicts if v.status != "pass"]
    return trial.model, trial.status, trial.reason, *issues


def _add_trial(page: Page, title: str, status: Status, view: TrialView) -> None:
    page.gap()
    page.rule()
    spent = f" ({', '.join(view.spent)})" if view.spent else ""
    page.say((f"{one_line(title)}: ", "bold"), (status, f"bold {COLOURS[status]}"), (spent, "dim"))
    page.gap()
    last_step = None
    for event in view.events:
        if isinstance(event, GradedCall):
            call = event.call
            step = (call.turn, call.step) if call.step and not call.via else None
            _add_call(page, call, is_parallel=step is not None and step == last_step)
            last_step = step or last_step
            for verdict in event.verdicts:
                _add_verdict(page, verdict, _MARGIN)
        else:
            speaker = {UserMessage: "user", WrittenFile: "file"}.get(type(event), "model")
            text = clipped(event.text.strip(), _LONGEST_TEXT, _MOST_TEXT_LINES)
            page.say(text, lead=(speaker.ljust(_MARGIN), "bold blue"))
    page.gap()
    for verdict in view.verdicts:
        _add_verdict(page, verdict, 0)
    if view.reason:
        page.say(clipped(view.reason, _LONGEST_VALUE), lead=mark(status))
    page.notes(view.notes)


def _add_call(page: Page, call: ToolCall, is_parallel: bool) -> None:
    name = (one_line(call.tool), "bold"), (" (invalid)" if call.invalid else "", "red")
    made_up = " (answer made up)" if call.made_up else "", "yellow"
    parallel = " (in the same step as the one above)" if is_parallel else "", "dim"
    page.say(*name, made_up, parallel, lead=("call".ljust(_MARGIN), "bold cyan"))
    params = call.params if isinstance(call.params, dict) else {"(not an object)": call.params}
    for key, value in params.items():
        shown = clipped(to_json(value), _LONGEST_VALUE)
        page.say((f"{one_line(key)}: ", "cyan"), shown, indent=_MARGIN + 2)
    if call.is_answered:
        answer = ("error: " if call.error is not None else "") + call.answer
        page.say((clipped(answer, _LONGEST_VALUE), "dim"), indent=_MARGIN, lead=("← ", "dim"))


def _add_verdict(page: Page, verdict: Verdict, indent: int) -> None:
    judged = " (judged)" if verdict.judged else "", "dim"
    page.say(verdict.text, judged, indent=indent, lead=mark(verdict.status))
    if evidence := telling_evidence(verdict):
        page.say((clipped(evidence, _LONGEST_VALUE), COLOURS[verdict.status]), indent=indent + 2)
