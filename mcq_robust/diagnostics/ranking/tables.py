"""The table of models by N, and the tables of ranks and of pairs behind it."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from mcq_robust.core.outcomes import REPLIED
from mcq_robust.core.text import counted
from mcq_robust.core.types import Estimate
from mcq_robust.diagnostics.effective import wording as effective_wording
from mcq_robust.diagnostics.effective.findings import EFFECTIVE_OPTIONS, OVER_TASKS
from mcq_robust.diagnostics.ranking.findings import RANKINGS, Ranking, Standing, is_ranked
from mcq_robust.reports.document import ABSENT, Table
from mcq_robust.reports.percentages import percent
from mcq_robust.reports.same_items import name_set_aside, same_items_note
from mcq_robust.reports.wording import Names, interval, p_value, points
from mcq_robust.results.cell_trials import CellKey
from mcq_robust.results.cells import CellFinding
from mcq_robust.results.findings import Findings
from mcq_robust.stats import intervals

NOTABLE_SHARE_WITHOUT_REPLY = 0.02
_UNNAMED_DATA = "the questions in the log"


class _Score(NamedTuple):
    """One model's result at one N."""

    accuracy: Estimate
    without_reply: float


_Block = dict[str, dict[int, _Score]]
"""The rows that share a dataset and a condition: for each model, its score at each N."""


def describe_data(key: CellKey, names: Names, datasets: int = 1) -> str:
    """Return the dataset and the condition of a cell, or of a mean over several datasets."""
    data = key.dataset if datasets == 1 else f"mean of {datasets} datasets"
    environment = f"{key.condition.env} environment" if key.condition.env else ""
    parts = [data, environment, names.condition(key, "dataset", "env")]
    return ", ".join(filter(None, parts)) or _UNNAMED_DATA


def describe_size(n: int, ranking: Ranking, names: Names) -> str:
    """Return the opening of a sentence on one N, as in "With 40 options (en-spelling)". A log's data has no name."""
    data = describe_data(ranking.key, names, len(ranking.datasets))
    return f"With {n} options" if data == _UNNAMED_DATA else f"With {n} options ({data})"


def cells_of_standing(standing: Standing, ranking: Ranking, findings: Findings) -> list[CellFinding]:
    """Return the model's cell on each dataset of the ranking, at the N of this standing."""
    key = replace(ranking.key.but(n=standing.n), model=standing.model)
    keys = {replace(key, dataset=dataset) for dataset in ranking.datasets}
    return [cell for cell in findings.cells if cell.key in keys]


def curve_accuracy(standing: Standing, ranking: Ranking, findings: Findings) -> Estimate:
    """Return a standing's accuracy on the questions that its model also replied to at the other N."""
    return intervals.average([cell.curve_accuracy for cell in cells_of_standing(standing, ranking, findings)])


