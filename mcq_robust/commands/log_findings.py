"""The same findings for results that another harness produced."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mcq_robust.core.condition import PLAIN, Condition
from mcq_robust.core.doubt import Doubt
from mcq_robust.core.errors import InputError
from mcq_robust.core.hashing import digest
from mcq_robust.core.text import counted
from mcq_robust.diagnostics import registry
from mcq_robust.diagnostics.ranking.findings import add_rankings
from mcq_robust.readers.logs.choice_log import CONDITION_COLUMNS, TRIAL_COLUMNS, ChoiceLog
from mcq_robust.readers.positions import parse_whole_number
from mcq_robust.results.cell_trials import CellKey, CellTrials
from mcq_robust.results.cells import diagnose_cells
from mcq_robust.results.findings import Findings
from mcq_robust.results.run import cell_trials_of
from mcq_robust.results.signature import signature
from mcq_robust.results.trial_export import exported_trials
from mcq_robust.runs.store.table import RunTable
from mcq_robust.solvers.registry import BASE_SOLVER, reshuffles
from mcq_robust.stats.position import uniformity_p_value

UNIFORMITY_LEVEL = 0.01
_COUNTS = [name for name, kind in Condition.__annotations__.items() if kind in (int, int | None)]
ASSUMES_SHUFFLING = Doubt(
    "We assume that the options were in random order, but the stored replies cannot prove it. If believable wrong "
    "options often come first, even a model with no position bias will look biased."
)


def findings_of_choice_log(log: ChoiceLog) -> Findings:
    """Analyse each cell of another harness's log: the trials of one model, condition and option count."""
    cells = [_cell_from_log(*key, log.cells.pop(key)) for key in sorted(log.cells)]
    notes = [*log.notes, *map(Doubt, _warnings(log, cells))]
    if not log.is_shuffled:
        notes.insert(0, ASSUMES_SHUFFLING)
    return _findings(cells, notes)


def findings_of_stored_run(table: RunTable, trials: pd.DataFrame) -> Findings:
    """Return the position findings of one of our own runs.

    They come from the journal, which unlike trials.csv has the single calls of a solver that reshuffles.
    """
    cells = [cell for cell in cell_trials_of(table, trials) if cell.key.condition.n]
    if not cells:
        raise InputError("This run has no options, and so no positions to diagnose. Use `report`.")
    gated = Doubt("A gate chose when this run stopped, so these verdicts are only rough. Rely on the gate's decision.")
    if registry.rules_for(table.design.experiment).stops_early:
        return _findings(cells, [gated], can_rank=False)
    return _findings(cells, [])


def _findings(cells: list[CellTrials], notes: list[str], *, can_rank: bool = True) -> Findings:
    """Analyse these cells for position bias, rank their models if `can_rank`, and return the findings of `diagnose`."""
    # The signature is a hash of each cell's items, right and chosen positions, and statuses.
    content = [(cell.key, digest([cell.trials[name].tolist() for name in TRIAL_COLUMNS[:4]])) for cell in cells]
    findings = Findings("diagnose", signature(log=digest(content)[:8]), notes=notes)
    findings.cells = diagnose_cells(cells)
    findings.simulated = {cell.key.model for cell in cells if cell.simulated}
    if repeated := sum(cell.place.repeated_prompts for cell in findings.cells):
        doubt = Doubt(
            f"{counted(repeated, 'trial')} repeat an item with its right answer in the same place, and count in no "
            "test of position. If their options were in other orders, say so in a column `order`; if they were asked "
            "in another way, give each way its own name under `model`."
        )
        notes.append(doubt)
    if can_rank:
        add_rankings(cells, findings)
    for analyse_cells in registry.parts("findings", "analyse_cells"):
        analyse_cells(cells, findings)
    findings.frames["trials"] = exported_trials(cells)
    return findings


def _cell_from_log(model: str, condition_texts: tuple[str, ...], n: int, values: list[object]) -> CellTrials:
    """Build the table of trials for one model, condition and option count of a log.

    `values` has each trial's TRIAL_COLUMNS in turn.
    """
    given = {name: value for name, value in zip(CONDITION_COLUMNS, condition_texts, strict=True) if value}
    dataset = given.pop("dataset", "")
    solver = given.pop("solver", BASE_SOLVER)
    columns: dict[str, Any] = {name: values[index :: len(TRIAL_COLUMNS)] for index, name in enumerate(TRIAL_COLUMNS)}
    for name in ("gold", "chosen"):
        columns[name] = np.array(columns[name], dtype=np.int64)  # pandas is slow to infer this type.
    frame = pd.DataFrame(columns)
    # An item's k-th showing in one cell is paired with its k-th in another.
    frame = frame.sort_values("item", kind="stable", ignore_index=True)
    frame = frame.assign(
        trial=frame.groupby("item").cumcount(), level=float("nan"), right=(frame.gold == frame.chosen).astype(float)
    )
    key = CellKey(model, dataset, solver, _read_condition(given, n))
    # A reshuffled final choice is blind to position by construction, and a log lacks the calls that would tell.
    calls = frame[:0].assign(n=0) if reshuffles(key.solver) else None
    return CellTrials(key, frame, len(frame), simulated=model.startswith("sim/"), calls=calls)


def _read_condition(texts: dict[str, str], n: int) -> Condition:
    """Return the condition that a log's columns describe. A count or a share that cannot be read is the default."""
    fields: dict[str, Any] = dict(texts)
    for name in _COUNTS:
        if name in texts:
            fields[name] = parse_whole_number(texts[name]) or getattr(PLAIN, name)
    absent = texts.get("absent", "")
    fields["absent"] = float(absent) if re.fullmatch(r"0\.\d+", absent) else 0.0
    return Condition(n=n, **fields)


def _warnings(log: ChoiceLog, cells: list[CellTrials]) -> Iterator[str]:
    """Yield what was left out of a log, and what puts its verdicts in doubt."""
    if log.single_option:
        yield f"We left out {counted(log.single_option, 'trial')} that had only one option, or no right option."
    if log.out_of_range:
        trials = counted(log.out_of_range, "other trial" if log.single_option else "trial")
        yield f"In {trials}, the choice is not one of the options, so it counts as wrong."
    if solvers := sorted({cell.key.solver for cell in cells if cell.calls is not None}):
        yield (
            f"The final choices of {', '.join(solvers)} hide any bias of the calls behind them, so those cells have no "
            "verdict. Give the run's folder, whose journal has the calls."
        )
    uneven: dict[str, list[str]] = {}
    for cell in cells:
        n = cell.key.condition.n
        # The level is divided by the number of tests (Bonferroni's correction).
        if uniformity_p_value(cell.trials.gold.to_numpy(), n) <= UNIFORMITY_LEVEL / len(cells):
            uneven.setdefault(cell.key.model, []).append(str(n))
    if uneven:
        where = "; ".join(f"{model} at N={', '.join(counts)}" for model, counts in uneven.items())
        yield (
            f"The right answer stands at some positions more often than at others ({where}), so the options were "
            "probably not shuffled."
        )
