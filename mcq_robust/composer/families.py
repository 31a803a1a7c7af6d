"""Families: connected groups of rows whose sentences are at least 85% alike by edit distance."""

import bisect
import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

LIKENESS = 0.85
_CUTOFF = LIKENESS - 1e-6
_AT_ONCE = 128
_SIFTED_FROM = 250_000
"""The characters of text from which it pays to rule most pairs out unread."""
_GRAM, _BUCKETS = 3, 8191


class Families:
    """Each family is found when it is first asked for, so a large file costs only as much as its targets."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self._rows = rows
        self._rows_with: dict[str, list[int]] = defaultdict(list)
        for index, sentences in enumerate(rows):
            for sentence in sentences:
                self._rows_with[sentence].append(index)
        self._sentences = sorted(self._rows_with, key=len)
        self._lengths = list(map(len, self._sentences))
        self._is_large = sum(self._lengths) >= _SIFTED_FROM
        self._near: dict[str, set[int]] = {}
        self._known: dict[int, frozenset[int]] = {}

    def of(self, row: int) -> frozenset[int]:
        if row not in self._known:
            members, newest = {row}, {row}
            while newest and len(members) < len(self._rows):
                self.search(newest)
                newest = set().union(*(self._near[text] for index in newest for text in self._rows[index])) - members
                members |= newest
            self._known |= dict.fromkeys(members, frozenset(members))
        return self._known[row]

    def search(self, rows: Iterable[int]) -> None:
        """Finds the neighbours of many rows together, which is several times faster than one by one."""
        new = sorted({sentence for row in rows for sentence in self._rows[row] if sentence not in self._near}, key=len)
        for batch in (new[start : start + _AT_ONCE] for start in range(0, len(new), _AT_ONCE)):
            first = bisect.bisect_left(self._lengths, _CUTOFF * len(batch[0]))
            end = bisect.bisect_right(self._lengths, len(batch[-1]) / _CUTOFF)
            self._near |= {sentence: set() for sentence in batch}
            for own, other in self._alike(batch, first, end):
                self._near[batch[own]].update(self._rows_with[self._sentences[first + other]])

    def _alike(self, batch: list[str], first: int, end: int) -> Any:
        others, measure = self._sentences[first:end], Levenshtein.normalized_similarity
        if not self._is_large:
            return np.argwhere(process.cdist(batch, others, scorer=measure, score_cutoff=_CUTOFF)).tolist()
        # An edit destroys at most three trigrams, and Σ√(xy) is at least the number shared, Σ min(x, y).
        longer = np.maximum.outer(np.array(self._lengths[first:end], "f"), np.array(list(map(len, batch)), "f"))
        fewest = longer * np.float32(1 - _GRAM * (1 - _CUTOFF)) - np.float32(_GRAM - 0.9)
        shared = self._grams[first:end] @ _root_counts(batch).T.toarray(order="C")
        pairs = np.argwhere(shared >= fewest)[:, ::-1]
        sides = [batch[at] for at in pairs[:, 0].tolist()], [others[at] for at in pairs[:, 1].tolist()]
        return pairs[process.cpdist(*sides, scorer=measure, score_cutoff=_CUTOFF) > 0].tolist()

    @functools.cached_property
    def _grams(self) -> Any:
        return _root_counts(self._sentences)


def _root_counts(texts: Sequence[str]) -> Any:
    """One row a text: the square roots of its counts of trigrams, which are hashed into buckets."""
    from scipy import sparse

    lengths = np.array(list(map(len, texts)))
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), dtype="<u4")
    hashes = (codes * np.uint32(2654435761) + np.roll(codes, -1)) * np.uint32(2246822519) + np.roll(codes, -2)
    is_whole = np.arange(len(codes)) + _GRAM <= np.repeat(np.cumsum(lengths), lengths)
    starts = np.concatenate([[0], np.cumsum(np.maximum(lengths - _GRAM + 1, 0))])
    columns = (hashes[is_whole] % _BUCKETS).astype(np.int32)
    counts = sparse.csr_array((np.ones(len(columns), "f"), columns, starts), shape=(len(texts), _BUCKETS))
    counts.sum_duplicates()
    return counts.sqrt()
