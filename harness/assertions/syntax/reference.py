"""The table of forms, as help text and as the tables of docs/assertions.md."""

from textwrap import wrap
from typing import NamedTuple

from harness.assertions.syntax.forms import CONDITIONS, SECTIONS, SENTENCES, VARIANTS, VERBATIM

_LEGEND = (
    "T, A and B are tools. f and g are paths into a call's parameters: a.b, items.0.sku, "
    'items.*.sku. V and W are values: mem-001, 12, true, "any text", [1, 2]. In a negative '
    "check, quote all text that is not one token with a digit in it. A time is ISO 8601 or, "
    "where the suite sets `now`, relative (now, Friday, tomorrow at 9am)."
)


class Row(NamedTuple):
    """One line of the reference."""

    section: str
    shapes: tuple[str, ...]
    meaning: str
    cues: str


def rows() -> list[Row]:
    """Every form that people are meant to write, by section."""
    found = [Row(f.section, f.shapes, f.meaning, f.cues) for f in SENTENCES]
    # The parser needs the plainest forms last; readers want them first.
    for form in sorted(
        CONDITIONS, key=lambda form: not form.template.startswith(("is {v", "equals"))
    ):
        shapes = tuple(f"T f {shape}" for shape in form.shapes)
        found.append(Row(form.section, shapes, form.meaning, form.cues))
    found += [Row(*variant) for variant in VARIANTS]
    found += [Row(f.section, f.shapes, f.meaning, f.cues) for f in VERBATIM]
    return sorted((row for row in found if row.shapes), key=lambda row: SECTIONS.index(row.section))


def forms_help() -> str:
    """What `check --forms` prints."""
    lines = wrap(_LEGEND, 80, break_on_hyphens=False)
    for section in SECTIONS:
        lines += ["", section]
        for row in rows():
            if row.section == section:
                together = "  |  ".join(row.shapes)
                lines += [f"  {one}" for one in ([together] if len(together) < 78 else row.shapes)]
                lines += wrap(row.meaning, 80, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return "\n".join(lines)


def forms_markdown() -> str:
    """The tables of docs/assertions.md."""
    lines = []
    for section in SECTIONS:
        lines += [f"### {section}", "", "| Sentence | Passes when |", "|---|---|"]
        for row in rows():
            if row.section == section:
                shapes = "<br>".join(f"`{shape}`" for shape in row.shapes)
                lines.append(f"| {shapes} | {row.meaning} |")
        lines.append("")
    return "\n".join(lines)
