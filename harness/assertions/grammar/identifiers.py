"""Text that shows its own field in a described call: an address, a path, an id, a name."""

import re
from functools import lru_cache
from typing import Literal

from harness.assertions.grammar import cued, literals, names
from harness.assertions.grammar.chains import CONTRAST
from harness.assertions.grammar.clauses import anywhere, clause
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.moods import is_denial
from harness.assertions.grammar.predicates import predicates
from harness.assertions.grammar.references import RESULT_NOUN, references, tool_phrase
from harness.assertions.grammar.unnamed import ENDPOINTS, as_unnamed
from harness.assertions.grammar.values import equalities
from harness.assertions.syntax.conditions import (
    Compared,
    Contains,
    Equals,
    Inside,
    Predicate,
    Reference,
)
from harness.assertions.syntax.english import (
    FUNCTION_WORDS,
    inflections,
    last_name,
    name_words,
    names_file,
    singular,
    word_set,
)
from harness.assertions.syntax.glossary import ToolWords, with_word
from harness.assertions.syntax.logic import all_of, any_of, clauses_of, mapped, negation
from harness.assertions.syntax.vocabulary import Field
from harness.core.lazy_regex import lazy_regex

_IDS = word_set("id ids number serial code sku ref key symbol")
_ADDRESSEES = ENDPOINTS["to"] | word_set(
    "email emails attendees invitees participants guests interviewers"
)
_WELL_KNOWN = {"main": "branch", "master": "branch", "origin": "remote"}
_PATH = lazy_regex(r"[\w./~-]*(?:/[\w.-]*|\.[a-z]{1,4})")
_AMOUNT = lazy_regex(r"[$€£]?[\d.,]+-?[a-z%-]*|\d+x\d+|\d\d?-\d\d?|FY\d+")


def on_side(fields: list[Field], link: str) -> list[Field]:
    """Of from_account and to_account, the one that a preposition says; with none, neither."""

    def at_end(side: str) -> list[Field]:
        return [
            one for one in fields if any(ENDPOINTS[side] & {*name_words(part)} for part in one.path)
        ]

    sources, targets = at_end("from"), at_end("to")
    others = [one for one in fields if one not in sources]
    return (
        sources
        if link == "from"
        else targets or others
        if link == "to"
        else []
        if sources and targets
        else others
    )


@lru_cache(maxsize=256)
def _text_fields(words: ToolWords) -> list[Field]:
    plain = (one for one in words.plain_fields if one.element.types == {"string"})
    return [one for one in plain if not (one.element.shape.enum or one.is_time or one.is_prose)]


@lru_cache(maxsize=256)
def _id_fields(words: ToolWords) -> list[Field]:
    return [one for one in _text_fields(words) if last_name(one.path)[-1] in _IDS]


def identity_fields(words: ToolWords) -> list[Field]:
    """Those that say which thing a call is about."""
    return [one for one in _text_fields(words) if one in _id_fields(words) or names_file(one.path)]


def texts(cursor: Cursor, at: int, words: ToolWords, link: str) -> Parses[Predicate]:
    """A value with no name. `link` is the preposition before it, if any."""
    kind, typed = cursor.tokens[at][:2]
    if (
        kind not in ("word", "quoted", "backticks")
        or names.tool(cursor, at)
        or literals.moment(cursor, at)
    ):
        return []
    fields = _text_fields(words)
    sided = on_side(fields, link)
    files = [
        one for one in fields if names_file(one.path) or last_name(one.path) == ("destination",)
    ]
    files = on_side(files, "" if link == "from" and len(files) == 1 else link)
    if len(files) == 1 and (paths := list(_paths(cursor, at, files[0]))):
        return paths
    addressees = with_word(sided, ENDPOINTS["from"] if link == "from" else _ADDRESSEES)
    for other, end in (
        references(cursor, at, addressees[0]) if len(addressees) == 1 and link == "to" else ()
    ):
        if other.tool and cursor.words[at] == "the":
            return [
                (
                    clause(addressees[0], (Contains if addressees[0].is_list else Compared)(other)),
                    end,
                )
            ]
    if len(addressees) == 1 and (domains := list(cued.endings(cursor, at))):
        one = _some_element(cursor, addressees[0])
        return [
            (clause(one, Contains(literals.quoted(ending), "end", True)), end)
            for ending, end in domains
        ]
    if start := cursor.take(at, "address|addresses"):
        return _such_that(cursor, start, addressees[0]) if len(addressees) == 1 else []
    if re.fullmatch(r"\S+@\S+\.\w+", typed):
        found = addressees
    elif "://" in typed:
        found = with_word(fields, {"url", "urls", "link", "uri"})
    elif typed.startswith("#") and with_word(fields, {"channel"}):
        found = with_word(fields, {"channel"})
    elif re.fullmatch(r"\+\d{7,15}", typed):
        found = addressees or with_word(fields, {"phone"})
    elif typed in _WELL_KNOWN:
        found = with_word(fields, {_WELL_KNOWN[typed]})
    elif _is_id(cursor, at):
        is_object = not link and cursor.words[at - 1] not in ("the", "a", "an")
        # In `adds EGG-1 to the cart`, the id is not the cart's.
        unsaid = words.objects - {
            singular(cursor.words[cursor.skip(at + 1, "(to|into|from|in|on|for) [the|a|an]")])
        }
        found = with_word(_id_fields(words), unsaid) if is_object else []
        found = found or with_word(sided, ENDPOINTS.get(link, frozenset()))
        found = found or ([anywhere((words.tool,))] if sided else [])
    else:
        return _names(cursor, at, words, sided)
    return _equal(cursor, at, found[0]) if len(found) == 1 else []


