"""Times and durations. Only known shapes reach dateparser, which finds a date in anything."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from harness.assertions.syntax.conditions import AMOUNT, DURATION, Timed
from harness.assertions.syntax.nodes import InvalidAssertionError
from harness.core.text import clip

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}

_ISO = (
    r"(\d{4}-\d\d-\d\d|\d{8}(?=T)|\d{4}-W\d\d-\d)"
    r"(?:[T ](\d\d(?::?\d\d(?::?\d\d(?:[.,]\d+)?)?)?) ?(Z|UTC|GMT|[-+]\d\d(?::?[0-5]\d)?)?)?"
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY = "|".join(f"{name}|{name[:3]}" for name in _WEEKDAYS)
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WRITTEN = rf"(?:({_WEEKDAY}),? )?({_MONTH} {_DAY}|{_DAY} (?:of )?{_MONTH})(?:,? (\d{{4}}))?"
_CLOCK = (
    r"(?P<clock>noon|(?P<hour>\d\d?)(?=:| ?[ap]\.?m)(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?)"
    r"(?: (?P<zone>(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?|utc|[a-z]{2,3}t))?"
)
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_TICK = timedelta(microseconds=1)
_EXACT = "Write it as ISO 8601, as in 2026-03-28T09:00:00Z."


class Window(NamedTuple):
    """The instants that meet a condition, ends included."""

    first: datetime
    last: datetime
    # The time or day that the sentence names.
    anchor: datetime | date


def duration(text: str) -> timedelta:
    """A span of time as a sentence writes it: `2h`, `1 hour 30 min`."""
    parts = re.findall(rf"({AMOUNT}) ?([a-z])", text.lower())
    return timedelta(seconds=float(sum(Decimal(amount) * _SECONDS[unit] for amount, unit in parts)))


def instant(value: Any, timezone: str) -> datetime | None:
    """A model's value as a time in UTC, where it is a whole one."""
    try:
        if isinstance(value, str):
            return _instant_of_text(value, timezone) if len(value) < 100 else None
        return datetime.fromtimestamp(value, UTC) if type(value) in (int, float) else None
    except (ValueError, OverflowError, OSError, InvalidAssertionError):
        return None


@lru_cache(maxsize=4096)
def _instant_of_text(text: str, timezone: str) -> datetime | None:
    text, zone = " ".join(text.split()), ZoneInfo(timezone)
    moment = _iso(text, zone)
    if moment is None:
        day_text, clock = _split_clock(text.lower())
        day = _written_day(day_text, None) if clock else None
        moment = _at(day, clock, zone) if day and clock else None
    return _start(moment, zone) if moment else None


@lru_cache(maxsize=4096)
def window(condition: Timed, now: datetime | None, timezone: str) -> Window:
    """Raises NotUnderstood where the sentence's time is unreadable, ambiguous or needs a clock."""
    try:
        zone = ZoneInfo(timezone)
        local = now and (now if now.tzinfo else now.replace(tzinfo=zone)).astimezone(zone)
        text = " ".join(condition.when.lower().split())
        day = _expected_day(text, local) if condition.relation == "on" else None
        return _window(condition, day or _expected(text, local, zone), zone)
    except (ValueError, OverflowError, KeyError) as error:
        raise InvalidAssertionError(
            f"{clip(condition.when)} is not a time ({error}).", _EXACT
        ) from None


def _window(condition: Timed, anchor: datetime | date, zone: tzinfo) -> Window:
    start = end = _start(anchor, zone)
    if not isinstance(anchor, datetime):
        end = _start(anchor + timedelta(days=1), zone) - _TICK
    elif condition.relation == "on":
        raise InvalidAssertionError(
            "`is on` takes a day, not a time.", "Use `is within 1h of` for a time."
        )
    elif anchor.replace(fold=1).utcoffset() != anchor.replace(fold=0).utcoffset():
        raise _ambiguous(condition.when, "the clocks change then")
    match condition.relation:
        case "on":
            return Window(start, end, anchor)
        case "before":
            return Window(datetime.min.replace(tzinfo=UTC), start - _TICK, anchor)
        case "after":
            return Window(end + _TICK, datetime.max.replace(tzinfo=UTC), anchor)
    if condition.when.lower() in _NEAR_DAYS:
        raise _ambiguous(condition.when, "it has no time of day")
    reach = duration(condition.duration)
    return Window(start - reach, start + reach, anchor)


def _start(moment: datetime | date, zone: tzinfo) -> datetime:
    # In UTC, since Python compares two times of one zone by the wall clock.
    whole = moment if isinstance(moment, datetime) else datetime.combine(moment, time(), zone)
    return whole.astimezone(UTC)


