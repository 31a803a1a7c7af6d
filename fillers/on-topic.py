"""Words of the item's own question and options, in no order. No line holds a whole option."""

import functools
import re
from random import Random

from mcq_robust.core.types import ShownItem

_WORD = re.compile(r"[\u2e80-\u9fff]{2}|[^\W\d_\u2e80-\u9fff]{2,}")


@functools.lru_cache(maxsize=4)
def _words(item: ShownItem) -> list[str]:
    short = {option.casefold().strip(" .") for option in item.options if len(option) < 40}
    words = sorted(set(_WORD.findall(" ".join([item.question, *item.options]))))
    return [word for word in words if not any(each in word.casefold() for each in short if each[1:])] or ["…"]


def filler(rng: Random, item: ShownItem) -> str:
    return "~ " + " / ".join(rng.choices(_words(item), k=8))
