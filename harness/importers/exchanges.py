"""What the chat APIs' files have in common: message lists, and requests with their responses."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError
from harness.core.suite import Case, Tool
from harness.core.text import display_path
from harness.core.trace import Ending
from harness.importers.conversation import Conversation, Event, ImportedData, join_continued
from harness.importers.sources import (
    Located,
    Stream,
    UnknownShapeError,
    documents,
    numbered,
    reading,
)
from harness.jsondata.values import check_depth

_SIDE = re.compile(r"request|response", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ChatFormat:
    """How one API spells things."""

    # The events of one message of a list, and of a response's body.
    message: Callable[[Any], list[Event]]
    response: Callable[[Any], list[Event]]
    is_response: Callable[[dict[str, Any]], bool]
    # The body that a stream adds up to.
    assemble: Callable[[Iterable[Any]], dict[str, Any]]
    tool: Callable[[Any], Tool]


def read(paths: Sequence[Path], dialect: ChatFormat) -> ImportedData:
    """The conversations in one chat API's files, with continued requests joined up."""
    found = [pair for files in _paired(paths) for pair in _read_group(files, dialect)]
    # Only requests repeat each other. Plain lists that start alike are separate conversations.
    kept = {id(one) for one in join_continued(one for one, is_request in found if is_request)}
    return ImportedData([one for one, is_request in found if not is_request or id(one) in kept])


def _read_group(files: list[Path], dialect: ChatFormat) -> list[tuple[Conversation, bool]]:
    """Each conversation, and whether it came as a request. A response joins the one before it."""
    found: list[tuple[Conversation, bool]] = []
    # The file of each request since the last response.
    waiting: list[Path] = []
    for path, where, item in [(file, *placed) for file in files for placed in _items(file)]:
        with reading(where):
            if not _is_response(item, dialect):
                conversation = _read_messages(where, item, dialect)
                found.append((conversation, "model" in item))
                is_open = conversation.awaits_reply and not item.get("error")
                waiting = [*waiting[-1:], path] if is_open else []
                continue
            if len(waiting) > 1 and waiting[0] == waiting[1] != path:
                raise HarnessError(
                    f"it could answer any of the requests in {display_path(waiting[0])}.",
                    where=where,
                    mend="Put each response right after its request.",
                )
            if not waiting:
                found.append((Conversation(where), False))
            _add_response(found[-1][0], item, dialect)
            waiting = []
    return found


def _paired(paths: Sequence[Path]) -> list[list[Path]]:
    """`a.request.json` goes just before `a.response.json`. Other files pair up as they come."""
    groups: dict[Path | None, list[Path]] = {}
    for path in paths:
        key = path.with_name(_SIDE.sub("*", path.stem)) if _SIDE.search(path.stem) else None
        groups.setdefault(key, []).append(path)
    return [sorted(group, key=lambda p: "response" in p.stem.lower()) for group in groups.values()]


def _items(path: Path) -> Iterator[Located]:
    """Each response, and each conversation as an object with `messages`."""
    found = documents(path)
    if len(found) > 1 and _is_message_list([value for _, value in found]):
        found = [(found[0][0], [value for _, value in found])]
    for where, value in found:
        is_many = type(value) is list and value and not _is_message_list(value)
        for place, item in numbered(where, "item", value) if is_many else [(where, value)]:
            if type(item) is list:
                yield place, {"messages": item}
            elif isinstance(item, dict) and "request" in item:
                sides = [side for side in ("request", "response") if item.get(side) is not None]
                yield from ((f"{place}, {side}", item[side]) for side in sides or ["request"])
            else:
                yield place, item


def _is_message_list(values: list[Any]) -> bool:
    # An Anthropic response has a role too, but a list of nothing else is not a conversation.
    has_roles = isinstance(values[0], dict) and "role" in values[0]
    return has_roles and not all(isinstance(v, dict) and "stop_reason" in v for v in values)


def _is_response(item: Any, dialect: ChatFormat) -> bool:
    if isinstance(item, Stream):
        return True
    if isinstance(item, dict) and ("messages" in item or "traj" in item):
        return False
    if isinstance(item, dict) and (item.get("error") or dialect.is_response(item)):
        return True
    raise UnknownShapeError(
        "this is not a list of messages, an object with `messages`, or a response"
    )


def _read_messages(where: str, record: dict[str, Any], dialect: ChatFormat) -> Conversation:
    conversation = Conversation(where, model=_text_or_none(record.get("model")))
    if record.get("system"):
        conversation.add(*dialect.message({"role": "system", "content": record["system"]}))
    declared = record.get("tools") or record.get("functions") or []
    check_depth(declared, where)
    conversation.tools = {tool.name: tool for tool in map(dialect.tool, declared)}
    # A tau-bench record keeps its messages under `traj`, beside their score.
    is_scored = "traj" in record
    for place, message in numbered(where, "message", record["traj" if is_scored else "messages"]):
        with reading(place):
            conversation.add(*dialect.message(message))
    if is_scored:
        _add_score(conversation, record)
    elif not conversation.messages:
        raise UnknownShapeError("the list holds no message from a user or the model")
    if record.get("error"):
        _add_response(conversation, record, dialect)
    elif isinstance(record.get("response"), dict):
        _add_response(conversation, record["response"], dialect)
    return conversation


def _add_response(conversation: Conversation, body: Any, dialect: ChatFormat) -> None:
    if isinstance(body, Stream):
        body = dialect.assemble(event for _, event in body)
    if error := body.get("error"):
        detail = error.get("message", error) if isinstance(error, dict) else error
        conversation.stop(f"the source ends in an API error: {detail}")
    else:
        conversation.add(*dialect.response(body))
    conversation.model = _text_or_none(body.get("model")) or conversation.model


def _text_or_none(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    raise UnknownShapeError("`model` is not text")


def _add_score(conversation: Conversation, record: dict[str, Any]) -> None:
    info = record.get("info") or {}
    # The opening message is a simulated user's, and differs between trials; its brief doesn't.
    brief = (info.get("task") or {}).get("instruction")
    conversation.case = Case(
        id=record["task_id"],
        name=f"task-{record['task_id']}",
        prompt=brief or "",
        expectations=["state source.0.reward is 1"],
    )
    conversation.order = int(record.get("trial", 0))
    conversation.state = {"source": [{"reward": float(record["reward"])}]}
    if "error" in info:
        conversation.stop(f"the source's trial crashed: {info['error']}")
    elif "reward_info" in info and info["reward_info"] is None:
        reason = "the source stopped the conversation at its step limit"
        conversation.ending = Ending(outcome="failed", reason=reason)
    else:
        # A scored conversation rightly ends on the user's goodbye or on a hand-over.
        conversation.awaits_reply = False
