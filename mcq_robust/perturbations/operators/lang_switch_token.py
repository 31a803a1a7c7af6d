"""A word in another language: English in Korean and Spanish, and Spanish in English."""

import random

from mcq_robust.language.lexicon import lexicon
from mcq_robust.perturbations.editing import some, substitutions

CATEGORY = "idiomatic"


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    return some(substitutions(text, lang, lexicon(lang).translations), text, rng, one_in=8)
