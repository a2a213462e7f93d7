"""The files that scripted models play: finding, reading and checking them."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError, TemplateError, nearest
from harness.core.suite import Case, Problem, Suite, cases_by_word
from harness.core.text import clip, display_path, join_names
from harness.documents.reading import read_document
from harness.templates.clock import clock_names
from harness.templates.render import compile_checked, templates_in

ANY_CASE = "*"
_SUFFIXES = (".json", ".yml", ".yaml")
_STEP_SHAPES = "A step is {call: TOOL, params: {…}}, {calls: [{call, params}, …]} or {reply: TEXT}."


@dataclass(frozen=True, slots=True)
class Step:
    """Tools with their parameters; or, where there are none, a reply that ends the turn."""

    calls: list[tuple[str, Any]] = field(default_factory=list)
    reply: Any = ""


# By case name or id: lists of steps, which the samples take in turn.
Entries = dict[str, list[list[Step]]]


def script_files(suite: Suite) -> dict[str, Path]:
    """The files in the scripts folder beside the cases file, by name."""
    return {path.stem: path for path in _documents(suite.locate("scripts"))} if suite.path else {}


def find_script(name: str, suite: Suite) -> Path:
    """The file that `scripted:NAME` plays. Raises HarnessError where there is none."""
    files = script_files(suite)
    if name not in files:
        others = ", ".join(f"scripted:{other}" for other in files)
        raise HarnessError(
            f"there is no script for scripted:{name}.",
            where=suite.locate("scripts") / f"{name}.yaml",
            mend=f"Write that file{f', or use one of: {others}' if others else ''}.",
        )
    return files[name]


def read_script(path: Path, suite: Suite) -> tuple[Entries, list[Problem]]:
    """A script's usable entries, and what is wrong with the rest."""
    file = display_path(path)
    try:
        document = read_document(path)
    except HarnessError as error:
        return {}, [Problem.of(error)]
    if not isinstance(document, dict):
        what = "a script maps each case's name to a list of steps."
        return {}, [Problem(where=file, what=what, mend=_STEP_SHAPES)]

    cases = cases_by_word(suite.cases)
    entries: Entries = {}
    problems = []
    for key, entry in document.items():
        where = f"{file}: {key}"
        try:
            entries[str(key)] = _variants(entry, where, _template_names(cases.get(str(key))))
        except HarnessError as error:
            problems.append(Problem.of(error))
    unknown = [key for key in entries if key != ANY_CASE and key not in cases]
    neighbours = _cases_beside(suite) if unknown else set()
    unplayed = [case.name for case in suite.cases if not entries.keys() & {case.name, str(case.id)}]
    unused = [key for key in unknown if key not in neighbours]
    return entries, problems + _unused_entries(file, unused, unplayed)


def _unused_entries(file: str, keys: list[str], unplayed: list[str]) -> list[Problem]:
    """A misspelt name is an error. The entries of cases that are gone do no harm."""
    problems, gone = [], []
    for key in keys:
        if name := nearest(key, unplayed, cutoff=0.8):
            mend = f"Did you mean {name}? If not, delete the entry."
            problems.append(Problem(where=f"{file}: {key}", what="no such case.", mend=mend))
        else:
            gone.append(key)
    if gone:
        what = f"the suite has no case for {join_names(gone)}."
        mend = "Delete those entries, or the file: only scripted models read it."
        problems.append(Problem(where=file, what=what, mend=mend, severity="note"))
    return problems


def _documents(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.suffix in _SUFFIXES)


def _cases_beside(suite: Suite) -> set[str]:
    """The names and ids in every cases file of this folder, since they share its scripts."""
    keys = set()
    for path in _documents(suite.locate(".")):
        with suppress(HarnessError, LookupError, TypeError, AttributeError):
            document = read_document(path)
            for case in document.get("evals") or document["cases"]:
                keys |= {str(case.get("id")), str(case.get("name")), f"eval-{case.get('id')}"}
    return keys


def _template_names(case: Case | None) -> list[str]:
    return ["results", "message", "sample", *clock_names(has_now=not case or bool(case.now))]


def _variants(entry: Any, where: str, names: list[str]) -> list[list[Step]]:
    has_samples = isinstance(entry, dict) and entry.keys() == {"samples"}
    variants = entry["samples"] if has_samples else [entry]
    if not _is_filled_list(variants) or not all(map(_is_filled_list, variants)):
        raise HarnessError(
            "this is not a list of steps.",
            where=where,
            mend=f"Give a list, or {{samples: [LIST, LIST]}} to vary it. {_STEP_SHAPES}",
        )
    scripts = []
    for sample, steps in enumerate(variants, 1):
        place = f"{where}, sample {sample}" if has_samples else where
        scripts.append([_step(one, f"{place}, step {n}", names) for n, one in enumerate(steps, 1)])
    return scripts


def _is_filled_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value)


def _step(written: Any, where: str, names: list[str]) -> Step:
    for source in templates_in(written):
        try:
            compile_checked(source, names, strict=True)
        except TemplateError as error:
            what = f"in the template {clip(source, 60)!r}, {error}"
            raise HarnessError(what, where=where) from None
    keys = set(written) if isinstance(written, dict) else None
    if keys == {"reply"}:
        return Step(reply="" if written["reply"] is None else written["reply"])
    if keys == {"calls"} and _is_filled_list(written["calls"]):
        return Step(calls=[_call(call, where) for call in written["calls"]])
    return Step(calls=[_call(written, where)])


def _call(written: Any, where: str) -> tuple[str, Any]:
    match written:
        case {"call": str(tool), **rest} if rest.keys() <= {"params"}:
            return tool, {} if rest.get("params") is None else rest["params"]
    found = f" (its keys: {', '.join(map(str, written))})" if isinstance(written, dict) else ""
    raise HarnessError(f"this is not a step{found}.", where=where, mend=_STEP_SHAPES)
