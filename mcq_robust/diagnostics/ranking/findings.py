"""The models in order at each N, by paired tests, and what becomes of that order as N grows."""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from mcq_robust.core.types import Estimate
from mcq_robust.results.accuracy import estimate_accuracy
from mcq_robust.results.cell_trials import NO_PAIRS, CellKey, CellTrials, paired
from mcq_robust.results.cells import FAMILY_LEVEL
from mcq_robust.results.curves import group_over_n, restrict_to_curve
from mcq_robust.results.findings import FindingKey, Findings
from mcq_robust.results.run import RunResults
from mcq_robust.results.same_items import count_items_set_aside
from mcq_robust.results.same_models import indistinct_pairs
from mcq_robust.stats import intervals
from mcq_robust.stats.multiplicity import holm

_ENOUGH_PAIRS = 30

Candidates = Mapping[str, Sequence[CellTrials]]
"""For each model, its cell on each dataset."""
SamePairs = Collection[frozenset[str]]
"""The pairs of names that stand for one model. They are tied, whatever their results."""


class Standing(Struct, frozen=True):
    """One model's place at one N."""

    model: str
    n: int
    trials: int
    """How many trials got a reply."""
    accuracy: Estimate
    rank: int
    """One more than the number of models that are shown to be better."""
    tied_with: list[str]
    without_reply: float
    """The share of its trials that are in neither the accuracy nor the rank."""


class PairwiseComparison(Struct, frozen=True):
    """The paired test of two models at one N."""

    n: int
    first: str
    second: str
    pairs: int
    lead: Estimate
    """The first one's accuracy less the second's, on the trials that both replied to."""
    holm_p: float
    winner: str | None


class Shift(Struct, frozen=True):
    """Two models that stand otherwise at the largest N than at the smallest."""

    kind: Literal["reversed", "separated", "closed"]
    ahead: str
    """At the largest N; or at the smallest, for a gap that is no longer shown."""
    behind: str


class OrderOnSameItems(Struct, frozen=True):
    """The models ranked again, each on only the trials that it replied to at every N."""

    items_set_aside: int
    standings: list[Standing]
    duels: list[PairwiseComparison]
    """Only those in which both models have the same items as at their other N."""


class Ranking(Struct, frozen=True):
    """The order of the models under one condition, at each N.

    `key` has no model and no N. It has no dataset either where this is the mean over `datasets`.
    """

    key: CellKey
    datasets: list[str]
    standings: list[Standing]
    duels: list[PairwiseComparison]
    shifts: list[Shift]
    order_changes: bool
    """Whether some model is shown to beat another at the smallest N, and to lose to it at the largest."""
    same_items: OrderOnSameItems | None = None
    """Given where the trials differ between the N. `shifts` and `order_changes` then rest on it."""

    @property
    def duels_across_n(self) -> list[PairwiseComparison]:
        """The tests whose results at different N can be compared."""
        return self.same_items.duels if self.same_items else self.duels


def is_ranked(key: CellKey) -> bool:
    """Return whether a cell counts in rankings: it has options, and no padding or perturbation."""
    condition = key.condition
    # `half` is set only in a search for a fix (`cure`), whose cells see just half of the items.
    return bool(condition.n) and not (condition.filler or condition.perturbation or condition.half)


def rankings(cells: Sequence[CellTrials], same_pairs: SamePairs = ()) -> list[Ranking]:
    """Rank the models under each condition: by their mean over the datasets first, and then on each dataset."""
    by_condition: dict[CellKey, list[CellTrials]] = defaultdict(list)
    for cell in cells:
        if is_ranked(cell.key) and len(cell.replied):
            by_condition[replace(cell.key.but(n=0), model="", dataset="")].append(cell)

    means = []
    singles = []
    for key, group in by_condition.items():
        datasets = list(dict.fromkeys(cell.key.dataset for cell in group))
        for dataset in datasets:
            singles.append(_rank(replace(key, dataset=dataset), [dataset], group, same_pairs))
        if len(datasets) > 1:
            means.append(_rank(key, datasets, group, same_pairs))
    return [ranking for ranking in (*means, *singles) if _compares_any_models(ranking)]


def _compares_any_models(ranking: Ranking) -> bool:
    """Return whether any two models of the ranking share a trial."""
    return any(comparison.pairs for comparison in ranking.duels)


def _rank(key: CellKey, datasets: list[str], cells: Sequence[CellTrials], same_pairs: SamePairs) -> Ranking:
    """Rank the models at each N, by their mean accuracy over `datasets`, and find how that order changes with N."""
    cells = _at_counts_fit_to_rank([cell for cell in cells if cell.key.dataset in datasets])
    standings, comparisons = _rank_at_each_n(datasets, cells, same_pairs)
    same_items = _rank_on_same_items(datasets, cells, same_pairs)
    shifts = list(_shifts(same_items.duels if same_items else comparisons, *compared_range(comparisons)))
    return Ranking(
        key=key,
        datasets=datasets,
        standings=standings,
        duels=comparisons,
        shifts=shifts,
        order_changes=any(shift.kind == "reversed" for shift in shifts),
        same_items=same_items,
    )


