"""Holds a long table of results compactly, so that what many rows share is stored and parsed only once."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from mcq_robust.core.text import normalized
from mcq_robust.readers.formats.row import Row

_MAX_UNKNOWN_VALUE_LENGTH = 200
_ROWS_PER_BATCH = 256
"""A column is read faster than its rows one by one, and a batch of this size stays in the processor's cache."""


@dataclass
class CompactLog:
    """A log by columns. Rows that are equal in the model, the positions and the condition share one pattern."""

    patterns: list[Row] = field(default_factory=list)
    """The first row of each pattern, with only the pattern's fields."""
    pattern_indexes: list[int] = field(default_factory=list)
    """For each row, the index of its pattern. The lists below also have one entry a row."""
    items: list[str] = field(default_factory=list)
    orders: list[str] = field(default_factory=list)
    unknown_columns: dict[str, list[str]] = field(default_factory=dict)
    """They are kept only if no known column names the model."""


def compact_rows(rows: Iterable[Row], pattern_fields: Sequence[str], known_fields: Container[str]) -> CompactLog:
    """Read a log's rows into columns, storing each distinct combination of `pattern_fields` (a pattern) only once.

    If no column names the model, the columns outside `known_fields` are kept too, since one of them may do so.
    """
    log = CompactLog()
    subjects: list[str] = []
    indexes_by_names: dict[tuple[str, ...], dict[tuple[object, ...], int]] = defaultdict(dict)
    # With this cache, equal texts are normalized once and share one string.
    normalize = functools.cache(normalized)
    for batch in _batch_by_header(rows):
        header = batch[0].values.keys()
        if not log.pattern_indexes and "model" not in header:
            log.unknown_columns = {name: [] for name in header if name not in known_fields}
        names = tuple(name for name in pattern_fields if name in header)
        _add_patterns(log, batch, names, indexes_by_names[names])
        log.items += _read_texts(batch, "item", normalize)
        log.orders += _read_texts(batch, "order", normalize)
        subjects += ["" if subject is None else normalize(str(subject)) for subject in _read_column(batch, "subject")]
        for name, column in log.unknown_columns.items():
            column += [normalize(str(value)[:_MAX_UNKNOWN_VALUE_LENGTH]) for value in _read_column(batch, name)]
    log.items = _qualify_item_ids(log.items, subjects)
    return log


def _batch_by_header(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Yield the rows in order, in batches whose rows have the same fields. The records of a JSON file can differ."""
    for _, same_fields in itertools.groupby(rows, key=lambda row: tuple(row.values)):
        while batch := list(itertools.islice(same_fields, _ROWS_PER_BATCH)):
            yield batch


def _read_column(batch: Sequence[Row], name: str) -> list[Any]:
    """Return each row's value of a field, which is None if the batch lacks the field."""
    if name not in batch[0].values:
        return [None] * len(batch)
    return [row.values[name] for row in batch]


def _read_texts(batch: Sequence[Row], name: str, normalize: Callable[[str], str]) -> list[str]:
    """Return each row's field as `Row.text` does, but with `normalize` for the values that are texts already."""
    if name not in batch[0].values:
        return [""] * len(batch)
    values = zip(batch, _read_column(batch, name), strict=True)
    return [normalize(value) if type(value) is str else row.text(name) for row, value in values]


def _add_patterns(
    log: CompactLog, batch: Sequence[Row], names: Sequence[str], index_by_pattern: dict[tuple[object, ...], int]
) -> None:
    """Add each row's pattern index to the log, with the patterns that are new. `names` are the patterns' fields."""
    columns = [_read_column(batch, name) for name in names]
    patterns = zip(*columns, strict=True) if columns else [()] * len(batch)
    for row, pattern in zip(batch, patterns, strict=True):
        new_index = len(log.patterns)
        try:
            index = index_by_pattern.setdefault(pattern, new_index)
        except TypeError:  # A value is a list or an object. Reading the pattern will report it.
            index = new_index
        if index == new_index:
            log.patterns.append(row.with_values(dict(zip(names, pattern, strict=True))))
        log.pattern_indexes.append(index)


def _qualify_item_ids(items: list[str], subjects: Sequence[str]) -> list[str]:
    """Return the item ids as "subject/id" if they start again in each subject, and otherwise as they are."""
    if not any(subjects) or len(set(items)) == len(set(zip(subjects, items, strict=True))):
        return items
    return [f"{subject}/{item}" if item else "" for subject, item in zip(subjects, items, strict=True)]
