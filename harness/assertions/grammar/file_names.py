"""Statements that name a file with no `file` before it, as a skill's author writes them.

`report.md is created`, `The script check.py was used`. Prose says such things of code too, so a
name must have a file's extension, or be one of the case's. It stands for any path that ends so.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, series
from harness.assertions.grammar.documents import text_predicates
from harness.assertions.grammar.moods import moods
from harness.assertions.grammar.order import AGENT
from harness.assertions.grammar.paths import is_file_name, of_each, paths
from harness.assertions.syntax import folder
from harness.assertions.syntax.conditions import Clause, Contains, HasKeys, Is, Matches, Size
from harness.assertions.syntax.english import FUNCTION_WORDS, is_identifier, word_set
from harness.assertions.syntax.logic import clauses_of
from harness.assertions.syntax.nodes import Assertion, Calls, together
from harness.assertions.syntax.values import Value
from harness.core.folder import SCRIPT_ENDINGS, SKILL_DIR, WORK_DIR
from harness.core.lazy_regex import lazy_regex

_Deed = Literal["create", "write", "change", "read", "load", "run", "use"]
_ACTIVE: Phrases[_Deed] = Phrases(
    {
        "create~|generate~|produce~": "create",
        "save~|(write|writes|wrote) [to]": "write",
        "modify|modifies|modified|change~|edit~|alter~|overwrite|overwrites": "change",
        "read|reads|open~": "read",
        "load~|consult~": "load",
        "run|runs|ran|execute~|invoke~|call~": "run",
        "use~": "use",
    }
)
_PASSIVE: Phrases[_Deed] = Phrases(
    {
        "created|generated|produced": "create",
        "created or (modified|changed)|saved|written": "write",
        "modified|changed|edited|altered|overwritten": "change",
        "read|opened": "read",
        "loaded|consulted": "load",
        "run|executed|invoked|called": "run",
        "used": "use",
    }
)
_Kind = Literal["input", "output", "new", ""]
_KINDS: Phrases[_Kind] = Phrases(
    {"original|input|existing": "input", "output": "output", "new": "new", "bundled|reference": ""}
)
_OPTION = lazy_regex(r"--?[A-Za-z][\w-]*")
_OPERAND = lazy_regex(r"(?!\w+(?:ly|ed|ing)$)\w[\w./-]*")
_NO_OPERANDS = FUNCTION_WORDS | word_set(
    "first last once twice again afterwards beforehand early alone flag flags option mode set"
)


class _Name(NamedTuple):
    """A file as the sentence names it."""

    path: str
    kind: _Kind
    # Written from the working folder, as in ./a.md.
    is_exact: bool

    @property
    def pattern(self) -> str:
        return self.path if self.is_exact or self.path.startswith("/") else f"**/{self.path}"


_Names = tuple[_Name, ...]


def name_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """`creates report.md`, `notes.md is not modified`, `runs check.py --strict`."""
    yield from _deeds(cursor, cursor.skip(at, f"{AGENT}|[the] skill"))
    yield from _in_output(cursor, at)
    yield from _no_file(cursor, at)
    is_none = cursor.words[at] == "no"
    for names, joiner, end in _names(cursor, at + is_none):
        # As a subject, `a, b, c` is all of them.
        yield from _said_of(cursor, end, names, joiner.replace(",", "and"), is_none)
        # `file a.md exists` has its own rule.
        if len(names) == 1 and not (is_none or cursor.take(at, "[a|an|the] file")):
            yield from _of_text(cursor, end, names[0])


def _files(cursor: Cursor) -> folder.KnownFiles:
    return cursor.vocabulary.files or folder.KnownFiles()


def _names(cursor: Cursor, at: int) -> Iterator[tuple[_Names, str, int]]:
    def name(first: int) -> Parses[_Name]:
        first = cursor.skip(first, "a|an|the")
        kind, noun = cursor.pick(first, _KINDS) or ("", first)
        start = cursor.skip(noun, "file [named|called|at]|files|script")
        inputs = _files(cursor).inputs
        if kind == "input" and len(inputs) == 1 and (end := cursor.take(noun, "file")):
            yield _Name(inputs[0], kind, is_exact=True), end
        for whole, end in paths(cursor, start):
            is_exact = whole.startswith(f"{WORK_DIR}/") or cursor.tokens[start].content[:2] == "./"
            path = whole.removeprefix(f"{WORK_DIR}/")
            if is_file_name(path) or _files(cursor).holds(path):
                yield _Name(path, kind, is_exact), cursor.skip(end, "[reference] file|files|script")

    return series(cursor, at, name)


def _deeds(cursor: Cursor, at: int) -> Parses[Assertion]:
    for mood, verb in moods(cursor, at):
        if mood.has_be or mood.only:
            continue
        if picked := cursor.pick(verb, _ACTIVE):
            for names, joiner, end in _names(cursor, picked[1]):
                yield from _done(cursor, end, picked[0], names, joiner, mood.negated)
        elif start := cursor.take(verb, "pass~"):
            for options, middle in _options(cursor, start, mood.negated):
                link = cursor.take(middle, "to")
                for names, joiner, end in _names(cursor, link) if link else ():
                    parts = [_ran(cursor, name, mood.negated, options) for name in names]
                    if whole := of_each(parts, joiner, mood.negated):
                        yield whole, end


def _no_file(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`no files are created`, `does not modify any file`."""
    found: list[tuple[_Deed, int]] = []
    if subject := cursor.take(at, "no [new] (file|files)"):
        verbs = (verb for mood, verb in moods(cursor, subject) if mood.has_be and not mood.negated)
        found += filter(None, (cursor.pick(verb, _PASSIVE) for verb in verbs))
    for mood, verb in moods(cursor, cursor.skip(at, f"{AGENT}|[the] skill")):
        picked = cursor.pick(verb, _ACTIVE) if not (mood.has_be or mood.only) else None
        wording = "[any] [new] (file|files)" if mood.negated else "no [new] (file|files)"
        if picked and (end := cursor.take(picked[1], wording)):
            found.append((picked[0], end))
    for deed, end in found:
        if deed in ("create", "write"):
            is_new = deed == "create" or "new" in cursor.words[at:end]
            yield folder.Writes(folder.ANY_FILE, negated=True, is_new=is_new), end
        # To add a file changes the folder, but is not to edit or overwrite one.
        elif deed == "change" and cursor.has("modify|modifies|modified|change~"):
            yield folder.Unchanged("."), end


