"""Corpus counts, with no dictionary: a word is suspect when it is rare and a spelling one slip away is common."""

import functools
import importlib.metadata
import string
from collections.abc import Iterator, Sequence

import wordfreq

from mcq_robust.builder.edits import WORD, Span

LANGUAGES = ("en", "es")
COVERS = ("spelling", "missing-space")

RARE = 1e-6
"""Once in a million words. A commoner word is flagged only for its accent or its apostrophe."""
SLIP_RATIO = 100
SOUND_RATIO = 15
MARK_RATIO = 4
_MARKS = ("aá", "eé", "ií", "oó", "uú", "nñ")
_SOUNDS = {
    "en": "ie/ei a/e e/i a/i a/o e/o s/c",
    "es": "b/v g/j c/s s/z c/z ll/y m/n x/s rr/r h/",
}


def version(lang: str) -> str:
    return f"wordfreq {importlib.metadata.version('wordfreq')}"


def check(sentences: Sequence[str], lang: str) -> list[list[Span]]:
    return [
        [
            Span(*word.span(), "spelling")
            for word in WORD.finditer(sentence)
            if _is_suspect(word[0].lower().replace("’", "'"), lang)
        ]
        for sentence in sentences
    ]


def _swapped(word: str, pairs: Sequence[Sequence[str]]) -> Iterator[str]:
    for old, new in (pair[::way] for pair in pairs for way in (1, -1)):
        yield from (word[:at] + new + word[at + len(old) :] for at in range(len(word) + 1) if word.startswith(old, at))


def _slips(word: str) -> Iterator[str]:
    """The last letter stays: there a change gives another form of the same word."""
    for at in range(len(word) - 1):
        yield word[:at] + word[at + 1 :]
        yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        yield from (word[: at + 1] + letter + word[at + 1 :] for letter in string.ascii_lowercase)


@functools.lru_cache(maxsize=100_000)
def _is_suspect(word: str, lang: str) -> bool:
    counts = wordfreq.get_frequency_dict(lang)
    own = counts.get(word, 0.0)
    if not own:
        return len(word) > 1 and "'" not in word

    def outnumbered(others: Iterator[str], ratio: float) -> bool:
        return any(counts.get(other, 0.0) >= ratio * own for other in others)

    # An accent on the last letter is a tense, as in hablo and habló.
    marked = (
        other
        for other in _swapped(word, _MARKS if lang == "es" else [("", "'")])
        if other[-1:] == word[-1] or lang == "en"
    )
    if len(word) > 3 and outnumbered(marked, MARK_RATIO if word.isascii() else SLIP_RATIO):
        return True
    sounds = [pair.split("/") for pair in _SOUNDS[lang].split()]
    halves = ((word[:at], word[at:]) for at in range(1, len(word) - 1))
    is_two_words = own < RARE and any(min(counts.get(half, 0.0) for half in two) > 200 * RARE for two in halves)
    return own < RARE and (
        is_two_words or outnumbered(_swapped(word, sounds), SOUND_RATIO) or outnumbered(_slips(word), SLIP_RATIO)
    )
