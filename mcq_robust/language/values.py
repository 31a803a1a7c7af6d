"""Free answers in a normal form, so that equal values compare as equal."""

import re
import string
import unicodedata
from fractions import Fraction

from mcq_robust.language.folders import BUILT_IN_LANGUAGES, PhraseFile
from mcq_robust.language.number_words import CARDINALS, any_of

_MYRIADS = {"만": 10**4, "万": 10**4, "억": 10**8, "亿": 10**8, "조": 10**12}
_SMALL_UNITS = {"십": 10, "백": 100, "百": 100, "천": 1000, "千": 1000}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "mil": 10**3, "millón": 10**6, "millones": 10**6}
_UNITS = "".join([*_MYRIADS, *_SMALL_UNITS])
_DIGITS = r"(?:\d{1,3}(?: \d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)"
_NUMBER = re.compile(
    rf"(?P<sign>(?<![\w)])-[$€₩£]?)?(?:(?P<units>(?:{_DIGITS}[{_UNITS}]+ ?)+(?:{_DIGITS})?)"
    rf"|(?:(?P<whole>\d+) )?(?P<top>\d+) ?/ ?(?P<bottom>\d+)(?![.,]?\d)"
    rf"|(?P<digits>{_DIGITS})(?:e(?P<power>[-+]?\d{{1,2}})\b)?(?: (?P<scale>{any_of(_SCALES)})\b)?)"
)
_LONGEST = 2000
_DASH = re.compile(r"(?<![\w)] )(?<![\w)])[–—‐‑‒](?=[$€₩£]?\d)|(?<=[^\W\d] )[–‐‑‒](?=[$€₩£]?\d)")
"""A minus sign, and not a range or a pause."""
_UNIT_POWER = re.compile(r"(?<=[^\W\d²³¹⁰⁴-⁹])(?:⁻?[¹²³⁴]|\^\{?-?\d\}?)|(?<=\})\^\{?\d\}?|[㎟-㎦]")
_POWER = re.compile(r"(?<![\d.,])(\d{1,4})\^\{?(\d{1,2})\}?(?![\d^]|[.,]\d)")
_CIRCUMSTANCE = re.compile(
    r"\b(?:in|over|for|after|before|within|during|per|every|each|on|from|with|across|en|durante|tras|por|cada|con)"
    r" (?:the |those |these |all |los |las )?[$€]?\d[\d.,]*(?= [^\W\d])|\d+ ?(?:일|주|개월|년|시간|분) ?(?:동안|만에"
    r"|후에?)",
    re.IGNORECASE,
)
"""As in "she earns $18 in 5 days"."""


def _grouping_mark(lang: str) -> str:
    return "." if BUILT_IN_LANGUAGES.phrases.get(lang, PhraseFile()).decimal_comma else ","


def _decimal(digits: str, lang: str) -> Fraction:
    """Where a lone mark before three digits could be either, the language decides."""
    digits = digits.replace(" ", "")
    marks = re.findall("[.,]", digits)
    if not marks:
        return Fraction(digits)
    whole, last, rest = digits.rpartition(marks[-1])
    could_group = len(rest) == 3 and 0 < len(whole) <= 3 and whole != "0"
    is_grouping = marks.count(last) > 1 or (len(marks) == 1 and could_group and last == _grouping_mark(lang))
    whole = re.sub("[.,]", "", whole)
    return Fraction(whole + rest if is_grouping else f"{whole or 0}.{rest}")


def _with_units(text: str, lang: str) -> Fraction:
    """1억 2천만 is 120,000,000."""
    total = group = number = Fraction(0)
    for part in re.findall(rf"[\d.,]+|[{_UNITS}]", text):
        if part in _MYRIADS:
            total, group, number = total + ((group + number) or 1) * _MYRIADS[part], Fraction(0), Fraction(0)
        elif part in _SMALL_UNITS:
            group, number = group + (number or 1) * _SMALL_UNITS[part], Fraction(0)
        else:
            number = _decimal(part, lang)
    return total + group + number


