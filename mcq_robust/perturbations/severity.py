"""How far a variant is from its original, by four proxies that each run from 0."""

from collections.abc import Callable, Sequence

from rapidfuzz.distance import Levenshtein

from mcq_robust.perturbations.embeddings import cosines


def word_jaccard(first: str, second: str) -> float:
    """Of the sets of lower-cased words; 0 if either is empty."""
    ours, theirs = set(first.lower().split()), set(second.lower().split())
    return len(ours & theirs) / len(ours | theirs) if ours and theirs else 0.0


_PROXIES: dict[str, Callable[[str, str], float]] = {
    "edit": lambda original, variant: Levenshtein.distance(original, variant) / max(len(original), len(variant), 1),
    "jaccard": lambda original, variant: 1 - word_jaccard(original, variant),
    "length": lambda original, variant: abs(len(variant) - len(original)) / max(len(original), 1),
}


def severities(originals: Sequence[str], variants: Sequence[str], *, embeddings: bool) -> dict[str, list[float]]:
    measured = {name: list(map(proxy, originals, variants)) for name, proxy in _PROXIES.items()}
    if embeddings:
        measured["embedding"] = [max(0.0, 1 - cosine) for cosine in cosines(originals, variants)]
    return measured
