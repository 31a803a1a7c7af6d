"""Trial t of a condition: its target, its options and their order. Each is a function of the seed and t alone."""

import functools
from collections import defaultdict

from mcq_robust.composer.shapes import SHAPES
from mcq_robust.core.condition import Condition
from mcq_robust.core.errors import InputError
from mcq_robust.core.hashing import seed_of, shuffled
from mcq_robust.core.keys import content_of
from mcq_robust.core.types import Dataset, Trial


def target_order(dataset: Dataset, seed: int) -> list[int]:
    """A hashed order in which any stretch holds the levels in proportion."""
    by_level: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for index, item in enumerate(dataset.items):
        by_level[item.level or 0].append((seed_of(seed, "target", content_of(item)), index))
    places = [
        ((rank + 0.5) / len(members), tie, index)
        for members in by_level.values()
        for rank, (tie, index) in enumerate(sorted(members))
    ]
    return [index for _, _, index in sorted(places)]


@functools.lru_cache(maxsize=64)
def _gold_block(seed: int, n: int, block: int) -> list[int]:
    return shuffled(range(1, n + 1), seed, "gold", n, block)


class Composer:
    def __init__(self, dataset: Dataset, seed: int) -> None:
        self.dataset, self.seed = dataset, seed
        self.order = target_order(dataset, seed)
        self.distractors = SHAPES[dataset.shape].distractors(dataset)

    def target(self, number: int, targets: int | None = None) -> int:
        return self.order[number % min(targets or len(self.order), len(self.order))]

    def trial(self, number: int, condition: Condition, targets: int | None = None) -> Trial:
        """Padding, perturbation, model and solver play no part here, which is what pairs their contrasts."""
        target, n = self.target(number, targets), condition.n
        if not n:
            return Trial(number, target)
        drawn = self.distractors.drawn(target, condition.env or "full", n - 1, self.seed, "distractors", number)
        options = shuffled(drawn, self.seed, "order", n, number)
        gold = _gold_block(self.seed, n, number // n)[number % n]
        options.insert(gold - 1, self.distractors.id_of[self.dataset.items[target].answer])
        labels = shuffled(range(1, n + 1), self.seed, "labels", n, number) if condition.labels == "shuffled" else []
        return Trial(number, target, tuple(options), tuple(labels), gold)

    def most_options(self, env: str, targets: int) -> int:
        """The largest N that every one of the first targets can be given."""
        self.distractors.prepare(self.order[:targets])
        return 1 + min(self.distractors.available(target, env) for target in self.order[:targets])

    def check_pool(self, n: int, env: str, targets: int) -> None:
        most = self.most_options(env, targets)
        if n <= most:
            return
        has, noun = self.distractors.shortage(env, most), "sentence" if env == "easy" else self.distractors.noun
        limit = f"at most --n {most}. Lower --n, or add" if most >= 2 else "no trial. Add"
        raise InputError(f"{self.dataset.name} has {has}, so --env {env} allows {limit} {noun}s.")
