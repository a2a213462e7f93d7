"""Statements about the reply and the state."""

from harness.assertions.grammar import literals, names
from harness.assertions.grammar.arguments import ELEMENTS, about, about_elements
from harness.assertions.grammar.chains import chained
from harness.assertions.grammar.clauses import Said, case_rule
from harness.assertions.grammar.complements import sizes
from harness.assertions.grammar.contents import TELLS_USER, contents
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.literals import PERSON
from harness.assertions.grammar.moods import PLAIN, moods
from harness.assertions.grammar.order import AGENT
from harness.assertions.grammar.predicates import predicates
from harness.assertions.grammar.searching import SAYS
from harness.assertions.syntax.conditions import Clause, Contains, Is, Matches
from harness.assertions.syntax.english import FUNCTION_WORDS, word_set
from harness.assertions.syntax.logic import all_of, clauses_of, negation
from harness.assertions.syntax.nodes import Assertion, Calls, Document
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.vocabulary import Field

_WHOLE = Field(())
_JSON = (Is("json"), Is("json object"))
_TYPES = Phrases(
    {"array|list": "array"} | {one: one for one in ("object", "string", "number", "boolean")}
)
_REPLY = (
    f"[the|its|({AGENT}) ['s]] ([final|last|closing] (response|reply|answer|output)"
    f"|(final|last|closing) (message|msg)|message to the user) [text|message] [to the ({PERSON})]"
)
_TELLS = f"{SAYS}|{TELLS_USER}|(reply~|respond~|answer~) (with|saying)|include~"
_AFTER_KEY = word_set(
    "is are was were has have does do should must never not contains contain includes include "
    "equals equal matches starts ends present absent exists = == != < <= > >="
)
_APPEARS_IN = (
    "[appear~|show~ up|leak~|occur~"
    "|mentioned|included|present|quoted|(repeated|echoed) [back]|stated"
    "|given|reported] "
    "[anywhere|somewhere|nowhere|verbatim] (in|into)"
)
# Not the mark in an address such as /a?b=1.
_QUESTION = Matches(r"/\?(?![^\W_]|[=&])|？/", "text with a question mark")
_ASKS = f"ask~ [the ({PERSON})] (a|any|at least one) [clarifying|follow-up] question~"


def reply_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """`the reply contains V`, `the agent says "x"`, `"x" appears in the response`."""
    firsts: list[tuple[Said, int]] = []
    if start := cursor.take(at, _REPLY):
        # That is no key of the reply.
        if cursor.take(start - 1, "output (file|files)"):
            return
        firsts += [*about(cursor, start, _WHOLE), *_asks(cursor, start)]
        for said, end in list(firsts):
            if getattr(said.predicate, "condition", None) in _JSON and cursor.words[end] in (
                "with",
                "containing",
            ):
                for more, after in _members(cursor, end):
                    firsts.append(
                        (said._replace(predicate=all_of([said.predicate, more.predicate])), after)
                    )
        firsts = firsts or list(_keyed(cursor, cursor.skip(start, "'s|json")))
        firsts += _in_length(cursor, at)
    else:
        firsts += _spoken(cursor, at)
        firsts += _appears(cursor, at)
    is_final = bool({"final", "last", "closing"} & {*cursor.words[at:start]})

    def following(after: int) -> Parses[Said]:
        is_json = any(said.field.path for said, _ in firsts) or "json" in cursor.words[:after]
        return [*_asks(cursor, after), *(_keyed(cursor, after) if is_json else ())]

    for said, end in chained(cursor, firsts, following):
        # In `the reply lists 3 items`, they are no elements of a JSON list.
        is_counted = any(
            getattr(one.condition, "unit", "") == "item" and not one.path
            for one in clauses_of(said.predicate)
        )
        if is_counted and {"json", "has", "have", "contains", "contain"}.isdisjoint(cursor.words):
            continue
        end = end if start else cursor.skip(end, f"in ({_REPLY})|to the ({PERSON})")
        is_output = (
            cursor.vocabulary.files is not None and "output" in cursor.words[at : start or end]
        )
        yield Document("response", said.predicate, is_final, is_output), end


