"""`harness check`."""

from collections.abc import Callable
from functools import partial
from itertools import groupby
from json import dumps
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from harness.assertions.grader import Grader
from harness.assertions.syntax.reference import forms_help
from harness.cli import options
from harness.cli.options import Json, SuitePath
from harness.config.settings import settings_from
from harness.core.errors import HarnessError
from harness.core.stdout import echo, print_data, prose_width
from harness.core.suite import Problem, Suite
from harness.core.text import clip, display_path, plural, printable, wrap
from harness.mocking.folder.sandbox import with_allowed
from harness.models.scripted import script_problems
from harness.suites.checking import (
    Reading,
    is_prose,
    problems_in,
    sentence_readings,
    with_prose_as_one,
)
from harness.suites.file_format import SchemaKind, published_schema
from harness.suites.loading import open_suite
from harness.suites.many import all_suites
from harness.suites.skill_search import searching_once
from harness.suites.skill_text import skill_notes

_ABOUT_PROSE = (
    "Some assertions are prose. To grade them as they are, pass --judge MODEL to `run` or `grade`. "
    "To have them reworded to need no judge, pass --rewrite --model MODEL here."
)


@options.takes(
    "max_cost",
    judge="Accept prose, as `run --judge` does. No model is called.",
    allow="Check that these programs can run in the sandbox, as `run --allow` does.",
)
def command(
    suite: SuitePath = None,
    every: Annotated[bool, Option("--all", help="Every suite below the folder.")] = False,
    forms: Annotated[
        bool, Option("--forms", help="List the sentences that assertions can use.")
    ] = False,
    explain: Annotated[
        bool, Option("--explain", help="Show what each sentence is taken to mean.")
    ] = False,
    schema: Annotated[
        SchemaKind | None, Option(help="Print a JSON Schema of that file, for editors.")
    ] = None,
    rewrite: Annotated[
        bool, Option("--rewrite", help="Have --model turn prose into sentences; shows a diff.")
    ] = False,
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="The model for --rewrite.")
    ] = None,
    drift: Annotated[
        bool, Option("--drift", help="Start the MCP servers, and compare their tools.")
    ] = False,
    apply: Annotated[
        bool, Option("--apply", help="Write what --rewrite or --drift finds, without asking.")
    ] = False,
    json: Json = False,
    **given: Any,
) -> None:
    """Find mistakes in a suite before anything is spent.

    It reads the cases, tools, mocks and scripts, and exits with 2 if any has a problem.

    \b
    Examples:
      harness check fixtures/family-assistant
      harness check my-skill --explain
      harness check my-skill --rewrite --model sonnet
    """
    judge, max_cost = given["judge"], given["max_cost"]
    if forms or schema:
        echo((published_schema(schema) if schema else forms_help()).rstrip("\n"), verbatim=True)
        return
    if rewrite and not model:
        raise HarnessError("it needs a model.", where="--rewrite", mend="Add --model sonnet.")
    if not rewrite and (model or (apply and not drift) or max_cost is not None):
        raise HarnessError("--model, --apply and --max-cost go with --rewrite.", mend="Add it.")
    examine = partial(_examine, judge=judge, allow=given["allow"])
    if every:
        if rewrite or explain:
            raise HarnessError("--rewrite and --explain are for one suite.", where="--all")

        raise Exit(_check_all(suite, partial(examine, keep_going=True), json))
    more: dict[str, Any] = {}
    if model:
        from harness.cli.proposals import rewrite_prose

        settings = settings_from(max_cost=max_cost)
        before = open_suite(suite, settings.project)
        rewritten = rewrite_prose(before, model, settings, apply=apply, as_json=json)
        more = {"rewrite": rewritten.model_dump()}
        if rewritten.rewordings and not (rewritten.applied or json):
            # The prose is still there. Listing it all again would push the diff off the screen.
            raise Exit(2)
    drifted = []
    if drift:
        from harness.scaffold.server_tools import drift as find_drift

        drifted = find_drift(open_suite(suite, settings_from().project), apply=apply)
    loaded, found, readings = examine(suite, keep_going=json, explain=explain)
    problems, notes = _by_severity(found + drifted)
    more |= {"readings": [reading._asdict() for reading in readings]} if explain else {}
    if loaded and not json:
        if readings:
            echo(_readings_as_text(readings))
        echo(_as_text(loaded, problems if explain else with_prose_as_one(loaded, problems), notes))
    else:
        # Escaped to ASCII, it is valid JSON whatever the terminal's encoding.
        print_data(dumps(_as_json(loaded, problems, notes) | more, indent=2))
    raise Exit(2 if problems else 0)


