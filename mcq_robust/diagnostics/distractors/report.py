"""The report's section on the wrong options: what they were like, and whether their number caused the errors."""

from collections.abc import Iterator, Sequence

from mcq_robust.core.condition import WAYS_OF_ASKING
from mcq_robust.core.text import counted
from mcq_robust.diagnostics.distractors import rematch_cards
from mcq_robust.diagnostics.distractors.findings import STOOD_BY, UNSCREENED
from mcq_robust.diagnostics.next_commands import NextCommands
from mcq_robust.diagnostics.ranking.origins import find_source
from mcq_robust.reports.document import NextStep, Section, Table
from mcq_robust.reports.percentages import percent, percent_interval
from mcq_robust.reports.wording import Names, listed
from mcq_robust.results.cell_trials import CellKey
from mcq_robust.results.cells import CellFinding
from mcq_robust.results.findings import Findings

_MOST_CELLS_QUOTED = 4
_MOST_KEY_LINES = 3
_INTRODUCTION = (
    "Wrong options that resemble the right one can make a list harder. This section describes the wrong options, and "
    "does not test whether their similarity caused any errors."
)


def section(findings: Findings, names: Names) -> Section:
    """Return what the distractors were like and, after a rematch, a card for each model on the cause of its errors."""
    plain_cells = [cell for cell in findings.cells if _is_plain(cell)]
    cells_by_model: dict[str, list[CellFinding]] = {}
    for cell in plain_cells:
        cells_by_model.setdefault(cell.key.model, []).append(cell)

    cards = []
    sentences = []
    for model, cells in cells_by_model.items():
        if borrowed := list(_describe_borrowed_options(cells, names)):
            sentences.append(" ".join([f"{names.model(model)}:", *borrowed]))
        card = rematch_cards.make_card(cells, findings, names)
        if card and not findings.has_stopped_early:
            cards.append(card)
    steps = list(_advise_harder_options(plain_cells, findings))
    for sentence, step in _describe_doubtful_options(findings):
        sentences.append(sentence)
        steps.append(step)

    if not cards:
        sentences = [*_describe_similarity(plain_cells, names), *sentences]

    tables = [rematch_cards.make_table(findings.cells, names), _distractors_table(findings.cells, names)]
    key_lines = [rematch_cards.key_line(card, cells_by_model[card.model], names) for card in cards if card.facts]
    return Section(
        name="distractors",
        title=rematch_cards.TITLE if cards else "How hard were the wrong options?",
        introduction=rematch_cards.INTRODUCTION if cards else _INTRODUCTION,
        cards=cards,
        sentences=sentences,
        tables=[table for table in tables if table.rows],
        tone="warning" if steps else None,
        problem="Some wrong options may be too easy, or may be right too",
        next_steps=steps,
        key_lines=key_lines[:_MOST_KEY_LINES],
    )


def _is_plain(cell: CellFinding) -> bool:
    """Return whether the cell's prompts are unchanged, and it was not used to select a solver."""
    condition = cell.key.condition
    return not (condition.filler or condition.perturbation or condition.is_for_selection)


def _name_cell(key: CellKey, names: Names, *omitted: str) -> str:
    """Return a cell's name with its environment in full, as in "hard environment, N=50"."""
    environment = f"{key.condition.env} environment" if key.condition.env else ""
    return ", ".join(filter(None, (environment, names.cell(key, "env", *omitted))))


def _at_largest_n(cells: Sequence[CellFinding]) -> list[CellFinding]:
    """Return the first cell at the largest N for each dataset and environment."""
    largest: dict[tuple[str, str | None], CellFinding] = {}
    for cell in sorted(cells, key=lambda cell: -cell.key.condition.n):
        largest.setdefault((cell.key.dataset, cell.key.condition.env), cell)
    return list(largest.values())


def _describe_similarity(cells: Sequence[CellFinding], names: Names) -> Iterator[str]:
    """Yield a sentence on how much the wrong options resemble the right one."""
    parts = []
    for cell in _at_largest_n(cells):
        if cell.distractors:
            where = _name_cell(cell.key, names, "solver", *WAYS_OF_ASKING)
            parts.append(f"{percent(cell.distractors.likeness)} ({where})")
    if parts:
        yield (
            f"The text similarity of the wrong options to the right one is {listed(parts)}. Identical texts would "
            "have 100%."
        )