def _expected(text: str, now: datetime | None, zone: tzinfo) -> datetime | date:
    if moment := _iso(text, zone):
        return moment
    if re.fullmatch(r"[0-9]{9,11}", text):
        return datetime.fromtimestamp(int(text), UTC)
    if (shift := _shift(text)) is not None:
        return _needed(now, text).astimezone(UTC) + shift
    day_text, clock = _split_clock(text)
    if clock and not day_text:
        today = _at(_needed(now, text).date(), clock, zone)
        if today < _needed(now, text):
            raise _ambiguous(text, "that time has passed today")
        return today
    day = _expected_day(day_text, now)
    if day is None:
        is_prose = not re.search(rf"\d|\b(?:{_WEEKDAY}|{'|'.join(_NEAR_DAYS)}|now)\b", text)
        mend = f"{_EXACT} With `now` set, `Friday` and `tomorrow at 9am` work too."
        raise InvalidAssertionError(f'"{clip(text)}" is not a time.', mend, is_prose=is_prose)
    return _at(day, clock, zone) if clock else day


def _expected_day(text: str, now: datetime | None) -> date | None:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return date.fromisoformat(text)
    if text in _NEAR_DAYS:
        return _needed(now, text).date() + timedelta(days=_NEAR_DAYS[text])
    if (shift := _shift(text)) and not shift % timedelta(days=1):
        return _needed(now, text).date() + shift
    if named := re.fullmatch(rf"(?:(next|this) )?({_WEEKDAY})", text):
        today = _needed(now, text).date()
        ahead = (_weekday(named[2]) - today.weekday() - 1) % 7 + 1
        if named[1] and (named[1] == "next") != (today.weekday() + ahead > 6):
            raise _ambiguous(text, "people differ on which week that is")
        return today + timedelta(days=ahead)
    if numeric := re.fullmatch(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})", text):
        month, day = sorted(map(int, numeric.groups()[:2]))
        if month < day <= 12:
            raise _ambiguous(text, "either number could be the month")
        return date(int(numeric[3]), month, day)
    return _written_day(text, now)


def _shift(text: str) -> timedelta | None:
    """How far from now a text such as "in 2 hours" or "a week ago" points."""
    text = re.sub(r"\b(?:an?|one) ", "1 ", text)
    shift = re.fullmatch(rf"now|in ({DURATION})|({DURATION}) from now|({DURATION}) ago", text)
    return duration(shift[1] or shift[2] or "") - duration(shift[3] or "") if shift else None


def _written_day(text: str, now: datetime | None) -> date | None:
    written = re.fullmatch(_WRITTEN, text)
    if written is None:
        return None
    day = _parse(f"{written[2]} {written[3] or _needed(now, text).year}").date()
    if not written[3] and day < _needed(now, text).date():
        raise _ambiguous(text, "that day has passed this year")
    if written[1] and _weekday(written[1]) != day.weekday():
        raise ValueError(f"that day is a {day:%A}")
    return day


def _iso(text: str, zone: tzinfo) -> datetime | date | None:
    iso = re.fullmatch(_ISO, text.upper())
    if iso is None or iso[2] is None:
        return iso and date.fromisoformat(iso[1])
    offset = "Z" if iso[3] in ("UTC", "GMT") else iso[3] or ""
    moment = datetime.fromisoformat(f"{iso[1]}T{iso[2]}{offset}")
    return moment if offset else moment.replace(tzinfo=zone)


def _split_clock(text: str) -> tuple[str, re.Match[str] | None]:
    """The words for the day, and the time of day that stands before or after them."""
    clock = re.fullmatch(rf"(?:(?P<day>.+?),? )??(?:at )?{_CLOCK}", text)
    clock = clock or re.fullmatch(rf"{_CLOCK},? (?:on )?(?P<day>.+)", text)
    return (clock["day"] or "", clock) if clock else (text, None)


def _at(day: date, clock: re.Match[str], zone: tzinfo) -> datetime:
    hour = int(clock["hour"] or 12)
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("am and pm go with hours from 1 to 12")
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    named = (
        _parse(f"1 January 2000 12:00 {clock['zone'].upper()}").tzinfo if clock["zone"] else zone
    )
    if named is None:
        raise ValueError(f"{clock['zone']} is not a zone")
    minute, second = int(clock["minute"] or 0), int(clock["second"] or 0)
    return datetime.combine(day, time(hour, minute, second), named)


@lru_cache(maxsize=4096)
def _parse(text: str) -> datetime:
    import dateparser

    moment = dateparser.parse(
        text, languages=["en"], settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    )
    if moment is None:
        raise ValueError("there is no such day or zone")
    return moment


def _weekday(name: str) -> int:
    return [day[:3] for day in _WEEKDAYS].index(name[:3])


def _needed(now: datetime | None, text: str) -> datetime:
    if now is None:
        raise InvalidAssertionError(
            f'"{text}" is relative, and the suite has no `now`.',
            'Add "now": "2026-03-28T09:00:00Z" to the suite, or write the time in full.',
        )
    return now


def _ambiguous(text: str, why: str) -> InvalidAssertionError:
    return InvalidAssertionError(f'"{text}" is ambiguous: {why}.', _EXACT)
