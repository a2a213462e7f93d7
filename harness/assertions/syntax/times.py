"""Times and durations, as sentences and models write them. Only known shapes are read."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from harness.assertions.syntax.english import NUMBER_WORDS, word_set
from harness.assertions.syntax.nodes import InvalidAssertionError

_UNIT = r"(?:seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?|[smhdw])"
AMOUNT = r"[0-9]{1,9}(?:\.[0-9]+)?"
DURATION = rf"{AMOUNT} ?{_UNIT}(?: ?{AMOUNT} ?{_UNIT})*"
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}

_ISO = (
    r"(\d{4}-\d\d-\d\d|\d{8}(?=T)|\d{4}-W\d\d-\d)"
    r"(?:[T ](\d\d(?::?\d\d(?::?\d\d(?:[.,]\d+)?)?)?) ?(Z|UTC|GMT|[-+]\d\d(?::?[0-5]\d)?)?)?"
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WEEKDAY = "|".join(f"{name}|{name[:3]}" for name in _WEEKDAYS)
MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_MONTH = rf"{MONTH_NAME}\.?"
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WRITTEN = rf"(?:({WEEKDAY}),? )?({_MONTH} {_DAY}|{_DAY} (?:of )?{_MONTH})(?:,? (\d{{4}}))?"
_CLOCK = (
    r"(?P<clock>noon|midday|midnight|(?P<hour>\d\d?)(?=:| "
    r"?[ap]\.?m)(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?)"
    r"(?: (?P<zone>(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?|utc|[a-z]{1,3}t))?"
)
NEAR_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
WRITE_EXACTLY = "Write it as ISO 8601, as in 2026-03-28T09:00:00Z."


NUMERIC_DAY = r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})"
SHIFT = rf"now|in ({DURATION})|({DURATION}) from (?:now|today)|({DURATION}) ago"
PARTS_OF_DAY = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24)}
PART_OF_DAY = "|".join(PARTS_OF_DAY)
DAYS_OF_WEEK = rf"(?:an? |the )?(weekend|weekday)s?|a ({WEEKDAY})"
LONG_PERIOD = (
    rf"(this|next|last) (week|month|year|weekend|quarter)|({_MONTH})(?: (?:of )?(\d{{4}}))?"
    r"|((?:19|20)\d\d)|q([1-4]) (?:of )?(\d{4})"
)
EDGE_OF_PERIOD = r"(?:the )?(first|1st|first day|start|beginning|last day|end) of (.+)"
MONTHS_AHEAD = r"(\d{1,3}) (month|year)s? from (?:now|today)"
_STARTS = word_set(
    "now right noon midday midnight tonight in next this last a an the weekend weekday weekends "
    "weekdays q1 q2 q3 q4"
).union(NEAR_DAYS, _WEEKDAYS, NUMBER_WORDS)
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
DAY_LENGTH = timedelta(days=1)


def may_start_time(word: str) -> bool:
    """A quick test that spares `is_time` most words."""
    return (
        word[:1].isdigit() or word in _STARTS or (word[:3] in MONTHS or word in WEEKDAY.split("|"))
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
    text = normalized(text)
    if re.fullmatch(rf"{SHIFT}|{DAYS_OF_WEEK}|{LONG_PERIOD}|the (?:{PART_OF_DAY})", text):
        return True
    edge = re.fullmatch(EDGE_OF_PERIOD, split_clock(text)[0])
    if edge and re.fullmatch(LONG_PERIOD, edge[2]):
        return True
    day, clock = split_clock(re.sub(rf" (?:{PART_OF_DAY})$", "", text))
    days = (
        rf"\d{{4}}-\d\d-\d\d|{'|'.join(NEAR_DAYS)}|(?:(?:next|this) )?(?:{WEEKDAY})"
        rf"|{NUMERIC_DAY}|{_WRITTEN}|{SHIFT}|{MONTHS_AHEAD}"
    )
    return bool((clock and not day) or re.fullmatch(days, day))


def normalized(text: str) -> str:
    """In lower case, with one wording for `an hour`, `tonight` and the like."""
    text = re.sub(
        r"\b([a-z]+)(?= (?:minute|hour|day|week|month|year)s?\b(?! of))",
        lambda found: str(1 if found[1] in ("a", "an") else NUMBER_WORDS.get(found[1], found[1])),
        " ".join(text.lower().split()),
    )
    text = re.sub(r"^(?:right now|the current (?:time|moment)|the present)$", "now", text)
    text = re.sub(r"^the current (?:date|day)$", "today", text)
    text = re.sub(r"\b(?:business|working) day$", "weekday", text)
    text = re.sub(r"^(?:midnight tonight|tonight at midnight)$", "tomorrow at midnight", text)
    text = re.sub(r"(?:(?<=of )the|the current) (?=(?:week|month|year|quarter)$)", "this ", text)
    text = re.sub(rf"^this (?={PART_OF_DAY})", "today ", text)
    text = re.sub(r"^(?:the|this) (?:up)?coming ", "", text)
    text = re.sub(
        r"^the (?=\d)",
        "",
        re.sub(r"^tonight", "today" if "at" in text.split() else "today evening", text),
    )
    return re.sub(r"^(?:the )?day after tomorrow", "in 2 days", text)


def on_one_day(first: str, last: str) -> tuple[str, str]:
    """In `between 2pm and 4pm EST tomorrow`, the zone and the day are those of both ends."""
    (day, clock), (other_day, other_clock) = (
        split_clock(normalized(first)),
        split_clock(normalized(last)),
    )
    if not (clock and other_clock):
        return first, last
    if bool(day) == bool(other_day) and bool(clock["zone"]) == bool(other_clock["zone"]):
        return first, last
    zone, other_zone = (one["zone"] or "" for one in (clock, other_clock))
    return (
        f"{day or other_day} {clock['clock']} {(zone or other_zone).upper()}".strip(),
        f"{other_day or day} {other_clock['clock']} {(other_zone or zone).upper()}".strip(),
    )


def in_utc(text: str) -> str | None:
    """A time of day with no zone, put in UTC."""
    day, clock = split_clock(normalized(text))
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
        day, clock = split_clock(value.lower().strip())
        try:
            return (
                since_midnight(at_clock(date.min + DAY_LENGTH, clock, zone))
                if clock and not day
                else None
            )
        except (ValueError, InvalidAssertionError):
            return None
    return since_midnight(moment.astimezone(zone)) if moment else None


def since_midnight(moment: datetime) -> timedelta:
    """Its time of day."""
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
    moment = read_iso(text, zone)
    if moment is None:
        day_text, clock = split_clock(text.lower())
        day = written_day(day_text, None) if clock else None
        moment = at_clock(day, clock, zone) if day and clock else None
    return start_in_utc(moment, zone) if moment else None


def start_in_utc(moment: datetime | date, zone: tzinfo) -> datetime:
    """An instant, or the first instant of a day."""
    # In UTC, since Python compares two times of one zone by the wall clock.
    whole = moment if isinstance(moment, datetime) else datetime.combine(moment, time(), zone)
    return whole.astimezone(UTC)


def written_day(text: str, now: datetime | None) -> date | None:
    """`March 28`, `Saturday, 28 March 2026`."""
    written = re.fullmatch(_WRITTEN, text)
    if written is None:
        return None
    month = next(n for n, name in enumerate(MONTHS, 1) if name in written[2])
    number = int(re.sub(r"\D", "", written[2]))
    day = date(int(written[3] or required_now(now, text).year), month, number)
    if not written[3] and day < required_now(now, text).date():
        raise ambiguous(text, "that day has passed this year")
    if written[1] and weekday_number(written[1]) != day.weekday():
        raise ValueError(f"that day is a {day:%A}")
    return day


def read_iso(text: str, zone: tzinfo) -> datetime | date | None:
    """A time with no offset is in `zone`."""
    iso = re.fullmatch(_ISO, text.upper())
    if iso is None or iso[2] is None:
        return iso and date.fromisoformat(iso[1])
    offset = "Z" if iso[3] in ("UTC", "GMT") else iso[3] or ""
    moment = datetime.fromisoformat(f"{iso[1]}T{iso[2]}{offset}")
    return moment if offset else moment.replace(tzinfo=zone)


def split_clock(text: str) -> tuple[str, re.Match[str] | None]:
    """The words for the day, and the time of day that stands before or after them."""
    clock = re.fullmatch(rf"(?:(?P<day>.+?),? )??(?:at )?{_CLOCK}", text)
    clock = clock or re.fullmatch(rf"{_CLOCK},? (?:on )?(?P<day>.+)", text)
    return (clock["day"] or "", clock) if clock else (text, None)


def at_clock(day: date, clock: re.Match[str], zone: tzinfo) -> datetime:
    """That day, at a time of day from `split_clock`."""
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


def weekday_number(name: str) -> int:
    """Monday is 0."""
    return [day[:3] for day in _WEEKDAYS].index(name[:3])


def required_now(now: datetime | None, text: str) -> datetime:
    """Raises InvalidAssertionError if a relative time has no clock."""
    if now is None:
        raise InvalidAssertionError(
            f'"{text}" is relative, and the suite has no `now`.',
            'Add "now": "2026-03-28T09:00:00Z" to the suite, or write the time in full.',
        )
    return now


def ambiguous(text: str, why: str) -> InvalidAssertionError:
    """The error for a time that people would take in different ways."""
    return InvalidAssertionError(f'"{text}" is ambiguous: {why}.', WRITE_EXACTLY)
