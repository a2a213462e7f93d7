"""Times and durations, as sentences and models write them. Only known shapes are read."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from harness.assertions.syntax.conditions import Timed
from harness.assertions.syntax.nodes import InvalidAssertionError
from harness.core.suite import Case
from harness.core.text import clip

_UNIT = r"(?:seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?|[smhdw])"
AMOUNT = r"[0-9]{1,9}(?:\.[0-9]+)?"
DURATION = rf"{AMOUNT} ?{_UNIT}(?: ?{AMOUNT} ?{_UNIT})*"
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
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WRITTEN = rf"(?:({_WEEKDAY}),? )?({_MONTH} {_DAY}|{_DAY} (?:of )?{_MONTH})(?:,? (\d{{4}}))?"
_CLOCK = (
    r"(?P<clock>noon|midday|midnight|(?P<hour>\d\d?)(?=:| "
    r"?[ap]\.?m)(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?)"
    r"(?: (?P<zone>(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?|utc|[a-z]{1,3}t))?"
)
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_TICK = timedelta(microseconds=1)
_EXACT = "Write it as ISO 8601, as in 2026-03-28T09:00:00Z."


_NUMERIC_DAY = r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})"
_SHIFT = rf"now|in ({DURATION})|({DURATION}) from (?:now|today)|({DURATION}) ago"
_PARTS_OF_DAY = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24)}
_PART = "|".join(_PARTS_OF_DAY)
_DAYS_OF_WEEK = rf"(?:an? |the )?(weekend|weekday)s?|a ({_WEEKDAY})"
_LONG = rf"(this|next|last) (week|month|year)|({_MONTH})(?: (\d{{4}}))?|((?:19|20)\d\d)"
_STARTS = frozenset(
    (
        "now",
        "noon",
        "midday",
        "midnight",
        "tonight",
        "in",
        "next",
        "this",
        "last",
        "a",
        "an",
        "one",
        "the",
        "weekend",
        "weekday",
        "weekends",
        "weekdays",
    )
).union(_NEAR_DAYS, _WEEKDAYS)
# Hours from UTC. A name with several meanings, such as IST, CST or BST, is not here.
_ZONES = {
    "utc": 0,
    "gmt": 0,
    "est": -5,
    "edt": -4,
    "cdt": -5,
    "mdt": -6,
    "mst": -7,
    "pst": -8,
    "pdt": -7,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "jst": 9,
    "kst": 9,
    "sgt": 8,
    "hkt": 8,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
}
_REGIONS = {"et": "America/New_York", "ct": "America/Chicago", "pt": "America/Los_Angeles"}
# A smaller number, up to September 2001, is a count or a time of day.
_LEAST_UNIX_TIME = 10**9
_DAY_LENGTH = timedelta(days=1)
_Point = TypeVar("_Point", datetime, timedelta)


class Clock(NamedTuple):
    """A case's idea of the time."""

    now: datetime | None
    zone: tzinfo

    @staticmethod
    def of(case: Case) -> "Clock":
        now, zone = case.now, case.zone
        return Clock(
            now and (now if now.tzinfo else now.replace(tzinfo=zone)).astimezone(zone), zone
        )


class Window(NamedTuple):
    """The instants that meet a condition, ends included."""

    first: datetime
    last: datetime
    # The time or day that the sentence names.
    anchor: datetime | date


class Daily(NamedTuple):
    """The times of day that meet a condition on any date, ends included."""

    first: timedelta
    last: timedelta
    zone: tzinfo


class Weekly(NamedTuple):
    """The days of the week that meet a condition. Monday is 0."""

    days: tuple[int, ...]


def may_start_time(word: str) -> bool:
    """A quick test that spares `is_time` most words."""
    return (
        word[:1].isdigit()
        or word in _STARTS
        or (word[:3] in _MONTHS or word in _WEEKDAY.split("|"))
    )


def is_duration(text: str) -> bool:
    """Whether a text is a length of time."""
    return bool(re.fullmatch(DURATION, text))


def is_iso(text: str) -> bool:
    """Whether a text has the shape of an ISO 8601 date or time."""
    return text[:4].isdigit() and bool(re.fullmatch(_ISO, text.upper()))


@lru_cache(maxsize=4096)
def is_time(text: str) -> bool:
    """Whether a text has the shape of a time. It may still be ambiguous, or need a clock."""
    if is_iso(text) or re.fullmatch(r"[0-9]{9,11}", text):
        return True
    text = _plain(text)
    if re.fullmatch(rf"{_SHIFT}|{_DAYS_OF_WEEK}|{_LONG}|the (?:{_PART})", text):
        return True
    day, clock = _split_clock(re.sub(rf" (?:{_PART})$", "", text))
    days = (
        rf"\d{{4}}-\d\d-\d\d|{'|'.join(_NEAR_DAYS)}|(?:(?:next|this) )?(?:{_WEEKDAY})"
        rf"|{_NUMERIC_DAY}|{_WRITTEN}|{_SHIFT}"
    )
    return bool((clock and not day) or re.fullmatch(days, day))


