"""The wild cluster bootstrap-t with the null imposed (Cameron, Gelbach and Miller 2008)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mcq_robust.core.types import Estimate
from mcq_robust.stats.intervals import Floats, cluster_codes, monte_carlo_p

FEW_CLUSTERS = 12
# With few clusters, signs alone give too few different draws (Webb 2023).
_WEBB = np.array([sign * math.sqrt(square) for sign in (-1, 1) for square in (0.5, 1.0, 1.5)])


@dataclass(frozen=True)
class WildTest:
    estimate: Estimate
    p_value: float
    t: float


def wild_cluster_test(
    outcome: Floats,
    design: Floats,
    clusters: ArrayLike,
    column: int,
    draws: int,
    rng: np.random.Generator,
    bound: float = 1.0,
) -> WildTest:
    """Tests one coefficient of a linear regression. Its interval is the values that the test does not reject.

    `outcome` and `clusters` have one entry a row, `design` is rows by coefficients, and `bound` limits the search.
    """
    codes = cluster_codes(clusters)
    groups = int(codes.max()) + 1
    weights = rng.choice(_WEBB if groups < FEW_CLUSTERS else [-1.0, 1.0], size=(draws, groups))
    weights = np.vstack([np.ones(groups), weights])  # the first row gives the data's own statistic
    membership = np.eye(groups)[codes].T
    projection = np.linalg.pinv(design)
    influence = projection[column]
    leverage = membership @ (influence[:, None] * design)
    others = np.delete(design, column, axis=1)
    annihilator = np.eye(len(outcome)) - others @ np.linalg.pinv(others)
    rows, coefficients = design.shape
    correction = groups / (groups - 1) * (rows - 1) / max(rows - coefficients, 1)

    def t_values(null: float) -> Floats:
        # All that a draw needs are sums over clusters, so no regression is run again.
        residuals = annihilator @ (outcome - null * design[:, column])
        shifts = membership @ (projection.T * residuals[:, None])
        scores = weights * shifts[:, column] - weights @ shifts @ leverage.T
        errors = np.sqrt(correction * (scores**2).sum(axis=1))
        statistics: Floats = weights @ shifts[:, column] / np.maximum(errors, 1e-12)
        return statistics

    def p_value(null: float) -> float:
        sizes = np.abs(t_values(null))
        return monte_carlo_p(float(sizes[0]) * (1 - 1e-9), sizes[1:])

    value = float(influence @ outcome)

    def edge(outside: float) -> float:
        inside = value
        if p_value(outside) > 0.05:
            return outside
        for _ in range(22):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if p_value(middle) > 0.05 else (inside, middle)
        return outside

    interval = Estimate(value, edge(min(-bound, value - 1e-6)), edge(max(bound, value + 1e-6)))
    return WildTest(interval, p_value(0.0), float(t_values(0.0)[0]))
