"""The trial table: all the trials and calls of a journal, as two DataFrames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mcq_robust.config.design import Cell, Design, ResolvedModel
from mcq_robust.core.condition import WAYS_OF_ASKING
from mcq_robust.core.errors import InputError
from mcq_robust.core.outcomes import FINISHED, MISSING
from mcq_robust.runs.store.journal import Journal
from mcq_robust.runs.store.materials import Materials
from mcq_robust.runs.store.rewrites import rewrites_of
from mcq_robust.runs.store.trial_rows import NO_CELL, NO_OPTION, CallRow, CellReader, TrialRow, read_text_calls
from mcq_robust.runs.store.truncation import find_cut_prompts

_ROWS_AT_ONCE = 20_000
"""Rows take several times more memory as tuples than in a frame, so no more than about this many are kept as tuples."""
_COLUMN_TYPES: dict[object, type] = {int: int, bool: bool, float | None: float}
"""The type of a column, by the annotation of its field. pandas infers the others."""


@dataclass(frozen=True)
class RunTable:
    """A run's design, data, trials and calls.

    The frames have the columns of TrialRow and CallRow. `calls` also has `is_cut`, which is true where the server
    silently dropped part of the prompt.
    """

    design: Design
    materials: Materials
    trials: pd.DataFrame
    calls: pd.DataFrame
    published: "RunTable | None" = None
    """The cells that ask a benchmark as published. Their options are not shuffled, so they must enter no verdict on
    position, and are in neither `design` nor `trials`. `calls` has their calls, as belonging to no cell."""
    pilots: "RunTable | None" = None
    """The cells that only steered `--n auto`. They are kept out in the same way, and `calls` has their calls."""


def load_table(journal: Journal) -> RunTable:
    """Read the trials and calls of a folder's run into DataFrames. Raise InputError if it has no run."""
    design = journal.design()
    if design is None:
        raise InputError(f"{journal.folder} holds no run yet.")
    materials = Materials(design, journal.snapshot)
    table = _build_with_published_apart(materials.cut_to(cell for cell in design.cells if not cell.is_pilot), journal)
    pilot_cells = [cell for cell in design.cells if cell.is_pilot]
    if not pilot_cells:
        return table
    pilots = build_table(materials.cut_to(pilot_cells), journal)
    calls = _concat([table.calls, pilots.calls[pilots.calls.cell != NO_CELL].assign(cell=NO_CELL)])
    return RunTable(table.design, table.materials, table.trials, calls, table.published, pilots)


def _build_with_published_apart(materials: Materials, journal: Journal) -> RunTable:
    """Read a run's table, with the cells that ask a benchmark as published in a table of their own."""
    published_cells = [cell for cell in materials.design.cells if cell.published_of]
    if not published_cells:
        return build_table(materials, journal)
    table = build_table(materials.without_published_cells(), journal)
    published = build_table(materials.cut_to(published_cells), journal)
    calls = _concat([table.calls, published.calls[published.calls.cell != NO_CELL].assign(cell=NO_CELL)])
    return RunTable(table.design, table.materials, table.trials, calls, published)


def build_table(materials: Materials, journal: Journal) -> RunTable:
    """Read a run's stored trials and calls into two DataFrames, and mark the prompts that a server truncated."""
    trials, calls = _read_frames(materials, journal)
    table = RunTable(design=materials.design, materials=materials, trials=trials, calls=calls)
    _mark_cut_prompts(table)
    _withhold_unscored_cells(table)
    return table


def _read_frames(materials: Materials, journal: Journal) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a frame of a run's stored trials, and one of its calls."""
    trial_frames = []
    call_frames = []
    for index, cell in enumerate(materials.design.cells):
        reader = CellReader(materials, journal, index)
        trial_rows = []
        call_rows = []
        for record in journal.records(cell):
            trial_row, calls_of_trial = reader.read(record)
            trial_rows.append(trial_row)
            call_rows += calls_of_trial
            if len(call_rows) >= _ROWS_AT_ONCE:
                trial_frames.append(_to_frame(TrialRow, trial_rows))
                call_frames.append(_to_frame(CallRow, call_rows))
                trial_rows = []
                call_rows = []
        trial_frames.append(_to_frame(TrialRow, trial_rows))
        call_frames.append(_to_frame(CallRow, call_rows))
    call_frames.append(_to_frame(CallRow, _read_rewriting_calls(materials, journal)))
    return _concat(trial_frames), _concat(call_frames)


def add_stored_calls(
    responder: ResolvedModel, keys: Iterable[str], calls: pd.DataFrame, journal: Journal
) -> pd.DataFrame:
    """Return `calls` with a row added for each of these stored calls, which belong to no trial."""
    rows = read_text_calls(responder.role, responder.label, sorted(keys), journal)
    return _concat([calls, _to_frame(CallRow, rows).assign(is_cut=False)])


