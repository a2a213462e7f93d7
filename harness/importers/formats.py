"""`harness import`: read everything, and only then write."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from harness.core.errors import HarnessError, did_you_mean
from harness.importers import anthropic, bfcl, claude_code, exchanges, openai, otel
from harness.importers.conversation import ImportedData
from harness.importers.grid import Grid, arrange
from harness.importers.writer import Written, write

_READERS: dict[str, Callable[[Sequence[Path]], ImportedData]] = {
    "anthropic": partial(exchanges.read, dialect=anthropic.FORMAT),
    "openai": partial(exchanges.read, dialect=openai.FORMAT),
    "claude-code": claude_code.read,
    "otel": otel.read,
    "langfuse": otel.read,
}
_SUFFIXES = (".json", ".jsonl", ".sse")


@dataclass(frozen=True, slots=True)
class ImportRequest:
    """The arguments of `harness import`."""

    format: str
    out: Path
    files: list[Path] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    open_ended: bool = False
    # For bfcl.
    cases: list[Path] = field(default_factory=list)
    answers: list[Path] = field(default_factory=list)
    results: list[Path] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Imported:
    """What an import read, how it was sorted, and where it went."""

    source: ImportedData
    grid: Grid
    written: Written


def import_files(request: ImportRequest) -> Imported:
    """Check the request, read its files, and write them as a cases file and a run."""
    if request.format != "bfcl" and request.format not in _READERS:
        mend = did_you_mean(request.format, [*_READERS, "bfcl"])
        raise HarnessError(f"there is no format {request.format}.", mend=mend)
    if not all(name.strip() for name in request.models):
        raise HarnessError("it is empty.", where="--model", mend="Give a name, or omit it.")
    if request.format == "bfcl":
        source, model = _read_bfcl(request), None
    else:
        source, model = _read_traces(request), next(iter(request.models), None)
    faults = [one.fault for one in source.conversations if one.fault]
    if faults and len(faults) == len(source.conversations):
        # A doubt has no place, and the record that raised it says more.
        raise min(faults, key=lambda fault: not fault.where)
    if source.unread_cases and not source.cases:
        raise source.unread_cases[0]
    grid = arrange(source, model)
    if not grid.cases:
        raise HarnessError("the files hold no conversation and no case.")
    return Imported(source, grid, write(grid, source.prompt, request.out, request.open_ended))


def read_conversations(format: str, files: Sequence[Path]) -> ImportedData:
    """The conversations in these files or folders. Nothing is written."""
    if format not in _READERS:
        mend = did_you_mean(format, _READERS)
        raise HarnessError(f"{format} is not a format of conversations.", mend=mend)
    return _READERS[format](_expanded(files))


def _read_traces(request: ImportRequest) -> ImportedData:
    usage = f"harness import {request.format} FILES… --out DIR [--model NAME]"
    if request.cases or request.answers or request.results:
        raise HarnessError("--cases, --answers and --results are for bfcl.", mend=usage)
    if not request.files:
        raise HarnessError("no file was given.", mend=usage)
    if len(request.models) > 1:
        mend = "Import each model's files in turn, with the same --out: they go side by side."
        raise HarnessError("it names the model of all the files.", where="--model", mend=mend)
    return read_conversations(request.format, request.files)


def _read_bfcl(request: ImportRequest) -> ImportedData:
    usage = "harness import bfcl --cases F [--answers F] [--results F --model NAME] --out DIR"
    if request.files or not request.cases:
        raise HarnessError("bfcl takes its files by option.", mend=usage)
    if len(request.models) != len(request.results):
        raise HarnessError("each --results needs one --model.", mend=usage)
    results = [
        (_expanded([path]), model)
        for path, model in zip(request.results, request.models, strict=True)
    ]
    return bfcl.read(_expanded(request.cases), _expanded(request.answers), results)


def _expanded(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for the data files in it, by name. A file given twice is read once."""
    files: dict[Path, Path] = {}
    for path in paths:
        inside = [path]
        if path.is_dir():
            inside = sorted(file for file in path.iterdir() if file.suffix.lower() in _SUFFIXES)
        if not inside:
            what = f"the folder holds no {', '.join(_SUFFIXES)} file."
            raise HarnessError(what, where=path, mend="Name the files themselves.")
        for file in inside:
            files.setdefault(file.resolve(), file)
    return list(files.values())
