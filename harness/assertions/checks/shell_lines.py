"""The commands of a shell's line that has not been run, as far as they are spelled out."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile

from harness.core.lazy_regex import lazy_regex
from harness.mocking.folder.prelude import SHELLS
from harness.mocking.folder.scripts import INTERPRETERS, program_of

_SUBSTITUTION = lazy_regex(r"\$\(([^()]*)\)|`([^`]*)`")
_NO_WORD = r"""#.*|[<>]&|<<<|<<-?[ \t]*['"\\]?\w+['"]?"""
_WORD = r"""(?:'[^']*'|"(?:\\.|[^"\\])*+"|\\.|[^\s<>|&;()`])++"""
_TOKEN = lazy_regex(rf"{_NO_WORD}|(?P<end>[|&;()`\n])|(?P<word>{_WORD})")
_QUOTES = lazy_regex(r"""'([^']*)'|"((?:\\.|[^"\\])*+)"|["'\\]""")
_NO_PROGRAM = lazy_regex(r"(?s)[!{]|if|then|elif|else|while|until|do|\w+=.*")
_HERE_DOCUMENT = lazy_regex(
    r"""(?m)^(?=.*\n)(.*?(?<!<)<<-?[ \t]*['"\\]?(\w+).*)\n((?s:.*?))(?:^\t*\2$|\Z)"""
)
_NOT_FOR_A_SHELL = lazy_regex(r"\b(?:cat|tee|python[\d.]*|node|ruby|perl)\b[^|;&]*<<[^|;&]*$")
_MOST_NESTING = 8


def commands_of(line: str) -> Iterator[list[str]]:
    """Each from its program on, with those of its substitutions and here-documents."""
    bodies = [
        body
        for start, _, body in _HERE_DOCUMENT.findall(line)
        if not _NOT_FOR_A_SHELL.search(start)
    ]
    # Apart, since an apostrophe in one would otherwise hide whole commands.
    for text in (_HERE_DOCUMENT.sub(r"\1", line), *bodies):
        # A substitution is a command, and also one word of the command around it.
        for _ in range(_MOST_NESTING):
            if not (innermost := _SUBSTITUTION.findall(text)):
                break
            for inner in innermost:
                yield from _simple_commands("".join(inner))
            text = _SUBSTITUTION.sub("_", text)
        yield from _simple_commands(text)


def _simple_commands(line: str) -> Iterator[list[str]]:
    typed: list[list[str]] = [[]]
    for end, word in _TOKEN.findall(line.replace("\\\n", " ")):
        if end:
            typed.append([])
        elif word:
            typed[-1].append(_QUOTES.sub(_unquoted, word))
    commands = list(filter(None, (list(dropwhile(_NO_PROGRAM.fullmatch, one)) for one in typed)))
    yield from commands
    # `cat a.sh | bash` runs what `cat` only looks at.
    if any(map(_runs_its_input, commands[1:])):
        yield from (["exec", *argv[1:]] for argv in commands)


def _runs_its_input(argv: list[str]) -> bool:
    is_told_to = argv[0] in SHELLS and "-s" in argv
    return is_told_to or program_of(argv[-1]) in INTERPRETERS or argv[0] == "at"


def _unquoted(found: re.Match[str]) -> str:
    return found[1] or (found[2] or "").replace('\\"', '"')


def loosely(commands: Iterable[list[str]]) -> Iterator[list[str]]:
    """Each behind `exec`, where any word may be a program. Nothing logs what it starts in turn."""
    return (["exec", *argv] for argv in commands)


def here_documents(line: str, *words: str) -> Iterator[str]:
    """Those of a pipeline that has all these programs or paths."""
    names = [re.compile(rf"(?<![\w.-]){re.escape(word)}(?![\w./-])") for word in words]
    for start, _, body in _HERE_DOCUMENT.findall(line):
        pipelines = (one for one in re.split(r"&&|\|\||;", start) if "<<" in one)
        if any(all(name.search(one) for name in names) for one in pipelines):
            yield body
