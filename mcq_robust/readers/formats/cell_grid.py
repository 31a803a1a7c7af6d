"""Turns a grid of cells, from a CSV file or a sheet, into rows: finds the header, and skips titles and totals."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mcq_robust.core.errors import InputError, log
from mcq_robust.core.text import shortened
from mcq_robust.readers.columns import Columns
from mcq_robust.readers.formats.row import Row

MAX_TITLE_ROWS = 30
"""The header must be among this many first rows."""
_FORMULA_ESCAPE = re.compile(r"^'(?='*[=+\-@\t\r])")
"""The apostrophe that keeps a spreadsheet from taking a cell for a formula."""
_BLANK_OR_CODE_FENCE = re.compile(r"\s*(?:```\w*\s*)?")
_WORDS_FOR_TOTAL = (
    "(?:grand |sub)?totals?|sum|average|mean|overall|합계|총계|평균|合计|总计|合計|suma|promedio|summe|gesamt"
)
_TOTAL = re.compile(rf"\W*(?:{_WORDS_FOR_TOTAL})\W*", re.IGNORECASE)

NumberedCells = tuple[int, Sequence[str]]
"""The number of a line or row, and its cells."""


class HeaderRow(NamedTuple):
    """A header that was found among a table's first rows."""

    sample_index: int
    names: list[str]
    """Its cells, with each known column under its field's name."""


class _GridStart(NamedTuple):
    """What the first rows of a grid turned out to be."""

    header_cells: list[str]
    """The header as it is written. It is empty if the names were guessed."""
    names: list[str]
    data_rows: Sequence[NumberedCells]


def find_header(sample: Sequence[NumberedCells], columns: Columns) -> HeaderRow | None:
    """Return the header among a table's first rows, or None.

    A title can pass for a header of one column, so the row with the most known columns wins.
    """
    candidates = []
    for index, (_, cells) in enumerate(sample):
        names = columns.rename(tuple(cells), "", strict=False)
        if columns.fits(names):
            candidates.append(HeaderRow(index, names))
    return max(candidates, key=lambda header: columns.count_known(header.names), default=None)


def grid_to_rows(
    file: str, unit: str, grid: Iterator[NumberedCells], columns: Columns, delimiter: str
) -> Iterator[Row]:
    """Yield the data rows of a grid, without blank rows, totals or repeats of the header.

    `delimiter` is the one by which the lines were split. It is empty for a workbook's sheet.
    """
    filled_rows = (line for line in grid if not _BLANK_OR_CODE_FENCE.fullmatch("".join(line[1])))
    sample = list(itertools.islice(filled_rows, MAX_TITLE_ROWS))
    if not sample:
        return
    header_cells, names, first_rows = _read_grid_start(file, unit, sample, columns)
    all_columns_are_named = len(names) > 1 and all(names)
    for number, cells in itertools.chain(first_rows, grid):
        text = "".join(cells)
        # This is the fast path, which nearly all rows take.
        is_complete = all_columns_are_named and len(cells) == len(names) and cells[0].strip()
        is_plain = "'" not in text and "`" not in text
        if is_complete and is_plain and cells != header_cells and not _TOTAL.fullmatch(cells[0]):
            yield Row(file, unit, number, dict(zip(names, cells)))  # noqa: B905 (the lengths are equal)
            continue
        if _BLANK_OR_CODE_FENCE.fullmatch(text):
            continue
        if delimiter and (error := _extra_cells_error(f"{file}, {unit} {number}", cells, len(names), delimiter)):
            yield Row(file, unit, number, {}, error=error)
        elif _is_row_of_totals(cells):
            log.warning(f"{file}, {unit} {number}: left out a row of totals.")
        elif list(cells) != header_cells:
            yield Row(file, unit, number, _name_cells(names, cells))


def _read_grid_start(file: str, unit: str, sample: Sequence[NumberedCells], columns: Columns) -> _GridStart:
    """Find or guess the column names from a grid's first rows, and tell which of those rows hold data."""
    if header := find_header(sample, columns):
        _, header_cells = sample[header.sample_index]
        names = columns.rename(tuple(header_cells), file)
        return _GridStart(list(header_cells), names, sample[header.sample_index + 1 :])

    guessed_names = columns.guess_header([cells for _, cells in sample])
    if not guessed_names:
        number, fullest_row = max(sample, key=lambda line: sum(map(bool, line[1])))
        raise columns.mismatch_error(f"{file}, {unit} {number}", fullest_row)
    _, first_row = sample[0]
    if len(guessed_names) == 1 and columns.is_heading(first_row[0]):
        log.warning(f"{file}: its first line, {first_row[0].strip()!r}, is read as the header.")
        return _GridStart([], guessed_names, sample[1:])
    return _GridStart([], guessed_names, sample)


def _extra_cells_error(place: str, cells: Sequence[str], width: int, delimiter: str) -> InputError | None:
    """Return the error for a row with text beyond the last column, where a delimiter in its text was not quoted."""
    if width == 1 and any(cells[1:]):
        return InputError(f"{place}: the text holds {delimiter!r}. Quote it, or use a .txt file.")
    if any(cell.strip() for cell in cells[width:]):
        first_extra = shortened(cells[width], 30)
        return InputError(
            f"{place}: {len(cells)} cells under {width} columns (at {first_extra!r}). "
            f"Put quotes around text that holds {delimiter!r}."
        )
    return None


def _is_row_of_totals(cells: Sequence[str]) -> bool:
    """Tell whether a row is a spreadsheet's summary: a word such as "Total", and then nothing but figures."""
    first, *others = [cell for cell in cells if cell.strip()]
    if len(cells) <= 1 or not _TOTAL.fullmatch(first):
        return False
    has_letters = re.search(r"[^\W\d]", "".join(others))
    return not has_letters


def _name_cells(names: Sequence[str], cells: Sequence[str]) -> dict[str, str]:
    """Map each named column to its cell. Missing cells are empty, and a spreadsheet's formula escape is removed."""
    values = {}
    for name, cell in itertools.zip_longest(names, cells, fillvalue=""):
        if cell.startswith("'"):
            cell = _FORMULA_ESCAPE.sub("", cell)
        if name:
            values[name] = cell
    return values
