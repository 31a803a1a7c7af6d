"""Worked examples, shown as earlier turns. They teach the form of an answer, and must teach nothing of its place."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from mcq_robust.composer.families import LIKENESS
from mcq_robust.composer.shapes import SHAPES
from mcq_robust.composer.trials import Composer
from mcq_robust.core.errors import InputError
from mcq_robust.core.hashing import draw, shuffled
from mcq_robust.core.text import counted
from mcq_robust.core.types import Dataset, Item, Trial

SHOT_OPTIONS = 4
_USUALLY_HELD_OUT = 32


class Shot(NamedTuple):
    item: Item
    wrong: tuple[str, ...]


def held_out(items: int, shots: int) -> int:
    """How many items at the end of the targets' order serve as shots. There are spares, to stay clear of any list."""
    return min(items - 1, max(min(_USUALLY_HELD_OUT, items // 4), 2 * shots)) if shots else 0


class ShotPicker:
    """Each trial draws its own, so that no one example's answer can colour a whole cell."""

    def __init__(self, dataset: Dataset, examples: Composer, count: int, *, is_held_out: bool) -> None:
        self._dataset, self._examples, self._count, self._is_held_out = dataset, examples, count, is_held_out
        self._shape, order = SHAPES[dataset.shape], examples.order
        offered = order[len(order) - held_out(len(order), count) :] if is_held_out else order
        self._languages = {examples.dataset.items[index].lang for index in offered}
        self._offered = [index for index in offered if examples.dataset.items[index].answer]

    def pick(self, trial: Trial) -> tuple[Shot, ...]:
        """The shots show none of the trial's options, but for class labels that a long list leaves no way around."""
        target, items = self._dataset.items[trial.item], self._examples.dataset.items
        shown = {self._dataset.texts[option] for option in trial.options}
        key = (self._examples.seed, "shots", trial.number)
        clear, clashing = list[Shot](), list[Shot]()
        for index in (self._offered[at] for stretch in draw(len(self._offered), *key) for at in stretch):
            item = items[index]
            if self._gives_away(item, target) or (item.lang != target.lang and target.lang in self._languages):
                continue
            is_clear = shown.isdisjoint([item.answer, *item.wrong] if self._shape.seeks_error else [item.answer])
            if is_clear or (self._shape.shares_options and len(clashing) < self._count):
                wrong = self._wrong(index, target, shown, key) if shown else ()
                if wrong or not shown:
                    (clear if is_clear else clashing).append(Shot(item, wrong))
            if len(clear) == self._count:
                break
        if len(shots := (*clear, *clashing)[: self._count]) < self._count:
            raise self._shortage(len(shots), len(shown))
        return shots

    def _gives_away(self, item: Item, target: Item) -> bool:
        if self._shape.has_question:
            return (item.question.casefold(), item.passages) == (target.question.casefold(), target.passages)
        return _is_alike(item.answer, target)

    def _wrong(self, index: int, target: Item, shown: set[str], key: tuple[object, ...]) -> tuple[str, ...]:
        drawn = self._examples.distractors.drawn(index, "full", len(shown) + 2 * SHOT_OPTIONS, *key, index)
        texts = [self._examples.dataset.texts[option] for option in drawn]
        clear = [
            text for text in texts if text not in shown and not (self._shape.seeks_error and _is_alike(text, target))
        ]
        spare = [text for text in texts if text in shown] if self._shape.shares_options else []
        return tuple([*clear, *spare][: SHOT_OPTIONS - 1])

    def _shortage(self, found: int, n: int) -> InputError:
        source = f"{self._examples.dataset.name} {'can spare' if self._is_held_out else 'has'}"
        clear = f" and clear of a list of {n} options" if n else ""
        return InputError(
            f"--shots {self._count}: for one trial, {source} only {counted(found, 'example')} with an answer, unlike "
            f"the target{clear}. Lower --shots{' or --n' if n else ''}, or give more examples with --shots-from FILE."
        )


def _is_alike(sentence: str, pair: Item) -> bool:
    return any(Levenshtein.normalized_similarity(sentence, own) >= LIKENESS for own in (pair.answer, *pair.wrong))


@functools.lru_cache(maxsize=64)
def _block(seed: int, n: int, block: int) -> tuple[list[int], list[int]]:
    return shuffled(range(n), seed, "shot gold", n, block), shuffled(range(n), seed, "shot turn", n, block)


def shot_lines(shot: Shot, turn: int, n: int, seed: int, number: int, *, in_order: bool) -> Sequence[tuple[int, str]]:
    """A few (label, text) lines that stand for a list of n, with labels from all over it.

    Labels 1 to 4 would teach that answers come early. Here each block of n trials gives each shot every label once,
    and the shots of one trial have different labels as far as n allows.
    """
    by_trial, by_turn = _block(seed, n, number // n)
    gold = (by_trial[number % n] + by_turn[turn % n]) % n + 1
    others = (label + 1 for stretch in draw(n, seed, "shot labels", number, turn) for label in stretch)
    lines = [(gold, shot.item.answer), *zip((label for label in others if label != gold), shot.wrong, strict=False)]
    return sorted(lines) if in_order else shuffled(lines, seed, "shot order", n, number, turn)
