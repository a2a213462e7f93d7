"""Whether a call that opened a file may have told the model anything of what it says."""

import re
from posixpath import basename

from harness.assertions.syntax.english import word_set
from harness.core.trace import Effects, ToolCall

_SHOW_NO_TEXT = word_set(
    "cd chmod cp du echo ls md5sum mkdir mv printf pwd rm sha256sum stat touch wc"
)
# These pass the text on as it is, so that it is in the answer unless it went elsewhere.
_PRINTERS = word_set("cat head tail tee")


def copies(call: ToolCall) -> bool:
    """Whether the files that it wrote may be copies of one that it opened."""
    if not (effects := call.effects):
        return False
    copiers = {"cp", "mv", *(_PRINTERS if effects.unshown else ())}
    return any(argv[0] in copiers for argv in effects.commands)


def may_show(path: str, call: ToolCall) -> bool:
    """By the commands that name the file or a folder above it, or else by all those of the call."""
    if not (effects := call.effects) or (effects.unlogged and path not in effects.unshown):
        return True
    # A copy may be shown in its place.
    names = {basename(path), *(map(basename, effects.wrote) if len(effects.wrote) == 1 else ())}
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
    silent = _SHOW_NO_TEXT | _PRINTERS if is_diverted else _SHOW_NO_TEXT
    return not (programs and programs <= silent)


def _may_be_piped(path: str, line: str, effects: Effects) -> bool:
    """Whether a program may have been given its text, as in `cat a.json | jq .id`."""
    if {argv[0] for argv in effects.commands} <= _SHOW_NO_TEXT | _PRINTERS:
        return False
    uses = re.findall(rf"{re.escape(basename(path))}([^|;\n]*?)(?:[|;\n]|&&|$)", line)
    return not (uses and all(re.search(r"(?<!2)>(?!&)", rest) for rest in uses))
