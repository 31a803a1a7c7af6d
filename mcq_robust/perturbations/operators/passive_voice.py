"""An active clause made passive. Only clauses so simple that the result is sure to be right are rewritten."""

import random

from mcq_robust.perturbations import passives
from mcq_robust.perturbations.editing import sentences

CATEGORY = "syntactic"


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    rewrite = {"en": passives.in_english, "es": passives.in_spanish, "ko": passives.in_korean}.get(lang)
    parts = sentences(text)
    for index, sentence in enumerate(parts):
        if rewrite and (passive := rewrite(sentence)):
            return " ".join([*parts[:index], passive, *parts[index + 1 :]])
    return None
