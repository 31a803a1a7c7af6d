"""Sent too soon: the last quarter of the words is lost. The one operator that may drop a number or a negation."""

import random
import re

CATEGORY = "length"


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    words = list(re.finditer(r"\S+", text))
    if len(words) < (3 if lang == "ko" else 4):
        return None
    return text[: words[len(words) * 3 // 4 - 1].end()]
