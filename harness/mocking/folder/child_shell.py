"""Starting `bash` or `sh` from within the shell, so that its commands are logged too."""

import re
import shlex

from bashkit import BuiltinContext

from harness.mocking.folder.prelude import PRELUDE, with_buffered_loops
from harness.mocking.folder.shell_files import text_at


def child_shell(name: str, arguments: list[str], context: BuiltinContext) -> str:
    """`bash ARGUMENTS`, with the prelude before whatever it is to run."""
    count = 0
    while count < len(arguments) and arguments[count].startswith(("-", "+")):
        count += 2 if re.fullmatch(r"[-+]\w*o", arguments[count]) else 1
    options, words = arguments[:count], arguments[count:]
    letters = "".join(option[1:] for option in options if re.fullmatch(r"-\w+", option))
    text: str | None
    if "c" in letters and words:
        text, body, words = words[0], with_buffered_loops(words[0]), words[1:]
    elif words and "s" not in letters:
        text, body = text_at(words[0], context), 'source "$0"'
        words[0] = words[0] if "/" in words[0] else f"./{words[0]}"
        if text and (buffered := with_buffered_loops(text)) != text:
            body = re.sub(r"\$\{?BASH_SOURCE(\[0\])?\}?", "${0}", buffered)
    else:
        text, body, words = (
            "",
            f'__s=$(builtin command cat); eval "$({PRELUDE} "$__s")$__s"',
            [name, *words],
        )
    if text is None or "n" in letters or "--version" in options:
        return shlex.join(["builtin", "command", name, *arguments])
    kept = (re.sub("[cs]", "", word) if re.fullmatch(r"-\w+", word) else word for word in options)
    script = f'eval "$({PRELUDE} {shlex.quote(text)} </dev/null)"; {body}'
    options = [option for option in kept if option.strip("-")]
    return shlex.join(["builtin", "command", name, *options, "-c", script, *words])
