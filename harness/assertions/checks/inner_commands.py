"""Commands that no shell has logged: in a quoted line, or started by Python or JavaScript."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby, pairwise

from harness.core.lazy_regex import lazy_regex
from harness.mocking.folder.prelude import SHELLS
from harness.mocking.folder.scripts import INTERPRETERS, LAUNCHERS, TAKES_A_VALUE, program_of

_LANGUAGES = INTERPRETERS.difference(SHELLS)
_GIVES_CODE = lazy_regex(r"-[A-Za-z]*[ceEp]|--eval|--print")
_GIVES_TEXT = lazy_regex(r"-a?m|--(?:message|title|body|subject|description)")

# Double quotes do not keep a substitution from running, so they do not hide one.
_WORD = lazy_regex(r"""(?:'[^']*'|"(?:[^"`$]|\$(?!\())*"|[^\s;&|()`])+|[;&|()`\n]""")
_ENDS = frozenset(";&|()`\n")
_QUOTES = lazy_regex(r"""'([^']*)'|"([^"]*)"|["'\\]""")
_BEFORE_A_PROGRAM = lazy_regex(r"(?s)if|then|elif|else|while|until|do|eval|[!{]|\w+=.*")
_HERE_DOCUMENT = lazy_regex(
    r"""(?m)^(?=.*\n)(.*?(?<!<)<<-?[ \t]*['"\\]?(\w+).*)\n((?s:.*?))(?:^\t*\2$|\Z)"""
)

_STRING = r"""(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
_LONG_STRING = r"""(?s:\"\"\".*?\"\"\"|'''.*?''')"""
_LIST = rf"\[(?:{_STRING}|\[[^\[\]]*\]|[^\[\]])*+\]"
_LITERAL = rf"(?:{_LIST}|[fr]?(?:{_LONG_STRING}|{_STRING})|`[^`]*`)"
# A comment, an escape or a string, which are passed over; or a call, with what it is given.
_STARTS = lazy_regex(
    rf"(?m)(?<!\S)#.*|^[ \t]*//.*|\\.|{_LONG_STRING}|{_STRING}|"
    r"\b(?:system|[Pp]open|run|check_call|check_output|subprocess\.\w+|(?:exec|execFile|spawn)"
    rf"(?:Sync)?)\(\s*(?:shlex\.split\()?(?:({_LITERAL})(?:,\s*({_LIST}))?|(\w+))"
)
_ASSIGNS = lazy_regex(rf"\b(\w+)(?:: [\w\[\]]+)? *= *({_LITERAL})")
_ITEM = lazy_regex(rf"[fr]?{_STRING}|[^\s,\[\]]+")


def commands_of(line: str) -> list[list[str]]:
    """The words of each command in a shell's line, which need not be well formed."""
    runs = groupby(_WORD.findall(line.replace("\\\n", " ")), _ENDS.__contains__)
    commands = (
        [_QUOTES.sub(r"\1\2", word) for word in dropwhile(_BEFORE_A_PROGRAM.fullmatch, words)]
        for is_end, words in runs
        if not is_end
    )
    return list(filter(None, commands))


def commands_among(argv: Sequence[str]) -> Iterator[list[str]]:
    """Those in its arguments: the line of `ssh host "rm -rf x"`, or what `python -c` starts."""
    takes_code = False
    for before, word in pairwise(argv):
        if (program := program_of(before)) in INTERPRETERS:
            takes_code = program in _LANGUAGES
        if takes_code and _GIVES_CODE.fullmatch(before):
            yield from started_by(word)
        elif len(word.split()) > 1 and not _GIVES_TEXT.fullmatch(before):
            yield from _unseen(commands_of(word))


def _unseen(commands: list[list[str]]) -> Iterator[list[str]]:
    """Nothing logs what these start, so each stands behind a wrapper: any word may be a program."""
    is_fed = any(program_of(argv[-1]) in INTERPRETERS for argv in commands[1:])
    for argv in commands:
        yield ["exec", *argv]
        if is_fed and argv[1:]:
            yield ["exec", *argv[1:]]


def started_by(code: str) -> Iterator[list[str]]:
    """The commands that some code starts, where it spells them out."""
    starts = dict.fromkeys(_STARTS.findall(code))
    names = {name for *_, name in starts}
    assigned = [(value, "", key) for key, value in _ASSIGNS.findall(code) if key in names]
    for one, arguments, _ in [*starts, *assigned]:
        if one.startswith("[") or arguments:
            yield from _unseen([list(map(_text_of, _ITEM.findall(f"{one} {arguments}")))])
        elif one:
            yield from _unseen(commands_of(_text_of(one)))


def _text_of(literal: str) -> str:
    if quoted := re.fullmatch(r"""(?s)[fr]?("{3}|'{3}|["'`])(.*)\1""", literal):
        return re.sub(r"""\\(["'])""", r"\1", quoted[2]).replace("\\n", "\n")
    return "python" if literal == "sys.executable" else literal


def reads_code(argv: Sequence[str]) -> bool:
    """Whether it runs what it is given as input, as `python -u -` and `uv run -` do."""
    is_next = False
    for before, word in pairwise(["", *argv]):
        if program_of(word) in _LANGUAGES or (word == "run" and program_of(before) in LAUNCHERS):
            is_next = True
        elif is_next and word in ("-", "/dev/stdin"):
            return True
        elif not (
            word.startswith("-") or TAKES_A_VALUE.fullmatch(before) or before in ("-W", "-X")
        ):
            is_next = False
    return is_next


def here_documents(program: str, line: str) -> list[str]:
    """Those that begin where a command line names the program."""
    name = re.compile(rf"(?<![\w.-]){re.escape(program)}(?![\w./-])")
    return [body for start, _, body in _HERE_DOCUMENT.findall(line) if name.search(start)]
