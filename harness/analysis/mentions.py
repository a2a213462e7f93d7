"""The lines of a prompt that speak of a tool or a field."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from harness.core.record import Record, Text

# Words that names have in common whatever they are about.
_FILLER = re.compile(
    r".{0,3}|(?:create|update|delete|remove|list|fetch|find|send|make|issue|name|type|with|from)s?"
)
_ENDING = re.compile(r"(?<=\w{4})(?:ees?|ers?|ing|ed|es?|s)$")


@dataclass(frozen=True, slots=True)
class Prompt:
    # As it was sent.
    text: str
    # A file that still holds it, and the lines of front matter above it there.
    file: str | None = None
    lines_above: int = 0


class Mention(Record):
    # Where this is None, `line` counts in the prompt as it was sent.
    file: Text | None
    line: int
    text: Text


def subject_of(tool: str | None, field: str | None) -> str | None:
    """The name that a rule about this would use: the field's last part, or else the tool."""
    names = [part for part in re.split(r"[.\[\]*]", field or "") if part and not part.isdigit()]
    return names[-1] if names else tool


def mentions_of(prompt: Prompt, subject: str) -> list[Mention]:
    """`due_date` is found as "due date" and "due dates" too, but not inside a longer name."""
    spelling = r"[_\- ]*".join(map(re.escape, _words(subject)))
    return list(_lines(prompt, rf"(?<!\w){spelling}s?(?!\w)"))


def related_to(prompt: Prompt, subject: str) -> list[Mention]:
    """A rule in plain words: `assignee_id` finds "assign", and `remind_at` finds "reminder"."""
    words = _words(subject)
    stems = [re.escape(_ENDING.sub("", word)) for word in words if not _FILLER.fullmatch(word)]
    lines = _lines(prompt, rf"(?<!\w)(?:{'|'.join(stems)})") if stems else ()
    # Those that hold more of the name's words come first.
    return sorted(lines, key=lambda line: -len({*words} & {*re.findall(r"\w+", line.text.lower())}))


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.split(r"[_\- ]+|(?<=[a-z])(?=[A-Z])", name)]


def _lines(prompt: Prompt, pattern: str) -> Iterator[Mention]:
    # ASCII, so that a name is found in a language that puts no spaces around it.
    search = re.compile(pattern, re.IGNORECASE | re.ASCII).search
    for number, line in enumerate(prompt.text.split("\n"), prompt.lines_above + 1):
        if search(line):
            yield Mention(file=prompt.file, line=number, text=line.strip())