def _at_counts_fit_to_rank(cells: Sequence[CellTrials]) -> list[CellTrials]:
    """Return the cells or, if `--n auto` chose any N, only those at the N that every model has on every dataset.

    A search gives an N to the models that begin to fall near it. The best of them need not be the best of all.
    """
    if not any(cell.is_searched for cell in cells):
        return list(cells)
    counts_by_series: dict[CellKey, set[int]] = defaultdict(set)
    for cell in cells:
        counts_by_series[cell.key.but(n=0)].add(cell.key.condition.n)
    shared_counts = set.intersection(*counts_by_series.values())
    return [cell for cell in cells if cell.key.condition.n in shared_counts]


def _rank_on_same_items(
    datasets: list[str], cells: Sequence[CellTrials], same_pairs: SamePairs
) -> OrderOnSameItems | None:
    """Rank the models on the trials that each replied to at every N, or return None if those are all its trials."""
    cells_by_key = {cell.key: cell for cell in cells}
    off_curve = set()
    is_restricted = False
    set_aside_by_dataset = dict.fromkeys(datasets, 0)
    for group in group_over_n(cells):
        on_curve = []
        restricted = restrict_to_curve([cell.replied for cell in group])
        for cell, kept in zip(group, restricted, strict=True):
            is_restricted |= len(kept) < len(cell.replied)
            if kept.empty:
                off_curve.add((cell.key.model, cell.key.condition.n))
            else:
                on_curve.append(cell.replied)
                cells_by_key[cell.key] = dataclasses.replace(cell, trials=kept)
        dataset = group[0].key.dataset
        set_aside_by_dataset[dataset] = max(set_aside_by_dataset[dataset], count_items_set_aside(on_curve, restricted))
    if not is_restricted:
        return None
    standings, comparisons = _rank_at_each_n(datasets, list(cells_by_key.values()), same_pairs)
    duels = [duel for duel in comparisons if not off_curve & {(duel.first, duel.n), (duel.second, duel.n)}]
    return OrderOnSameItems(sum(set_aside_by_dataset.values()), standings, duels)


def _rank_at_each_n(
    datasets: Sequence[str], cells: Sequence[CellTrials], same_pairs: SamePairs
) -> tuple[list[Standing], list[PairwiseComparison]]:
    """Return each model's place at each N, and the paired tests behind those places."""
    standings = []
    comparisons = []
    for n in sorted({cell.key.condition.n for cell in cells}):
        candidates = _candidates(cells, n, datasets)
        accuracies = {}
        for model, model_cells in candidates.items():
            accuracies[model] = intervals.average([estimate_accuracy(cell.replied) for cell in model_cells])
        best_first = sorted(candidates, key=lambda model: -(accuracies[model].value or 0))
        at_this_n = _compare_all_pairs(n, {model: candidates[model] for model in best_first}, same_pairs)
        comparisons += at_this_n
        for model in best_first:
            standings.append(_standing(model, candidates[model], accuracies[model], at_this_n))
    return standings, comparisons


def _candidates(cells: Sequence[CellTrials], n: int, datasets: Sequence[str]) -> Candidates:
    """Return the models that have a cell with `n` options on every one of the datasets."""
    by_model: dict[str, dict[str, CellTrials]] = defaultdict(dict)
    for cell in cells:
        if cell.key.condition.n == n:
            by_model[cell.key.model][cell.key.dataset] = cell
    candidates = {}
    for model, by_dataset in by_model.items():
        if by_dataset.keys() >= set(datasets):
            candidates[model] = [by_dataset[dataset] for dataset in datasets]
    return candidates


def _standing(
    model: str, cells: Sequence[CellTrials], accuracy: Estimate, comparisons: Sequence[PairwiseComparison]
) -> Standing:
    """Return one model's rank and ties at one number of options, given all the pairwise tests at that number."""
    tied_with = []
    losses = 0
    for comparison in comparisons:
        if model not in (comparison.first, comparison.second):
            continue
        other = comparison.first if comparison.second == model else comparison.second
        if comparison.winner is None:
            tied_with.append(other)
        elif comparison.winner == other:
            losses += 1
    replies = sum(len(cell.replied) for cell in cells)
    return Standing(
        model=model,
        n=cells[0].key.condition.n,
        trials=replies,
        accuracy=accuracy,
        rank=1 + losses,
        tied_with=tied_with,
        without_reply=1 - replies / sum(len(cell.trials) for cell in cells),
    )


