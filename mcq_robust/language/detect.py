"""Tells Korean, English and Spanish apart."""

import re
from collections import Counter
from collections.abc import Iterable

LANGUAGES = ("ko", "en", "es")

_SPANISH = frozenset(
    (
        "el la los las un una de del en y que por para con es son mi mis tu su se lo al como puedo quiero hay"
        " esta este donde cuando cual cuanto tengo pero muy hola gracias pedido"
    ).split()
)
_ENGLISH = frozenset(
    (
        "the an of in and that for with is are my your to it how what where when which can do does i you was "
        "were have has on at this not please"
    ).split()
)


def language_of(text: str) -> str:
    """English stands for anything that is neither Korean nor Spanish."""
    words = re.findall(r"[^\W\d_]+", text.casefold())
    if 5 * sum(bool(re.search("[가-힣]", word)) for word in words) > len(words):
        return "ko"
    spanish = sum(word in _SPANISH for word in words) + len(re.findall("[¿¡ñáéíóú]", text.casefold()))
    return "es" if spanish > sum(word in _ENGLISH for word in words) else "en"


def commonest(languages: Iterable[str]) -> str:
    counts = Counter(languages)
    return max(sorted(counts), key=counts.__getitem__)
