"""An emoji after a word that it shows, and a face at the end."""

import random

from mcq_robust.language.lexicon import lexicon
from mcq_robust.perturbations.editing import Replacement, free_words, some

CATEGORY = "case and format"
FACES = "🙂😊😅🤔🙏"


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    edits = [
        Replacement(word.end(), word.end(), f" {emoji}")
        for word in free_words(text)
        for noun, emoji in lexicon(lang).emoji.items()
        if word[0].lower() == noun or (lang == "ko" and len(noun) > 1 and word[0].startswith(noun))
    ]
    return f"{some(edits, text, rng, one_in=8) or text} {rng.choice(FACES)}"
