"""The nearest valid sentence to one that was not understood. It is shown, and never graded."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache

from harness.assertions.syntax.conditions import RESERVED, Contains, Equals, tool_name
from harness.assertions.syntax.forms import parse
from harness.assertions.syntax.nodes import Assertion, InvalidAssertionError, without_turn
from harness.assertions.syntax.parser import MAX_SENTENCE
from harness.assertions.syntax.reference import rows
from harness.assertions.tool_names import is_ordinary
from harness.assertions.validator import AssertionValidator, tools_of
from harness.core.errors import nearest
from harness.core.files import to_json

# What people often write, and how the language says it.
_REWORDINGS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"\b(does|did|is|was|should|must)n['’]t\b", r"\1 not"),
    (r"\b(?:should|must) (not |never )?(?:be|have been) ", r"is \1"),
    (r"\b(?:should|must) (?:not|never) (?=call|contain|match|use|invoke)", "does not "),
    (r"\b(?:should|must) (call|contain|equal|use|invoke)\b", r"\1s"),
    (r"\b(?:invoked|used|executed)\b", "called"),
    (r"\b(?:invokes|uses|runs)\b", "calls"),
    (r"\bnot (?:invoke|use|run)\b", "not call"),
    (r"\b(?:includes|mentions|says)\b", "contains"),
    (r"\bnot (?:include|mention|say)\b", "not contain"),
    (r"^(?:the )?(?:final )?(?:reply|answer|output)\b", "response"),
    (r"^(?=contains |does not contain |matches |is valid json)", "response "),
    (r"\b(contains?) the (?:value|word|text|string|phrase|number) ", r"\1 "),
    (r"^each\b", "every"),
    (
        r"^(?:(?:the )?\w+ )?(?:does not call any(?:thing| tools?)|calls no(?:thing| tools?))\.?$",
        "no tools called",
    ),
    (r"(\bis within [\d.]+)(?= of \d{4}-)", r"\1h"),
    (r"\b(not call \S+) (?:and|nor) ", r"\1 or "),
    (r"(?<=\w)==(?=\S)", "="),
    (r"\bis not (\S+) n?or (\S+)$", r"is not one of \1, \2"),
    (r"\bthe (\S+) tool\b|(\S+)\(\)", r"\1\2"),
    (r"\b(?:is )?(?:not|never) called more than\b|\bcalled no more than\b", "called at most"),
    (r"\b(?:is )?(?:greater than|more than|above)(?= -?[\d.]+\.?$)", ">"),
    (r"\b(?:is )?(?:less than|below|under)(?= -?[\d.]+\.?$)", "<"),
    (r"\bis at least(?= -?[\d.]+\.?$)", ">="),
    (r"\bis at most(?= -?[\d.]+\.?$)", "<="),
    (r"^(\S+ \S+) ?!= ?", r"\1 is not "),
    (r"^(\S+ [\w.*]+) ?==? ?|^(\S+ \S+) is set to ", r"\1\2 is "),
    (r"\bis (?:either )?(\S+) or (\S+)$", r"is one of \1, \2"),
    (r"\b(?:more than|over) (\d{1,9}) times", lambda found: f"at least {int(found[1]) + 1} times"),
    (r"\b(?:fewer|less) than (\d{1,9}) times", lambda found: f"at most {int(found[1]) - 1} times"),
    (r"^(\S+) (?:is|was) absent\.?$", r"\1 NOT called"),
    (r"^(\S+) has an? (\S+?)\.?$", r"\1 \2 present"),
    (r"\b(calls \S+?),? (?:and )?then\b", r"\1 before"),
    (r"\bis (?:empty|missing|omitted)\.?$", "absent"),
    (r"\b(is|equals|contains) (?!not )([^\"']+ and \w+)\.?$", r'\1 "\2"'),
)
_NEGATIONS = frozenset(("not", "never", "no", "without", "absent", "neither", "nothing", "doesn"))
_FILLER = frozenset(("is", "was", "a", "and", "of", "the", "at", "in", "agent", "does", "are"))
_OPENERS = frozenset(("an", "within", "between", "before", "after", "on", "one", "more", "less"))
_PLACEHOLDER = re.compile(r"\b[TABfgVW]\b|\"x\"")
_EXAMPLE_DATA = re.compile(r"\d|/re/|a, b")
_TRIES = 12
# A longer sentence shares a keyword or two with some form by chance.
_SHORT = 10


def suggest(sentence: str, validator: AssertionValidator) -> str | None:
    """None where no form comes near, so that only a judge could grade the sentence."""
    turn = re.match(r"(?i)\s*in turn [1-9][0-9]{0,8},? ", sentence)
    prefix, sentence = (turn[0], sentence[turn.end() :]) if turn else ("", sentence)
    for candidate in _candidates(" ".join(sentence[:MAX_SENTENCE].split()), validator):
        assertion = _accepted(prefix + candidate, validator)
        if assertion is not None and not _takes_prose_for_a_value(assertion):
            return str(assertion)
    return None


def _takes_prose_for_a_value(assertion: Assertion) -> bool:
    """`response contains a clear summary` is valid, and would look for those very words."""
    clauses = getattr(without_turn(assertion), "clauses", ())
    values = [one.value for _, one in clauses if isinstance(one, Contains) and one.value]
    values += [value for _, one in clauses if isinstance(one, Equals) for value in one.values]
    return any(
        value.is_bare and (" " in value.source or value.source.lower() in _FILLER | _OPENERS)
        for value in values
    )


def _accepted(sentence: str, validator: AssertionValidator) -> Assertion | None:
    try:
        assertion = parse(sentence)
        validator.check(assertion, sentence)
    except InvalidAssertionError:
        return None
    return assertion


def _candidates(sentence: str, validator: AssertionValidator) -> Iterator[str]:
    """From the smallest change to the largest."""
    reworded = sentence
    for pattern, replacement in _REWORDINGS:
        reworded = re.sub(pattern, replacement, reworded, flags=re.I)
    words = reworded.split()
    yield reworded
    with suppress(InvalidAssertionError):
        # Printed, it has the backticks that a plain word needs to be taken for a tool.
        assertion = parse(reworded)
        if all(
            tool.islower() and not is_ordinary(tool) for tool in tools_of(without_turn(assertion))
        ):
            yield str(assertion)
    if len(words) <= 8:
        for place, word in enumerate(words):
            if word.isalpha() and (keyword := _keyword_near(word.lower())):
                yield " ".join([*words[:place], keyword, *words[place + 1 :]])
    scored = _filled_forms(sentence, validator)[:_TRIES] if len(words) <= _SHORT else []
    # A form that shares three words says more than the sentence's first words do.
    yield from (text for score, text in scored if score >= 3)
    parts = list(
        checkable_parts(
            sentence, validator.names.logged if validator.tools is None else validator.tools
        )
    )
    yield from parts[:-1]
    for end in range(min(len(words) - 1, _TRIES), 1, -1):
        last = words[end - 1].lower()
        is_cut_short = words[end - 2].lower().startswith("contain") and last[0].isalpha()
        if last not in _FILLER | _NEGATIONS and not is_cut_short:
            yield " ".join(words[:end]).rstrip(",;.")
    yield from (text for score, text in scored if score >= 1)
    yield from parts[-1:]


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[a-z]{2,}", text.lower()))


@cache
def _shapes() -> list[tuple[str, frozenset[str], frozenset[str]]]:
    """Each shape with its own keywords, and with the words that hint at it."""
    return [
        (shape, _words(shape) - _FILLER, _words(row.cues))
        for row in rows()
        for shape in row.shapes
        if not shape.startswith(("python:", "judge:", "in turn"))
    ]


@cache
def _keyword_near(word: str) -> str | None:
    keywords = {keyword for _, own, _ in _shapes() for keyword in own} | _FILLER
    return None if word in keywords else nearest(word, keywords, cutoff=0.75)


def _filled_forms(sentence: str, validator: AssertionValidator) -> list[tuple[float, str]]:
    """Every shape that the sentence hints at, best first, with the user's names in it."""
    fillings, named = _fillings(sentence, validator)
    words = frozenset(re.findall(r"(?<![\w-])[a-z]{2,}(?![\w-])", sentence.lower()))
    is_negative = bool(words & _NEGATIONS)
    scored = []
    for shape, own, cues in _shapes():
        slots = {"T" if slot == "A" else slot for slot in _PLACEHOLDER.findall(shape)} & set("TBf")
        shared = len(own & words - _NEGATIONS) + bool(cues & words)
        score = shared + 0.5 * len(slots & named) - len(slots - named) - 0.3 * len(own - words)
        score -= 1.5 * (is_negative != bool(own & _NEGATIONS))
        # An example's own numbers and names, as in `at most 5 tool calls`, are not the user's.
        if slots <= named and (slots or not _EXAMPLE_DATA.search(shape)):
            scored.append((score, _PLACEHOLDER.sub(lambda slot: fillings[slot[0]], shape)))
    return sorted(scored, key=lambda pair: -pair[0])


