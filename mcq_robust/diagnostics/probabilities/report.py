"""The report's section on the probabilities that a model gave the options."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mcq_robust.core.text import counted
from mcq_robust.diagnostics.next_commands import NextCommands
from mcq_robust.diagnostics.probabilities.figures import draw_probabilities
from mcq_robust.diagnostics.probabilities.prior import NOTABLE_PRIOR, prior_ratio
from mcq_robust.reports import drawing
from mcq_robust.reports.document import ABSENT, Figure, NextStep, Section, Table
from mcq_robust.reports.percentages import percent
from mcq_robust.reports.wording import Names, interval, number
from mcq_robust.results.cell_trials import CellKey
from mcq_robust.results.cells import CellFinding
from mcq_robust.results.findings import Findings
from mcq_robust.results.probabilities import Probabilities
from mcq_robust.solvers.registry import BASE_SOLVER

_MOST_LINES = 6
_INTRODUCTION = (
    "The model gave a probability to the options, and the likeliest one counted as its choice. The probabilities show "
    "how near it came when it was wrong, whether its confidence can be trusted, and whether it favours some labels."
)
_CAPTION = (
    "Both panels are at the largest N. Left: accuracy against the model's confidence, with 95% intervals. Points below "
    "the dashed line mean that it is too sure of itself. Right: the probability that each label gets when its option "
    "is wrong, as a multiple of the average. With no favourite label, the line stays near 1."
)


class ScoredCell(NamedTuple):
    """A cell whose model gave probabilities."""

    cell: CellFinding
    probabilities: Probabilities


def section(findings: Findings, names: Names) -> Section:
    """Return a paragraph for each model, a figure of the largest N, and a table of every cell with probabilities."""
    scored_cells = []
    for cell in findings.cells:
        if cell.probabilities and not cell.key.condition.is_for_selection:
            scored_cells.append(ScoredCell(cell, cell.probabilities))
    if not scored_cells:
        return Section()

    largest = _at_largest_n(scored_cells)
    quoted_by_model: dict[str, ScoredCell] = {}
    for scored in largest:
        quoted_by_model.setdefault(scored.cell.key.model, scored)
    quoted = list(quoted_by_model.values())
    with_prior = [scored.cell for scored in quoted if prior_ratio(scored.probabilities) >= NOTABLE_PRIOR]
    if findings.has_stopped_early:
        with_prior = []
    return Section(
        name="probabilities",
        title="What do the model's probabilities show?",
        introduction=_INTRODUCTION,
        sentences=[" ".join(_describe(scored, names)) for scored in quoted],
        figures=[_figure(largest, names)],
        tables=[_table(scored_cells, names)],
        tone="warning" if with_prior else None,
        problem="The probabilities seem to favour some labels, whatever the options say",
        next_steps=list(_advise_removing_prior(with_prior, findings, names)),
    )


def _at_largest_n(scored_cells: Sequence[ScoredCell]) -> list[ScoredCell]:
    """Return the cell at the largest N of each model and condition. Those asked in the plain way come first."""
    largest: dict[CellKey, ScoredCell] = {}
    for scored in sorted(scored_cells, key=lambda scored: scored.cell.key.condition.n):
        largest[scored.cell.key.but(n=0)] = scored
    keys = sorted(largest, key=lambda key: (bool(key.condition.filler), key.solver != BASE_SOLVER))
    return [largest[key] for key in keys]


def _describe(scored: ScoredCell, names: Names) -> Iterator[str]:
    """Yield sentences on one cell's confidence, the rank of its right option, and its favourite label."""
    cell, probabilities = scored
    yield (
        f"{names.model(cell.key.model)} ({names.cell(cell.key)}): It gives its choice a probability of "
        f"{percent(probabilities.confidence)} on average, and is right {percent(cell.accuracy.value)} of the time."
    )
    if probabilities.rank.value is not None:
        yield (
            f"With the options sorted by probability, the right one is in place {probabilities.rank.value:.1f} on "
            f"average, where 1 is best and chance is {(cell.key.condition.n + 1) / 2:.1f}."
        )
    if prior_ratio(probabilities) >= NOTABLE_PRIOR:
        favourite = probabilities.prior.index(max(probabilities.prior)) + 1
        yield (
            f"Whatever the options say, it favours label number {favourite}, which gets "
            f"{prior_ratio(probabilities):.1f} times the average label's probability. "
            "This is measured and not tested: with few trials it may be chance."
        )
    if not probabilities.is_exact:
        yield (
            f"The server gives only its likeliest tokens, which cover {percent(probabilities.covered)} of the "
            f"probability. The right option had no score in {probabilities.gold_unscored:,} of "
            f"{counted(probabilities.trials, 'trial')}, which the rank leaves out."
        )
    if probabilities.infinite_margins:
        yield (
            f"The lead of the right option leaves out {counted(probabilities.infinite_margins, 'trial')} in which it, "
            "or every other option, had a probability of zero."
        )


def _advise_removing_prior(cells: Sequence[CellFinding], findings: Findings, names: Names) -> Iterator[NextStep]:
    """Yield a step that corrects for the favourite labels of each of these cells, unless its model has tried that."""
    already_tried = {cell.key.model for cell in findings.cells if cell.key.solver.partition(":")[0] == "prior"}
    for cell in cells:
        if cell.key.model not in already_tried:
            purpose = f"See whether {names.model(cell.key.model)} gains when its preference for some labels is removed."
            solvers = [BASE_SOLVER, "prior"]
            yield NextStep(
                purpose, NextCommands(findings).measure("scale", cell.key, n=cell.key.condition.n, solver=solvers)
            )


def _figure(largest: Sequence[ScoredCell], names: Names) -> Figure:
    """Return the figure of calibration and of the label prior, with a line for each of the first few cells."""
    lines = {}
    for cell, probabilities in largest[:_MOST_LINES]:
        lines[f"{names.model(cell.key.model)}, {names.cell(cell.key)}"] = probabilities
    caption = _CAPTION
    if len(largest) > _MOST_LINES:
        caption += f" The first {_MOST_LINES} of {len(largest)} cells are drawn."
    size = (drawing.WIDTH, 3.6 + 0.25 * len(lines))
    return Figure("probabilities", caption, size, partial(draw_probabilities, lines), is_main=True)


def _table(scored_cells: Sequence[ScoredCell], names: Names) -> Table:
    """Return the figures of every cell that has probabilities."""
    rows = []
    for cell, probabilities in scored_cells:
        row = [
            names.model(cell.key.model),
            names.cell(cell.key),
            interval(probabilities.margin, "+.2f"),
            interval(probabilities.rank, ".1f"),
            percent(probabilities.confidence),
            number(100 * probabilities.calibration_error, ".1f"),
            f"{prior_ratio(probabilities):.1f} times" if probabilities.prior else ABSENT,
            percent(probabilities.covered),
            f"{probabilities.gold_unscored:,}",
        ]
        rows.append(row)
    columns = ["Model", "Condition", "Lead of the right option [95%]", "Place of the right option [95%]"]
    columns += [
        "Mean confidence",
        "Calibration error, points",
        "Label prior",
        "Probability covered",
        "Right option unscored",
    ]
    note = "With few trials, chance alone raises both the calibration error and the label prior."
    return Table("probabilities", "Probabilities", columns, rows, text_columns=2, note=note, is_main=True)
