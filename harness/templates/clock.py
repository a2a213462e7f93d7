"""The names that templates have for dates and times."""

from datetime import datetime, timedelta
from typing import Any

from harness.core.suite import Case


class Elapsed(timedelta):
    """Real elapsed time. A plain timedelta adds wall-clock time, across daylight saving too."""


def clock_values(case: Case) -> dict[str, Any]:
    """The names for dates and times. `now` is there only where the case has a frozen clock."""
    zone = case.zone

    def time(value: Any) -> datetime | None:
        try:
            moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
        except (TypeError, ValueError):
            # A model that writes "tomorrow" should fail an assertion, not crash the mock.
            return None
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)

    return _DURATIONS | {"time": time} | ({"now": time(case.now)} if case.now else {})


def clock_names(*, has_now: bool) -> list[str]:
    """The keys of `clock_values`, for checking a template without running it."""
    return [*_DURATIONS, "time", *(["now"] if has_now else [])]


_DURATIONS: dict[str, Any] = {
    "minutes": lambda count: Elapsed(minutes=count or 0),
    "hours": lambda count: Elapsed(hours=count or 0),
    "days": lambda count: timedelta(days=count or 0),
    "weeks": lambda count: timedelta(weeks=count or 0),
}
