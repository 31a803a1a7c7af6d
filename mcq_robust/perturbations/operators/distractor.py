"""An irrelevant sentence before or after the text."""

import random

from mcq_robust.language.lexicon import lexicon
from mcq_robust.perturbations.editing import closed

CATEGORY = "case and format"


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    if not lexicon(lang).distractors:
        return None
    aside = rng.choice(lexicon(lang).distractors)
    return rng.choice([f"{aside} {text}", f"{closed(text)} {aside}"])
