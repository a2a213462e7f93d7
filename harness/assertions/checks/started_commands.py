"""The commands that Python, JavaScript, Ruby or Perl code starts, where it spells them out."""

import re
from collections.abc import Iterator

from harness.assertions.checks.shell_lines import commands_of, loosely
from harness.core.lazy_regex import lazy_regex

_STRING = r"""(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
_TEXT = rf"""(?:(?s:\"\"\".*?\"\"\"|'''.*?''')|{_STRING})"""
_LIST = rf"\[(?:{_STRING}|\[[^\[\]]*\]|[^\[\]])*+\]"
_LITERAL = rf"(?:{_LIST}|[fr]?{_TEXT}|`[^`]*`)"
_GAP = r"(?:\s|(?:#|//).*)*+"
_STARTER = (
    r"system|[Pp]open|check_call|check_output|(?:subprocess|sp)\.[a-z]\w+|create_subprocess_\w+"
    r"|(?<!\.)run(?=\(\s*\W)|(?:run|call)(?=\(\s*\[)|(?<!/\.)(?:exec|execFile|spawn)(?:Sync)?"
)
# Comments, escapes, regular expressions and strings are not code. A template may hold some.
_NO_CODE = (
    r"(?<!\S)(?:#.*|/\*.*?\*/)|^[ \t]*//.*|\\.|(?:(?<=\()|(?<== ))/[^/\n]+/|\bs/[^/\n]*/[^/\n]*/"
)
# Nor is a command what is printed, is searched for, or describes the code.
_NO_COMMAND = (
    rf"\b(?:print|log|puts|exit|\w*Error)[( ]\s*{_TEXT}"
    rf"|{_STRING}(?= (?:not )?in\b)"
    r'|(?:\A|(?<=:\n))\s*(?s:""".*?""")'
)
_CODE = lazy_regex(
    rf"(?m){_NO_CODE}|{_NO_COMMAND}|(?P<text>{_TEXT})|(?P<template>\bf{_TEXT}|`[^`]*`)"
    rf"|(?:%x|\bqx)[({{](?P<quoted>[^)}}]*)"
    rf"|\b(?:{_STARTER})(?:\(|(?<=system) (?=[\"'])){_GAP}(?:args=|shlex\.split\(|\()?"
    rf"(?:(?P<first>{_LITERAL})(?P<rest>(?:\s*[,+]?\s*(?:{_LIST}|f?{_STRING}))*)|(?P<name>\w+))"
    r"(?P<more>\s*\+\s*\w)?"
)
_LISTS = lazy_regex(rf"\[(?=\s*[\"'])(?:{_STRING}|[^\[\]])*+\]")
_ASSIGNS = lazy_regex(rf"\b(\w+)(?:: [\w\[\]]+)? *= *({_LITERAL})")
_EXTENDS = lazy_regex(rf"\b(\w+)(?: *\+= *|\.(?:append|extend|push)\()({_LITERAL})")
_ITEM = lazy_regex(rf"""([fr]?{_STRING}|[^\s,\[\]"']+)(\.split\(\))?""")
# Where a loop or a function gives names their values.
_BINDS = lazy_regex(r"\b(?:for (.*?) (?:in|of)\b|(?:def|function) \w+\((.*?)\))")
_DEFINES = lazy_regex(r"\b(?:def|function) (\w+)\(|\b(?:const|let) (\w+) = (?:async )?\(")
_CALLS = lazy_regex(rf"\b(\w+)\(\s*((?:(?:{_LIST}|f?{_STRING})\s*,?\s*)++)")
# A part that is filled in later: `*args`, `...args` or `{name}`.
_OPEN_PART = lazy_regex(r"(?:\*|\.\.\.)\w+|\$?\{.*\}")


def started_by(code: str, *, runs_backticks: bool = False) -> Iterator[list[str]]:
    """Each such command. Ruby and Perl run what stands between backticks."""
    last_uses: dict[str, int] = {}
    texts: list[str] = []
    spelled: list[list[str]] = []
    for found in _CODE.finditer(code):
        template = found["template"] or ""
        if line := found["quoted"] or (runs_backticks and template[:1] == "`" and template[1:-1]):
            spelled += commands_of(line)
        elif template:
            # Only what stands in its braces is code.
            for part in re.findall(r"(?s)\{(.*)\}", template):
                yield from started_by(part)
        elif runs_backticks and found[0].endswith('"'):
            for part in re.findall(r"#\{(.*?)\}", found[0]):
                yield from started_by(part, runs_backticks=True)
        if found["first"]:
            more = ["*more"] if found["more"] else []
            spelled += ([*argv, *more] for argv in _spelled(found["first"], found["rest"]))
        elif found["name"]:
            last_uses[found["name"]] = found.start()
        texts += filter(None, found.group("text", "template"))
    assigned = [one for one in _ASSIGNS.finditer(code) if one.start() < last_uses.get(one[1], 0)]
    added: dict[str, str] = {}
    for name, literal in _EXTENDS.findall(code):
        added[name] = f"{added.get(name, '')}, {literal}"
    for found in assigned:
        spelled += _spelled(found[2], added.get(found[1], ""))
    yield from loosely(spelled)

    # A loop or a function of its own may hand on any literal that begins with a program.
    bound = set(re.findall(r"\w+", " ".join(map(" ".join, _BINDS.findall(code)))))
    is_unknown = last_uses.keys() - ({found[1] for found in assigned} - bound)
    if is_unknown or any(_OPEN_PART.fullmatch(argv[0]) for argv in spelled):
        for literal in (*texts, *_LISTS.findall(code)):
            yield from _spelled(literal)
    yield from _completed(spelled, code)


def _completed(commands: list[list[str]], code: str) -> Iterator[list[str]]:
    """`["git", *args]`, with the arguments of each call to a function of the code's own."""
    own = {"".join(names) for names in _DEFINES.findall(code)}
    given = dict.fromkeys(arguments for name, arguments in _CALLS.findall(code) if name in own)
    for argv in commands:
        if at := next((n for n, word in enumerate(argv) if _OPEN_PART.fullmatch(word)), None):
            for words in map(_words, given):
                yield [*argv[:at], *(words[0].split() if len(words) == 1 else words), *argv[at:]]


def _spelled(first: str, rest: str = "") -> Iterator[list[str]]:
    if not first.startswith("[") and not rest:
        yield from commands_of(_text_of(first))
    elif words := _words(first + rest):
        yield words
        # Strings side by side, or joined by +, are one line.
        if not first.startswith("["):
            yield from commands_of(" ".join(words))


def _words(items: str) -> list[str]:
    texts = ((_text_of(item), is_split) for item, is_split in _ITEM.findall(items) if item != "+")
    return [word for text, split in texts for word in (text.split() if split else [text.strip()])]


def _text_of(literal: str) -> str:
    if quoted := re.fullmatch(r"""(?s)[fr]?("{3}|'{3}|["'`])(.*)\1""", literal):
        return re.sub(r"""\\(["'])""", r"\1", quoted[2]).replace("\\n", "\n")
    return "python" if literal == "sys.executable" else literal
