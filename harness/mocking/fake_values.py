"""Text and numbers that suit the name of their field."""

import re
import string
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache
from random import Random
from typing import Any

from faker import Faker

from harness.jsondata.values import copy_json
from harness.mocking.records import singular, words_of

# By a word in the field's name or by its format: the Faker method that fills it.
_FAKED = {
    **dict.fromkeys(("url", "uri", "link", "website"), "url"),
    **dict.fromkeys(("company", "brand", "vendor", "supplier", "organization"), "company"),
    **dict.fromkeys(("zip", "postcode", "postal"), "postcode"),
    **dict.fromkeys(("address", "street"), "street_address"),
    **dict.fromkeys(("city", "location"), "city"),
    **dict.fromkeys(("title", "subject", "label"), "catch_phrase"),
    "ipv4": "ipv4_private",
    "ip": "ipv4_private",
    "hostname": "safe_domain_name",
    "phone": "basic_phone_number",
    "country": "country",
    "uuid": "uuid4",
    "ipv6": "ipv6",
    "color": "safe_color_name",
    "colour": "safe_color_name",
}
_FIXED = {
    "status": "ok",
    "currency": "USD",
    "language": "en",
    "timezone": "UTC",
    "duration": "PT1H",
}
# Prose says nothing that a model might act on. In a shape, # is a digit and ^ a hexadecimal one.
_PROSE = ("description", "summary", "note", "message", "text", "comment", "body", "content")
_SHAPES = {
    **dict.fromkeys(("path", "directory", "dir", "folder"), "/srv/projects/app-##"),
    **dict.fromkeys(("file", "filename"), "report-##.txt"),
    **dict.fromkeys(("repo", "repository"), "example/app-##"),
    **dict.fromkeys(("sha", "hash", "commit", "checksum"), "^" * 40),
    **dict.fromkeys(("token", "cursor", "key", "etag"), "^" * 16),
    "branch": "main",
    "version": "1.#.#",
}
_PEOPLE = ("user", "customer", "member", "author", "owner", "contact", "person", "employee")
_FUTURE = ("due", "expires", "expiry", "next", "scheduled", "delivery", "eta", "start", "starts")
_LATER = ("end", "ends", "until", "arrival")
_RANGES = {
    **dict.fromkeys(("price", "amount", "total", "cost", "balance"), (5, 500)),
    **dict.fromkeys(("rating", "star"), (3, 5)),
    **dict.fromkeys(("score", "probability", "confidence"), (0.5, 1)),
    **dict.fromkeys(("temperature", "temp"), (5, 28)),
    **dict.fromkeys(("latitude", "lat", "longitude", "lon", "lng"), (-60, 60)),
    "age": (18, 80),
    "id": (1000, 99999),
    "page": (1, 1),
}
# One character or class of a pattern, with how often it repeats.
_ATOM = re.compile(
    r"(\[(?:\\.|[^\]])+\]|\\[pP]\{[^}]*\}|\\.|[^^$()])(?:\{(\d{1,3})(?:,\d*)?\}|([+*?]))?"
)
_ALPHANUMERIC = string.digits + string.ascii_letters


def _fits(pattern: str, text: str) -> bool:
    from harness.jsondata.validator import matches

    return matches(pattern, text)


@cache
def _faker() -> Faker:
    return Faker("en_US", use_weighting=False)


class FakeValues:
    """Makes up single values. The same seed gives the same ones."""

    def __init__(self, seed: str, now: datetime, new_id: Callable[[str], str]) -> None:
        self._faker = _faker()
        self._faker.seed_instance(seed)
        self.random: Random = self._faker.random
        self._now = now
        self._new_id = new_id
        self.next_person()

    def next_person(self) -> None:
        """A record's name and email belong to one person."""
        self._first, self._last = self._faker.first_name(), self._faker.last_name()

    def usual_range(self, field: str, is_whole: bool) -> tuple[float, float]:
        words = [singular(word) for word in reversed(words_of(field))]
        if "year" in words:
            return self._now.year - 5, self._now.year
        usual = (1, 10) if is_whole else (1, 100)
        return next((_RANGES[word] for word in words if word in _RANGES), usual)

    def text(self, schema: dict[str, Any], field: str, owner: str) -> str:
        text = self._suited(schema.get("format"), words_of(field) or [owner], owner)
        if "pattern" in schema and not _fits(schema["pattern"], text):
            return self._matching(schema["pattern"])
        return text[: schema.get("maxLength")].ljust(min(schema.get("minLength", 0), 10_000), "x")

    def _suited(self, form: str | None, words: list[str], owner: str) -> str:
        for word in ([form] if form else []) + [singular(word) for word in reversed(words)]:
            if word in ("date-time", "date", "at", "timestamp", "time"):
                return self._time(word if form else word.replace("time", "at"), words)
            if word == "id":
                return self._new_id(words[-2] if len(words) > 1 else owner)
            if word == "email":
                return f"{self._first}.{self._last}@example.com".lower()
            if word == "name":
                return self._name(words[-2] if len(words) > 1 else owner)
            if word in ("code", "sku", "reference", "number") and not _FAKED.keys() & words:
                is_currency = "currency" in words
                return _FIXED["currency"] if is_currency else self._matching(r"[A-Z]{3}-\d{5}")
            if word in _PEOPLE:
                return self._name(word)
            if word in _FAKED:
                return str(getattr(self._faker, _FAKED[word])())
            if word in _FIXED:
                return _FIXED[word]
            if word in _SHAPES:
                return self._shaped(word)
            if word in _PROSE:
                return f"The {word} of this {owner or 'record'}."
        return self._faker.numerify(f"{singular(words[-1]) or 'value'}-##")

    def _shaped(self, word: str) -> str:
        return self._faker.hexify(self._faker.numerify(_SHAPES[word]))

    def _name(self, of: str) -> str:
        if of in ("first", "last"):
            return self._first if of == "first" else self._last
        if of in _SHAPES:
            return self._shaped(of)
        if of in _FAKED:
            return str(getattr(self._faker, _FAKED[of])())
        if of in ("product", "item", "project", "plan", "event", "task"):
            return self._faker.numerify(f"{of.title()} %#")
        return f"{self._first} {self._last}"

    def _time(self, form: str, words: list[str]) -> str:
        """Within a week of the clock: ahead of it for what is due, and behind it for the rest."""
        days = 4 if {*_LATER} & {*words} else 1 if {*_FUTURE} & {*words} else -7
        moment = self._now + timedelta(days=days, minutes=15 * self.random.randrange(3 * 96))
        if form == "date":
            return moment.date().isoformat()
        text: str = copy_json(moment)
        return text.partition("T")[2] if form == "time" else text

    def _matching(self, pattern: str) -> str:
        """Text for the simple patterns that ids and codes have."""
        first_choices = re.sub(r"\?:|\?P?<\w+>|\|[^)]*", "", pattern)
        text = ""
        for atom, count, repeat in _ATOM.findall(first_choices):
            if atom in ("+", "*", "?"):
                continue
            choices = [one for one in _ALPHANUMERIC if _fits(atom, one)] or [atom[-1]]
            times = int(count) if count else {"+": 6, "*": 6, "?": 0, "": 1}[repeat]
            text += "".join(self.random.choices(choices, k=times))
        return text
