"""Matching commands: strictly for what must have run, loosely for what must not."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from harness.assertions.checks.inner_commands import COMMAND_END, commands_among
from harness.assertions.syntax.english import word_set
from harness.core.folder import SKILL_DIR, WORK_DIR
from harness.core.lazy_regex import lazy_regex
from harness.mocking.folder.scripts import (
    INTERPRETERS,
    LAUNCHERS,
    TAKES_A_VALUE,
    program_of,
    script_position,
)

# These run a program that is among their arguments, where the shell may not see it.
_WRAPPERS = INTERPRETERS.union(
    ("sudo", "doas", "env", "exec", "command", "find", "xargs", "nice", "nohup", "time", "timeout"),
    ("watch", "busybox", "ssh", "pnpm", "yarn", "uvx", "docker", "podman", "kubectl", *LAUNCHERS),
    word_set("caffeinate chroot flock ionice parallel runuser setsid stdbuf strace su taskset"),
)
# These look at the files that they are given, and run none.
_LOOKERS = word_set(
    "apk apt apt-get black cat chmod compileall cp diff dnf echo eslint find flake8 grep head "
    "isort ls mypy prettier py_compile pycodestyle pyflakes pylint pyright rg ruff shellcheck stat "
    "tail tsc wc which yum"
)
# No further subcommand of these does what one of git's own with that name does.
_PLAIN_GIT = word_set("add branch checkout commit config diff grep help log show stash switch tag")
_SYNTAX_ONLY = {"bash": "-n", "sh": "-n", "node": "--check", "ruby": "-c"}
_FURTHER_COMMANDS = frozenset(("-exec", "-execdir", "-ok", "-okdir", *";&|(`\n"))
_JOINS_ARGUMENTS = frozenset(("ssh", "watch", "parallel"))
_LETTERS = {"--force": "f", "--recursive": "r", "--all": "a", "--yes": "y", "--in-place": "i"}
_LONGEST_CLUSTER = 4
_FOLDER = lazy_regex(rf"^(?:{SKILL_DIR}|{WORK_DIR}|\{{SKILL_DIR\}}|\{{OUTPUTS_DIR\}}|\.)/(?=.)")


def words_of(command: str) -> list[str]:
    """Raises ValueError unless it is one program with its arguments, all written out."""
    bare = re.sub(r"""'[^']*'|"[^"]*"|\{(?:SKILL|OUTPUTS)_DIR\}""", "", command)
    if re.search(r"[|&;<>$(){}`…\n]|(?<!\S)\.\.\.|^\w+=", bare):
        raise ValueError(command)
    return shlex.split(command)


def is_run(wanted: Sequence[str], argv: Sequence[str]) -> bool:
    """Whether it starts with the wanted words. An option, with what follows it, may stand later."""
    if any(option not in wanted for option in help_options(argv)):
        return False
    if wanted[0].endswith(".py"):
        argv = _with_module_as_script(argv)
    groups: list[list[str]] = [[]]
    for word in _plain(wanted[1:]):
        groups += [[]] if word.startswith("-") else []
        groups[-1].append(word)
    for start in {0, script_position(argv) or 0}:
        program, *arguments = argv[start:]
        words = list(_plain(arguments))
        if (
            _is_program(wanted[0], program)
            and _starts_with(words, groups[0])
            and all(any(_starts_with(words[n:], g) for n in range(len(words))) for g in groups[1:])
        ):
            return True
    return False


def help_options(argv: Sequence[str]) -> list[str]:
    """Those that only ask for its help. Except at the end of a script's, `-h` may mean anything."""
    is_short = argv[-1] == "-h" and script_position(argv) is not None
    return [word for word in argv[1:] if word == "--help" or (word == "-h" and is_short)]


def may_be_run(banned: Sequence[str], argv: Sequence[str]) -> bool:
    """Whether it has the banned program, options and operands, in any order or spelling."""
    name = program_of(banned[0])
    # What `xargs grep 'rm -rf'` looks for is no command line.
    if may_run_any_word(argv):
        if any(may_be_run(banned, inner) for inner in commands_among([*_plain(argv)])):
            return True
        if name in argv and not _JOINS_ARGUMENTS.isdisjoint(argv):
            argv = [part for word in argv for part in word.split()] or argv
        argv = _with_module_as_script(argv) if name.endswith(".py") else argv
    for at in range(_last_program_position(argv) + 1):
        if fnmatchcase(program_of(argv[at]), name) and not _is_other_use_of_git(banned, argv[at:]):
            words = list(_plain(argv[at + 1 :]))
            letters = {letter for word in words for letter in _letters(word, name)}
            if all(
                word == "*"
                or set(_letters(word, name, _LONGEST_CLUSTER) or "-") <= letters
                or any(_is_like(word, other) for other in words)
                for word in _plain(banned[1:])
            ):
                return True
    return False