def accuracy_table(findings: Findings, names: Names, *, keeps_order: bool) -> Table | None:
    """Return the accuracy of every model at every N, or None if no cell is fit to be ranked.

    Unless `keeps_order` is set, the most accurate model comes first, and simulated ones last.
    """
    blocks = _blocks(findings, names)
    if not blocks:
        return None
    counts = sorted({cell.key.condition.n for cell in findings.cells if is_ranked(cell.key)})
    text_columns = ["Model"] if len(blocks) == 1 else ["Data and condition", "Model"]
    effective = {}
    entries = [*findings.get(OVER_TASKS), *findings.get(EFFECTIVE_OPTIONS)]
    for entry in entries:
        effective[describe_data(entry.key, names), entry.key.model] = effective_wording.format_with_interval(entry)
    has_search = effective_wording.has_search(findings)
    rows: list[list[str]] = []
    bold = set()
    for data, block in blocks.items():
        best = []
        for n in counts:
            is_compared = not has_search or all(n in scores for scores in block.values())
            best.append(_most_accurate(block, n, findings.simulated) if is_compared else [])
        for model in block if keeps_order else _best_first(block, findings.simulated):
            for column, models in enumerate(best, start=len(text_columns)):
                if model in models:
                    bold.add((len(rows), column))
            labels = [names.model(model)] if len(blocks) == 1 else [data, names.model(model)]
            row = labels + [_format_score(block[model].get(n)) for n in counts]
            if effective:
                row.append(effective.get((data, model), ABSENT))
            rows.append(row)

    columns = text_columns + [f"N={n}" for n in counts]
    note = "Accuracy in percent, with its 95% interval in brackets. N is the number of options."
    accuracy_columns = tuple(range(len(text_columns), len(columns)))
    if effective:
        columns.append(effective_wording.COLUMN)
        note += f" {effective_wording.DEFINITION}"
    if any(entry.steep_between for entry in entries):
        note += " Where accuracy falls steeply between two N, that value may lie outside its interval."
    if len(blocks) == 1 and _UNNAMED_DATA not in blocks:
        note += f" The data is {next(iter(blocks))}."
    ranked_cells = [cell for cell in findings.cells if is_ranked(cell.key) and cell.trials]
    note += _describe_sample(ranked_cells) + same_items_note(ranked_cells)
    if bold:
        note += " Bold marks the highest accuracy on the same data, whether or not its lead is significant."
    if findings.simulated:
        note += " A simulated model is only an illustration, and is never ranked against a real one."
    return Table(
        name="ranking",
        title="Accuracy of each model by the number of options",
        columns=columns,
        rows=rows,
        text_columns=len(text_columns),
        note=note,
        is_main=True,
        columns_named_by_data=accuracy_columns,
        bold=frozenset(bold),
    )


def _describe_sample(cells: Sequence[CellFinding]) -> str:
    """Return a sentence, which starts with a space, on how many trials each accuracy in the table rests on."""
    sizes = []
    for cell in cells:
        replied = sum(cell.statuses[status] for status in REPLIED)
        sizes.append(cell.same_items.trials if cell.same_items and cell.is_on_curve else replied)
    trials = counted(max(sizes), "trial")
    if min(sizes) < max(sizes):
        trials = f"{min(sizes):,} to {trials}"
    return f" Each accuracy on one dataset rests on {trials}."


def _blocks(findings: Findings, names: Names) -> dict[str, _Block]:
    """Return each model's accuracy at each N, grouped by dataset and condition. Means over datasets come first."""
    blocks: dict[str, _Block] = {}
    for ranking in findings.get(RANKINGS):
        if len(ranking.datasets) > 1:
            block = blocks.setdefault(describe_data(ranking.key, names, len(ranking.datasets)), {})
            for standing in ranking.standings:
                score = _Score(curve_accuracy(standing, ranking, findings), standing.without_reply)
                block.setdefault(standing.model, {})[standing.n] = score
    for cell in findings.cells:
        if is_ranked(cell.key) and cell.trials:
            replies = sum(cell.statuses[status] for status in REPLIED)
            block = blocks.setdefault(describe_data(cell.key.setting, names), {})
            score = _Score(cell.curve_accuracy, without_reply=1 - replies / cell.trials)
            block.setdefault(cell.key.model, {})[cell.key.condition.n] = score
    return blocks


def _best_first(block: _Block, simulated: set[str]) -> list[str]:
    """Return the models by their accuracy at their largest N, with the simulated ones last."""

    def order(model: str) -> tuple[bool, int, float]:
        """Return a sort key: real models first, then by largest N, then by accuracy at that N."""
        largest = max(block[model])
        return model in simulated, -largest, -(block[model][largest].accuracy.value or 0)

    return sorted(block, key=order)