def _compare_all_pairs(n: int, candidates: Candidates, same_pairs: SamePairs) -> list[PairwiseComparison]:
    """Test every two models against each other, with Holm's correction over all the pairs at this N."""
    uncorrected = []
    for first, second in itertools.combinations(candidates, 2):
        by_dataset = list(map(paired, candidates[second], candidates[first]))
        if all(map(len, by_dataset)):
            lead, p_value = intervals.mean_of_means([(pairs.change, pairs.item) for pairs in by_dataset])
            uncorrected.append(PairwiseComparison(n, first, second, sum(map(len, by_dataset)), lead, p_value, None))
        else:
            uncorrected.append(PairwiseComparison(n, first, second, 0, Estimate.missing(NO_PAIRS), 1.0, None))

    comparisons = []
    adjusted_p_values = holm([comparison.holm_p for comparison in uncorrected])
    for comparison, holm_p in zip(uncorrected, adjusted_p_values, strict=True):
        winner = None
        if holm_p <= FAMILY_LEVEL and frozenset((comparison.first, comparison.second)) not in same_pairs:
            winner = comparison.first if comparison.lead.is_above(0) else comparison.second
        comparisons.append(replace(comparison, holm_p=holm_p, winner=winner))
    return comparisons


def compared_range(comparisons: Sequence[PairwiseComparison]) -> tuple[int, int]:
    """Return the smallest and the largest N at which two models were compared.

    Comparisons on very few trials count only if there are no others.
    """
    counts = [comparison.n for comparison in comparisons if comparison.pairs >= _ENOUGH_PAIRS]
    if not counts:
        counts = [comparison.n for comparison in comparisons if comparison.pairs]
    return min(counts, default=0), max(counts, default=0)


def _shifts(comparisons: Sequence[PairwiseComparison], smallest: int, largest: int) -> Iterator[Shift]:
    """Yield each pair of models whose winner differs between the smallest and the largest number of options."""
    winners_at_smallest = {}
    for comparison in comparisons:
        if comparison.n == smallest and comparison.pairs:
            winners_at_smallest[frozenset((comparison.first, comparison.second))] = comparison.winner
    for comparison in comparisons:
        models = frozenset((comparison.first, comparison.second))
        if comparison.n != largest or not comparison.pairs or models not in winners_at_smallest:
            continue
        earlier_winner = winners_at_smallest[models]
        ahead = comparison.winner or earlier_winner
        if ahead is None or earlier_winner == comparison.winner:
            continue
        (behind,) = models - {ahead}
        if comparison.winner is None:
            yield Shift("closed", ahead, behind)
        elif earlier_winner is None:
            yield Shift("separated", ahead, behind)
        else:
            yield Shift("reversed", ahead, behind)


class Lead(NamedTuple):
    """One model is shown to be more accurate than another at one N."""

    ahead: str
    behind: str
    n: int


def opposite_leads_between(ranking: Ranking) -> list[Lead]:
    """Return the leads that show only between the smallest and the largest N, where the other model leads at one end.

    A comparison of the two ends alone would miss these changes of order. Each pair is given once, at its largest N.
    """
    smallest, largest = compared_range(ranking.duels)
    leads = []
    for duel in ranking.duels_across_n:
        if duel.winner:
            (behind,) = {duel.first, duel.second} - {duel.winner}
            leads.append(Lead(duel.winner, behind, duel.n))
    at_ends = {(lead.ahead, lead.behind) for lead in leads if lead.n in (smallest, largest)}
    opposite = {}
    for lead in leads:
        pair = (lead.ahead, lead.behind)
        if smallest < lead.n < largest and pair not in at_ends and (lead.behind, lead.ahead) in at_ends:
            opposite[pair] = lead
    return list(opposite.values())


RANKINGS = FindingKey[Ranking]("ranking")
REAL_RANKINGS = FindingKey[Ranking]("ranking_of_real_models")
"""The rankings again without the simulated models, where there are both kinds."""


def add_rankings(cells: Sequence[CellTrials], findings: Findings) -> None:
    """Add the order of all models, and that of the real ones alone if some are simulated."""
    same_pairs = indistinct_pairs(findings)
    findings.add(RANKINGS, rankings(cells, same_pairs))
    if any(cell.simulated for cell in cells):
        findings.add(REAL_RANKINGS, rankings([cell for cell in cells if not cell.simulated], same_pairs))


def rankings_to_report(findings: Findings) -> list[Ranking]:
    """Return the rankings that a reader is told of, in which no simulated model stands against a real one."""
    kinds = {cell.simulated for cell in findings.cells}
    return findings.get(REAL_RANKINGS if len(kinds) > 1 else RANKINGS)


def analyse_run(run: RunResults, findings: Findings) -> None:
    """Add the order of the models, if the run's accuracies are fit to be ranked."""
    if run.rules.is_benchmark:
        add_rankings(run.cells, findings)
