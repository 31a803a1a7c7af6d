"""When a cell has had enough trials. It is looked at only after whole blocks, so its gold positions stay balanced."""

import math

from mcq_robust.core.types import Estimate

FEWEST_TRIALS = 100
"""Under this, a lucky streak would make an interval narrow, and stop a cell just where it is furthest off."""


def whole_blocks(trials: float, n: int) -> int:
    return n * math.ceil(trials / n)


def half_width(accuracy: Estimate) -> float:
    return 0.5 if accuracy.low is None or accuracy.high is None else (accuracy.high - accuracy.low) / 2


def next_look(trials: int, n: int, accuracy: Estimate, precision: float) -> int:
    """About where the interval should be narrow enough, but at most twice as far."""
    growth = (half_width(accuracy) / precision) ** 2
    return whole_blocks(trials * (1.5 if growth <= 1 else min(2.0, max(1.1, growth))), n)
