"""The Berkeley Function Calling Leaderboard's cases, answers and results, in v1 and v4."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError
from harness.core.files import to_json
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Case, Tool
from harness.core.text import plural
from harness.core.trace import CallRequest, Reply, Usage, UserMessage
from harness.importers.conversation import Conversation, ImportedData
from harness.importers.damage import DamagedRecordError
from harness.importers.sources import (
    Located,
    UnknownShapeError,
    as_damaged,
    or_damaged,
    reading,
    records,
)
from harness.jsondata.values import check_depth
from harness.wire.common import parse_arguments

# BFCL sends no system prompt, and a suite needs one.
PROMPT = "You are a helpful assistant.\n"

_TYPES = {name: name for name in ("string", "integer", "number", "boolean", "array", "object")}
_TYPES |= {"dict": "object", "float": "number", "tuple": "array", "any": "string"}
_ID = lazy_regex(r'"id"\s*:\s*"([^"]+)"')
_REPEAT_SUFFIX = lazy_regex(r"[_ ]\d+$")
_CALL_AS_TEXT = lazy_regex(r"[\s`]*(?:python)?\s*\[?\s*([\w.]+)\(.*\)\s*\]?[\s`]*", re.DOTALL)


def read(
    cases: Sequence[Path], answers: Sequence[Path], results: Sequence[tuple[list[Path], str]]
) -> ImportedData:
    """BFCL's files as cases and conversations. `results` pairs files with their model's name."""
    source = ImportedData([], prompt=PROMPT)
    answers_by_id = _by_id(answers)
    unread: dict[str, DamagedRecordError] = {}
    for name, (where, record) in _by_id(cases).items():
        read_case = partial(_answered_case, name=name, answers=answers_by_id, notes=source.notes)
        if isinstance(case := or_damaged(where, record, read_case), Case):
            source.cases.append(case)
        else:
            unread[name] = case
    source.unread_cases = [*unread.values()]
    is_of_other_cases = answers and not any(case.name in answers_by_id for case in source.cases)
    if unread and (is_of_other_cases or not source.cases):
        raise source.unread_cases[0]
    # To take these as "no call" would pass every model that did nothing.
    if unanswered := sum(not case.expectations for case in source.cases):
        source.notes.append(
            f"Without --answers there is nothing to check in {plural(unanswered, 'case')}: "
            "give the possible_answer file, or write expectations."
        )
    by_name = {case.name: case for case in source.cases}
    for files, model in results:
        by_id = _by_id(files)
        if not by_id.keys() & by_name.keys():
            mend = "Give the results of the same category and version as --cases."
            first = next((one for _, one in by_id.values()), None)
            mismatch = HarnessError("none of its ids is a case's.", where=files[0], mend=mend)
            raise first if isinstance(first, DamagedRecordError) else mismatch
        spare = 0
        for name, (where, record) in by_id.items():
            if name not in by_name and name not in unread:
                is_damaged = isinstance(record, DamagedRecordError)
                spare += not is_damaged
                source.notes += (
                    [f"{model}: left out {record.where}: {record.what}"] if is_damaged else []
                )
                continue
            case = by_name.get(name) or Case(id=name, name=name, prompt="")
            source.conversations.append(conversation := Conversation(where, model, case=case))
            with conversation.isolating():
                _add_result(conversation, case, unread.get(name, record))
            # The calls of its other results would be read as words.
            if isinstance(conversation.fault, _PromptingModeError):
                raise conversation.fault
        if spare:
            source.notes.append(f"{model}: left out {plural(spare, 'result')} of other cases.")
    return source


class _PromptingModeError(HarnessError):
    """The whole file is of a kind that cannot be imported."""


def _by_id(paths: Sequence[Path]) -> dict[str, Located]:
    """A record that cannot be read is under the id that its text shows, or else under its place."""
    by_id: dict[str, Located] = {}
    for where, written in (placed for path in paths for placed in records(path)):
        name, record = or_damaged(where, written, _id_of), written
        if isinstance(name, DamagedRecordError):
            record, shown = name, _ID.search(name.text)
            name = shown[1] if shown else where
        if name in by_id:
            what = f"the id {name} was already used at {by_id[name][0]}."
            record = as_damaged(HarnessError(what, where=where, mend="Remove one of the two."), "")
        by_id[name] = where, record
    return by_id


def _id_of(where: str, record: Any) -> str:
    check_depth(record, where)
    return str(record["id"])


def _answered_case(
    where: str, record: Any, name: str, answers: dict[str, Located], notes: list[str]
) -> Case:
    case = _case(name, record)
    if name in answers:
        place, answer = answers[name]
        if isinstance(answer, DamagedRecordError):
            raise answer
        with reading(place):
            case.expectations = [_sentence(case, answer, notes)]
    elif "relevance" in name:
        wants_a_call = name.startswith("live_relevance")
        case.expectations = ['bfcl-v4: "any call"' if wants_a_call else "no tools called"]
    elif answers:
        raise HarnessError(
            f"{name} has no answer, and only relevance cases go without.",
            where=where,
            mend="Give this category's possible_answer file with --answers.",
        )
    return case


def _case(name: str, record: dict[str, Any]) -> Case:
    question, functions = record["question"], record.get("function")
    if not isinstance(question, str):
        if len(question) != 1 or "initial_config" in record:
            raise UnknownShapeError("only BFCL's single-turn categories can be imported")
        # A case has no system prompt or history of its own, so they open the message.
        question = "\n\n".join(
            ("" if message["role"] == "user" else f"{message['role']}: ") + message["content"]
            for message in question[0]
        )
    if functions is None:
        raise UnknownShapeError("the case has no `function`")
    tools = [_tool(one) for one in (functions if isinstance(functions, list) else [functions])]
    return Case(id=name, name=name, prompt=question, tools=tools)


def _tool(function: dict[str, Any]) -> Tool:
    return Tool(
        name=_api_name(function["name"]),
        description=function.get("description") or "",
        input_schema=_schema(function["parameters"]),
    )


def _api_name(name: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name)[:64]


def _schema(declared: dict[str, Any]) -> dict[str, Any]:
    schema = {key: value for key, value in declared.items() if key != "optional"}
    if "type" in schema:
        if (kind := schema["type"]) not in _TYPES:
            raise UnknownShapeError(f"the type {kind!r} is not of BFCL's Python categories")
        schema["type"] = _TYPES[kind]
    if "properties" in schema:
        schema["properties"] = {name: _schema(one) for name, one in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = _schema(schema["items"])
    return schema


def _sentence(case: Case, answer: dict[str, Any], notes: list[str]) -> str:
    names = [tool.name for tool in case.tools or []]
    truth = answer["ground_truth"]
    version, entries = ("v1", [truth]) if isinstance(truth, dict) else ("v4", truth)
    wanted = []
    for name, allowed in (call for entry in entries for call in entry.items()):
        tool = _tool_meant(name, names)
        if tool is None:
            notes.append(f"{case.name} cannot pass: its answer calls {name}, a tool that it lacks.")
        elif not all(isinstance(values, list) for values in allowed.values()):
            raise UnknownShapeError(f"each parameter of {name} needs a list of allowed values")
        wanted.append({tool: allowed} if tool else {name: {}})
    return f"bfcl-{version}: {to_json(wanted)}" if wanted else "no tools called"


def _tool_meant(name: str, tools: list[str]) -> str | None:
    """v1 numbers repeated calls (`play_1`, `play 2`), and ignores the name given a single tool."""
    spellings = (_api_name(name), _api_name(_REPEAT_SUFFIX.sub("", name)))
    only = tools[0] if len(tools) == 1 else None
    return next((spelling for spelling in spellings if spelling in tools), only)


def _add_result(conversation: Conversation, case: Case, record: Any) -> None:
    if isinstance(record, DamagedRecordError):
        raise record
    tools = conversation.tools = {tool.name: tool for tool in case.tools or []}
    conversation.add(UserMessage(text=case.prompt))
    result = record["result"]
    if not isinstance(result, str | list):
        raise UnknownShapeError("a result is text or a list of calls")
    items = [result] if isinstance(result, str) else result
    text = "\n\n".join(item for item in items if isinstance(item, str))
    if "traceback" in record or text.startswith("Error during inference"):
        conversation.stop(f"the source ends in an API error: {text}")
        return
    if (written := _CALL_AS_TEXT.fullmatch(text)) and _api_name(written[1]) in tools:
        raise _PromptingModeError(
            "the calls are written as Python text, as in BFCL's prompting mode.",
            where=conversation.where,
            mend="Import the results of a function-calling (-FC) model.",
        )
    made = [call for item in items if not isinstance(item, str) for call in item.items()]
    if not all(isinstance(item, str) or len(item) == 1 for item in items):
        raise UnknownShapeError('a call is {"function": "arguments as JSON"}')
    calls = [
        CallRequest(id=f"call_{n}", tool=name.replace(".", "_"), params=parse_arguments(params))
        for n, (name, params) in enumerate(made, 1)
    ]
    usage = None
    if "input_token_count" in record and "output_token_count" in record:
        usage = Usage(
            input_tokens=record["input_token_count"], output_tokens=record["output_token_count"]
        )
    reason, seconds = "tool_use" if calls else "end_turn", record.get("latency")
    conversation.add(
        Reply(text=text, calls=calls, stop_reason=reason, usage=usage, seconds=seconds)
    )
