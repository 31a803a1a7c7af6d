"""The start of one option joined to the end of another. No line has a label, or holds a whole option."""

from random import Random

from mcq_robust.core.types import ShownItem

_TRIES = 20


def _halves(option: str) -> tuple[str, str]:
    """At a space where there is one, so that no word is misspelt."""
    words = option.split()
    if len(words) > 1:
        return " ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])
    return option[: len(option) // 2], option[len(option) // 2 + 1 :]


def filler(rng: Random, item: ShownItem) -> str:
    for _ in range(_TRIES):
        first, second = rng.sample(item.options, 2)
        line = f"~ {_halves(first)[0]} … {_halves(second)[1]}"
        if not any(option in line for option in item.options):
            return line
    return "~ …"
