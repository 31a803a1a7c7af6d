"""Kiwi, and the arithmetic of Hangul syllables."""

import functools
import itertools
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
    is_known: bool
    """Whether Kiwi's dictionary has it."""


@functools.cache
def kiwi() -> Any:
    from kiwipiepy import Kiwi

    # The dictionary of many-word names triples the loading time, and would hide spacing inside those names.
    return Kiwi(num_workers=-1, load_multi_dict=False)


_analyses: dict[tuple[str, bool], list[Morpheme]] = {}
_MOST_KEPT = 200_000


def analyze(sentences: Sequence[str], *, saisiot: bool = False) -> list[list[Morpheme]]:
    """Tags lose their conjugation class (VV-I is VV). With `saisiot`, a compound's ㅅ is a morpheme, Z_SIOT.

    Results are kept. A batch uses every core, so analyze many sentences here before asking for each one's `morphemes`.
    """
    if len(_analyses) > max(_MOST_KEPT, 4 * len(sentences)) and len(sentences) > 1:
        _analyses.clear()
    if new := [sentence for sentence in dict.fromkeys(sentences) if (sentence, saisiot) not in _analyses]:
        for sentence, tokens in zip(new, kiwi().tokenize(new, saisiot=saisiot or None), strict=True):
            _analyses[sentence, saisiot] = [
                Morpheme(token.form, token.tag.partition("-")[0], token.start, token.end, not token.oov)
                for token in tokens
            ]
    return [_analyses[sentence, saisiot] for sentence in sentences]


def morphemes(sentence: str, *, saisiot: bool = False) -> list[Morpheme]:
    return analyze([sentence], saisiot=saisiot)[0]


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


def signs_of_error(sentences: Sequence[str]) -> list[tuple[float, int, int]]:
    """For each: what correcting typos gains in log-likelihood, its breaches of spacing rules, and its unknown words."""
    readings = zip(
        sentences, kiwi().analyze(list(sentences)), kiwi().analyze(list(sentences), typos="basic"), strict=True
    )
    return [
        (
            max(0.0, corrected[0][1] - likelihood),
            sum(_breaks_spacing(sentence, *pair) for pair in itertools.pairwise(tokens)),
            sum(token.oov for token in tokens),
        )
        for sentence, [(tokens, likelihood), *_], corrected in readings
    ]


def _breaks_spacing(sentence: str, first: Any, second: Any) -> bool:
    """A particle or an ending must attach. A word must stand apart from a particle or a modifier before it."""
    if second.start != first.end:
        return sentence[first.end : second.start].isspace() and second.tag.startswith(("J", "E", "XS", "VCP"))
    if first.tag == "MAG":
        return first.form in ("안", "못") and second.tag.startswith(("VV", "VA"))
    if first.tag.startswith("J"):
        return second.tag[0] in "NVM" and second.tag != "VCP"
    return bool(second.tag[0] == "N" if first.tag == "ETM" else first.tag in ("MM", "NR") and second.tag == "NNB")
