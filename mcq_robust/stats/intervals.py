"""95% intervals and tests that cluster by item, since an item shown twice is not two independent trials.

Where the cluster ids also name groups, `rate` and the functions on means cluster by group too. The wider wins.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from mcq_robust.core.types import Estimate
from mcq_robust.stats.clusters import group_codes, has_groups

Positions = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Booleans = NDArray[np.bool_]

Z = 1.959963984540054
"""The 97.5% quantile of the standard normal distribution."""
NO_TRIALS = "no trials"
RESAMPLES = 999
_TIE_TOLERANCE = 1e-12


class _StandardError(NamedTuple):
    """The standard error of a mean, with the degrees of freedom of its t distribution."""

    error: float
    degrees_of_freedom: int


def wilson(share: float, size: float, quantile: float = Z) -> Estimate:
    """Return Wilson's score interval for a proportion p = `share` of `size` trials.

    With s = quantile² / size, the interval is (p + s/2 ± sqrt(s * p * (1 - p) + s²/4)) / (1 + s).
    """
    spread = quantile**2 / size
    centre = (share + spread / 2) / (1 + spread)
    half_width = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return _bounded_estimate(share, centre - half_width, centre + half_width, bounds=(0.0, 1.0))


def _bounded_estimate(value: float, low: float, high: float, *, bounds: tuple[float, float]) -> Estimate:
    """Return an estimate whose interval is cut to the bounds, but always contains the value."""
    low = max(bounds[0], low)
    high = min(bounds[1], high)
    return Estimate(value, min(value, low), max(value, high))


def cluster_codes(clusters: ArrayLike) -> Positions:
    """Replace each cluster id with its index, from 0, among the sorted distinct ids. Both shapes are (trials,)."""
    ids = clusters if isinstance(clusters, pd.Series) else np.asarray(clusters)
    if isinstance(ids, pd.Series) and isinstance(ids.dtype, pd.StringDtype) and len(ids) > 1:
        # Texts are slow to hash and sort, and those of a large log are in order already.
        earlier: Any = ids.array[:-1]
        later = ids.array[1:]
        if not ids.hasnans and np.asarray(earlier <= later, dtype=bool).all():
            return np.cumsum(np.insert(np.asarray(earlier != later, dtype=bool), 0, False))
    codes: Positions = pd.factorize(ids, sort=True)[0]
    return codes


def cluster_weights(cluster_count: int, rng: np.random.Generator) -> Floats:
    """Return how often each cluster occurs in each bootstrap resample, shape (1 + RESAMPLES, clusters).

    The first row is all ones, for the data itself.
    """
    equal_chances = np.full(cluster_count, 1 / cluster_count)
    resamples = rng.multinomial(cluster_count, equal_chances, size=RESAMPLES)
    return np.vstack([np.ones(cluster_count), resamples])


def _cluster_variance(values: Floats, clusters: ArrayLike) -> tuple[float, int]:
    """Return the cluster-robust variance of the mean, and the number of clusters G.

        variance = G / (G - 1) * Σ (sum of a cluster's residuals)² / trials²

    Both arguments have shape (trials,).
    """
    residual_sums = np.bincount(cluster_codes(clusters), weights=values - values.mean())
    cluster_count = len(residual_sums)
    sum_of_squares = float(residual_sums @ residual_sums)
    variance = sum_of_squares * cluster_count / max(cluster_count - 1, 1) / len(values) ** 2
    return variance, cluster_count


def _group_variance(values: Floats, groups: Positions) -> tuple[float, int]:
    """Return the variance of the mean by the jackknife that leaves out one group at a time, and the number of groups G.

        variance = (G - 1) / G * Σ (mean without a group - mean)²

    The usual cluster-robust variance is too small where groups are few and unequal. For equal groups they agree.
    Both arguments have shape (trials,).
    """
    residual_sums = np.bincount(groups, weights=values - values.mean())
    shifts = residual_sums / (len(values) - np.bincount(groups))
    group_count = len(shifts)
    return float(shifts @ shifts) * (group_count - 1) / group_count, group_count


def _t_quantile(degrees_of_freedom: float, probability: float) -> float:
    """Return a quantile of Student's t distribution."""
    return float(special.stdtrit(degrees_of_freedom, probability))


def _two_sided_t_p_value(value: float, error: float, degrees_of_freedom: float) -> float:
    """Return 2 * P(T < -|value| / error) under Student's t distribution."""
    return 2 * float(special.stdtr(degrees_of_freedom, -abs(value) / error))


def rate(hits: ArrayLike, clusters: ArrayLike) -> Estimate:
    """Return a proportion p, with Wilson's interval at the effective sample size (Korn and Graubard 1998).

        effective size = min(trials, p * (1 - p) / cluster-robust variance of p)

    `hits` (0 or 1) and the cluster ids both have shape (trials,).
    """
    values = np.asarray(hits, dtype=float)
    trials = len(values)
    if not trials:
        return Estimate.missing(NO_TRIALS)
    share = float(values.mean())
    variance, cluster_count = _cluster_variance(values, clusters)
    # With one outcome throughout, the data cannot show that repeats of an item add anything.
    if cluster_count == 1 or share in (0.0, 1.0):
        return wilson(share, cluster_count)
    by_item = wilson(share, trials)
    if cluster_count < trials:
        by_item = _wilson_at_effective_size(share, trials, variance, cluster_count)
    groups = group_codes(clusters)
    if groups is None:
        return by_item
    by_group = _wilson_at_effective_size(share, trials, *_group_variance(values, groups))
    return max(by_item, by_group, key=lambda estimate: (estimate.high or 0.0) - (estimate.low or 0.0))


def _wilson_at_effective_size(share: float, trials: int, variance: float, cluster_count: int) -> Estimate:
    """Return Wilson's interval for a proportion with this variance, with the t quantile for this many clusters."""
    effective_size: float = trials
    if variance:
        effective_size = min(trials, share * (1 - share) / variance)
    return wilson(share, effective_size, _t_quantile(cluster_count - 1, 0.975))


def _standard_error(values: Floats, clusters: ArrayLike, step: float) -> _StandardError:
    """Return the standard error of a mean over G clusters: sqrt(cluster-robust variance + 2 * (step / G)²).

    The second term is one imagined step up and one down, as in Agresti and Min (2005), so that a run of equal values
    keeps some width. The step is a whole item's, since an item tends to change in all of its trials or in none.
    Both arrays have shape (trials,). With groups, it is the error by item or by group, whichever gives the wider
    95% interval.
    """
    variance, cluster_count = _cluster_variance(values, clusters)
    imagined_variance = 2 * (step / cluster_count) ** 2
    by_item = _StandardError(math.sqrt(variance + imagined_variance), degrees_of_freedom=cluster_count - 1)
    groups = group_codes(clusters)
    if groups is None:
        return by_item
    variance, group_count = _group_variance(values, groups)
    by_group = _StandardError(math.sqrt(variance + imagined_variance), degrees_of_freedom=group_count - 1)
    return max(by_item, by_group, key=lambda way: way.error * _t_quantile(way.degrees_of_freedom, 0.975))


def mean(
    sample: ArrayLike, clusters: ArrayLike, *, step: float = 1.0, bounds: tuple[float, float] = (-1.0, 1.0)
) -> Estimate:
    """Return a mean with a cluster-robust interval: mean ± t(97.5%, clusters - 1) * standard error.

    `sample` and the cluster ids have shape (trials,). `step` is the size of one imagined change, which keeps some
    width when all values are equal. The interval is cut to `bounds`. The defaults suit paired differences of two rates.
    """
    values = np.asarray(sample, dtype=float)
    if not len(values):
        return Estimate.missing(NO_TRIALS)
    error, degrees_of_freedom = _standard_error(values, clusters, step)
    value = float(values.mean())
    half_width = math.inf
    if degrees_of_freedom:
        half_width = _t_quantile(degrees_of_freedom, 0.975) * error
    return _bounded_estimate(value, value - half_width, value + half_width, bounds=bounds)


def lower_bound(sample: ArrayLike, clusters: ArrayLike) -> float:
    """Return the one-sided 95% lower bound of a mean: mean - t(95%, clusters - 1) * standard error.

    Both arguments have shape (trials,). The standard error is that of `mean`. One cluster gives minus infinity.
    """
    values = np.asarray(sample, dtype=float)
    error, degrees_of_freedom = _standard_error(values, clusters, step=1.0)
    if not degrees_of_freedom:
        return -math.inf
    return float(values.mean()) - _t_quantile(degrees_of_freedom, 0.95) * error


def mean_p_value(sample: ArrayLike, clusters: ArrayLike, *, step: float = 1.0) -> float:
    """Return the two-sided p-value of a zero mean, from t = mean / cluster-robust standard error.

    Both arrays have shape (trials,). `step` and the standard error are those of `mean`. With fewer than two clusters
    the p-value is 1.
    """
    values = np.asarray(sample, dtype=float)
    if not len(values):
        return 1.0
    error, degrees_of_freedom = _standard_error(values, clusters, step)
    if not degrees_of_freedom:
        return 1.0
    return _two_sided_t_p_value(values.mean(), error, degrees_of_freedom)


def mean_of_means(strata: Sequence[tuple[ArrayLike, ArrayLike]]) -> tuple[Estimate, float]:
    """Return the unweighted mean of K strata's means, and the two-sided p-value that it is zero.

        standard error = sqrt(Σ error²) / K
        degrees of freedom = (Σ error²)² / Σ (error⁴ / the stratum's degrees of freedom)    (Satterthwaite)

    Each stratum is (paired differences of two rates, cluster ids), both of shape (trials in the stratum,).
    """
    if len(strata) == 1:
        sample, clusters = strata[0]
        if not has_groups(clusters):
            clusters = cluster_codes(clusters)  # Texts are slow to sort, and this sorts them only once.
        return mean(sample, clusters), mean_p_value(sample, clusters)

    stratum_means = []
    stratum_errors = []
    for sample, clusters in strata:
        values = np.asarray(sample, dtype=float)
        stratum_means.append(values.mean())
        stratum_errors.append(_standard_error(values, clusters, step=1.0))
    value = float(np.mean(stratum_means))
    if any(stratum.degrees_of_freedom < 1 for stratum in stratum_errors):
        return Estimate(value, -1.0, 1.0), 1.0

    variance = sum(stratum.error**2 for stratum in stratum_errors)
    degrees_of_freedom = variance**2 / sum(stratum.error**4 / stratum.degrees_of_freedom for stratum in stratum_errors)
    error = math.sqrt(variance) / len(strata)
    half_width = _t_quantile(degrees_of_freedom, 0.975) * error
    estimate = Estimate(value, max(-1.0, value - half_width), min(1.0, value + half_width))
    return estimate, _two_sided_t_p_value(value, error, degrees_of_freedom)


def average(estimates: Sequence[Estimate]) -> Estimate:
    """Return the mean of K independent estimates, with an interval built from theirs (Zou and Donner 2008).

    The interval runs from mean - sqrt(Σ (value - low)²) / K to mean + sqrt(Σ (high - value)²) / K.
    """
    count = len(estimates)
    if count == 1:
        return estimates[0]
    rows = [(estimate.value, estimate.low, estimate.high) for estimate in estimates]
    values, lows, highs = np.array(rows, dtype=float).T
    value = float(values.mean())
    distance_below = math.hypot(*(values - lows)) / count
    distance_above = math.hypot(*(highs - values)) / count
    return Estimate(value, value - distance_below, value + distance_above)


def upper_bound(count: int, size: int) -> float:
    """Return the one-sided 95% Clopper-Pearson upper bound on a rate of `count` in `size`.

    It is the 95% quantile of Beta(count + 1, size - count).
    """
    if count >= size:
        return 1.0
    return float(special.betaincinv(count + 1, size - count, 0.95))


def percentile_interval(value: float, draws: Floats) -> Estimate:
    """Return the value with the 2.5% and 97.5% quantiles of its bootstrap draws, shape (draws,), as its interval.

    The interval is widened to contain the value. There is no estimate if fewer than half of the draws are finite.
    """
    finite_draws = draws[np.isfinite(draws)]
    if len(finite_draws) < len(draws) / 2:
        return Estimate.missing("too few trials for an interval")
    low, high = np.quantile(finite_draws, [0.025, 0.975])
    return Estimate(value, min(value, float(low)), max(value, float(high)))


def bootstrap_test(draws: Floats, clusters: int, *, bound: float) -> tuple[Estimate, float]:
    """Return a statistic with a t interval from its bootstrap over G clusters, and the p-value that it is zero.

        standard error = sqrt(G / (G - 1) * variance of the resampled values), and at least 1 / (2 G)

    `draws` has the observed value and then the resampled ones. The interval is cut to ± `bound`.
    """
    value = float(draws[0])
    if clusters < 2:
        return Estimate(value, -bound, bound), 1.0
    error = max(math.sqrt(clusters / (clusters - 1) * draws[1:].var()), 1 / (2 * clusters))
    half_width = _t_quantile(clusters - 1, 0.975) * error
    estimate = _bounded_estimate(value, value - half_width, value + half_width, bounds=(-bound, bound))
    return estimate, _two_sided_t_p_value(value, error, clusters - 1)


def monte_carlo_p(observed: float, draws: Floats) -> float:
    """Return the Monte Carlo p-value: (1 + draws that are at least as large as `observed`) / (1 + draws).

    `draws` holds the statistic under the null hypothesis, shape (draws,). Counting ties and adding one keeps the
    p-value valid, and never zero.
    """
    as_extreme = int(np.sum(draws >= observed - _TIE_TOLERANCE))
    return (1 + as_extreme) / (1 + len(draws))


def with_minimum_width(estimate: Estimate, items: int, bound: float = 1.0) -> Estimate:
    """Widen an interval to at least value ± 1 / items, and then cut it to ± bound.

    A bootstrap gives no width where nothing varies, so the interval is made at least one item's worth.
    """
    if estimate.value is None:
        return estimate
    low = min(estimate.low or 0.0, estimate.value - 1 / items)
    high = max(estimate.high or 0.0, estimate.value + 1 / items)
    return Estimate(estimate.value, max(-bound, low), min(bound, high))
