"""Templates inside JSON values, for mocks and scripts. Only the author's text is ever evaluated."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from harness.core.errors import did_you_mean
from harness.core.suite import Case

if TYPE_CHECKING:
    from harness.core.sandbox import Template


class TemplateError(Exception):
    """A template is malformed, or failed on the values that it was given."""


class Elapsed(timedelta):
    """Time on a stopwatch. A plain timedelta is time on the calendar, which clock changes bend."""


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text


def render(value: Any, names: Mapping[str, Any], *, strict: bool = False) -> Any:
    """A copy of `value` with its templates filled in. A missing field is null, unless `strict`."""
    if isinstance(value, dict):
        return {key: render(item, names, strict=strict) for key, item in value.items()}
    if isinstance(value, list):
        return [render(item, names, strict=strict) for item in value]
    if isinstance(value, str) and is_template(value):
        return checked(value, names, strict=strict).render(names)
    return value


def checked(source: str, names: Collection[str], *, strict: bool = False) -> "Template":
    """The compiled template, if it is well formed and uses only these names."""
    from harness.core.sandbox import compiled

    template = compiled(source, strict)
    for name in template.names:
        if name == "now" and name not in names:
            raise TemplateError('it uses now, but the suite sets no clock. Add "now" to the suite.')
        if name not in names:
            raise TemplateError(f"it uses the unknown name {name}. {did_you_mean(name, names)}")
    return template


def templates_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from templates_in(item)
    elif isinstance(value, str) and is_template(value):
        yield value


def clock(case: Case) -> dict[str, Any]:
    """The names for dates and times. `now` is there only where the case has a frozen clock."""
    zone = ZoneInfo(case.timezone)

    def time(value: Any) -> datetime | None:
        try:
            moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
        except (TypeError, ValueError):
            # A model that writes "tomorrow" should fail an assertion, not crash the mock.
            return None
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)

    return _DURATIONS | {"time": time} | ({"now": time(case.now)} if case.now else {})


def clock_names(*, has_now: bool) -> list[str]:
    return [*_DURATIONS, "time", *["now"] * has_now]


_DURATIONS: dict[str, Any] = {
    "minutes": lambda count: Elapsed(minutes=count or 0),
    "hours": lambda count: Elapsed(hours=count or 0),
    "days": lambda count: timedelta(days=count or 0),
    "weeks": lambda count: timedelta(weeks=count or 0),
}


def snapshot(value: Any) -> Any:
    """Plain JSON that shares nothing with `value`. Raises TypeError where there is no such form."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    return json.loads(_encoder.encode(value))


def _json_form(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat().replace("+00:00", "Z")
    if hasattr(type(value), "json_form"):
        return value.json_form()
    if isinstance(value, Iterable) and not isinstance(value, bytes | set):
        return list(value)
    raise TypeError(f"a {type(value).__name__} is not a JSON value")


_encoder = json.JSONEncoder(default=_json_form)
