"""The instants that meet a condition on a time, given the case's clock."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple, TypeVar

from harness.assertions.syntax.conditions import Timed
from harness.assertions.syntax.nodes import InvalidAssertionError
from harness.assertions.syntax.times import (
    DAY_LENGTH,
    DAYS_OF_WEEK,
    EDGE_OF_PERIOD,
    LONG_PERIOD,
    MONTHS,
    MONTHS_AHEAD,
    NEAR_DAYS,
    NUMERIC_DAY,
    PART_OF_DAY,
    PARTS_OF_DAY,
    SHIFT,
    WEEKDAY,
    WRITE_EXACTLY,
    ambiguous,
    at_clock,
    duration,
    is_iso,
    normalized,
    read_iso,
    required_now,
    since_midnight,
    split_clock,
    start_in_utc,
    weekday_number,
    written_day,
)
from harness.core.suite import Case
from harness.core.text import clip

_TICK = timedelta(microseconds=1)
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


@lru_cache(maxsize=4096)
def window(condition: Timed, clock: Clock) -> Window | Daily | Weekly:
    """Raises InvalidAssertionError where the time is unreadable, ambiguous or needs a clock."""
    try:
        text = normalized(condition.when)
        if re.search(r"(?<![\w:+-])[1-6]:\d\d(?![:\d]| ?[ap]\.?m)", text):
            raise ambiguous(condition.when, "it could be am or pm")
        return _recurring(condition, text, clock.zone) or _window(condition, text, clock)
    except (ValueError, OverflowError, KeyError) as error:
        raise InvalidAssertionError(
            f"{clip(condition.when)} is not a time ({error}).", WRITE_EXACTLY
        ) from None


def is_bare_weekday(condition: Timed) -> bool:
    """Whether it is `on Monday`, which is the next one where it is wanted."""
    return condition.relation in ("at", "on") and bool(re.fullmatch(WEEKDAY, condition.when, re.I))


def check_shared(parts: Sequence[Timed]) -> None:
    """Raise InvalidAssertionError where only some times of day have a day, or a zone."""
    clocks = [split_clock(normalized(one.when)) for one in parts if not is_iso(one.when)]
    if len({(bool(day), bool(clock["zone"])) for day, clock in clocks if clock}) > 1:
        raise _given_once()


def _given_once() -> InvalidAssertionError:
    return InvalidAssertionError(
        "a day, an hour or a zone is given for one of its times, and may be meant of all.",
        "Write each in full, as in `tomorrow at 2pm or tomorrow at 3pm`.",
    )


def check_together(parts: Sequence[Timed], clock: Clock, *, is_either: bool) -> None:
    """Raise InvalidAssertionError where times on one field can't each be meant as they stand."""
    found = [(one, window(one, clock)) for one in parts]
    daily = [wanted for _, wanted in found if isinstance(wanted, Daily)]
    dated = [(one, wanted) for one, wanted in found if isinstance(wanted, Window)]
    has_clock = {
        isinstance(wanted.anchor, datetime) for one, wanted in dated if one.relation in ("at", "on")
    }
    if is_either and ((daily and dated) or len(has_clock) > 1):
        raise _given_once()
    is_one_zone = len({one.zone for one in daily}) == 1
    if not is_either and is_one_zone and max(d.first for d in daily) > min(d.last for d in daily):
        raise InvalidAssertionError(
            "no time of day meets all of it.", "For a night, write `between 10pm and 2am`."
        )


def _recurring(condition: Timed, text: str, zone: tzinfo) -> Daily | Weekly | None:
    relation = condition.relation
    if days := re.fullmatch(DAYS_OF_WEEK, text):
        if relation not in ("at", "on"):
            raise ambiguous(text, "there is one in every week")
        return Weekly(
            (weekday_number(days[2]),)
            if days[2]
            else (5, 6)
            if days[1] == "weekend"
            else (0, 1, 2, 3, 4)
        )
    day, clock = split_clock(text)
    if part := PARTS_OF_DAY.get(text.removeprefix("the ")):
        start, end = timedelta(hours=part[0]), timedelta(hours=part[1]) - _TICK
    elif clock and not day:
        moment = at_clock(date(2000, 1, 1), clock, zone)
        start = end = since_midnight(moment)
        zone = moment.tzinfo or zone
        if clock["clock"] == "midnight" and relation in ("before", "until"):
            start = end = DAY_LENGTH
    else:
        return None
    return Daily(*_related(condition, start, end, timedelta(), DAY_LENGTH), zone)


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
    text, *part = re.split(rf" ({PART_OF_DAY})$", text)
    days = _long_period(text, now)
    is_day = part or condition.relation in ("at", "on") or text.endswith("from today")
    anchor = (
        days[0]
        if days
        else (_expected_day(text, now) if is_day else None) or _expected(text, now, zone)
    )
    # `by midnight on Friday` is the end of that day. `tonight` was made tomorrow's start already.
    is_deadline = condition.relation in ("before", "until") and "midnight" in text
    if is_deadline and "tonight" not in condition.when.lower():
        anchor += DAY_LENGTH
    start = end = start_in_utc(anchor, zone)
    if not isinstance(anchor, datetime):
        end = start_in_utc(days[1] if days else anchor + DAY_LENGTH, zone) - _TICK
        if part:
            midnight = datetime.combine(anchor, time(), zone)
            start, end = (
                start_in_utc(midnight + timedelta(hours=hour), zone)
                for hour in PARTS_OF_DAY[part[0]]
            )
            end -= _TICK
    elif condition.relation == "on" and is_iso(text):
        raise InvalidAssertionError(
            "`is on` takes a day, not a time.", "Use `is within 1h of` for a time."
        )
    elif anchor.replace(fold=1).utcoffset() != anchor.replace(fold=0).utcoffset():
        raise ambiguous(condition.when, "the clocks change then")
    if (
        condition.relation == "within"
        and (text in NEAR_DAYS or days or part)
        and (days or part or duration(condition.duration) % DAY_LENGTH)
    ):
        raise ambiguous(condition.when, "it has no time of day")
    ends = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
    return Window(*_related(condition, start, end, *ends), anchor)


