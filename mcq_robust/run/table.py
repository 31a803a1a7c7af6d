"""The trial table: a journal's trials and calls as DataFrames, with every final reply read again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mcq_robust.core.design import Cell, Design
from mcq_robust.core.errors import InputError
from mcq_robust.core.types import Dataset, Reply, Status, Step
from mcq_robust.run.journal import Journal, PromptSize, Record
from mcq_robust.run.materials import Materials
from mcq_robust.run.truncation import cut_short
from mcq_robust.solvers.reading import Read, read_reply

SKIPPED = "skipped"
"""In place of a status: the trial's variant was not fit to be asked. Such a trial is in no rate and no export."""

_TRIAL_COLUMNS = [
    *("cell", "trial", "item", "index", "level", "gold", "chosen", "status", "gold_label", "chosen_label", "rule"),
    *("answer", "order", "variant", "variant_status", "votes", "trace"),
]
_CALL_COLUMNS = [
    *("cell", "trial", "item", "call", "n", "gold", "chosen", "status", "gold_label", "chosen_label"),
    *("tokens", "output_tokens", "words", "bytes", "reply_bytes", "batched", "served", "detail"),
]


@dataclass(frozen=True)
class RunTable:
    """In both frames `cell` is an index into the design's cells, and a position of 0 is none."""

    design: Design
    materials: Materials
    trials: pd.DataFrame
    calls: pd.DataFrame


def load_table(journal: Journal) -> RunTable:
    design = journal.design()
    if design is None:
        raise InputError(f"{journal.folder} holds no run yet.")
    materials = Materials(design, journal.snapshot)
    trial_frames, call_frames = [], []
    for index, cell in enumerate(design.cells):
        trials, calls = list[tuple[Any, ...]](), list[tuple[Any, ...]]()
        for record in journal.records(cell):
            _add_record(journal, index, materials.datasets[cell.dataset], record, trials, calls)
        trial_frames.append(pd.DataFrame(trials, columns=_TRIAL_COLUMNS))
        call_frames.append(pd.DataFrame(calls, columns=_CALL_COLUMNS))
    table = RunTable(design, materials, _joined(trial_frames), _joined(call_frames))
    _mark_cut_prompts(table)
    return table


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    frame = pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
    whole = (
        "cell",
        "trial",
        "index",
        "n",
        "gold",
        "chosen",
        "gold_label",
        "chosen_label",
        "words",
        "bytes",
        "reply_bytes",
    )
    kinds: dict[str, Any] = dict.fromkeys(whole, int) | dict.fromkeys(("level", "tokens", "output_tokens"), float)
    return frame.astype({name: kind for name, kind in kinds.items() if name in frame})


def _label(labels: tuple[int, ...], position: int) -> int:
    return labels[position - 1] if labels and position else position


def _add_record(
    journal: Journal,
    cell: int,
    dataset: Dataset,
    record: Record,
    trials: list[tuple[Any, ...]],
    calls: list[tuple[Any, ...]],
) -> None:
    trial, outcome, variant = record
    item = dataset.items[trial.item]
    read = Read(outcome.status, outcome.chosen, outcome.answer) if outcome else Read("failed")
    for step in outcome.steps if outcome else ():
        stored = journal.reply_and_size(step.call)
        if stored is None:
            raise InputError(f"{journal.folder}: the journal is damaged. A reply of trial {trial.number} is missing.")
        if outcome and outcome.reparse:
            read = read_reply(stored[0], dataset, trial.options, trial.labels)
            step = Step(step.call, read.status, read.chosen)
        calls.append((cell, trial.number, item.id, *_call_row(record, step, *stored)))
    status: Status | str = read.status if outcome else SKIPPED
    order = hash(trial.options)  # of whole numbers, so the same in every process
    trials.append(
        (
            *(cell, trial.number, item.id, trial.item, item.level, trial.gold, read.chosen, status),
            *(_label(trial.labels, trial.gold), _label(trial.labels, read.chosen), read.rule, read.answer, order),
            *((variant.text, variant.status, variant.votes) if variant else ("", "", ())),
            outcome.trace if outcome else (),
        )
    )


def gold_of(record: Record, step: Step) -> int:
    """Where the right answer stood in one call; 0 if that call did not show it."""
    if not step.options:
        return record.trial.gold
    answer = record.trial.options[record.trial.gold - 1]
    return step.options.index(answer) + 1 if answer in step.options else 0


def _call_row(record: Record, step: Step, reply: Reply, size: PromptSize) -> tuple[Any, ...]:
    labels, gold = step.labels if step.options else record.trial.labels, gold_of(record, step)
    return (
        *(step.call, len(step.options or record.trial.options), gold, step.chosen, step.status),
        *(_label(labels, gold), _label(labels, step.chosen), reply.input_tokens, reply.output_tokens, *size),
        *(len((reply.text + reply.reasoning).encode()), reply.batched, reply.served, reply.detail),
    )


def _mix(cell: Cell) -> str:
    return f"{cell.dataset}/{cell.padding}/{cell.condition.perturbation}"


def _mark_cut_prompts(table: RunTable) -> None:
    design, calls, trials = table.design, table.calls, table.trials
    is_cut = np.zeros(len(calls), dtype=bool)
    for model in design.models:
        if model.endpoint and model.spec.check_usage:
            mixes = {index: _mix(cell) for index, cell in enumerate(design.cells) if cell.model == model.label}
            own = calls.loc[calls.cell.isin(list(mixes)), ["cell", "tokens", "words", "bytes"]]
            is_cut[own.index] = cut_short(own.assign(mix=own.cell.map(mixes)))
    calls["is_cut"] = is_cut
    if is_cut.any():
        in_cut_trial = pd.MultiIndex.from_frame(trials[["cell", "trial"]]).isin(
            pd.MultiIndex.from_frame(calls.loc[is_cut, ["cell", "trial"]])
        )
        for frame, rows in ((calls, is_cut), (trials, in_cut_trial)):
            frame.loc[rows, "status"] = "too_long"
            frame.loc[rows, ["chosen", "chosen_label"]] = 0