def _most_accurate(block: _Block, n: int, simulated: set[str]) -> list[str]:
    """Return the models with the highest accuracy at one N, or none if no two compete there.

    Simulated models compete only where there is no real one.
    """
    real_models = [model for model in block if model not in simulated]
    accuracies = {}
    for model in real_models or block:
        if n in block[model] and (value := block[model][n].accuracy.value) is not None:
            accuracies[model] = round(value, 9)
    if len(accuracies) < 2:
        return []
    return [model for model, value in accuracies.items() if value == max(accuracies.values())]


def _format_score(score: _Score | None) -> str:
    """Return an accuracy with its interval, and the share of trials without a reply if that is notable."""
    if score is None:
        return ABSENT
    text = interval(score.accuracy, ".1f", 100)
    if score.without_reply >= NOTABLE_SHARE_WITHOUT_REPLY:
        text += f", {percent(score.without_reply)} no reply"
    return text


def rank_table(rankings: Sequence[Ranking], names: Names) -> Table:
    """Return each model's rank at each N."""
    counts = sorted({comparison.n for ranking in rankings for comparison in ranking.duels})
    rows = []
    for ranking in rankings:
        comparable = ranking.same_items.standings if ranking.same_items else ranking.standings
        standings = {(standing.model, standing.n): standing for standing in comparable}
        by_largest_n = sorted(ranking.standings, key=lambda standing: (-standing.n, standing.rank))
        for model in dict.fromkeys(standing.model for standing in by_largest_n):
            ranks = [_format_rank(standings.get((model, n)), ranking) for n in counts]
            rows.append([describe_data(ranking.key, names, len(ranking.datasets)), names.model(model), *ranks])
    text_columns = ["Data and condition", "Model"]
    if len(rankings) == 1:
        text_columns = text_columns[1:]
        rows = [row[1:] for row in rows]
    columns = text_columns + [f"N={n}" for n in counts]
    note = "A model's rank is 1 plus the number of models that beat it by more than chance explains."
    if any(standing.tied_with for ranking in rankings for standing in ranking.standings):
        note += (
            ' "Tied" means that the trials cannot tell this model from at least one other. With few trials, even very '
            "different models are tied."
        )
    if restricted := [ranking.same_items for ranking in rankings if ranking.same_items]:
        note += " Where a model had the same questions at several N, its ranks use only the trials that those N share"
        most = max(order.items_set_aside for order in restricted)
        note += f", so up to {name_set_aside(most)}." if most else "."
    return Table(
        name="ranking-ranks",
        title="Rank of each model by the number of options",
        columns=columns,
        rows=rows,
        text_columns=len(text_columns),
        note=note,
        columns_named_by_data=tuple(range(len(text_columns), len(columns))),
    )


def _format_rank(standing: Standing | None, ranking: Ranking) -> str:
    """Return a rank, if the model had any other to be compared with at that N."""
    if standing is None or not any(duel.n == standing.n and duel.pairs for duel in ranking.duels):
        return ABSENT
    return f"{standing.rank} (tied)" if standing.tied_with else str(standing.rank)


def pair_table(rankings: Sequence[Ranking], names: Names) -> Table:
    """Return the paired test of every two models at every N."""
    rows = []
    for ranking in rankings:
        data = describe_data(ranking.key, names, len(ranking.datasets))
        for duel in ranking.duels:
            models = [names.model(duel.first), names.model(duel.second)]
            rows.append([data, *models, str(duel.n), f"{duel.pairs:,}", points(duel.lead), p_value(duel.holm_p)])
    columns = ["Data and condition", "Model", "Other model", "N", "Trials in common"]
    columns += ["Lead in accuracy [95%]", "Corrected p-value"]
    if len(rankings) == 1:
        columns = columns[1:]
        rows = [row[1:] for row in rows]
    return Table(
        name="ranking-pairs",
        title="The models compared in pairs",
        columns=columns,
        rows=rows,
        text_columns=columns.index("N"),
        note="A lead is in percentage points, on all the trials that the two models share at that N. It is "
        "significant where the corrected p-value is at most 0.05.",
    )
