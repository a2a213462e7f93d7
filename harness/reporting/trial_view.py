"""A trial laid out for display, in the terminal and in the HTML report."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from harness.core.folder import File
from harness.core.results import TrialResult, Verdict
from harness.core.suite import Case
from harness.core.text import clip, plural
from harness.core.trace import Reply, ToolAnswer, ToolCall, Trace, UserMessage
from harness.reporting import wording
from harness.results.summary import unexplained

_MOST_FILES = 20
_LONGEST_TEXT = 4000


@dataclass(frozen=True, slots=True)
class WrittenFile:
    """A file that a trial made, changed or removed. With no `change`, a count of those left out."""

    path: str
    change: str = ""
    content: str = ""

    @property
    def text(self) -> str:
        """A line that names the file, and then its content."""
        title = f"{self.path} ({self.change})" if self.change else self.path
        return f"{title}\n{self.content}" if self.content else title


@dataclass(frozen=True, slots=True)
class GradedCall:
    """A tool call with the verdicts that point at it."""

    call: ToolCall
    verdicts: list[Verdict]
    # Paths into its parameters, to the values that failed an assertion.
    wrong: list[str]


TrialEvent = UserMessage | Reply | GradedCall | WrittenFile


@dataclass(frozen=True, slots=True)
class TrialView:
    """A trial's messages and calls in order, and what is shown around them."""

    events: list[TrialEvent]
    # Those that are about no one call.
    verdicts: list[Verdict]
    reason: str | None
    notes: list[str]
    # Tokens, time and cost, as far as they are known.
    spent: list[str]


def view_trial(trial: TrialResult, trace: Trace, case: Case | None) -> TrialView:
    """Merge a trial's grades into its trace, with each verdict beside its call."""
    calls, others = [GradedCall(call, [], []) for call in trace.calls], []
    for verdict in trial.verdicts:
        if verdict.call is not None and 0 <= verdict.call < len(calls):
            calls[verdict.call].verdicts.append(verdict)
        else:
            others.append(verdict)
    for index, path in _wrong_values(trial.verdicts):
        if path and 0 <= index < len(calls):
            calls[index].wrong.append(path)
    notes = list(trial.notes)
    if trace.ending.outcome == "error" and trial.status != "error":
        notes.append(f"These are saved grades. The files now say: {trace.ending.reason}")
    events = [*_events(trace, iter(calls), case), *_written_files(trace)]
    return TrialView(events, others, unexplained(trial), notes, _spent(trial))


def _wrong_values(verdicts: list[Verdict]) -> Iterator[tuple[int, str]]:
    passed = [set(verdict.marks or ()) for verdict in verdicts if verdict.status == "pass"]
    for verdict in verdicts:
        # Where a call is missing or invalid, the values that the sentence names are not at fault.
        if verdict.status != "fail" or verdict.pattern == "missing_call":
            continue
        if verdict.pattern == "invalid_call":
            yield from verdict.marks or ()
        elif verdict.call is not None:
            marks = verdict.marks or [(verdict.call, verdict.field or "")]
            # Several values that another sentence asks for together: this one's call is missing.
            if len(marks) == 1 or set(marks) not in passed:
                yield from marks


def telling_evidence(verdict: Verdict) -> str:
    """The evidence worth showing: none for a pass, unless a judge gave it."""
    if verdict.reading:
        return f"{verdict.evidence} ({wording.read_as(verdict.reading)})"
    return verdict.evidence if verdict.status != "pass" or verdict.judged else ""


def _events(trace: Trace, calls: Iterator[GradedCall], case: Case | None) -> Iterator[TrialEvent]:
    """Calls come from the log, since that is what was graded; the transcript only places them."""
    if case and not trace.messages:
        yield UserMessage(text=case.prompt)
    for message in trace.messages:
        if isinstance(message, ToolAnswer):
            yield from islice(calls, len(message.logged))
        elif message.text.strip():
            yield message
    yield from calls
    if trace.response and not any(reply.text for reply in trace.replies):
        yield Reply(text=trace.response)


def _spent(trial: TrialResult) -> list[str]:
    figures = [wording.duration(trial.seconds or None), wording.money(trial.cost_usd)]
    if usage := trial.usage:
        figures.insert(0, f"{wording.tokens(usage.all_tokens)} tokens")
    return [figure for figure in figures if figure != wording.UNKNOWN]


def _written_files(trace: Trace) -> list[WrittenFile]:
    """What changed in the working folder of a trial that had built-in tools."""
    if not (trace.folder and trace.folder.is_recorded):
        return []
    before, changes = trace.folder.before, list(trace.folder.changes.items())
    shown = [_describe(path, file, path in before) for path, file in changes[:_MOST_FILES]]
    if rest := len(changes) - len(shown):
        shown.append(WrittenFile(f"… and {plural(rest, 'more file')}"))
    return shown


def _describe(path: str, file: File | None, existed: bool) -> WrittenFile:
    if file is None:
        return WrittenFile(path, "removed")
    change = "changed" if existed else "new"
    if file.text is not None:
        return WrittenFile(path, change, clip(file.text, _LONGEST_TEXT))
    if file.has_content:
        return WrittenFile(path, f"{change}, binary, {plural(len(file.data), 'byte')}")
    kind = f"a link to {file.link}" if file.link else "an empty folder"
    return WrittenFile(path, f"{change}, {kind}")
