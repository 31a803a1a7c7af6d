"""Which options may stand beside a target, and in what order they are drawn."""

import functools
import re
from collections.abc import Container, Iterable, Sequence

from rapidfuzz import fuzz, process

from mcq_robust.composer.families import Families
from mcq_robust.core.errors import InputError, unknown
from mcq_robust.core.hashing import draw, shuffled
from mcq_robust.core.text import counted
from mcq_robust.core.types import Dataset


def _gist(choice: str) -> str:
    """Choices from different questions can be one answer in another case, or with a full stop. "Co" is not "CO"."""
    gist = " ".join(choice.split()).rstrip(".")
    return gist.casefold() if len(gist) > 2 else gist


class Distractors:
    """Options are ids into the dataset's texts, and a target is an index into its items. Each shape has a subclass."""

    noun = "option"
    """What a user must add for a larger N."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.id_of = {text: index for index, text in enumerate(dataset.texts)}
        self.families = Families(self._compared())
        self.pool = functools.cache(self._pool)
        self._offered = functools.cache(self._in_language)
        self._listed = functools.cache(lambda env, lang: list(self._offered(env, lang)))
        self._barred = functools.cache(lambda target: frozenset(map(self.id_of.__getitem__, self._twins(target))))

    def _compared(self) -> list[Sequence[str]]:
        """For each row, the texts by which it is like another."""
        return [(item.question,) for item in self.dataset.items]

    def _texts(self, env: str) -> Iterable[str]:
        if env != "full":
            raise InputError(f"{self.dataset.name} has the one environment `full`: --env {env} is for spelling pairs.")
        return self.dataset.texts

    def _twins(self, target: int) -> Iterable[str]:
        """The texts that may not be borrowed for this target."""
        return [self.dataset.items[target].answer]

    def own(self, target: int) -> list[int]:
        """The wrong options that come with the target, and are shown before any is borrowed."""
        return []

    def prepare(self, targets: Sequence[int]) -> None:
        """Does for many targets at once what would be slow one by one."""
        self.families.search(targets)

    def shortage(self, env: str, most: int) -> str:
        size, lang = min((len(self._offered(env, lang)), lang) for lang in self._by_language)
        return counted(size, f"usable {self.noun}") + (f" in `{lang}`" if len(self._by_language) > 1 else "")

    def _pool(self, env: str) -> dict[int, None]:
        return dict.fromkeys(self.id_of[text] for text in sorted(self._texts(env)))

    @functools.cached_property
    def _by_language(self) -> dict[str, set[str]]:
        texts: dict[str, set[str]] = {}
        for item in self.dataset.items:
            texts.setdefault(item.lang, set()).update((item.answer, *item.wrong))
        return texts

    def _own_language(self, env: str, lang: str) -> Container[str]:
        return self._by_language[lang]

    def _in_language(self, env: str, lang: str) -> dict[int, None]:
        """An option in another language could be ruled out unread."""
        if len(self._by_language) == 1:
            return self.pool(env)
        texts = self._own_language(env, lang)
        return {option: None for option in self.pool(env) if self.dataset.texts[option] in texts}

    def available(self, target: int, env: str) -> int:
        pool = self._offered(env, self.dataset.items[target].lang)
        return len(self.own(target)) + len(pool) - sum(option in pool for option in self._barred(target))

    def drawn(self, target: int, env: str, count: int, *key: object) -> list[int]:
        """The first `count` of an order that does not depend on the count, so that smaller sets nest in larger."""
        drawn = shuffled(own, *key, "own") if (own := self.own(target)) else []
        pool, barred = self._listed(env, self.dataset.items[target].lang), self._barred(target)
        stretches = draw(len(pool), *key)
        while len(drawn) < count and (stretch := next(stretches, None)) is not None:
            drawn += [option for option in map(pool.__getitem__, stretch) if option not in barred]
        return drawn[:count]


class LabelDistractors(Distractors):
    noun = "label"

    def prepare(self, targets: Sequence[int]) -> None:
        """Alike texts bar no label."""

    def _own_language(self, env: str, lang: str) -> Container[str]:
        """Languages that share any label share them all."""
        return set().union(*(texts for texts in self._by_language.values() if texts & self._by_language[lang]))


class ChoiceDistractors(Distractors):
    noun = "choice"

    @functools.cached_property
    def _by_gist(self) -> dict[str, str]:
        return {_gist(text): text for text in reversed(self.dataset.texts)}

    def _texts(self, env: str) -> Iterable[str]:
        super()._texts(env)
        return self._by_gist.values()

    def _twins(self, target: int) -> Iterable[str]:
        """Questions from one template are all alike, yet only one with the same words or answer is a twin."""
        item = self.dataset.items[target]
        for other in map(self.dataset.items.__getitem__, self.families.of(target)):
            if (_gist(other.question), other.passages) == (_gist(item.question), item.passages) or _gist(
                other.answer
            ) == _gist(item.answer):
                for text in (other.answer, *other.wrong):
                    yield from (text, self._by_gist[_gist(text)])

    def _own_language(self, env: str, lang: str) -> Container[str]:
        return {self._by_gist[_gist(text)] for text in self._by_language[lang]}

    def own(self, target: int) -> list[int]:
        return [self.id_of[text] for text in self.dataset.items[target].wrong]


class PairDistractors(Distractors):
    noun = "pair"

    def __init__(self, dataset: Dataset) -> None:
        self._rows: list[Sequence[str]] = [(item.answer, *item.wrong) for item in dataset.items]
        self._rows += [(sentence,) for sentence in dataset.pool]
        super().__init__(dataset)
        self._nearest = functools.lru_cache(maxsize=4096)(self._find_nearest)

    def _compared(self) -> list[Sequence[str]]:
        return self._rows

    def _texts(self, env: str) -> Iterable[str]:
        dataset = self.dataset
        if env == "easy":
            if not dataset.pool:
                raise InputError(f"--env easy needs clean sentences, and {dataset.name} has none. Give --pool FILE.")
            if len(self._by_language) > 1:
                raise InputError(
                    f"{dataset.name} mixes languages, and its pool cannot. Give --env full, or one file a language."
                )
            sentences = set(dataset.pool)
        elif env in ("full", "hard"):
            sentences = {item.wrong[0] for item in dataset.items}
        elif levels := re.fullmatch(r"levels:(\d)(?:-(\d))?", env):
            wanted = range(int(levels[1]), int(levels[2] or levels[1]) + 1)
            sentences = {item.wrong[0] for item in dataset.items if item.level in wanted}
        else:
            raise unknown("environment", env, ("easy", "full", "hard", "levels:1-2"))
        # A sentence that is an error in any row would be a second right answer.
        return sentences - {item.answer for item in dataset.items}

    def _twins(self, target: int) -> Iterable[str]:
        """A minimal pair would give the answer away, so the target's whole family stays out."""
        return (text for row in self.families.of(target) for text in self._rows[row])

    def shortage(self, env: str, most: int) -> str:
        size = len(self.pool(env))
        alike = " (those at least 85% like a target never stand beside it)" if most < size else ""
        return counted(size, "usable pool sentence" if env == "easy" else "usable pair") + alike

    def _find_nearest(self, target: int, count: int) -> list[int]:
        barred = self._barred(target)
        candidates = {
            option: self.dataset.texts[option]
            for option in self._offered("hard", self.dataset.items[target].lang)
            if option not in barred
        }
        matches = process.extract(self.dataset.items[target].answer, candidates, scorer=fuzz.ratio, limit=None)
        return [option for _, _, option in sorted(matches, key=lambda match: (-round(match[1], 6), match[2]))[:count]]

    def drawn(self, target: int, env: str, count: int, *key: object) -> list[int]:
        return self._nearest(target, count) if env == "hard" else super().drawn(target, env, count, *key)
