"""A position as files write it: a number from 0 or 1, or a letter."""

import re
import unicodedata
from collections.abc import Sequence

from mcq_robust.core.errors import InputError
from mcq_robust.core.labels import label_of

_SERIES = (
    "가나다라마바사아자차",
    "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊ",
    "アイウエオカキクケコ",
    "АБВГДЕ",
    "абвгде",
    "أبجده",
    "กขคงจ",
    "ΑΒΓΔΕ",
    "甲乙丙丁戊己庚辛",
    "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
)


def whole_number(text: str) -> int | None:
    """Also as spreadsheets and pandas write one: 3.0, 3,0, 3E+00 or full-width."""
    match = re.fullmatch(r"([-+]?\d{1,9})(?:[.,]0{1,2})?(?:E\+00)?", text)
    return int(match[1]) if match else None


def letter_number(text: str, *, most_letters: int = 1) -> int | None:
    """The position from 1 that a letter or a circled digit names."""
    mark = re.sub(r"^[(（\[]|[).）．\]]$", "", text)
    if len(mark) == 1 and (series := next((each for each in _SERIES if mark in each), None)):
        return series.index(mark) + 1
    letters = unicodedata.normalize("NFKC", mark)
    return label_of(letters) if re.fullmatch(rf"[A-Za-z]|[A-Z]{{1,{most_letters}}}", letters) else None


def counting_base(numbers: Sequence[tuple[int, int]], file: str, what: str) -> int:
    """Whether (number, option count) pairs count from 0 or 1. Only a 0, or a number equal to the count, can tell."""
    from_zero = any(number == 0 for number, _ in numbers)
    from_one = any(number == count for number, count in numbers)
    if from_zero == from_one:
        raise InputError(f"{file}: it is unclear whether `{what}` counts from 0 or 1. Give --answer-base 0 or 1.")
    return int(from_one)
