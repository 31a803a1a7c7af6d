"""A report apart from its medium. Each analysis gives a Section, which the terminal, HTML, Markdown and LaTeX share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

ABSENT = "–"

Tone = Literal["bad", "warning", "unknown", "good"]
"""Whether a result is a problem, a warning, not yet decided, or fine. They are listed worst first."""
MARKS: dict[Tone, str] = {"bad": "✗", "warning": "!", "unknown": "?", "good": "✓"}
"""The mark that goes with each tone's colour, for readers who cannot see the colour."""


@dataclass(frozen=True)
class Table:
    """Rows of text, already formatted."""

    name: str
    """The name of its files and of its anchor. A table without one is for the terminal alone."""
    title: str
    columns: list[str]
    """Each is a term of the glossary, apart from those in `columns_named_by_data`."""
    rows: list[list[str]]
    text_columns: int = 1
    """How many columns on the left hold words. The others hold figures."""
    terminal_columns: tuple[int, ...] = ()
    """In an `Outline`, the columns that the terminal shows, under the first as a heading. A report shows them all."""
    note: str = ""
    is_main: bool = False
    """Whether it is the section's main table, which is never folded."""
    columns_named_by_data: tuple[int, ...] = ()
    """The columns whose headings come from the data, such as "N=4" or a model's name."""
    tones: dict[str, Tone] = field(default_factory=dict)
    """The tone of each text that is a verdict, wherever it fills a cell."""
    bold: frozenset[tuple[int, int]] = frozenset()
    """The row and column of each cell to stress, such as the best of a column."""


@dataclass(frozen=True)
class Figure:
    """A figure that is drawn only when a medium needs it."""

    name: str
    caption: str
    size: tuple[float, float]
    """Its width and height in inches."""
    draw: "Callable[[Canvas], None]"
    is_main: bool = False
    """Whether it is the section's main figure, which stands with its cards."""


@dataclass(frozen=True)
class Fact:
    """A labelled value, beside what it should be compared with."""

    label: str
    value: str
    reference: str = ""
    """Such as "chance is 1%" or "the limit is 25%"."""


@dataclass(frozen=True)
class NextStep:
    """Something to do about a finding."""

    purpose: str
    """A whole sentence that says what the step is for."""
    command: str = ""
    """What to paste, if anything. It is never wrapped or shortened."""


@dataclass(frozen=True)
class Card:
    """The answer for one model, which must be clear with nothing else read."""

    model: str
    """The model's label. In a comparison, it is the second model's."""
    tone: Tone
    verdict: str
    """A few plain words, which are a term of the glossary."""
    summary: str
    """One or two whole sentences that say what the verdict means for this model."""
    facts: list[Fact] = field(default_factory=list)
    """The evidence, the most telling first. A short report may show only the first few."""
    doubts: list[str] = field(default_factory=list)
    """Whole sentences on anything that puts this verdict in doubt."""
    next_steps: list[NextStep] = field(default_factory=list)
    """The most useful first."""
    title: str = ""
    """The card's heading, if that is more than the model's label."""
    headline: Fact | None = None
    """The one number to remember of this model. It stands above the summary, and is never folded."""


@dataclass(frozen=True)
class Section:
    """What one analysis has to say."""

    sentences: list[str] = field(default_factory=list)
    """Paragraphs of detail, beyond what the cards say."""
    figures: list[Figure] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    """Lines of Python to copy, which are never wrapped."""
    name: str = ""
    """Its anchor in the page."""
    title: str = ""
    """Its heading, best as the question that it answers."""
    introduction: str = ""
    """One or two sentences on how that question was tested, for a reader who has never seen the tool."""
    cards: list[Card] = field(default_factory=list)
    """The cards of the first section that has any are the report's headline."""
    tone: Tone | None = None
    """For a section without cards: whether it found a problem. A section that found one is never folded."""
    problem: str = ""
    """That problem in one line. A short report shows it in place of the title, which is only a question."""
    next_steps: list[NextStep] = field(default_factory=list)
    """Those that belong to no card."""
    key_lines: list[str] = field(default_factory=list)
    """What the terminal, summary.md and the page's first screen show, although they leave out the rest."""

    @property
    def is_empty(self) -> bool:
        """Whether the analysis has nothing to say."""
        return not (self.cards or self.sentences or self.figures or self.tables or self.code)


@dataclass(frozen=True)
class Example:
    """One short trial, to show the reader what the task was."""

    question: str
    options: list[str] = field(default_factory=list)
    """As the prompt labelled them. A long list is cut to a few, around the right one."""
    right: int | None = None
    """The index of the right option in `options`."""
    caption: str = ""


@dataclass(frozen=True)
class Term:
    """An entry of the glossary."""

    name: str
    definition: str
    other_names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Report:
    """All that a reader is told of a result."""

    title: str
    """The question that the report answers."""
    introduction: list[str]
    """Plain sentences on what was asked, of which models, and on what data."""
    sections: list[Section]
    """Those that have something to say, the most decisive first."""
    example: Example | None = None
    doubts: list[str] = field(default_factory=list)
    """What puts the results in doubt. It stands with the headline."""
    notes: list[str] = field(default_factory=list)
    """What else a reader should know."""
    simulated: frozenset[str] = frozenset()
    """The labels of the models that are simulated, and so only illustrations."""
    repeat: list[Fact] = field(default_factory=list)
    """How to repeat the run: its command, date, version, data and signature."""
    methods: list[str] = field(default_factory=list)
    """A methods paragraph for a paper, written from the run's own settings."""
    sources: list[str] = field(default_factory=list)
    """The works to cite for those methods."""

    @property
    def headline(self) -> Section | None:
        """The section whose cards answer the report's question."""
        return next((section for section in self.sections if section.cards), None)


@dataclass(frozen=True)
class Outline:
    """What a job that measures no model gives."""

    value: object
    """As `--json` prints it."""
    section: Section
    notes: Sequence[str] = ()
    path: Path | None = None
