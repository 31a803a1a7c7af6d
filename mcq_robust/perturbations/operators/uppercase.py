"""Caps Lock."""

import random
import re

from mcq_robust.perturbations.editing import Replacement, edited, outside_verbatim

CATEGORY = "case and format"


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    words = outside_verbatim(text, re.finditer(r"[^\W\d_]+", text))
    return edited(text, (Replacement(word.start(), word.end(), word[0].upper()) for word in words))
