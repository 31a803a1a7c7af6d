"""Named ways in which a model can depend on position, each tested exactly against a position-blind model."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy import special

from mcq_robust.stats.intervals import Floats, Positions

PatternKind = Literal["region", "offset", "unread"]
Masks = NDArray[np.bool_]
_NOTABLE = 1.2


class Places(NamedTuple):
    """A set of positions; or of offsets, which run from the right answer to the choice, modulo N."""

    name: str
    members: tuple[int, ...]


class Pattern(Struct, frozen=True):
    """Errors go to a `region`, or lie at an `offset` from the right answer; or right answers there go `unread`."""

    kind: PatternKind
    name: str
    members: tuple[int, ...]
    share: float
    """Of the wrong choices. For `unread`, the accuracy there."""
    expected: float
    """The same for a position-blind model. For `unread`, the accuracy elsewhere."""
    excess: float
    """The trials that it accounts for, beyond chance."""
    p_value: float
    """Corrected for every set of its kind."""

    def hits(self, chosen: Positions, gold: Positions, n: int) -> Masks:
        """The trials that show it."""
        where = {"region": chosen, "offset": (chosen - gold) % n, "unread": gold}[self.kind]
        hits: Masks = np.isin(where, self.members) & (chosen != gold) & ((chosen > 0) | (self.kind == "unread"))
        return hits


def span(first: int, last: int, title: str = "") -> Places:
    where = f"position {first}" if first == last else f"positions {first}-{last}"
    return Places(f"{title} ({where})" if title else where, tuple(range(first, last + 1)))


def windows(n: int, parts: int, count: int) -> list[Places]:
    """Up to `count` windows of one part in `parts`, spread evenly from one end of the list to the other."""
    width = math.ceil(n / parts)
    starts = sorted({1 + round(at * (n - width) / (count - 1)) for at in range(count)})
    titles = {starts[-1]: "the end of the list", 1: "the start of the list"}
    return [span(first, first + width - 1, titles.get(first, "")) for first in starts]


def halves(n: int) -> list[Places]:
    middle = math.ceil(n / 2)
    return [span(1, middle, "the first half"), span(middle + 1, n, "the second half")]


def middle_half(n: int) -> Places:
    return span(1 + (edge := max(1, round(n / 4))), n - edge, "the middle half")


def scattered(n: int) -> list[Places]:
    """Sets that follow from a label's look."""
    places = range(1, n + 1)
    rules: dict[str, Callable[[int], bool]] = {
        "the multiples of ten": lambda place: place % 10 == 0,
        "the multiples of five": lambda place: place % 5 == 0,
        "the even positions": lambda place: place % 2 == 0,
        "the odd positions": lambda place: place % 2 == 1,
        "the positions with a doubled digit": lambda place: place > 10 and len(set(str(place))) == 1,
    }
    rules |= {f"the positions that end in {last}": functools.partial(_ends_in, last) for last in range(1, 10)}
    return [Places(name, tuple(filter(rule, places))) for name, rule in rules.items()] if n >= 20 else []


def _ends_in(last: int, place: int) -> bool:
    return place % 10 == last


def near_misses(n: int) -> list[Places]:
    slip = "the right answer, as a slip in labelling would put them"
    sets = [Places(f"one place before {slip}", (n - 1,)), Places(f"one place after {slip}", (1,))]
    for reach in (reach for reach in (1, 3, 10) if 4 * reach < n):
        words = "next to" if reach == 1 else f"within {reach} places of"
        sets.append(Places(f"{words} the right answer", (*range(1, reach + 1), *range(n - reach, n))))
    if n >= 30:
        sets.append(Places("a multiple of ten places from the right answer", tuple(range(10, n, 10))))
    return sets if n > 2 else []


def garbled(n: int) -> dict[str, Positions]:
    """For each position from 0, where a model that garbles its label would land."""
    places = np.arange(n + 1)
    reversed_ = np.array([int(str(place)[::-1]) for place in places])
    slips = {
        "as far from the end as the right answer is from the start": n + 1 - places,
        "at the right answer's label with its digits reversed": np.where(reversed_ <= n, reversed_, places),
    }
    return slips if n >= 20 else {}


def distinct(sets: Sequence[Places], n: int) -> list[Places]:
    """Under its first name, and without the whole list or none of it."""
    return list({each.members: each for each in reversed(sets) if 0 < len(each.members) < n}.values())[::-1]


def masks_of(sets: Sequence[Places], n: int) -> Masks:
    """One row a set, and one column for each of 0 to n."""
    masks = np.zeros((len(sets), n + 1), dtype=bool)
    for row, each in zip(masks, sets, strict=True):
        row[list(each.members)] = True
    return masks


@functools.lru_cache(maxsize=30)
def _candidates(kind: PatternKind, n: int) -> tuple[list[Places], Masks]:
    if kind == "offset":
        steps = (
            Places(f"{min(at, n - at)} places {'after' if at < n / 2 else 'before'} the right answer", (at,))
            for at in range(1, n)
        )
        sets = [*near_misses(n), *steps] if n > 2 else []
    else:
        sets = [*halves(n), *windows(n, 10, 19), *windows(n, 5, 9), *windows(n, 3, 5), middle_half(n), *scattered(n)]
        sets += [span(at, at) for at in range(1, n + 1)] if kind == "region" else windows(n, 10, 91)
    sets = distinct(sets, n)
    return sets, masks_of(sets, n)


