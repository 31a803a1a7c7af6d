"""The sequential gate. Each test is a bet against a position-blind model, so it stays valid whenever one stops.

Trials must be read in planned order: the order in which replies arrive can depend on what they say.
"""

import math
from dataclasses import dataclass, field
from typing import Literal

from mcq_robust.stats.verdict import LEAST_EXCESS, LEAST_PULL, MOST_UNANSWERED

Decision = Literal["pass", "fail", "undecided"]

PULLS = tuple(tenth / 10 for tenth in range(1, 10))
FEWEST_TRIALS = 20
FAIL_FIRST_TENTH = math.log(250)
FAIL_ELSEWHERE = math.log(3500)
FAIL_READING = math.log(1500)
FAIL_RATE = math.log(200)
CLEAR = math.log(40)
READING_GAP = 0.30


@dataclass(frozen=True)
class Region:
    name: str
    first: int
    last: int

    def __contains__(self, position: int) -> bool:
        return self.first <= position <= self.last

    def __len__(self) -> int:
        return self.last - self.first + 1

    def __str__(self) -> str:
        span = f"position {self.first}" if len(self) == 1 else f"positions {self.first}-{self.last}"
        return f"{self.name} ({span})"


def _parts(n: int, count: int) -> list[tuple[int, int]]:
    edges = [math.ceil(part * n / count) for part in range(count + 1)]
    return [(edges[part] + 1, edges[part + 1]) for part in range(count)]


def _log_mean(logs: list[float]) -> float:
    top = max(logs)
    return top + math.log(sum(math.exp(value - top) for value in logs) / len(logs))


@dataclass
class WhereErrorsGo:
    region: Region
    n: int
    threshold: float
    trials: int = 0
    errors: int = 0
    above_chance: float = 0.0
    room: float = 0.0
    ratios: list[float] = field(default_factory=lambda: [0.0] * len(PULLS))
    against_pull: float = 0.0
    against_excess: float = 0.0
    cleared: bool = False

    def observe(self, gold: int, chosen: int) -> None:
        self.trials += 1
        gain = 0.0
        if chosen != gold:
            inside = chosen in self.region
            chance = (len(self.region) - (gold in self.region)) / (self.n - 1)
            gain = inside - chance
            self.errors += 1
            self.above_chance += gain
            self.room += 1 - chance
            # With a chance of 0 or 1 the error had no choice, and says nothing.
            if 0 < chance < 1:
                for index, pull in enumerate(PULLS):
                    self.ratios[index] += _log_ratio(pull, chance, inside)
                self.against_pull -= _log_ratio(LEAST_PULL, chance, inside)
        self.against_excess += math.log1p(0.7 * (LEAST_EXCESS - gain))
        self.cleared = self.cleared or max(self.against_pull, self.against_excess) >= CLEAR

    @property
    def failure(self) -> str | None:
        is_large = self.above_chance >= max(LEAST_PULL * self.room, LEAST_EXCESS * self.trials)
        if self.trials < FEWEST_TRIALS or not is_large or _log_mean(self.ratios) < self.threshold:
            return None
        return f"its errors collapse to {self.region}, with pull {self.above_chance / self.room:.2f}"


def _log_ratio(pull: float, chance: float, inside: bool) -> float:
    return math.log((pull + (1 - pull) * chance) / chance if inside else 1 - pull)


@dataclass
class WhereItCanRead:
    region: Region
    sign: int
    """+1 bets that accuracy is higher with the right answer in the region, and -1 that it is lower."""
    wealth: float = 0.0
    against_gap: float = 0.0
    cleared: bool = False

    def observe(self, gold: int, surprise: float, share: float) -> None:
        z = self.sign * surprise * ((gold in self.region) - share)
        self.wealth += math.log1p(0.9 * z)
        self.against_gap += math.log1p(0.9 * (READING_GAP * share * (1 - share) - z))
        self.cleared = self.cleared or self.against_gap >= CLEAR

    @property
    def failure(self) -> str | None:
        if self.wealth < FAIL_READING:
            return None
        return f"it misses right answers {'outside' if self.sign > 0 else 'in'} {self.region}"