def _long_period(text: str, now: datetime | None) -> tuple[date, date] | None:
    """The first day of a week, a month or a longer period, and the first day after it."""
    if not (found := re.fullmatch(LONG_PERIOD, text)):
        return None
    which, unit, month, year, whole_year, quarter, quarter_year = found.groups()
    step = {"last": -1, "next": 1}.get(which, 0)
    if unit in ("week", "weekend"):
        if unit == "weekend" and which == "next":
            raise ambiguous(text, "people differ on which week that is")
        today = required_now(now, text).date()
        monday = today + timedelta(days=7 * step - today.weekday())
        return monday + timedelta(days=5 if unit == "weekend" else 0), monday + timedelta(days=7)
    if quarter:
        return _months(12 * int(quarter_year) + 3 * int(quarter) - 3, 3)
    if unit == "quarter":
        today = required_now(now, text).date()
        return _months(12 * today.year + 3 * ((today.month - 1) // 3 + step), 3)
    if whole_year or unit == "year":
        number = int(whole_year or required_now(now, text).year + step)
        return date(number, 1, 1), date(number + 1, 1, 1)
    months = 12 * int(year or required_now(now, text).year) + (
        MONTHS.index(month[:3]) if month else required_now(now, text).month - 1 + step
    )
    first, after = _months(months, 1)
    if month and not year and after <= required_now(now, text).date():
        raise ambiguous(text, "that month has passed this year")
    return first, after


def _months(start: int, length: int) -> tuple[date, date]:
    """`start` counts months from January of the year 0."""
    first, after = (date(n // 12, n % 12 + 1, 1) for n in (start, start + length))
    return first, after


def _expected(text: str, now: datetime | None, zone: tzinfo) -> datetime | date:
    if moment := read_iso(text, zone):
        return moment
    if re.fullmatch(r"[0-9]{9,11}", text):
        return datetime.fromtimestamp(int(text), UTC)
    if (shift := _shift(text)) is not None:
        return required_now(now, text).astimezone(UTC) + shift
    day_text, clock = split_clock(text)
    day = _expected_day(day_text, now)
    if day is None:
        is_prose = not re.search(rf"\d|\b(?:{WEEKDAY}|{'|'.join(NEAR_DAYS)}|now)\b", text)
        mend = f"{WRITE_EXACTLY} With `now` set, `Friday` and `tomorrow at 9am` work too."
        raise InvalidAssertionError(f'"{clip(text)}" is not a time.', mend, is_prose=is_prose)
    return at_clock(day, clock, zone) if clock else day


def _expected_day(text: str, now: datetime | None) -> date | None:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return date.fromisoformat(text)
    if (edge := re.fullmatch(EDGE_OF_PERIOD, text)) and (days := _long_period(edge[2], now)):
        if edge[2].endswith("week") and edge[1] in ("end", "last day"):
            raise ambiguous(text, "a week may end on Friday or on Sunday")
        return days[1] - DAY_LENGTH if edge[1] in ("end", "last day") else days[0]
    if ahead_by := re.fullmatch(MONTHS_AHEAD, text):
        today = required_now(now, text).date()
        months = int(ahead_by[1]) * (12 if ahead_by[2] == "year" else 1)
        return _months(12 * today.year + today.month - 1 + months, 1)[0].replace(day=today.day)
    if text in NEAR_DAYS:
        return required_now(now, text).date() + timedelta(days=NEAR_DAYS[text])
    if (shift := _shift(text)) and not shift % timedelta(days=1):
        return required_now(now, text).date() + shift
    if named := re.fullmatch(rf"(?:(next|this) )?({WEEKDAY})", text):
        today = required_now(now, text).date()
        ahead = (weekday_number(named[2]) - today.weekday() - 1) % 7 + 1
        if ahead == 7 and named[1] != "next":
            raise ambiguous(text, "it is that day today")
        if named[1] and (named[1] == "next") != (today.weekday() + ahead > 6):
            raise ambiguous(text, "people differ on which week that is")
        return today + timedelta(days=ahead)
    if numeric := re.fullmatch(NUMERIC_DAY, text):
        month, day = sorted(map(int, numeric.groups()[:2]))
        if month < day <= 12:
            raise ambiguous(text, "either number could be the month")
        return date(int(numeric[3]), month, day)
    return written_day(text, now)


def _shift(text: str) -> timedelta | None:
    """How far from now a text such as "in 2 hours" or "a week ago" points."""
    shift = re.fullmatch(SHIFT, text)
    return duration(shift[1] or shift[2] or "") - duration(shift[3] or "") if shift else None
