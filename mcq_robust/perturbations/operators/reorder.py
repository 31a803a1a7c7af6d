"""Sentences, clauses or Korean phrases in another order, where the order carries no meaning."""

import itertools
import random
import re

from mcq_robust.language import korean
from mcq_robust.perturbations.editing import Replacement, capitalized, edited, sentences

CATEGORY = "case and format"
LEANS_BACK = re.compile(
    r"\W*(?:(?:and|but|so|then|also|however|if so|if not|what about|y|pero|entonces|luego|además|sin embargo)\b"
    r"|그[리러래런럼렇])",
    re.IGNORECASE,
)
OPENING_CLAUSE = re.compile(
    r"(?P<first>(?:If|When|Because|Although|After|Before|Once|Si|Cuando|Aunque|Como|Después de que) [^,;:.?!¿\"]+), "
    r"(?!then|entonces|and |but |y |pero |who |which "
    r"|que )(?P<open>¿?)(?P<main>[^,;:.?!\"]+ [^,;:.?!\"]+)(?P<end>[.?!])"
)


def perturb(text: str, lang: str, rng: random.Random) -> str | None:
    parts = sentences(text)
    last = parts[-1]
    is_movable = " " in last and (last.endswith("?") or (len(parts) == 2 and last.endswith(".")))
    if len(parts) > 1 and is_movable and not LEANS_BACK.match(last):
        return " ".join([last, *parts[:-1]])
    if lang == "ko":
        return _scrambled(text, rng)
    if (clauses := OPENING_CLAUSE.fullmatch(text)) and not text.startswith("Como"):
        first = clauses["first"]
        return f"{clauses['open']}{capitalized(clauses['main'])} {first[0].lower()}{first[1:]}{clauses['end']}"
    return None


def _scrambled(text: str, rng: random.Random) -> str | None:
    """Swaps two neighbouring one-word phrases whose particles mark their roles, in a sentence of one clause."""
    morphemes = korean.morphemes(text)
    if sum(morpheme.tag in ("VV", "VA", "XSV", "XSA", "VCP") for morpheme in morphemes) != 1:
        return None
    words = list(re.finditer(r"\S+", text))
    parts = [[part for part in morphemes if word.start() <= part.start < word.end()] for word in words]

    def is_phrase(index: int) -> bool:
        word = parts[index]
        is_modified = index > 0 and not (parts[index - 1] and parts[index - 1][-1].tag in ("JKS", "JKO", "JKB", "JX"))
        is_marked = len(word) > 1 and word[-1].form in ("이", "가", "은", "는", "을", "를", "에", "에서", "에게")
        return is_marked and not is_modified and word[0].tag in ("NNG", "NNP", "NP") and word[-1].tag.startswith("J")

    swaps = [
        Replacement(words[first].start(), words[second].end(), f"{words[second][0]} {words[first][0]}")
        for first, second in itertools.pairwise(range(len(words)))
        if is_phrase(first) and is_phrase(second) and parts[second][-1].form in ("을", "를", "에", "에서", "에게")
    ]
    return edited(text, [rng.choice(swaps)]) if swaps else None
