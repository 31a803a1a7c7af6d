"""Kiwi's own spacing, and its typo costs. It knows too few typos to be said to cover spelling."""

import importlib.metadata
from collections.abc import Iterator, Sequence

from mcq_robust.builder.conventions import optional_space
from mcq_robust.builder.edits import Span, moved_gaps
from mcq_robust.language import korean

LANGUAGES = ("ko",)
COVERS = ("missing-space", "extra-space")
_ATTACHED = ("J", "E", "XS", "VCP")


def version(lang: str) -> str:
    return f"kiwipiepy {importlib.metadata.version('kiwipiepy')}"


def check(sentences: Sequence[str], lang: str) -> list[list[Span]]:
    korean.analyze(sentences)
    respaced, with_typos = list(korean.kiwi().space(sentences)), korean.kiwi().tokenize(sentences, typos="basic")
    return [
        [
            *_spacing(sentence, spaced),
            *(Span(token.start, token.end, "spelling") for token in tokens if token.typo_cost),
        ]
        for sentence, spaced, tokens in zip(sentences, respaced, with_typos, strict=True)
    ]


def _spacing(sentence: str, spaced: str) -> Iterator[Span]:
    if "".join(sentence.split()) != "".join(spaced.split()):
        return
    starting_at = {part.start: part for part in korean.morphemes(sentence)}
    for place in moved_gaps(spaced, sentence):
        is_extra = sentence[place - 1].isspace()
        before = sentence[:place].rstrip()
        is_hangul = korean.is_syllable(before[-1]) and korean.is_syllable(sentence[place])
        # Its space() also rewrites forms that are permitted, and joins 해야 한다: only what must attach counts.
        is_its_own_habit = place not in starting_at or (is_extra and not starting_at[place].tag.startswith(_ATTACHED))
        if is_hangul and not is_its_own_habit and not optional_space(sentence, place):
            yield Span(len(before) - 1, place + 1, "extra-space" if is_extra else "missing-space")
