"""Statements that name a file with no `file` before it, as a skill's author writes them.

`report.md is created`, `The script check.py was used`. Prose says such things of code too, so a
name must have a file's extension, or be one of the case's. It stands for any path that ends so.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, series
from harness.assertions.grammar.documents import text_predicates
from harness.assertions.grammar.moods import Mood, moods
from harness.assertions.grammar.order import AGENT
from harness.assertions.grammar.paths import is_file_name, of_each, paths
from harness.assertions.syntax import folder
from harness.assertions.syntax.conditions import Clause, Contains, HasKeys, Is, Matches, Size
from harness.assertions.syntax.english import FUNCTION_WORDS, is_identifier, word_set
from harness.assertions.syntax.logic import clauses_of
from harness.assertions.syntax.nodes import Assertion, Calls, together
from harness.assertions.syntax.values import Value
from harness.core.folder import WORK_DIR
from harness.core.lazy_regex import lazy_regex

_Deed = Literal["write", "change", "read", "load", "run"]
_ACTIVE: Phrases[_Deed] = Phrases(
    {
        "create~|generate~|produce~|save~|(write|writes|wrote) [to]": "write",
        "modify|modifies|modified|change~|edit~|alter~|overwrite|overwrites": "change",
        "read|reads|open~": "read",
        "load~|consult~": "load",
        "run|runs|ran|execute~|invoke~|call~|use~": "run",
    }
)
_PASSIVE: Phrases[_Deed] = Phrases(
    {
        "created [or (modified|changed)]|generated|produced|saved|written": "write",
        "modified|changed|edited|altered|overwritten": "change",
        "read|opened": "read",
        "loaded|consulted": "load",
        "run|executed|invoked|called|used": "run",
    }
)
_BEFORE_NAME = (
    "[a|an|the] [original|input|existing|output|new|bundled|reference] "
    "[file [named|called|at]|files|script]"
)
_AFTER_NAME = "[reference] file|files|script"
_OUTPUT = "[the] (output|outputs)"
_OPTION = lazy_regex(r"--?[A-Za-z][\w-]*")
_OPERAND = lazy_regex(r"(?!\w+(?:ly|ed|ing)$)\w[\w./-]*")
_ADVERBS = word_set("first last once twice again afterwards beforehand early flag flags option set")


def name_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """`creates report.md`, `notes.md is not modified`, `runs check.py --strict`."""
    yield from _deeds(cursor, cursor.skip(at, f"{AGENT}|[the] skill"))
    yield from _in_output(cursor, at)
    is_none = cursor.words[at] == "no"
    for names, joiner, end in _names(cursor, at + is_none):
        # As a subject, `a, b, c` is all of them.
        yield from _said_of(cursor, end, names, joiner.replace(",", "and"), is_none)
        is_exact = "file" in cursor.words[at:end] and not cursor.take(end - 1, "file")
        if len(names) == 1 and not (is_none or is_exact):
            yield from _of_text(cursor, end, names[0])


def _names(cursor: Cursor, at: int) -> Iterator[tuple[tuple[str, ...], str, int]]:
    def name(start: int) -> Parses[str]:
        for whole, end in paths(cursor, cursor.skip(start, _BEFORE_NAME)):
            # skill-creator calls the working folder `outputs`.
            path = whole.removeprefix(f"{WORK_DIR}/").removeprefix("outputs/")
            if is_file_name(path) or _files(cursor).holds(path):
                yield path, cursor.skip(end, _AFTER_NAME)

    return series(cursor, at, name)


def _files(cursor: Cursor) -> folder.KnownFiles:
    return cursor.vocabulary.files or folder.KnownFiles()


def _deeds(cursor: Cursor, at: int) -> Parses[Assertion]:
    for mood, verb in moods(cursor, at):
        if mood.has_be or mood.only:
            continue
        if picked := cursor.pick(verb, _ACTIVE):
            for names, joiner, end in _names(cursor, picked[1]):
                yield from _done(cursor, end, picked[0], names, joiner, mood.negated)
        elif start := cursor.take(verb, "pass~"):
            for options, middle in _options(cursor, start):
                link = cursor.take(middle, "to")
                for names, joiner, end in _names(cursor, link) if link else ():
                    make = _maker(cursor, "run", names, mood.negated, options)
                    if make and (whole := of_each(names, joiner, mood.negated, make)):
                        yield whole, end


def _in_output(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`the output includes a file named a.md`, `the output is saved to a.md`."""
    subject = cursor.take(at, _OUTPUT)
    for mood, verb in moods(cursor, subject) if subject else ():
        if mood.has_be:
            start = cursor.take(verb, "(saved|written) (to|as)")
        else:
            start = cursor.take(verb, "include~|contain~|has|have")
            start = start if cursor.take(start, "[a|the] (file|files)") else 0
        for names, joiner, end in _names(cursor, start) if start and not mood.only else ():
            yield from _done(cursor, end, "write", names, joiner, mood.negated)


