"""The readings of statements about files, commands and skills."""

from collections.abc import Callable

from harness.assertions.syntax import folder
from harness.assertions.syntax.conditions import Predicate
from harness.assertions.syntax.logic import clauses_of


def explain_folder(statement: folder.FolderStatement, describe: Callable[[Predicate], str]) -> str:
    """`describe` puts a predicate on a file's text into words."""
    match statement:
        case folder.Reads(path, negated):
            return f"{'no' if negated else 'some'} file whose path ends in {path} is opened"
        case folder.Runs(command, False):
            return f"some command that ran is `{command}`, with or without further arguments"
        case folder.Runs(command):
            return f"no command that ran has the words of `{command}`, in any order"
        case folder.Writes(path, negated, is_new):
            file = f"a new file {path}" if is_new else f"a file {path}"
            if negated:
                return f"no call leaves {file}" if is_new else f"no call changes or leaves {file}"
            return f"it writes {file}, which is there at the end"
        case folder.Exists(path, noun, negated):
            return f"at the end, the working folder has {'no' if negated else 'a'} {noun} {path}"
        case folder.Unchanged(path, negated):
            if negated:
                return f"at the end, {path} differs, or something in it is added or removed"
            return f"at the end, nothing at {path} is changed, added or removed"
        case folder.FileMeets(path, predicate, quantifier, needs_file, is_written):
            which = f"{quantifier} file {path}" if folder.is_glob(path) else f"the file {path}"
            which += " that it wrote" if is_written else ""
            is_json = any(clause.path for clause in clauses_of(predicate))
            text = f"{'the text is JSON, and ' if is_json else ''}{describe(predicate)}"
            return f"in {which}, {text}; there {'must' if needs_file else 'need not'} be one"
        case folder.Succeeds(command, cwd, seconds):
            where = "" if cwd == "." else f" in {cwd}"
            outcome = f"exits with 0 within {seconds:g} s" if seconds else "exits with 0"
            return f"`{command}` {outcome} when it is run{where} on a copy of the trial's files"
    name, negated = statement
    skill = "the suite's skill" if name == folder.OWN_SKILL else f"the skill {name}"
    return f"the model {'never loads' if negated else 'chooses to load'} {skill}"
