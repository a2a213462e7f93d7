"""Statements on whether the model chose to load a skill."""

from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.moods import moods
from harness.assertions.grammar.order import AGENT
from harness.assertions.syntax.english import FUNCTION_WORDS
from harness.assertions.syntax.folder import OWN_SKILL, SkillUsed
from harness.assertions.syntax.nodes import Assertion, Calls
from harness.core.lazy_regex import lazy_regex

# Not `used`: "the skill is used" may mean that it is followed.
_CHOSEN = "triggered|activated|invoked|loaded"
_OCCASION = "(for|on|by) (this|the) (prompt|request|query|question|task)"
_NAME = lazy_regex(r"/[\w:-]+|\w+(?:[-_:]\w+)+(?<!-related)(?<!-specific)")


def skill_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """`skill NAME is used`; in a skill's suite, also `the skill does not trigger` and the like."""
    noun = cursor.take(at, "[the] skill")
    for name, after in _name(cursor, noun) if noun else ():
        for mood, verb in moods(cursor, after):
            if (end := cursor.take(verb, f"used|{_CHOSEN}")) and mood.has_be and not mood.only:
                yield SkillUsed(name, mood.negated), end
    for statement, end in _loosely(cursor, at) if cursor.vocabulary.files else ():
        yield statement, cursor.skip(end, _OCCASION)


def _loosely(cursor: Cursor, at: int) -> Parses[SkillUsed]:
    for name, after in _skill(cursor, at):
        for mood, verb in moods(cursor, after):
            end = cursor.take(verb, _CHOSEN if mood.has_be else f"trigger~|activate~|{_CHOSEN}")
            if end and not mood.only:
                yield SkillUsed(name, mood.negated), end
    for mood, verb in moods(cursor, cursor.skip(at, AGENT)):
        start = cursor.take(verb, "trigger~|activate~|invoke~|load~")
        for name, end in _skill(cursor, start) if start and not (mood.has_be or mood.only) else ():
            yield SkillUsed(name, mood.negated), end


def _skill(cursor: Cursor, at: int) -> Parses[str]:
    """`the skill`, `the pdf-tools skill`."""
    if end := cursor.take(at, "[the|this] skill"):
        yield OWN_SKILL, end
    for name, end in _name(cursor, cursor.skip(at, "the")):
        # A plain word may be no name: `the target skill`, `the whole skill`.
        is_name = cursor.tokens[end - 1].kind != "word" or _NAME.fullmatch(cursor.words[end - 1])
        if is_name and cursor.words[end] == "skill":
            yield name, end + 1


def _name(cursor: Cursor, at: int) -> Parses[str]:
    token = cursor.tokens[at]
    is_word = token.kind == "word" and cursor.words[at] not in FUNCTION_WORDS
    if is_word or (token.kind in ("quoted", "backticks") and token.content):
        yield token.content.removeprefix("/"), at + 1
