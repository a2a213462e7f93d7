import pytest

from tests.assertions.support import call, status, verdict

SATURDAY = "2026-03-28T09:00:00Z"


def of(condition, value, **clock):
    return status(f"do_a at {condition}", call("do_a", {"at": value}), **clock)


@pytest.mark.parametrize(
    "value",
    [
        "2026-03-28 09:00",
        "2026-03-28t04:00:00.000-05:00",
        "20260328T090000Z",
        "Saturday, March 28th, 2026 at 9 AM",
        "28 March 2026 4:00 am EST",
        "Sat, 28 Mar 2026 09:00:00 GMT",
        1774688400.0,
    ],
)
def test_spellings_of_one_instant(value):
    assert of(f"is within 0s of {SATURDAY}", value) == "pass"


@pytest.mark.parametrize(
    "value",
    [
        *("tomorrow", "now", "1 hour", "3", "may", "9:00", "March 28 9:00", "March 28, 2026"),
        *("03/04/2026 9:00", "Friday, March 28, 2026 9:00", "February 30, 2026 9:00"),
        *("2026-03-28T09:00:00Z or so", "2026-03-28x09:00", "1774688400", "2026-13-01"),
        *(1774688400000, True, None, [SATURDAY], float("nan"), 10**400),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_not_a_whole_time_fails(value):
    assert of("is after 1960-01-01", value, now=SATURDAY) == "fail"


@pytest.mark.parametrize(
    ("condition", "passing", "failing"),
    [
        ("is within 90s of now", "2026-03-28T09:01:30Z", "2026-03-28T09:01:31Z"),
        ("is within 30m of now", "2026-03-28T08:30:00Z", "2026-03-28T08:29:59Z"),
        ("is within 1h30m of now", "2026-03-28T10:30:00Z", "2026-03-28T10:31:00Z"),
        ("is within 1.5 hours of now", "2026-03-28T10:30:00Z", "2026-03-28T10:31:00Z"),
        ("is within 3 days of now", "2026-03-31T09:00:00Z", "2026-03-31T09:00:01Z"),
        ("is within 1m of in an hour", "2026-03-28T10:00:00Z", SATURDAY),
        ("is within 1m of 2 days ago", "2026-03-26T09:00:00Z", SATURDAY),
        ('is within 1m of "5:30 pm on Monday"', "2026-03-30T17:30:00Z", "2026-03-30T05:30:00Z"),
        ("is within 1m of noon", "2026-03-28T12:00:00Z", "2026-03-28T00:00:00Z"),
        ("is before now", "2026-03-28T08:59:59Z", SATURDAY),
        ("is after NOW", "2026-03-28T09:00:01Z", SATURDAY),
        ("is before 2026-03-30", "2026-03-29T23:59:59Z", "2026-03-30"),
        ("is after 2026-03-30", "2026-03-31", "2026-03-30T15:00:00Z"),
        ("is on tomorrow", "2026-03-29T23:59:59Z", "2026-03-30T00:00:00Z"),
        ("is on next Saturday", "2026-04-04", SATURDAY),
        ("is on next Friday", "2026-04-03", "2026-04-10"),
        ("is on April 3", "2026-04-03", "2027-04-03"),
        ("is on 30/03/2026", "2026-03-30", "2026-03-29"),
        ("is on 3 days from now", "2026-03-31T20:00:00Z", "2026-03-30T20:00:00Z"),
    ],
)
def test_bounds(condition, passing, failing):
    assert of(condition, passing, now=SATURDAY) == "pass"
    assert of(condition, failing, now=SATURDAY) == "fail"


def test_days_and_bare_times_are_in_the_suites_zone():
    tokyo = {"now": "2026-03-28T20:00:00Z", "timezone": "Asia/Tokyo"}
    assert of("is on today", "2026-03-28T15:00:00Z", **tokyo) == "pass"
    assert of("is on 2026-03-28", "2026-03-28T15:00:00Z", **tokyo) == "fail"
    assert of("is within 1m of tomorrow at 9am", "2026-03-30T00:00:00Z", **tokyo) == "pass"
    assert of("is within 1m of 2026-03-30T00:00Z", "2026-03-30T09:00", **tokyo) == "pass"


def test_a_change_of_the_clocks_is_not_elapsed_time():
    london = {"timezone": "Europe/London"}
    assert of("is within 1h of 2026-10-25T00:30", "2026-10-25T02:00", **london) == "fail"
    assert of("is within 1h of 2026-03-29T00:30", "2026-03-29T02:30", **london) == "pass"
    assert of("is before 2026-10-25T01:30", SATURDAY, **london) == "error"


@pytest.mark.parametrize(
    "when",
    [
        *("3", "hold", "03/04/2026", "tomorrow at 9", "Saturday", "March 1", "next Sunday"),
        *("now or later", "2026-02-30", "Friday at 25:00", "Friday, March 28, 2026"),
    ],
)
def test_an_unclear_expected_time_is_an_error(when):
    assert of(f"is before {when}", "1999-01-01", now=SATURDAY) == "error"


@pytest.mark.parametrize("when", ["now", "Friday", "April 3", "in 2 hours"])
def test_a_relative_time_needs_the_suites_clock(when):
    found = verdict(f"do_a at is after {when}", call("do_a", {"at": "2999-01-01"}))
    assert found.status == "error"
    assert "no `now`" in found.evidence


def test_a_failure_says_how_far_off_it_is():
    late = call("do_a", {"at": "2026-03-29T12:30:00Z"})
    found = verdict("do_a at is within 2h of tomorrow at 9am", late, now=SATURDAY)
    assert found.evidence.endswith("(2026-03-29T09:00:00+00:00): it is 1h 30m too late")
    assert found.pattern == "time"
