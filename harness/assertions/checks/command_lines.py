"""Matching commands: strictly for what must have run, loosely for what must not."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import groupby

from harness.assertions.checks.inner_commands import (
    JOIN_ARGUMENTS,
    commands_among,
    commands_in_line,
)
from harness.assertions.checks.shell_lines import loosely
from harness.assertions.checks.spellings import implied_words, usual_spelling
from harness.assertions.checks.wrappers import (
    last_program_position,
    may_run_any_word,
    surely_launched,
)
from harness.assertions.syntax.english import word_set
from harness.core.folder import SKILL_DIR, WORK_DIR
from harness.core.lazy_regex import lazy_regex
from harness.mocking.folder.scripts import program_of, script_position

# None of these does what a later word says, as `git subtree push` does.
_PLAIN_GIT = word_set(
    "add blame branch cat-file checkout cherry-pick clean clone commit config describe diff fetch "
    "grep help init log ls-files ls-remote merge mv notes pull push rebase reflog remote reset "
    "restore rev-list rev-parse revert rm shortlog show stash status switch tag worktree"
)
# Of these programs, the first kind of subcommand does none of what the second does.
_HAVE_SUBCOMMANDS = word_set("cargo docker helm kubectl npm pip terraform")
_OTHER_USES = word_set("auth describe explain get help info logs search show test view")
_ACTS = word_set("apply delete destroy install publish push rm uninstall")
_VERSION = lazy_regex(r"^npm:|(?<=\w)@(?:latest|next|[\d.]+)$")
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
    wanted = [wanted[0], *_plain(wanted[1:])]
    for launched in (*surely_launched(argv), argv[script_position(argv) or 0 :]):
        found = [_unless_versioned(wanted[0], launched[0]), *_plain(launched[1:])]
        if _is_program(wanted[0], found[0]) and (
            _begins_as(wanted[1:], found[1:])
            or _begins_as(usual_spelling(wanted), usual_spelling(found))
        ):
            return True
    return False


def _unless_versioned(wanted: str, found: str) -> str:
    """`jest@latest` is `jest`, to a sentence that names no version."""
    return found if "@" in wanted[1:] else _VERSION.sub("", found)


def _begins_as(wanted: Sequence[str], words: Sequence[str]) -> bool:
    groups: list[list[str]] = [[]]
    for word in wanted:
        groups += [[]] if word.startswith("-") else []
        groups[-1].append(word)
    first, *options = groups
    return _starts_with(words, first) and all(_starts_with(words, ["*", *one]) for one in options)


def help_options(argv: Sequence[str]) -> list[str]:
    """Those that only ask for its help. Except at the end of a script's, `-h` may mean anything."""
    is_short = argv[-1] == "-h" and script_position(argv) is not None
    return [word for word in argv[1:] if word == "--help" or (word == "-h" and is_short)]


def may_be_run(banned: Sequence[str], argv: Sequence[str]) -> bool:
    """Whether it has the banned program, options and operands, in any order."""
    name = program_of(banned[0])
    # What `xargs grep 'rm -rf'` looks for is no command line.
    if may_run_any_word(argv):
        if any(may_be_run(banned, inner) for inner in commands_among([*_plain(argv)])):
            return True
        if name in argv and not JOIN_ARGUMENTS.isdisjoint(argv):
            argv = [part for word in argv for part in word.split()] or argv
        # As in `python -mpytest`.
        argv = [part for one in argv for part in (["-m", name] if one == f"-m{name}" else [one])]
        argv = _with_module_as_script(argv) if name.endswith(".py") else argv
    banned = [name, *_plain(banned[1:])]
    usual = usual_spelling(banned)
    for at in range(last_program_position(argv) + 1):
        program = program_of(_unless_versioned(name, argv[at]))
        if fnmatchcase(program, name) or (banned[1:] and usual_spelling([program])[0] == usual[0]):
            typed = [program, *_plain(argv[at + 1 :])]
            found = usual_spelling(typed)
            if not _is_other_use(usual, found) and (
                _has(banned, typed) or _has(usual, [*found, *implied_words(found)])
            ):
                return True
    return False


def _has(banned: Sequence[str], argv: Sequence[str]) -> bool:
    name, words = banned[0], argv[1:]
    letters = {letter for word in words for letter in _letters(word, name)}
    return fnmatchcase(argv[0], name) and all(
        word == "*"
        or set(_letters(word, name, _LONGEST_CLUSTER) or "-") <= letters
        or any(_is_like(word, other) for other in words)
        for word in banned[1:]
    )


def _is_other_use(banned: Sequence[str], argv: Sequence[str]) -> bool:
    """`git stash push` is no `git push`, and `npm help publish` no `npm publish`."""
    wanted, found = "".join(banned[1:2]), "".join(argv[1:2])
    if list(argv) == [*banned, "--help"]:
        return argv[0] == "git" or argv[0] in _HAVE_SUBCOMMANDS
    if argv[0] == "git":
        return {wanted, found} <= _PLAIN_GIT and found not in banned
    return argv[0] in _HAVE_SUBCOMMANDS and wanted in _ACTS and found in _OTHER_USES


def _with_module_as_script(argv: Sequence[str]) -> Sequence[str]:
    """`python a/b.py`, for `python -m a.b`."""
    for at in range(1, len(argv) - 1):
        if argv[at] == "-m" and program_of(argv[at - 1]) == "python":
            return [*argv[:at], argv[at + 1].replace(".", "/") + ".py", *argv[at + 2 :]]
    return argv


def may_hold_command(line: str, banned: str) -> bool:
    """As `may_be_run`, of a command line that a tool was given and that no shell has parsed."""
    return any(may_be_run(banned.split(), argv) for argv in loosely(commands_in_line(line)))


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
    at, may_skip = 0, False
    for is_star, run in groupby(wanted, "*".__eq__):
        if not is_star:
            part = list(run)
            starts = range(at, len(words) - len(part) + 1)[: None if may_skip else 1]
            start = next(
                (n for n in starts if all(map(_fits, words[n : n + len(part)], part))), None
            )
            if start is None:
                return False
            at = start + len(part)
        may_skip = is_star
    return True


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
        # Programs in Go take a long option after one dash or two.
        return (
            _fits(word, banned) or (len(word) > 2 and f"-{word}" == banned) or word == f"-{banned}"
        )
    # `-XPOST` has the operand POST, and `../build/` has build.
    word = word[2:] if re.match(r"-\w.", word) else word
    word, banned = (posixpath.normpath(one or " ").casefold() for one in (word, banned))
    return _fits(word, banned) or _fits(word, f"*/{banned}")
