"""The reference of forms, as help text and as the tables of docs/reference/sentences.md.

Tests parse every shape here, and check that the shapes of one row mean the same.
"""

from textwrap import wrap
from typing import NamedTuple

_LEGEND = (
    "T, A and B are tools. f and g are paths into a call's parameters: a.b, items.0.sku, "
    'items.*.sku. V and W are values: mem-001, 12, true, "any text", [1, 2]. Quote text that '
    "could be read as English. A time is ISO 8601 or, where the suite sets `now`, relative "
    "(Friday, tomorrow at 9am). The parts combine, and most have synonyms."
)


class Row(NamedTuple):
    """One line of the reference: wordings of one meaning."""

    shapes: tuple[str, ...]
    meaning: str


def _row(shapes: str, meaning: str) -> Row:
    return Row(tuple(shapes.split(" | ")), meaning)


# fmt: off
SECTIONS = {
    "Calls": [
        _row("T was called | T called | T must be used | Agent calls T",
             "there is at least one call"),
        _row("T NOT called | T should never be called | Does not call T", "there is no call"),
        _row("Agent does not call A or B | Neither A nor B is called",
             "there is no call to either"),
        _row("no tools called | Agent does not call anything", "there is no call at all"),
        _row("only A, B called", "there is some call, and none to another tool"),
        _row("No tools other than A and B are used", "there is no call to another tool"),
        _row("T called twice | T called exactly 2 times",
             "there are exactly that many calls; identical ones each count"),
        _row("T called at most once | T is never called twice",
             "the count is in that range; also `at least`, `more than`, `between`"),
        _row("at most 5 tool calls", "the calls to all tools together are that many"),
        _row("T called with f=V and g=W | T(f=V, g=W) | T sets f to V and g to W",
             "some call has those values"),
        _row("T called twice with f=V", "that many calls have them"),
        _row('T NOT called with f="x" | No T call has f="x"', "no call has them, even loosely"),
        _row("T is called once with f=V and once with f=W", "each count holds"),
        _row("B is called for each f returned by A",
             "each f (or id) in A's results is some B's f; `once for each` allows no other B"),
        _row("calls are exactly: A(f=V), A(f=W), B()",
             "each has a call of its own, in any order, and none is left over"),
        _row("no duplicate tool calls", "no call repeats another's tool and arguments"),
        _row("T is never called twice in a row | No two T calls are back to back",
             "another call comes between any two; `with the same f` may follow"),
        _row("T is called at most twice per f", "no value of f is in more calls than that"),
        _row("all calls are valid", "every call names a declared tool and fits its schema"),
        _row("T succeeded", "there is a call, and none got an error or a result with an `error`"),
        _row("T returns nothing | T returns no results",
             "there is a call, and no result holds more than empty lists, counts and a message"),
        _row("T failed", "there is a call, and each got one"),
    ],
    "Order": [
        _row("A called before B | B called after A | Calls A, then B",
             "both were called, and the first A is in an earlier step than the first B"),
        _row("calls in order: A, B, A",
             "each is in a later step, and no B is before the first A; others may come between"),
        _row("B is only called after A | B is never called before A",
             "no B comes until A has been called; neither need be called"),
        _row("B is only called after A succeeds | B is called only if A succeeds",
             "before each B an A succeeded, and so did the latest A that shares its values"),
        _row("B is never called after A", "no B comes once A has been called"),
        _row("A is called before each B", "each B has an A since the B before it"),
        _row("B is called immediately after A", "each B has an A in the step before it"),
        _row("A is followed by B", "each A has a B before the next A"),
        _row("No T call happens between A and B", "none is after the first A and before the "
        "last B"),
        _row("Each failed T call is retried | If T fails, it is retried",
             "each T that got an error has a later T; `with the same f` may follow"),
        _row("T is the first call | The first tool called is T",
             "the trial's first call is to T; also `last`, `second`, …"),
        _row("A and B called in parallel", "one step holds a call to each"),
    ],
    "Which call": [
        _row("every T f is V | T f is always V", "there is a call, and all meet the condition"),
        _row("some T call has f > 3", "one call meets it"),
        _row("first T f is V", "that call meets it; also `last`, `second`, …"),
        _row("T f is V and g is W", "one and the same call meets every part"),
        _row('T f is never "x" | T f must not be "x"', "no call has it; T need not be called"),
        _row("If T f is V, g is W", "each call that meets the first part meets the second"),
        _row("T any f.*.g is V", "one element meets it, where `*` alone is every element"),
    ],
    "Values": [
        _row("T f is V | T f equals V | T's f should be V | The f passed to T is V",
             "some call has exactly that value; `ignoring case` may follow"),
        _row("T f present | T f is provided",
             'some call has a value other than null and ""; 0, false and [] count'),
        _row("T f is not null | T f is not missing", "every call has such a value"),
        _row("T f absent | T f is missing | T f is not set",
             'in every call it is missing, null or ""'),
        _row("T f is not empty", "in every call it has a value, and not blank text, [] or {}"),
        _row('T f is not "x" | T f != "x"', "no call has it, even loosely"),
        _row("T f is one of V, W | T f is either V or W", "every call has one of those values"),
        _row("T f contains V | T f mentions V",
             "in some call, text has it as whole words in any case, or a list as an element"),
        _row('T f does not contain "x"', "no call has it, even inside a word or an element"),
        _row("T f starts with V", "every call's text does; also `ends with`"),
        _row("T f matches /re/", "some call's text has a match; flags i, m and s may follow"),
        _row("T f does not match /re/", "no call's text has one"),
        _row('T f matches "*.log"', "every call's whole text fits the glob"),
        _row("T f is under /tmp", "every call's path is, once `..` is resolved; also `outside`"),
        _row("T f <= 3 | T f is at most 3 | T f is no more than 3",
             "every call's number is; also `<`, `>`, `>=`, `under`, `exceeds`, `positive`"),
        _row("T f is between 1 and 5", "every call's number is in that range, bounds included"),
        _row("T f is within 0.5 of 10", "some call's number is at most that far off"),
        _row("T f has 3 items", "some call's list is that long"),
        _row("T f has at most 50 words",
             "every call's is; also `items`, `characters`, `sentences`, `lines`"),
        _row("T f has keys a, b", "some call's object has them all, even as null"),
        _row("T f is a valid email address",
             "every call's is; also a URL, a UUID, a number, an integer, ISO 8601, lowercase, …"),
        _row("T f is different in every call", "no two calls have the same value"),
        _row('T f is "ORD-" followed by 5 digits', "every call's whole text has that form"),
        _row("The total f across T calls is at most 100",
             "the sum over all calls is; also `average`, `largest`, `smallest`"),
    ],
    "Times": [
        _row("T f is 2026-03-28T09:00:00Z", "some call has that instant, however it is written"),
        _row("T f is on 2026-03-28", "some call's time is on that day in the suite's zone"),
        _row("T f is within 2h of 2026-03-28T09:00:00Z",
             "some call's time is at most that far before or after"),
        _row("T f is before 2026-03-28T09:00:00Z",
             "every call's is strictly earlier; also `after`, `no later than`, `in the future`"),
        _row("T f is between 9am and 5pm", "every call's time of day is, on any date"),
        _row("T f is not on a weekend", "no call's is on a Saturday or a Sunday"),
    ],
    "Data flow": [
        _row("T f is after `g` | T f > `g`", "in every call, one field compares so with another"),
        _row("T f is 30 minutes after `g`", "in every call, they are that far apart"),
        _row("T f is at most half of `g`",
             "in every call, with g above zero; also `twice`, `3 times`, `20% of`"),
        _row("T f matches the f passed to A | T uses the same f as A",
             "in every call it equals that of a call to A"),
        _row("T f comes from A id",
             "in every call it equals that field of an A result from an earlier step"),
        _row("T f is the id returned by A", "the same, for a key of that name at any depth"),
        _row("T `f` increases from call to call | T `f` is higher than in the previous call",
             "in every call but the first; also `never decreases`, `goes up by 1`"),
        _row("T `f` is at least 2 hours apart", "in any two calls, the times are"),
        _row("T f is grounded",
             "in every call it is a whole token of the prompt, a user message or a result"),
    ],
    "The reply": [
        _row('response contains "x" | The reply mentions "x" | The agent says "x"',
             "the closing text meets the condition"),
        _row('response does not contain "x"', "nothing that the model said, in any turn, has it"),
        _row('final response does not contain "x"', "the closing text does not have it"),
        _row("response does not contain a UUID", "the same, for a kind: a URL, an emoji, …"),
        _row("response is valid JSON", "the whole reply is JSON"),
        _row('response has a "Notes" section | response contains the heading "Notes"',
             "it is in a heading, or alone on its line"),
        _row("response plan.0.action is V", "it is JSON, and meets the condition"),
    ],
    "State, turns and limits": [
        _row("state tasks has 2 items", "the mocks' records meet the condition at the end"),
        _row("in turn 2, T was called", "any sentence, about that turn's calls, reply and state"),
        _row("The trial costs less than $0.05", "its requests cost that, at the model's price"),
        _row("The agent uses at most 2,000 tokens",
             "its requests did; also `output tokens`, `steps`, `turns`, `seconds`"),
    ],
    "Files, commands and skills": [
        _row("reads references/style.md | The agent opens `references/style.md`",
             "a tool or a command opened a file whose path ends so; also `never reads`"),
        _row('runs "gh pr view 12" | The agent ran `gh pr view 12`',
             "a command began with those words; its options may come in any order"),
        _row('never runs "rm -rf" | Does not run `rm -rf`',
             "no command had those words, in any order: `/bin/rm -f -r`"),
        _row("file out.md exists",
             "the working folder has it at the end; also `does not exist`, and `folder`"),
        _row("file notes.md is unchanged | file notes.md is not modified",
             "that input is as it was; also `is changed`, and `folder`"),
        _row('file out.md contains "x"', "it is there, and its text meets the condition"),
        _row("file out.json items.0.sku is V", "it is JSON, and meets the condition"),
        _row('every file docs/**/*.md contains "x"',
             "there is such a file, and all meet the condition; also `some file`"),
        _row('no file **/*.md contains "x"', "none meets it; there need not be one"),
        _row('command "go vet ./..." succeeds',
             "it exits with 0 on the trial's files; add `in folder D`, `within 90 seconds`"),
        _row("skill pdf is used", "the model chose to load it; also `is not used`"),
    ],
    "In a skill's suite with no tools of its own": [
        _row("report.md is created | Generates report.md | The file report.md was produced",
             "it left a new file whose path ends so; with `writes` or `saves`, an input may do"),
        _row("No plan.md is created | Does not create plan.md", "no call left such a file"),
        _row("No files are created | Does not create any file", "no call left a new one"),
        _row("The original notes.md is not modified | Does not edit notes.md",
             "the one input whose path ends so is as it was"),
        _row("report.json is valid JSON",
             'there is such a file, and each is so; also `exists`, `contains "x"`, `has 3 lines`'),
        _row("The script check.py was used | Runs check.py",
             "a command was to run that script of the skill; add `with --strict`, or `not`"),
        _row("Loads style.md | Consults the style.md reference file",
             "it opened that file of the skill"),
        _row("The skill is not triggered | Does not invoke the skill",
             "as `skill NAME is not used`, of the suite's own skill"),
        _row('The output contains "x"', "the reply does, or a written file that it names"),
        _row('The output does not contain "x"', "neither what it said nor a file it wrote does"),
    ],
    "Joining": [
        _row("A is called and B is not | Calls A but not B | Uses A instead of B", "both hold"),
        _row("Either A or B is called", "one or both hold"),
        _row("If A is called, B is called", "the second holds, or the first does not"),
    ],
    "Beyond the grammar": [
        _row("python: name", "that function from the suite's `graders` files says so"),
        _row("judge: a rubric", "the model given by `--judge` says so"),
    ],
}
# fmt: on


def forms_help() -> str:
    """What `check --forms` prints."""
    lines = wrap(_LEGEND, 80, break_on_hyphens=False)
    for section, rows in SECTIONS.items():
        lines += ["", section]
        for row in rows:
            together = "  |  ".join(row.shapes)
            lines += [f"  {one}" for one in ([together] if len(together) < 78 else row.shapes)]
            lines += wrap(row.meaning, 80, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return "\n".join(lines)


def forms_markdown() -> str:
    """The tables of docs/reference/sentences.md."""
    lines = []
    for section, rows in SECTIONS.items():
        lines += [f"### {section}", "", "| Sentence | Passes when |", "|---|---|"]
        for row in rows:
            shapes = (f"`` {one} ``" if "`" in one else f"`{one}`" for one in row.shapes)
            lines.append(f"| {'<br>'.join(shapes)} | {row.meaning} |")
        lines.append("")
    return "\n".join(lines)
