"""Sets each perturbed trial of a run beside its unperturbed original."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from msgspec.structs import replace

from mcq_robust.composer.prompt import perturbable_text
from mcq_robust.core.design import Cell
from mcq_robust.core.types import REPLIED, RERUN, SEMANTIC, SURFACE, Item
from mcq_robust.readers.agent_log import COLUMNS
from mcq_robust.run.table import SKIPPED, RunTable

_PAIR_COLUMNS = [
    *("model", "item", "lang", "operator", "category", "original_query", "perturbed_query", "original_answer"),
    *("perturbed_answer", "original_status", "status", "original_right", "right", "metadata"),
]


def _beside_originals(table: RunTable, trials: pd.DataFrame) -> Iterator[tuple[Cell, Item, Any, Any]]:
    """The perturbed cell, the item, and the rows of the original and the variant."""
    cells = table.design.cells
    by_key = {(cell.model, cell.dataset, cell.solver, cell.condition): index for index, cell in enumerate(cells)}
    rows = {index: trials[trials.cell == index] for index in range(len(cells))}
    for index, cell in enumerate(cells):
        plain = by_key.get(
            (cell.model, cell.dataset, cell.solver, replace(cell.condition, perturbation=None, generator=None))
        )
        if plain is None or plain == index:
            continue
        items = table.materials.datasets[cell.dataset].items
        originals = {row.trial: row for row in rows[plain].itertuples()}
        for number, row in zip(rows[index]["index"], rows[index].itertuples(), strict=True):
            if row.trial in originals:
                yield cell, items[number], originals[row.trial], row


def query_pairs(table: RunTable, trials: pd.DataFrame, model: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """A model's original queries, its pairs, and the pairs that were never made. A passing fault is in none."""
    originals, pairs, not_applied = {}, [], []
    for cell, item, original, row in _beside_originals(table, trials):
        if cell.model != model or cell.condition.n or "failed" in (original.status, row.status):
            continue
        operator = cell.condition.perturbation or ""
        category = table.design.categories.get(operator, operator)
        originals[cell.dataset, item.id] = (
            item.id,
            item.lang,
            item.question,
            item.answer,
            original.answer,
            original.status,
        )
        if row.status == SKIPPED:
            not_applied.append((operator, category, item.lang))
        else:
            texts = (item.question, row.variant or item.question, original.answer, row.answer)
            pairs.append(
                (
                    model,
                    item.id,
                    item.lang,
                    operator,
                    category,
                    *texts,
                    original.status,
                    row.status,
                    original.right,
                    row.right,
                    item.metadata,
                )
            )
    return (
        pd.DataFrame(list(originals.values()), columns=["item", "lang", "question", "gold", "answer", "status"]),
        pd.DataFrame(pairs, columns=_PAIR_COLUMNS).astype({"original_right": float, "right": float}),
        pd.DataFrame(not_applied, columns=["operator", "category", "lang"]),
    )


def gap_variants(table: RunTable, trials: pd.DataFrame) -> pd.DataFrame:
    """Surface variants and reruns are made without a generator, so they stand in every generator's cell."""
    generators = sorted({cell.condition.generator for cell in table.design.cells if cell.condition.generator}) or [
        "rules"
    ]
    variants = []
    for cell, item, original, row in _beside_originals(table, trials):
        condition = cell.condition
        if condition.perturbation not in (*SEMANTIC, *SURFACE, RERUN):
            continue
        shape = table.materials.datasets[cell.dataset].shape
        question = perturbable_text(item, shape, table.materials.prompts(cell.prompts[item.lang]), condition.n)
        is_answered = original.status == row.status == "answered"
        status = row.variant_status if row.status == SKIPPED else "answered" if is_answered else "failed"
        # Both trials show the options in one order, so a position stands for an option.
        answers = (
            [str(place or "") for place in (row.gold, original.chosen, row.chosen)]
            if condition.n
            else [item.answer, original.answer, row.answer]
        )
        if original.status not in REPLIED:
            answers[0] = ""  # with no gold, an original that got no reply is in no accuracy
        shown = (
            condition.env,
            condition.n and f"N={condition.n}",
            condition.filler,
            condition.side,
            condition.length,
            condition.labels == "shuffled" and "shuffled",
        )
        benchmark = " ".join(map(str, filter(None, (cell.dataset, *shown))))
        kind = "choice" if condition.n else item.kind or "text"
        for generator in [condition.generator] if condition.generator else generators:
            key = (cell.model, benchmark, cell.solver, generator, item.id, condition.perturbation)
            votes = (*row.votes, None, None)[:2]
            variants.append(
                (
                    *key,
                    status,
                    question,
                    row.variant or question,
                    *answers,
                    item.lang,
                    kind,
                    original.trace,
                    row.trace,
                    *votes,
                )
            )
    return pd.DataFrame(variants, columns=COLUMNS)
