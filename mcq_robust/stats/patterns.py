"""Named ways in which a model can depend on position, each tested exactly against a position-blind model.

`chosen` and `gold` hold one position from 1 for each trial, and `chosen` is 0 where the trial has no answer.
"""

import functools
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from scipy import special

from mcq_robust.stats import binomial, position_sets
from mcq_robust.stats.intervals import Booleans, Floats, Positions
from mcq_robust.stats.position_sets import PositionSet

PatternKind = Literal["region", "offset", "unread"]
_MIN_RATIO_TO_CHANCE = 1.2
"""After the first pattern, a set is reported only if its share of the errors is this many times that of chance."""


class Pattern(Struct, frozen=True):
    """One way in which a model was found to depend on position.

    Errors go to a `region`, or lie at an `offset` from the right answer, or right answers in a region go `unread`.
    """

    kind: PatternKind
    name: str
    members: tuple[int, ...]
    share: float
    """The share of the wrong choices that are in the set. For `unread`, the accuracy in the set."""
    expected: float
    """The same share for a position-blind model. For `unread`, the accuracy elsewhere."""
    excess: float
    """The number of trials that the pattern accounts for, beyond chance."""
    p_value: float
    """Bonferroni-corrected for every set of its kind."""

    def hits(self, chosen: Positions, gold: Positions, n: int) -> Booleans:
        """Return which trials are errors that fit this pattern. All arrays have shape (trials,)."""
        is_wrong_choice = (chosen != gold) & (chosen > 0)
        if self.kind == "region":
            fits: Booleans = is_wrong_choice & np.isin(chosen, self.members)
        elif self.kind == "offset":
            fits = is_wrong_choice & np.isin((chosen - gold) % n, self.members)
        else:
            fits = (chosen != gold) & np.isin(gold, self.members)
        return np.asarray(fits)


class PatternSearch(NamedTuple):
    """The result of testing every set of one kind."""

    p_value: float
    """The smallest corrected p-value of any set, whether or not it is significant."""
    patterns: list[Pattern]


class _SetTest(NamedTuple):
    """The test of one candidate set."""

    set_index: int
    p_value: float
    """Bonferroni-corrected for the number of candidate sets."""
    excess: float
    """The errors in the set, minus those expected by chance."""


@functools.lru_cache(maxsize=30)
def _candidate_sets(kind: PatternKind, n: int) -> tuple[list[PositionSet], Booleans]:
    """Return the sets of positions or offsets to test for one kind of bias, and their masks, shape (sets, n + 1)."""
    if kind == "offset":
        sets = position_sets.near_misses(n) + position_sets.single_offsets(n)
    else:
        sets = [
            *position_sets.halves(n),
            *position_sets.tenths(n),
            *position_sets.fifths_and_thirds(n),
            position_sets.middle_half(n),
            *position_sets.label_patterns(n),
        ]
        if kind == "region":
            sets += [position_sets.position_range(position, position) for position in range(1, n + 1)]
        else:
            sets += position_sets.sliding_tenths(n)
    sets = position_sets.distinct_sets(sets, n)
    return sets, position_sets.membership_masks(sets, n)


def find_error_patterns(kind: PatternKind, chosen: Positions, gold: Positions, n: int, level: float) -> PatternSearch:
    """Find the regions, or the offsets from the right answer, that attract more errors than chance.

    The search is greedy. It takes the most significant set, removes that set and its errors, and repeats until no
    corrected p-value is at most `level`. `chosen` (0 for no answer) and `gold` have shape (trials,).
    """
    sets, masks = _candidate_sets(kind, n)
    is_wrong_choice = (chosen != gold) & (chosen > 0)
    # An error's "slot" is its position or its offset. The right answer has a slot too, where no error can land.
    error_slots = chosen[is_wrong_choice]
    gold_slots = gold[is_wrong_choice]
    slot_count = n
    if kind == "offset":
        error_slots = (error_slots - gold_slots) % n
        gold_slots = np.full(len(error_slots), n)
        slot_count = n - 1

    is_open = np.arange(n + 1) > 0
    p_values: list[float] = []
    patterns = []
    while sets and is_open[error_slots].any() and is_open.sum() > 2:
        is_remaining = is_open[error_slots]
        best = _most_attractive_set(masks, is_open, error_slots[is_remaining], gold_slots[is_remaining])
        p_values.append(best.p_value)
        if best.p_value > level:
            break
        name, members = sets[best.set_index]
        expected = len(members) / slot_count
        share = float(masks[best.set_index][error_slots].mean())
        # With enough errors, whatever is left over stands out from the rest, even at no more than chance.
        if len(p_values) == 1 or share >= _MIN_RATIO_TO_CHANCE * expected:
            pattern = Pattern(
                kind=kind,
                name=name,
                members=members,
                share=share,
                expected=expected,
                excess=min((share - expected) * len(error_slots), best.excess),
                p_value=best.p_value,
            )
            patterns.append(pattern)
        is_open &= ~masks[best.set_index]
    return PatternSearch(p_values[0] if p_values else 1.0, patterns)


