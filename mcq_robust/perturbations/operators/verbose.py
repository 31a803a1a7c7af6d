"""Courtesies that say nothing, before and after the text."""

import random

from mcq_robust.language.lexicon import lexicon
from mcq_robust.perturbations.editing import closed

CATEGORY = "length"


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    words = lexicon(lang)
    if not words.verbose_before:
        return None
    return f"{rng.choice(words.verbose_before)} {closed(text)} {rng.choice(words.verbose_after)}"
