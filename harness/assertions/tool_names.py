"""Which words are the names of tools."""

import re
from collections.abc import Collection
from functools import cached_property, lru_cache

from harness.assertions.syntax.english import is_plain, is_slip
from harness.assertions.syntax.nodes import InvalidAssertionError
from harness.assertions.syntax.vocabulary import short_name
from harness.core.errors import HarnessError, did_you_mean, nearest
from harness.core.files import read_text
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Suite, Tool

_TOOL_SHAPE = lazy_regex(r"[a-z][a-z0-9]*_[\w-]+")
_SPEAKS_OF_CALLS = lazy_regex(r"(?i)\b(?:call|invok|tools?\b|followed by)")
_BUILTIN_OR_PROSE = "For the tool, put it in backticks: `{}`. Else start it with `judge:`."
_UNMENTIONED = "is not named as a tool in the prompt, the script or a log"


class ToolNames:
    """The evidence for a tool's name in a suite that declares none: prompt, script and logs."""

    def __init__(self, suite: Suite, logged: Collection[str]) -> None:
        self._suite = suite
        self.logged = frozenset(logged).union(map(short_name, logged))

    @cached_property
    def _script(self) -> str:
        suite = self._suite
        case = next((case for case in suite.cases if suite.tools_for(case) is None), None)
        if not (case and suite.path):
            return ""
        from harness.mocking.environment import environment_for

        if not (program := environment_for(suite, case).program):
            return ""
        try:
            text = read_text(program)
        except HarnessError:
            return ""  # The suite's loader reports it; names then need other evidence.
        return re.sub(r"(?m)(?:^|\s)#.*", "", text)

    @property
    def can_check(self) -> bool:
        return bool(self._suite.prompt or self._script)

    @cached_property
    def likely(self) -> list[str]:
        text = f"{self._suite.prompt or ''}\n{self._script}"
        return sorted(self.logged.union(re.findall(r"\b[a-z][a-z0-9]*(?:_[a-z0-9]+)+\b", text)))

    def check(self, name: str, sentence: str, declared: Collection[str] | None) -> None:
        """Raises InvalidAssertionError unless `name` is a tool."""
        if name in (self.logged if declared is None else declared):
            return
        builtins = {tool.name: tool for tool in self._suite.builtin_tools if declared is None}
        if name in builtins and _means_tool(builtins[name], sentence):
            return
        if declared is None and _mentions(self._script, name):
            return
        if builtins:
            _refuse_as_prose(name, sentence, is_builtin=name in builtins)
        is_unrefuted = not self.can_check or _mentions(self._suite.prompt or "", name)
        if declared is None and is_unrefuted and (not is_plain(name) or _is_marked(name, sentence)):
            return
        known = self.likely if declared is None else declared
        # "Follow-up question is asked" has the shape of a check on a field, and is prose.
        if not ("_" in name or _is_marked(name, sentence) or nearest(name, known, cutoff=0.8)):
            raise InvalidAssertionError(f"{name} is not known to be a tool.", is_prose=True)
        where = "is not a declared tool" if declared is not None else _UNMENTIONED
        mend = did_you_mean(name, known)
        if builtins:
            mend = f"{mend}\n  If it is no tool, start the sentence with `judge:`."
        raise InvalidAssertionError(f"{name} {where}.", mend)

    def check_used(self, name: str, sentence: str) -> None:
        """Code uses things too: `Uses errors.Join` is not about a call to a tool."""
        is_known = name in self.logged or _mentions(self._script, name)
        is_known = is_known or any(tool.name == name for tool in self._suite.builtin_tools)
        is_shaped = _TOOL_SHAPE.fullmatch(name) and not name.endswith("_case")
        if not (is_known or is_shaped or _SPEAKS_OF_CALLS.search(sentence)):
            mend = f"If it is one, write `{name} is called`, or declare it in `tools`."
            raise InvalidAssertionError(f"{name} is not known to be a tool.", mend, is_prose=True)

    def check_unused(self, name: str) -> None:
        """`Create_task NOT called` must not pass beside a log that has create_task."""
        if name in self.logged:
            return
        is_mentioned = _mentions(f"{self._suite.prompt or ''}\n{self._script}", name)
        for logged in sorted(self.logged):
            if logged.casefold() == name.casefold() or (is_slip(name, logged) and not is_mentioned):
                raise InvalidAssertionError(f"no log spells it {name}.", f"Did you mean {logged}?")


@lru_cache(maxsize=1024)
def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?:(?<![\w-])|(?<=__)){re.escape(name)}(?![\w-])", text))


def _means_tool(tool: Tool, sentence: str) -> bool:
    """`Read the guide first` is prose; `Read file_path is …` and `Read called` are not."""
    return (
        _is_marked(tool.name, sentence)
        or bool(re.search(rf"\bcalled (?:\w+ )?(?:before|after) {tool.name}\b", sentence))
        or any(f"{tool.name} {field} " in sentence for field in tool.input_schema["properties"])
    )


def _refuse_as_prose(name: str, sentence: str, *, is_builtin: bool) -> None:
    """Unless it is said to be called. A skill's text names functions, scripts and products too."""
    from harness.assertions.grammar.paths import is_file_name

    if is_file_name(name):
        what = "what it says of that file is not understood."
        raise InvalidAssertionError(what, is_prose=True)
    if not _is_called(name, sentence) or f"{name}()" in sentence:
        mend = _BUILTIN_OR_PROSE.format(name) if is_builtin else None
        raise InvalidAssertionError(f"{name} is not known to be a tool.", mend, is_prose=True)


def _is_called(name: str, sentence: str) -> bool:
    """Whether a name with a tool's shape is the subject, or is said to be called."""
    if not _TOOL_SHAPE.fullmatch(name):
        return _is_marked(name, sentence.replace("`", ""))
    is_subject = re.match(rf"(?i)(?:(?:every|some|no|only|first|last) )?`?{name}\b", sentence)
    return bool(is_subject or re.search(r"(?i)\b(call|invok)", sentence))


def _is_marked(word: str, sentence: str) -> bool:
    """Whether the sentence shows a plain word to be a tool: by backticks, or by `called`."""
    wording = (
        rf"(?:^|[ ,]){re.escape(word)} (?i:(?:(?:was|is|were|are|should|must|not|never|be) "
        r")*called)\b"
    )
    return f"`{word}`" in sentence or bool(re.search(wording, re.sub(r'"[^"]*"', "", sentence)))
