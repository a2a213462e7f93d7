"""Formats told in words: `"ORD-" followed by 5 digits`, `an @example.com address`."""

import re

from harness.assertions.grammar import counting, literals
from harness.assertions.grammar.clauses import clause
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.literals import DOMAIN
from harness.assertions.syntax.conditions import ONCE, Contains, Count, Matches, Predicate
from harness.assertions.syntax.vocabulary import Field

_OPENING = "[a|an] [string|id|code] [(of|in) the (form|format)|formatted as] [the prefix]"
_THEN = "[,] (followed [only|immediately|directly] by [only]|plus|[and] then|and)"
_CLASSES = Phrases(
    {
        "digit~|numbers": "[0-9]",
        "letter~": "[A-Za-z]",
        "(uppercase|upper-case|capital) letter~": "[A-Z]",
        "(lowercase|lower-case) letter~": "[a-z]",
        "alphanumeric character~": "[A-Za-z0-9]",
        "(hex|hexadecimal) (digit~|character~)": "[0-9A-Fa-f]",
        "hyphen|dash": "-",
        "plus [sign]": "[+]",
        "hash [sign|symbol]": "#",
        "dot|period": "[.]",
        "slash": "[/]",
        "underscore": "_",
    }
)


def formats(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """What a whole text looks like."""
    if not field.path or not field.may_be("string"):
        return
    for pattern, end in sequence(cursor, cursor.skip(at, _OPENING)):
        yield clause(field, Matches(rf"/\A{pattern}\Z/", f"wholly of the form /{pattern}/")), end
    for ending, end in endings(cursor, at):
        yield clause(field, Contains(literals.quoted(ending), "end", ignore_case=True)), end


def sequence(cursor: Cursor, at: int) -> Parses[str]:
    """Two or more parts, one after another, as a regular expression."""
    if not {"followed", "then", "plus"} & {*cursor.words[at:]}:
        return
    pattern, parts, has_class = "", 0, False
    while part := _part(cursor, at):
        text, is_class, end = part
        pattern, parts, has_class = pattern + text, parts + 1, has_class or is_class
        if parts > 1 and has_class and {"followed", "then", "plus"} & {*cursor.words[:end]}:
            yield pattern, end
        if not (at := cursor.take(end, f"{_THEN}|,")):
            return


def _part(cursor: Cursor, at: int) -> tuple[str, bool, int] | None:
    """Its pattern, whether that is a class of characters, and the position after it."""
    one = [(ONCE, at + 1)] if cursor.words[at] in ("a", "an") else []
    for (least, most), start in [*counting.counts(cursor, at), *one, (Count(1, None), at)]:
        if picked := cursor.pick(start, _CLASSES):
            most = 1 if start == at and not cursor.words[picked[1] - 1].endswith("s") else most
            return picked[0] + repetition(Count(least, most)), True, picked[1]
    kind, content = cursor.tokens[at][:2]
    if kind in ("quoted", "backticks") or (kind == "word" and not re.fullmatch("[a-z]+", content)):
        return re.escape(content).replace("/", r"\/"), False, at + 1
    return None


def endings(cursor: Cursor, at: int) -> Parses[str]:
    """`an @example.com address`, `at the example.com domain`, `a .pdf file`."""
    link = cursor.take(at, "[[an] [email] (address|addresses)] (at|on|in|from) [the] [domain]")
    link = link or (cursor.words[at - 1] == "to" and cursor.take(at, "the"))
    start = link or cursor.skip(at, "a|an")
    typed = str(cursor.tokens[start].content)
    if domain := DOMAIN.fullmatch(typed):
        noun = cursor.take(
            start + 1, "domain" if link else "[email] (address|addresses)|email|emails"
        )
        if noun or (link and {"address", "addresses", "domain"} & {*cursor.words[at:link]}):
            yield f"@{domain[1]}", noun or start + 1
    elif re.fullmatch(r"\.\w+", typed) and (end := cursor.take(start + 1, "file|files")):
        yield typed, end


def repetition(count: Count) -> str:
    """A count as a quantifier in a regular expression."""
    least, most = count
    return f"{{{least}}}" if least == most else f"{{{least},{'' if most is None else most}}}"
