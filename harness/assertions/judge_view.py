"""What a judge is shown of a trial: nothing of its prompt, its skill's text or its column."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from harness.core.files import encode, to_json
from harness.core.folder import SKILL_DIR, SKILL_FILE, SKILL_TOOL, WORK_DIR, File, is_within
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Case
from harness.core.trace import ToolAnswer, ToolCall, Trace, UserMessage, written_by

Event = dict[str, Any]

MOST_FILES = 200
# Characters of all the written files together.
FILES_ROOM = 200_000
MOST_INPUTS, INPUTS_ROOM = 50, 40_000
_ABOUT_CHOICE = lazy_regex(r"(?is)^(?=.*\bskill).*(?:trigger|activat|invok)|(?:not|should) trigger")


def trial_view(case: Case, trace: Trace, outputs: str = "") -> str:
    """The trial as fenced text. `outputs` is its folder in the run, whose name tells the column."""
    changes = trace.folder.changes if trace.folder else {}
    files = list(_file_events(changes))
    shown = {event.get("text") for event in files} - {None, ""}

    def show(call: ToolCall) -> Event:
        event = call_event(call)
        if "result" in event and _quotes_the_skill(call):
            event["result"] = "(left out: the assistant's own instructions)"
        match call.tool, call.params:
            case "Write", {"content": str(text)} if text in shown:
                event["params"] = call.params | {"content": "(as in the file below)"}
        return event

    view = fenced(
        [*_choice_events(case, trace), *_input_events(trace), *events(case, trace, show), *files]
    )
    holder = outputs.removesuffix("/outputs")
    return view.replace(holder, "trial") if "/" in holder else view


def fenced(lines: Iterable[Event]) -> str:
    """One event a line. With "<" escaped, nothing in the trial can close the fence."""
    text = "\n".join(to_json(event).replace("<", "\\u003c") for event in lines)
    return encode(f"<transcript>\n{text}\n</transcript>").decode()


def _choice_events(case: Case, trace: Trace) -> Iterator[Event]:
    """With its skill as its prompt, the model chose none, which a judge could not know."""
    is_given = trace.prompt and trace.folder and trace.folder.is_recorded
    has_chosen = any(call.tool == SKILL_TOOL for call in trace.calls)
    if is_given and not has_chosen and any(map(_ABOUT_CHOICE.search, case.expectations)):
        yield {"left_out": "whether any skill is triggered, activated or invoked"}


def _quotes_the_skill(call: ToolCall) -> bool:
    if call.effects is None:
        # Another agent's log does not say what was read.
        return call.tool == SKILL_TOOL or (
            call.tool.lower() in ("read", "bash", "grep") and SKILL_FILE in to_json(call.params)
        )
    read = [path for path in call.effects.read if is_within(path, SKILL_DIR)]
    # The shell also reads a script in order to run it, and what that prints is evidence.
    return any(call.tool != "Bash" or path.lower().endswith((".md", ".txt")) for path in read)


def _file_events(changes: dict[str, File | None]) -> Iterator[Event]:
    listed = list(changes.items())[:MOST_FILES]
    share = _share([len(file.text) for _, file in listed if file and file.text], FILES_ROOM)
    for path, file in listed:
        if file is None:
            yield {"removed_file": path}
        elif file.text is not None:
            yield {"written_file": path} | _cut(file.text, share)
        elif file.has_content:
            yield {"written_file": path, "binary_bytes_left_out": len(file.data)}
        else:
            yield {"made_link": path, "to": file.link} if file.link else {"made_folder": path}
    if len(changes) > len(listed):
        yield {"files_left_out": len(changes) - len(listed)}


def _input_events(trace: Trace) -> Iterator[Event]:
    """The inputs that the transcript does not show, so that what was written can be set by them."""
    if not (trace.folder and trace.messages):
        return
    reads = (call for call in trace.calls if call.tool == "Read")
    # With an offset or a limit, it showed only a part.
    read = {
        path for one in reads if one.effects and len(one.params) == 1 for path in one.effects.read
    }
    # What was read of an edited file may have been the edit.
    read -= written_by(trace.calls)
    unread = [one for one in trace.folder.before.items() if f"{WORK_DIR}/{one[0]}" not in read]
    texts = [(path, file.text) for path, file in unread if file.text][:MOST_INPUTS]
    share = _share([len(text) for _, text in texts], INPUTS_ROOM)
    yield from ({"input_file": path} | _cut(text, share) for path, text in texts)
    if len(unread) > len(texts):
        yield {"input_files_left_out": len(unread) - len(texts)}


def _cut(text: str, share: int) -> Event:
    return {"text": text[:share]} | (
        {"characters_left_out": len(text) - share} if text[share:] else {}
    )


def _share(sizes: list[int], whole: int) -> int:
    """The length to cut files to, so that all fit and a long one crowds out no short one."""
    room = whole
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return share
        room -= size
    return whole


def call_event(call: ToolCall) -> Event:
    """A call with all of its answer."""
    event = {"tool_call": call.tool, "params": call.params}
    if call.is_answered:
        event |= {"result": call.result} if call.error is None else {"error": call.error}
    marks = {"invalid": call.invalid, "turn": call.turn, "step": call.step}
    return event | {name: mark for name, mark in marks.items() if mark}


def events(
    case: Case, trace: Trace, show: Callable[[ToolCall], Event] = call_event
) -> Iterator[Event]:
    """What was said and called, in order. `show` gives a call's event."""
    if case.now:
        yield {"current_time": case.now.isoformat(), "timezone": case.timezone}
    if not trace.messages:
        yield {"turn": 1, "user": case.prompt} | ({"files": case.files} if case.files else {})
        yield from ({"turn": turn, "user": text} for turn, text in enumerate(case.turns, 2))
    turn, closing = 0, None
    for message in trace.messages:
        if isinstance(message, UserMessage):
            turn += 1
            yield {"turn": turn, "user": message.text}
        elif isinstance(message, ToolAnswer):
            yield from map(show, message.logged)
        elif message.text:
            closing = message.text
            yield {"assistant": closing}
    if not any(isinstance(message, ToolAnswer) for message in trace.messages):
        yield from map(show, trace.calls)
    if trace.response is not None and trace.response != closing:
        yield {"assistant_final_response": trace.response}
    if trace.state:
        yield {"final_state": trace.state}
