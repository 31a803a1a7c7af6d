"""Accents left off Latin letters. Hangul decomposes too, so it is never touched."""

import random
import re
import unicodedata

CATEGORY = "lexical"


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    return re.sub("[À-ɏḀ-ỿ]", lambda letter: unicodedata.normalize("NFD", letter[0])[0], text)
