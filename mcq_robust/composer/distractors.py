"""Which options may stand beside a target, and in what order they are drawn."""

import functools
import re
from collections.abc import Iterable, Sequence

from rapidfuzz import fuzz, process

from mcq_robust.composer.families import Families
from mcq_robust.core.errors import InputError, unknown
from mcq_robust.core.hashing import draw, shuffled
from mcq_robust.core.types import Dataset


def _gist(choice: str) -> str:
    """Choices from different questions can be one answer in another case, or with a full stop. "Co" is not "CO"."""
    gist = " ".join(choice.split()).rstrip(".")
    return gist.casefold() if len(gist) > 2 else gist


class Distractors:
    """Options are ids into the dataset's texts, and a target is an index into its items."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.id_of = {text: index for index, text in enumerate(dataset.texts)}
        self._rows: list[Sequence[str]] = [(item.answer, *item.wrong) for item in dataset.items]
        self._rows += [(sentence,) for sentence in dataset.pool]
        by_question = [(item.question,) for item in dataset.items]
        self.families = Families(self._rows if dataset.shape == "pair" else by_question)
        self.pool = functools.cache(self._pool)
        self._listed = functools.cache(lambda env: list(self.pool(env)))
        self._barred = functools.cache(self._find_barred)
        self._nearest = functools.lru_cache(maxsize=4096)(self._find_nearest)

    def _pool(self, env: str) -> dict[int, None]:
        dataset = self.dataset
        if dataset.shape != "pair":
            if env != "full":
                raise InputError(f"{dataset.name} has the one environment `full`: --env {env} is for spelling pairs.")
            texts = {_gist(text) if dataset.shape == "choices" else text: text for text in reversed(dataset.texts)}
            return dict.fromkeys(sorted(self.id_of[text] for text in texts.values()))
        if env == "easy":
            if not dataset.pool:
                raise InputError(f"--env easy needs clean sentences, and {dataset.name} has none. Give --pool FILE.")
            sentences = set(dataset.pool)
        elif env in ("full", "hard"):
            sentences = {item.wrong[0] for item in dataset.items}
        elif levels := re.fullmatch(r"levels:(\d)(?:-(\d))?", env):
            wanted = range(int(levels[1]), int(levels[2] or levels[1]) + 1)
            sentences = {item.wrong[0] for item in dataset.items if item.level in wanted}
        else:
            raise unknown("environment", env, ("easy", "full", "hard", "levels:1-2"))
        # A sentence that is an error in any row would be a second right answer.
        sentences -= {item.answer for item in dataset.items}
        return dict.fromkeys(self.id_of[sentence] for sentence in sorted(sentences))

    def _find_barred(self, target: int) -> frozenset[int]:
        item = self.dataset.items[target]
        if self.dataset.shape == "label":
            return frozenset([self.id_of[item.answer]])
        # A minimal pair would give the answer away, so the target's whole family stays out.
        family: Iterable[int] = self.families.of(target)
        if self.dataset.shape == "choices":
            # Questions from one template are all alike, yet only one with the same words or answer is a twin.
            items, gists = self.dataset.items, (_gist(item.question), _gist(item.answer))
            family = (
                row for row in family if _gist(items[row].question) == gists[0] or _gist(items[row].answer) == gists[1]
            )
        texts = {text for row in family for text in self._rows[row]}
        if self.dataset.shape == "choices":
            texts |= {self._by_gist[_gist(text)] for text in texts}
        return frozenset(self.id_of[text] for text in texts)

    @functools.cached_property
    def _by_gist(self) -> dict[str, str]:
        return {_gist(self.dataset.texts[option]): self.dataset.texts[option] for option in self.pool("full")}

    def _own(self, target: int) -> list[int]:
        item = self.dataset.items[target]
        return [self.id_of[text] for text in item.wrong] if self.dataset.shape == "choices" else []

    def _find_nearest(self, target: int, count: int) -> list[int]:
        barred = self._barred(target)
        candidates = {option: self.dataset.texts[option] for option in self.pool("hard") if option not in barred}
        matches = process.extract(self.dataset.items[target].answer, candidates, scorer=fuzz.ratio, limit=None)
        return [option for _, _, option in sorted(matches, key=lambda match: (-round(match[1], 6), match[2]))[:count]]

    def available(self, target: int, env: str) -> int:
        pool = self.pool(env)
        return len(self._own(target)) + len(pool) - sum(option in pool for option in self._barred(target))

    def drawn(self, target: int, env: str, count: int, *key: object) -> list[int]:
        """The first `count` of an order that does not depend on the count, so that smaller sets nest in larger."""
        if env == "hard":
            return self._nearest(target, count)
        drawn = shuffled(own, *key, "own") if (own := self._own(target)) else []
        pool, barred = self._listed(env), self._barred(target)
        stretches = draw(len(pool), *key)
        while len(drawn) < count and (stretch := next(stretches, None)) is not None:
            drawn += [option for option in map(pool.__getitem__, stretch) if option not in barred]
        return drawn[:count]
