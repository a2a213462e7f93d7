"""`harness import --into`: a conversation that really happened becomes a case of a suite."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from harness.audit.cases_file import CasesFile
from harness.core.errors import HarnessError
from harness.core.secrets import redact_data, secret_values, without_secrets
from harness.core.suite import Case, Suite, Tool
from harness.core.text import (
    command_line,
    display_path,
    join_names,
    map_strings,
    plural,
    storable,
    unused_name,
)
from harness.importers.conversation import Conversation, ImportedData
from harness.mocking.recordings import as_written, only_looks_up, recordings_of
from harness.suites.checking import check_suite

# A case must check something, and only its author knows what went wrong.
_PLACEHOLDER = "all calls are valid"
_WORDS_IN_NAME = 5


def add_cases(
    suite: Suite, source: ImportedData, name: str | None, expectations: Sequence[str]
) -> list[str]:
    """Add a case for each readable conversation, or none if one is unsound. Says what it did."""
    assert suite.path
    if not source.conversations:
        raise HarnessError("the files hold no conversation.")
    file, notes = CasesFile(suite.path), list(source.notes)
    written = file.data if isinstance(file.data, dict) else {}
    is_bare = not (expectations or written.get("expectations") or written.get("assertions"))
    names = {word for case in suite.cases for word in (case.name, str(case.id))}
    if name in names:
        raise HarnessError(f"there is a case {name} already.", where="--name", mend="Give another.")
    last_id = max((int(case.id) for case in suite.cases if str(case.id).isdecimal()), default=0)
    entries: list[dict[str, Any]] = []
    faults = [(one.where, one.fault) for one in source.conversations if one.fault]
    notes += [f"Left out {fault.where or where}: {fault.what}" for where, fault in faults]
    readable = [one for one in source.conversations if not one.fault]
    for id, conversation in enumerate(readable or source.conversations, last_id + 1):
        body = _case_body(suite, conversation, notes)
        own = unused_name(name or _name_for(body["prompt"]), names, "-")
        names.add(own)
        sentences = [_PLACEHOLDER] if is_bare else list(expectations)
        # The long parts go last.
        tail: dict[str, Any] = {key: body.pop(key) for key in ("tools", "mocks") if key in body}
        entries.append({"id": id, "name": own, **body, "expectations": sentences, **tail})

    text = file.with_cases(entries)
    after = file.loaded(text)
    added = after.cases[len(suite.cases) :]
    _refuse_repeats(added, suite.cases)
    _refuse_problems(after, added)
    file.save(text)

    where = display_path(suite.path)
    chosen = ",".join(case.name for case in added)
    run = command_line(["harness", "run", where, "--filter", chosen, "--expect-fail"])
    step = f'replace "{_PLACEHOLDER}" with what should have happened, then:' if is_bare else ""
    return [
        f"Added {plural(len(added), 'case')} to {where}:",
        *map(_described, added, entries),
        *dict.fromkeys(notes),
        f"Next: {step}\n  {run}" if step else f"Next: {run}",
    ]


def _case_body(suite: Suite, conversation: Conversation, notes: list[str]) -> dict[str, Any]:
    if conversation.fault:
        raise conversation.fault
    if not (texts := [text for text in conversation.user_texts if text.strip()]):
        raise HarnessError("it holds no message from the user.", where=conversation.where)
    secrets = secret_values(os.environ)
    prompt, *turns = without_secrets(texts, secrets)
    body: dict[str, Any] = {"prompt": prompt, "turns": turns}
    if now := _clock(suite, conversation):
        body["now"] = now
    else:
        notes.append("The trace does not say when it happened: set `now` if that matters.")

    offered = suite.offered_tools(Case(id="", name="", prompt=""))
    if suite.tools is None and not (offered or suite.script):
        offered = list(conversation.tools.values())
        body["tools"] = [tool.offered() for tool in offered]
    tools = {tool.name: tool for tool in offered or ()}
    calls = [answer.call.model_copy() for answer in conversation.answers]
    for call in calls:
        if call.tool not in tools and call.tool.startswith("mcp__"):
            call.tool = call.tool.split("__", 2)[-1]
        if suite.script and suite.tools is None:
            tools.setdefault(call.tool, Tool(name=call.tool))
    if unknown := list(dict.fromkeys(call.tool for call in calls if call.tool not in tools)):
        notes.append(f"The suite has no {join_names(unknown)}, so those results were left out.")
    if silent := list(dict.fromkeys(call.tool for call in calls if not call.is_answered)):
        notes.append(f"The trace lacks results of {join_names(silent)}.")
    mocks = {
        name: [as_written(rule) for rule in rules]
        for name, rules in recordings_of(calls, tools).items()
        if not _keeps_state(tools[name], suite)
    }
    body["mocks"] = map_strings(mocks, lambda text: redact_data(text, secrets))
    return {key: storable(value) for key, value in body.items() if value}


def _keeps_state(tool: Tool, suite: Suite) -> bool:
    """A recording in front of such a tool would keep its change from being made."""
    writes = tool in suite.builtin_tools or any(
        rule.action in ("create", "update", "delete", "python") for rule in tool.mock
    )
    return writes and not only_looks_up(tool) and tool.name not in ("Bash", "Glob", "Grep")


def _clock(suite: Suite, conversation: Conversation) -> str | None:
    """The time that the model was told, where the prompt has {NOW}; else that of the trace."""
    before, mark, _ = (suite.prompt or "").partition("{NOW}")
    lead = re.escape(before.rpartition("\n")[2][-30:])
    told = re.search(rf"{lead}(\d{{4}}-\d\d-\d\d[T ][\d:.+Z-]*[\dZ])", conversation.system or "")
    with suppress(ValueError):
        if mark and told:
            return datetime.fromisoformat(told[1]).isoformat()
    with suppress(ValueError, OverflowError, OSError):
        if conversation.started:
            return datetime.fromtimestamp(int(conversation.started), UTC).isoformat()
    return None


def _name_for(prompt: str) -> str:
    words = re.findall(r"[^\W\d_]+", prompt.lower().replace("'", ""))
    return "-".join(words[:_WORDS_IN_NAME])[:40].rstrip("-") or "trace"


def _refuse_repeats(added: list[Case], earlier: list[Case]) -> None:
    def content(case: Case) -> str:
        return case.model_dump_json(include={"prompt", "turns", "now", "mocks"})

    known = {content(case): case.name for case in earlier}
    for case in added:
        if name := known.get(content(case)):
            what = f"the case {name} has this conversation already, so nothing was added."
            raise HarnessError(what, mend="Add your sentences to that case.")


def _refuse_problems(suite: Suite, added: list[Case]) -> None:
    """Before the file is changed. What is wrong with its other cases is left to `check`."""
    names = {case.name for case in added}
    for problem in check_suite(suite.model_copy(update={"cases": added})):
        if problem.severity == "error" and problem.case in names:
            what = f"nothing was added, as the new case would not run: {problem.what}"
            raise HarnessError(what, mend=problem.mend)


def _described(case: Case, entry: dict[str, Any]) -> str:
    answers = plural(sum(map(len, case.mocks.values())), "recorded answer")
    clock = f", at {entry['now']}" if "now" in entry else ""
    return f"  {case.name}: {plural(1 + len(case.turns), 'message')}, {answers}{clock}"
