"""Where answers fall, beside where the right answers were.

`chosen` and `gold` hold one position from 1 for each answered trial, and `n` is the number of options.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from mcq_robust.core.types import Estimate
from mcq_robust.stats import intervals
from mcq_robust.stats.intervals import Floats, Positions

_ITEMS_AT_ONCE = 5000
_NORMAL_FROM = 5000
"""From this many errors, their counts are drawn from the normal with the same mean and covariance."""
NULL_DRAWS = 1999


def histogram(positions: Positions, n: int) -> Positions:
    return np.bincount(positions - 1, minlength=n)


def bin_of(positions: Positions, n: int, bins: int) -> Positions:
    """Which of min(n, bins) near-equal parts of the list each position is in, from 0."""
    return (positions - 1) * min(n, bins) // n


def excess_prefix_mass(chosen: Positions, gold: Positions, n: int, items: ArrayLike) -> Estimate:
    """ΔPFI10: how much more often the choice is in the first ten places than the right answer is."""
    if n <= 10:
        return Estimate.missing("every position is in the first ten when N is 10 or less")
    return intervals.mean((chosen <= 10).astype(int) - (gold <= 10), items)


def ks_of(counts: Positions, reference: Positions | Floats) -> Floats:
    """The largest distance between two CDFs, from histograms of equal total along the last axis."""
    distance: Floats = np.abs(np.cumsum(counts - reference, axis=-1)).max(axis=-1) / reference.sum()
    return distance


def entropy_of(counts: Positions) -> Floats:
    shares = counts / counts.sum(axis=-1, keepdims=True)
    entropy: Floats = special.entr(shares).sum(axis=-1) / math.log(counts.shape[-1])
    return entropy


def _normal_draws(covariance: Floats, count: int, rng: np.random.Generator) -> Floats:
    """By Cholesky's factor, which unlike eigenvectors is the same on every machine."""
    factor = np.linalg.cholesky(covariance + np.eye(len(covariance)) * 1e-9 * (1 + covariance.trace()))
    return rng.standard_normal((count, len(covariance))) @ factor.T


def ks_distance(chosen: Positions, gold: Positions, n: int, items: ArrayLike, rng: np.random.Generator) -> Estimate:
    """KS, with an interval from a simultaneous band on the difference of the CDFs.

    A maximum is off by no more than the worst of its terms, so this holds where a plain bootstrap, being biased,
    can miss its own point value. The band comes from a multiplier bootstrap over items.
    """
    value = float(ks_of(histogram(chosen, n), histogram(gold, n)))
    codes = intervals.cluster_codes(items)
    mean = np.cumsum(histogram(chosen, n) - histogram(gold, n)) / len(chosen)
    scatter = np.zeros((n, n))
    for first in range(0, int(codes.max()) + 1, _ITEMS_AT_ONCE):
        rows = (codes >= first) & (codes < first + _ITEMS_AT_ONCE)
        trials, starts = np.bincount(codes[rows] - first), n * (codes[rows] - first) - 1
        counts = [np.bincount(starts + places[rows], minlength=n * len(trials)) for places in (chosen, gold)]
        by_item = np.cumsum((counts[0] - counts[1]).reshape(-1, n), axis=1) - np.outer(trials, mean)
        scatter += by_item.T @ by_item
    noise = np.abs(_normal_draws(scatter, 399, rng)).max(axis=1)
    half = math.hypot(float(np.quantile(noise, 0.95)), 3.0) / len(chosen)  # 3/T is the rule of three
    return Estimate(value, max(0.0, value - half), min(1.0, value + half))


def normalized_entropy(chosen: Positions, n: int, items: ArrayLike) -> Estimate:
    """The plug-in entropy. It runs low by at most ln(1 + (N-1)/T) (Paninski 2003), which the upper end allows for."""
    counts = histogram(chosen, n)
    surprise = -np.log(counts[chosen - 1] / len(chosen)) / math.log(n)
    spread = intervals.mean(surprise, items, bounds=(0.0, 1.0))
    value = min(1.0, float(entropy_of(counts)))
    bias = math.log1p((n - 1) / len(chosen)) / math.log(n)
    return Estimate(value, min(value, spread.low or 0.0), min(1.0, (spread.high or 0.0) + bias))


def recall_spread(right: ArrayLike, gold: Positions, n: int) -> float:
    """RStd (Zheng et al. 2024): the population SD of recall across the gold positions that occur."""
    shown = histogram(gold, n)
    hits = np.bincount(gold - 1, weights=np.asarray(right, dtype=float), minlength=n)
    return float(np.std(hits[shown > 0] / shown[shown > 0]))


