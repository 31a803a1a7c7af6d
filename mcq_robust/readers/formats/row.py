"""One row of a user's table, and the limits on what a field of it may hold."""

import json
import math
from contextlib import suppress
from typing import Any

from msgspec import Struct

from mcq_robust.core.errors import InputError
from mcq_robust.core.text import normalized
from mcq_robust.readers.problems import OverLimit

MAX_FIELD_LENGTH = 100_000
MAX_DEPTH = 20


class Row(Struct, frozen=True):
    """A row's values, and where it stands in its file."""

    file: str
    unit: str
    """What `number` counts, such as "line", "row" or "record"."""
    number: int
    values: dict[str, Any]
    """Known columns are under their field's name, and the others under their own."""
    error: InputError | None = None
    """Why the row could not be split into cells, if it could not. It then has no values."""

    @property
    def place(self) -> str:
        """The row's place for a message, such as "quiz.csv, line 3". Without a unit, it is only `file`."""
        return f"{self.file}, {self.unit} {self.number}" if self.unit else self.file

    @property
    def place_in_file(self) -> str:
        """The row's place without its file, such as "line 3"."""
        return f"{self.unit} {self.number}"

    def with_values(self, values: dict[str, Any]) -> "Row":
        """Return a row that stands in the same place, and has these values."""
        return Row(self.file, self.unit, self.number, values, self.error)

    def text(self, field: str) -> str:
        """Return a field as normalized text, which is empty if the field is missing. A list or object is refused."""
        value = self.values.get(field)
        if type(value) is str:  # Nearly every value is.
            return normalized(value)
        if isinstance(value, list | dict):
            raise InputError(f"{self.place}: `{field}` holds a list or an object, where text is expected.")
        return "" if value is None else normalized(str(value))

    def first_text(self, *fields: str) -> str:
        """Return the text of the first of these fields that is not empty, or else an empty text."""
        for field in fields:
            if text := self.text(field):
                return text
        return ""

    def required(self, field: str) -> str:
        """Return a field's text, and refuse the row if it is empty."""
        if text := self.text(field):
            return text
        raise InputError(f"{self.place}: `{field}` is empty. Fill it in, or remove the row.")


def check_field(row: Row, field: str, value: object, depth: int = 0, *, max_depth: int = MAX_DEPTH) -> None:
    """Refuse a value that holds too long a text at any depth, or is nested too deeply."""
    if isinstance(value, str) and len(value) > MAX_FIELD_LENGTH:
        raise OverLimit(f"{row.place}: `{field}` has more than {MAX_FIELD_LENGTH:,} characters, which is the limit.")
    if not isinstance(value, list | tuple | dict):
        return
    if depth == max_depth:
        raise OverLimit(f"{row.place}: `{field}` is nested more than {max_depth} deep, which is the limit.")
    parts = (*value.keys(), *value.values()) if isinstance(value, dict) else value
    for part in parts:
        check_field(row, field, part, depth + 1, max_depth=max_depth)


class NumberText(str):
    """A number as it was written, which `with_inner_numbers` can tell from a text that only looks like one."""


def with_inner_numbers(cell: Any, depth: int = 0) -> Any:
    """Return a cell in which each NumberText inside a list or object is a number. One that fills the cell is text."""
    if isinstance(cell, NumberText):
        with suppress(ValueError):  # It is infinite, or has more digits than Python converts.
            return json.loads(cell) if depth else str(cell)
        return str(cell)
    if depth <= MAX_DEPTH and isinstance(cell, list):
        return [with_inner_numbers(part, depth + 1) for part in cell]
    if depth <= MAX_DEPTH and isinstance(cell, dict):
        return {key: with_inner_numbers(part, depth + 1) for key, part in cell.items()}
    return cell


def to_plain_value(value: Any, depth: int = 0, *, marks_numbers: bool = False) -> Any:
    """Convert a value of a DataFrame or Parquet file to what the JSON reader gives for it.

    Numbers become their text (a NumberText if `marks_numbers`), NaN becomes None, and arrays become lists.
    """
    if hasattr(value, "tolist"):
        value = value.tolist()
    if depth <= MAX_DEPTH and isinstance(value, list | tuple):
        return [to_plain_value(part, depth + 1, marks_numbers=marks_numbers) for part in value]
    if depth <= MAX_DEPTH and isinstance(value, dict):
        return {str(key): to_plain_value(part, depth + 1, marks_numbers=marks_numbers) for key, part in value.items()}
    if isinstance(value, float) and math.isnan(value):
        return None
    if value is None or isinstance(value, str | bool | bytes | list | tuple | dict):
        return value
    if marks_numbers and isinstance(value, int | float):
        return NumberText(value)
    return str(value)
