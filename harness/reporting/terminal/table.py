"""The table of cases by models, with each model's totals."""

from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from harness.core.results import Summary
from harness.core.text import join_names, plural
from harness.reporting import wording
from harness.reporting.terminal.page import COLOURS, MARKS, Page, one_line, styled
from harness.results import phrases
from harness.results.rates import Tally
from harness.results.summary import not_passing

_MOST_ROWS = 30
_GAP = 2
# Case names get this much room before the columns are squeezed.
_NAME_ROOM = 20

Counts = dict[str, dict[str, Tally]]


class _Column(NamedTuple):
    title: list[str]
    cells: list[Text]
    totals: list[str]

    def width(self, is_squeezed: bool) -> int:
        totals = self.totals
        if is_squeezed:
            totals = [part for total in totals for part in _halves(total)]
        return max(map(cell_len, [*self.title, *totals, *(cell.plain for cell in self.cells)]))


def add_table(page: Page, summary: Summary, counts: Counts) -> None:
    """Add the roomiest layout that fits the terminal's width."""
    names, folded = _rows(summary)
    titles = [_row_title(summary, name) for name in names]
    figures = wording.model_figures(summary)
    longest = max(map(cell_len, ["Case", *titles, *figures]))
    for is_squeezed, is_short in ((False, False), (True, False), (True, True)):
        columns = [
            _Column(
                _title_lines(phrases.model_names(summary, label), is_squeezed),
                [_cell(summary, counts, label, name, is_short) for name in names],
                [values[index] for values in figures.values()],
            )
            for index, label in enumerate(summary.models)
        ]
        widths = [column.width(is_squeezed) for column in columns]
        room = page.width - sum(widths) - _GAP * len(widths)
        if room >= min(longest, _NAME_ROOM if is_squeezed else 2 * _NAME_ROOM):
            _add_grid(page, titles, folded, list(figures), columns, [min(room, longest), *widths])
            page.gap()
            if is_short:
                _explain_short_cells(page, summary)
            _add_legend(page, summary)
            return
    _add_narrow(page, summary, columns, titles, folded)


def _rows(summary: Summary) -> tuple[list[str], str]:
    """The cases to show, and a line for the others."""
    if len(summary.eval_names) <= _MOST_ROWS:
        return summary.eval_names, ""
    troubled = not_passing(summary)
    passed = len({name for cases in summary.models.values() for name in cases}) - len(troubled)
    shown = troubled[:_MOST_ROWS]
    others = [
        (len(troubled) - len(shown), "more case", "that did not pass"),
        (passed, "case", "that passed"),
        (len(summary.eval_names) - len(troubled) - passed, "case", "not run"),
    ]
    parts = [f"{plural(count, noun)} {what}" for count, noun, what in others if count]
    return shown, f"… {join_names(parts)}"


def _row_title(summary: Summary, name: str) -> str:
    threshold = summary.cases[name].threshold if name in summary.cases else 1
    needs = f" (≥{phrases.percent(threshold)})" if threshold < 1 else ""
    return one_line(wording.case_title(summary, name)) + needs


def _title_lines(title: str, is_squeezed: bool) -> list[str]:
    title = one_line(title)
    if not is_squeezed:
        return [title]
    return title.replace(":", ":\n", 1).replace("@", "\n@").replace(" (", "\n(").split("\n")


def _halves(figure: str) -> list[str]:
    return figure.replace(" (", "\n(").split("\n")


def _cell(summary: Summary, counts: Counts, label: str, name: str, is_short: bool) -> Text:
    if name not in summary.models[label]:
        return Text("–" if is_short else "– not run", "dim")
    status, tally = summary.models[label][name].status, counts[label][name]
    if tally.graded + tally.errors == 1:
        words = "" if is_short else str(status)
    elif is_short:
        flag = "!" if tally.errors and status != "error" else ""
        words = f"{tally.passed}/{tally.graded}{flag}"
    elif tally.errors:
        words = wording.rate(tally) if tally.graded else plural(tally.errors, "error")
    else:
        words = f"{status} {wording.rate(tally)}"
    return styled((f"{MARKS[status]} {words}".rstrip(), COLOURS[status]))


def _add_row(page: Page, cells: list[Text], widths: list[int]) -> None:
    for cell, width in zip(cells, widths, strict=True):
        cell.truncate(width, overflow="ellipsis", pad=True)
    page.add(Text(" " * _GAP).join(cells))


def _add_grid(
    page: Page,
    titles: list[str],
    folded: str,
    figure_names: list[str],
    columns: list[_Column],
    widths: list[int],
) -> None:
    def add_tall_row(cells: list[list[str]], style: str = "") -> None:
        for line in range(max(map(len, cells))):
            texts = [styled(("".join(cell[line : line + 1]), style)) for cell in cells]
            _add_row(page, texts, widths)

    rule = "─" * (sum(widths) + _GAP * len(columns))
    add_tall_row([["Case"], *(column.title for column in columns)], "bold")
    page.add(styled((rule, "dim")))
    for row, title in enumerate(titles):
        _add_row(page, [Text(title), *(column.cells[row] for column in columns)], widths)
    if folded:
        page.say((folded, "dim"))
    if figure_names:
        page.add(styled((rule, "dim")))
    for row, name in enumerate(figure_names):
        figures = zip((column.totals[row] for column in columns), widths[1:], strict=True)
        cells = [[one] if cell_len(one) <= width else _halves(one) for one, width in figures]
        add_tall_row([[name], *cells], "" if row else "bold")


def _explain_short_cells(page: Page, summary: Summary) -> None:
    if any(totals.errors for totals in summary.totals.values()):
        page.say(("! marks errors", "dim"))


def _add_legend(page: Page, summary: Summary) -> None:
    scripted = [label for label, info in summary.columns.items() if info.scripted]
    for label, info in summary.columns.items():
        if not info.scripted and (detail := wording.column_detail(label, info)):
            page.say((f"{label} is {detail}", "dim"))
    if scripted:
        page.say((f"Scripted, with no model called: {join_names(scripted)}", "yellow"))


def _add_narrow(
    page: Page, summary: Summary, short: list[_Column], titles: list[str], folded: str
) -> None:
    """Letters head the columns, and each model's name and totals follow the table."""
    labels, figures = list(summary.models), wording.model_figures(summary)
    keys = [chr(ord("A") + index % 26) * (index // 26 + 1) for index in range(len(labels))]
    columns = [_Column([key], column.cells, []) for key, column in zip(keys, short, strict=True)]
    longest = max(map(cell_len, ["Case", *titles]))
    width = max(column.width(is_squeezed=True) for column in columns)
    abreast = max(1, (page.width - min(longest, 12)) // (width + _GAP))
    for start in range(0, len(columns), abreast):
        band = columns[start : start + abreast]
        room = min(longest, page.width - len(band) * (width + _GAP))
        _add_grid(page, titles, folded, [], band, [room, *[width] * len(band)])
        page.gap()
    _explain_short_cells(page, summary)
    name_width = max(map(len, figures))
    for index, (key, label) in enumerate(zip(keys, labels, strict=True)):
        info = summary.columns.get(label)
        page.gap()
        page.say((one_line(phrases.column_title(label, info)), "bold"), lead=(f"{key} ", "bold"))
        if detail := wording.column_detail(label, info):
            page.say((detail, "dim"), indent=2)
        for name, values in figures.items():
            page.say(values[index], indent=2, lead=name.ljust(name_width + _GAP))
