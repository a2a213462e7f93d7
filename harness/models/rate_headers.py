"""Rate limits and waits, as response headers give them. A header that is unreadable is absent."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from harness.core.model import RateLimit, RateLimits

_KINDS = ("requests", "input_tokens", "output_tokens", "tokens")
_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def read_limits(headers: Mapping[str, str], template: str) -> RateLimits:
    """`template` spells a header's name from {kind} and {part}."""
    limits = {}
    for kind in _KINDS:
        name = template.replace("{kind}", kind.replace("_", "-"))
        limit = _number(headers.get(name.replace("{part}", "limit")))
        if not limit:
            continue
        remaining = _number(headers.get(name.replace("{part}", "remaining")))
        if remaining is not None:
            reset = _reset(headers.get(name.replace("{part}", "reset"), ""))
            limits[kind] = RateLimit(int(limit), int(remaining), reset)
    return limits


def read_retry_after(headers: Mapping[str, str]) -> float | None:
    if (milliseconds := _number(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    seconds = _number(value)
    return _seconds_until(value, parsedate_to_datetime) if seconds is None else seconds


def _reset(value: str) -> float | None:
    """OpenAI gives a span, such as 6m0s; Anthropic gives the moment."""
    if spans := re.findall(r"(\d+(?:\.\d+)?)(ms|s|m|h)", value):
        return sum(float(amount) * _UNIT_SECONDS[unit] for amount, unit in spans)
    return _seconds_until(value, datetime.fromisoformat)


def _seconds_until(value: str, parse: Callable[[str], datetime]) -> float | None:
    try:
        return max(0.0, (parse(value) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None


def _number(value: str | None) -> float | None:
    try:
        number = math.nan if value is None else float(value)
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None
