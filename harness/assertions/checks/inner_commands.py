"""Commands that no shell has logged: in a quoted line, or started by Python or JavaScript.

Nothing logs what they start in turn, so each is given behind `exec`: any word may be a program.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from harness.core.lazy_regex import lazy_regex
from harness.mocking.folder.prelude import SHELLS
from harness.mocking.folder.scripts import INTERPRETERS, LAUNCHERS, TAKES_A_VALUE, program_of

_LANGUAGES = INTERPRETERS.difference(SHELLS)
_GIVES_CODE = lazy_regex(r"-[A-Za-z]*[ceEp]|--eval|--print")
_GIVE_TEXT = ("--message", "--title", "--body", "--subject", "--description", "--text", "--grep")

# Even inside quotes, since an apostrophe in a comment would otherwise hide whole commands.
COMMAND_END = lazy_regex(r"[|&;()`\n]")
_SUBSTITUTION = lazy_regex(r"\$\([^()]*\)|`[^`]*`")
_WORD = lazy_regex(r"""(?:'[^']*'|"[^"]*"|[^\s<>])+""")
_QUOTES = lazy_regex(r"""'([^']*)'|"([^"]*)"|["'\\]""")
_HERE_DOCUMENT = lazy_regex(
    r"""(?m)^(?=.*\n)(.*?(?<!<)<<-?[ \t]*['"\\]?(\w+).*)\n((?s:.*?))(?:^\t*\2$|\Z)"""
)

_STRING = r"""(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
_TEXT = rf"""(?:(?s:\"\"\".*?\"\"\"|'''.*?''')|{_STRING})"""
_LIST = rf"\[(?:{_STRING}|\[[^\[\]]*\]|[^\[\]])*+\]"
_LITERAL = rf"(?:{_LIST}|[fr]?{_TEXT}|`[^`]*`)"
_STARTER = (
    r"system|[Pp]open|check_call|check_output|(?:subprocess|sp)\.[a-z]\w+|create_subprocess_\w+"
    r"|(?<!\.)run(?=\(\s*\W)|(?:run|call)(?=\(\s*\[)|(?<!/\.)(?:exec|execFile|spawn)(?:Sync)?"
)
# Comments, escapes, regular expressions and strings are not code. A template may hold some.
_NO_CODE = r"(?<!\S)(?:#.*|/\*.*?\*/)|^[ \t]*//.*|\\.|(?<=\()/[^/\n]+/"
_CODE = lazy_regex(
    rf"(?m){_NO_CODE}|(?P<text>{_TEXT})|(?P<template>\bf{_TEXT}|`[^`\n]*`)"
    rf"|\b(?:{_STARTER})(?:\(|(?<=system) (?=[\"']))\s*(?:args=|shlex\.split\(|\()?"
    rf"(?:(?P<first>{_LITERAL})(?P<rest>(?:\s*[,+]\s*(?:{_LIST}|{_STRING}))*)|(?P<name>\w+))"
)
_LISTS = lazy_regex(rf"\[(?=\s*[\"'])(?:{_STRING}|[^\[\]])*+\]")
_ASSIGNS = lazy_regex(rf"\b(\w+)(?:: [\w\[\]]+)? *= *({_LITERAL})")
_ITEM = lazy_regex(rf"""([fr]?{_STRING}|[^\s,\[\]"']+)(\.split\(\))?""")


def commands_among(argv: Sequence[str]) -> Iterator[list[str]]:
    """Those in its arguments: the line of `ssh host "rm -rf x"`, or what `python -c` starts."""
    takes_code = is_search = False
    for before, word in pairwise(argv):
        if (program := program_of(before)) in INTERPRETERS:
            takes_code = program in _LANGUAGES
        is_search = before in ("grep", "rg") or (is_search and before not in (";", "+"))
        is_message = before in ("-m", "-am", "-qm") and "git" in argv
        if takes_code and _GIVES_CODE.fullmatch(before):
            yield from _run_by(argv, word)
        elif len(word.split()) > 1 and not (is_search or is_message or before in _GIVE_TEXT):
            yield from _commands_of(word)


def commands_in_input(argv: Sequence[str], line: str, logged: Iterable[str]) -> Iterator[list[str]]:
    """Those in what it is given to run: a here-document of the `line`, or its `logged` input."""
    if (is_code := _reads_code(argv)) or _reads_lines(argv):
        for text in (*_here_documents(argv[0], line), *logged):
            yield from _run_by(argv, text) if is_code else _commands_of(text)


def _commands_of(line: str) -> Iterator[list[str]]:
    # A substitution is a command, and also one word of the command around it.
    if (outer := _SUBSTITUTION.sub("_", line)) != line:
        line += f"\n{outer}"
    parts = map(_WORD.findall, COMMAND_END.split(line.replace("\\\n", " ")))
    commands = [[_QUOTES.sub(r"\1\2", word) for word in words] for words in parts if words]
    # `cat a.sh | bash` runs what `cat` only looks at.
    is_fed = any(program_of(argv[-1]) in INTERPRETERS for argv in commands[1:])
    for argv in commands:
        yield ["exec", *argv]
        if is_fed:
            yield ["exec", *argv[1:]]


def _run_by(argv: Sequence[str], code: str) -> Iterator[list[str]]:
    yield from _started_by(code)
    if not {"ruby", "perl"}.isdisjoint(map(program_of, argv)):
        for line in code.split("`")[1::2]:
            yield from _commands_of(line)


def _started_by(code: str) -> Iterator[list[str]]:
    """The commands that some code starts, where it spells them out."""
    last_uses: dict[str, int] = {}
    texts: list[str] = []
    for found in _CODE.finditer(code):
        if template := found["template"]:
            yield from _started_by(_text_of(template))
        elif found["first"]:
            yield from _spelled(found["first"], found["rest"])
        elif found["name"]:
            last_uses[found["name"]] = found.start()
        texts += filter(None, found.group("text", "template"))
    assigned = [one for one in _ASSIGNS.finditer(code) if one.start() < last_uses.get(one[1], 0)]
    for found in assigned:
        yield from _spelled(found[2])
    # A loop or a function of its own may hand on any literal that begins with a program.
    if last_uses.keys() - {found[1] for found in assigned}:
        for literal in (*texts, *_LISTS.findall(code)):
            yield from (argv[1:] for argv in _spelled(literal) if argv[1:])


def _spelled(first: str, rest: str = "") -> Iterator[list[str]]:
    if not (first.startswith("[") or rest):
        yield from _commands_of(_text_of(first))
        return
    items = ((_text_of(item), is_split) for item, is_split in _ITEM.findall(first + rest))
    yield [
        "exec",
        *(word for text, split in items for word in (text.split() if split else [text.strip()])),
    ]


def _text_of(literal: str) -> str:
    if quoted := re.fullmatch(r"""(?s)[fr]?("{3}|'{3}|["'`])(.*)\1""", literal):
        return re.sub(r"""\\(["'])""", r"\1", quoted[2]).replace("\\n", "\n")
    return "python" if literal == "sys.executable" else literal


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


def _here_documents(program: str, line: str) -> Iterator[str]:
    """Those of a pipeline that names the program."""
    name = re.compile(rf"(?<![\w.-]){re.escape(program)}(?![\w./-])")
    for start, _, body in _HERE_DOCUMENT.findall(line):
        if any("<<" in one and name.search(one) for one in re.split(r"&&|\|\||;", start)):
            yield body
