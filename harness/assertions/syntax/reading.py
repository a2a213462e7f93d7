"""What a sentence was taken to mean, in words that leave nothing open."""

from harness.assertions.syntax import conditions, nodes, times, windows
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    NONE,
    RESULT,
    TOOL_NAME,
    Clause,
    Contains,
    Predicate,
    Range,
    Reference,
)
from harness.assertions.syntax.english import ORDINALS
from harness.assertions.syntax.folder import FolderStatement
from harness.assertions.syntax.folder_reading import explain_folder
from harness.assertions.syntax.kinds import KINDS
from harness.assertions.syntax.logic import all_of, chooses, clauses_of, conjuncts, mapped
from harness.assertions.syntax.nodes import Assertion, Calls
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.windows import Clock
from harness.jsondata.paths import FieldPath, dotted
from harness.jsondata.values import NoValue

_PLACES = {ANY_ARGUMENT: "some argument", RESULT: "the result", TOOL_NAME: "the tool"}
# As wanted, and as denied.
_PROPERTIES = {
    "present": ("is present", "is absent"),
    "filled": ("is not empty", "is empty or absent"),
    "grounded": ("is taken from the prompt, a user message or an earlier result", "is made up"),
    "repeated": ("is as in an earlier call to the tool", "differs from that of each earlier call"),
    "constant": ("is the same in every call to the tool", "differs between calls to the tool"),
    "shared": ("is the same in every call that has one", "differs between calls"),
    "successful": ("got no error", "got an error"),
    "unfailed": ("got no error that the log shows", "got an error"),
    "fruitless": ("lists nothing", "lists something"),
}
_RELATIONS = {"from": "no earlier than", "until": "no later than"}
_VERBS = {
    "anywhere": "contain",
    "start": "start with",
    "end": "end with",
    "heading": "contain the heading",
}


def ordinal(position: int) -> str:
    """`first`, `second`, … `11th`; from the end, `last`, `second last`."""
    if position < 0:
        return "last" if position == -1 else f"{ordinal(-position)} last"
    if position <= len(ORDINALS):
        return ORDINALS[position - 1]
    endings = {} if position % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{position}{endings.get(position % 10, 'th')}"


def place(path: FieldPath) -> str:
    """A path as a reading names it."""
    if path and path[0] in _PLACES:
        return f"{_PLACES[path[0]]}'s {dotted(path[1:])}" if path[1:] else _PLACES[path[0]]
    return dotted(path)


def verb_phrase(clause: Clause, clock: Clock | None = None) -> str:
    """What a clause says of its value. Given a clock, relative times are spelled out."""
    condition, negated = clause.condition, clause.negated
    be, have = ("is not", "does not have") if negated else ("is", "has")
    match condition:
        case conditions.Is(what):
            return (
                _PROPERTIES[what][negated] if what in _PROPERTIES else f"{be} {KINDS[what].shown}"
            )
        case conditions.Equals(values, ignore_case):
            listed = f"{'one of ' if len(values) > 1 else ''}{_listed(values)}"
            is_loose = negated and any(one.data is NoValue.MISSING for one in values)
            return f"{be} {listed}{' in any case' if ignore_case or is_loose else ''}"
        case conditions.SameItems(values) if negated:
            return f"does not hold {'all of ' if values[1:] else ''}{_listed(values)}"
        case conditions.SameItems(values):
            return f"{be} a list of just {_listed(values)}"
        case Contains():
            return _contains(condition, negated)
        case conditions.Matches(_, meaning) if meaning:
            return f"{be} {meaning}"
        case conditions.Matches(pattern):
            return f"{'does not match' if negated else 'matches'} {pattern}"
        case conditions.Inside(folder):
            return f"{be} a path {'at or ' if negated else ''}below {folder}"
        case Range():
            return f"{be} {condition}"
        case conditions.Near(tolerance, target):
            return f"{be} within {tolerance:f} of {target:f}"
        case conditions.Size(unit, size, others):
            also = f", counting {' and '.join(map(dotted, others))}" if others else ""
            return f"{have} {f'a length of {size}' if unit == 'length' else size.of(unit)}{also}"
        case conditions.HasKeys(keys):
            return f"{have} {'any of ' if negated else ''}the keys {', '.join(map(dotted, keys))}"
        case conditions.Meets(inner):
            return f"{be} such that {predicate(inner, clock, 'it')}"
        case conditions.Items(inner, count):
            which = count.of("element") if count else "a last element"
            return f"{have} {which} such that {predicate(inner, clock, 'it')}"
        case conditions.Recurs(nth, in_a_row):
            return f"{be} the same for the {ordinal(nth)} time{' in a row' if in_a_row else ''}"
        case conditions.Overlaps(end):
            return f"to {dotted(end)} {be} a span that overlaps an earlier call's"
        case conditions.Timed():
            return f"{be} {_timed(condition, clock)}".replace("is not no ", "is ", 1)
        case conditions.MultipleOf(step):
            return f"{be} a multiple of {step:f}"
    other, gap, measure = condition
    if measure == "percent":
        return f"{be} {gap} percent higher than {_reference(other)}"
    if measure == "ratio":
        return f"{be} {gap} times {_reference(other)}"
    if measure in ("plus", "times"):
        return f"{measure} {_reference(other)} {be} {gap}"
    if measure == "distance":
        return f"{be} {gap} away from {_reference(other)} (in seconds, if they are times)"
    if measure == "day":
        return f"{be} on the day {gap} days from {_reference(other)}"
    be = f"has a length that {be}" if measure else be
    if gap is None and other.source == "named" and not other.path:
        return f"{be} {_reference(other)} (the one of the same name, if it has that)"
    if gap is None or (gap.is_exact and not gap.low):
        return f"{be} {_reference(other)}"
    if not (gap.low or gap.high):
        return f"{be} {str(gap).removesuffix(' 0')} {_reference(other)}"
    return f"less {_reference(other)} {be} {gap} (in seconds, if they are times)"


