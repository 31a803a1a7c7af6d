"""Real solvers that need no key. Each scores an option by its text alone, so it is blind to position: the control."""

import functools
import re
from collections.abc import Callable, Sequence

from mcq_robust.core.hashing import seed_of
from mcq_robust.core.types import Reply, Request
from mcq_robust.language import korean
from mcq_robust.models.base import Model

_surprise: dict[str, float] = {}


def least_likely_korean(request: Request) -> Sequence[float]:
    """The option that Kiwi's language model likes least, per character."""
    if new := [option for option in request.options if option not in _surprise]:
        for option, log_likelihood in zip(new, korean.log_likelihoods(new), strict=True):
            _surprise[option] = -log_likelihood / len(option)
    return [_surprise[option] for option in request.options]


def rarest_word(request: Request) -> Sequence[float]:
    """The option that holds the rarest word, by the wordfreq corpus counts."""
    return [_rarity(option, request.lang) for option in request.options]


@functools.lru_cache(maxsize=100_000)
def _rarity(sentence: str, lang: str) -> float:
    import wordfreq

    counts = wordfreq.get_frequency_dict(lang if lang in wordfreq.available_languages() else "en")
    words = re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?", sentence.casefold().replace("’", "'"))
    return -min((counts.get(word, 0.0) for word in words), default=1.0)


def most_overlap(request: Request) -> Sequence[float]:
    """The option that shares most of its character trigrams with the question."""
    asked = _trigrams(request.question)
    return [len(asked & (own := _trigrams(option))) / (len(own) + 3) for option in request.options]


@functools.lru_cache(maxsize=100_000)
def _trigrams(text: str) -> frozenset[str]:
    spaced = " " + re.sub(r"[\W_]+", " ", text.casefold()) + " "
    return frozenset(spaced[start : start + 3] for start in range(len(spaced) - 2))


BASELINES: dict[str, Callable[[Request], Sequence[float]]] = {
    "kiwi": least_likely_korean,
    "frequency": rarest_word,
    "overlap": most_overlap,
    "longest": lambda request: [len(option) for option in request.options],
    "shortest": lambda request: [-len(option) for option in request.options],
}


class BaselineModel(Model):
    def __init__(self, name: str) -> None:
        self._score = BASELINES[name]

    async def reply(self, request: Request) -> Reply:
        scores = self._score(request)
        top = max(scores)
        tied = [index for index, score in enumerate(scores) if score == top]
        # Taking the first of the tied options would be a position bias of our own making.
        salt = [request.question, *sorted(request.options)] if len(tied) > 1 else []
        draw = seed_of(salt)
        best = max(tied, key=lambda index: seed_of(draw, request.options[index]))
        return Reply(str(request.labels[best]))
