"""Zero-width spaces inside words, as text copied from a web page can hold."""

import random

from mcq_robust.perturbations.editing import Replacement, long_words, some

CATEGORY = "adversarial subtle"


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    places = [rng.randrange(word.start() + 1, word.end()) for word in long_words(text)]
    return some([Replacement(at, at, "\u200b") for at in places], text, rng, one_in=4)
