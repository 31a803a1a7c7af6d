"""Which options may stand beside a target, and in what order they are drawn."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from rapidfuzz.distance import Levenshtein

from mcq_robust.composer.families import LIKENESS, Families
from mcq_robust.composer.restating import restates
from mcq_robust.composer.ring import ring_order, run_from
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
    by_subject = False
    """Whether `hard` borrows from the item's own subject first."""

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
        if env not in ("full", "hard"):
            if env == "easy" or env.startswith("levels"):
                raise InputError(f"{self.dataset.name} has `full` and `hard`: --env {env} is for spelling pairs.")
            raise unknown("environment", env, ("full", "hard"))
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
        return list(itertools.islice(self.in_order(target, env, *key), count))

    def in_order(self, target: int, env: str, *key: object) -> Iterator[int]:
        if own := self.own(target):
            yield from shuffled(own, *key, "own")
        if env == "hard":
            yield from self._alike(target, *key)
            return
        pool, barred = self._listed(env, self.dataset.items[target].lang), self._barred(target)
        for stretch in draw(len(pool), *key):
            yield from [option for option in map(pool.__getitem__, stretch) if option not in barred]

    @functools.cached_property
    def rings(self) -> list[list[int]]:
        """One for each group of members. A plan replaces these with the ones that its run folder holds."""
        groups = [members for _, members in sorted(self._groups().items())]
        texts = [list(map(self._ring_text, members)) for members in groups]
        near = ring_order([" ".join(text[:30] for text in own[:20]) for own in texts])
        return [[groups[index][at] for at in ring_order(texts[index])] for index in near]

    @functools.cached_property
    def _places(self) -> dict[int, tuple[int, int]]:
        return {member: (index, at) for index, ring in enumerate(self.rings) for at, member in enumerate(ring)}

    def _groups(self) -> Mapping[tuple[str, str], list[int]]:
        """The members of the rings: here items, by language and subject."""
        groups, subjects = defaultdict(list), self.dataset.tags.get("subject") if self.by_subject else None
        for index, item in enumerate(self.dataset.items):
            groups[item.lang, subjects[index] if subjects else ""].append(index)
        return groups

    def _ring_text(self, member: int) -> str:
        raise NotImplementedError

    def _member(self, target: int) -> int:
        return target

    def _brings(self, member: int) -> Sequence[int]:
        """The options that a member of a run adds."""
        raise NotImplementedError

    def _is_fair(self, target: int, option: int) -> bool:
        return True

    def _is_echo(self, member: int, neighbour: int) -> bool:
        return False

    def _alike(self, target: int, *key: object) -> Iterator[int]:
        """A run of the target's own ring; and if that is not enough, the rings nearest to it."""
        offered, seen = self._offered("hard", self.dataset.items[target].lang), set(self._barred(target))
        home, place = self._places[self._member(target)]

        def is_new(option: int) -> bool:
            return option in offered and option not in seen and self._is_fair(target, option)

        def admits(member: int, neighbour: int) -> bool:
            return any(map(is_new, self._brings(member))) and not self._is_echo(member, neighbour)

        nearest = sorted(range(len(self.rings)), key=lambda index: abs(index - home))
        others = (member for index in nearest for member in self.rings[index])
        for member in itertools.chain(run_from(self.rings[home], place, admits, *key), others):
            brought = self._brings(member)
            for option in shuffled(brought, *key, member) if len(brought) > 1 else brought:
                if is_new(option):
                    seen.add(option)
                    yield option


class LabelDistractors(Distractors):
    noun = "label"

    def prepare(self, targets: Sequence[int]) -> None:
        """Alike texts bar no label."""

    def _groups(self) -> Mapping[tuple[str, str], list[int]]:
        return {("", ""): list(range(len(self.dataset.texts)))}

    def _ring_text(self, member: int) -> str:
        return self.dataset.texts[member]

    def _member(self, target: int) -> int:
        return self.id_of[self.dataset.items[target].answer]

    def _brings(self, member: int) -> Sequence[int]:
        return [member]

    def _own_language(self, env: str, lang: str) -> Container[str]:
        """Languages that share any label share them all."""
        return set().union(*(texts for texts in self._by_language.values() if texts & self._by_language[lang]))


class ToolDistractors(LabelDistractors):
    noun = "tool"

    def _own_language(self, env: str, lang: str) -> Container[str]:
        return self.dataset.tools

    def own(self, target: int) -> list[int]:
        return [self.id_of[text] for text in self.dataset.items[target].wrong]

    @functools.cached_property
    def _namesakes(self) -> dict[str, list[str]]:
        texts = defaultdict(list)
        for text, tool in self.dataset.tools.items():
            texts[tool.name].append(text)
        return {text: texts[tool.name] for text, tool in self.dataset.tools.items()}

    def _twins(self, target: int) -> Iterable[str]:
        item = self.dataset.items[target]
        return (each for text in (item.answer, *item.also_right, *item.wrong) for each in self._namesakes[text])

    @functools.cached_property
    def _names(self) -> int:
        return len({tool.name for tool in self.dataset.tools.values()})

    def available(self, target: int, env: str) -> int:
        return self._names - 1 - len(self.dataset.items[target].also_right)

    def in_order(self, target: int, env: str, *key: object) -> Iterator[int]:
        """Two tools of one name never stand together."""
        seen = set()
        for option in super().in_order(target, env, *key):
            if (name := self.dataset.tools[self.dataset.texts[option]].name) not in seen:
                seen.add(name)
                yield option

    @functools.cached_property
    def _queries(self) -> dict[str, list[str]]:
        queries = defaultdict(list)
        for item in self.dataset.items:
            queries[item.answer].append(item.question[:80])
        return queries

    def _ring_text(self, member: int) -> str:
        """Its name and its queries. Not its description, so that a rewritten one meets the same lists."""
        text = self.dataset.texts[member]
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[._-]", " ", text)
        return " ".join([words, words, words, *self._queries[text]])


class ChoiceDistractors(Distractors):
    noun = "choice"
    by_subject = True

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

    def _ring_text(self, member: int) -> str:
        item = self.dataset.items[member]
        return " ".join([*(text[:80] for text in sorted((item.answer, *item.wrong))[:4]), item.question[-280:]])

    def _brings(self, member: int) -> Sequence[int]:
        item = self.dataset.items[member]
        return [self.id_of[self._by_gist[_gist(text)]] for text in (item.answer, *item.wrong)]

    def _is_fair(self, target: int, option: int) -> bool:
        return not restates(self.dataset.texts[option], self.dataset.items[target].answer)


class PairDistractors(Distractors):
    noun = "pair"

    def __init__(self, dataset: Dataset) -> None:
        self._rows: list[Sequence[str]] = [(item.answer, *item.wrong) for item in dataset.items]
        self._rows += [(sentence,) for sentence in dataset.pool]
        super().__init__(dataset)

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

    def _ring_text(self, member: int) -> str:
        return self.dataset.items[member].wrong[0]

    def _brings(self, member: int) -> Sequence[int]:
        return [self.id_of[self._ring_text(member)]]

    def _is_echo(self, member: int, neighbour: int) -> bool:
        """The target never has a twin beside it, so twins among the others would mark it as the odd one out."""
        return Levenshtein.normalized_similarity(self._ring_text(member), self._ring_text(neighbour)) >= LIKENESS
