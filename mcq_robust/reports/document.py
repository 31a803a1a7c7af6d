"""A report apart from its medium. Each analysis gives a Section, which the terminal, HTML, Markdown and LaTeX share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

ABSENT = "–"


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    """How many columns on the left hold words; the others hold figures."""
    terminal: tuple[int, ...] = ()
    """The columns that the terminal shows, if any. There the first column becomes a heading over its rows."""
    note: str = ""
    opens: bool = False
    """Whether it stands above all else in the report."""


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    size: tuple[float, float]
    draw: "Callable[[Canvas], None]"


@dataclass(frozen=True)
class Section:
    sentences: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    """Lines of Python to copy, which are never wrapped."""


@dataclass(frozen=True)
class Outline:
    """What a job that measures no model gives."""

    value: object
    """As `--json` prints it."""
    section: Section
    notes: Sequence[str] = ()
    path: Path | None = None