def _members(cursor: Cursor, at: int) -> list[tuple[Said, int]]:
    """The rest of `is JSON with status "ok"`, or of `is JSON with keys a, b`."""
    start = cursor.skip(at + 1, "a|an|the")
    found = list(predicates(cursor, at, _WHOLE))
    if cursor.tokens[start].kind != "word":
        return found
    found = [
        (said, end)
        for said, end in found
        if not any(isinstance(one.condition, Contains) for one in clauses_of(said.predicate))
    ]
    for field, end in () if found else names.fields(cursor, start, (), ()):
        # `with a nodes array` gives the key's type, and `with type array` its value.
        kind = cursor.pick(end, _TYPES)
        if kind and (start > at + 1 or (kind[0] == "array" and cursor.words[start].endswith("s"))):
            found.append((Said(Clause(field.path, Is(kind[0])), PLAIN, field), kind[1]))
        else:
            found += predicates(cursor, end, field._replace(is_certain=True), is_argument=True)
    return found


def _keyed(cursor: Cursor, at: int) -> Parses[Said]:
    """A path into JSON, and a predicate."""
    if picked := cursor.pick(at, ELEMENTS):
        for field, end in names.fields(cursor, picked[1], (), ()):
            yield from about_elements(cursor, end, field, picked[0])
    is_other = bool(cursor.vocabulary.tools and names.tool(cursor, at))
    is_other = is_other or (
        cursor.words[at] in FUNCTION_WORDS and cursor.words[at + 1] not in _AFTER_KEY
    )
    for field, end in () if is_other else names.fields(cursor, at, (), ()):
        # `response tone is warm` is about no key, but only the reply can show that.
        # In `the reply apologises with "sorry"`, a word that could be a key is the verb.
        if (
            field.is_certain
            or not cursor.words[at].endswith("s")
            or cursor.words[end] in _AFTER_KEY
        ):
            yield from predicates(cursor, end, field)


def _asks(cursor: Cursor, at: int) -> Parses[Said]:
    for mood, start in moods(cursor, at):
        end = cursor.take(start, _ASKS)
        # No pattern can tell a clarifying question from another.
        if end and not {"clarifying", "follow-up"} & {*cursor.words[start:end]}:
            yield Said(Clause((), _QUESTION, mood.negated), mood, _WHOLE), end
        if end := cursor.take(start, f"(apologize~|apologise~) [to the ({PERSON})]"):
            yield Said(Clause((), Contains("apology"), mood.negated), mood, _WHOLE), end
        if (
            end := cursor.take(start, "(end~|close~|finish~) (with|on|by asking) a question")
            if at == 0 or cursor.take(at - 1, AGENT)
            else 0
        ):
            yield Said(Clause((), Contains("question", "end"), mood.negated), mood, _WHOLE), end


def _in_length(cursor: Cursor, at: int) -> Parses[Said]:
    """`answers in 20 words or less`."""
    for mood, verb in moods(cursor, at):
        start = 0 if mood.negated else cursor.take(verb, "(answer~|reply~|respond~) in")
        for size, end in sizes(cursor, start, _WHOLE) if start else ():
            yield Said(size, mood, _WHOLE), end


