"""How a variant's trace departs from the original's."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mcq_robust.core.types import Thought
from mcq_robust.perturbations.severity import word_jaccard

SAME_THOUGHT = 0.4
PATTERNS = ("consistent", "early_diverge", "cascade", "self_correct", "late_diverge")


class Divergence(NamedTuple):
    first_step: int | None
    """M1, from 1."""
    cascade_depth: int
    """M3: divergent steps that directly follow a divergent step."""
    pattern: str
    similarity: list[float]
    """M4, step by step."""


def divergence(original: Sequence[Thought], variant: Sequence[Thought]) -> Divergence:
    steps = list(itertools.zip_longest(original, variant, fillvalue=Thought()))
    similarity = [word_jaccard(ours.thought, theirs.thought) for ours, theirs in steps]
    diverges = [
        score < SAME_THOUGHT or ours.action != theirs.action
        for score, (ours, theirs) in zip(similarity, steps, strict=True)
    ]
    if not any(diverges):
        return Divergence(None, 0, "consistent", similarity)
    moves = list(itertools.pairwise(diverges))
    first, depth = diverges.index(True) + 1, moves.count((True, True))
    holding = {"early_diverge": first == 1, "cascade": depth > 1, "self_correct": (True, False) in moves}
    pattern = next((name for name, holds in holding.items() if holds), "late_diverge")
    return Divergence(first, depth, pattern, similarity)


def aligned_depth(
    original: Sequence[Thought], variant: Sequence[Thought], first_step: int | None, threshold: float | None
) -> int:
    """After the first divergence, the run of variant steps that match no later step of the original.

    A match is the same text or, with a threshold, a TF-IDF cosine that reaches it.
    """
    if first_step is None:
        return 0
    texts = [f"{step.thought} {step.action}".strip() for step in (*original, *variant)]
    vectors = _tf_idf(texts) if threshold is not None else []
    later = range(first_step - 1, len(original))

    def is_new(index: int) -> bool:
        if threshold is None:
            return all(texts[index] != texts[other] for other in later)
        return all(
            sum(weight * vectors[other].get(word, 0.0) for word, weight in vectors[index].items()) < threshold - 1e-9
            for other in later
        )

    return len(list(itertools.takewhile(is_new, range(len(original) + first_step, len(texts)))))


def _tf_idf(texts: Sequence[str]) -> list[dict[str, float]]:
    """Unit vectors, with smoothed inverse document frequencies over these texts."""
    counts = [Counter(re.findall(r"\w+", text.lower())) for text in texts]
    spread = Counter(word for count in counts for word in count)
    vectors = []
    for count in counts:
        weights = {word: times * (1 + math.log((1 + len(texts)) / (1 + spread[word]))) for word, times in count.items()}
        norm = math.hypot(*weights.values())
        vectors.append({word: weight / norm for word, weight in weights.items()})
    return vectors
