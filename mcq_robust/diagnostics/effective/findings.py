"""Each model's effective options on each dataset and condition, and its rank by them."""

import math
from collections import defaultdict
from collections.abc import Container, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from mcq_robust.core.outcomes import COULD_NOT_BE_ASKED, REPLIED
from mcq_robust.core.text import counted
from mcq_robust.core.types import Estimate
from mcq_robust.diagnostics.effective.mean_of_tasks import mean_curves_of_tasks
from mcq_robust.diagnostics.ranking.findings import is_ranked
from mcq_robust.results.accuracy import estimate_accuracy
from mcq_robust.results.cell_trials import CellKey, CellTrials, seeded_generator
from mcq_robust.results.findings import FindingKey, Findings
from mcq_robust.results.run import RunResults
from mcq_robust.results.same_items import on_same_items
from mcq_robust.results.same_models import indistinct_pairs
from mcq_robust.results.success import pair_successes, trials_for_success
from mcq_robust.stats import intervals
from mcq_robust.stats.clusters import group_codes
from mcq_robust.stats.effective_options import KEPT_SHARE, Crossing, competence, estimate_crossing, margins

_FEW_TRIALS = 30
"""A cell with fewer trials is left out if two others have enough, since all would be cut down to its few items."""
_STEEP_LOSS = 0.25
"""A fall is steep if this share of the competence at the smallest N is lost from one N to the next."""
_MOST_EXTRA_FAILURES = 0.05
"""If this much more of the prompts could not be asked at the smallest N than at another, the failures hide a fall."""

Status = Literal[
    "measured",
    "more_than_largest_n",
    "not_above_chance",
    "failed_at_smallest_n",
    "only_one_n",
    "no_shared_items",
    "second_answers",
]


class CurvePoint(Struct, frozen=True):
    """The result at one N, on the items that were asked at every N."""

    n: int
    success_rate: Estimate
    chance: float
    not_asked: float
    """The share of these trials that could not be asked, and so count as failures."""


class EffectiveOptions(Struct, frozen=True, kw_only=True):
    """The N at which one model has lost 15% of its competence. The names of the fields are keys of summary.json."""

    key: CellKey
    """It has no N."""
    status: Status
    value: float | None = None
    low: float | None = None
    high: float | None = None
    """These three are None beyond the largest N, and also where `status` says that there is no value."""
    steep_between: tuple[int, int] | None = None
    """The two N around the value, if the fall between them is steep. The true value may be anywhere between them."""
    recovers_at: int | None = None
    """The first N after the value at which the model is back above 85% of its competence."""
    rank: int | None = None
    """One more than the number of comparable models whose whole interval is above this one's."""
    tied_with: list[str] = []
    smallest_n: int
    largest_n: int
    accuracy: Estimate
    """At the smallest N."""
    trials: int
    """How many trials of each cell were used."""
    simulated: bool
    searched: bool
    """Whether `--n auto` chose the N."""
    curve: list[CurvePoint]

    @property
    def has_value(self) -> bool:
        """Whether there is a number, or else "more than" the largest N."""
        return self.status in ("measured", "more_than_largest_n")

    @property
    def first_point_below(self) -> CurvePoint | None:
        """The result at the first N after the crossing, if there is one."""
        if self.value is None:
            return None
        return next((point for point in self.curve if point.n > self.value), self.curve[-1])


class OverallRank(Struct, frozen=True):
    """One model's rank by effective options over all the datasets and conditions of a report."""

    model: str
    rank: int
    """One more than the number of models that are ahead of this one somewhere, and behind it nowhere."""
    tied_with: list[str]


EFFECTIVE_OPTIONS = FindingKey[EffectiveOptions]("effective_options")
OVER_TASKS = FindingKey[EffectiveOptions]("effective_options_over_tasks")
"""Those of each model's mean curve over several generated tasks."""
OVERALL_RANKS = FindingKey[OverallRank]("effective_options_ranks")


def analyse_run(run: RunResults, findings: Findings) -> None:
    """Add each model's effective options, if the run's accuracies are fit to be ranked."""
    if run.rules.is_benchmark:
        add_effective_options(run.cells, findings)
    if run.table.pilots:
        findings.notes.append(
            f"--n auto also used {counted(len(run.table.pilots.trials), 'pilot trial')} to choose the N. They count in "
            "the cost, and are not in the curve or the tables."
        )


