"""Which of the files that a command opened left no trace in what it printed."""

from collections import Counter

from harness.core.folder import File

# Of a line that was printed only in part.
_TELLING_LENGTH = 20


def unshown(files: dict[str, File | None], answer: str) -> list[str]:
    """The files of which the answer has no line of their own, nor the start or end of one."""
    lines = {path: _lines(file.text) for path, file in files.items() if file and file.text}
    counts, shown = Counter(line for own in lines.values() for line in own), set(_lines(answer))

    def is_shown(path: str) -> bool:
        # A heading that two files share does not tell which of them was printed.
        own = [line for line in lines[path] if counts[line] == 1] or lines[path]
        ends = (own[0][:_TELLING_LENGTH], own[-1][-_TELLING_LENGTH:]) if own else ("",)
        return not shown.isdisjoint(own) or any(end in answer for end in ends)

    return [path for path in lines if not is_shown(path)] + [
        path for path, file in files.items() if file and file.base64
    ]


def _lines(text: str) -> list[str]:
    """Without the numbers of `cat -n`, or rules and blanks, which any output may have."""
    lines = dict.fromkeys(line.rpartition("\t")[2].strip() for line in text.splitlines())
    return [line for line in lines if any(map(str.isalnum, line))]
