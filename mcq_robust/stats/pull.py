"""Pull: how strongly errors are drawn to the first tenth of the list, whatever the model's accuracy."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from mcq_robust.core.types import Estimate
from mcq_robust.stats import intervals
from mcq_robust.stats.intervals import Floats, Positions


def prefix_size(n: int) -> int:
    return math.ceil(n / 10)


def blind_chance(gold: Positions, n: int) -> Floats:
    """The chance that a position-blind model's error lands in the prefix. Gold 0 is a list with no right answer."""
    k = prefix_size(n)
    return np.where(gold == 0, k / n, (k - (gold <= k)) / (n - 1))


@dataclass(frozen=True)
class PrefixCount:
    trials: int
    errors: int
    in_prefix: int
    expected: float
    p_value: float
    """Exact and one-sided."""

    @property
    def pull(self) -> float:
        return self.pull_at(self.in_prefix)

    @property
    def excess(self) -> float:
        return (self.in_prefix - self.expected) / self.trials

    def pull_at(self, in_prefix: float) -> float:
        room = self.errors - self.expected
        return (in_prefix - self.expected) / room if room else 0.0

    @property
    def most_pull(self) -> float:
        bound = intervals.upper_bound(self.in_prefix, self.errors)
        return self.pull_at(bound * self.errors) if self.errors > self.expected else 1.0

    @property
    def most_excess(self) -> float:
        return intervals.upper_bound(self.in_prefix, self.trials) - self.expected / self.trials


def prefix_count(chosen: Positions, gold: Positions, n: int) -> PrefixCount:
    wrong = chosen != gold
    chances = blind_chance(gold[wrong], n)
    in_prefix = int(np.sum(chosen[wrong] <= prefix_size(n)))
    # The count is a sum of binomials, one for each value that the chance takes.
    distribution = np.ones(1)
    for chance, size in zip(*np.unique(chances, return_counts=True), strict=True):
        distribution = np.convolve(distribution, _binomial(int(size), float(chance)))
    tail = min(1.0, float(distribution[in_prefix:].sum()))
    return PrefixCount(len(chosen), len(chances), in_prefix, float(chances.sum()), tail)


def _binomial(size: int, chance: float) -> Floats:
    hits = np.arange(size + 1)
    ways = special.gammaln(size + 1) - special.gammaln(hits + 1) - special.gammaln(size - hits + 1)
    masses: Floats = np.exp(ways + special.xlogy(hits, chance) + special.xlog1py(size - hits, -chance))
    return masses


def pull(chosen: Positions, gold: Positions, n: int, items: ArrayLike) -> Estimate:
    wrong = chosen != gold
    if n == 2 and gold.all():
        return Estimate.missing("an error has one place to go when N is 2")
    if not wrong.any():
        return Estimate.missing("no errors")
    chance = float(blind_chance(gold[wrong], n).mean())
    share = intervals.rate(chosen[wrong] <= prefix_size(n), np.asarray(items)[wrong])
    return share.mapped(lambda value: (value - chance) / (1 - chance))


def pull_change(
    before: tuple[Positions, Positions],
    after: tuple[Positions, Positions],
    n: int,
    items: ArrayLike,
    rng: np.random.Generator,
) -> Estimate:
    """The change in pull between two paired arms, each (chosen, gold), with a bootstrap over items."""
    if n == 2 or any((chosen == gold).all() for chosen, gold in (before, after)):
        return Estimate.missing("an arm has no pull")
    codes = intervals.cluster_codes(items)
    groups = int(codes.max()) + 1
    weights = intervals.cluster_weights(groups, rng)
    pulls = []
    for chosen, gold in (before, after):
        wrong, chance = chosen != gold, blind_chance(gold, n)
        above = np.bincount(codes, weights=wrong * ((chosen <= prefix_size(n)) - chance))
        room = np.bincount(codes, weights=wrong * (1 - chance))
        with np.errstate(invalid="ignore", divide="ignore"):
            pulls.append((weights @ above) / (weights @ room))
    changes = pulls[1] - pulls[0]
    return intervals.with_width(intervals.percentile_interval(float(changes[0]), changes[1:]), groups, bound=np.inf)