def _to_frame(row_type: type[TrialRow | CallRow], rows: Sequence[TrialRow | CallRow]) -> pd.DataFrame:
    """Return the rows as a DataFrame whose columns have the right types even if there are no rows."""
    types = {}
    for name, annotation in row_type.__annotations__.items():
        if annotation in _COLUMN_TYPES:
            types[name] = _COLUMN_TYPES[annotation]
    return pd.DataFrame(rows, columns=row_type._fields).astype(types)


def _concat(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Join frames end to end. Empty ones are left out, so that they do not change the types of the columns."""
    with_rows = [frame for frame in frames if len(frame)]
    if not with_rows:
        with_rows = frames[:1]
    return pd.concat(with_rows, ignore_index=True)


def _read_rewriting_calls(materials: Materials, journal: Journal) -> list[CallRow]:
    """Return one row for each stored call in which a generator wrote a variant, or a judge checked one."""
    design = materials.design
    if not design.rewriters:
        return []
    responder_by_call = {}
    for rewrite in rewrites_of(materials):
        for responder, call in rewrite.calls(design, journal.variant(rewrite.key)):
            responder_by_call[call] = responder
    rows = []
    for call, responder in responder_by_call.items():
        rows += read_text_calls(responder.role, responder.label, [call], journal)
    return rows


def _mark_cut_prompts(table: RunTable) -> None:
    """Mark in place the calls whose prompt the server silently truncated, in a new column `is_cut`.

    Those calls and their trials get the status `too_long`, and lose their chosen option.
    """
    calls = table.calls
    trials = table.trials
    is_cut = _find_cut_calls(table.design, calls)
    calls["is_cut"] = is_cut
    if not is_cut.any():
        return
    cut_trials = pd.MultiIndex.from_frame(calls.loc[is_cut, ["cell", "trial"]])
    has_cut_call = pd.MultiIndex.from_frame(trials[["cell", "trial"]]).isin(cut_trials)
    # A trial whose distractors no judge could check is skipped already, and stays so.
    has_cut_call = has_cut_call & ~trials.is_unscreened.to_numpy()
    for frame, rows in ((calls, is_cut), (trials, has_cut_call)):
        frame.loc[rows, "status"] = "too_long"
        frame.loc[rows, ["chosen", "chosen_label"]] = 0
    trials.loc[has_cut_call, "picked"] = NO_OPTION


def find_unscored_calls(calls: pd.DataFrame) -> pd.DataFrame:
    """Return the calls that could not be scored, in those cells where that is true of most calls."""
    has_failed = calls.score_check == "failed"
    is_most_of_cell = has_failed.groupby(calls.cell).transform("mean") > 0.5
    return calls[has_failed & is_most_of_cell & (calls.cell != NO_CELL)]


def _withhold_unscored_cells(table: RunTable) -> None:
    """Mark in place as missing all trials of each cell in which most calls could not be scored.

    The few other trials are no fair sample, so such a cell gets no accuracy and no verdict, and the run is unfinished.
    """
    trials = table.trials
    is_withheld = trials.cell.isin(find_unscored_calls(table.calls).cell) & trials.status.isin(FINISHED)
    if is_withheld.any():
        trials.loc[is_withheld, "status"] = MISSING
        trials.loc[is_withheld, ["chosen", "chosen_label"]] = 0
        trials.loc[is_withheld, "picked"] = NO_OPTION


def _find_cut_calls(design: Design, calls: pd.DataFrame) -> NDArray[np.bool_]:
    """Return whether each call's prompt was cut short, judging each remote model by its own token counts."""
    is_cut = np.zeros(len(calls), dtype=bool)
    for model in design.models:
        if not model.endpoint or not model.spec.check_usage:
            continue
        kind_by_cell = {}
        for index, cell in enumerate(design.cells):
            if cell.model == model.label:
                kind_by_cell[index] = _prompt_kind(cell)
        model_calls = calls.loc[calls.cell.isin(list(kind_by_cell)), ["cell", "trial", "tokens", "words", "bytes"]]
        is_cut[model_calls.index] = find_cut_prompts(model_calls.assign(prompt_kind=model_calls.cell.map(kind_by_cell)))
    return is_cut


def _prompt_kind(cell: Cell) -> str:
    """Return a text that is the same for cells whose prompts differ only in their options."""
    ways_of_asking = [getattr(cell.condition, name) for name in WAYS_OF_ASKING]
    return repr((cell.dataset, cell.padding, cell.condition.perturbation, *ways_of_asking))
