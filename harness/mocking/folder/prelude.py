"""The shell functions that put every program's use before us.

bashkit has no hook for commands, but a function comes before a program of the same name: through
variables and pipes, and in xargs, env and find too. So each program gets a function that tells us
of its use. A child shell inherits no function, and so is started with a prelude of its own.
"""

import re
from collections.abc import Collection, Iterable
from functools import cache
from typing import TYPE_CHECKING

from harness.core.lazy_regex import lazy_regex

if TYPE_CHECKING:
    from bashkit import Bash

# Our own built-ins: log a command; say what to run in its place; run a program that the shell
# lacks; give a script's prelude.
LOG, ROUTE, RUN, PRELUDE = "__log", "__route", "__run", "__prelude"
SHELLS = ("bash", "sh")
# bashkit has these, but with no network they could only fail.
NETWORK_PROGRAMS = frozenset(("curl", "wget", "http"))
_ROUTED = frozenset((*SHELLS, "command", "date", "hash", "sleep", "type", "which"))
# The other built-ins would act on the function, as `return` and `local` do.
_LOGGED_BUILTINS = frozenset(("cd", "echo", "kill", "printf"))
# A function with one of these names is not given its pipe, so they get aliases instead.
STREAMED = ("cat", "grep", "tr")
_INDIRECT = frozenset((".", "alias", "builtin", "eval", "source", "unalias"))
_RUNNERS = ("command", "env", "exec", "find", "nice", "nohup", "sudo", "timeout", "xargs")
_NAME = lazy_regex(r"(?!\d+$)[\w./][\w./+-]*", re.ASCII)
_MOST_NAMES = 400
# A here-document, a quotation, an escape or a comment, which are passed over; or `| while read`.
_PIPED_LOOP = lazy_regex(
    r"""(?<!<)<<-?[ \t]*['"\\]?(?P<end>\w+)['"]?.*?\n\t*(?P=end)$|'[^']*'|"(?:\\.|[^"\\])*"|\\."""
    r"""|(?<!\S)#[^\n]*|(?<!\|)\|(?P<gap>\s*)while +(?P<read>(?:IFS=\S* +)?read)\b""",
    re.S | re.M,
)


@cache
def _plain_shell() -> "Bash":
    from bashkit import Bash

    return Bash()


@cache
def _listed(kind: str) -> frozenset[str]:
    return frozenset(_plain_shell().execute_sync(f"compgen -{kind}").stdout.split())


def reserved_words() -> frozenset[str]:
    """The shell's keywords and built-ins."""
    return _listed("k") | _listed("b")


@cache
def programs() -> frozenset[str]:
    """The programs that the shell has."""
    return _listed("c") - reserved_words() - NETWORK_PROGRAMS


def is_logged(name: str) -> bool:
    """False for the shell's keywords, and for most of its built-ins."""
    return name not in reserved_words() - _LOGGED_BUILTINS


def may_escape_aliases(script: str) -> bool:
    """Whether it may name a program of STREAMED in a way that no alias applies to."""
    quoted = (word for word in re.findall(r"""[\w'"\\]+""", script) if not word.isalpha())
    if any(re.sub(r"""['"\\]""", "", word) in STREAMED for word in quoted):
        return True
    try:
        analysis = _plain_shell().analyze(script)
    except Exception:
        return True
    is_indirect = _INDIRECT.intersection(analysis.command_names)
    return bool(analysis.has_dynamic_commands or analysis.truncated or is_indirect)


def lacking_programs(script: str) -> list[str]:
    """The programs that a script names and the shell does not have."""
    try:
        analysis = _plain_shell().analyze(script)
    except Exception:  # The shell says what is wrong with it when it is run.
        return []
    known = programs() | reserved_words() | {*analysis.functions}
    return [name for name in analysis.command_names if name not in known and "/" not in name]


def prelude(scripts: Iterable[str], known: Collection[str]) -> str:
    """One line that defines a function for each program: `known`, ours, or named in the scripts."""
    names = dict.fromkeys([*known, *NETWORK_PROGRAMS, *(n for s in scripts for n in _names_in(s))])
    others = (n for n in names if n in known or n not in programs() | reserved_words())
    return _standard_functions() + "".join(
        map(_routed, [*filter(_NAME.fullmatch, others)][:_MOST_NAMES])
    )


@cache
def _standard_functions() -> str:
    lines = ["shopt -s expand_aliases;", *map(_routed, sorted(_ROUTED))]
    # xargs and its like know no aliases, but give what they run no pipe either.
    streamed = "".join(f'{name}(){{ __{name} "$@"; }};' for name in STREAMED)
    for name in sorted((programs() | _LOGGED_BUILTINS) - _ROUTED):
        run = f'builtin command {name} "$@"'
        run = f"({streamed} {run})" if name in _RUNNERS else run
        function = f"__{name}" if name in STREAMED else name
        lines.append(f'{function}(){{ {LOG} {name} "$@" </dev/null; {run}; }};')
    return "".join([*lines, *(f"alias {name}=__{name};" for name in STREAMED)])


def _routed(name: str) -> str:
    if name in STREAMED:
        return f'__{name}(){{ eval "$({ROUTE} {name} "$@" </dev/null)"; }};'
    return f'{name}(){{ eval "$({ROUTE} {name} "$@" </dev/null)"; }};'


def with_buffered_loops(script: str) -> str:
    """The script with each `| while read` taking its lines from a file.

    In bashkit, a pipeline in the body of such a loop swallows the lines that are still to come.
    """

    def buffered(match: re.Match[str]) -> str:
        if not match["read"]:
            return match[0]
        file = f"__lines{match.start()}"
        fill = f"{file}=/etc/.$RANDOM$RANDOM; builtin command cat >${file}; exec 9<${file}"
        once = f'[ -n "${{{file}:-}}" ] || {{ {fill}; }}'
        return f"|{match['gap']}while {once}; {match['read']} -u 9"

    return _PIPED_LOOP.sub(buffered, script)


def _names_in(script: str) -> list[str]:
    """The words that the script may run as programs."""
    try:
        analysis = _plain_shell().analyze(script)
    except Exception:  # It is run all the same, and the shell says what is wrong with it.
        return []
    names = [*analysis.command_names]
    for command in analysis.commands:
        if command.name in _RUNNERS:
            names += filter(None, command.args)
    if analysis.is_opaque:
        names += re.findall(r"""(?:[="';|&]|\bin)\s*([\w./+-]+)""", script)
    return [name for name in names if name not in analysis.functions]
