"""Words swapped for others that mean the same in any context."""

import random

from mcq_robust.language.lexicon import lexicon
from mcq_robust.perturbations.editing import some, substitutions

CATEGORY = "lexico-semantic"


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    return some(substitutions(text, lang, lexicon(lang).synonyms), text, rng, one_in=4)
