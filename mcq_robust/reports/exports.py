"""Tables as CSV and Markdown. In both, users' and models' text stays text."""

import codecs
import itertools
import json
import re
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mcq_robust.core.text import one_line, printable
from mcq_robust.reports.document import Table

_ROWS_AT_ONCE = 25_000
_BYTES_AT_ONCE = 4_000_000
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NEEDS_QUOTES = re.compile('[,"\r\n]')
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def _csv_cell(value: object) -> object:
    """Return a value as a CSV cell holds it: a dict as JSON, a missing value as empty, and a formula as plain text."""
    if isinstance(value, dict):
        value = json.dumps(value, ensure_ascii=False) if value else ""
    if isinstance(value, str):
        # A spreadsheet would run this as a formula. The project's reader takes the apostrophe off again.
        if _FORMULA.match(value) and not _NUMBER.fullmatch(value):
            return f"'{value}"
        return value.replace("\x00", "\\x00")
    is_missing = value is None or value is pd.NA or value != value  # Only NaN and NaT differ from themselves.
    return "" if is_missing else value


def _quoted(value: object) -> str:
    """Return a value as the text of a CSV field, in quotation marks if it needs them."""
    if type(value) is str and value.isalnum():  # Most ids are, and a log has very many.
        return value
    text = str(_csv_cell(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _quoted_column(column: "pd.Series[Any]") -> list[str]:
    """Return each value of a column as a CSV field, or only one field if all the values are equal.

    For speed, each distinct value is converted only once.
    """
    # Mixed Python objects cannot be grouped by value: a dict has no hash, and 1 equals True.
    if column.dtype == object and pd.api.types.infer_dtype(column) not in ("string", "empty"):
        return list(map(_quoted, column))
    codes, values = pd.factorize(column)
    # A missing value has the code -1, which picks the empty text at the end.
    texts = [*map(_quoted, values.tolist()), ""]
    if (codes == codes[0]).all():  # Most columns describe the cell, and so rarely change.
        return [texts[codes[0]]]
    cells: list[str] = np.array(texts, dtype=object)[codes].tolist()
    return cells


def csv_pieces(frame: pd.DataFrame) -> Iterator[bytes]:
    """Yield a table as a CSV file in UTF-8, in pieces, so that the text of a large one is never all in memory.

    It starts with a byte-order mark if there is anything beyond ASCII, since Excel needs one to see UTF-8. That is
    known only after the last row, so a large table waits in a temporary file.
    """
    with tempfile.SpooledTemporaryFile(_BYTES_AT_ONCE) as body:
        is_ascii = True
        for text in _csv_texts(frame):
            is_ascii &= text.isascii()
            body.write(text.encode())
        if not is_ascii:
            yield codecs.BOM_UTF8
        body.seek(0)
        while piece := body.read(_BYTES_AT_ONCE):
            yield piece


def _csv_texts(frame: pd.DataFrame) -> Iterator[str]:
    """Yield a table's header as a line of CSV, and then its rows, many at a time."""
    yield ",".join(map(_quoted, frame.columns)) + "\r\n"
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        yield _csv_lines(frame[start : start + _ROWS_AT_ONCE])


def _csv_lines(rows: pd.DataFrame) -> str:
    """Return some rows as lines of CSV. Neighbouring columns that never change are joined once, for all the rows."""
    columns = [_quoted_column(column) for _, column in rows.items()]
    parts: list[list[str]] = []
    for is_constant, neighbours in itertools.groupby(columns, key=lambda fields: len(fields) == 1):
        if is_constant:
            parts.append([",".join(fields[0] for fields in neighbours)] * len(rows))
        else:
            parts += neighbours
    return "\r\n".join(map(",".join, zip(*parts, strict=True))) + "\r\n"


def markdown_text(text: str) -> str:
    """Return a text on one line, with a backslash before each sign that Markdown would take for markup."""
    return re.sub(r"[\\`*|<>&~$]|(?<!\w)_|_(?!\w)|\](?=[(\[:])|^#", r"\\\g<0>", printable(one_line(text)))


def code_block(code: str, language: str = "") -> str:
    """Return code between fences that are longer than any run of backticks in it."""
    longest_run = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}{language}\n{printable(code)}\n{fence}"


def markdown_table(table: Table) -> str:
    """Return a table as Markdown, with its words aligned to the left and its figures to the right."""
    rule = ["---" if index < table.text_columns else "---:" for index in range(len(table.columns))]
    header, *rows = ([markdown_text(cell) for cell in row] for row in (table.columns, *table.rows))
    for row_index, column in table.bold:
        rows[row_index][column] = f"**{rows[row_index][column]}**"
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
