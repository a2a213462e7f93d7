"""A record that cannot be read, and what its text still tells of whose it was."""

from collections.abc import Iterable
from functools import cached_property

from harness.core.errors import HarnessError
from harness.core.lazy_regex import lazy_regex

_ESCAPE = lazy_regex(r"\\+u([0-9a-fA-F]{4})")
# Where JSON's spellings of one text differ, at any depth of JSON inside JSON.
_BREAK = lazy_regex(r'\\+[nrt]|["\\/\n\r\t\ud800-\udfff\U00010000-\U0010ffff]')
_PHRASE_LENGTH = 60
_USER_ROLES = ("user", "human")


class DamagedRecordError(HarnessError):
    """Stands in the place of a record. Its conversation is an error, and the others go on."""

    def __init__(self, error: HarnessError, text: str) -> None:
        super().__init__(error.what, where=error.where, mend=error.mend)
        self.text = text

    @property
    def is_cut(self) -> bool:
        """Whether it may have held more than its text shows."""
        return not 0 < self.text.count("{") == self.text.count("}")

    @cached_property
    def phrases(self) -> dict[str, int]:
        """How each of its strings begins, with the rank of its first use."""
        pieces = _phrases(_ESCAPE.sub(lambda found: chr(int(found[1], 16)), self.text))
        ranks = {phrase: rank for rank, phrase in reversed(list(enumerate(pieces)))}
        return ranks | {one: rank for rank, one in enumerate(pieces) if one in _USER_ROLES}

    @property
    def shows_a_user_message(self) -> bool:
        # The role is followed by its key and its text, and the last piece may be cut short.
        last = max(self.phrases.values(), default=0)
        return any(self.phrases.get(role, last) + 4 < last for role in _USER_ROLES)

    def has_a_turn_after(self, text: str) -> bool:
        """Whether a user speaks after these words."""
        rank = self.phrases.get(_opening(text))
        return rank is not None and any(self.phrases.get(role, 0) > rank for role in _USER_ROLES)

    def doubt(self) -> HarnessError:
        """The fault of a conversation that this record may belong to."""
        what = f"it may have lost a record: {self.where} cannot be read."
        return HarnessError(what, mend="Mend or remove each record that cannot be read.")


class DamageIndex:
    """Damaged records by the texts that they mention."""

    def __init__(self, records: Iterable[DamagedRecordError]) -> None:
        self._by_phrase: dict[str, list[DamagedRecordError]] = {}
        for record in records:
            for phrase in record.phrases:
                self._by_phrase.setdefault(phrase, []).append(record)

    def mentioning(self, text: str) -> list[DamagedRecordError]:
        return self._by_phrase.get(_opening(text), []) if self._by_phrase else []


def _phrases(text: str) -> list[str]:
    return [phrase for piece in _BREAK.split(text) if (phrase := piece.strip()[:_PHRASE_LENGTH])]


def _opening(text: str) -> str:
    return next(iter(_phrases(text)), "")