def numbers_in(text: str, lang: str) -> list[Fraction]:
    text = _UNIT_POWER.sub("", _DASH.sub("-", text[:_LONGEST]))
    text = re.sub(r"(?<=\d)[⁰¹²³⁴-⁹]{1,2}", r"^\g<0>", text)
    text = unicodedata.normalize("NFKC", text).casefold().replace("−", "-").replace("⁄", "/")
    text = _POWER.sub(lambda match: str(int(match[1]) ** int(match[2])), _UNIT_POWER.sub("", text))
    text = re.sub(
        r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2", re.sub(r"\\[!,]|\{(?=,\})|(?<=\{,)\}|\\(?=\$)", "", text)
    )
    values = []
    for match in _NUMBER.finditer(text):
        if match["units"]:
            value = _with_units(match["units"], lang)
        elif match["top"]:
            value = int(match["whole"] or 0) + Fraction(int(match["top"]), int(match["bottom"]) or 1)
        else:
            value = _decimal(match["digits"], lang) * _SCALES.get(match["scale"] or "", 1)
            value *= Fraction(10) ** int(match["power"] or 0)
        values.append(-value if match["sign"] else value)
    return values


def number_value(answer: str, lang: str) -> Fraction | None:
    """After any equals sign: the number that the answer opens with, or else the last that is no circumstance."""
    result = answer.rpartition("=")[2]
    if re.search(r"\d (?:or|o|또는) \W?\d", result):
        return None
    main = re.sub(r"(?<=\w) \([^()]*\)", "", result)
    if values := numbers_in(_CIRCUMSTANCE.sub("", main), lang) or numbers_in(main, lang) or numbers_in(result, lang):
        return values[0] if re.match(r"\W*(?:\\\w+\W*)*\d", result) else values[-1]
    word = CARDINALS.get(answer.casefold().strip(" .*"))
    return None if word is None else Fraction(word)


def hotpot_form(answer: str) -> str:
    """HotpotQA's own normalization: lower case, then no punctuation, no articles and single spaces."""
    letters = answer.lower().translate(str.maketrans("", "", string.punctuation))
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", letters).split())


def latex_form(answer: str) -> str:
    """Drops what changes only the look of a formula."""
    form = re.sub(r"\\(?:left|right|displaystyle|[!,; ()\[\]$%])|\^\{?\\circ\}?|[$*%°\s]", "", answer)
    form = re.sub(r"\\(?:text|mathrm|textbf|mathbf|boxed)\{([^{}]*)\}", r"\1", form)
    return re.sub(r"\\[dt]frac", r"\\frac", form).rstrip(".")


def _is_a_number_in_words(answer: str) -> bool:
    """As in "18 dollars", which is no formula, though other answers of its file are."""
    text = _UNIT_POWER.sub("", answer)
    is_a_formula = re.search(
        r"[\\^=+*/<>()\[\]{}√π]|\d[a-z]\b|\d,? (?:and |or |to )?-?\d|\b(?:pi|sqrt|root|times|plus|minus|log|sin|cos"
        r"|tan)\b",
        text,
    )
    return not is_a_formula and bool(re.search(r"[^\W\d]{2}|[가-힣一-鿿]|\d m\b", text))


def normal_form(answer: str, kind: str, lang: str) -> str:
    """`kind` is number, math or text. Two formulas with different forms may still be equivalent."""
    if kind == "math":
        if _is_a_number_in_words(answer) and (value := number_value(answer, lang)) is not None:
            return str(value)
        form = latex_form(_DASH.sub("-", answer))
        is_number = re.fullmatch(
            r"-?(?:\d+(?:,\d{3})*(?:\.\d+)?(?:/\d+)?|\.\d+|\\frac\{-?\d+\}\{\d+\}|\d{1,4}\^\{?\d{1,2}\}?)", form
        )
        return str(number_value(form, "en")) if is_number and len(form) < _LONGEST else form
    value = number_value(answer, lang) if kind == "number" else None
    return hotpot_form(answer) if value is None else str(value)