def _plain(text: str) -> str:
    text = re.sub(r"\b(?:an?|one) (?=minute|hour|day|week\b)", "1 ", " ".join(text.lower().split()))
    text = re.sub(rf"^this (?={_PART})", "today ", text)
    text = re.sub(r"^(?:the|this) (?:up)?coming ", "", text)
    text = re.sub(
        r"^the (?=\d)",
        "",
        re.sub(r"^tonight", "today" if "at" in text.split() else "today evening", text),
    )
    return re.sub(r"^(?:the )?day after tomorrow", "in 2 days", text)


def on_one_day(first: str, last: str) -> tuple[str, str]:
    """In `between 2pm and 4pm tomorrow`, the day is that of both ends."""
    (day, clock), (other_day, other_clock) = _split_clock(_plain(first)), _split_clock(_plain(last))
    if clock and other_clock and bool(day) != bool(other_day):
        return (first, f"{day} {last}") if day else (f"{other_day} {first}", last)
    return first, last


def in_utc(text: str) -> str | None:
    """A time of day with no zone, put in UTC."""
    day, clock = _split_clock(_plain(text))
    return f"{day} {clock['clock']} UTC".strip() if clock and not clock["zone"] else None


def spans_midnight(first: str, last: str) -> bool:
    """Whether these are times of day, of which the first is the later."""
    start, end = time_of_day(first, UTC), time_of_day(last, UTC)
    return start is not None and end is not None and start > end


def time_of_day(value: Any, zone: tzinfo) -> timedelta | None:
    """How long after midnight a value is, where it says so."""
    if not isinstance(value, str) or len(value) > 100:
        moment = instant(value, zone)
    elif re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return None
    elif (moment := instant(value, zone)) is None:
        day, clock = _split_clock(value.lower().strip())
        try:
            return (
                _since_midnight(_at(date.min + _DAY_LENGTH, clock, zone))
                if clock and not day
                else None
            )
        except (ValueError, InvalidAssertionError):
            return None
    return _since_midnight(moment.astimezone(zone)) if moment else None


def _since_midnight(moment: datetime) -> timedelta:
    return timedelta(hours=moment.hour, minutes=moment.minute, seconds=moment.second)


def duration(text: str) -> timedelta:
    """A span of time as a sentence writes it: `2h`, `1 hour 30 min`."""
    parts = re.findall(rf"({AMOUNT}) ?([a-z])", text.lower())
    return timedelta(seconds=float(sum(Decimal(amount) * _SECONDS[unit] for amount, unit in parts)))


def instant(value: Any, zone: tzinfo) -> datetime | None:
    """A model's value as a time in UTC, where it is a whole one."""
    try:
        if isinstance(value, str):
            return _instant_of_text(value, zone) if len(value) < 100 else None
        is_unix = type(value) in (int, float) and value >= _LEAST_UNIX_TIME
        return datetime.fromtimestamp(value, UTC) if is_unix else None
    except (ValueError, OverflowError, OSError, InvalidAssertionError):
        return None


@lru_cache(maxsize=4096)
def _instant_of_text(text: str, zone: tzinfo) -> datetime | None:
    text = " ".join(text.split())
    moment = _iso(text, zone)
    if moment is None:
        day_text, clock = _split_clock(text.lower())
        day = _written_day(day_text, None) if clock else None
        moment = _at(day, clock, zone) if day and clock else None
    return _start(moment, zone) if moment else None


@lru_cache(maxsize=4096)
def window(condition: Timed, clock: Clock) -> Window | Daily | Weekly:
    """Raises InvalidAssertionError where the time is unreadable, ambiguous or needs a clock."""
    try:
        text = _plain(condition.when)
        return _recurring(condition, text, clock.zone) or _window(condition, text, clock)
    except (ValueError, OverflowError, KeyError) as error:
        raise InvalidAssertionError(
            f"{clip(condition.when)} is not a time ({error}).", _EXACT
        ) from None


def _recurring(condition: Timed, text: str, zone: tzinfo) -> Daily | Weekly | None:
    relation = condition.relation
    if days := re.fullmatch(_DAYS_OF_WEEK, text):
        if relation not in ("at", "on"):
            raise _ambiguous(text, "there is one in every week")
        return Weekly(
            (_weekday(days[2]),) if days[2] else (5, 6) if days[1] == "weekend" else (0, 1, 2, 3, 4)
        )
    day, clock = _split_clock(text)
    if part := _PARTS_OF_DAY.get(text.removeprefix("the ")):
        start, end = timedelta(hours=part[0]), timedelta(hours=part[1]) - _TICK
    elif clock and not day:
        moment = _at(date(2000, 1, 1), clock, zone)
        start = end = _since_midnight(moment)
        zone = moment.tzinfo or zone
        if clock["clock"] == "midnight" and relation in ("before", "until"):
            start = end = _DAY_LENGTH
    else:
        return None
    return Daily(*_related(condition, start, end, timedelta(), _DAY_LENGTH), zone)


