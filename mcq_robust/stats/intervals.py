"""Intervals that cluster by item, since an item shown twice is not two independent trials."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from mcq_robust.core.types import Estimate

Positions = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]

Z = 1.959963984540054
NO_TRIALS = "no trials"
RESAMPLES = 999


def wilson(share: float, size: float, quantile: float = Z) -> Estimate:
    spread = quantile**2 / size
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return Estimate(share, min(share, max(0.0, centre - half)), max(share, min(1.0, centre + half)))


def cluster_codes(clusters: ArrayLike) -> Positions:
    codes: Positions = pd.factorize(clusters if isinstance(clusters, pd.Series) else np.asarray(clusters), sort=True)[0]
    return codes


def cluster_weights(groups: int, rng: np.random.Generator) -> Floats:
    """Draws by clusters: how often each is in a resample. The first row is the data itself."""
    return np.vstack([np.ones(groups), rng.multinomial(groups, np.full(groups, 1 / groups), size=RESAMPLES)])


def _cluster_variance(values: Floats, clusters: ArrayLike) -> tuple[float, int]:
    """The cluster-robust variance of the mean, and the number of clusters."""
    residuals = np.bincount(cluster_codes(clusters), weights=values - values.mean())
    groups = len(residuals)
    return float(residuals @ residuals) * groups / max(groups - 1, 1) / len(values) ** 2, groups


def rate(hits: ArrayLike, clusters: ArrayLike) -> Estimate:
    """Wilson's interval at the effective sample size (Korn and Graubard 1998).

    Both arguments have one entry a trial.
    """
    values = np.asarray(hits, dtype=float)
    if not len(values):
        return Estimate.missing(NO_TRIALS)
    share = float(values.mean())
    variance, groups = _cluster_variance(values, clusters)
    # With one outcome throughout, the data cannot show that repeats of an item add anything.
    if groups in (1, len(values)) or share in (0.0, 1.0):
        return wilson(share, groups)
    size = min(len(values), share * (1 - share) / variance) if variance else len(values)
    return wilson(share, size, float(special.stdtrit(groups - 1, 0.975)))


def _standard_error(values: Floats, clusters: ArrayLike, step: float) -> tuple[float, int]:
    variance, groups = _cluster_variance(values, clusters)
    # One imagined step up and one down, as in Agresti and Min (2005), so that a run of equal values keeps some width.
    # It is a whole item's, since an item tends to change in all of its trials or in none.
    return math.sqrt(variance + 2 * (step / groups) ** 2), groups - 1


def mean(
    sample: ArrayLike, clusters: ArrayLike, *, step: float = 1.0, bounds: tuple[float, float] = (-1.0, 1.0)
) -> Estimate:
    """A mean with a cluster-robust t interval. By default the values are paired differences of two rates."""
    values = np.asarray(sample, dtype=float)
    if not len(values):
        return Estimate.missing(NO_TRIALS)
    error, freedom = _standard_error(values, clusters, step)
    value = float(values.mean())
    half = float(special.stdtrit(freedom, 0.975)) * error if freedom else math.inf
    return Estimate(value, min(value, max(bounds[0], value - half)), max(value, min(bounds[1], value + half)))


def lower_bound(sample: ArrayLike, clusters: ArrayLike) -> float:
    """The one-sided 95% bound that goes with `mean`."""
    values = np.asarray(sample, dtype=float)
    error, freedom = _standard_error(values, clusters, 1.0)
    return float(values.mean() - special.stdtrit(freedom, 0.95) * error) if freedom else -math.inf


def mean_p_value(sample: ArrayLike, clusters: ArrayLike, *, step: float = 1.0) -> float:
    """The two-sided test of a zero mean that goes with `mean`."""
    values = np.asarray(sample, dtype=float)
    if not len(values):
        return 1.0
    error, freedom = _standard_error(values, clusters, step)
    return float(2 * special.stdtr(freedom, -abs(values.mean()) / error)) if freedom else 1.0


def mean_of_means(strata: Sequence[tuple[ArrayLike, ArrayLike]]) -> tuple[Estimate, float]:
    """Of paired differences and their clusters, with each stratum weighing the same; and the p-value of a zero mean.

    The degrees of freedom are Satterthwaite's.
    """
    samples = [(np.asarray(sample, dtype=float), clusters) for sample, clusters in strata]
    if len(samples) == 1:
        return mean(*samples[0]), mean_p_value(*samples[0])
    value = float(np.mean([sample.mean() for sample, _ in samples]))
    errors = [_standard_error(sample, clusters, 1.0) for sample, clusters in samples]
    if any(freedom < 1 for _, freedom in errors):
        return Estimate(value, -1.0, 1.0), 1.0
    variance = sum(error**2 for error, _ in errors)
    freedom = variance**2 / sum(error**4 / own for error, own in errors)
    error = math.sqrt(variance) / len(samples)
    half = float(special.stdtrit(freedom, 0.975)) * error
    p_value = 2 * float(special.stdtr(freedom, -abs(value) / error))
    return Estimate(value, max(-1.0, value - half), min(1.0, value + half)), p_value


def average(estimates: Sequence[Estimate]) -> Estimate:
    """Of independent estimates, from their own intervals (Zou and Donner 2008)."""
    if len(estimates) == 1:
        return estimates[0]
    values, lows, highs = np.array([(each.value, each.low, each.high) for each in estimates], dtype=float).T
    value, below, above = values.mean(), math.hypot(*values - lows), math.hypot(*highs - values)
    return Estimate(float(value), float(value - below / len(values)), float(value + above / len(values)))


def upper_bound(count: int, size: int) -> float:
    """The one-sided 95% Clopper-Pearson bound on a rate."""
    return 1.0 if count >= size else float(special.betaincinv(count + 1, size - count, 0.95))


def percentile_interval(value: float, draws: Floats) -> Estimate:
    usable = draws[np.isfinite(draws)]
    if len(usable) < len(draws) / 2:
        return Estimate.missing("too few trials for an interval")
    low, high = np.quantile(usable, [0.025, 0.975])
    return Estimate(value, min(value, float(low)), max(value, float(high)))


def monte_carlo_p(observed: float, draws: Floats) -> float:
    """Counts ties and adds one, so that the p-value is valid and never zero."""
    return (1 + int(np.sum(draws >= observed - 1e-12))) / (1 + len(draws))


def with_width(estimate: Estimate, items: int, bound: float = 1.0) -> Estimate:
    """A bootstrap gives no width where nothing varies, so the interval is at least one item's worth."""
    value, (low, high) = estimate.value, (estimate.low or 0.0, estimate.high or 0.0)
    if value is None:
        return estimate
    return Estimate(value, max(-bound, min(low, value - 1 / items)), min(bound, max(high, value + 1 / items)))
