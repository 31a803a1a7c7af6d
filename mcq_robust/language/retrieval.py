"""BM25 over a list of options, with no model and no index."""

import functools
import math
import re
from collections import Counter
from collections.abc import Sequence

_K1, _B = 1.2, 0.75
_STEM = 5


@functools.lru_cache(maxsize=100_000)
def _terms(text: str) -> Counter[str]:
    """A word's first letters stand for its stem. Chinese, Japanese and Korean go by pairs of characters."""
    words = re.findall(r"[\u2e80-\ud7ff]+|[^\W_\u2e80-\ud7ff]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())
    return Counter(
        term
        for word in words
        for term in (
            [word.removesuffix("s")[:_STEM]]
            if word < "\u2e80"
            else [word[at : at + 2] for at in range(max(1, len(word) - 1))]
        )
    )


def bm25(query: str, documents: Sequence[str]) -> list[float]:
    """Robertson and Zaragoza (2009), with Lucene's idf. The order of the documents plays no part."""
    counts, scores = list(map(_terms, documents)), [0.0] * len(documents)
    usual = sum(each.total() for each in counts) / len(counts) or 1
    for term in _terms(query):
        holders = [at for at, each in enumerate(counts) if term in each]
        idf = math.log(1 + (len(counts) - len(holders) + 0.5) / (len(holders) + 0.5))
        for at in holders:
            count = counts[at][term]
            scores[at] += idf * count * (_K1 + 1) / (count + _K1 * (1 - _B + _B * counts[at].total() / usual))
    return scores
