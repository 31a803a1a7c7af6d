"""Lays out a table of any width in the terminal, without breaking a name or a number.

A table that is too wide first has its left column turned into headings. If it is still too wide, it is cut into
several, each of which repeats the columns that identify a row. If even those do not fit, each row becomes a list.
"""

import itertools
from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.table import Table as Grid
from rich.text import Text

from mcq_robust.core.text import printable
from mcq_robust.reports.document import ABSENT, Table
from mcq_robust.reports.terminal_screen import COLOURS, Screen

Rows = Sequence[Sequence[str]]

_GAP = 2
_WIDEST_UNWRAPPED = 32
"""A cell with more than this is prose, and may be wrapped between its words."""


def print_table(screen: Screen, table: Table) -> None:
    """Print a table's title, all of its columns, and its note."""
    if not table.rows:
        return
    columns = list(range(len(table.columns)))
    has_headings = len(columns) > 1 and table.text_columns > 1 and not _fits(screen, table, table.rows, columns)
    if has_headings:
        _print_under_headings(screen, table, columns[1:])
    else:
        screen.paragraph(table.title, style="bold")
        _print_rows(screen, table, table.rows, columns)
    screen.paragraph(table.note, style="dim")
    screen.gap()


def print_outline_table(screen: Screen, table: Table) -> None:
    """Print the columns of a table that are meant for the terminal, under the headings in its first column."""
    _print_under_headings(screen, table, list(table.terminal_columns))


def _print_under_headings(screen: Screen, table: Table, columns: list[int]) -> None:
    """Print the rows that share their first cell together, with that cell in their title."""
    for heading, group in itertools.groupby(table.rows, key=lambda row: row[0]):
        rows = list(group)
        filled = [index for index in columns if index >= table.text_columns or _is_filled(rows, index)]
        screen.paragraph(f"{table.title}: {heading}" if heading else table.title, style="bold")
        _print_rows(screen, table, rows, filled or columns)
        screen.gap()


def _is_filled(rows: Rows, column: int) -> bool:
    """Return whether any row has a value in this column."""
    return any(row[column] != ABSENT for row in rows)


def _print_rows(screen: Screen, table: Table, rows: Rows, columns: list[int]) -> None:
    """Print these columns as one grid, as several, or as a list for each row."""
    if _fits(screen, table, rows, columns):
        screen.add(_grid(screen, table, rows, columns))
        return
    keys = _identifying_columns(rows, columns)
    others = columns[len(keys) :]
    if not others or not all(_fits(screen, table, rows, [*keys, index]) for index in others):
        _print_as_lists(screen, table, rows, columns)
        return
    part = list(keys)
    for index in others:
        if not _fits(screen, table, rows, [*part, index]):
            screen.add(_grid(screen, table, rows, part))
            screen.gap()
            part = list(keys)
        part.append(index)
    screen.add(_grid(screen, table, rows, part))


def _identifying_columns(rows: Rows, columns: list[int]) -> list[int]:
    """Return the fewest columns from the left that tell the rows apart."""
    for count in range(1, len(columns)):
        keys = columns[:count]
        if len({tuple(row[index] for index in keys) for row in rows}) == len(rows):
            return keys
    return columns


def _print_as_lists(screen: Screen, table: Table, rows: Rows, columns: list[int]) -> None:
    """Print each row as a line for each of its cells."""
    for row in rows:
        for index in columns:
            screen.paragraph(f"{table.columns[index]}: {row[index]}", indent=2, hanging=2)
        screen.gap()


def _fits(screen: Screen, table: Table, rows: Rows, columns: list[int]) -> bool:
    """Return whether these columns fit side by side."""
    return sum(_least_width(table, rows, index) + _GAP for index in columns) - _GAP <= screen.width


def _least_width(table: Table, rows: Rows, column: int) -> int:
    """Return the width at which a column keeps its short cells on one line, and every word of its heading whole."""
    widths = [cell_len(word) for word in table.columns[column].split()]
    for row in rows:
        text = printable(row[column])
        widths.append(min(cell_len(text), _WIDEST_UNWRAPPED))
        widths += [cell_len(word) for word in text.split()]
    return max(widths, default=1) or 1


def _grid(screen: Screen, table: Table, rows: Rows, columns: list[int]) -> Grid:
    """Return the grid of columns that fit. Any room left goes to those that would be wrapped, from the left."""
    widths = {index: _least_width(table, rows, index) for index in columns}
    for texts in (rows, [table.columns]):
        for index in columns:
            room = screen.width + _GAP - sum(width + _GAP for width in widths.values())
            wanted = max(cell_len(printable(row[index])) for row in texts)
            widths[index] += max(0, min(room, wanted - widths[index]))

    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, _GAP - 1, 0, 0), pad_edge=False, header_style="")
    for index in columns:
        is_text = index < table.text_columns or any(row[index] in table.tones for row in rows)
        heading = Text(printable(table.columns[index]))
        grid.add_column(heading, justify="left" if is_text else "right", width=widths[index], overflow="fold")
    for row in rows:
        cells = []
        for index in columns:
            tone = table.tones.get(row[index])
            text = Text(printable(row[index]), style=COLOURS[tone] if tone else "")
            if any(column == index and table.rows[number] is row for number, column in table.bold):
                text.stylize("bold")
            cells.append(text)
        grid.add_row(*cells)
    return grid