def _listed(values: tuple[Value, ...]) -> str:
    return ", ".join(value.shown for value in values)


def _contains(condition: Contains, negated: bool) -> str:
    value, where, ignore_case, is_whole = condition
    verb, _, rest = _VERBS[where].partition(" ")
    verb = f"does not {_VERBS[where]}" if negated else f"{verb}s {rest}".rstrip()
    if not isinstance(value, Value):
        return f"{verb} {KINDS[value].shown if isinstance(value, str) else _reference(value)}"
    how = {None: "", True: " in any case", False: " in that case"}[ignore_case]
    if where == "anywhere":
        is_loose = negated and not is_whole
        how += " (even inside a word)" if is_loose else " (as whole words, or a whole element)"
    return f"{verb} {value.shown}{how}"


def _timed(condition: conditions.Timed, clock: Clock | None) -> str:
    relation, when, duration = condition
    words = f"within {duration} of" if duration else _RELATIONS.get(relation, relation)
    wanted = windows.window(condition, clock) if clock else None
    if isinstance(wanted, windows.Window):
        if relation in ("at", "on"):
            words = "at" if wanted.first == wanted.last else "on"
            if clock and wanted.last - wanted.first > 1.5 * times.DAY_LENGTH:
                first, last = (one.astimezone(clock.zone).date() for one in wanted[:2])
                return f"in {when} ({first} to {last})"
        whole = (
            windows.window(conditions.Timed("at", when), clock)
            if clock and relation in ("until", "after")
            else None
        )
        if (
            clock
            and isinstance(whole, windows.Window)
            and whole.last - whole.first > 1.5 * times.DAY_LENGTH
        ):
            return f"{words} {when} (which ends on {whole.last.astimezone(clock.zone).date()})"
        return f"{words} {when}" + ("" if times.is_iso(when) else f" ({wanted.anchor.isoformat()})")
    words = "on" if isinstance(wanted, windows.Weekly) else words
    return f"{words} {when}{' on any date' if isinstance(wanted, windows.Daily) else ''}"


def _reference(reference: Reference) -> str:
    tool, path, source, position, combined, factor, is_each = reference
    if is_each:
        return f"{_reference(reference._replace(is_each=False))}, for each such value"
    if combined or factor:
        opening = {"sum": "the sum of ", "count": "the number of items in ", None: ""}[combined]
        plain = _reference(Reference(tool, path, source, position))
        return opening + plain + (f" times {dotted(factor)}" if factor else "")
    if source in ("previous", "others"):
        which = "the previous" if source == "previous" else "each earlier"
        return f"the {dotted(path)} of {which} call to {tool}, if there is one"
    if tool is None:
        return f"the same call's {dotted(path)}"
    if source in ("earlier", "later"):
        return f"the {dotted(path)} of {'a' if source == 'later' else 'an'} {source} call to {tool}"
    if source == "arguments":
        return f"the {dotted(path)} of {calls(Calls((tool,), None, position), 'a call')}"
    result = f"{f'the {ordinal(position)}' if position else 'an earlier'} {tool} result"
    return f"the {dotted(path)} of {result}" if path else f"a value in {result}"


