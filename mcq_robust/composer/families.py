"""Families: connected groups of rows whose sentences are at least 85% alike by edit distance."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

LIKENESS = 0.85
_COMPARISONS_AT_ONCE = 5_000_000


class Families:
    """Each family is found when it is first asked for, so a large file costs only as much as its targets."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self._rows = rows
        self._rows_with: dict[str, list[int]] = defaultdict(list)
        for index, sentences in enumerate(rows):
            for sentence in sentences:
                self._rows_with[sentence].append(index)
        self._sentences = list(self._rows_with)
        self._near: dict[str, set[int]] = {}
        self._known: dict[int, frozenset[int]] = {}

    def of(self, row: int) -> frozenset[int]:
        if row not in self._known:
            members, newest = {row}, {row}
            while newest and len(members) < len(self._rows):
                self.search(newest)
                newest = {
                    other for index in newest for text in self._rows[index] for other in self._near[text]
                } - members
                members |= newest
            self._known |= dict.fromkeys(members, frozenset(members))
        return self._known[row]

    def search(self, rows: Iterable[int]) -> None:
        """Finds the neighbours of many rows together, which is several times faster than one by one."""
        new = list({sentence for row in rows for sentence in self._rows[row] if sentence not in self._near})
        step = max(1, _COMPARISONS_AT_ONCE // len(self._sentences))
        for batch in (new[start : start + step] for start in range(0, len(new), step)):
            scores = process.cdist(
                batch,
                self._sentences,
                scorer=Levenshtein.normalized_similarity,
                score_cutoff=LIKENESS - 1e-6,
                workers=-1,
            )
            for sentence, row in zip(batch, scores, strict=True):
                self._near[sentence] = {
                    index for at in np.flatnonzero(row) for index in self._rows_with[self._sentences[at]]
                }
