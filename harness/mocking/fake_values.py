"""Text and numbers that suit the name and the description of their field."""

import re
import string
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache
from random import Random
from typing import Any

from faker import Faker

from harness.core.lazy_regex import lazy_regex
from harness.jsondata.values import copy_json
from harness.mocking import fake_samples as samples
from harness.mocking.records import singular, words_of

_FUTURE = (
    *("due", "deadline", "expire", "expiry", "next", "scheduled", "delivery", "eta", "start"),
    *("departure", "remind"),
)
_LATER = ("end", "until", "arrival")
_RECENT = ("updated", "modified", "closed", "completed", "merged", "last")
_TIMES = (
    *("date-time", "date", "at", "timestamp", "time"),
    *(
        "datetime",
        "deadline",
        "due",
        "created",
        "updated",
        "modified",
        "since",
        "until",
        "start",
        "end",
    ),
)
_FILLER = ("a", "an", "the", "this", "of", "to", "for", "at", "by", "optional")
_CODES = ("code", "sku", "reference", "number")
# An example that a description gives: in quotes, or one word that ends its clause.
_EXAMPLE = lazy_regex(
    r"""\b(?:e\.g\.?|such as|for example|one of)[:,]? +"""
    r"""(?:["'`]([^"'`]+)["'`]|([\w/@:.+-]*\w)(?=[,;)]|\.?$|\. | or ))""",
    re.IGNORECASE,
)
_CATEGORIES = ("status", "state", "type", "kind", "category", "priority", "role", "level", "mode")
# The first of the values that a description lists: "Either open or closed", "(low/high)".
_CHOICES = lazy_regex(
    r"""(?:^|[:(] *|\b(?:either|be|is) )["'`]?(\w+)["'`]?(?:, | or | ?[/|] ?)"""
    r"""["'`]?\w+["'`]?(?:[,./|)]| or | ?\||$)""",
    re.IGNORECASE,
)
# One character or class of a pattern, with how often it repeats.
_ATOM = lazy_regex(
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
        self._turns: Counter[samples.Samples] = Counter()
        self.next_record()

    def next_record(self) -> None:
        """A record's name and email belong to one person, and its city and state to one place."""
        self._first, self._last = self._faker.first_name(), self._faker.last_name()
        self._file: str | None = None
        self._start: datetime | None = None
        self._city = self.random.choice(list(samples.CITIES))

    def usual_range(self, field: str, is_whole: bool) -> tuple[float, float]:
        words = [singular(word) for word in reversed(words_of(field))]
        if "year" in words:
            return self._now.year - 5, self._now.year
        usual = (1, 10) if is_whole else (1, 100)
        return next((samples.RANGES[word] for word in words if word in samples.RANGES), usual)

    def text(self, schema: dict[str, Any], field: str, owner: str) -> str:
        text = self._suited(schema, field, owner or "record")
        if "pattern" in schema and not _fits(schema["pattern"], text):
            return self._matching(schema["pattern"])
        return text[: schema.get("maxLength")].ljust(min(schema.get("minLength", 0), 10_000), "x")

    def _suited(self, schema: dict[str, Any], field: str, owner: str) -> str:
        """Going by the format, the description's example, the name, and then the description."""
        form, description = schema.get("format"), str(schema.get("description") or "")
        # A field with no name of its own, such as a bare result, holds what the tool is about.
        words = [singular(word) for word in words_of(field) if word != "result"] or [owner]
        if form in _TIMES:
            return self._time(form, words)
        if form and (text := self._by_words([*words, form], owner, only_last=True)):
            return text
        if (example := _EXAMPLE.search(description)) and words[-1] not in ("id", *_TIMES):
            return example[1] or example[2]
        if words[-1] in _CATEGORIES and (choice := _CHOICES.search(description)):
            # "State or province" lists names for the field, and "string or null" its types.
            listed = {*words_of(choice[0])}
            if listed.isdisjoint([*words, "string", "null"]) and "type" not in words[1:]:
                return choice[1]
        if "YYYY-MM-DD" in description and not re.search("HH|hh", description):
            return self._time("date", words)
        if text := self._by_words(words, owner):
            return text
        if "email address" in description.lower():
            return self._suited({}, "email", owner)
        if "8601" in description:
            return self._time("date-time", words)
        # What a description is about comes first: "The branch to merge into".
        told = [singular(word) for word in words_of(description) if word not in _FILLER][:4]
        found = (
            self._by_words(told[:end], owner, only_last=True) for end in range(1, len(told) + 1)
        )
        return next(filter(None, found), None) or self._faker.numerify(f"{words[-1]}-##")

    def _by_words(self, words: list[str], owner: str, only_last: bool = False) -> str | None:
        """By the last word that says something: `repo_path` is a path, and `email_to` an email."""
        for at in reversed(range(len(words) - 1 if only_last else 0, len(words))):
            if text := self._by_word(words[at], words[at - 1] if at else owner, words, owner):
                return text
        return None

    def _by_word(self, word: str, of: str, words: list[str], owner: str) -> str | None:
        """`of` is the word before it, or else the record's kind."""
        if word in _TIMES:
            # A tool such as get_current_time tells the clock.
            said = [*words, "now"] if owner in ("time", "date") else words
            return self._time("date" if word == "date" else "date-time", said)
        if word == "id":
            return self._new_id(of)
        is_addressee = owner == "email" and word in ("to", "from", "cc")
        if word == "email" or is_addressee or (word == "address" and "email" in words):
            return f"{self._first}.{self._last}@example.com".lower()
        if word in ("username", "login", "handle"):
            return f"{self._first[0]}{self._last}".lower()
        if word == "country":
            return "United States"
        if word in ("city", "location", "origin", "destination"):
            others = [city for city in samples.CITIES if city != self._city]
            return self.random.choice(others) if word == "destination" else self._city
        if word == "state" and (of in ("address", "location") or owner == "address"):
            return samples.CITIES[self._city][0]
        if word in ("zip", "postcode", "postal"):
            return samples.CITIES[self._city][1]
        by_owner = samples.BY_FIELD_AND_OWNER.get(word, {})
        if options := by_owner.get(of) or (word != "name" and by_owner.get(owner)):
            return self._in_turn(options, owner)
        if word in _CODES:
            is_known = of in ("phone", "zip", "postal", "currency", "language")
            return None if is_known else self._matching(r"[A-Z]{3}-\d{5}")
        if word == "name":
            return self._name(of, owner)
        if word in samples.PEOPLE or (word == "by" and of.endswith("ed")):
            return f"{self._first} {self._last}"
        if word in samples.FAKED and (of, word) != ("ip", "address"):
            return str(getattr(self._faker, samples.FAKED[word])())
        options = samples.BY_FIELD.get(word)
        return self._in_turn(options, owner) if options else None

    def _in_turn(self, options: samples.Samples, owner: str) -> str:
        sample = options[self._turns[options] % len(options)]
        self._turns[options] += 1
        if "\n" not in sample:
            sample = self._faker.hexify(self._faker.numerify(sample))
        self._file = sample if options is samples.BY_FIELD["file"] else self._file
        return sample.replace("{owner}", owner)

    def _name(self, of: str, owner: str) -> str:
        if of in ("first", "given", "last", "family"):
            return self._first if of in ("first", "given") else self._last
        of = owner if of in ("full", "display") else of
        of = "user" if of == "me" else of
        if of == "file" and self._file:
            return self._file.rpartition("/")[2]
        own = self._by_word(of, owner, [of], owner) if of not in ("name", "id", *_TIMES) else None
        return own or self._faker.numerify(f"{of.title()} %#")

    def _time(self, form: str, words: list[str]) -> str:
        """Within a week of the clock: ahead of it for what is due, and behind it for the rest."""
        starts = {_LATER: 4, _FUTURE: 1, _RECENT: -3}
        days = next((days for names, days in starts.items() if {*names} & {*words}), -7)
        moment = self._now + timedelta(days=days, minutes=15 * self.random.randrange(3 * 96))
        if not {"now", "current"}.isdisjoint(words):
            moment = self._now
        elif days == starts[_FUTURE]:
            self._start = moment
        elif days == starts[_LATER] and self._start:
            moment = self._start + (timedelta(days=2) if form == "date" else timedelta(hours=2))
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
