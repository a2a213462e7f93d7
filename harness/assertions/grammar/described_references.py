"""Values whose tool a sentence only describes: `the new sample_id`, `the amount it refunded`."""

from harness.assertions.grammar import names
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.described_nouns import Verb, is_participle, nouns_for, verbs
from harness.assertions.grammar.moods import is_denial
from harness.assertions.grammar.particulars import complete
from harness.assertions.syntax.conditions import Reference
from harness.assertions.syntax.english import inflections, name_words
from harness.assertions.syntax.glossary import ToolWords
from harness.assertions.syntax.vocabulary import Field


def source(cursor: Cursor, at: int) -> Parses[str]:
    """The one tool that a noun can stand for, where a value is said to come from it."""
    found = {
        (words.tool, end)
        for words in cursor.glossary
        for noun, end in nouns_for(
            cursor,
            at,
            words,
            words.acts | words.products | (words.objects if words.is_reading else frozenset()),
        )
        if not (noun.told.parts or noun.is_plural)
        and (noun.is_act or not words.is_reading or end > at + 1)
    }
    longest = [one for one in found if one[1] == max(end for _, end in found)]
    return longest if len(longest) == 1 else []


def made_ids(cursor: Cursor, at: int) -> Parses[Reference]:
    """`the new sample_id`, which is in the result of the one tool that makes samples."""
    start = cursor.take(at, "the new|the")
    *owner, last = name_words(cursor.words[start]) or ("",)
    makers = [
        one
        for one in cursor.glossary
        if owner
        and owner[-1] in one.products
        and not cursor.vocabulary.shape(one.tool).fields.get(cursor.words[start])
    ]
    is_made = start and last == "id" and len(makers) == 1 and not is_denial(cursor)
    return (
        [(Reference(makers[0].tool, (cursor.words[start],), "named"), start + 1)] if is_made else []
    )


def doer(cursor: Cursor, at: int) -> Parses[str]:
    """The one tool that a participle is of: the end of `the amount it refunded`."""
    is_done = is_participle(cursor.words[at])
    found = [
        (words.tool, end)
        for words in cursor.glossary
        if is_done
        for verb, end in verbs(cursor, at, words)
        if verb == Verb(True)
    ]
    return found if len(found) == 1 else []


def _is_done_by(cursor: Cursor, at: int, words: ToolWords) -> bool:
    """`paid`, of pay_fine; and `credited`, of apply_credit."""
    word = cursor.words[at]
    if not word.endswith(("ed", "paid", "sent")):
        return False
    is_noun = words.verb == "apply" and any(word in inflections(one) for one in words.objects)
    return is_noun or bool(verbs(cursor, at, words))


def handled(cursor: Cursor, at: int) -> Parses[Field]:
    """A field whose tool shows by a participle: `the requested domains`, `the tracks added`."""
    for words in cursor.glossary:
        is_first = cursor.words[at].endswith("ed") and bool(verbs(cursor, at, words))
        for field, end in names.fields(cursor, at + is_first, (words.tool,), ()):
            is_last = not is_first and _is_done_by(cursor, end, words)
            if field.is_certain and (is_first or is_last):
                yield field, end + is_last
                # `added to the cart`
                for more, after in complete(cursor, end + 1, words) if is_last else ():
                    yield from [(field, after)] if after > end + 1 and not more.parts else ()
