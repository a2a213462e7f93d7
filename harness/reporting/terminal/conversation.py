"""What `harness show RUN CASE` prints: each conversation, with each verdict beside its call."""

from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console

from harness.analysis.summary import unexplained
from harness.core.files import to_json
from harness.core.results import Summary, TrialResult, Verdict
from harness.core.suite import Case
from harness.core.text import plural
from harness.core.trace import Message, Reply, ToolAnswer, ToolCall, Trace, UserMessage
from harness.reporting import wording
from harness.reporting.terminal.page import COLOURS, Page, clipped, mark, one_line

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
    """Samples of one model that went the same way are shown once."""
    page = Page(console)
    page.heading(one_line(wording.case_title(summary, trials[0].case)))
    if case and case.expected_output:
        page.say((clipped(f"Expected: {case.expected_output}", _LONGEST_VALUE), "dim"))
    alike: dict[tuple[Any, ...], list[TrialResult]] = {}
    for trial in trials:
        faults = [(v.text, v.evidence) for v in trial.verdicts if v.status != "pass"]
        alike.setdefault((trial.model, trial.status, trial.reason, *faults), []).append(trial)
    is_sampled = any(trial.sample > 1 for trial in summary.trials)
    for first, *others in alike.values():
        title = wording.column_title(first.model, summary.columns.get(first.model))
        _add_heading(page, first, title + (f", sample {first.sample}" if is_sampled else ""))
        _add_trial(page, first, trace_of(first), case)
        if others:
            numbers = wording.listed([str(trial.sample) for trial in others], most=12)
            samples = "Samples" if len(others) > 1 else "Sample"
            page.say((f"{samples} {numbers} ended alike (--sample N shows one).", "dim"))
    page.print()


def _add_heading(page: Page, trial: TrialResult, title: str) -> None:
    figures = []
    if trial.usage:
        figures.append(plural(trial.usage.all_input_tokens + trial.usage.output_tokens, "token"))
    if trial.seconds:
        figures.append(wording.duration(trial.seconds))
    if trial.cost_usd is not None:
        figures.append(wording.money(trial.cost_usd))
    page.gap()
    page.rule()
    page.say(
        (f"{one_line(title)}: ", "bold"),
        (trial.status, f"bold {COLOURS[trial.status]}"),
        (f" ({', '.join(figures)})" if figures else "", "dim"),
    )
    page.gap()


def _add_trial(page: Page, trial: TrialResult, trace: Trace, case: Case | None) -> None:
    beside: dict[int | None, list[Verdict]] = {}
    for verdict in trial.verdicts:
        beside.setdefault(verdict.call, []).append(verdict)
    index = 0
    for event in _events(trace, case):
        if isinstance(event, ToolCall):
            _add_call(page, event)
            for verdict in beside.pop(index, []):
                _add_verdict(page, verdict, _MARGIN)
            index += 1
        elif event.text.strip():
            speaker = "user" if isinstance(event, UserMessage) else "model"
            text = clipped(event.text.strip(), _LONGEST_TEXT, _MOST_TEXT_LINES)
            page.say(text, lead=(speaker.ljust(_MARGIN), "bold blue"))
    page.gap()
    for verdict in (verdict for verdicts in beside.values() for verdict in verdicts):
        _add_verdict(page, verdict, 0)
    if reason := unexplained(trial):
        page.say(clipped(reason, _LONGEST_VALUE), lead=mark(trial.status))
    notes = list(trial.notes)
    if trace.ending.outcome == "error" and trial.status != "error":
        notes.append(f"these are saved grades; the files now say: {trace.ending.reason}")
    page.notes(notes)


def _events(trace: Trace, case: Case | None) -> Iterator[UserMessage | Reply | ToolCall]:
    """Calls come from the log, since that is what was graded; the transcript only places them."""
    messages: list[Message] = trace.messages
    if not messages and case:
        yield UserMessage(text=case.prompt)
    calls = iter(trace.calls)
    for message in messages:
        if not isinstance(message, ToolAnswer):
            yield message
        elif call := next(calls, None):
            yield call
    yield from calls
    if trace.response and not any(reply.text for reply in trace.replies):
        yield Reply(text=trace.response)


def _add_call(page: Page, call: ToolCall) -> None:
    name = (one_line(call.tool), "bold"), (" (invalid)" if call.invalid else "", "red")
    page.say(*name, lead=("call".ljust(_MARGIN), "bold cyan"))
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
    if verdict.status != "pass" or verdict.judged:
        evidence = clipped(verdict.evidence, _LONGEST_VALUE)
        page.say((evidence, COLOURS[verdict.status]), indent=indent + 2)