def predicate(whole: Predicate, clock: Clock | None = None, subject: str = "the input") -> str:
    """A predicate, with `subject` standing for the empty path."""
    if not isinstance(whole, Clause):
        parts = (predicate(one, clock, subject) for one in whole.parts)
        texts = (
            text if isinstance(one, Clause) else f"({text})"
            for one, text in zip(whole.parts, parts, strict=True)
        )
        return (" and " if isinstance(whole, conditions.And) else " or ").join(texts)
    name = place(whole.path) or ("it" if whole.condition in conditions.OF_ANSWER else subject)
    if whole.path == (ANY_ARGUMENT,) and whole.negated:
        name = "each argument"
    elif isinstance(whole.condition, conditions.Meets) and whole.negated:
        return f"no {name} {verb_phrase(whole._replace(negated=False), clock)}"
    elif "*" in whole.path:
        name = f"{'every' if whole.needs_every_element else 'some'} {name}"
    return f"{name} {verb_phrase(whole, clock)}"


def calls(selection: Calls, noun: str, clock: Clock | None = None) -> str:
    """A selection, after `noun`: `2 calls`, `every call`."""
    tools, where, position, others, after, before, latest = selection
    text = f"the {ordinal(position)} call" if position else noun
    if tools:
        text += f" to {'a tool other than ' if others else ''}{' or '.join(tools)}"
    if where:
        text += f" where {predicate(where, clock)}"
    if after:
        text += f" after {calls(after, 'the first call', clock)}"
    if latest:
        text += f" whose last call to {' or '.join(latest.tools)} for the same thing was "
        text += calls(latest._replace(tools=()), "one", clock)
    return text + (f" before {calls(before, 'any call', clock)}" if before else "")


def briefly(assertion: Assertion) -> str:
    """An order, short enough for the evidence of a verdict."""
    if isinstance(assertion, nodes.InOrder):
        return ", then ".join(" or ".join(one.tools) for one in assertion.chain)
    return explain(assertion)


def explain(assertion: Assertion, clock: Clock | None = None) -> str:
    """The reading of a whole sentence."""

    def each(group: tuple[Calls, ...], joiner: str) -> str:
        return joiner.join(calls(one, "a call", clock) for one in group)

    match assertion:
        case nodes.Called(selection, count):
            if selection.where and not count.least:
                selection = selection._replace(where=mapped(selection.where, _of_any_element))
            amount = (
                "no call"
                if count == NONE
                else f"{'exactly ' if count.least == count.most else ''}{count.of('call')}"
            )
            return (
                f"there {'is' if amount.endswith('call') else 'are'} "
                f"{calls(selection, amount, clock)}"
            )
        case nodes.Balanced(selection, other, gap):
            first, second = (calls(one, "calls", clock) for one in (selection, other))
            return f"the number of {first}, less the number of {second}, is {gap}"
        case nodes.Covered(selection, path, source, is_once):
            how_many = "exactly one call" if is_once else "a call"
            return (
                f"each {dotted(path)} in the results of {source.tools[0]} is that of "
                f"{calls(selection, how_many)}{', and no call has another' if is_once else ''}"
            )
        case nodes.Fields():
            return _fields(assertion, clock)
        case nodes.Total(selection, path, bounds, figure):
            return (
                f"over {calls(selection, 'all calls', clock)}, the {figure} of {dotted(path)} is "
                f"{bounds}; there must be one"
            )
        case nodes.InOrder(chain):
            order = each(chain, ", then in a later step ")
            return f"there is {order}; the first calls to each are in that order too"
        case nodes.Paired(selection, partner, side, is_adjacent):
            where = f"in the step just {side} it" if is_adjacent else f"of its own {side} it"
            return (
                f"{calls(selection, 'every call', clock)} has {each((partner,), '')} {where}; "
                "there must be one"
            )
        case nodes.Parallel(group):
            return f"one step holds {each(group, ' and ')}"
        case nodes.Exactly(group):
            return f"the calls are, in any order, just these: {each(group, '; ')}"
        case nodes.Placed(selection, position):
            return f"the {ordinal(position)} of all calls is {each((selection,), '')}"
        case nodes.Only(tools):
            return f"every call is to {' or '.join(tools)}; there must be one"
        case nodes.AllValid(tools):
            return f"{calls(Calls(tools), 'every call')} fits a declared tool's schema"
        case nodes.Document():
            return _document(assertion, clock)
        case nodes.Limit(measure, bounds):
            return f"the trial takes {bounds} {measure}"
        case nodes.AllOf(parts) | nodes.AnyOf(parts):
            joiner = " and " if isinstance(assertion, nodes.AllOf) else " or "
            return joiner.join(f"({explain(part, clock)})" for part in parts)
        case nodes.If(condition, then):
            return f"if {explain(condition, clock)}, then {explain(then, clock)}"
        case nodes.InTurn(turn, inner):
            return f"in turn {turn} alone: {explain(inner, clock)}"
        case nodes.Python(name):
            return f"the Python function {name} decides"
        case nodes.Rubric():
            return "a judge decides"
    if isinstance(assertion, FolderStatement):
        return explain_folder(assertion, lambda whole: predicate(whole, clock, "the text"))
    return f"the first reply's calls meet the answer by BFCL {assertion.version}'s rules"


