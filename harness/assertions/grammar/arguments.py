"""A call's arguments: `with f V and g=W`, `sets f to V`, `every tag starts with x`."""

from collections.abc import Iterator
from itertools import takewhile

from harness.assertions.grammar import counting, cued, literals, names
from harness.assertions.grammar.chains import chained
from harness.assertions.grammar.clauses import Said, Tools, anywhere, clause
from harness.assertions.grammar.contents import lengths
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, remembered, series
from harness.assertions.grammar.field_verbs import verb_for_field
from harness.assertions.grammar.moods import PLAIN, is_denied_at, moods
from harness.assertions.grammar.names import ALL_ARGUMENTS, ELEMENT
from harness.assertions.grammar.predicates import TWICE, predicates
from harness.assertions.grammar.relative import as_many, comparative, same, sourced
from harness.assertions.grammar.unnamed import unnamed, value_in_element
from harness.assertions.grammar.value_first import value_first
from harness.assertions.grammar.values import equalities
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    FILLED,
    POSITIVE,
    PRESENT,
    Clause,
    Contains,
    Equals,
    Is,
    Predicate,
    SameItems,
    Size,
)
from harness.assertions.syntax.english import DENIALS, NEUTRAL_VERBS, word_set
from harness.assertions.syntax.logic import (
    all_of,
    any_of,
    as_rule,
    chooses,
    clauses_of,
    conjuncts,
    mapped,
    negation,
    on_some_element,
)
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.vocabulary import Field
from harness.jsondata.paths import FieldPath

_HAS = (
    "has|have|include~|specify~|use~|set~|get~|carry~|receive~|need~|require~|list~|with|given"
    "|assigned|worth|of"
)
_NO_OTHERS = f"no other ({ALL_ARGUMENTS}|argument|parameter|fields)"
_NOT_TRUE = word_set("set sets specify specifies omit omits touch touches provide provides")
ELEMENTS = Phrases(
    {
        "every|each|all [the|of the]|(each|each one|every one) of the|everyone|everything": "every",
        "any|some|(at least one|one) [of the]|any of the": "any",
        "no|none of the|nobody|no one|nothing": "no",
    }
)


def elements_of(field: Field, quantifier: str) -> Field | None:
    """A list's elements, or the field itself where it is already inside one."""
    which = "every" if quantifier == "every" else "any"
    if field.is_list or "*" in field.path:
        return field.element._replace(elements=which)  # type: ignore[arg-type]
    return None


def field_clauses(cursor: Cursor, at: int, tools: Tools, under: FieldPath = ()) -> Parses[Said]:
    """A field and one predicate: `amount is at most 100`, `every tag starts with x`."""
    for field, end in names.fields(cursor, cursor.skip(at, "the|its|their|a|an"), tools, under):
        for said, after in about(cursor, end, field):
            yield said, after
            yield from _in_parent(cursor, after, said)
    if picked := cursor.pick(at, ELEMENTS):
        for field, end in names.fields(
            cursor, cursor.skip(picked[1], f"({ELEMENT}) (in|of) [the]"), tools, under
        ):
            yield from about_elements(cursor, end, field, picked[0])
    # `no reserve_price is set`
    for field, end in (
        names.fields(cursor, at + 1, tools, under) if cursor.words[at] == "no" and at else ()
    ):
        after = cursor.take(end, "(is|are|should be|must be) (set|passed|given|provided|specified)")
        if after and field.is_certain and not field.is_list:
            yield Said(clause(field, PRESENT, True), PLAIN, field), after
    start = cursor.take(at, "[the] number of")
    for field, end in names.fields(cursor, start, tools, under) if start else ():
        if field.is_list:
            yield from measured(cursor, cursor.skip(end, "listed|given|passed"), field)
    if tools and not under:
        yield from cued.gap_clauses(cursor, at, tools)


