"""A prompt as parts that can be taken out: sections, paragraphs and sentences."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from harness.core.lazy_regex import lazy_regex
from harness.optimize.folder import Grain

_ITEM = lazy_regex(r"[ \t]*(?:[-*+•]|\d+[.)])[ \t]+")

_NOT_PROSE = lazy_regex(rf"^(?:[ \t]*(?:```|~~~)|\|)|\n{_ITEM.pattern}", re.MULTILINE)
# A tag or a rule alone on its line holds the prompt together, and says nothing.
_SCAFFOLD = lazy_regex(r"[ \t]*(?:</?[\w-]+(?: [^<>]*)?>|[-=*_]{3,})\s*$")
_SENTENCE_END = lazy_regex(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\d)[.!?][\"')”]*\s+(?![a-z\s])|\d\.\s+(?=[A-Z])|[。！？]\s*"
)
# With fewer paragraphs than this, they are too coarse to tell anything.
_FEWEST_PARAGRAPHS = 4


@dataclass(frozen=True)
class Part:
    """A span of the prompt, and the smaller parts that it splits into."""

    grain: Grain
    start: int
    end: int
    children: list["Part"] = field(default_factory=list, compare=False)

    def __len__(self) -> int:
        return self.end - self.start

    def text_in(self, prompt: str) -> str:
        return prompt[self.start : self.end].strip()


def split(prompt: str) -> list[Part]:
    """The outermost parts. A list item, a table and a code block each count as a paragraph."""
    top: list[Part] = []
    # The sections that are still open: their level, their start and their parts so far.
    opened: list[tuple[int, int, list[Part]]] = [(0, 0, top)]

    def close(level: int, end: int) -> None:
        while opened[-1][0] >= level:
            _, start, children = opened.pop()
            opened[-1][2].append(Part("section", start, end, children))

    for token, start, end in _blocks(prompt):
        if token.type == "heading_open":
            close(len(token.markup), start)
            opened.append((len(token.markup), start, []))
        elif token.type != "hr":
            opened[-1][2].append(Part("paragraph", start, end, _sentences(prompt, start, end)))
    close(1, len(prompt))
    # A title over the whole prompt is no part of it.
    while len(top) == 1 and top[0].grain == "section":
        top = top[0].children
    return top


def _blocks(prompt: str) -> Iterator[tuple[Token, int, int]]:
    """Each outermost block and list item, with where it starts and ends."""
    lines = re.findall(r".*\n|.+", prompt)
    starts = [0, *accumulate(map(len, lines))]
    plain = ["\n" if _SCAFFOLD.match(line) else line.replace("•", "-", 1) for line in lines]
    # Prompts indent plain text and wrap it in tags, which Markdown would take for code and HTML.
    parser = MarkdownIt().enable("table").disable(["code", "html_block", "lheading", "reference"])
    for token in parser.parse("".join(plain).replace("\r", " ")):
        is_item = token.type == "list_item_open" and token.level == 1
        if token.map and (is_item or (token.level == 0 and "list" not in token.type)):
            first, last = token.map
            while last > first + 1 and not plain[last - 1].strip():
                last -= 1
            yield token, starts[first], starts[last]


def _sentences(prompt: str, start: int, end: int) -> list[Part]:
    if _NOT_PROSE.search(prompt[start:end]):
        return []
    start = marker.end() if (marker := _ITEM.match(prompt, start)) else start
    end = start + len(prompt[start:end].rstrip())
    cuts = sorted({start, *(m.end() for m in _SENTENCE_END.finditer(prompt, start, end)), end})
    return [Part("sentence", *span) for span in pairwise(cuts)] if len(cuts) > 2 else []


def parts_of(prompt: str, grain: Grain | None) -> list[Part]:
    """The whole prompt at one grain: by default paragraphs, or sentences where those are few."""
    top = split(prompt)
    if grain is None:
        paragraphs = list(_down_to("paragraph", top))
        return paragraphs if len(paragraphs) >= _FEWEST_PARAGRAPHS else parts_of(prompt, "sentence")
    return top if grain == "section" else list(_down_to(grain, top))


def _down_to(grain: Grain, parts: list[Part]) -> Iterator[Part]:
    for part in parts:
        if part.grain == "section" or (part.children and part.grain != grain):
            yield from _down_to(grain, part.children)
        else:
            yield part


def without(prompt: str, parts: Iterable[Part]) -> str:
    """The prompt less these parts, with no gap left where one stood."""
    text = prompt
    for part in sorted(parts, key=lambda part: -part.start):
        head, tail = text[: part.start], text[part.end :]
        if part.grain == "sentence" and tail[:1] in ("\n", ""):
            head = head.rstrip()
        elif not head or head.endswith("\n\n"):
            tail = tail.lstrip("\n")
        text = head + tail
    return text.rstrip() + prompt[len(prompt.rstrip()) :] if text.strip() else ""
