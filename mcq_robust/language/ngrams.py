"""Texts as sparse vectors of their character n-grams, which need no model and suit any script."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

FEATURES = 2**18
_LONGEST = 600
_MIX = np.uint64(0x9E3779B97F4A7C15)
_FIRST_IDEOGRAPH = 0x2E80
_AT_ONCE = 5000


def counts(texts: Sequence[str]) -> Any:
    """One row a text. A gram is four characters, or two in Chinese, Japanese and Korean."""
    from scipy import sparse

    return sparse.vstack([_counts(texts[at : at + _AT_ONCE]) for at in range(0, len(texts), _AT_ONCE)], format="csr")


def _counts(texts: Sequence[str]) -> Any:
    from scipy import sparse

    spaced = [" " + re.sub(r"[\s_]+", " ", text[:_LONGEST].casefold()) + " \0\0\0" for text in texts]
    codes = np.frombuffer("".join(spaced).encode("utf-32-le", "replace"), dtype="<u4").astype(np.uint64)
    rows = np.repeat(np.arange(len(texts)), list(map(len, spaced)))
    two = (codes * _MIX + np.roll(codes, -1)) * _MIX
    four = ((two + np.roll(codes, -2)) * _MIX + np.roll(codes, -3)) * _MIX
    is_short = np.maximum(codes, np.roll(codes, -1)) >= _FIRST_IDEOGRAPH
    columns = (np.where(is_short, two, four) >> np.uint64(40)).astype(np.int64) % FEATURES
    is_inside = (codes > 0) & (np.roll(codes, -2) > 0) | is_short & (codes > 0)
    ones = np.ones(int(is_inside.sum()), dtype=np.float32)
    # By way of COO, since SciPy 1.13's `csr_array` does not add up a gram that a text repeats.
    return sparse.coo_array((ones, (rows[is_inside], columns[is_inside])), shape=(len(texts), FEATURES)).tocsr()


def unit_vectors(texts: Sequence[str]) -> Any:
    """TF-IDF, with rows of length one, so that a product of two is their cosine."""
    vectors = counts(texts)
    holders = np.bincount(vectors.indices, minlength=FEATURES)
    vectors.data = (1 + np.log(vectors.data)) * np.log((1 + len(texts)) / holders[vectors.indices])
    lengths = np.sqrt(vectors.multiply(vectors).sum(axis=1))
    vectors.data /= np.repeat(np.maximum(lengths, 1e-9), np.diff(vectors.indptr))
    return vectors
