"""The report in 80 columns. All text goes in as Text, so that none of it is read as markup."""

import itertools
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from mcq_robust.core.text import printable
from mcq_robust.reports.document import ABSENT, Section, Table

WIDTH = 80
_COLOURS = {
    "collapse": "bold red",
    "lean": "yellow",
    "biased": "yellow",
    "tracking": "green",
    "FAIL": "bold red",
    "PASS": "bold green",
}


def show(sections: Sequence[Section], console: Console) -> None:
    console.width = min(console.width, WIDTH)
    for table in (table for section in sections for table in section.tables if table.terminal):
        for heading, rows in itertools.groupby(table.rows, key=lambda row: row[0]):
            console.print(Text(printable(f"{table.title}: {heading}"), style="bold"))
            console.print(_grid(table, list(rows)))
            console.print()
    # The finding comes last, where the eye rests when the command ends.
    for sentence in (sentence for section in reversed(sections) for sentence in section.sentences):
        text = Text(printable(sentence))
        text.stylize(_COLOURS.get(sentence[:4], ""), 0, 4)
        console.print(text)
        console.print()
    for code in (code for section in sections for code in section.code):
        console.print(Text(printable(code) + "\n"), soft_wrap=True)


def _grid(table: Table, rows: list[list[str]]) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0, header_style="")
    shown = [
        index for index in table.terminal if index >= table.text_columns or any(row[index] != ABSENT for row in rows)
    ]
    for index in shown:
        is_text = index < table.text_columns or table.columns[index] == "Verdict"
        widest = max(len(row[index]) for row in rows)
        can_wrap = index < table.text_columns or widest > 28
        grid.add_column(
            Text(table.columns[index]), justify="left" if is_text else "right", no_wrap=not can_wrap, overflow="fold"
        )
    for row in rows:
        grid.add_row(*(Text(printable(row[index]), style=_COLOURS.get(row[index], "")) for index in shown))
    return grid
