"""Commands that no shell has logged: in a program's arguments, or in what it is given to run."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

from harness.assertions.checks.shell_lines import commands_of, here_documents, loosely
from harness.assertions.checks.started_commands import started_by
from harness.core.lazy_regex import lazy_regex
from harness.mocking.folder.prelude import SHELLS
from harness.mocking.folder.scripts import (
    INTERPRETERS,
    LAUNCHERS,
    TAKES_A_VALUE,
    program_of,
    script_position,
)

# These make one line of their arguments, and give it to a shell.
JOIN_ARGUMENTS = frozenset(("ssh", "watch", "parallel"))
_LANGUAGES = INTERPRETERS.difference(SHELLS)
_GIVES_CODE = lazy_regex(r"-[A-Za-z]*[ceEp]|--eval|--print")
_GIVE_TEXT = ("--message", "--title", "--body", "--subject", "--description", "--text", "--grep")


def commands_among(argv: Sequence[str]) -> Iterator[list[str]]:
    """Those in its arguments: the line of `ssh host "rm -rf x"`, or what `python -c` starts."""
    takes_code = is_search = False
    is_git, is_joined = "git" in argv, not JOIN_ARGUMENTS.isdisjoint(argv)
    for before, word in pairwise(argv):
        if (program := program_of(before)) in INTERPRETERS:
            takes_code = program in _LANGUAGES
        is_search = before in ("grep", "rg") or (is_search and before not in (";", "+"))
        is_text = (is_search and not word.startswith(("&&", ";", "|"))) or before in _GIVE_TEXT
        if takes_code and _GIVES_CODE.fullmatch(before):
            yield from commands_in_code(argv, word)
        elif len(word.split()) > 1 and not (is_text or (is_git and before in ("-m", "-am", "-qm"))):
            # Any other argument may be prose, so it counts only from its first word.
            is_line = is_joined or _GIVES_CODE.fullmatch(before)
            yield from loosely(commands_in_line(word)) if is_line else commands_of(word)


def commands_in_input(argv: Sequence[str], line: str, logged: Iterable[str]) -> Iterator[list[str]]:
    """Those in what it is given to run: a here-document of the `line`, or its `logged` input."""
    if (is_code := _reads_code(argv)) or _reads_lines(argv):
        for text in (*here_documents(line, argv[0]), *logged):
            yield from commands_in_code(argv, text) if is_code else loosely(commands_in_line(text))


def commands_in_line(line: str) -> Iterator[list[str]]:
    """Those of a line that no shell has run, and those of any code that it may feed a program."""
    commands = list(commands_of(line))
    yield from commands
    words = [word for argv in commands for word in argv]
    for argv in commands:
        if (at := script_position(argv)) is not None:
            for script in here_documents(line, "cat", argv[at].removeprefix("./")):
                yield from chain(commands_of(script), commands_in_code(argv, script))
    # `python -c "$(cat <<END` has a substitution for its code.
    is_fed = (_reads_code(" ".join(argv).split()) or argv[-2:] == ["-c", "_"] for argv in commands)
    if any(is_fed) or "<<<" in line:
        for code in (*here_documents(line), *(word for word in words if "(" in word)):
            yield from commands_in_code(words, code)


def commands_in_code(argv: Sequence[str], code: str) -> Iterator[list[str]]:
    """Those that this code starts, when this command runs it."""
    return started_by(code, runs_backticks=not {"ruby", "perl"}.isdisjoint(map(program_of, argv)))


def _reads_code(argv: Sequence[str]) -> bool:
    """As `python -u -` and `uv run -` do."""
    is_next = False
    for before, word in pairwise(["", *argv]):
        is_value = TAKES_A_VALUE.fullmatch(before) or before in ("-W", "-X")
        if program_of(word) in _LANGUAGES or (word == "run" and program_of(before) in LAUNCHERS):
            is_next = True
        elif is_next and word in ("-", "/dev/stdin"):
            return True
        elif not (word.startswith("-") or is_value):
            is_next = False
    return is_next


def _reads_lines(argv: Sequence[str]) -> bool:
    """As `ssh host` and `docker exec -i app bash` do. A shell of the trial's own logs its lines."""
    words = {program_of(word) for word in " ".join(argv[1:]).split()}
    is_shell = program_of(argv[0]) == "ssh" or not words.isdisjoint(SHELLS)
    return is_shell and words.isdisjoint(("cat", "tee"))
