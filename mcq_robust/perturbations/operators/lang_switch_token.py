"""A word in another language: English in Korean and Spanish, and Spanish in English."""

import random
import re

from mcq_robust.language.lexicon import lexicon
from mcq_robust.perturbations.editing import some, substitutions

CATEGORY = "idiomatic"


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    kept = [found.span() for phrase in lexicon(lang).set_phrases for found in re.finditer(phrase, text, re.IGNORECASE)]
    kept += [found.span() for found in re.finditer(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)+", text)]  # a name
    edits = substitutions(text, lang, lexicon(lang).translations)
    free = [edit for edit in edits if not any(start < edit.end and edit.start < end for start, end in kept)]
    return some(free, text, rng, one_in=8)
