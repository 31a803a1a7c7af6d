"""The ring behind `hard`: an order in which alike texts stand together, and runs of it that hide their target.

A target's nearest neighbours would betray it, as the most central of them. In a run it is an ordinary member.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from mcq_robust.core.hashing import words
from mcq_robust.language import ngrams

_CLUSTERED_AT_ONCE = 2000
_ROUNDS = 6


def ring_order(texts: Sequence[str]) -> list[int]:
    """The leaf order of an average-linkage clustering. Many texts are first halved, so time is near linear."""
    return _ordered(ngrams.unit_vectors(texts)) if len(texts) > 2 else list(range(len(texts)))


def _ordered(vectors: Any) -> list[int]:
    if vectors.shape[0] <= _CLUSTERED_AT_ONCE:
        return _leaf_order((vectors @ vectors.T).toarray().round(6))
    return [int(half[at]) for half in _halves(vectors) for at in _ordered(vectors[half])]


def _halves(vectors: Any) -> list[Any]:
    """Two-means, held to equal sizes."""
    size = vectors.shape[0]
    order = np.argsort(words(size, "ring"))
    for _ in range(_ROUNDS):
        sides = np.empty(size)
        sides[order] = np.where(np.arange(size) < size // 2, -1.0, 1.0)
        # Less its own weight, which would hold each text on the side where it began.
        order = np.argsort((vectors @ (vectors.T @ sides) - sides).round(6), kind="stable")
    return [order[: size // 2], order[size // 2 :]]


def _leaf_order(likeness: Any) -> list[int]:
    """Two clusters are joined by their most alike ends."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    clusters = {index: [index] for index in range(len(likeness))}
    merges = linkage(squareform((1 - likeness).clip(0), checks=False), "average")[:, :2].astype(int).tolist()
    for number, (first, second) in enumerate(merges, len(likeness)):
        left, right = clusters.pop(first), clusters.pop(second)
        end, start = max(itertools.product((-1, 0), (0, -1)), key=lambda ends: likeness[left[ends[0]], right[ends[1]]])
        clusters[number] = (left if end else left[::-1]) + (right[::-1] if start else right)
    return clusters.popitem()[1]


def run_from(ring: Sequence[int], place: int, admits: Callable[[int, int], bool], *key: object) -> Iterator[int]:
    """The other members, as a run grows from this place. `admits` is given a candidate, and the run's end beside it.

    With k members, j of them on the target's left, the run grows left with chance (j+1)/(k+1). That is Pólya's urn,
    so the target's place in the run is uniform at every size.
    """
    chances = (word / 2**64 for block in itertools.count() for word in words(128, *key, "run", block))
    reach, ends, taken = {-1: 0, 1: 0}, {-1: ring[place], 1: ring[place]}, {-1: 0, 1: 0}
    for chance in chances:
        side = -1 if chance * (taken[-1] + taken[1] + 2) < taken[-1] + 1 else 1
        while True:
            if reach[-1] + reach[1] == len(ring) - 1:
                return
            reach[side] += 1
            if admits(member := ring[(place + side * reach[side]) % len(ring)], ends[side]):
                break
        ends[side], taken[side] = member, taken[side] + 1
        yield member