def about(cursor: Cursor, at: int, field: Field) -> Parses[Said]:
    """What follows a field's name."""
    yield from ((_of_sole_element(said, field), end) for said, end in predicates(cursor, at, field))
    if cursor.words[at] == ":" and field.tools and field.is_certain:
        yield from predicates(cursor, at, field, is_argument=True)
    if start := cursor.take(at, "['s] (length|count|size)"):
        yield from measured(cursor, start, field)
    if start := cursor.take(at, "all|each"):
        yield from about_elements(cursor, start, field, "every")
    if cursor.words[at] == "'s" and field.shape.fields:
        yield from field_clauses(cursor, at + 1, field.tools, field.path)
    if field.shape.fields:
        for mood, middle in moods(cursor, at):
            for said, end in verb_for_field(cursor, middle, field.tools, field.path):
                yield (
                    Said(
                        negation(said.predicate) if mood.negated else said.predicate,
                        mood,
                        said.field,
                    ),
                    end,
                )
            if (start := cursor.take(middle, _HAS)) and not mood.negated:
                for said, end in arguments(cursor, start, field.tools, field.path):
                    is_keys = all(one.condition == PRESENT for one in clauses_of(said.predicate))
                    if not is_keys or not list(predicates(cursor, at, field)):
                        yield said._replace(mood=mood), end
    if field.is_list and field.shape.elements.fields:
        yield from _holding_element(cursor, at, field)
        for mood, start in moods(cursor, at):
            for found, end in cued.sorted_by(cursor, start, field.tools, field.element.path):
                yield from [(Said(found, mood, field), end)] if not mood.negated else ()


def _of_sole_element(said: Said, field: Field) -> Said:
    """`the approver is V`, of a list of approvers, leaves no room for a second one."""
    match said.predicate:
        case Clause(_, Contains(Value() as value, "anywhere"), False) if (
            field.is_list and field.is_shortened and said.mood.has_be
        ):
            return said._replace(predicate=as_rule(clause(field, SameItems((value,)))))
    return said


def _holding_element(cursor: Cursor, at: int, field: Field) -> Parses[Said]:
    """`items contains an item with sku A`, `items includes sku A`."""
    for mood, middle in moods(cursor, at):
        if start := cursor.take(
            middle,
            f"(contain~|include~|has|have) [((a|an|any|at least one) ({ELEMENT})"
            f"|[at least] one) (with|whose|where|for|that has)]",
        ):
            for said, end in arguments(cursor, start, field.tools, field.element.path):
                # `contains id 1 and id 2` is about two elements.
                pinned = _pinned(said.predicate)
                if len(set(pinned)) == len(pinned) and not any(
                    one.negated or one.elements == "every" for one in clauses_of(said.predicate)
                ):
                    # `items have quantity 1` is said of each, while `have sku A` picks one out.
                    is_free_text = said.field.types == {"string"} and not said.field.shape.enum
                    is_each = cursor.words[start - 1] == "have" and not (
                        is_free_text or mood.negated
                    )
                    found = (as_rule if is_each else on_some_element)(said.predicate)
                    yield Said(negation(found) if mood.negated else found, mood, field), end


def measured(cursor: Cursor, at: int, field: Field) -> Parses[Said]:
    """What follows `the length of f`."""
    for mood, start in moods(cursor, at):
        for predicate, end in lengths(cursor, cursor.skip(start, "=|==|equal~"), field):
            yield Said(negation(predicate) if mood.negated else predicate, mood, field), end


def about_element(cursor: Cursor, at: int, one: Field) -> list[tuple[Said, int]]:
    """What can be said of an element of a list."""
    if not one.shape.fields:
        return list(predicates(cursor, at, one))
    found = list(field_clauses(cursor, cursor.skip(at, "'s"), one.tools, one.path))
    for mood, middle in moods(cursor, at):
        start = cursor.take(middle, _HAS) or (mood.has_be and cursor.take(middle, "for|at|in"))
        # `is size 5x7`
        is_named = mood.has_be and cursor.words[middle] in one.shape.fields
        start = start or (middle if is_named and cursor.tokens[middle + 1].kind != "sign" else 0)
        told = [*verb_for_field(cursor, middle, one.tools, one.path)]
        for said, end in [*told, *(arguments(cursor, start, one.tools, one.path) if start else ())]:
            predicate = negation(said.predicate) if mood.negated else said.predicate
            found.append((Said(predicate, mood, said.field), end))
        # `is a child`, where that is an option of one of its fields.
        start = cursor.take(middle, "a|an") if mood.has_be else 0
        for predicate, end in _kind_of_element(cursor, start, one) if start else ():
            found.append((Said(negation(predicate) if mood.negated else predicate, mood, one), end))
    return found


