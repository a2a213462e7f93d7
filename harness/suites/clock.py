"""A suite's or a case's frozen clock."""

from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from harness.core.errors import nearest
from harness.documents.locations import Location, quote_value
from harness.suites.file_format import SharedEntry


@dataclass(frozen=True, slots=True)
class Clock:
    now: datetime | None = None
    timezone: str = "UTC"


def read_clock(entry: SharedEntry, location: Location, outer: Clock) -> Clock:
    """The entry's clock, with the `outer` one filling in what it leaves out."""
    if entry.now is None and entry.timezone is None:
        return outer
    name = outer.timezone if entry.timezone is None else entry.timezone
    zone = _zone(name, location.at("timezone"))
    return Clock(
        outer.now if entry.now is None else _time(entry.now, zone, location.at("now")), name
    )


def _time(written: str, zone: tzinfo, location: Location) -> datetime:
    try:
        time = datetime.fromisoformat(written.strip().upper())
    except ValueError:
        raise location.error(
            f"{quote_value(written)} is not an ISO 8601 time.", "Write it as 2026-03-28T09:00:00Z."
        ) from None
    return time if time.tzinfo else time.replace(tzinfo=zone)


def _zone(name: str, location: Location) -> tzinfo:
    if name == "UTC":
        return UTC
    from zoneinfo import ZoneInfo, available_timezones

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        match = nearest(name, sorted(available_timezones()))
        mend = f"Did you mean {match}?" if match else "Give a name such as Europe/Paris."
        raise location.error(f"unknown time zone {quote_value(name)}.", mend) from None
