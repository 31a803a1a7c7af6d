"""Phrases and sentence endings put in other words. A generator model rewrites far more freely."""

import random
import re

from mcq_robust.language.lexicon import lexicon
from mcq_robust.perturbations.editing import Replacement, edited, substitutions

CATEGORY = "lexico-semantic"
HOW_MANY = re.compile(
    r"\b[Hh]ow many(?= (?!does|is|was|has|less|times)(?:[a-z]+s|people|children) (?:do|does|did|will|can|must"
    r"|should)\b)"
)


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    table = lexicon(lang).paraphrases
    edits = _korean(text, table) if lang == "ko" else substitutions(text, lang, table)
    edits += [
        Replacement(*match.span(), f"{'W' if match[0][0] == 'H' else 'w'}hat number of")
        for match in HOW_MANY.finditer(text)
    ]
    return edited(text, edits) if edits else None


def _korean(text: str, table: dict[str, str]) -> list[Replacement]:
    """A phrase is whole words. `^` ties it to a sentence's start, and `$` makes it an ending."""
    edits = []
    for phrase, other in table.items():
        before = r"(?:^|(?<=[.!?] ))" if phrase.startswith("^") else "" if phrase.endswith("$") else r"(?<!\S)"
        after = r"(?=[.!?]|$)" if phrase.endswith("$") else r"(?= )"
        edits += [
            Replacement(*match.span(), other)
            for match in re.finditer(before + re.escape(phrase.strip("^$")) + after, text)
        ]
    return edits