def add_effective_options(cells: Sequence[CellTrials], findings: Findings) -> None:
    """Add the effective options of each model, for each dataset and condition in which some model has several N."""
    cells_by_series: dict[CellKey, list[CellTrials]] = defaultdict(list)
    for cell in cells:
        if is_ranked(cell.key) and len(trials_for_success(cell)):
            cells_by_series[cell.key.but(n=0)].append(cell)
    settings_with_curves = set()
    for key, series in cells_by_series.items():
        if len(series) > 1 or series[0].is_searched:
            settings_with_curves.add(key.setting)
    in_doubt = {cell.key.but(n=0) for cell in findings.cells if cell.is_verdict_withheld}
    entries = []
    for key, series in cells_by_series.items():
        if key.setting in settings_with_curves:
            entry = measure(series)
            if key in in_doubt:
                entry = replace(entry, status="second_answers", value=None, low=None, high=None)
                entry = replace(entry, steep_between=None, recovers_at=None)
            entries.append(entry)
    same_pairs = indistinct_pairs(findings)
    over_tasks = [measure(series) for series in mean_curves_of_tasks(cells_by_series, findings)]
    for finding_key, group in ((EFFECTIVE_OPTIONS, entries), (OVER_TASKS, over_tasks)):
        for entry in group:
            others = [other for other in group if frozenset((entry.key.model, other.key.model)) not in same_pairs]
            findings.add(finding_key, [_with_rank(entry, others)])
    findings.add(OVERALL_RANKS, _overall_ranks(entries, same_pairs))


def measure(series: Sequence[CellTrials]) -> EffectiveOptions:
    """Return the effective options that these cells show. They differ only in N, and each has a finished trial."""
    cells = sorted(series, key=lambda cell: cell.key.condition.n)
    large_cells = [cell for cell in cells if len(trials_for_success(cell)) >= _FEW_TRIALS]
    if len(large_cells) > 1:
        cells = large_cells
    tables = [table.sort_values("trial") for table in on_same_items([trials_for_success(cell) for cell in cells])]
    curve = [_curve_point(cell.key, table) for cell, table in zip(cells, tables, strict=True)]
    first = tables[0]
    entry = EffectiveOptions(
        key=cells[0].key.but(n=0),
        status="measured",
        smallest_n=curve[0].n,
        largest_n=curve[-1].n,
        accuracy=estimate_accuracy(first[first.status.isin(REPLIED) & (first.gold > 0)]),
        trials=len(first),
        simulated=cells[0].simulated,
        searched=any(cell.is_searched for cell in cells),
        curve=curve,
    )
    if first.empty:
        return replace(entry, status="no_shared_items")
    if curve[0].not_asked - min(point.not_asked for point in curve) > _MOST_EXTRA_FAILURES:
        return replace(entry, status="failed_at_smallest_n")
    if not curve[0].success_rate.is_above(curve[0].chance):
        return replace(entry, status="not_above_chance")
    if len(curve) == 1:
        return replace(entry, status="only_one_n")
    crossing = _estimate(curve, tables)
    entry = replace(
        entry,
        status="measured" if math.isfinite(crossing.value) else "more_than_largest_n",
        value=_finite_or_none(crossing.value),
        low=_finite_or_none(crossing.low),
        high=_finite_or_none(crossing.high),
    )
    return _with_shape_of_fall(entry)


def _with_shape_of_fall(entry: EffectiveOptions) -> EffectiveOptions:
    """Return the entry with the N between which it falls steeply, and the N at which it recovers, if it does."""
    if entry.first_point_below is None:
        return entry
    counts = [point.n for point in entry.curve]
    rates = np.array([point.success_rate.value for point in entry.curve])
    competences = competence(rates, np.array([point.chance for point in entry.curve]))
    kept = competences / competences[0]
    after = counts.index(entry.first_point_below.n)
    before = after - 1
    if kept[before] - kept[after] >= _STEEP_LOSS and counts[after] - counts[before] > 1:
        entry = replace(entry, steep_between=(counts[before], counts[after]))
    recoveries = [counts[index] for index in range(after + 1, len(counts)) if kept[index] >= KEPT_SHARE]
    return replace(entry, recovers_at=min(recoveries, default=None))


def item_margins(smallest: CellTrials, cell: CellTrials) -> intervals.Floats:
    """Return how far each item's competence in a cell is above 85% of its competence at the smallest N."""
    rates = pair_successes(smallest, cell).groupby("item", observed=True)[["right0", "right1"]].mean()
    absent = cell.key.condition.absent
    return margins(
        competence(rates.right0.to_numpy(dtype=float), chance_of(smallest.key.condition.n, absent)),
        competence(rates.right1.to_numpy(dtype=float), chance_of(cell.key.condition.n, absent)),
    )


def chance_of(n: float, absent: float) -> float:
    """Return the best success rate without reading: by guessing or, under `--absent`, by always saying "none fits"."""
    return max((1 - absent) / n, absent)


