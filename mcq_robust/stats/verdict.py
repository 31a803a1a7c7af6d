"""The verdict on a cell. The thresholds are a judgement, so the signature carries RULE."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from mcq_robust.stats import intervals
from mcq_robust.stats.intervals import Positions
from mcq_robust.stats.pull import PrefixCount, prefix_count, prefix_size

Verdict = Literal["collapse", "lean", "biased", "tracking", "inconclusive"]

RULE = 1
MOST_UNANSWERED = 0.20
PREFIX_LEVEL = 0.01
OTHER_LEVEL = 0.005
LEAST_PULL = 0.25
LEAST_EXCESS = 0.10


@dataclass(frozen=True)
class Evidence:
    chosen: Positions
    gold: Positions
    n: int
    unanswered: int
    errors_p_value: float
    fifths_p_value: float

    @cached_property
    def prefix(self) -> PrefixCount:
        return prefix_count(self.chosen, self.gold, self.n)

    @property
    def p_value(self) -> float:
        """The three tests as one, each weighted by its share of their joint level."""
        level = PREFIX_LEVEL + 2 * OTHER_LEVEL
        other = min(self.errors_p_value, self.fifths_p_value)
        return min(1.0, level * min(self.prefix.p_value / PREFIX_LEVEL, other / OTHER_LEVEL))


def decide(evidence: Evidence) -> Verdict:
    answered, prefix = len(evidence.chosen), evidence.prefix
    if not answered or evidence.unanswered > MOST_UNANSWERED * (answered + evidence.unanswered):
        return "inconclusive"
    if prefix.p_value <= PREFIX_LEVEL:
        return "collapse" if prefix.pull >= LEAST_PULL and prefix.excess >= LEAST_EXCESS else "lean"
    if min(evidence.errors_p_value, evidence.fifths_p_value) <= OTHER_LEVEL:
        return "biased"
    if evidence.n == 2:
        return "tracking" if _favours_neither_of_two(evidence.chosen, evidence.gold) else "inconclusive"
    return "tracking" if prefix.most_pull < LEAST_PULL or prefix.most_excess < LEAST_EXCESS else "inconclusive"


def _favours_neither_of_two(chosen: Positions, gold: Positions) -> bool:
    """At N=2 the errors' places say nothing, so the excess of either position is bounded directly."""
    excess = intervals.mean((chosen == 1).astype(int) - (gold == 1), np.arange(len(chosen)))
    return excess.is_within(LEAST_EXCESS)


def could_change(evidence: Evidence, unanswered_gold: Positions) -> bool:
    """Whether the verdict would differ had the unanswered trials all been errors in, or all out of, the prefix."""
    if not len(unanswered_gold):
        return False
    n, gold = evidence.n, np.concatenate([evidence.gold, unanswered_gold])
    first = np.where(unanswered_gold == 1, min(2, prefix_size(n)), 1)
    last = np.where(unanswered_gold == n, n - 1, n)
    extremes = (
        Evidence(np.concatenate([evidence.chosen, fill]), gold, n, 0, evidence.errors_p_value, evidence.fifths_p_value)
        for fill in (first, last)
    )
    return any(decide(extreme) != decide(evidence) for extreme in extremes)
