"""Which files a call read, and whether it may have told the model anything of what they say."""

import re
from posixpath import basename

from harness.assertions.syntax.english import word_set
from harness.core.trace import Effects, ToolCall, Trace

_SHOW_NO_TEXT = word_set("cd chmod cp du ls md5sum mkdir mv pwd rm sha256sum stat touch wc")
# These pass the text on as it is, so that it is in the answer unless it went elsewhere.
_PRINTERS = word_set("cat echo head printf tail tee")


def read_by(call: ToolCall) -> list[str]:
    """The files that it opened, less those that it only added to, as with `echo a >> b`."""
    if not (effects := call.effects):
        return []
    unseen = set(effects.wrote).intersection(effects.unshown)
    if not unseen or effects.real or any(map(_may_open_a_folder, effects.commands)):
        return effects.read
    words = " ".join(word for argv in effects.commands for word in argv)

    def is_appended(path: str) -> bool:
        name, line = basename(path), call.command_line
        appends = len(re.findall(rf">>\s*\S*{re.escape(name)}", line))
        return 0 < appends == line.count(name) and name not in words

    appended = set(filter(is_appended, unseen))
    return [path for path in effects.read if path not in appended]


def reads_in(trace: Trace) -> list[tuple[int, str]]:
    """Each file that was read, with the index of the call that read it."""
    return [(index, path) for index, call in enumerate(trace.calls) for path in read_by(call)]


def _may_open_a_folder(argv: list[str]) -> bool:
    is_recursive = any(re.match(r"-\w*[rRa]|--recursive", word) for word in argv[1:])
    return argv[0] in ("rg", "tar") or (argv[0] in ("cp", "diff", "grep", "zip") and is_recursive)


def copies_of(path: str, call: ToolCall) -> set[str]:
    """The files that it wrote, and that may be copies of one that it opened."""
    effects, name = call.effects, basename(path)
    copiers = {"cp", "mv", *(_PRINTERS if effects and path in effects.unshown else ())}
    if not (effects and any(argv[0] in copiers for argv in effects.commands)):
        return set()
    rests = " ".join(re.findall(rf"{re.escape(name)}[^;&\n]*", call.command_line))
    named = {name, *map(basename, re.findall(r"""[^\s>"']+""", rests))}
    return {one for one in effects.wrote if len(effects.wrote) == 1 or basename(one) in named}


def may_show(path: str, call: ToolCall) -> bool:
    """By the commands that name the file or a folder above it, or else by all those of the call."""
    if not (effects := call.effects) or (effects.unlogged and path not in effects.unshown):
        return True
    # A copy may be shown in its place.
    has_copy = len(effects.wrote) == 1 and path in effects.unshown
    names = {basename(path), *(map(basename, effects.wrote) if has_copy else ())}
    naming = [argv for argv in effects.commands if names & {*map(basename, argv[1:])}]
    folders = set(path.split("/")[1:-1])
    above = [
        argv
        for argv in effects.commands
        if folders & {basename(one.rstrip("/.")) for one in argv[1:]}
    ]
    programs = {argv[0] for argv in naming or above or effects.commands}
    programs |= _PRINTERS.intersection(effects.unlogged)
    is_diverted = path in effects.unshown and not _may_be_piped(path, call.command_line, effects)
    silent = _SHOW_NO_TEXT | (_PRINTERS if is_diverted else set())
    return not (programs and programs <= silent)


def _may_be_piped(path: str, line: str, effects: Effects) -> bool:
    """Whether a program may have been given its text, as in `cat a.json | jq .id`."""
    uses = re.findall(rf"{re.escape(basename(path))}([^|;\n]*?)(?:[|;\n]|&&|$)", line)
    if uses and all(re.search(r"(?<!2)>(?!&)", rest) for rest in uses):
        return False
    others = {argv[0] for argv in effects.commands} - _SHOW_NO_TEXT - _PRINTERS
    # One that the line does not have was run by a script.
    return any(
        name not in line or re.search(rf"[$<]\(|`|\|[^;&]*{re.escape(name)}", line)
        for name in others
    )