def _related(
    condition: Timed, start: _Point, end: _Point, least: _Point, most: _Point
) -> tuple[_Point, _Point]:
    """The stretch that stands in the condition's relation to the one from start to end."""
    match condition.relation:
        case "before":
            return least, start - _TICK
        case "after":
            return end + _TICK, most
        case "from":
            return start, most
        case "until":
            return least, end
        case "within":
            reach = duration(condition.duration)
            return start - reach, start + reach
    return start, end


def _window(condition: Timed, text: str, clock: Clock) -> Window:
    now, zone = clock
    text, *part = re.split(rf" ({_PART})$", text)
    days = _long_period(text, now)
    is_day = part or condition.relation in ("at", "on")
    anchor = (
        days[0]
        if days
        else (_expected_day(text, now) if is_day else None) or _expected(text, now, zone)
    )
    start = end = _start(anchor, zone)
    if not isinstance(anchor, datetime):
        end = _start(days[1] if days else anchor + _DAY_LENGTH, zone) - _TICK
        if part:
            midnight = datetime.combine(anchor, time(), zone)
            start, end = (
                _start(midnight + timedelta(hours=hour), zone) for hour in _PARTS_OF_DAY[part[0]]
            )
            end -= _TICK
    elif condition.relation == "on" and is_iso(text):
        raise InvalidAssertionError(
            "`is on` takes a day, not a time.", "Use `is within 1h of` for a time."
        )
    elif anchor.replace(fold=1).utcoffset() != anchor.replace(fold=0).utcoffset():
        raise _ambiguous(condition.when, "the clocks change then")
    if (
        condition.relation == "within"
        and (text in _NEAR_DAYS or days or part)
        and (days or part or duration(condition.duration) % _DAY_LENGTH)
    ):
        raise _ambiguous(condition.when, "it has no time of day")
    ends = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
    return Window(*_related(condition, start, end, *ends), anchor)


def _long_period(text: str, now: datetime | None) -> tuple[date, date] | None:
    """The first day of a week, a month or a year, and the first day after it."""
    if not (found := re.fullmatch(_LONG, text)):
        return None
    which, unit, month, year, whole_year = found.groups()
    step = {"last": -1, "next": 1}.get(which, 0)
    if unit == "week":
        today = _needed(now, text).date()
        monday = today + timedelta(days=7 * step - today.weekday())
        return monday, monday + timedelta(days=7)
    if whole_year or unit == "year":
        number = int(whole_year or _needed(now, text).year + step)
        return date(number, 1, 1), date(number + 1, 1, 1)
    months = 12 * int(year or _needed(now, text).year) + (
        _MONTHS.index(month[:3]) if month else _needed(now, text).month - 1 + step
    )
    first, after = (date(n // 12, n % 12 + 1, 1) for n in (months, months + 1))
    if month and not year and after <= _needed(now, text).date():
        raise _ambiguous(text, "that month has passed this year")
    return first, after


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
        if ahead == 7 and named[1] != "next":
            raise _ambiguous(text, "it is that day today")
        if named[1] and (named[1] == "next") != (today.weekday() + ahead > 6):
            raise _ambiguous(text, "people differ on which week that is")
        return today + timedelta(days=ahead)
    if numeric := re.fullmatch(_NUMERIC_DAY, text):
        month, day = sorted(map(int, numeric.groups()[:2]))
        if month < day <= 12:
            raise _ambiguous(text, "either number could be the month")
        return date(int(numeric[3]), month, day)
    return _written_day(text, now)


def _shift(text: str) -> timedelta | None:
    """How far from now a text such as "in 2 hours" or "a week ago" points."""
    shift = re.fullmatch(_SHIFT, text)
    return duration(shift[1] or shift[2] or "") - duration(shift[3] or "") if shift else None


def _written_day(text: str, now: datetime | None) -> date | None:
    written = re.fullmatch(_WRITTEN, text)
    if written is None:
        return None
    month = next(n for n, name in enumerate(_MONTHS, 1) if name in written[2])
    number = int(re.sub(r"\D", "", written[2]))
    day = date(int(written[3] or _needed(now, text).year), month, number)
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
    hour = int(clock["hour"] or (0 if clock["clock"] == "midnight" else 12))
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("am and pm go with hours from 1 to 12")
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    named = _named_zone(clock["zone"]) if clock["zone"] else zone
    minute, second = int(clock["minute"] or 0), int(clock["second"] or 0)
    return datetime.combine(day, time(hour, minute, second), named)


def _named_zone(name: str) -> tzinfo:
    if name in _REGIONS:
        return ZoneInfo(_REGIONS[name])
    if name in _ZONES:
        return timezone(timedelta(hours=_ZONES[name]))
    if offset := re.fullmatch(r"(?:utc|gmt)?([-+])(\d\d??):?(\d\d)?", name):
        length = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-length if offset[1] == "-" else length)
    raise InvalidAssertionError(
        f"{name.upper()} is not the name of just one time zone.", "Give its offset, as in +05:30."
    )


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
