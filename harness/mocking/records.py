"""A small service with no code: create, get, list, update and delete over collections."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from harness.core.files import to_json
from harness.core.suite import MockRule, State
from harness.mocking import ToolError
from harness.mocking.handler_calls import next_id
from harness.mocking.rules import loosely_equal

Fields = dict[str, Any]

LIMITS = ("limit", "max_results")
_SEARCHES = ("query", "q", "search")


class Ids:
    """task-001, task-002 and so on, passing over any that the seeded records hold."""

    def __init__(self, counts: dict[str, int], seeded: State) -> None:
        self.counts = counts
        self._seeded = seeded

    @cached_property
    def _seeded_text(self) -> str:
        return to_json(self._seeded)

    def new(self, prefix: str = "id") -> str:
        return next_id(prefix, self.counts, self._seeded_text)

    def field_of(self, rule: MockRule) -> str:
        """Where a new record's id goes: `task_id`, if that is how the seeded tasks hold theirs."""
        fields = set[str]().union(*self._seeded.get(rule.value, ()))
        return rule.key or _usual_id(rule.value, fields) or "id"

    def for_record(self, collection: str, records: list[Fields], field: str) -> str | int:
        """A number where the seeded ids are numbers, as the tools' schemas will then ask."""
        noun = singular(collection)
        taken = [record[field] for record in records if field in record]
        seeded = [record[field] for record in self._seeded.get(collection, ()) if field in record]
        if seeded and all(type(seeded_id) is int for seeded_id in seeded):
            numbers = [number for number in seeded + taken if type(number) is int]
            self.counts[noun] = max(self.counts.get(noun, 0), *numbers) + 1
            return self.counts[noun]
        while (made := self.new(noun)) in taken:
            pass
        return made


def singular(noun: str) -> str:
    """`task` for `tasks`, by the regular English endings."""
    if noun == "people":
        return "person"
    return re.sub(r"(?:(?<=ss|sh|ch|us)|(?<=x))es$|(?<![su])s$", "", re.sub("ies$", "y", noun))


def words_of(name: str) -> list[str]:
    """The words of a snake_case or camelCase name, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)]


def noun_of(tool: str) -> str:
    """What a tool's ids are named after: `task` for create_task and for createTask."""
    words = words_of(tool)
    return singular(words[-1]) if words else "id"


def id_parameter(rule: MockRule, names: Collection[str]) -> str | None:
    """Which of these parameters says what record is meant."""
    if key := rule.key or _usual_id(rule.value, names):
        return key
    id_like = [name for name in names if name.endswith(("_id", "Id"))]
    return id_like[0] if len(id_like) == 1 else None


def _usual_id(collection: str, names: Collection[str]) -> str | None:
    by_spelling = {name.replace("_", "").lower(): name for name in sorted(names)}
    own = singular(collection).replace("_", "").lower() + "id"
    return by_spelling.get("id") or by_spelling.get(own)


def create(rule: MockRule, params: Fields, records: list[Fields], ids: Ids) -> Fields:
    """Add a record with a new id."""
    field = ids.field_of(rule)
    # A key that the caller chose, such as a sku, is kept.
    if params.get(field) is not None:
        field = "id"
    new_id = {field: ids.for_record(rule.value, records, field)}
    records.append(new_id | params | new_id)
    return records[-1]


def act_on_one(rule: MockRule, key: str, params: Fields, records: list[Fields]) -> Fields:
    """get, update or delete the record that the parameter `key` names."""
    wanted = params.get(key)
    if wanted is None:
        raise ToolError(f"{key} is required.")
    for index, record in enumerate(records):
        if not loosely_equal(record.get(key, record.get("id")), wanted):
            continue
        if rule.action == "update":
            changes = {name: params[name] for name in params if name not in (key, "id")}
            record = records[index] = record | changes
        elif rule.action == "delete":
            del records[index]
            return {"id": record.get("id", wanted), "deleted": True}
        return record
    noun = singular(rule.value).replace("_", " ")
    raise ToolError(f"Not found: there is no {noun} with {key} {to_json(wanted)}.")


def select(records: list[Fields], params: Fields, writable: Iterable[str]) -> list[Fields]:
    """The records that fit. A parameter that is no field of theirs, such as `sort`, is ignored."""
    fields = set(writable).union(*records)
    limit = None
    for name, wanted in params.items():
        if wanted in (None, "", []):
            continue
        if name in fields:
            records = [record for record in records if _fits(record.get(name), wanted)]
        elif name in _SEARCHES:
            records = [record for record in records if _mentions(record, str(wanted))]
        elif name in LIMITS and isinstance(wanted, int):
            limit = max(wanted, 0)
    return records[:limit]


def _fits(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, list):
        return any(_fits(value, choice) for choice in wanted)
    if isinstance(value, list):
        return any(_fits(item, wanted) for item in value)
    if isinstance(value, str) and isinstance(wanted, str):
        return value.casefold() == wanted.casefold()
    return loosely_equal(value, wanted)


def _mentions(record: Fields, words: str) -> bool:
    text = to_json(list(record.values())).casefold()
    return all(word in text for word in words.casefold().split())