def _most_attractive_set(masks: Booleans, is_open: Booleans, error_slots: Positions, gold_slots: Positions) -> _SetTest:
    """Return the test of the set whose count of errors is least likely for a position-blind model.

    That model's error lands on any open slot (a position or an offset) other than its gold slot. The count in a set
    is then a sum of binomials, and one binomial at their mean chance bounds its tail (Hoeffding 1956).
    `masks` has shape (sets, n + 1), `is_open` (n + 1,), and the slots (errors,).
    """
    error_count = len(error_slots)
    open_masks = masks & is_open
    # For each gold slot: the errors that are expected on any one other open slot.
    wrong_slots_by_gold = is_open.sum() - is_open
    rate_by_gold = np.bincount(gold_slots, minlength=len(is_open)) / wrong_slots_by_gold
    expected_in_set = open_masks.sum(axis=1) * rate_by_gold.sum() - open_masks @ rate_by_gold
    chances = np.clip(expected_in_set / error_count, 0, 1)

    expected = chances * error_count
    counts = open_masks @ np.bincount(error_slots, minlength=len(is_open))
    tails = np.where(counts >= expected + 1, special.bdtrc(counts - 1, error_count, chances), 1.0)
    # Where the tails are too small to tell apart, the larger z-score wins.
    scaled_z_scores = (counts - expected) / np.sqrt(chances * (1 - chances) + 1e-12)
    best = int(np.lexsort((-scaled_z_scores, tails))[0])
    p_value = min(1.0, len(masks) * float(tails[best]))
    return _SetTest(best, p_value, excess=float(counts[best] - expected[best]))


def find_unread_regions(chosen: Positions, gold: Positions, n: int, level: float) -> PatternSearch:
    """Find the parts of the list where the right answer is missed more than elsewhere, by Fisher's exact test.

    The search is greedy. It takes the most significant region, removes its trials, and repeats until no corrected
    p-value is at most `level`. `chosen` and `gold` have shape (trials,). A trial with no answer is a miss.
    """
    sets, masks = _candidate_sets("unread", n)
    p_values: list[float] = []
    patterns = []
    while pattern := _most_missed_set(sets, masks, chosen, gold):
        p_values.append(pattern.p_value)
        if pattern.p_value > level:
            break
        patterns.append(pattern)
        is_outside = ~np.isin(gold, pattern.members)
        chosen = chosen[is_outside]
        gold = gold[is_outside]
    return PatternSearch(p_values[0] if p_values else 1.0, patterns)


def find_sag(chosen: Positions, gold: Positions, n: int, level: float) -> PatternSearch:
    """Find whether accuracy is lower in the middle of the list, after its start or before its end, by Fisher's test.

    These sets overlap, so only the most significant is returned. `chosen` and `gold` have shape (trials,).
    """
    sets = position_sets.sags(n)
    pattern = _most_missed_set(sets, position_sets.membership_masks(sets, n), chosen, gold)
    if pattern is None:
        return PatternSearch(1.0, [])
    return PatternSearch(pattern.p_value, [pattern] if pattern.p_value <= level else [])


