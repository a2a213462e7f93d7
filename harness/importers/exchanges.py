"""What the chat APIs' files have in common: message lists, and requests with their responses."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Case
from harness.core.text import display_path
from harness.core.trace import Ending
from harness.importers.conversation import (
    Conversation,
    Declared,
    Event,
    ImportedData,
    doubt_continued,
    join_continued,
)
from harness.importers.damage import DamagedRecordError, DamageIndex
from harness.importers.sources import (
    Located,
    Stream,
    UnknownShapeError,
    as_damaged,
    documents,
    numbered,
    reading,
)
from harness.importers.tools import declared_tools

_SIDE = lazy_regex(r"request|response", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ChatFormat:
    """How one API spells things."""

    # The events of one message of a list, and of a response's body.
    message: Callable[[Any], list[Event]]
    response: Callable[[Any], list[Event]]
    is_response: Callable[[dict[str, Any]], bool]
    # The body that a stream adds up to.
    assemble: Callable[[Iterable[Any]], dict[str, Any]]
    # A list of messages, with the items that make one reply put together.
    grouped: Callable[[list[Any]], list[Any]] = list


@dataclass(slots=True, eq=False)
class _Entry:
    """A list of messages, or a request with its response."""

    conversation: Conversation
    is_request: bool = False
    events: list[Event] = field(default_factory=list)
    # Where the server keeps the history: this response's id, and the id of the one before it.
    id: str | None = None
    previous: str | None = None
    # The id of a history that the server adds each request to.
    thread: str | None = None
    error: str | None = None
    damage: DamagedRecordError | None = None

    def add(self, events: list[Event]) -> None:
        self.events += events
        self.conversation.add(*events)


def read(paths: Sequence[Path], dialect: ChatFormat) -> ImportedData:
    """The conversations in one chat API's files, with continued requests joined up."""
    entries = [entry for files in _paired(paths) for entry in _read_group(files, dialect)]
    found = _linked(entries)
    # Only requests repeat each other. Plain lists that start alike are separate conversations.
    requests = join_continued(entry.conversation for entry in found if entry.is_request)
    damaged = [entry.damage for entry in entries if entry.damage]
    doubt_continued(requests + [entry.conversation for entry in found if entry.previous], damaged)
    index = DamageIndex(damaged)
    for entry in found:
        # Where the server keeps the history, the next request names this one by an id.
        for link in filter(None, (entry.id, entry.thread)):
            for damage in index.mentioning(link)[:1]:
                entry.conversation.doubt(damage)
    kept = set(map(id, requests))
    return ImportedData(
        [e.conversation for e in found if not e.is_request or id(e.conversation) in kept]
    )


def _linked(entries: list[_Entry]) -> list[_Entry]:
    """A request that names the response before it takes the place of that exchange."""
    by_id = {entry.id: entry for entry in entries if entry.id}
    latest: dict[str, str | None] = {}
    for entry in entries:
        if entry.thread:
            entry.previous = entry.previous or latest.get(entry.thread)
            latest[entry.thread] = entry.id or entry.previous
    followed = {by_id.get(entry.previous) for entry in entries if entry.previous}
    places = {entry: place for place, entry in enumerate(entries)}
    for entry in entries:
        if entry.previous and entry not in followed:
            linked = {entry: None}
            first = entry
            while (earlier := by_id.get(first.previous or "")) and earlier not in linked:
                linked[first := earlier] = None
            entry.conversation = _replayed([*reversed(linked)])
            entry.is_request, places[entry] = False, places[first]
    return sorted((entry for entry in entries if entry not in followed), key=places.__getitem__)


def _replayed(linked: list[_Entry]) -> Conversation:
    first, last = linked[0], linked[-1]
    whole = Conversation(first.conversation.where, model=last.conversation.model)
    with whole.isolating():
        for entry in linked:
            whole.add(*entry.events)
            if entry.conversation.fault:
                raise entry.conversation.fault
    whole.started = first.conversation.started
    whole.system = last.conversation.system or first.conversation.system
    if first.previous:
        whole.stop(f"the source lacks the response {first.previous}, which a request continues")
    elif last.error:
        whole.stop(last.error)
    return whole


