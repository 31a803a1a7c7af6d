"""The word lists of each `lexicon.toml`, and the words that carry a number or a negation."""

import functools
import re

import msgspec

from mcq_robust.language.folders import BUILT_IN
from mcq_robust.language.number_words import CARDINALS, ENGLISH_ORDINALS, SPANISH_ORDINALS


class Lexicon(msgspec.Struct, frozen=True):
    verbose_before: tuple[str, ...] = ()
    verbose_after: tuple[str, ...] = ()
    distractors: tuple[str, ...] = ()
    set_phrases: tuple[str, ...] = ()
    """Names and idioms, no word of which is translated alone."""
    countable: frozenset[str] = frozenset()
    passivizable: frozenset[str] = frozenset()
    synonyms: dict[str, str] = {}
    paraphrases: dict[str, str] = {}
    translations: dict[str, str] = {}
    emoji: dict[str, str] = {}
    nouns: dict[str, str | tuple[str, str]] = {}
    """The plural; in Spanish, the plural and the gender."""
    verbs: dict[str, tuple[str, str]] = {}
    """The past tense and the participle."""


@functools.cache
def lexicon(lang: str) -> Lexicon:
    """Empty for a language that has none."""
    files = {path.parent.name: path for path in BUILT_IN.glob("*/lexicon.toml")}
    return msgspec.toml.decode(files[lang].read_bytes(), type=Lexicon) if lang in files else Lexicon()


_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nothing|nobody|nowhere|neither|nor|without|cannot|\w+n['’]t"
    r"|(?:do|does|did|ca|wo|is|are|was|were|have|has|could|would|should)nt"
    r"|ni|nunca|jamás|nada|nadie|ning[uú]n[oa]?s?|sin|tampoco|안|못)\b|않|없|아[니닙닌냐]|못[하해했합한할]"
    r"|안[되돼됩됐된]|(?<=지 )(?:말|마)|불가",
    re.IGNORECASE,
)
_DENIES_THE_NEXT = re.compile(
    r"(?:\b(?:non|un|anti|no|não|nicht)[-‐‑]|\b(?:non|não|nicht|kein\w{0,2}|pas) "
    r"|\b[미불비무부안못]|[不未非无無没沒])$",
    re.IGNORECASE,
)
# Korean and Japanese deny at the end: 승인되지 않았습니다, 승인할 수 없습니다, 承認されません.
_DENIES_THE_LAST = re.compile(
    r"(?:[가-힣]{0,3} (?:수 )?|[가-힣]{0,2}지)?(?:않|없|아[니닙닌]|못|안 ?[되돼됩됐된]|불가)"
    r"|[ぁ-ん]{0,6}(?:ません|ない|なかった)"
)
_NUMBER_WORDS = frozenset(CARDINALS | ENGLISH_ORDINALS | SPANISH_ORDINALS) | frozenset(
    (
        "zero half twice double triple dozen thousand million billion cero mitad medio doble docena ciento "
        "mil millón millones"
    ).split()
)
_KOREAN_NUMBER = re.compile(
    r"(?:하나|둘|셋|넷|다섯|여섯|일곱|여덟|아홉|열[한두세네]|스[물무]|서른|마흔|예순|일흔|여든|아흔|하루|이틀|사흘"
    r"|나흘|절반|[첫한두세네]\b"
    r"|[일이삼사오육칠팔구]?[십백천만억][일이삼사오육칠팔구십백천만]*(?:\b|[원명개년]))"
)


def negations(text: str) -> int:
    return len(_NEGATION.findall(text))


def is_negated(before: str, after: str) -> bool:
    """Whether the words between these two texts are denied by what stands next to them."""
    lead = re.search(r"[\w'’]+ (?:be |been |yet )?$", before)
    return bool((lead and negations(lead[0])) or _DENIES_THE_NEXT.search(before) or _DENIES_THE_LAST.match(after))


def is_number_word(word: str) -> bool:
    return word.casefold() in _NUMBER_WORDS or bool(_KOREAN_NUMBER.match(word))
