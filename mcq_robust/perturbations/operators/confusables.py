"""Other code points that look the same: Cyrillic letters for Latin, and a Hangul syllable as separate jamo."""

import random
import unicodedata

from mcq_robust.language import korean
from mcq_robust.perturbations.editing import Replacement, long_words, some

CATEGORY = "adversarial subtle"
CYRILLIC = dict(zip("aceopxyi", "асеорхуі", strict=True))


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    edits = []
    for word in long_words(text):
        places = [at for at in range(*word.span()) if text[at] in CYRILLIC or korean.is_syllable(text[at])]
        if places:
            at = rng.choice(places)
            edits.append(Replacement(at, at + 1, CYRILLIC.get(text[at]) or unicodedata.normalize("NFD", text[at])))
    return some(edits, text, rng, one_in=4)
