"""A valid sentence that means what a refused one does. It is shown, and never graded.

Only slips of the keyboard are mended: any larger change could alter the meaning.
"""

from collections.abc import Iterator
from contextlib import suppress

from harness.assertions.grammar.parser import MAX_SENTENCE
from harness.assertions.syntax.english import is_plain, is_slip
from harness.assertions.syntax.nodes import InvalidAssertionError
from harness.assertions.syntax.tokens import tokenize
from harness.assertions.validator import AssertionValidator

# Long enough that a slip in one is hardly ever another word.
_KEYWORDS = (
    "called",
    "contains",
    "includes",
    "mentions",
    "matches",
    "equals",
    "present",
    "absent",
    "before",
    "between",
    "within",
    "response",
    "exactly",
    "grounded",
    "parallel",
    "should",
)
_LONGEST = 40


def suggest(sentence: str, validator: AssertionValidator) -> str | None:
    """None unless just one such change makes the sentence valid."""
    valid = []
    for candidate in (
        _candidates(sentence.strip(), validator) if len(sentence) <= MAX_SENTENCE else ()
    ):
        with suppress(InvalidAssertionError):
            validator.read(candidate)
            valid.append(candidate)
    return valid[0] if len(valid) == 1 else None


def _candidates(sentence: str, validator: AssertionValidator) -> Iterator[str]:
    vocabulary = validator.vocabulary
    tools = list(validator.names.likely if vocabulary.tools is None else vocabulary.tools)
    fields = {name for tool in tools if tool in sentence for name in vocabulary.shape(tool).fields}
    for kind, word, start, end in tokenize(sentence)[:_LONGEST]:
        if (
            kind not in ("word", "backticks")
            or word in tools
            or word in fields
            or word in _KEYWORDS
        ):
            continue
        names = [one for one in (*tools, *fields) if not is_plain(one) or len(one) > 4]
        for meant in (*names, *_KEYWORDS):
            if (
                abs(len(meant) - len(word)) < 3
                and meant[0].lower() == word[0].lower()
                and word != meant.title()
                and is_slip(word, meant)
            ):
                yield sentence[:start] + sentence[start:end].replace(word, meant) + sentence[end:]