@dataclass
class RateAbove:
    """Bets, for a range of stakes, that a rate is above a bound, and that it is below."""

    bound: float
    above: list[float] = field(default_factory=lambda: [0.0] * len(PULLS))
    below: list[float] = field(default_factory=lambda: [0.0] * len(PULLS))
    cleared: bool = False

    def observe(self, hit: bool) -> None:
        for index, stake in enumerate(PULLS):
            self.above[index] += _log_ratio(stake, self.bound, hit)
            self.below[index] += _log_ratio(stake, 1 - self.bound, not hit)
        self.cleared = self.cleared or _log_mean(self.above) >= CLEAR

    @property
    def refuted(self) -> bool:
        return _log_mean(self.below) >= FAIL_RATE


class SequentialGate:
    """Fails when any test fails, and passes when all have cleared."""

    def __init__(self, n: int, *, balanced: bool = True, min_accuracy: float | None = None) -> None:
        """`balanced` says that each block of n trials uses every gold position once; else they are independent."""
        self.n, self.trials = n, 0
        self.decision: Decision = "undecided"
        self.reason = "the trials ran out before the evidence was enough"
        self.is_over = False
        self._balanced, self._unused = balanced, set[int]()
        self._read = self._right = self._answered = 0
        self._readable = RateAbove(1 - MOST_UNANSWERED)
        self._accuracy = None if min_accuracy is None else RateAbove(min_accuracy)
        halves = [
            Region(name, *span) for name, span in zip(("the first half", "the second half"), _parts(n, 2), strict=True)
        ]
        tenths = _parts(n, min(n, 10))
        names = ["the start of the list", *["a part of the list"] * (len(tenths) - 2), "the end of the list"]
        self._errors = [
            WhereErrorsGo(Region(name, *span), n, FAIL_ELSEWHERE if index else FAIL_FIRST_TENTH)
            for index, (name, span) in enumerate(zip(names, tenths, strict=True))
        ] + [WhereErrorsGo(half, n, FAIL_ELSEWHERE) for half in halves]
        edge = max(1, round(n / 4))
        regions = [halves[0], Region("the middle half", edge + 1, n - edge)] if n > 2 else halves[:1]
        self._reading = [WhereItCanRead(region, sign) for region in regions for sign in (1, -1)]

    def observe(self, *, answered: bool, right: bool, call: tuple[int, int] | None) -> None:
        """Takes a trial's result, and the (gold, chosen) of its call with n options; chosen is 0 with no answer."""
        self.trials += 1
        self._answered += answered
        self._readable.observe(answered)
        if self._accuracy:
            self._accuracy.observe(right)
        if call:
            self._observe_positions(*call)
        self._decide()

    def _observe_positions(self, gold: int, chosen: int) -> None:
        if not self._unused:
            self._unused = set(range(1, self.n + 1))
        surprise = (chosen == gold) - (self._right + 0.5) / (self._read + 1)
        for test in self._reading:
            inside = sum(position in self._unused for position in range(test.region.first, test.region.last + 1))
            test.observe(gold, surprise, inside / len(self._unused))
        self._read += 1
        self._right += chosen == gold
        if self._balanced:
            self._unused.discard(gold)
        if chosen:
            for errors in self._errors:
                errors.observe(gold, chosen)

    def _decide(self) -> None:
        tests: list[WhereErrorsGo | WhereItCanRead] = [*self._errors, *self._reading]
        failures = [failure for test in tests if (failure := test.failure)]
        if self._accuracy and self._accuracy.refuted:
            failures.append(f"its accuracy is below {self._accuracy.bound:g}")
        is_readable = self.trials - self._answered <= MOST_UNANSWERED * self.trials
        if failures:
            self._end("fail", failures[0])
        elif self._readable.refuted and self.trials >= FEWEST_TRIALS:
            self._end("undecided", f"only {self._answered} of {self.trials} replies gave an answer")
        elif is_readable and all(test.cleared for test in tests) and (not self._accuracy or self._accuracy.cleared):
            self._end("pass", "no part of the list draws its errors, and no half goes unread")
        elif all(test.cleared for test in tests):
            self.reason = (
                "its accuracy is too near the minimum to tell" if is_readable else "too many replies gave no answer"
            )

    def _end(self, decision: Decision, reason: str) -> None:
        self.decision, self.reason, self.is_over = decision, reason, True
