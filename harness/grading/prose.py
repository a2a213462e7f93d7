"""The part of a prose sentence that the language can check: a call, or a text in the reply."""

import re
from collections.abc import Collection, Iterator

from harness.core.files import to_json
from harness.grading.conditions import tool_name

_REMARK = re.compile(r" \((?:[^()]|\([^()]*\))*\)| [—–] .*")
_NEGATION = re.compile(r"\b(?:not|never|no|without|avoids?)\b|n['’]t\b", re.I)
_NAME = r"`?([A-Za-z]\w*(?:_|[a-z][A-Z])\w+)`?"
_AS_A_TOOL = re.compile(
    rf"\b(?i:calls?|invokes?|via|then|uses(?= \S+ with)) (?:the )?{_NAME}"
    rf"|{_NAME} (?:(?:is|was) )?(?:not |never )?(?:call|called|invoked|payload|tool)\b"
)
_TEXT = r"""(?<!\w)(?:"([^"]+)"|“([^”]+)”|'([^']+)'|`([^`]+)`)(?!\w)"""
_ARGUMENT = re.compile(r"""\b([\w.]+) ?= ?('[^']*'|"[^"]*"|\w(?:[\w.-]*\w)?)""")
_SAYS = r"contain|includ|mention|say|report|state|show|name|list|quote|cite|suggest|recommend|print"
# A few words may stand between, as in "mentions the `--force` flag".
_SAID = re.compile(rf"\b(?:{_SAYS})\w*(?: [\w-]+){{0,3}}:? {_TEXT}", re.I)


def checkable_parts(sentence: str, known: Collection[str]) -> Iterator[str]:
    """Sentences that say less than this one and never the opposite, the fullest first."""
    sentence = _REMARK.sub("", sentence)
    marked = {"".join(names) for names in _AS_A_TOOL.findall(sentence)}
    words = re.finditer(r"\w(?:[\w.-]*\w)?", sentence)
    if tools := [word for word in words if word[0] in known or word[0] in marked]:
        yield from _about_calls(sentence, tools)
    elif said := _SAID.search(sentence):
        verb = "does not contain" if _NEGATION.search(sentence, 0, said.start()) else "contains"
        yield f"response {verb} {to_json(''.join(said.groups('')))}"


def _about_calls(sentence: str, tools: list[re.Match[str]]) -> Iterator[str]:
    first, *others = tools
    name = tool_name(first[0])
    after = sentence[first.end() : others[0].start() if others else None]
    # A negation further on is about the arguments, or about something else.
    is_negative = _NEGATION.search(sentence[: first.end()] + " ".join(after.split(" ")[:3]))
    called = f"{name} {'NOT called' if is_negative else 'was called'}"
    if arguments := _ARGUMENT.findall(_NEGATION.split(after)[0]):
        yield f"{called} with {' and '.join(map('='.join, arguments))}"
    order = re.search(r"\b(before|then|after)\b", after)
    if order and others and not is_negative and others[0][0] != first[0]:
        yield f"{name} called {order[1].replace('then', 'before')} {tool_name(others[0][0])}"
    yield called