def _names(cursor: Cursor, at: int, words: ToolWords, fields: list[Field]) -> Parses[Predicate]:
    """A name may stand for someone whose id is passed, so it needs a tool that takes none."""
    has_records = any("*" in one.field.path for one in words.fields)
    is_aside = cursor.words[at - 1] in ("with", "in", "at")
    if ids := _id_fields(words):
        # `with Dr. Lin` is not whom the call is for.
        fields = [
            one
            for one in fields
            if (
                one not in ids if is_aside else last_name(one.path) in (("name",), ("full", "name"))
            )
        ]
    # `in French` may be given as fr, and is no tag.
    if cursor.words[at - 1] == "in":
        is_coded = with_word(words.plain_fields, {"language", "lang", "locale"})
        fields = [] if is_coded else [one for one in fields if not one.is_list]
    is_capital = at > 0 or cursor.text(1, 2).istitle()
    # `posts to Slack` names no channel.
    tool = (cursor.vocabulary.tools or {})[words.tool]
    is_service = cursor.words[at] in name_words(f"{tool.name} {tool.description or ''}")
    if (
        is_service
        or not (is_capital and fields)
        or has_records
        or cursor.words[at] in FUNCTION_WORDS
    ):
        return
    for value, end in literals.values(cursor, at, anywhere((words.tool,))):
        if all(word.istitle() for word in value.source.split()):
            each = (_some_element(cursor, one) for one in fields)
            yield any_of(clause(one, Contains(value)) for one in each), end


def _some_element(cursor: Cursor, field: Field) -> Field:
    """Of a list, any element; or every one, in a sentence with `only`."""
    which: Literal["every", "any"] = "every" if "only" in cursor.words else "any"
    return field.element._replace(elements=which) if field.is_list else field