def _describe_borrowed_options(cells: Sequence[CellFinding], names: Names) -> Iterator[str]:
    """Yield sentences on how many of one model's errors fell on options from other questions."""
    for cell in _at_largest_n(cells)[:_MOST_CELLS_QUOTED]:
        distractors = cell.distractors
        if distractors and distractors.borrowed_errors.value is not None:
            yield (
                f"{percent(distractors.borrowed_errors.value)} of its wrong choices fell on borrowed options, against "
                f"{percent(distractors.borrowed_options)} by chance ({_name_cell(cell.key, names)})."
            )
            if _borrowed_options_are_too_easy(cell):
                yield "So it rules them out easily, and they add little to the difficulty."


def _borrowed_options_are_too_easy(cell: CellFinding) -> bool:
    """Return whether the cell's borrowed options draw few errors, and `--env hard` would borrow harder ones."""
    return cell.distractors is not None and cell.distractors.borrowed_draw_little and cell.key.condition.env == "full"


def _advise_harder_options(cells: Sequence[CellFinding], findings: Findings) -> Iterator[NextStep]:
    """Yield a step for a dataset whose borrowed options are too easy, unless the run has tried harder ones."""
    tried = {cell.key.dataset for cell in cells if cell.key.condition.env == "hard"}
    too_easy = [cell for cell in cells if _borrowed_options_are_too_easy(cell) and cell.key.dataset not in tried]
    if too_easy:
        key = max(too_easy, key=lambda cell: cell.key.condition.n).key
        purpose = "For a harder test, use --env hard, which borrows options from similar questions."
        run, key = find_source(findings, key)
        yield NextStep(purpose, NextCommands(run).measure("scale", key.but(env="hard"), n=key.condition.n))


def _describe_doubtful_options(findings: Findings) -> Iterator[tuple[str, NextStep]]:
    """Yield a sentence and a step for each kind of wrong option that may be right too."""
    commands = NextCommands(findings)
    if unscreened := sum(entry.trials for entry in findings.get(UNSCREENED)):
        sentence = (
            f"Every figure leaves out {counted(unscreened, 'trial')} whose borrowed options the judge could not be "
            "asked to screen."
        )
        yield sentence, NextStep("Add --retry-errors to ask the judge again.", commands.again(retry_errors=True))
    if repeated := findings.get(STOOD_BY):
        sentence = (
            f"Several models repeat their choice of {counted(len(repeated), 'wrong option')} even among four options. "
            "Such an option may be right too."
        )
        command = _audit_command(findings)
        yield sentence, NextStep("List those options with `dataset audit --run`, and read them.", command)


def _audit_command(findings: Findings) -> str:
    """Return the command that audits the first dataset with a rematch against this run."""
    commands = NextCommands(findings)
    key = next(cell.key for cell in findings.cells if cell.rematch)
    # The audit takes no model, and names a dataset without the label that the run gave it.
    options: dict[str, object] = {"runs": [commands.folder], "model": []}
    if findings.experiment:
        for grid in findings.experiment.grids:
            if grid.label == key.dataset:
                options["dataset"] = [grid.dataset]
    return commands.measure("dataset audit", key, **options)


def _distractors_table(cells: Sequence[CellFinding], names: Names) -> Table:
    """Return the similarity of each cell's options and, if any were borrowed, the share of errors on those."""
    rows = []
    has_borrowed_options = False
    for cell in cells:
        distractors = cell.distractors
        if distractors and not cell.key.condition.filler:
            has_borrowed_options |= distractors.borrowed_options is not None
            borrowed = [percent_interval(distractors.borrowed_errors), percent(distractors.borrowed_options)]
            rows.append(
                [names.model(cell.key.model), _name_cell(cell.key, names), percent(distractors.likeness), *borrowed]
            )
    columns = ["Model", "Condition", "Text similarity"]
    if has_borrowed_options:
        columns += ["Errors on borrowed options [95%]", "Chance"]
    rows = [row[: len(columns)] for row in rows]
    note = "The similarity is a mean over a row's trials, or over the first 100 if it has more."
    return Table("distractors", "The wrong options", columns, rows, text_columns=2, note=note)