def _read_group(files: list[Path], dialect: ChatFormat) -> list[_Entry]:
    """A response joins the request before it."""
    found: list[_Entry] = []
    # The file of each request since the last response.
    waiting: list[Path] = []
    for path, where, item in ((file, *placed) for file in files for placed in _items(file)):
        is_response = _is_response(item, dialect) or where.endswith(", response")
        if is_response and len(waiting) > 1 and waiting[0] == waiting[1] != path:
            raise HarnessError(
                f"it could answer any of the requests in {display_path(waiting[0])}.",
                where=where,
                mend="Put each response right after its request.",
            )
        if not (is_response and waiting):
            found.append(_Entry(Conversation(where)))
        entry = found[-1]
        if not entry.conversation.fault:
            with entry.conversation.isolating(), reading(where):
                (_add_response if is_response else _add_messages)(entry, item, dialect)
            if fault := entry.conversation.fault:
                entry.damage = as_damaged(fault, item)
        # A request that only approves a call adds no message.
        is_asking = entry.conversation.awaits_reply or (entry.previous and not entry.id)
        is_open = not is_response and is_asking and not entry.error
        waiting = [*waiting[-1:], path] if is_open else []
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
    found: Iterator[Located] = documents(path)
    first = list(islice(found, 2))
    found = chain(first, found)
    if len(first) > 1 and any(isinstance(one, dict) and "role" in one for _, one in first):
        lines = list(found)
        values = [value for _, value in lines]
        found = iter([(first[0][0], values)] if _is_message_list(values) else lines)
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
    values = [value for value in values if not isinstance(value, DamagedRecordError)]
    has_roles = bool(values) and isinstance(values[0], dict) and "role" in values[0]
    return has_roles and not all(isinstance(v, dict) and "stop_reason" in v for v in values)


def _is_response(item: Any, dialect: ChatFormat) -> bool:
    if not isinstance(item, dict):
        return isinstance(item, Stream)
    if item.keys() & {"messages", "traj", "input"}:
        return False
    return bool(item.get("error")) or dialect.is_response(item)


def _add_messages(entry: _Entry, record: Any, dialect: ChatFormat) -> None:
    conversation, where = entry.conversation, entry.conversation.where
    if isinstance(record, HarnessError):
        raise record
    # A tau-bench record keeps its messages under `traj`, beside their score.
    keys = [
        key for key in ("traj", "messages", "input") if isinstance(record, dict) and key in record
    ]
    if not keys:
        raise UnknownShapeError(
            "this is not a list of messages, an object with `messages`, or a response"
        )
    entry.is_request, conversation.model = "model" in record, _text_or_none(record.get("model"))
    _read_links(entry, record)
    if system := record.get("system") or (keys == ["input"] and record.get("instructions")):
        entry.add(dialect.message({"role": "system", "content": system}))
    messages = record[keys[0]]
    if keys == ["input"] and isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    if isinstance(messages, list):
        messages = dialect.grouped(messages)
    try:
        entry.add([Declared(declared_tools(record.get("tools") or record.get("functions")))])
        for place, message in numbered(where, "message", messages):
            if isinstance(message, HarnessError):
                raise message
            with reading(place):
                entry.add(dialect.message(message))
    finally:
        # A trial that cannot be read is still a trial of its task.
        if "traj" in record:
            _add_score(conversation, record)
    if not (conversation.messages or "traj" in record or entry.previous or entry.thread):
        raise UnknownShapeError("the list holds no message from a user or the model")
    if record.get("error") or (keys == ["input"] and isinstance(record.get("output"), list)):
        _add_response(entry, record, dialect)
    elif isinstance(record.get("response"), dict):
        _add_response(entry, record["response"], dialect)


def _read_links(entry: _Entry, request: dict[str, Any]) -> None:
    """Anthropic's threads, and the two ways of the Responses API."""
    thread, stored = request.get("thread"), request.get("conversation")
    previous = thread.get("previous_message_id") if isinstance(thread, dict) else None
    if previous := previous or request.get("previous_response_id"):
        entry.previous = str(previous)
    if stored and "input" in request:
        entry.thread = str(stored["id"] if isinstance(stored, dict) else stored)


def _add_response(entry: _Entry, body: Any, dialect: ChatFormat) -> None:
    conversation = entry.conversation
    if isinstance(body, Stream):
        body = dialect.assemble(event for _, event in body)
    entry.id = str(body["id"]) if body.get("id") else None
    if isinstance(created := body.get("created") or body.get("created_at"), int | float):
        conversation.started = conversation.started or created
    if error := body.get("error"):
        detail = error.get("message", error) if isinstance(error, dict) else error
        entry.error = f"the source ends in an API error: {detail}"
        conversation.stop(entry.error)
    else:
        entry.add(dialect.response(body))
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
