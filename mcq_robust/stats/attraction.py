"""Options that draw wrong choices far more often than chance."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct
from scipy import special

SUSPECT_RATIO, SUSPECT_LEVEL = 3.0, 0.01


class Suspect(Struct, frozen=True):
    text: str
    shown: int
    """In trials that ended in a wrong answer."""
    picked: int
    expected: float
    p_value: float
    """Corrected for the number of distractors."""


def suspects(errors: Iterable[tuple[Sequence[str], int, int]]) -> list[Suspect]:
    """Takes the options, gold and choice of each error. By chance, it falls on any distractor alike."""
    shown, picked, expected = Counter[str](), Counter[str](), dict[str, float]()
    for options, gold, chosen in errors:
        picked[options[chosen - 1]] += 1
        for place, text in enumerate(options, 1):
            if place != gold:
                shown[text] += 1
                expected[text] = expected.get(text, 0.0) + 1 / (len(options) - bool(gold))
    found = []
    for text, count in picked.items():
        # Far in the tail, the binomial at the mean chance bounds a sum of unequal chances (Hoeffding 1956).
        p_value = min(
            1.0, len(shown) * float(special.bdtrc(count - 1, shown[text], min(1, expected[text] / shown[text])))
        )
        if count >= SUSPECT_RATIO * expected[text] and p_value <= SUSPECT_LEVEL:
            found.append(Suspect(text, shown[text], count, expected[text], p_value))
    return sorted(found, key=lambda suspect: (suspect.p_value, suspect.text))
