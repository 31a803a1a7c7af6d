"""Families: connected groups of rows whose sentences are at least 85% alike by edit distance."""

from collections import defaultdict
from collections.abc import Sequence

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

LIKENESS = 0.85


class Families:
    """Each family is found when it is first asked for, so a large file costs only as much as its targets."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self._rows = rows
        self._rows_with: dict[str, list[int]] = defaultdict(list)
        for index, sentences in enumerate(rows):
            for sentence in sentences:
                self._rows_with[sentence].append(index)
        self._sentences = list(self._rows_with)
        self._known: dict[int, frozenset[int]] = {}

    def of(self, row: int) -> frozenset[int]:
        if row not in self._known:
            members, searched, waiting = {row}, set[str](), list(self._rows[row])
            while waiting and len(members) < len(self._rows):
                if (sentence := waiting.pop()) not in searched:
                    searched.add(sentence)
                    new = self._rows_near(sentence) - members
                    members |= new
                    waiting += [other for index in new for other in self._rows[index]]
            self._known |= dict.fromkeys(members, frozenset(members))
        return self._known[row]

    def _rows_near(self, sentence: str) -> set[int]:
        matches = process.extract(
            sentence,
            self._sentences,
            scorer=Levenshtein.normalized_similarity,
            score_cutoff=LIKENESS - 1e-6,
            limit=None,
        )
        return {index for match, _, _ in matches for index in self._rows_with[match]}