@dataclass(frozen=True)
class BlindModel:
    """What a position-blind model with the same errors would show: each error redrawn from the wrong slots."""

    ks: Estimate
    entropy: Estimate
    cdf_low: Floats
    cdf_high: Floats
    errors_p_value: float
    """Of the KS distance between where the errors fell and where they would fall."""
    spread_p_value: float
    """Of how much the errors share positions."""


def blind_model(chosen: Positions, gold: Positions, n: int, rng: np.random.Generator) -> BlindModel:
    wrong = chosen != gold
    errors = _redrawn_errors(gold[wrong], n, rng)
    answers = errors + histogram(gold[~wrong], n)
    low, high = np.quantile(np.cumsum(answers, axis=1) / len(chosen), [0.025, 0.975], axis=0)
    return BlindModel(
        ks=_band(ks_of(answers, histogram(gold, n))),
        entropy=_band(entropy_of(answers)),
        cdf_low=low,
        cdf_high=high,
        errors_p_value=_errors_p_value(chosen[wrong], gold[wrong], n, errors),
        spread_p_value=intervals.monte_carlo_p(
            float((histogram(chosen[wrong], n) ** 2).sum()), (errors**2).sum(axis=1)
        ),
    )


def _redrawn_errors(gold: Positions, n: int, rng: np.random.Generator) -> Positions:
    """NULL_DRAWS histograms of errors that each land anywhere but on their own gold position."""
    if len(gold) >= max(_NORMAL_FROM, 50 * n):
        chances, golds = (1 - np.eye(n)) / (n - 1), histogram(gold, n)
        covariance = np.diag(golds @ chances) - chances.T @ (golds[:, None] * chances)
        rounded: Positions = np.rint(golds @ chances + _normal_draws(covariance, NULL_DRAWS, rng)).astype(np.int64)
        return rounded.clip(0)
    counts = np.zeros((NULL_DRAWS, n), dtype=np.int64)
    rows = max(1, 500_000 // max(len(gold), 1))
    own = (gold - 1).astype(np.int16)
    for start in range(0, NULL_DRAWS, rows):
        block = counts[start : start + rows]
        slots = rng.integers(0, n - 1, size=(len(block), len(gold)), dtype=np.int16)
        slots += slots >= own
        cells = slots + n * np.arange(len(block))[:, None]
        block += np.bincount(cells.ravel(), minlength=block.size).reshape(block.shape)
    return counts


def _errors_p_value(chosen: Positions, gold: Positions, n: int, draws: Positions) -> float:
    if not len(chosen):
        return 1.0
    expected = (len(gold) - histogram(gold, n)) / (n - 1)
    observed = float(ks_of(histogram(chosen, n), expected))
    # The draws cannot go below 1/2000, which Holm's correction over many cells would swamp. Past that, the DKW
    # inequality, with Bretagnolle's constant for unequal distributions, bounds the same tail.
    bound = 2 * math.e * math.exp(-2 * len(chosen) * observed**2)
    return min(intervals.monte_carlo_p(observed, ks_of(draws, expected)), bound)


def _band(draws: Floats) -> Estimate:
    low, middle, high = np.quantile(draws, [0.025, 0.5, 0.975])
    return Estimate(float(middle), float(low), float(high))


def accuracy_by_part_p_value(chosen: Positions, gold: Positions, n: int, parts: int, rng: np.random.Generator) -> float:
    """Whether accuracy depends on where the right answer is: a permutation test of the chi-square statistic."""
    part = bin_of(gold, n, parts)
    shown = np.bincount(part)
    right = np.bincount(part, weights=chosen == gold)[shown > 0]
    shown = shown[shown > 0]
    share = right.sum() / shown.sum()
    if len(shown) < 2 or share in (0.0, 1.0):
        return 1.0

    def chi_square(hits: Positions | Floats) -> Floats:
        statistic: Floats = ((hits - share * shown) ** 2 / (share * (1 - share) * shown)).sum(axis=-1)
        return statistic

    observed = float(chi_square(right))
    draws = chi_square(rng.multivariate_hypergeometric(shown, int(right.sum()), size=NULL_DRAWS))
    p_value = intervals.monte_carlo_p(observed, draws)
    beyond_the_draws = observed > draws.max() and min(share, 1 - share) * shown.min() >= 5
    return min(p_value, float(special.chdtrc(len(shown) - 1, observed))) if beyond_the_draws else p_value


def uniformity_p_value(positions: Positions, n: int) -> float:
    """A chi-square test, by tenth of the list, that positions are uniform."""
    expected = np.bincount(bin_of(np.arange(1, n + 1), n, 10)) / n * len(positions)
    observed = np.bincount(bin_of(positions, n, 10), minlength=len(expected))
    return float(special.chdtrc(len(expected) - 1, ((observed - expected) ** 2 / expected).sum()))