def _curve_point(key: CellKey, trials: pd.DataFrame) -> CurvePoint:
    """Return the result of one cell on these trials."""
    return CurvePoint(
        n=key.condition.n,
        success_rate=intervals.rate(trials.right, trials["item"]),
        chance=chance_of(key.condition.n, key.condition.absent),
        not_asked=float(trials.status.isin(COULD_NOT_BE_ASKED).sum()) / max(len(trials), 1),
    )


def _estimate(curve: Sequence[CurvePoint], tables: Sequence[pd.DataFrame]) -> Crossing:
    """Estimate the crossing from tables that have the same trials in the same order.

    If the dataset has groups, whole groups are resampled too, and each end of the interval is the further of the two.
    """
    items = tables[0]["item"]
    by_item = _resample(curve, tables, intervals.cluster_codes(items))
    groups = group_codes(items)
    if groups is None:
        return by_item
    by_group = _resample(curve, tables, groups)
    return Crossing(by_item.value, min(by_item.low, by_group.low), max(by_item.high, by_group.high))


def _resample(curve: Sequence[CurvePoint], tables: Sequence[pd.DataFrame], clusters: intervals.Positions) -> Crossing:
    """Estimate the crossing, with an interval from resampling clusters. `clusters` has the index of each trial's."""
    first = tables[0]
    successes = [np.bincount(clusters, weights=table.right.to_numpy(dtype=float)) for table in tables]
    return estimate_crossing(
        counts=[point.n for point in curve],
        chances=np.array([point.chance for point in curve]),
        successes=np.column_stack(successes),
        trials=np.bincount(clusters).astype(float),
        trials_per_item=len(first) / first["item"].nunique(),
        rng=seeded_generator("effective options"),
    )


def _finite_or_none(number: float) -> float | None:
    """Return the number, or None in place of infinity, which JSON cannot hold."""
    return number if math.isfinite(number) else None


def _with_rank(entry: EffectiveOptions, entries: Sequence[EffectiveOptions]) -> EffectiveOptions:
    """Return the entry with its rank and its ties, if any other model can be compared with it."""
    rivals = [other for other in entries if other is not entry and _are_comparable(entry, other)]
    if not rivals:
        return entry
    better = [other for other in rivals if _is_ahead(other, entry)]
    tied_with = [other.key.model for other in rivals if other not in better and not _is_ahead(entry, other)]
    return replace(entry, rank=1 + len(better), tied_with=tied_with)


def _overall_ranks(entries: Sequence[EffectiveOptions], same_pairs: Container[frozenset[str]]) -> list[OverallRank]:
    """Rank the models that have a value in every dataset and condition in which any model has one.

    `same_pairs` has the pairs of names that may be one model, and so are not compared.
    """
    settings = list(dict.fromkeys(entry.key.setting for entry in entries if entry.has_value))
    by_model: dict[str, dict[CellKey, EffectiveOptions]] = defaultdict(dict)
    for entry in entries:
        if entry.has_value:
            by_model[entry.key.model][entry.key.setting] = entry
    rows = {}
    for model, by_setting in by_model.items():
        if len(by_setting) == len(settings):
            rows[model] = [by_setting[setting] for setting in settings]

    ranks = []
    for model, row in rows.items():
        others = [other for other in rows if other != model and frozenset((model, other)) not in same_pairs]
        rivals = [other for other in others if all(map(_are_comparable, row, rows[other]))]
        better = [other for other in rivals if _is_ahead_overall(rows[other], row)]
        tied_with = [other for other in rivals if other not in better and not _is_ahead_overall(row, rows[other])]
        if rivals:
            ranks.append(OverallRank(model, 1 + len(better), tied_with))
    return ranks


def _is_ahead_overall(first: Sequence[EffectiveOptions], second: Sequence[EffectiveOptions]) -> bool:
    """Return whether the first model is ahead of the second in some dataset or condition, and behind it in none."""
    return any(map(_is_ahead, first, second)) and not any(map(_is_ahead, second, first))


def _are_comparable(first: EffectiveOptions, second: EffectiveOptions) -> bool:
    """Return whether two models have values from the same data and smallest N, and are both real or both simulated."""
    return (
        first.has_value
        and second.has_value
        and first.key.setting == second.key.setting
        and first.smallest_n == second.smallest_n
        and first.simulated == second.simulated
    )


def _is_ahead(first: EffectiveOptions, second: EffectiveOptions) -> bool:
    """Return whether the first model's whole interval is above the second's.

    Nothing is known of a model beyond its own largest N, so no model is ahead of one whose interval is open.
    """
    if second.high is None:
        return False
    if first.low is None:
        return first.largest_n >= second.high
    return first.low > second.high
