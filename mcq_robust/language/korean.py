"""Kiwi, and the arithmetic of Hangul syllables."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

INITIALS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
FINALS = ("", *"ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ")


class Morpheme(NamedTuple):
    form: str
    tag: str
    start: int
    end: int


@functools.cache
def kiwi() -> Any:
    from kiwipiepy import Kiwi

    # The dictionary of many-word names triples the loading time, and would hide spacing inside those names.
    return Kiwi(num_workers=-1, load_multi_dict=False)


def analyze(sentences: Sequence[str], *, saisiot: bool | None = None) -> list[list[Morpheme]]:
    """Tags lose their conjugation class (VV-I is VV). With `saisiot`, a compound's ㅅ is a morpheme, Z_SIOT."""
    return [
        [Morpheme(token.form, token.tag.partition("-")[0], token.start, token.end) for token in tokens]
        for tokens in kiwi().tokenize(list(sentences), saisiot=saisiot)
    ]


def log_likelihoods(sentences: Sequence[str]) -> list[float]:
    return [float(analyses[0][1]) for analyses in kiwi().analyze(list(sentences))]


def is_syllable(letter: str) -> bool:
    return len(letter) == 1 and "가" <= letter <= "힣"


def split_syllable(syllable: str) -> tuple[str, str, str]:
    index = ord(syllable) - ord("가")
    return INITIALS[index // 588], VOWELS[index // 28 % 21], FINALS[index % 28]


def join_syllable(initial: str, vowel: str, final: str) -> str:
    return chr(ord("가") + INITIALS.index(initial) * 588 + VOWELS.index(vowel) * 28 + FINALS.index(final))


def final_of(word: str) -> str:
    """The closing consonant of the last syllable; empty when there is none."""
    return split_syllable(word[-1])[2] if is_syllable(word[-1:]) else ""


def with_final(syllable: str, final: str) -> str:
    return join_syllable(*split_syllable(syllable)[:2], final)