def where_errors_go(
    kind: PatternKind, chosen: Positions, gold: Positions, n: int, level: float
) -> tuple[float, list[Pattern]]:
    """The least p-value, and each set that draws errors once those before it are set aside.

    The count in a set is a sum of binomials, whose tail that of one binomial at their mean bounds (Hoeffding 1956).
    """
    sets, masks = _candidates(kind, n)
    wrong = (chosen != gold) & (chosen > 0)
    went, barred = chosen[wrong], gold[wrong]
    if kind == "offset":
        went, barred = (went - barred) % n, np.full(len(went), n)
    free, found, p_values, total = np.arange(n + 1) > 0, [], [], len(went)
    while sets and len(went) and free.sum() > 2:
        open_sets, golds = masks & free, np.bincount(barred, minlength=n + 1)
        weights = golds / (free.sum() - free)
        chance = np.clip((open_sets.sum(axis=1) * weights.sum() - open_sets @ weights) / len(went), 0, 1)
        counts = open_sets @ np.bincount(went, minlength=n + 1)
        tails = np.where(counts >= chance * len(went) + 1, special.bdtrc(counts - 1, len(went), chance), 1.0)
        # Where the tails are too small to tell apart, the larger z-score wins.
        best = int(np.lexsort(((chance * len(went) - counts) / np.sqrt(chance * (1 - chance) + 1e-12), tails))[0])
        p_values.append(min(1.0, len(sets) * float(tails[best])))
        if p_values[-1] > level:
            break
        expected = len(sets[best].members) / (n if kind == "region" else n - 1)
        share = float(masks[best][chosen[wrong] if kind == "region" else (chosen - gold)[wrong] % n].mean())
        excess = min((share - expected) * total, float(counts[best] - chance[best] * len(went)))
        # With enough errors, whatever is left over stands out from the rest, even at no more than chance.
        if share >= _NOTABLE * expected or not p_values[1:]:
            found.append(Pattern(kind, *sets[best], share, expected, excess, p_values[-1]))
        free = free & ~masks[best]
        went, barred = went[free[went]], barred[free[went]]
    return p_values[0] if p_values else 1.0, found


def where_it_cannot_read(chosen: Positions, gold: Positions, n: int, level: float) -> tuple[float, list[Pattern]]:
    """The same for sets in which the right answer is missed, by Fisher's exact test. No answer is a miss."""
    sets, masks = _candidates("unread", n)
    shown, right = np.bincount(gold, minlength=n + 1), np.bincount(gold[chosen == gold], minlength=n + 1)
    found, p_values = [], []
    while 0 < right.sum() < shown.sum():
        trials, hits = masks @ shown, masks @ right
        tails = _hypergeometric_cdf(hits, trials, int(right.sum()), int(shown.sum()))
        best = int(np.lexsort((hits - trials * right.sum() / shown.sum(), tails))[0])
        p_values.append(min(1.0, len(sets) * float(tails[best])))
        if p_values[-1] > level:
            break
        there, elsewhere = hits[best] / trials[best], (right.sum() - hits[best]) / (shown.sum() - trials[best])
        excess = float((elsewhere - there) * trials[best])
        found.append(Pattern("unread", *sets[best], float(there), float(elsewhere), excess, p_values[-1]))
        shown, right = shown * ~masks[best], right * ~masks[best]
    return p_values[0] if p_values else 1.0, found


def _hypergeometric_cdf(hits: Positions, drawn: Positions, good: int, total: int) -> Floats:
    def log_ways(size: int, count: Positions) -> Floats:
        logs: Floats = special.gammaln(size + 1) - special.gammaln(count + 1) - special.gammaln(size - count + 1)
        return logs

    tails = np.ones(len(hits))
    for at in np.flatnonzero(hits * total < drawn * good):
        counts = np.arange(max(0, drawn[at] - total + good), hits[at] + 1)
        ways = log_ways(good, counts) + log_ways(total - good, drawn[at] - counts) - log_ways(total, drawn[at : at + 1])
        tails[at] = np.exp(ways).sum()
    return tails


def repeated_slips(chosen: Positions, gold: Positions, n: int) -> float:
    """The p-value of errors that follow from the right answer: by garbling it, or as the last such error did."""
    wrong = np.flatnonzero((chosen != gold) & (chosen > 0))
    order = wrong[np.argsort(gold[wrong], kind="stable")]
    went, right = chosen[order], gold[order]
    follows = right[1:] == right[:-1]
    counts = [(np.sum(follows & (went[1:] == went[:-1])), follows.sum())]
    counts += [(np.sum(slip[right] == went), np.sum(slip[right] != right)) for slip in garbled(n).values()]
    tails = [float(special.bdtrc(hits - 1, int(size), 1 / (n - 1))) if hits else 1.0 for hits, size in counts]
    return min(1.0, len(tails) * min(tails))
