"""Which of the files that a command opened left no trace in what it printed."""

from collections import Counter

from harness.core.folder import File

# Of a line that was printed only in part.
_TELLING_LENGTH = 20


def unshown(files: dict[str, File | None], answer: str) -> list[str]:
    """The files of which the answer has no line of their own, nor the start or end of one."""
    texts = {path: file.text for path, file in files.items() if file and file.text}
    lines = {path: _lines(text) for path, text in texts.items()}
    counts, shown = Counter(line for own in lines.values() for line in own), set(_lines(answer))

    def is_shown(path: str) -> bool:
        # A heading that two files share does not tell which of them was printed.
        own = [line for line in lines[path] if counts[line] == 1] or lines[path]
        if not own or not shown.isdisjoint(own):
            return True
        start, end = own[0][:_TELLING_LENGTH], own[-1][-_TELLING_LENGTH:]
        # A short line counts after a prefix, and where no newline parts it from what came next.
        marks = [one if len(one) == _TELLING_LENGTH else f"{one}\n" for one in (start, end)]
        is_run_on = not texts[path].endswith("\n") and end in answer
        return (
            is_run_on
            or texts[path].strip() in answer
            or any(mark in f"{answer}\n" for mark in marks)
        )

    return [path for path in lines if not is_shown(path)] + [
        path for path, file in files.items() if file and file.base64
    ]


def _lines(text: str) -> list[str]:
    """Without the numbers of `cat -n`, or rules and blanks, which any output may have."""
    lines = dict.fromkeys(line.rpartition("\t")[2].strip() for line in text.splitlines())
    return [line for line in lines if any(map(str.isalnum, line))]
