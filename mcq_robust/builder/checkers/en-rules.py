"""English errors made of real words, which no dictionary sees."""

import re
from collections.abc import Sequence

from mcq_robust.builder.edits import Span

LANGUAGES = ("en",)

_VOWEL_SOUND = r"(?:(?!us[eua]|uni(?![mn])|ut[ei]|ur[aio]|eu|ewe|one\b|once)[aeiou]|hour|hono|honest|heir)"
_RULES = {
    "article": re.compile(
        rf"(?:^A|\ba) (?!and\b|or\b|is\b){_VOWEL_SOUND}[a-z]*|\b[Aa]n (?!{_VOWEL_SOUND}|herb|histor|x-)[a-z]{{2,}}"
    ),
    "modal-of": re.compile(r"\b(?:could|should|would|might|must)(?:n['’]t| not| never)? of\b(?! course)"),
}
COVERS = tuple(_RULES)


def check(sentences: Sequence[str], lang: str) -> list[list[Span]]:
    return [
        [Span(*match.span(), kind) for kind, pattern in _RULES.items() for match in pattern.finditer(sentence)]
        for sentence in sentences
    ]
