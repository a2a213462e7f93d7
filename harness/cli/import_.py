"""`harness import`."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness.config.project import find_project
from harness.core.errors import HarnessError
from harness.core.stdout import echo
from harness.core.text import display_path, plural
from harness.importers.formats import Imported, ImportRequest, import_files, read_conversations
from harness.importers.grid import MIXED_MODELS
from harness.suites.loading import open_suite

_LISTED = 20


def command(
    format: Annotated[
        str,
        Argument(metavar="FORMAT", help="anthropic, openai, claude-code, otel, langfuse or bfcl."),
    ],
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILES]...", help="Files, or folders of them.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the run and its cases go.")
    ] = None,
    into: Annotated[
        Path | None, Option(metavar="SUITE", help="Instead, add each conversation as a case.")
    ] = None,
    expect: Annotated[
        list[str] | None, Option(metavar="SENTENCE", help="--into: what should have happened.")
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="--into: the case's name.")
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The column's name.  [default: the model in the files]"),
    ] = None,
    open_ended: Annotated[
        bool, Option("--open-ended", help="A conversation may end on a user's message or a result.")
    ] = False,
    cases: Annotated[list[Path] | None, Option(metavar="F", help="bfcl: the questions.")] = None,
    answers: Annotated[
        list[Path] | None, Option(metavar="F", help="bfcl: the possible answers.")
    ] = None,
    results: Annotated[
        list[Path] | None,
        Option(metavar="F", help="bfcl: a model's outputs; one for each --model."),
    ] = None,
) -> None:
    """Turn other tools' traces into a run to grade.

    Writes DIR/iteration-1 and DIR/evals/evals.json. Importing into DIR again replaces nothing:
    another model on the same cases goes beside the first, and anything else is the next iteration.

    \b
    Examples:
      harness import openai chats.jsonl --out imported
      harness import otel bad.json --into . --expect "issue_refund NOT called"
      harness import bfcl --cases simple.json --answers answers.json --out bfcl
    """
    if into and files and not (out or model or cases or answers or results):
        from harness.scaffold.trace_cases import add_cases

        suite = open_suite(into, find_project())
        source = read_conversations(format, files)
        echo("\n".join(add_cases(suite, source, name, expect or [])))
        return
    if into or expect or name:
        usage = f"harness import {format} FILES… --into SUITE [--name NAME] [--expect SENTENCE]"
        raise HarnessError("to add cases to a suite, give just these:", mend=usage)
    if not out:
        mend = "Add --out DIR for a run to grade, or --into SUITE for new cases."
        raise HarnessError("nothing says where the traces go.", mend=mend)
    request = ImportRequest(
        format=format,
        out=out,
        files=files or [],
        models=model or [],
        open_ended=open_ended,
        cases=cases or [],
        answers=answers or [],
        results=results or [],
    )
    imported = import_files(request)
    for line in (*_summary(imported), *_notes(imported, request), _next_step(imported)):
        echo(line)


def _summary(imported: Imported) -> Iterator[str]:
    grid, written, conversations = imported.grid, imported.written, imported.source.conversations
    cases = plural(len(grid.cases), "case")
    if not written.run:
        yield f"Imported {cases} into {display_path(written.cases_file)}."
        return
    calls = sum(len(one.answers) for one in conversations)
    yield (
        f"Imported {plural(len(conversations), 'conversation')} with {plural(calls, 'call')} "
        f"into {display_path(written.run.folder)}: {cases} × {plural(grid.samples, 'sample')}."
    )
    yield f"Models: {', '.join(written.models)}"
    yield f"Cases: {display_path(written.cases_file)}"
    if not written.is_reused:
        origins = {one.case.name: one.where for one in reversed(conversations) if one.case}
        own = {case.name for case in imported.source.cases}
        numbered = [case for case in grid.cases if not (case.expectations or case.name in own)]
        yield from _listed([f"{case.name}  {origins[case.name]}" for case in numbered])


def _notes(imported: Imported, request: ImportRequest) -> Iterator[str]:
    conversations = imported.source.conversations
    if unread := imported.source.unread_cases:
        yield f"{plural(len(unread), 'case')} could not be read:"
        yield from _listed([f"{fault.where}: {fault.what}" for fault in unread])
    if faults := [(one.where, one.fault) for one in conversations if one.fault]:
        # The records to mend go first, before the conversations that they cast doubt on.
        faults.sort(key=lambda pair: not pair[1].where)
        yield f"{plural(len(faults), 'conversation')} could not be read, and will count as errors:"
        yield from _listed([f"{fault.where or where}: {fault.what}" for where, fault in faults])
        yield from (f"  {mend}" for mend in dict.fromkeys(one.mend for _, one in faults) if mend)
    endings = [(one, one.outcome(request.open_ended)) for one in conversations if not one.fault]
    if errors := [f"{one.where}: {end.reason}" for one, end in endings if end.outcome == "error"]:
        yield f"{plural(len(errors), 'conversation')} did not finish, and will count as errors:"
        yield from _listed(errors)
    short = sum(end.outcome == "completed" and one.response is None for one, end in endings)
    if short and request.format != "bfcl":
        yield f"{plural(short, 'conversation')} stopped at a call, with no closing words to check."
    if missing := imported.grid.missing:
        yield f"The source lacks {plural(missing, 'trial')}, which will count as errors."
    if MIXED_MODELS in imported.grid.trials and not request.models:
        yield f"The models were asked different things, so they share the column {MIXED_MODELS}."
    yield from imported.source.notes


def _listed(lines: list[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:_LISTED])
    if len(lines) > _LISTED:
        yield f"  and {len(lines) - _LISTED:,} more"


def _next_step(imported: Imported) -> str:
    written = imported.written
    cases_file = shlex.quote(display_path(written.cases_file))
    if written.run:
        step = f"harness grade {shlex.quote(display_path(written.run.folder))}"
    else:
        step = f"harness {'run' if imported.source.prompt else 'check'} {cases_file}"
    if written.is_reused or all(case.expectations for case in imported.grid.cases):
        return f"Next: {step}"
    return f"Next: fill in the expectations in {cases_file}, then: {step}"
