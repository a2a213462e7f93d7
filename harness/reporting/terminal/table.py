"""The table of cases by models, with each model's totals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rich.cells import cell_len
from rich.text import Text

from harness.analysis.rates import Tally
from harness.core.results import Summary, Totals
from harness.core.text import plural
from harness.reporting import wording
from harness.reporting.terminal.page import COLOURS, MARKS, Page, one_line, styled

MOST_ROWS = 30
_GAP = 2
# Case names get this much room before the columns are squeezed.
_NAME_ROOM = 20
_WORST_FIRST = {"fail": 0, "flaky": 1, "error": 2, "pass": 3}

Counts = dict[str, dict[str, Tally]]


@dataclass(frozen=True)
class _Column:
    title: list[str]
    cells: list[Text]
    totals: list[str]

    def width(self, is_squeezed: bool) -> int:
        totals = self.totals
        if is_squeezed:
            totals = [part for total in totals for part in _halves(total)]
        return max(map(cell_len, [*self.title, *totals, *(cell.plain for cell in self.cells)]))


def worst_first(summary: Summary) -> list[str]:
    """The cases, those that went worst first."""

    def rank(name: str) -> list[int]:
        statuses = [cases[name].status for cases in summary.models.values() if name in cases]
        return sorted(_WORST_FIRST[status] for status in statuses) or [len(_WORST_FIRST)]

    return sorted(summary.eval_names, key=rank)


def add_table(page: Page, summary: Summary, counts: Counts) -> None:
    names, folded = _rows(summary)
    titles = [_row_title(summary, name) for name in names]
    figures = _figures(summary)
    longest = max(map(cell_len, ["Case", *titles, *figures]))
    for is_squeezed in (False, True):
        columns = [
            _Column(
                _title_lines(wording.column_title(label, summary.columns.get(label)), is_squeezed),
                [_cell(summary, counts, label, name) for name in names],
                [values[index] for values in figures.values()],
            )
            for index, label in enumerate(summary.models)
        ]
        widths = [column.width(is_squeezed) for column in columns]
        room = page.width - sum(widths) - _GAP * len(widths)
        if room >= (min(longest, _NAME_ROOM) if is_squeezed else min(longest, 2 * _NAME_ROOM)):
            _add_grid(page, titles, folded, list(figures), columns, [min(room, longest), *widths])
            _add_legend(page, summary)
            return
    _add_narrow(page, summary, counts, names, folded, figures)


def _rows(summary: Summary) -> tuple[list[str], str]:
    """The cases to show, and a line for the others."""
    if len(summary.eval_names) <= MOST_ROWS:
        return summary.eval_names, ""
    results = [pair for cases in summary.models.values() for pair in cases.items()]
    troubled = {name for name, case in results if case.status != "pass"}
    passed = len({name for name, _ in results} - troubled)
    shown = [name for name in worst_first(summary) if name in troubled][:MOST_ROWS]
    others = [
        (len(troubled) - len(shown), "more case", "that did not pass"),
        (passed, "case", "that passed"),
        (len(summary.eval_names) - len(troubled) - passed, "case", "not run"),
    ]
    parts = [f"{plural(count, noun)} {what}" for count, noun, what in others if count]
    return shown, f"… {wording.listed(parts)}"


def _row_title(summary: Summary, name: str) -> str:
    threshold = summary.cases[name].threshold if name in summary.cases else 1
    needs = f" (≥{wording.percent(threshold)})" if threshold < 1 else ""
    return one_line(wording.case_title(summary, name)) + needs


def _title_lines(title: str, is_squeezed: bool) -> list[str]:
    title = one_line(title)
    if not is_squeezed:
        return [title]
    return title.replace(":", ":\n", 1).replace("@", "\n@").replace(" (", "\n(").split("\n")


def _halves(figure: str) -> list[str]:
    return figure.replace(" (", "\n(").split("\n")


def _cell(summary: Summary, counts: Counts, label: str, name: str, is_short: bool = False) -> Text:
    if name not in summary.models[label]:
        return Text("–" if is_short else "– not run", "dim")
    status, tally = summary.models[label][name].status, counts[label][name]
    if tally.graded + tally.errors == 1:
        words = "" if is_short else str(status)
    elif is_short:
        words = f"{tally.passed}/{tally.graded}" + (
            "!" if tally.errors and status != "error" else ""
        )
    elif tally.errors:
        words = wording.rate(tally) if tally.graded else plural(tally.errors, "error")
    else:
        words = f"{status} {wording.rate(tally)}"
    return styled((f"{MARKS[status]} {words}".rstrip(), COLOURS[status]))


def _figures(summary: Summary) -> dict[str, list[str]]:
    """Each row of totals that some model has a figure for."""
    columns = [summary.totals[label] for label in summary.models]
    rows = {name: list(map(figure, columns)) for name, figure in _figure_kinds(summary, columns)}
    return {
        name: values
        for name, values in rows.items()
        if name.startswith("pass") or set(values) != {wording.UNKNOWN}
    }


def _figure_kinds(
    summary: Summary, columns: list[Totals]
) -> Iterator[tuple[str, Callable[[Totals], str]]]:
    yield "Passed", wording.rate
    yield "Pass rate", lambda totals: wording.percent(totals.pass_rate)
    yield "95% interval", lambda totals: wording.interval(totals.interval)
    ks = list(dict.fromkeys(k for totals in columns for k in totals.pass_at_k))
    # Alone, pass@1 only repeats the pass rate, unless cases have unequal numbers of samples.
    if ks == ["1"] and all(_is_even(totals) for totals in columns):
        ks = []
    for k in ks:
        yield f"pass@{k}", _at(k, lambda totals: totals.pass_at_k)
    for k in ks if len(ks) > 1 else ():
        yield f"pass^{k}", _at(k, lambda totals: totals.pass_hat_k)
    if any(totals.invalid_calls for totals in columns):
        yield "Invalid calls", lambda totals: f"{totals.invalid_calls:,}"
    yield "Tokens in", lambda t: wording.tokens(t.usage.all_input_tokens if t.usage else None)
    yield "Tokens out", lambda t: wording.tokens(t.usage.output_tokens if t.usage else None)
    if not summary.columns or not all(info.scripted for info in summary.columns.values()):
        yield "Median time", lambda totals: wording.duration(totals.median_seconds)
    yield "Cost", lambda totals: wording.money(totals.cost_usd)


def _is_even(totals: Totals) -> bool:
    return wording.percent(totals.pass_at_k.get("1")) == wording.percent(totals.pass_rate)


def _at(k: str, rates: Callable[[Totals], dict[str, float | None]]) -> Callable[[Totals], str]:
    return lambda totals: wording.percent(rates(totals).get(k))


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


def _add_legend(page: Page, summary: Summary) -> None:
    page.gap()
    scripted = [label for label, info in summary.columns.items() if info.scripted]
    for label, info in summary.columns.items():
        if not info.scripted and (detail := wording.column_detail(label, info)):
            page.say((f"{label} is {detail}", "dim"))
    if scripted:
        page.say((f"Scripted, with no model called: {wording.listed(scripted)}", "yellow"))


def _add_narrow(
    page: Page,
    summary: Summary,
    counts: Counts,
    names: list[str],
    folded: str,
    figures: dict[str, list[str]],
) -> None:
    """Letters head the columns, and each model's name and totals follow the table."""
    labels = list(summary.models)
    keys = [chr(ord("A") + index % 26) * (index // 26 + 1) for index in range(len(labels))]
    columns = [
        _Column([key], [_cell(summary, counts, label, name, is_short=True) for name in names], [])
        for key, label in zip(keys, labels, strict=True)
    ]
    titles = [_row_title(summary, name) for name in names]
    longest = max(map(cell_len, ["Case", *titles]))
    width = max(column.width(is_squeezed=True) for column in columns)
    abreast = max(1, (page.width - min(longest, 12)) // (width + _GAP))
    for start in range(0, len(columns), abreast):
        band = columns[start : start + abreast]
        room = min(longest, page.width - len(band) * (width + _GAP))
        _add_grid(page, titles, folded, [], band, [room, *[width] * len(band)])
        page.gap()
    if any(totals.errors for totals in summary.totals.values()):
        page.say(("! marks errors", "dim"))
    name_width = max(map(len, figures))
    for index, (key, label) in enumerate(zip(keys, labels, strict=True)):
        info = summary.columns.get(label)
        page.gap()
        page.say((one_line(wording.column_title(label, info)), "bold"), lead=(f"{key} ", "bold"))
        if detail := wording.column_detail(label, info):
            page.say((detail, "dim"), indent=2)
        for name, values in figures.items():
            page.say(values[index], indent=2, lead=name.ljust(name_width + _GAP))
