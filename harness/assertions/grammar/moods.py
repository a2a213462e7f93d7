"""The words before a verb: `is`, `should not be`, `has never been`, `must always`."""

from typing import NamedTuple

from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, remembered
from harness.assertions.syntax.english import word_set

_ROLES = Phrases(
    {
        "is|are|was|were|be|been|get|gets|got|stays|stay|remains|remain|(end"
        "|ends) up [being]": "be",
        "do|does|did": "do",
        "has|have|had": "have",
        "should|must|shall|will|(need|needs|has|have|ought) to"
        "|(is|are) (expected|required|supposed|meant) to|has got to|(is|are) to": "must",
        "may|can|(is|are) (allowed|permitted) to": "may",
        "not [to]": "not",
        "never|not ever|at no point|(is|are) (not|never) (allowed|permitted) to|(is"
        "|are) (forbidden to|(forbidden|prohibited|barred) from)|under no circumstances": "never",
        "always": "always",
        "all|each|both": "each",
        "only|only ever|(is|are) only [ever] (allowed|permitted) [to]": "only",
        "eventually|ultimately": "eventually",
        "also|actually|explicitly|still|ever|already|indeed|definitely": "also",
    }
)
# These may be the main verb too.
_ALSO_VERBS = frozenset(("has", "have", "had", "get", "gets", "got"))

_AFTER_HAVE = word_set(
    "been not never always also already come gone called used succeeded failed errored "
    "returned run "
    "completed finished"
)

_INFINITIVES = word_set("be call use invoke pass set send contain include mention")
_NEGATIVES = word_set("not never no none")
_LIMITS = word_set("only no neither nothing none most between up max maximum")


class Mood(NamedTuple):
    """What those words add to the verb."""

    roles: frozenset[str] = frozenset()

    @property
    def has_be(self) -> bool:
        return "be" in self.roles

    @property
    def negated(self) -> bool:
        return "not" in self.roles or "never" in self.roles

    @property
    def forbids(self) -> bool:
        """A prohibition, which is kept by doing nothing."""
        roles = self.roles
        return "never" in roles or ("not" in roles and ("must" in roles or "may" in roles))

    @property
    def always(self) -> bool:
        return "always" in self.roles or "each" in self.roles

    def adding(self, role: str) -> "Mood":
        return Mood(self.roles | {role})

    @property
    def only(self) -> bool:
        return "only" in self.roles


PLAIN = Mood()


@remembered
def moods(cursor: Cursor, at: int) -> Parses[Mood]:
    """There is always one, if only the plain mood of no words, unless the words are unclear."""
    mood = PLAIN
    before_verb = None
    while picked := cursor.pick(at, _ROLES):
        role, end = picked
        # In `is to T` and `is not to V`, `to` is a preposition.
        if (
            cursor.words[end - 1] == "to"
            and cursor.words[at] in ("not", "is", "are")
            and end == at + 2
            and cursor.words[end] not in _INFINITIVES
        ):
            role, end = ("not" if cursor.words[at] == "not" else "be"), at + 1
        # "Not always", "not only" and "not have to" deny less than the rest of the sentence says.
        is_partial = mood.negated and role in ("not", "never", "always", "only", "each")
        is_partial = is_partial or (mood.negated and cursor.take(at, "(have|need) to") > 0)
        is_quantifier = role == "each" and cursor.words[end] == "of"
        is_again = role in mood.roles and not (role == "be" and cursor.words[at - 1] == "to")
        if is_again or is_partial or is_quantifier or (role == "each" and not mood.roles):
            break
        if role not in ("each", "only") or not before_verb:
            before_verb = (mood, at) if cursor.words[at] in _ALSO_VERBS and end == at + 1 else None
        if before_verb and role == "have" and not _is_perfect(cursor, end):
            before_verb = None
            break
        mood, at = Mood(mood.roles | {role}), end
    for one, end in filter(None, [before_verb, (mood, at)]):
        # What merely may happen can't fail.
        if "may" not in one.roles or one.negated or not _LIMITS.isdisjoint(cursor.words):
            yield one, end


def _is_perfect(cursor: Cursor, at: int) -> bool:
    """Whether `has` leads to another verb."""
    return cursor.words[at] in _AFTER_HAVE or bool(
        cursor.glossary and cursor.words[at] in cursor.vocabulary.actions
    )


def is_about_state(cursor: Cursor) -> bool:
    """Whether the sentence says how things stay or end, which a later call could undo."""
    return cursor.has("stay~|remain~|end~ up|left|kept|still|(by|at|in) the end")


def is_denial(cursor: Cursor) -> bool:
    """Whether the sentence has a negative anywhere."""
    return bool(_NEGATIVES & {*cursor.words})


def is_denied_at(cursor: Cursor, at: int) -> bool:
    """Whether the nearest word of its clause that turns the sense round is a negative."""
    turns = _NEGATIVES | {"without", "unless", "and", "but"}
    return next((word for word in reversed(cursor.words[:at]) if word in turns), None) in _NEGATIVES
