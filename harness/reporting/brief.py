"""The brief that `prepare` prints for an outside agent."""

from collections.abc import Iterator

from harness.core.files import to_json
from harness.core.text import command_line
from harness.runner.prepare import Assignment, Prepared
from harness.storage.outputs import RESPONSE


def brief(prepared: Prepared, model: str) -> str:
    """Markdown instructions from which an outside agent can play one model's trials."""
    return "\n\n".join(_paragraphs(prepared, model))


def _paragraphs(prepared: Prepared, model: str) -> Iterator[str]:
    assignments = prepared.models[model]
    first = assignments[0]
    has_one_system = all(other.system == first.system for other in assignments)
    has_one_tool_set = all(other.tools == first.tools for other in assignments)
    script = None if any(assignment.tools for assignment in assignments) else prepared.script
    caller = command_line(["bash", script]) if script else "harness call"
    yield f"# Brief for {model}: {prepared.suite}"
    yield (
        "Act as the assistant that the system prompt describes. Each case is a fresh conversation: "
        "carry nothing from one to the next, and do not open the suite's files."
    )
    yield "To call a tool, run this. It logs the call and prints the tool's answer:"
    yield f"    {caller} TOOL 'JSON' OUTPUTS_DIR"
    yield f"When a case is over, write your last reply to the user into OUTPUTS_DIR/{RESPONSE}."
    if has_one_system:
        yield from _system(first, "##")
    if has_one_tool_set:
        yield from _tools(first, "##")
    for assignment in assignments:
        sample = f" (sample {assignment.sample})" if assignments[-1].sample > 1 else ""
        yield f"## Case {assignment.case}{sample}"
        yield f"OUTPUTS_DIR: {assignment.outputs}"
        if not has_one_system:
            yield from _system(assignment, "###")
        if not has_one_tool_set:
            yield from _tools(assignment, "###")
        if len(assignment.messages) > 1 and not script:
            yield "Answer each message before you read the next, and add `--turn N` to its calls."
        for turn, message in enumerate(assignment.messages, 1):
            yield f'<user turn="{turn}">\n{message}\n</user>'


def _system(assignment: Assignment, heading: str) -> Iterator[str]:
    yield f"{heading} System prompt"
    yield f"<system>\n{assignment.system.strip()}\n</system>"


def _tools(assignment: Assignment, heading: str) -> Iterator[str]:
    if assignment.tools:
        yield f"{heading} Tools"
        yield "\n".join(map(to_json, assignment.tools))