def _in_output(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`the output includes a file named a.md`, `the output is saved to a.md`."""
    subject = cursor.take(at, "[the] (output|outputs)")
    for mood, verb in moods(cursor, subject) if subject else ():
        if mood.has_be:
            start = cursor.take(verb, "(saved|written) (to|as)")
        else:
            start = cursor.take(verb, "include~|contain~|has|have")
            start = start if cursor.take(start, "[a|the] (file|files)") else 0
        for names, joiner, end in _names(cursor, start) if start and not mood.only else ():
            yield from _done(cursor, end, "write", names, joiner, mood.negated)


def _said_of(
    cursor: Cursor, at: int, names: _Names, joiner: str, is_none: bool
) -> Parses[Assertion]:
    for mood, verb in moods(cursor, at):
        if mood.only or (is_none and mood.negated):
            continue
        negated = is_none or mood.negated
        picked = cursor.pick(verb, _PASSIVE)
        # With no `is`, a note such as `report.md written`; but `check.py called` may be active.
        is_note = picked and picked[0] in ("create", "write") and mood.roles <= {"not"}
        if picked and (mood.has_be or is_note):
            yield from _done(cursor, picked[1], picked[0], names, joiner, negated)
        end = cursor.take(verb, "unchanged|unmodified|untouched")
        if end and mood.has_be and not negated and joiner != "or":
            yield from _done(cursor, end, "change", names, joiner, True)


def _done(
    cursor: Cursor, at: int, deed: _Deed, names: _Names, joiner: str, negated: bool
) -> Parses[Assertion]:
    """The deed, and each way to go on from there: with a script's options, or a file's text."""
    if not (whole := of_each([_did(cursor, deed, one, negated) for one in names], joiner, negated)):
        return
    yield whole, at
    if isinstance(whole, folder.Runs):
        for options, end in _options(cursor, cursor.skip(at, "with"), negated):
            yield whole._replace(command=f"{whole.command} {options}"), end
    elif isinstance(whole, folder.Writes) and not negated and cursor.words[at] == "and":
        for more, end in _of_text(cursor, at + 1, names[0]._replace(kind="output")):
            yield together([whole, more]), end


def _did(cursor: Cursor, deed: _Deed, name: _Name, negated: bool) -> Assertion | None:
    """None unless the deed is one that can be seen of such a file."""
    files, is_made = _files(cursor), name.kind in ("output", "new")
    own = None if is_made else files.own_named(name.path)
    match deed:
        case "create" | "write" if name.kind != "input":
            return folder.Writes(name.pattern, negated, deed == "create" or name.kind == "new")
        case "change" | "write" if not is_made and (path := files.input_named(name.path)):
            return folder.Unchanged(path, not negated)
        case "read" if not is_made and files.holds(name.path):
            return folder.Reads(name.path, negated)
        # It is code that loads an input, and the model that loads a reference.
        case "load" if own:
            return folder.Reads(f"{SKILL_DIR}/{own}", negated)
        # A page may use assets/chart.js.
        case "use" if not (own or "").startswith(("scripts/", "bin/")) and not cursor.has("script"):
            return None
        case "run" | "use" if own:
            return _ran(cursor, name, negated)
    return None


def _ran(cursor: Cursor, name: _Name, negated: bool, options: str = "") -> Assertion | None:
    script = _files(cursor).own_named(name.path) or ""
    is_script = script.endswith(SCRIPT_ENDINGS)
    return folder.Runs(f"{script} {options}".strip(), negated) if is_script else None


def _options(cursor: Cursor, at: int, negated: bool) -> Parses[str]:
    """`--all --format json`. A ban would always hold if an English word were taken for a value."""
    end = at
    while _OPTION.fullmatch(cursor.words[end]):
        word = cursor.words[end + 1]
        may_be_english = word.isalpha() if negated else word in _NO_OPERANDS
        end += 2 if _OPERAND.fullmatch(word) and not may_be_english else 1
    if end > at:
        yield cursor.text(at, end), end


def _of_text(cursor: Cursor, at: int, name: _Name) -> Parses[Assertion]:
    """`exists`, `is valid JSON`, `exists and contains "x"`."""
    files, is_made = _files(cursor), name.kind in ("output", "new")
    path = files.input_named(name.path) if name.kind == "input" else name.pattern
    # The skill's own files are not in the working folder.
    if not path or (files.own_named(name.path) and "/" in name.path and not is_made):
        return
    for mood, verb in moods(cursor, at):
        if (end := cursor.take(verb, "exist~")) and not (mood.has_be or mood.only):
            exists: Assertion = folder.Exists(path, "file", mood.negated)
            if is_made:
                exists = folder.Writes(path, mood.negated, name.kind == "new")
            yield exists, end
            if not mood.negated and cursor.words[end] == "and":
                for more, after in _of_text(cursor, end + 1, name):
                    yield together([exists, more]), after
            return
    # In `out.json lists 3 items`, a word that could be a key is the verb.
    key = cursor.text(at, at + 1)
    is_given = cursor.words[at + 1] == "is" and not cursor.words[at + 2].isalpha()
    has_key = path.endswith(".json") and (
        is_identifier(key) or "." in key or key == "'s" or is_given
    )
    for said, end in text_predicates(cursor, at):
        clauses = list(clauses_of(said.predicate))
        if all(one.path for one in clauses) if has_key else all(map(_is_of_text, clauses)):
            yield folder.FileMeets(path, said.predicate, "every", is_written=is_made), end


def _is_of_text(clause: Clause) -> bool:
    """Not `pom.xml includes Jackson`, nor `check.py is used`."""
    match clause.condition:
        case Contains(Value() as sought):
            return not (clause.path or sought.is_bare)
        case Contains() | Matches() | Size() | HasKeys() | Is("json" | "json object" | "filled"):
            return not clause.path
    return False
