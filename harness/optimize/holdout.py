"""Keep an editor from teaching the prompt its own test."""

import re
from collections.abc import Collection, Iterable
from hashlib import sha256

from harness.core.files import encode
from harness.core.suite import Case

FEWEST_CASES_TO_HIDE = 15
# So many words in a row are a quotation. A whole message is one from so many characters.
_QUOTED_WORDS, _QUOTED_CHARACTERS = 6, 12


def hidden_cases(names: list[str], failing: Collection[str], named: Collection[str]) -> list[str]:
    """A fifth of a large suite, and much the same fifth on every run.

    At most a third of the failing cases are among them, or the editor would have nothing to fix.
    """
    if len(names) < FEWEST_CASES_TO_HIDE:
        return []
    shuffled = sorted(set(names) - set(named), key=lambda name: sha256(encode(name)).digest())
    needed = [name for name in shuffled if name in failing][len(failing) // 3 :]
    hidden = [name for name in shuffled if name not in needed][: len(names) // 5]
    return [name for name in names if name in hidden]


def quotes_a_case(text: str, cases: Iterable[Case], *, besides: str = "") -> bool:
    """Whether the text has a case's own words, other than those that stand in `besides`."""
    new, old = _plain(text), _plain(besides)
    runs = _runs(new) - _runs(old)
    for case in cases:
        said = [case.prompt, *case.turns, case.user.brief if case.user else ""]
        own = [*said, case.expected_output or "", *case.files.values(), *case.expectations]
        if any(runs & _runs(_plain(piece)) for piece in own):
            return True
        whole = [message for message in map(_plain, said) if len(message) >= _QUOTED_CHARACTERS]
        if any(message in new and message not in old for message in whole):
            return True
    return False


def tells_of(text: str, cases: Collection[Case]) -> bool:
    """Whether the text names or quotes any of these cases."""
    is_named = any(re.search(rf"(?<![\w-]){re.escape(c.name)}(?![\w-])", text) for c in cases)
    return is_named or quotes_a_case(text, cases)


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _runs(plain: str) -> set[tuple[str, ...]]:
    words = plain.split()
    return set(zip(*(words[start:] for start in range(_QUOTED_WORDS)), strict=False))