_Examined = tuple[Suite | None, list[Problem], list[Reading]]


def _examine(
    path: Path | None,
    judge: str | None,
    *,
    keep_going: bool,
    allow: str | None = None,
    explain: bool = False,
) -> _Examined:
    suite = None
    try:
        settings = settings_from(judge=judge)
        suite = with_allowed(open_suite(path, settings.project), allow)
        grader = Grader(suite, judge_prose=settings.judges_prose)
        found = [*problems_in(suite, grader), *script_problems(suite), *skill_notes(suite)]
        return suite, found, sentence_readings(suite, grader) if explain else []
    except HarnessError as error:
        if not keep_going:
            raise
        return suite, [Problem.of(error)], []


def _by_severity(found: list[Problem]) -> tuple[list[Problem], list[Problem]]:
    return [p for p in found if p.severity == "error"], [p for p in found if p.severity == "note"]


def _as_json(suite: Suite | None, problems: list[Problem], notes: list[Problem]) -> dict[str, Any]:
    return {
        "cases": len(suite.cases) if suite else 0,
        "problems": [problem.model_dump(exclude={"severity"}) for problem in problems],
        "notes": [note.model_dump(exclude={"severity"}) for note in notes],
    }


def _as_text(suite: Suite, problems: list[Problem], notes: list[Problem]) -> str:
    width = prose_width()
    sentences = sum(len(case.expectations) for case in suite.cases)
    tools = {tool.name for case in suite.cases for tool in suite.offered_tools(case) or ()}
    counts = [
        plural(len(suite.cases), "case"),
        plural(sentences, "assertion"),
        *([plural(len(tools), "tool")] if tools else []),
        plural(len(problems), "problem") if problems else "no problems",
    ]
    blocks = [_block(problem, width) for problem in notes + problems]
    if any(map(is_prose, problems)):
        blocks.insert(0, wrap(_ABOUT_PROSE, width))
    return "\n\n".join([*blocks, f"{suite.name}: {', '.join(counts)}."])


def _readings_as_text(readings: list[Reading]) -> str:
    width = prose_width()
    lines = []
    for case, own in groupby(readings, key=lambda reading: reading.case):
        lines.append(printable(case))
        for reading in own:
            for text, indent in ((reading.sentence, "  "), (reading.meaning, "      ")):
                lines.append(wrap(indent + printable(text), width))
        lines.append("")
    return "\n".join(lines)


def _block(problem: Problem, width: int) -> str:
    # The place stays on one line, so that it can be clicked and copied.
    heading = f"{problem.severity}: {problem.where}"
    if problem.case and problem.case not in problem.where:
        case = f"case {problem.case}"
        heading += f", {case}" if len(heading + case) + 2 <= width else f"\n  In {case}:"
    lines = printable(f"{problem.what}\n{problem.mend or ''}").splitlines()
    return "\n".join([heading, *(wrap(f"  {line.strip()}", width, hang=2) for line in lines)])


@searching_once()
def _check_all(top: Path | None, examine: Callable[[Path], _Examined], as_json: bool) -> int:
    """Print a line for each suite below a folder, with its first problem. 2 if any has one."""
    reports: list[dict[str, Any]] = []
    for path in all_suites(top):
        suite, found, _ = examine(path)
        name, cases = display_path(path), len(suite.cases) if suite else 0
        problems, notes = _by_severity(found)
        reports.append({"path": name} | _as_json(suite, problems, notes))
        if not as_json:
            problems = with_prose_as_one(suite, problems) if suite else problems
            counts = {"case": cases, "problem": len(problems), "note": len(notes)}
            echo(printable(f"{name}: {', '.join(plural(n, w) for w, n in counts.items() if n)}"))
            if problems:
                echo("  " + clip(printable(" ".join(problems[0].what.split())), 156))
    broken = sum(bool(report["problems"]) for report in reports)
    if as_json:
        print_data(dumps({"suites": reports}, indent=2))
    else:
        rest = f", {broken:,} with problems. Check one alone to see them all" if broken else ""
        echo(f"\n{plural(len(reports), 'suite')}: {len(reports) - broken:,} ready to run{rest}.")
    return 2 if broken else 0