def choose_sag_or_regions(sag: PatternSearch, unread: PatternSearch, n: int) -> list[Pattern]:
    """Return either the sag or the unread regions that were found, since both describe the same missed answers.

    The sag is taken if it fits them better, which is if its p-value is the smaller one before correction.
    """
    if not sag.patterns or not unread.patterns:
        return sag.patterns or unread.patterns
    sag_tail = sag.p_value / len(position_sets.sags(n))
    unread_tail = unread.p_value / len(_candidate_sets("unread", n)[0])
    if sag_tail < unread_tail and sag.patterns[0].members != unread.patterns[0].members:
        return sag.patterns
    return unread.patterns


def _most_missed_set(sets: list[PositionSet], masks: Booleans, chosen: Positions, gold: Positions) -> Pattern | None:
    """Return the set whose accuracy is most significantly below that elsewhere, or None if no set's is below it.

    `masks` has shape (sets, n + 1), and `chosen` and `gold` (trials,).
    """
    total_trials = len(gold)
    total_hits = int(np.sum(chosen == gold))
    trials = masks @ np.bincount(gold, minlength=masks.shape[1])
    hits = masks @ np.bincount(gold[chosen == gold], minlength=masks.shape[1])
    if not np.any(hits * total_trials < trials * total_hits):
        return None
    tails = _fisher_lower_tails(hits, trials, total_hits, total_trials)
    # Where the tails are equal, the set that is furthest below its expected hits wins.
    best = int(np.lexsort((hits - trials * total_hits / total_trials, tails))[0])
    accuracy_inside = float(hits[best] / trials[best])
    accuracy_outside = float((total_hits - hits[best]) / (total_trials - trials[best]))
    return Pattern(
        kind="unread",
        name=sets[best].name,
        members=sets[best].members,
        share=accuracy_inside,
        expected=accuracy_outside,
        excess=float((accuracy_outside - accuracy_inside) * trials[best]),
        p_value=min(1.0, len(sets) * float(tails[best])),
    )


def _fisher_lower_tails(hits: Positions, trials: Positions, total_hits: int, total_trials: int) -> Floats:
    """Return, for each set, the hypergeometric probability of at most its `hits` among its `trials`.

    All arrays have shape (sets,). A set whose accuracy is not below the overall accuracy gets 1.
    """
    total_misses = total_trials - total_hits
    is_below_average = hits * total_trials < trials * total_hits
    log_all_ways = binomial.log_coefficient(total_trials, trials)
    log_ways_by_hits = binomial.log_coefficient(total_hits, np.arange(total_hits + 1))
    log_ways_by_misses = binomial.log_coefficient(total_misses, np.arange(total_misses + 1))
    tails = np.ones(len(hits))
    for index in np.flatnonzero(is_below_average):
        hit_counts = np.arange(max(0, trials[index] - total_misses), hits[index] + 1)
        log_ways = log_ways_by_hits[hit_counts] + log_ways_by_misses[trials[index] - hit_counts]
        tails[index] = np.exp(log_ways - log_all_ways[index]).sum()
    return tails


def repeated_slips_p_value(chosen: Positions, gold: Positions, n: int) -> float:
    """Test whether the wrong choice follows from the gold position, and return a Bonferroni-corrected p-value.

    One test counts the errors that land where the last error with the same gold position did. The others count the
    errors that land on a garbled form of the gold label. By chance, each count is binomial with p = 1 / (n - 1).
    `chosen` (0 for no answer) and `gold` have shape (trials,).
    """
    errors = np.flatnonzero((chosen != gold) & (chosen > 0))
    errors = errors[np.argsort(gold[errors], kind="stable")]
    error_choices = chosen[errors]
    error_golds = gold[errors]
    chance = 1 / (n - 1)

    has_same_gold = error_golds[1:] == error_golds[:-1]
    has_same_choice = error_choices[1:] == error_choices[:-1]
    tails = [binomial.upper_tail(int(np.sum(has_same_gold & has_same_choice)), int(has_same_gold.sum()), chance)]
    for garbled_by_gold in position_sets.garbled_labels(n).values():
        garbled = garbled_by_gold[error_golds]
        matches = int(np.sum(garbled == error_choices))
        opportunities = int(np.sum(garbled != error_golds))
        tails.append(binomial.upper_tail(matches, opportunities, chance))
    return min(1.0, len(tails) * min(tails))