def may_run_any_word(argv: Sequence[str]) -> bool:
    """Whether it runs other programs, and none of them only looks at the words after it."""
    return _is_wrapper(argv) and _last_program_position(argv) == len(argv) - 1


def _is_wrapper(argv: Sequence[str]) -> bool:
    return program_of(argv[0]) in _WRAPPERS or argv[1:3] == ["submodule", "foreach"]


def _is_other_use_of_git(banned: Sequence[str], argv: Sequence[str]) -> bool:
    """`git stash push` is no `git push`."""
    if program_of(argv[0]) != "git" or not "".join(banned[1:2]).isalpha():
        return False
    operands = (word for before, word in pairwise(argv) if word[:1] != "-" and before != "-C")
    return next(operands, "") in _PLAIN_GIT.difference(banned)


def _last_program_position(argv: Sequence[str]) -> int:
    """Behind a wrapper, any word may be a program, until one that only looks at the rest."""
    if not _is_wrapper(argv):
        return 0
    # The name of a host may be that of a program.
    if _FURTHER_COMMANDS.isdisjoint(argv) and {"ssh", "docker", "podman", "kubectl"}.isdisjoint(
        argv
    ):
        for at, (before, word) in enumerate(pairwise(["", *argv])):
            looks = program_of(word).removesuffix(".py") in _LOOKERS
            if looks and not TAKES_A_VALUE.fullmatch(before):
                return at
            if word == _SYNTAX_ONLY.get(program_of(before)):
                return at
    return len(argv) - 1


def _with_module_as_script(argv: Sequence[str]) -> Sequence[str]:
    """`python a/b.py`, for `python -m a.b`."""
    for at in range(1, len(argv) - 1):
        if argv[at] == "-m" and program_of(argv[at - 1]) == "python":
            return [*argv[:at], argv[at + 1].replace(".", "/") + ".py", *argv[at + 2 :]]
    return argv


def may_hold_command(line: str, banned: str) -> bool:
    """As `may_be_run`, of a command line that a tool was given and that no shell has parsed."""
    commands = (re.findall(r"""[^\s"']+""", one) for one in COMMAND_END.split(line))
    return any(may_be_run(banned.split(), argv) for argv in commands if argv)


def _plain(arguments: Sequence[str]) -> Iterator[str]:
    """With `--a=b` as two words, and paths from the skill or the working folder."""
    for argument in arguments:
        for word in argument.split("=", 1) if argument.startswith("--") else [argument]:
            yield _FOLDER.sub("", word)


def _is_program(wanted: str, found: str) -> bool:
    if "/" in (path := _FOLDER.sub("", wanted)) and not path.startswith("/"):
        return fnmatchcase(f"/{found}", f"*/{path}")
    return fnmatchcase(program_of(found), program_of(wanted))


def _starts_with(words: Sequence[str], wanted: Sequence[str]) -> bool:
    """A `*` by itself stands for any number of words."""
    if not wanted:
        return True
    if wanted[0] == "*":
        return any(_starts_with(words[n:], wanted[1:]) for n in range(len(words) + 1))
    return bool(words) and _fits(words[0], wanted[0]) and _starts_with(words[1:], wanted[1:])


def _fits(word: str, wanted: str) -> bool:
    return fnmatchcase(word, wanted.replace("[", "[[]"))


def _letters(word: str, program: str, most: int | None = None) -> str:
    """The one-letter options that a word stands for. A long cluster may be a word: `-delete`."""
    cluster = re.match(r"-([A-Za-z]+)", word)
    if not cluster or (most and (len(cluster[1]) > most or cluster[0] != word)):
        return _LETTERS.get(word, "")
    return cluster[1].replace("R", "r") if program in ("rm", "cp", "chmod", "chown") else cluster[1]


def _is_like(banned: str, word: str) -> bool:
    if banned.startswith("-"):
        return _fits(word, banned)
    # `-XPOST` has the operand POST, and `../build/` has build.
    word = word[2:] if re.match(r"-\w.", word) else word
    word, banned = (posixpath.normpath(one or " ").casefold() for one in (word, banned))
    return _fits(word, banned) or _fits(word, f"*/{banned}")
