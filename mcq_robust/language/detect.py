"""The language of a text, by py3langid."""

import functools
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

SURE, LIKELY, POSSIBLE = 0.9, 0.5, 0.1
_NO_LANGUAGE = "zxx"


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def language_of(text: str, least: float = SURE) -> str | None:
    """None for a text that is too short to tell, or is in no language."""
    code, chance = _identifier().classify(text)
    return str(code) if chance >= least and code != _NO_LANGUAGE else None


def possible_for(text: str) -> list[str]:
    """The likeliest first."""
    return [code for code, chance in _identifier().rank(text) if chance >= POSSIBLE]


def likeliest_of(codes: Collection[str], text: str) -> str:
    return next((code for code, _ in _identifier().rank(text) if code in codes), min(codes))


def commonest(languages: Iterable[str]) -> str:
    counts = Counter(languages)
    return max(sorted(counts), key=counts.__getitem__)