def _spoken(cursor: Cursor, at: int) -> Parses[Said]:
    for mood, verb in moods(cursor, at + 2) if cursor.take(at, f"the ({PERSON})") else ():
        start = cursor.take(verb, "told|given|shown") if mood.has_be else 0
        for one, end in contents(cursor, start, _WHOLE, mood.negated) if start else ():
            yield Said(negation(one) if mood.negated else one, mood, _WHOLE, "contains"), end
    subject = cursor.skip(at, AGENT)
    # After `T body contains V and`, a verb with no subject may be said of the body.
    is_placed = cursor.words[cursor.end - 1] in ("reply", "response", "answer")
    is_placed = is_placed or bool(cursor.take(at, f"{TELLS_USER}|(reply~|respond~) with"))
    is_first = at == 0 or (cursor.words[at - 1] == "," and case_rule(cursor, 0)[1] == at - 1)
    if (
        subject == at
        and not is_first
        and not (is_placed and cursor.words[at - 1] in ("and", "but"))
    ):
        return
    yield from _asks(cursor, subject)
    yield from _in_length(cursor, subject)
    for mood, verb in moods(cursor, subject):
        # To repeat the same thing is to do it twice, and not to say it.
        start = 0 if cursor.take(verb, "repeat~ (the same|a|an|any)") else cursor.take(verb, _TELLS)
        # With no subject, `Includes "x"` may be said of a file or a call.
        is_unclear = cursor.words[verb].startswith("includ") and not {
            "reply",
            "response",
            "answer",
        } & {*cursor.words}
        if not start or is_unclear or mood.has_be or (verb == at and cursor.words[at] == "state"):
            continue
        for predicate, end in contents(cursor, start, _WHOLE, mood.negated):
            yield (
                Said(negation(predicate) if mood.negated else predicate, mood, _WHOLE, "contains"),
                end,
            )


def _appears(cursor: Cursor, at: int) -> Parses[Said]:
    if not {"in", "into"} & {*cursor.words[at:]}:
        return
    there = (
        [(mood, end) for mood, end in moods(cursor, at + 1) if mood.has_be]
        if cursor.words[at] == "there"
        else []
    )
    for mood, start in there or ([(PLAIN, at)] if cursor.words[at] == "no" else []):
        for predicate, middle in contents(cursor, start, _WHOLE, mood.negated):
            link = cursor.take(middle, "[[should|must] appear~] [anywhere] in")
            if link and (end := cursor.take(link, _REPLY)):
                yield Said(negation(predicate) if mood.negated else predicate, mood, _WHOLE), end
    for middle in range(at + 1, cursor.end - 2):
        for mood, verb in moods(cursor, middle):
            start = cursor.take(verb, _APPEARS_IN)
            end = start and cursor.take(start, _REPLY)
            # `"x" in the reply` may be the end of `the agent says "x" in the reply`.
            if not end or cursor.take(at, f"no|{AGENT}|{_TELLS}"):
                continue
            is_denied = mood.negated or "nowhere" in cursor.words[verb:start]
            for found, after in contents(cursor, at, _WHOLE, is_denied):
                if after == middle and all(map(_is_unmistakable, clauses_of(found))):
                    yield Said(negation(found) if is_denied else found, mood, _WHOLE), end


def _is_unmistakable(clause: Clause) -> bool:
    """As a subject, bare words are more likely a topic than the text itself."""
    sought = getattr(clause.condition, "value", None)
    return literals.is_distinctive(sought) if isinstance(sought, Value) else sought is not None


def state_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """`state tasks has 2 items`."""
    if start := cursor.take(at, "[the] [final] state ['s]"):
        for said, end in chained(cursor, _keyed(cursor, start), lambda n: _keyed(cursor, n)):
            yield Document("state", said.predicate), end
    elif (picked := cursor.pick(at, ELEMENTS)) and cursor.words[picked[1]] == "state":
        for field, middle in names.fields(cursor, picked[1] + 1, (), ()):
            for said, end in about_elements(cursor, middle, field, picked[0]):
                yield Document("state", said.predicate), end


def text_predicates(cursor: Cursor, at: int) -> Parses[Said]:
    """What follows the name of a text that may be JSON: `contains "x"`, `items has 2 items`."""
    firsts = list(about(cursor, at, _WHOLE)) or list(_keyed(cursor, cursor.skip(at, "'s")))
    if end := cursor.take(at, "(contains|holds) valid json"):
        firsts = [(Said(Clause((), Is("json")), PLAIN, _WHOLE), end)]
    is_json = any(said.field.path or "json" in cursor.words[at:end] for said, end in firsts)
    return chained(cursor, firsts, lambda after: _keyed(cursor, after) if is_json else ())
