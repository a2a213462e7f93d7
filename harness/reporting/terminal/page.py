"""Lines gathered, made safe, wrapped to the terminal, and printed in one write."""

from collections.abc import Iterable

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from harness.core.lazy_regex import lazy_regex
from harness.core.stdout import stdout
from harness.core.text import WIDEST_PROSE, command_line, line_spans, printable
from harness.reporting.wording import shortened

# Words, or words with a style.
Part = str | tuple[str, str]

MARKS = {"pass": "✓", "flaky": "~", "fail": "✗", "error": "!"}
COLOURS = {"pass": "green", "flaky": "yellow", "fail": "red", "error": "magenta"}
DIFF_COLOURS = {"+": "green", "-": "red", "@": "dim"}

# A path, an address or a command: left for the terminal to wrap, so that it can be copied whole.
_TO_COPY = lazy_regex(r"[/`]|^\s*harness ")
# One character for one, so that columns stay aligned where the terminal lacks ours.
_PLAIN = str.maketrans("✓✗─–·×…→←≥", "+x---x~><>")


def styled(*parts: Part) -> Text:
    """Join parts into one rich text, with control codes escaped."""
    text = Text()
    for part in parts:
        words, style = (part, "") if isinstance(part, str) else part
        text.append(printable(words), style)
    return text


def mark(status: str) -> tuple[str, str]:
    """The coloured symbol of a status, to pass as a paragraph's `lead`."""
    return f"{MARKS[status]} ", COLOURS[status]


def one_line(text: str) -> str:
    """Printable text with each newline escaped and each tab a space."""
    return printable(text).replace("\n", "\\n").replace("\t", " ")


def clipped(text: str, most: int, most_lines: int = 12) -> str:
    """Text cut at `most` characters or `most_lines` lines, whichever comes first."""
    return shortened(text, len("\n".join(text[:most].split("\n")[:most_lines])))


class Page:
    """A command's output. Nothing reaches the console before `print`."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self.width = max(console.width, 20)
        self._lines: list[Text] = []

    def add(self, line: Text) -> None:
        """A line that is never wrapped."""
        line.rstrip()
        self._lines.append(line)

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append(Text())

    def heading(self, title: str, style: str = "") -> None:
        self.gap()
        self.say((title, f"bold {style}".strip()))

    def say(self, *parts: Part, indent: int = 0, lead: Part = "") -> None:
        """A paragraph. Its later lines hang under the first, clear of `lead`."""
        start = styled(" " * indent, lead)
        room = max(min(self.width, WIDEST_PROSE) - start.cell_len, 4)
        for line in self.wrapped(styled(*parts), room):
            self.add(start + line)
            start = Text(" " * start.cell_len)

    def items(self, opening: str, items: list[str], indent: int) -> None:
        """A list that breaks between its items, not inside them."""
        room = min(self.width, WIDEST_PROSE) - indent
        lines = [opening]
        for index, item in enumerate(map(one_line, items), 1):
            words = item + ("," if index < len(items) else "")
            if cell_len(f"{lines[-1]} {words}") <= room:
                lines[-1] += f" {words}"
            else:
                lines.append(f"   {words}")
        self.say(("\n".join(lines), "dim"), indent=indent)

    def more(self, count: int, indent: int = 0) -> None:
        if count > 0:
            self.say((f"… and {count:,} more, which --json lists", "dim"), indent=indent)

    def rule(self) -> None:
        self.add(styled(("─" * min(self.width, WIDEST_PROSE), "dim")))

    def command(self, command: str, indent: int = 2) -> None:
        """Left for the terminal to wrap, so that it can be copied whole."""
        self.add(styled(" " * indent, (one_line(command), "cyan")))

    def next_step(self, purpose: str, words: list[str]) -> None:
        """What a command is for, and below it the command."""
        self.say(f"{purpose}:")
        self.command(command_line(words))

    def diff(self, lines: Iterable[str]) -> None:
        """Whole and unwrapped, since it is what a yes agrees to."""
        for line in lines:
            self.add(styled((line, DIFF_COLOURS.get(line[:1], ""))))

    def notes(self, notes: Iterable[str]) -> None:
        self.gap()
        for note in notes:
            self.say(note, lead=("note: ", "yellow"))

    def wrapped(self, text: Text, width: int) -> list[Text]:
        plain = text.plain
        if cell_len(plain) <= width and "\n" not in plain and "\t" not in plain:
            return [text]
        parts: list[Text] = []
        for line in text.split("\n", allow_blank=True):
            line.expand_tabs(4)
            indent = min(len(line) - len(line.plain.lstrip(" ")), width // 2)
            for start, end in line_spans(line.plain, width, indent, cell_len):
                part = Text(" " * indent) + line[start:end] if start else line[:end]
                is_whole = part.cell_len <= width or _TO_COPY.search(part.plain)
                parts += [part] if is_whole else part.wrap(self.console, width, overflow="fold")
        return parts

    def print(self) -> None:
        whole = Text("\n").join(self._lines)
        whole.rstrip()
        if not self.console.encoding.startswith("utf"):
            whole.plain = whole.plain.translate(_PLAIN)
        if self.console.color_system is None:
            whole = Text(whole.plain)
        self.console.print(whole, soft_wrap=True)


def make_console(*, stderr: bool = False) -> Console:
    """A console that reads no markup in what it prints. Rich honours NO_COLOR and COLUMNS."""
    return Console(
        file=None if stderr else stdout(), stderr=stderr, markup=False, emoji=False, highlight=False
    )
