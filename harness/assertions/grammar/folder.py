"""Statements about the files that a trial read and left, and its commands."""

from collections.abc import Iterator
from functools import partial

from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, series
from harness.assertions.grammar.documents import text_predicates
from harness.assertions.grammar.moods import moods
from harness.assertions.grammar.order import AGENT
from harness.assertions.grammar.paths import of_each, paths
from harness.assertions.syntax import folder
from harness.assertions.syntax.conditions import PRESENT, Clause
from harness.assertions.syntax.logic import chooses, negation
from harness.assertions.syntax.nodes import Assertion, Calls, together
from harness.core.folder import WORK_DIR
from harness.core.lazy_regex import lazy_regex

_SECONDS = lazy_regex(r"(?=.*[1-9])\d{1,4}(\.\d+)?")
_QUANTIFIERS = Phrases(
    {"the": "", "a|some|at least one": "some", "every|each": "every", "no": "no"}
)
_STATES = Phrases(
    {
        "exist~": "exists",
        "present": "is present",
        "absent|missing": "is absent",
        "unchanged|unmodified|untouched": "is unchanged",
        "changed|modified": "is changed",
    }
)


def folder_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """`reads PATH`, `never runs "rm -rf"`, `file PATH exists`."""
    yield from _actions(cursor, at)
    quantifier, start = cursor.pick(at, _QUANTIFIERS) or ("", at)
    noun = cursor.words[start]
    if noun in ("file", "folder", "directory"):
        for path, end in paths(cursor, cursor.skip(start + 1, "matching|named"), is_named=True):
            yield from _of_path(cursor, end, path, noun == "file", quantifier)
    elif noun == "command" and not quantifier:
        yield from _succeeds(cursor, start + 1)


def _commands(cursor: Cursor, at: int) -> Parses[str]:
    token = cursor.tokens[at]
    if token.kind in ("quoted", "backticks") and token.content.strip():
        yield token.content.strip(), at + 1


def _actions(cursor: Cursor, at: int) -> Iterator[tuple[Assertion, int]]:
    for mood, verb in moods(cursor, cursor.skip(at, f"{AGENT}|the skill")):
        if mood.has_be or mood.only:
            continue
        kind: type[folder.Reads | folder.Runs]
        if start := cursor.take(verb, "(read|reads|open~) [[the] file]"):
            path = partial(paths, cursor, is_named=cursor.words[start - 1] == "file")
            kind, found = folder.Reads, series(cursor, start, path)
        elif start := cursor.take(verb, "(run|runs|ran|execute~) [[the] command]"):
            kind, found = folder.Runs, series(cursor, start, partial(_commands, cursor))
        else:
            continue
        for items, joiner, end in found:
            if whole := of_each([kind(one, mood.negated) for one in items], joiner, mood.negated):
                yield whole, end


def _of_path(
    cursor: Cursor, at: int, path: str, is_file: bool, quantifier: str
) -> Iterator[tuple[Assertion, int]]:
    path = path.removeprefix(f"{WORK_DIR}/")
    states = list(_states(cursor, at, path, is_file, quantifier))
    yield from states
    for state, end in states:
        # `file out.md exists and contains "x"`
        if is_file and quantifier != "no" and cursor.words[end] == "and":
            for more, after in _of_path(cursor, end + 1, path, is_file, quantifier):
                yield together([state, more]), after
    for said, end in text_predicates(cursor, at) if is_file and not states else ():
        # `file a.md is used` says more than that it has a text.
        if said.predicate == Clause((), PRESENT):
            continue
        if quantifier == "no":
            yield folder.FileMeets(path, negation(said.predicate), "every", needs_file=False), end
        elif quantifier == "some" or (not quantifier and chooses(said.predicate)):
            yield folder.FileMeets(path, said.predicate, "some"), end
        else:
            yield folder.FileMeets(path, said.predicate, "every"), end


def _states(
    cursor: Cursor, at: int, path: str, is_file: bool, quantifier: str
) -> Iterator[tuple[Assertion, int]]:
    for mood, verb in moods(cursor, at):
        if not (picked := cursor.pick(verb, _STATES)) or mood.only:
            continue
        state, end = picked
        if mood.has_be != state.startswith("is ") or (quantifier and mood.negated):
            continue
        is_denied = mood.negated or quantifier == "no"
        if state in ("is unchanged", "is changed"):
            negated = is_denied != (state == "is changed")
            # It is about all the files or about any: "some is unchanged" would be neither.
            if quantifier in (("", "some") if negated else ("", "every", "no")):
                yield folder.Unchanged(path, negated), end
        elif quantifier != "every" and not (quantifier and state == "is absent"):
            negated = is_denied != (state == "is absent")
            yield folder.Exists(path, "file" if is_file else "folder", negated), end


def _succeeds(cursor: Cursor, at: int) -> Iterator[tuple[Assertion, int]]:
    for command, middle in _commands(cursor, at):
        if end := cursor.take(middle, "[should|must] succeed~"):
            start = cursor.take(end, "in [folder]")
            places = paths(cursor, start, is_named=True) if start else ()
            for cwd, after in [(".", end), *places]:
                yield folder.Succeeds(command, cwd), after
                number = cursor.take(after, "within")
                is_limit = number and _SECONDS.fullmatch(cursor.tokens[number].content)
                if number and is_limit and (last := cursor.take(number + 1, "second|seconds")):
                    yield folder.Succeeds(command, cwd, float(is_limit[0])), last