def _kind_of_element(cursor: Cursor, at: int, one: Field) -> Parses[Predicate]:
    own = cursor.vocabulary.own_fields(one.tools, one.path)
    if any(cursor.words[at] in (field.shape.enum or ()) for field in own):
        yield from value_in_element(cursor, at, one)


def about_elements(cursor: Cursor, at: int, field: Field, quantifier: str) -> Parses[Said]:
    """What follows `every item of f`."""
    if not (one := elements_of(field, quantifier)):
        return
    twice = cursor.take(cursor.skip(at, "[may|should|must|can] [is|be]"), TWICE)
    if twice and quantifier == "no":
        start = cursor.take(twice, "(among|in|across|within) [the|its]")
        lists = names.fields(cursor, start, field.tools, ()) if start else []
        ends = [end for outer, end in lists if field.path[: len(outer.path)] == outer.path]
        yield Said(clause(field, Is("distinct")), PLAIN, field), max([twice, *ends])
        return
    found: Parses[Said] = about_element(cursor, at, one)
    # What more is said of `one of the items` is said of that same item.
    is_one_record = quantifier != "every" and bool(one.shape.fields)
    if is_one_record:
        found = chained(cursor, found, lambda start: about_element(cursor, start, one))
    for said, end in found:
        said = said._replace(field=field) if is_one_record else said
        predicate = said.predicate
        if said.mood.negated and quantifier == "no":
            continue
        if isinstance(predicate, Clause):
            predicate = predicate._replace(elements=one.elements)
        elif quantifier == "every":
            predicate = as_rule(predicate)
        else:
            predicate = on_some_element(predicate)
            if not isinstance(predicate, Clause):
                continue
        yield said._replace(predicate=negation(predicate) if quantifier == "no" else predicate), end


def arguments(cursor: Cursor, at: int, tools: Tools, under: FieldPath = ()) -> Parses[Said]:
    """What follows `with` or `has`: one or more arguments."""

    def following(start: int) -> Iterator[tuple[Said, int]]:
        yield from argument(cursor, cursor.skip(start, "with"), tools, under, False)
        if after := cursor.take(start, "without|not|never with|not with"):
            yield from lacking(cursor, after, tools)

    if not under and (start := cursor.take(at, "only|just|nothing but")):
        yield from _nothing_else(cursor, start, tools)
    if start := cursor.take(at, "(exactly|only|just) the"):
        yield from _whole_list(cursor, start, tools, under)
    at = cursor.skip(
        at, "both|either|at least one of" if "or" in cursor.words[at:] else "both|either"
    )
    for said, end in chained(cursor, argument(cursor, at, tools, under, True), following):
        predicate = said.predicate
        if is_impossible(predicate):
            continue
        after = cursor.take(end, f"(,|[,] and) {_NO_OTHERS}")
        if all(one.condition == PRESENT and not one.negated for one in clauses_of(predicate)):
            after = after or cursor.take(end, "[,] and nothing (else|more)")
        if after and not under and (closed := _just_those(cursor, predicate, tools)):
            yield said._replace(predicate=closed), after
        for more, last in (
            arguments(cursor, end + 1, tools, under)
            if under and cursor.words[end] == "with"
            else ()
        ):
            if getattr(predicate, "condition", None) != PRESENT:
                yield more._replace(predicate=all_of([predicate, more.predicate])), last
        # `with sku A` asks for an item, where `with items.*.sku=A` speaks of them all.
        if (
            not under
            and chooses(predicate)
            and not any("*" in word for word in cursor.words[at:end])
        ):
            predicate = on_some_element(predicate)
        yield said._replace(predicate=predicate), end


def _whole_list(cursor: Cursor, at: int, tools: Tools, under: FieldPath) -> Parses[Said]:
    """The rest of `exactly the tags A and B`."""
    for field, middle in names.fields(cursor, at, tools, under):
        if field.is_list and not field.is_shortened:
            for predicate, end in equalities(cursor, middle, field):
                yield Said(predicate, PLAIN, field), end


