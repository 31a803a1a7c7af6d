"""The choices of a question, and which of them its answer means."""

import re
from collections.abc import Sequence
from typing import Any

from mcq_robust.core.errors import InputError
from mcq_robust.core.text import normalized, one_line, shortened
from mcq_robust.readers.table import Row

LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
FIELDS = {
    "choices": "options 선택지 보기 opciones",
    "answer_index": "answer_idx",
    **{
        letter: " ".join(
            f"{word}{mark}" for word in ("option", "choice", "opción", "선택지", "보기") for mark in (letter, number)
        )
        for number, letter in enumerate(LETTERS, 1)
    },
}

_ABOUT_THE_LIST = re.compile(
    r"\b(all|none|both|neither|any|either|each|one|two|some|more than one) (of )?(the )?(\w+ )?"
    r"(above|below|these|preceding|foregoing|following|listed|options|choices|answers|others)\b"
    r"|^(all|none|both|neither)( of (them|those))?( (is|are) (correct|true|false|right|wrong))?\W*$"
    r"|^(not listed|no correct answer)"
    r"|\b(tod[oa]s|ningun[oa]|ambas|cualquiera) (de )?(l[oa]s )?(\w+ )?(anteriores|opciones|respuestas|éstas|estas)\b"
    r"|^(todas|ninguna|ambas)( (es|son) (correctas?|verdaderas?|falsas?))?\W*$"
    r"|(위|이상|보기|상기)의? ?(\w+ )?(중 )?(모두|모든|전부|어느 것도)|^(모두|전부|둘 다) ?(맞|옳|정답|해당|틀"
    r"|아니|다$|$)"
    r"|(정답|해당|답)(이|은|\s?사항)? ?없[음다]|以上(都|皆|均|全|选项|答案)|上述(都|皆|均|全)|都不(对|正确)",
    re.IGNORECASE,
)
_MARK = r"\(?(?:[A-Ja-j]|\d{1,2}|[①-⑩])\)?번?"
_NAMED_OPTIONS = re.compile(
    rf"(?P<lead>(?:both|either|neither|only|options?|choices?|answers?|ambas|tanto|s[oó]lo|opciones|las?)\s+)*"
    rf"{_MARK}(?:\s*(?:,\s*and|,|&|and|or|nor|y|o|ni|como|과|와|및|和|、)\s*{_MARK})+"
    r"\s*(?P<tail>only|above|are (?:both )?(?:correct|true)|son correctas|모두|둘 다|都对)?\W*",
    re.IGNORECASE,
)


def refers_to_others(option: str, question: str) -> bool:
    """Whether the option's truth depends on the list around it, as with "all of the above" or "A and B"."""
    if _ABOUT_THE_LIST.search(option):
        return True
    named = _NAMED_OPTIONS.fullmatch(option)
    if not named:
        return False
    marks = re.findall(r"(?<![A-Za-z])[A-Ja-j](?![A-Za-z])|\d+|[①-⑩]", option)
    # "1 and 2" may be two numbers, and "A and B" two things that the question itself has named.
    if all(re.search(rf"(?<!\w){mark}[.):]|\w {mark}\b(?! [a-z]{{4}})", question) for mark in marks):
        return False
    return bool(named["lead"] or named["tail"] or "번" in option) or not marks[0].isdecimal()


def option_texts(listed: Sequence[Any]) -> list[str]:
    """One line each. An empty choice keeps its place, so that letters still count right."""
    values = (option.get("text") if isinstance(option, dict) else option for option in listed)
    texts = [one_line(normalized("" if value is None else str(value))) for value in values]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def mmlu_columns(sample: Sequence[Sequence[str]]) -> list[str] | None:
    """MMLU's own CSV files have no header: a question, four choices and a letter."""
    is_mmlu = all(len(cells) == 6 and cells[5].strip() in ("A", "B", "C", "D") for cells in sample)
    return ["question", *"ABCD", "answer"] if is_mmlu else None


def whole_number(text: str) -> int | None:
    """Also as spreadsheets and pandas write one: 3.0, 3,0 or full-width."""
    match = re.fullmatch(r"([-+]?\d{1,9})(?:[.,]0{1,2})?", text)
    return int(match[1]) if match else None


def letter_number(text: str) -> int | None:
    """The position from 1 that a letter or a circled digit names."""
    match = re.fullmatch(r"\(?([A-Za-z①-⑳])[).]?", text)
    if not match:
        return None
    return LETTERS.index(match[1].upper()) + 1 if match[1].isascii() else ord(match[1]) - ord("①") + 1


def counting_base(numbers: Sequence[tuple[int, int]], file: str, what: str) -> int:
    """Whether (number, option count) pairs count from 0 or 1. Only a 0, or a number equal to the count, can tell."""
    from_zero = any(number == 0 for number, _ in numbers)
    from_one = any(number == count for number, count in numbers)
    if from_zero == from_one:
        raise InputError(f"{file}: it is unclear whether `{what}` counts from 0 or 1. Give --answer-base 0 or 1.")
    return int(from_one)


def answer_indexes(questions: Sequence[tuple[Row, list[str]]], base: int | None) -> list[int]:
    """For each question, the index of its right choice. One reading must fit the whole file."""
    answers = [(row.text("answer") or row.text("answer_index"), row, options) for row, options in questions]
    letters = [letter_number(answer) for answer, _, _ in answers]
    numbers = [whole_number(answer) for answer, _, _ in answers]
    are_texts = all(one_line(answer) in options for answer, _, options in answers)
    if are_texts and None in letters and (base is None or None in numbers):
        could_count = all(n is not None and 0 <= n <= len(o) for n, (_, _, o) in zip(numbers, answers, strict=True))
        if not could_count:
            return [options.index(one_line(answer)) for answer, _, options in answers]
    counts = [
        (number, len(options)) for number, (_, _, options) in zip(numbers, answers, strict=True) if number is not None
    ]
    if counts and base is None and len(counts) > len(answers) / 2:
        base = counting_base(counts, questions[0][0].file, "answer")
    indexes = []
    for letter, number, (answer, row, options) in zip(letters, numbers, answers, strict=True):
        index = letter - 1 if letter else number - base if number is not None and base is not None else None
        if index is None and one_line(answer) in options:
            index = options.index(one_line(answer))
        if index is None or not 0 <= index < len(options):
            raise InputError(
                f"{row.place}: the answer {shortened(answer, 40)!r} is none of its {len(options)} choices."
            )
        indexes.append(index)
    return indexes