def _fillings(sentence: str, validator: AssertionValidator) -> tuple[dict[str, str], set[str]]:
    """What each placeholder stands for, and which of them the sentence itself names."""
    tokens = [token.rstrip(".") for token in re.findall(r"\w[\w.-]*", sentence)]
    known = list(validator.names.likely if validator.tools is None else validator.tools)
    tools = _named_tools(tokens, known, validator)
    named = set("TB"[: len(tools)])
    tools += [tool for tool in known[:2] if tool not in tools]
    fillings = dict(zip("TB", map(tool_name, tools), strict=False))
    values: list[object] = re.findall(r"[\"“]([^\"”]+)[\"”]", sentence)
    if tools:
        shape = validator.shape(tools[0])
        fields = [token for token in tokens if token.split(".")[0] in shape.fields]
        if not shape.fields and tokens[:1] == tools[:1]:
            fields = [word for word in tokens[1:2] if not RESERVED.fullmatch(word)]
        named |= {"f"} if fields else set()
        fields += [*shape.fields, "field", "other"]
        fillings |= {"A": fillings["T"], "f": fields[0], "g": fields[1]}
        options = shape.at((fields[0],), "").enum if fields[0] in shape.fields else None
        values = sorted(options, key=lambda option: option not in tokens) if options else values
    first, second, *_ = map(to_json, [*values, "text", "other"])
    return fillings | {"V": first, '"x"': first, "W": second}, named


def _named_tools(tokens: list[str], known: list[str], validator: AssertionValidator) -> list[str]:
    """The tools that a sentence names; else those whose fields it names, or that it seems to."""
    tools = [token for token in tokens if token in known]
    tools = tools or [tool for tool in known if validator.shape(tool).fields.keys() & tokens][:1]
    is_about_calls = any(token.lower().startswith(("call", "use", "invoke")) for token in tokens)
    snake_case = [token for token in (tokens if is_about_calls else tokens[:1]) if "_" in token]
    tools = tools or [nearest(token, known, cutoff=0.8) or token for token in snake_case]
    return list(dict.fromkeys(tools))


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