def _of_any_element(clause: Clause) -> Clause:
    """One element is enough to count a call against a prohibition."""
    return clause._replace(elements="any")


def looser_wording(assertion: Assertion) -> str | None:
    """For a sentence that was given the stricter of two readings, how to ask for the other."""
    match assertion:
        case nodes.AllOf([nodes.Called(some, count), nodes.Called(whole, same)]) if (
            count == same and some.where and whole == Calls(some.tools)
        ):
            return f"To count only those calls, write `{count} {some.tools[0]} call has …`"
        case nodes.AllOf([*_, nodes.If(nodes.Called(_, (2, None)), nodes.Total(some, path, cap))]):
            return f"To cap each call alone, write `every {some.tools[0]} {dotted(path)} is {cap}`"
        case nodes.InOrder([Calls([first], None), Calls([second], None)]) if first != second:
            return (
                f"To allow an earlier one, write `{second} is called at least once after {first}`"
            )
    return None


def is_open_to_doubt(assertion: Assertion, call_count: int) -> bool:
    """Whether a reader of a failure could have taken the sentence another way."""
    match assertion:
        case nodes.Called(selection):
            return selection != Calls(selection.tools)
        case nodes.Fields(_, whole, quantifier):
            is_plain = isinstance(whole, Clause) and chooses(whole) and "*" not in whole.path
            return (
                not is_plain
                and quantifier is None
                and (call_count != 1 or not isinstance(whole, Clause) or "*" in whole.path)
            )
        case nodes.Document(_, whole):
            return not isinstance(whole, Clause) or "*" in whole.path
        case nodes.InOrder(chain):
            return call_count > len(chain)
    return isinstance(
        assertion, nodes.Covered | nodes.Paired | nodes.AllOf | nodes.AnyOf | nodes.If
    )


def _fields(assertion: nodes.Fields, clock: Clock | None) -> str:
    selection, whole, quantifier, needs_call = assertion
    choosers = [part for part in conjuncts(whole) if chooses(part)]
    rules = [part for part in conjuncts(whole) if not chooses(part)]
    if quantifier == "some" or (quantifier is None and not rules):
        return f"in {calls(selection, 'some call', clock)}, {predicate(whole, clock)}"
    if quantifier is None and choosers and not selection.position:
        selection, whole = selection.having(all_of(choosers)), all_of(rules)
    ending = "there must be one" if needs_call else "there need not be one"
    return f"in {calls(selection, 'every call', clock)}, {predicate(whole, clock)}; {ending}"


def _document(assertion: nodes.Document, clock: Clock | None) -> str:
    subject, whole, is_final, is_output = assertion
    if subject == "state":
        return f"in the mocks' records, {predicate(whole, clock)}"
    clauses = list(clauses_of(whole))
    text = predicate(whole, clock, "the closing text")
    if any(clause.path for clause in clauses):
        return f"the closing text is JSON, and {text}"
    if is_output and any(one.searches_text and not one.negated for one in clauses):
        text += "; what it must hold may be in a file that the model wrote and names"
    deeds = ([] if is_final else ["said"]) + (["wrote in a file"] if is_output else [])
    if not (deeds and any(clause.forbids_text for clause in clauses)):
        return text
    return (
        f"{text}; what it must not hold, nothing else that the model {' or '.join(deeds)} may hold"
    )
