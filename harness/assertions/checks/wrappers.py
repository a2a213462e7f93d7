"""Programs that run other programs, and which of their words those may be."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from harness.assertions.checks.inner_commands import JOIN_ARGUMENTS
from harness.assertions.syntax.english import word_set
from harness.core.lazy_regex import lazy_regex
from harness.mocking.folder.scripts import (
    INTERPRETERS,
    LAUNCHERS,
    TAKES_A_VALUE,
    launched_position,
    program_of,
)

# These run a program that is among their arguments, given one of these sets of words.
_WRAPS_WITH = {
    **dict.fromkeys(("conda", "coverage", "mamba", "micromamba"), ("run",)),
    **dict.fromkeys(("pipenv", "pipx", "pixi", "poetry", "rye"), ("run",)),
    **dict.fromkeys(("docker", "docker-compose", "podman"), ("exec", "run", "create")),
    "bundle": ("exec",),
    "git": ("submodule foreach", "bisect run", "rebase --exec", "rebase -x"),
    "hatch": ("run", "test"),
    "kubectl": ("exec", "run", "debug"),
    "npm": ("exec", "x"),
    "uv": ("run", "pip"),
}
# These do so with any words. The shell may not see it.
_WRAPPERS = INTERPRETERS.union(
    LAUNCHERS.difference(_WRAPS_WITH),
    JOIN_ARGUMENTS,
    word_set(
        "busybox c8 caffeinate chroot command cross-env doas dotenv env exec find flock ionice "
        "nice nohup nyc pnpm runuser setsid stdbuf strace su sudo taskset time timeout uvx xargs "
        "xvfb-run yarn"
    ),
)
# These take the name of a container, a user or a file first, and it may be that of a program.
_NAME_FIRST = word_set("chroot docker docker-compose flock kubectl podman runuser su")
# So may the value of one of these.
_GIVES_A_NAME = lazy_regex(
    r"-[cCFgnu]|--(?:container|cwd|dir|filter|from|name|package|spec|user)|workspace"
)
# These take no value.
_FLAGS = word_set(
    "-- --dev --frozen --locked --no-sync --quiet --rm --yes -d -i -it -q -t -ti -T -y"
)
# These take files, packages or text, and run none.
_LOOKERS = word_set(
    "apk apt apt-get black brew cat chmod compileall cp curl diff dnf echo eslint find flake8 gh "
    "grep head isort jq ls mkdir mv mypy pip prettier py_compile pycodestyle pyflakes pylint "
    "pyright rg ruff sed shellcheck stat tail touch tsc wc which yum"
)
# With this as its first argument, neither does the program.
_LOOKS_WITH = {
    **dict.fromkeys(("bun", "pdm", "pnpm", "yarn"), word_set("add info install list remove why")),
    **dict.fromkeys(("bash", "sh"), frozenset(["-n"])),
    "command": frozenset(["-v"]),
    "node": frozenset(["--check"]),
    "ruby": frozenset(["-c"]),
}
_FURTHER_COMMANDS = frozenset(("-exec", "-execdir", "-ok", "-okdir", "ssh", *";&|(`\n"))
# What follows each is surely a command, where it has no option.
_PLAIN_WRAPPERS = (
    *("bundle exec", "coverage run", "npm exec", "npm exec --", "pnpm dlx", "pnpm exec"),
    *("sudo", "uvx", "xvfb-run", "python -m", "coverage run -m"),
)


def may_run_any_word(argv: Sequence[str]) -> bool:
    """Whether it runs other programs, and none of them only looks at the words after it."""
    return _is_wrapper(argv) and last_program_position(argv) == len(argv) - 1


def last_program_position(argv: Sequence[str]) -> int:
    """Behind a wrapper, any word may be a program, until one that only looks at the rest."""
    if not _is_wrapper(argv):
        return 0
    if _FURTHER_COMMANDS.isdisjoint(argv):
        words, may_be_host = set(argv), False
        for at, (before, word) in enumerate(pairwise(["", *argv])):
            program = program_of(word).removesuffix(".py")
            if may_be_host:
                is_value = before.startswith("-") and before not in _FLAGS
                is_verb = word in ("compose", "container", "create", "debug", "exec", "run")
                may_be_host = word.startswith("-") or is_value or is_verb
            elif word in _LOOKS_WITH.get(program_of(before), ()):
                return at - 1
            elif TAKES_A_VALUE.fullmatch(before) or _GIVES_A_NAME.fullmatch(before):
                continue
            elif _only_looks(program, words):
                return at
            else:
                may_be_host = program in _NAME_FIRST
    return len(argv) - 1


def _is_wrapper(argv: Sequence[str]) -> bool:
    return (program := program_of(argv[0])) in _WRAPPERS or _wraps(program, set(argv))


def _wraps(program: str, words: set[str]) -> bool:
    return any(words.issuperset(cue.split()) for cue in _WRAPS_WITH.get(program, ()))


def _only_looks(program: str, words: set[str]) -> bool:
    return program in _LOOKERS or (program in _WRAPS_WITH and not _wraps(program, words))


def surely_launched(argv: Sequence[str]) -> Iterator[Sequence[str]]:
    """The command, and in turn each that it launches: `uv run python -m pytest` gives three."""
    yield argv
    while start := launched_position(argv) or _after_plain_wrapper(argv):
        # It may be the value of an option that we do not know.
        if (before := argv[start - 1]).startswith("-") and before not in (*_FLAGS, "-m"):
            return
        yield (argv := argv[start:])


def _after_plain_wrapper(argv: Sequence[str]) -> int:
    words = [program_of(argv[0]), *argv[1:4]]
    starts = (n for n in range(1, len(words)) if " ".join(words[:n]) in _PLAIN_WRAPPERS)
    return next((n for n in starts if not words[n].startswith("-")), 0)
