"""The headings of a text, as people write them in Markdown, HTML or plain lines."""

from collections.abc import Iterator

from harness.assertions.checks.text import has_words
from harness.core.lazy_regex import lazy_regex

_LONGEST = 300
_MARKED = lazy_regex(r" {0,3}#{1,6} |.*<h[1-6]\b")
# So that get_notes is one word, and _Notes_ is Notes.
_JOINT = lazy_regex(r"(?<=[^\W_])_(?=[^\W_])")
_FENCE = lazy_regex(r"\s*```+\s*([\w+-]*)\s*")
_BULLET_ROW_OR_QUOTE = lazy_regex(r"\s*(?:[-*+] |[|>#])")
# A number, an emoji or emphasis may come first, and a bold title may have text after it.
_TITLE = lazy_regex(r"[\W\d_]*?(?:\*\*(?P<bold>[^*]+)\*\*.*|(?P<plain>[^\W\d_].*))")


def has_heading(text: str, title: str, ignore_case: bool, is_loose: bool) -> bool:
    """In a marked heading, or alone on its line. Loosely, also as a label before a colon."""
    for line in _outside_code(text):
        if title.startswith("#"):
            is_it = line.split()[:1] == title.split()[:1] and has_words(
                line, title.lstrip("# "), ignore_case
            )
        elif _MARKED.match(line):
            is_it = has_words(_JOINT.sub("0", line), _JOINT.sub("0", title), ignore_case)
        elif not _BULLET_ROW_OR_QUOTE.match(line) and (found := _TITLE.fullmatch(line)):
            words = found["bold"] or found["plain"]
            words = (words.partition(":")[0] if is_loose else words).strip("*_: ")
            is_it = len(words) <= len(title) and has_words(words, title.strip(": "), ignore_case)
        else:
            continue
        if is_it:
            return True
    return False


def _outside_code(text: str) -> Iterator[str]:
    """There, `#` starts a comment. A block of Markdown is no code, nor is one that never ends."""
    block: list[str] | None = None
    is_code = False
    for line in (whole[:_LONGEST] for whole in text.splitlines()):
        if fence := _FENCE.fullmatch(line):
            yield from () if is_code else block or ()
            block = [] if block is None else None
            is_code = fence[1] not in ("markdown", "md")
        elif block is None:
            yield line
        else:
            block.append(line)
    yield from block or ()
