"""Numbers up to 100 as words. Large ones matter as much as small: to read only "first" would fake a position bias."""

import re


def _english() -> tuple[dict[str, int], dict[str, int]]:
    small = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    cardinals = {word: value for value, word in enumerate(f"{small} seventeen eighteen nineteen".split(), 1)}
    units = list(cardinals.items())[:9]
    for tens, word in enumerate(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2):
        cardinals[word] = 10 * tens
        cardinals |= {f"{word}{gap}{unit}": 10 * tens + value for unit, value in units for gap in "- "}
    cardinals |= {"hundred": 100, "one hundred": 100}
    endings = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth"}
    endings |= {"twelve": "twelfth", "y": "ieth", "": "th"}
    ordinals = {}
    for word, value in cardinals.items():
        ending = next(ending for ending in endings if word.endswith(ending))
        ordinals[word[: len(word) - len(ending)] + endings[ending]] = value
    return cardinals, ordinals


def _spanish() -> tuple[dict[str, int], dict[str, int]]:
    small = (
        "uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciséis diecisiete "
        "dieciocho diecinueve veinte veintiuno veintidós veintitrés veinticuatro veinticinco veintiséis veintisiete "
        "veintiocho veintinueve"
    )
    cardinals = {word: value for value, word in enumerate(small.split(), 1)}
    units = list(cardinals.items())[:9]
    for tens, word in enumerate(["treinta", "cuarenta", "cincuenta", "sesenta", "setenta", "ochenta", "noventa"], 3):
        cardinals |= {word: 10 * tens} | {f"{word} y {unit}": 10 * tens + value for unit, value in units}
    firsts = ["primera", "segunda", "tercera", "cuarta", "quinta", "sexta", "séptima", "octava", "novena"]
    ordinals = {word: value for value, word in enumerate(firsts, 1)} | {"undécima": 11, "duodécima": 12}
    stems = "déc vigés trigés cuadragés quincuagés sexagés septuagés octogés nonagés centés"
    for tens, stem in enumerate(stems.split(), 1):
        ordinals[f"{stem}ima"] = 10 * tens
        for value, unit in enumerate(firsts, 1):
            ordinals |= dict.fromkeys((f"{stem}ima {unit}", f"{stem.replace('é', 'e')}imo{unit}"), 10 * tens + value)
    return cardinals | {"cien": 100}, ordinals


def _korean() -> dict[str, int]:
    units = ["", "한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉"]
    tens = ["", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔"]
    native = {tens[value // 10] + units[value % 10]: value for value in range(2, 100)}
    return native | {"첫": 1, "둘": 2, "셋": 3, "넷": 4, "스무": 20, "백": 100}


ENGLISH_CARDINALS, ENGLISH_ORDINALS = _english()
SPANISH_CARDINALS, SPANISH_ORDINALS = _spanish()
CARDINALS = ENGLISH_CARDINALS | SPANISH_CARDINALS
KOREAN_ORDINALS = _korean()

_SINO_DIGITS = {
    letter: value for row in ("零一二三四五六七八九", "영일이삼사오육칠팔구") for value, letter in enumerate(row)
}
_SINO_UNITS = {"十": 10, "百": 100, "千": 1000, "십": 10, "백": 100, "천": 1000}


def sino_value(word: str) -> int:
    """三十七 and 삼십칠 are 37."""
    total = digit = 0
    for letter in word:
        if letter in _SINO_UNITS:
            total, digit = total + (digit or 1) * _SINO_UNITS[letter], 0
        else:
            digit = 10 * digit + _SINO_DIGITS[letter]
    return total + digit


def any_of(words: dict[str, int]) -> str:
    """A pattern that prefers the longest word."""
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
