"""The same words, laid out in another way: spacing, line breaks, lower case or Markdown."""

import random
import re

from mcq_robust.perturbations.editing import Replacement, edited, free_words, outside_verbatim, sentences

CATEGORY = "case and format"


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    gaps = outside_verbatim(text, re.finditer(r"(?<!\d) | (?!\d)", text))
    layouts = [
        edited(text, (Replacement(*gap.span(), "  ") for gap in gaps)),
        edited(text, (Replacement(*gap.span(), "\n") for gap in gaps[3::4])),
        edited(
            text, (Replacement(*word.span(), word[0].lower()) for word in free_words(text) if len(word[0]) > 1)
        ).rstrip(".?"),
        "\n".join(f"- {sentence}" for sentence in sentences(text)),
        f"**{text}**",
    ]
    return rng.choice([layout for layout in layouts if layout != text])
