"""The verdict on a cell. The thresholds are a judgement, so the signature carries RULE."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from mcq_robust.stats import intervals, patterns, position
from mcq_robust.stats.intervals import Positions
from mcq_robust.stats.patterns import Pattern
from mcq_robust.stats.pull import PrefixCount, prefix_count, prefix_size

Verdict = Literal["collapse", "lean", "biased", "tracking", "inconclusive"]

RULE = 2
MOST_UNANSWERED = 0.20
PREFIX_LEVEL = 0.01
OTHER_LEVELS = {
    "errors": 0.002,
    "fifths": 0.0015,
    "positions": 0.001,
    "unread": 0.0015,
    "region": 0.0015,
    "offset": 0.001,
    "spread": 0.001,
    "repeats": 0.0005,
}
"""They add up to the prefix's, so that all false alarms together are at most 2%."""
LEAST_PULL = 0.25
LEAST_EXCESS = 0.10


@dataclass(frozen=True)
class Evidence:
    """`chosen` and `gold` are of the answered trials."""

    chosen: Positions
    gold: Positions
    n: int
    unanswered: int
    others: Mapping[str, float]
    """The p-value of each test of OTHER_LEVELS."""
    patterns: Sequence[Pattern] = ()
    """The largest first."""

    @cached_property
    def prefix(self) -> PrefixCount:
        return prefix_count(self.chosen, self.gold, self.n)

    @property
    def other_p_value(self) -> float:
        return min(1.0, PREFIX_LEVEL * min(self.others[name] / level for name, level in OTHER_LEVELS.items()))

    @property
    def p_value(self) -> float:
        """All tests as one, each weighted by its share of their joint level."""
        return min(1.0, 2 * min(self.prefix.p_value, self.other_p_value))


def weigh(chosen: Positions, gold: Positions, n: int, blind: position.BlindModel, rng: np.random.Generator) -> Evidence:
    """Of every trial, with 0 chosen where it has no answer. `blind` is of the answered ones."""
    unread = patterns.where_it_cannot_read(chosen, gold, n, OTHER_LEVELS["unread"])
    regions = patterns.where_errors_go("region", chosen, gold, n, OTHER_LEVELS["region"])
    offsets = patterns.where_errors_go("offset", chosen, gold, n, OTHER_LEVELS["offset"])
    others = {
        "errors": blind.errors_p_value,
        "fifths": position.accuracy_by_part_p_value(chosen, gold, n, 5, rng),
        "positions": position.accuracy_by_part_p_value(chosen, gold, n, n, rng) if 5 < n <= len(gold) / 2 else 1.0,
        "unread": unread[0],
        "region": regions[0],
        "offset": offsets[0],
        "spread": blind.spread_p_value,
        "repeats": patterns.repeated_slips(chosen, gold, n),
    }
    found = sorted([*regions[1], *offsets[1], *unread[1]], key=lambda pattern: -pattern.excess)
    return Evidence(chosen[chosen > 0], gold[chosen > 0], n, int(np.sum(chosen == 0)), others, found)


def decide(evidence: Evidence) -> Verdict:
    answered, prefix = len(evidence.chosen), evidence.prefix
    if not answered or evidence.unanswered > MOST_UNANSWERED * (answered + evidence.unanswered):
        return "inconclusive"
    if prefix.p_value <= PREFIX_LEVEL:
        return "collapse" if prefix.pull >= LEAST_PULL and prefix.excess >= LEAST_EXCESS else "lean"
    if evidence.other_p_value <= PREFIX_LEVEL:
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
        Evidence(np.concatenate([evidence.chosen, fill]), gold, n, 0, evidence.others) for fill in (first, last)
    )
    return any(decide(extreme) != decide(evidence) for extreme in extremes)
