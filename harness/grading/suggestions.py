"""The nearest valid sentence to one that was not understood. It is shown, and never graded."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from harness.core.errors import nearest
from harness.core.files import to_json
from harness.grading.assertions import Assertion, NotUnderstood
from harness.grading.conditions import is_plain, tool_name
from harness.grading.fit import Fit
from harness.grading.forms import parse
from harness.grading.reference import rows

# What people often write, and how the language says it.
_REWORDINGS = (
    (r"\b(does|did|is|was|should|must)n['’]t\b", r"\1 not"),
    (r"\b(?:should|must) (not |never )?(?:be|have been)\b", r"is \1"),
    (r"\b(?:should|must) (?:not|never) (?=call|contain|match|use|invoke)", "does not "),
    (r"\b(?:should|must) (call|contain|equal|use|invoke)\b", r"\1s"),
    (r"\b(?:invoked|used|executed)\b", "called"),
    (r"\b(?:invokes|uses|runs)\b", "calls"),
    (r"\bnot (?:invoke|use|run)\b", "not call"),
    (r"\b(?:includes|mentions|says)\b", "contains"),
    (r"\bnot (?:include|mention|say)\b", "not contain"),
    (r"^(?:the )?(?:final )?(?:reply|answer|output)\b", "response"),
    (r"^each\b", "every"),
    (r"\bthe (\S+) tool\b|(\S+)\(\)", r"\1\2"),
    (r"\b(?:is )?(?:not|never) called more than\b|\bcalled no more than\b", "called at most"),
    (r"\b(?:is )?(?:greater than|more than|above)(?= -?[\d.]+\.?$)", ">"),
    (r"\b(?:is )?(?:less than|below|under)(?= -?[\d.]+\.?$)", "<"),
    (r"\bis at least(?= -?[\d.]+\.?$)", ">="),
    (r"\bis at most(?= -?[\d.]+\.?$)", "<="),
    (r"^(\S+ \S+) ?!= ?", r"\1 is not "),
    (r"^(\S+ [\w.*]+) ?==? ?|^(\S+ \S+) is set to ", r"\1\2 is "),
    (r"\bis (?:either )?(\S+) or (\S+)$", r"is one of \1, \2"),
    (r"\bis (?:empty|missing|omitted)\.?$", "absent"),
    (r"\b(is|equals|contains) (?!not )([^\"']+ and \w+)\.?$", r'\1 "\2"'),
)
_NEGATIONS = frozenset(("not", "never", "no", "without", "absent", "neither", "nothing", "doesn"))
_FILLER = frozenset(("is", "was", "a", "and", "of", "the", "at", "in", "agent", "does", "are"))
_PLACEHOLDER = re.compile(r"\b[TABfgVW]\b|\"x\"")
_TRIES = 12


def suggest(sentence: str, fit: Fit) -> str | None:
    turn = re.match(r"(?i)\s*in turn [1-9]\d*,? ", sentence)
    prefix, sentence = (turn[0], sentence[turn.end() :]) if turn else ("", sentence)
    for candidate in _candidates(" ".join(sentence.split()), fit):
        if (assertion := _accepted(prefix + candidate, fit)) is not None:
            return str(assertion)
    return None


def _accepted(sentence: str, fit: Fit) -> Assertion | None:
    try:
        assertion = parse(sentence)
        fit.check(assertion, sentence)
    except NotUnderstood:
        return None
    return assertion


def _candidates(sentence: str, fit: Fit) -> Iterator[str]:
    """From the smallest change to the largest."""
    reworded = sentence
    for pattern, replacement in _REWORDINGS:
        reworded = re.sub(pattern, replacement, reworded, flags=re.I)
    words = reworded.split()
    yield reworded
    if len(words) <= 8:
        for place, word in enumerate(words):
            if word.isalpha() and (keyword := _keyword_near(word.lower())):
                yield " ".join([*words[:place], keyword, *words[place + 1 :]])
    scored = _filled_forms(sentence, fit)
    # A form that shares three words says more than the sentence's first words do.
    yield from (text for score, text in scored[:_TRIES] if score >= 3)
    for end in range(min(len(words) - 1, _TRIES), 1, -1):
        if words[end - 1].lower() not in _FILLER | _NEGATIONS:
            yield " ".join(words[:end]).rstrip(",;")
    yield from islice((text for _, text in scored), _TRIES)
    yield 'response contains "text"'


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


def _filled_forms(sentence: str, fit: Fit) -> list[tuple[float, str]]:
    """Every shape that the sentence hints at, best first, with the user's names in it."""
    fillings, named = _fillings(sentence, fit)
    words = frozenset(re.findall(r"(?<![\w-])[a-z]{2,}(?![\w-])", sentence.lower()))
    is_negative = bool(words & _NEGATIONS)
    scored = []
    for shape, own, cues in _shapes():
        slots = {"T" if slot == "A" else slot for slot in _PLACEHOLDER.findall(shape)} & set("TBf")
        shared = len(own & words - _NEGATIONS) + bool(cues & words)
        score = shared + 0.5 * len(slots & named) - len(slots - named) - 0.3 * len(own - words)
        score -= 1.5 * (is_negative != bool(own & _NEGATIONS))
        if score > 0 and slots <= fillings.keys():
            scored.append((score, _PLACEHOLDER.sub(lambda slot: fillings[slot[0]], shape)))
    return sorted(scored, key=lambda pair: -pair[0])


def _fillings(sentence: str, fit: Fit) -> tuple[dict[str, str], set[str]]:
    """What each placeholder stands for, and which of them the sentence itself names."""
    tokens = [token.rstrip(".") for token in re.findall(r"\w[\w.-]*", sentence)]
    known = list(fit.names.likely if fit.tools is None else fit.tools)
    tools = [token for token in tokens if token in known]
    if not tools:
        odd = [token for token in tokens if "_" in token and not is_plain(token)][:2]
        tools = [nearest(token, known, cutoff=0.8) or token for token in odd]
    tools = list(dict.fromkeys(tools))
    named = set("TB"[: len(tools)])
    tools += [tool for tool in known[:2] if tool not in tools]
    fillings = dict(zip("TB", map(tool_name, tools), strict=False))
    if not tools:
        return {"V": '"text"', '"x"': '"text"'}, named

    shape = fit.shape(tools[0])
    fields = [token for token in tokens if token.split(".")[0] in shape.fields]
    if not shape.fields and tokens[0] == tools[0]:
        fields = [token for token in tokens[1:2] if not _words(token) & (_FILLER | {"called"})]
    named |= {"f"} if fields else set()
    fields = [*fields, *shape.fields, "field"]
    options = [*(shape.fields.get(fields[0]) and shape.at((fields[0],), "").enum or ())]
    quoted = re.findall(r"[\"“]([^\"”]+)[\"”]", sentence)
    values = [to_json(value) for value in (*options[:2], *quoted, "text", "other")]
    fillings |= {"A": fillings["T"], "f": fields[0], "g": fields[min(1, len(fields) - 1)]}
    return fillings | {"V": values[0], '"x"': values[0], "W": values[1]}, named