def _nothing_else(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`only f and g`: those, and no other field of the schema."""
    for said, end in arguments(cursor, at, tools):
        is_names = all(one.condition == PRESENT for one in clauses_of(said.predicate))
        if is_names and (closed := _just_those(cursor, said.predicate, tools)):
            yield (
                said._replace(predicate=closed),
                cursor.skip(end, f"[,] [and] (nothing (else|more)|{_NO_OTHERS})"),
            )


def _just_those(cursor: Cursor, predicate: Predicate, tools: Tools) -> Predicate | None:
    listed = cursor.vocabulary.shape(tools[0]).fields if tools else {}
    named = {one.path[0] for one in clauses_of(predicate) if one.path}
    others = (Clause((name,), PRESENT, True) for name in listed if name not in named)
    wanted = mapped(predicate, lambda one: as_rule(one) if one.condition == PRESENT else one)
    # `the address has only a city` says nothing of the call's other arguments.
    is_top = all(len(one.path) == 1 for one in clauses_of(predicate))
    return all_of([wanted, *others]) if is_top and listed and named <= listed.keys() else None


def is_impossible(predicate: Predicate) -> bool:
    """Whether it gives one field two values, which only two calls can have: see `_each_of`."""
    paths = [path for path in _pinned(predicate) if "*" not in path]
    return len(set(paths)) < len(paths) and (ANY_ARGUMENT,) not in paths


def _pinned(predicate: Predicate) -> list[FieldPath]:
    pins = [one for one in conjuncts(predicate) if isinstance(one, Clause) and not one.negated]
    return [one.path for one in pins if isinstance(one.condition, Equals)]


def lacking(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """What follows `without` or `no`: none of these."""
    is_needed = cursor.words[at - 1] == "without" and _follows_denial(cursor, at)
    at = cursor.skip(at, "any|setting|specifying|passing")
    for parts, joiner, end in series(cursor, at, lambda n: argument(cursor, n, tools, (), False)):
        # `never without A and B` needs both. With `or`, it may need one or both.
        if is_needed and joiner in ("or", "nor"):
            continue
        found = negation((all_of if is_needed else any_of)(map(_held, parts)))
        # `no extras other than wifi` is a rule for every element, and every call.
        is_exception = not all(one.negated for one in clauses_of(found))
        found = mapped(found, _of_every_element)
        yield Said(found, PLAIN.adding("always") if is_exception else PLAIN, parts[-1].field), end


def _follows_denial(cursor: Cursor, at: int) -> bool:
    """Whether a negative stands earlier in the same clause."""
    own = takewhile(lambda word: word not in ("and", "but", ",", ";"), reversed(cursor.words[:at]))
    return not DENIALS.isdisjoint(own)


def _held(said: Said) -> Predicate:
    """An empty list is as good as none, and so are 0 `children`."""
    field = said.field
    if said.predicate != clause(field, PRESENT):
        return said.predicate
    if field.is_extra:
        return clause(field, POSITIVE)
    return clause(field, FILLED) if field.is_list else said.predicate


def _of_every_element(one: Clause) -> Clause:
    return one._replace(elements="every") if "*" in one.path and not one.negated else one


@remembered
def argument(
    cursor: Cursor, at: int, tools: Tools, under: FieldPath, may_be_unnamed: bool
) -> Parses[Said]:
    """One argument."""
    for count, middle in counting.counts(cursor, at) if not under else ():
        for field, end in names.fields(
            cursor, cursor.take(middle, "different|distinct") or cursor.end, tools, ()
        ):
            if field.is_list:
                size = clause(field, Size("item", count))
                yield Said(all_of([size, clause(field, Is("distinct"))]), PLAIN, field), end
    if start := cursor.take(at, "(nobody|no one|nothing) (in|on) [the]"):
        yield from lacking(cursor, start, tools)
    if cursor.words[at] == "no" and not cursor.take(at, "no (more|fewer|less) than"):
        if end := cursor.take(at + 1, ALL_ARGUMENTS):
            yield Said(Clause((), FILLED, True), PLAIN, anywhere(tools)), end
        else:
            yield from lacking(cursor, at + 1, tools)
        return
    start = cursor.take(at, "at least one|one or more") if not under else 0
    for field, end in names.fields(cursor, start, tools, ()) if start else ():
        yield from about_elements(cursor, cursor.skip(end, "that|which|whose|where"), field, "any")
    start = cursor.skip(
        at, "(a|an|the|its|their|any) [argument|parameter|param|field]|argument|parameter"
    )
    found: list[tuple[Said, int]] = []
    fields = names.fields(cursor, start, tools, under)
    for field, end in fields:
        # In `a due date in June`, "date" is not the value.
        if field.is_time and cursor.words[end] in ("date", "time"):
            continue
        is_set = cursor.words[end] == "to" and bool({"set", "sets"} & {*cursor.words[:at]})
        named = field._replace(is_certain=True) if is_set else field
        told = predicates(cursor, cursor.skip(end, "that|which"), named, is_argument=True)
        is_element = (
            field.is_shortened
            and field.element.shape.fields
            and cursor.words[end] in ("for", "named")
        )
        # In `a phone number`, "number" is not the value.
        longer = {after for one, after in fields if one.path == field.path and not field.shape.enum}
        # `a tag that starts with x` is one of them.
        if field.is_list and field.is_shortened and cursor.words[at] in ("a", "an"):
            told = [(one._replace(predicate=on_some_element(one.predicate)), n) for one, n in told]
        found += [one for one in told if one[1] not in longer and not is_element]
        # `with the order_id` may mean a certain one.
        if field.is_certain and not (
            cursor.words[at] == "the" and cursor.words[end - 1] not in names.FIELD_NOUN.split("|")
        ):
            is_on = cursor.words[at - 1] not in _NOT_TRUE or (
                cursor.words[at - 1] in ("set", "sets") and not (is_set or is_denied_at(cursor, at))
            )
            is_flag = field.types == {"boolean"} and is_on
            is_flag = is_flag and not cursor.take(end, "at all")
            is_verb = field.is_shortened and start == at and cursor.words[at] in NEUTRAL_VERBS
            if not is_verb and cursor.words[end] not in ("set", "provided"):
                found.append(
                    (
                        Said(
                            clause(field, literals.flag(True) if is_flag else PRESENT), PLAIN, field
                        ),
                        end,
                    )
                )
        if field.is_certain:
            found += sourced(cursor, start, end, field)
        found += _known_as(cursor, end, field) if field.is_list and field.is_shortened else ()
        if field.element.shape.fields and (
            inner := cursor.take(end, "with|whose|where|that has|of")
        ):
            for said, after in arguments(cursor, inner, tools, field.element.path):
                one = on_some_element(said.predicate) if field.is_shortened else said.predicate
                if field.is_list and not field.is_shortened and "only" in cursor.words[:at]:
                    one = mapped(one, _of_every_element)
                found.append((said._replace(predicate=one), after))
    found += value_first(cursor, at, start, tools, under)
    found += same(cursor, at, tools)
    found += comparative(cursor, at, tools)
    found += as_many(cursor, at, tools)
    yield from found
    yield from (one for said, end in found for one in _in_parent(cursor, end, said))
    if may_be_unnamed and not found and not under:
        yield from unnamed(cursor, at, tools, "with")


def _known_as(cursor: Cursor, at: int, field: Field) -> Parses[Said]:
    """The end of `a line item for A-1 with quantity 3`, which is all one element."""
    start = cursor.take(at, "for|named|called|titled") if field.element.shape.fields else 0
    for which, middle in value_in_element(cursor, start, field) if start else ():
        yield Said(on_some_element(which), PLAIN, field), middle
        link = cursor.take(middle, "with|whose|that has")
        for said, end in arguments(cursor, link, field.tools, field.element.path) if link else ():
            yield Said(on_some_element(all_of([which, said.predicate])), PLAIN, field), end


def _in_parent(cursor: Cursor, at: int, said: Said) -> Parses[Said]:
    """The end of `available_only turned on in its filters`."""
    path = said.field.path
    start = cursor.take(at, "(in|inside|within|under) [the|its]|for the") if len(path) > 1 else 0
    for parent, end in names.fields(cursor, start, said.field.tools, ()) if start else ():
        if parent.path == path[: len(parent.path)] != path:
            yield said, end