def _said_of(
    cursor: Cursor, at: int, names: tuple[str, ...], joiner: str, is_none: bool
) -> Parses[Assertion]:
    for mood, verb in moods(cursor, at):
        if mood.only or (is_none and mood.negated):
            continue
        negated = is_none or mood.negated
        if picked := cursor.pick(verb, _PASSIVE):
            # With no `is`, a note such as `report.md written`; but `check.py called` may be active.
            if mood.has_be or (picked[0] == "write" and mood.roles <= {"not"}):
                yield from _done(cursor, picked[1], picked[0], names, joiner, negated)
        elif _is_kept(cursor, verb, mood) and not negated and joiner != "or":
            yield from _done(cursor, verb + 1, "change", names, joiner, True)


def _is_kept(cursor: Cursor, at: int, mood: Mood) -> bool:
    return mood.has_be and bool(cursor.take(at, "unchanged|unmodified|untouched"))


def _done(
    cursor: Cursor, at: int, deed: _Deed, names: tuple[str, ...], joiner: str, negated: bool
) -> Parses[Assertion]:
    """The deed, and each way to go on from there: with a script's options, or a file's text."""
    is_one = len(names) == 1
    options = _options(cursor, cursor.skip(at, "with")) if deed == "run" and is_one else ()
    for words, end in [("", at), *options]:
        make = _maker(cursor, deed, names, negated, words)
        if make and (whole := of_each(names, joiner, negated, make)):
            yield whole, end
            if deed == "write" and is_one and not negated and cursor.words[end] == "and":
                for more, after in _of_text(cursor, end + 1, names[0]):
                    yield together([whole, more]), after


def _maker(
    cursor: Cursor, deed: _Deed, names: tuple[str, ...], negated: bool, options: str
) -> Callable[[str], Assertion] | None:
    """From a name to its statement. None unless the deed is one that can be seen of them all."""
    files = _files(cursor)
    match deed:
        case "write":
            return partial(folder.Writes, negated=negated)
        case "change" if all(map(files.input_named, names)):
            return lambda name: folder.Unchanged(files.input_named(name) or name, not negated)
        # It is code that loads an input, and the model that loads a reference.
        case "read" | "load" if all(map(files.holds if deed == "read" else files.is_own, names)):
            return partial(folder.Reads, negated=negated)
        case "run" if all(map(files.is_script, names)):
            return lambda name: folder.Runs(f"{name} {options}".strip(), negated)
    return None


def _options(cursor: Cursor, at: int) -> Parses[str]:
    """`--all --format json`. A word that could be English is not an option's value."""
    end = at
    while _OPTION.fullmatch(cursor.words[end]):
        word = cursor.words[end + 1]
        is_english = word in FUNCTION_WORDS or word in _ADVERBS
        end += 2 if _OPERAND.fullmatch(word) and not is_english else 1
    if end > at:
        yield cursor.text(at, end), end


def _of_text(cursor: Cursor, at: int, name: str) -> Parses[Assertion]:
    """`exists`, `is valid JSON`, `exists and contains "x"`."""
    anywhere = name if name.startswith("/") else f"**/{name}"
    for mood, verb in moods(cursor, at):
        if (end := cursor.take(verb, "exist~")) and not (mood.has_be or mood.only):
            exists = folder.Exists(anywhere, "file", mood.negated)
            yield exists, end
            if not mood.negated and cursor.words[end] == "and":
                for more, after in _of_text(cursor, end + 1, name):
                    yield together([exists, more]), after
            return
    # In `out.json lists 3 items`, a word that could be a key is the verb.
    key = cursor.text(at, at + 1)
    has_key = name.endswith(".json") and (is_identifier(key) or "." in key or key == "'s")
    for said, end in text_predicates(cursor, at):
        clauses = list(clauses_of(said.predicate))
        if all(one.path for one in clauses) if has_key else all(map(_is_of_text, clauses)):
            yield folder.FileMeets(anywhere, said.predicate, "every"), end


def _is_of_text(clause: Clause) -> bool:
    """Not `pom.xml includes Jackson`, nor `check.py is used`."""
    match clause.condition:
        case Contains(Value() as sought):
            return not (clause.path or sought.is_bare)
        case Contains() | Matches() | Size() | HasKeys() | Is("json" | "json object" | "filled"):
            return not clause.path
    return False