def _paths(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """`.env`, `.log files`, `anything in the tests/ directory`, `a file ending in .py`."""
    one = _some_element(cursor, field)
    start = cursor.skip(at, "file|files|anything")
    if cursor.words[start - 1] in ("file", "files", "anything"):
        yield from _such_that(cursor, start, one)
    typed = str(cursor.tokens[at].content)
    if not _PATH.fullmatch(typed):
        return
    named = clause(one, Equals((literals.quoted(typed),)))
    if cursor.words[at + 1] == "files" or (
        cursor.words[at - 1] in ("a", "any") and typed[0] == "."
    ):
        if re.fullmatch(r"\.\w+", typed):
            yield clause(one, Contains(literals.quoted(typed), "end")), cursor.skip(at + 1, "file~")
    elif "." not in typed.rpartition("/")[2]:
        is_target = last_name(field.path) == ("destination",) and not is_denial(cursor)
        found = named if is_target else any_of([named, clause(one, Inside(typed))])
        yield found, cursor.skip(at + 1, "directory|folder")
    else:
        # The same file may be given by a longer path.
        longer = clause(one, Contains(literals.quoted("/" + typed.removeprefix("./")), "end"))
        yield named if typed[0] in "/~" else any_of([named, longer]), cursor.skip(at + 1, "file")


def _such_that(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """`ending in .py`, `under /tmp`."""
    for said, end in predicates(
        cursor, cursor.skip(at, "that|which"), _some_element(cursor, field)
    ):
        kinds = [part.condition for part in clauses_of(said.predicate)]
        is_edge = all(
            isinstance(kind, Inside) or getattr(kind, "where", "") in ("start", "end")
            for kind in kinds
        )
        if is_edge and not said.mood.negated:
            yield said.predicate, end


def _is_id(cursor: Cursor, at: int) -> bool:
    """`E-1042`, `pl_favs`, `NVDA`, `60607`: one token that no English word or measure could be."""
    typed, vocabulary = str(cursor.tokens[at].content), cursor.vocabulary
    if vocabulary.has_field(typed) or _AMOUNT.fullmatch(typed):
        return bool(re.fullmatch(r"\d{5,}", typed))
    is_ticker = re.fullmatch("[A-Z]{2,5}", typed) and any(
        map(vocabulary.has_field, ("symbol", "ticker"))
    )
    return bool(is_ticker or re.fullmatch(r"#?[\w.-]*[\d_][\w.-]*|[A-Z]+-[A-Z-]+", typed))


def _equal(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """One or more values of a single token each, and then any noun for the field."""
    for found, end in equalities(cursor, at, field._replace(is_shortened=field.is_list)):
        conditions = (one.condition for one in clauses_of(found))
        given = [
            v for one in conditions for v in getattr(one, "values", [getattr(one, "value", None)])
        ]
        is_token = all(one and (not one.is_bare or " " not in one.source) for one in given)
        if is_token and all(map(literals.is_distinctive, given[1:])):
            if cursor.words[end - 1] == "only":
                continue
            is_noun = singular(cursor.words[end]) in map(singular, last_name(field.path))
            yield found if field.shape.options else mapped(found, as_unnamed), end + is_noun


def identified(cursor: Cursor, at: int, words: ToolWords) -> Parses[Predicate]:
    """A noun and which one is meant: `certificate 7BC901`, `the playlist it just created`."""
    at = cursor.skip(at, "same")
    noun, ids = singular(cursor.words[at]), _id_fields(words)
    own = [
        one
        for one in words.plain_fields
        if {*map(singular, last_name(one.path))} - {"id"} == {noun}
    ]
    if noun in words.objects:
        own = own or [one for one in ids if len(last_name(one.path)) == 1] or _numbers(words, noun)
    if len(own) != 1 or at + 1 >= cursor.end:
        return
    if noun in words.objects and (_is_id(cursor, at + 1) or cursor.words[at + 1].isdigit()):
        for found, end in _equal(cursor, at + 1, own[0]):
            yield found, end
            start = cursor.take(end, CONTRAST)
            for other, after in (
                _equal(cursor, start, own[0]) if start and _is_id(cursor, start) else ()
            ):
                yield all_of([found, negation(other)]), after
    for source, end in _sources(cursor, at + 1, own[0], noun):
        if source.tool != words.tool:
            yield clause(own[0].element, Compared(source)), end


def _numbers(words: ToolWords, noun: str) -> list[Field]:
    """Those that number the tool's object: `number`, issue_number, a pull request's pr_number."""
    initials = "".join(word[0] for word in name_words(words.tool)[1:])
    numbers = (one for one in words.plain_fields if one.types == {"number"})
    wanted = ("number",), (noun, "number"), (initials, "number")
    return [one for one in numbers if last_name(one.path) in wanted]


def _sources(cursor: Cursor, at: int, field: Field, noun: str) -> Parses[Reference]:
    """`that the search returned`, `from T`, `it just created`."""
    link = cursor.take(at, "[that (was|were)] (returned|found|listed) by|from")
    if named := tool_phrase(cursor, link or cursor.skip(at, "that|which")):
        wording = f"['s] ({RESULT_NOUN})" if link else "[just|actually] (returned|found|listed)"
        if end := cursor.take(named[1], wording) or (link and named[1]):
            yield Reference(named[0], (), "named"), end
    verb = cursor.take(at, "[that|which] (it|the agent|was) [just|had]")
    doers = [
        one
        for one in (cursor.glossary if verb else ())
        if noun in one.objects and cursor.words[verb] in inflections(one.verb)[2:]
    ]
    if len(doers) == 1:
        twin = cursor.vocabulary.field((doers[0].tool,), field.path)
        is_given = twin and twin.is_certain
        yield (
            Reference(
                doers[0].tool, field.path if is_given else (), "earlier" if is_given else "named"
            ),
            verb + 1,
        )
