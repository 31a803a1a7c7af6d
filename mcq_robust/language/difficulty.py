"""How hard a sentence is to proofread: a weighted sum of normalized features. The weights are this project's own."""

import re
from collections.abc import Sequence

import numpy as np

from mcq_robust.language import korean

KOREAN_WEIGHTS = {
    "words": 0.25,
    "morphemes": 0.25,
    "clause_endings": 0.20,
    "dependent_noun": 0.10,
    "auxiliary": 0.08,
    "saisiot": 0.07,
    "symbols": 0.05,
}
OTHER_WEIGHTS = {"words": 0.50, "characters": 0.40, "symbols": 0.10}

_SYMBOL_OR_DIGIT = re.compile(r"[^\w\s.,?!¿¡'’]|\d")


def weights_of(lang: str) -> dict[str, float]:
    return KOREAN_WEIGHTS if lang == "ko" else OTHER_WEIGHTS


def _features(sentences: Sequence[str], lang: str) -> dict[str, Sequence[int]]:
    features: dict[str, Sequence[int]] = {
        "words": [len(sentence.split()) for sentence in sentences],
        "characters": [len(sentence) for sentence in sentences],
        "symbols": [bool(_SYMBOL_OR_DIGIT.search(sentence)) for sentence in sentences],
    }
    if lang == "ko":
        tags = [[morpheme.tag for morpheme in morphemes] for morphemes in korean.analyze(sentences, saisiot=True)]
        features["morphemes"] = [len(sentence) for sentence in tags]
        features["clause_endings"] = [sum(tag in ("EC", "EF", "ETM", "ETN") for tag in sentence) for sentence in tags]
        for name, tag in (("dependent_noun", "NNB"), ("auxiliary", "VX"), ("saisiot", "Z_SIOT")):
            features[name] = [tag in sentence for sentence in tags]
    return features


def difficulty_scores(sentences: Sequence[str], lang: str) -> list[float]:
    """From 0 to 1. Each feature is scaled by its range over these sentences."""
    features = _features(sentences, lang)
    total = np.zeros(len(sentences))
    for name, weight in weights_of(lang).items():
        values = np.asarray(features[name], dtype=float)
        total += weight * (values - values.min()) / (np.ptp(values) or 1.0)
    return [round(float(score), 4) for score in total]


def quartile_levels(scores: Sequence[float]) -> list[int]:
    """Levels 1 to 4. Equal scores share a level."""
    cuts = np.quantile(scores, [0.25, 0.5, 0.75])
    return [int(level) + 1 for level in np.searchsorted(cuts, scores, side="left")]
