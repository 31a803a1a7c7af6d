"""Differences between semantic and surface variants within a cell, and their bootstrap over a panel of cells.

A set of `draws` is an array whose first entry is the data's own value, and whose others resample items.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mcq_robust.stats.intervals import Floats, Positions, cluster_codes, cluster_weights

Mask = NDArray[np.bool_]


def item_weights(items: ArrayLike, rng: np.random.Generator) -> Floats:
    """Draws by variants: how often each variant's item is in each resample."""
    codes = cluster_codes(items)
    return cluster_weights(int(codes.max()) + 1, rng)[:, codes]


def _rates(values: Floats, members: Mask, weights: Floats) -> tuple[Floats, Floats]:
    """Means and counts, draws by groups. `members` is variants by groups."""
    counts = weights @ members
    with np.errstate(invalid="ignore", divide="ignore"):
        return weights @ (members * values[:, None]) / counts, counts


def _mean_of_known(rates: Floats) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        mean: Floats = np.nansum(rates, axis=1) / np.isfinite(rates).sum(axis=1)
    return mean


def raw_gap(values: Floats, operators: ArrayLike, is_semantic: Mask, weights: Floats) -> Floats:
    """Draws of the mean of the semantic operators' rates less the mean of the surface operators'."""
    names = np.asarray(operators)
    sides = (
        _rates(values, names[:, None] == np.unique(names[side]), weights)[0] for side in (is_semantic, ~is_semantic)
    )
    semantic, surface = map(_mean_of_known, sides)
    return semantic - surface


def severity_bins(severity: Floats) -> Positions:
    """Deciles of both sides pooled, closed on the left, and the last on both sides."""
    edges = np.unique(np.quantile(severity, np.linspace(0, 1, 11)))
    return np.searchsorted(edges[1:-1], severity, side="right")


def matched_gap(changed: Floats, severity: Floats, is_semantic: Mask, weights: Floats) -> tuple[Floats, float]:
    """Draws of the gap within bins of severity, each weighted by its smaller side; and the share of variants kept."""
    bins = severity_bins(severity)
    members = bins[:, None] == np.arange(bins.max() + 1)
    semantic, semantic_counts = _rates(changed, members & is_semantic[:, None], weights)
    surface, surface_counts = _rates(changed, members & ~is_semantic[:, None], weights)
    kept = np.minimum(semantic_counts, surface_counts)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.nansum(kept * (semantic - surface), axis=1) / kept.sum(axis=1), float(
            2 * kept[0].sum() / len(changed)
        )


def hierarchical_mean(cell_draws: Floats, models: ArrayLike, draws: int, rng: np.random.Generator) -> Floats:
    """Resamples models, then cells within each, then items within each. `cell_draws` is cells by draws.

    A level with one member resamples to itself, and so is skipped.
    """
    codes = cluster_codes(models)
    count = int(codes.max()) + 1
    picked = rng.integers(count, size=(draws, count))
    totals, sizes = np.zeros(picked.shape), np.bincount(codes)
    filled = np.where(np.isfinite(cell_draws), cell_draws, cell_draws[:, :1])
    for model in range(count):
        own, slots = filled[codes == model], picked == model
        shape = (int(slots.sum()), len(own))
        totals[slots] = own[rng.integers(len(own), size=shape), rng.integers(1, own.shape[1], size=shape)].sum(axis=1)
    means: Floats = totals.sum(axis=1) / sizes[picked].sum(axis=1)
    return means


def cohen_kappa(first: Mask, second: Mask) -> float:
    """NaN when both judges always give the same one verdict."""
    by_chance = first.mean() * second.mean() + (1 - first.mean()) * (1 - second.mean())
    return float((np.mean(first == second) - by_chance) / (1 - by_chance)) if by_chance < 1 else float("nan")
