"""What probabilities show. `scores` are log-probabilities, as trials × labels, with NaN where one is missing."""

from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from mcq_robust.core.types import Estimate
from mcq_robust.stats import intervals
from mcq_robust.stats.intervals import Floats, Positions

BINS = 10


class ConfidenceBin(Struct, frozen=True):
    trials: int
    confidence: float
    accuracy: Estimate


def margins(scores: Floats, gold: Positions) -> Floats:
    """The gold's log-probability less the best distractor's."""
    is_gold = np.arange(1, scores.shape[1] + 1) == gold[:, None]
    found: Floats = scores[is_gold] - np.fmax.reduce(np.where(is_gold, np.nan, scores), axis=1)
    return found


def ranks(scores: Floats, gold: Positions) -> Floats:
    """From 1, with ties at their mean rank."""
    own = scores[np.arange(len(gold)), gold - 1][:, None]
    return np.where(np.isnan(own[:, 0]), np.nan, (scores > own).sum(axis=1) + ((scores == own).sum(axis=1) + 1) / 2)


def shares(scores: Floats) -> Floats:
    """Probabilities that sum to one over the options that have one."""
    relative = np.exp(scores - np.nanmax(scores, axis=1, keepdims=True))
    found: Floats = relative / np.nansum(relative, axis=1, keepdims=True)
    return found


def reliability(confidence: Floats, right: Floats, items: NDArray[Any]) -> tuple[list[ConfidenceBin], float]:
    """In bins of equal width, and the expected calibration error over them (Guo et al. 2017)."""
    places = np.minimum((confidence * BINS).astype(int), BINS - 1)
    bins = [
        ConfidenceBin(int(own.sum()), float(confidence[own].mean()), intervals.rate(right[own], items[own]))
        for own in (places == place for place in np.unique(places))
    ]
    return bins, sum(each.trials * abs(each.confidence - (each.accuracy.value or 0)) for each in bins) / len(right)


def label_prior(scores: Floats, gold: Positions) -> Floats:
    """Each label's geometric mean probability where it did not hold the right answer, scaled to sum to one."""
    is_other = np.arange(1, scores.shape[1] + 1) != gold[:, None]
    centred = scores - (scores * is_other).sum(axis=1, keepdims=True) / is_other.sum(axis=1, keepdims=True)
    means = (centred * is_other).sum(axis=0) / is_other.sum(axis=0).clip(1)
    found: Floats = shares(means[None])[0]
    return found
