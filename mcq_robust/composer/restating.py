"""Whether a borrowed option says the key again in other words, as far as the texts alone can tell."""

import functools
import re
import unicodedata
from fractions import Fraction

from rapidfuzz import fuzz

_NEARLY_THE_SAME = 85
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:/[1-9]\d*)?")
_SHORTEST_WORD = 4


@functools.lru_cache(maxsize=100_000)
def _parts(text: str) -> tuple[str, frozenset[str], tuple[Fraction, ...]]:
    """Its plain form, the stems of its longer words, and its numbers."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("−", "-").replace("–", "-")
    plain = re.sub(r"(?<=\d),(?=\d{3}\b)", "", plain)
    numbers = (number.partition("/") for number in _NUMBER.findall(plain) if len(number) < 30)
    values = tuple(Fraction(above) / int(below or 1) for above, _, below in numbers)
    words = re.findall(r"[^\W\d_]+", plain)
    long = [word for word in words if len(word) >= _SHORTEST_WORD or not word.isascii()]
    return " ".join(words), frozenset(word[:6].removesuffix("s") for word in long or words), values


def restates(option: str, key: str) -> bool:
    """Other figures make another answer. With the same, one's words may hold the other's, or differ by a little."""
    (plain, stems, numbers), (own_plain, own_stems, own_numbers) = _parts(option), _parts(key)
    if numbers != own_numbers:
        return False
    if not stems or not own_stems:
        return bool(numbers)
    shared = len(stems & own_stems)
    holds_the_other = shared == min(len(stems), len(own_stems)) and 3 * shared >= max(len(stems), len(own_stems))
    return holds_the_other or fuzz.token_sort_ratio(plain, own_plain) >= _NEARLY_THE_SAME
