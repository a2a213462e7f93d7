"""The paths of files and folders in a sentence."""

import posixpath
from collections.abc import Sequence

from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.syntax.english import word_set
from harness.assertions.syntax.nodes import AnyOf, Assertion, together
from harness.core.folder import SKILL_DIR, WORK_DIR
from harness.core.lazy_regex import lazy_regex
from harness.mocking.folder.tree import HOME

_PATH_LIKE = lazy_regex(r"[^\s:]*(?:[/*][^\s:]*|\.[A-Za-z]\w*)|[A-Z]\w*file|README|LICENSE")
# Not log, env, net, test or the like: `console.log` and `process.env` are code.
_EXTENSIONS = word_set(
    "md mdx txt rst tex bib json jsonl yaml yml toml ini cfg conf xml csv tsv ics srt vtt sql "
    "html css scss svg png jpg jpeg gif webp mp3 mp4 wav pdf docx xlsx pptx zip ipynb parquet "
    "py sh js mjs cjs jsx ts tsx vue rb pl go rs java kt swift cpp cs php tf proto avsc gradle"
)
_LIBRARY = lazy_regex(r"(?!App\.)(?:[A-Z]\w*|node|next|vue|three|d3|chart|p5|reveal)\.js")
_STAND_IN = lazy_regex(r"YYYY|NNN|XX|\.\.\.|(?<![A-Za-z])(?:N|NN|X)(?![A-Za-z])")
_PLAIN_PATH = lazy_regex(r"[\w./@*\[\]-]+")


def paths(cursor: Cursor, at: int, *, is_named: bool = False) -> Parses[str]:
    """After `file` or `folder`, anything in quotes is a path. Otherwise it must look like one."""
    token, end = cursor.tokens[at], at + 1
    if token.kind not in ("word", "quoted", "backticks"):
        return
    path = token.content
    # The cursor takes `state.json` for a subject and its field.
    if end < cursor.end and cursor.sentence[token.end : cursor.tokens[end].start] == ".":
        path, end = f"{path}.{cursor.tokens[end].content}", end + 1
    is_folder_name = cursor.words[at - 1] in ("folder", "directory")
    if _PATH_LIKE.fullmatch(path) or (
        is_named and path and (token.kind != "word" or is_folder_name)
    ):
        path = path.replace("{SKILL_DIR}", SKILL_DIR).replace("{OUTPUTS_DIR}", WORK_DIR)
        path = HOME + path[1:] if path.startswith("~/") else path
        yield posixpath.normpath(path), end


def is_file_name(path: str) -> bool:
    """Whether it is one by its looks alone, and has no part that stands for something else."""
    is_known_kind = posixpath.splitext(path)[1][1:] in _EXTENSIONS
    is_library = _LIBRARY.fullmatch(path)
    return (
        is_known_kind
        and not (is_library or _STAND_IN.search(path))
        and bool(_PLAIN_PATH.fullmatch(path))
    )


def of_each(parts: Sequence[Assertion | None], joiner: str, negated: bool) -> Assertion | None:
    """A statement about each of a series, as one. None if one is lacking, or the joiner unclear."""
    found = [part for part in parts if part]
    if len(found) < len(parts) or joiner == "," or (joiner == "nor" and not negated):
        return None
    # Of the two readings of "never runs A and B", the stricter is "neither".
    return AnyOf(tuple(found)) if joiner == "or" and not negated else together(found)
