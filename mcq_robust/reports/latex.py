"""A table as LaTeX that needs booktabs alone, and fits the page of the `article` class."""

import functools
import itertools
import math
import re
import string
import unicodedata
from collections.abc import Iterator, Sequence

from mcq_robust.core.text import one_line, printable, shortened
from mcq_robust.reports.document import Table

_PAGE_WIDTH, _PAGE_LINES = 340.0, 48
"""In points, and in lines of \\footnotesize."""
_GAP = 6.0
_MOST_CHARACTERS = 600
_POINTS = (
    dict.fromkeys(string.ascii_uppercase + "mw%&#@+=<>", 7.2)
    | dict.fromkeys("abcdeghknopqrsuvxyz", 4.8)
    | dict.fromkeys(string.digits + "/_–", 4.3)
    | dict.fromkeys(" ()ft-", 3.4)
    | dict.fromkeys(".,:;'![]ilj", 2.6)
    | dict.fromkeys("MW", 8.8)
)
_SIGNS = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    '"': "{''}",
    "Δ": r"$\Delta$",
    "×": r"$\times$",
    "→": r"$\rightarrow$",
    "≈": r"$\approx$",
    "–": "--",
    "…": r"\dots{}",
}
_LATIN = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿŒœ¿¡"
"""Beyond ASCII, what pdfLaTeX sets with no package."""
_SCRIPTS = (
    "% Other scripts stand as they are under XeLaTeX or LuaLaTeX, which need a font that has them, and with kotex.\n"
    "% Plain pdfLaTeX cannot set them, and gets their second form.\n"
    r"\def\mcqscript#1#2{\ifdefined\Umathcode#1\else\ifcsname ver@kotex.sty\endcsname#1\else#2\fi\fi}%"
    "\n"
)


def latex_table(table: Table) -> str:
    """A table that is too wide or too long is set as several, each with the header and the columns of words."""
    cells = [
        [shortened(printable(one_line(cell)), _MOST_CHARACTERS) for cell in row] for row in (table.columns, *table.rows)
    ]
    widths, parts = _widths(cells, table.text_columns), []
    for block in _blocks(widths, table.text_columns):
        rules = "".join("l" if index < table.text_columns else "r" for index in block)
        header, *rows = (
            (
                " & ".join(_boxed(row[index], widths[index], is_text=index < table.text_columns) for index in block),
                max(_lines(row[index], widths[index]) for index in block),
            )
            for row in cells
        )
        for page in _pages(rows, _PAGE_LINES - header[1]):
            lines = [rf"\noindent\begin{{tabular}}{{{rules}}}", r"\toprule", rf"{header[0]} \\", r"\midrule"]
            parts.append("\n".join([*lines, *(rf"{row} \\" for row in page), r"\bottomrule", r"\end{tabular}"]))
    body = "\\par\\medskip\n".join(parts)
    return f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}%\n{_SCRIPTS * ('mcqscript' in body)}{body}\\par}}\n"


@functools.lru_cache(maxsize=10_000)
def _width(text: str) -> float:
    """In points, and never too few."""
    plain = "".join(letter if _is_plain(letter) else f"{_spelled(letter):m<2}" for letter in text)
    return sum(_POINTS.get(letter, 8.8) for letter in plain)


def _widths(cells: Sequence[Sequence[str]], text_columns: int) -> list[float]:
    """Words wrap, so as to leave the figures their room, or else half of the page. A heading wraps over its figures."""
    header, *rows = cells
    widths = [
        min(100.0, max(12.0, *map(_width, heading.split()), *(_width(row[index]) for row in rows)))
        for index, heading in enumerate(header)
    ]
    figures = sum(width + _GAP for width in widths[text_columns:])
    room = max(_PAGE_WIDTH - figures, _PAGE_WIDTH / 2) - _GAP * text_columns
    wanted = [max(12.0, *(_width(row[index]) for row in cells)) for index in range(text_columns)]
    for done, index in enumerate(sorted(range(text_columns), key=wanted.__getitem__)):
        widths[index] = min(wanted[index], room / (text_columns - done))
        room -= widths[index]
    return widths


def _blocks(widths: Sequence[float], text_columns: int) -> Iterator[list[int]]:
    block = words = list(range(text_columns))
    for index in range(text_columns, len(widths)):
        if block is not words and sum(widths[each] + _GAP for each in (*block, index)) > _PAGE_WIDTH + 1:
            yield block
            block = words
        block = [*block, index]
    yield block


def _lines(text: str, width: float) -> int:
    return 1 if _width(text) <= width else math.ceil(1.3 * _width(text) / width)


def _pages(rows: Sequence[tuple[str, int]], most: int) -> Iterator[list[str]]:
    page, used = list[str](), 0
    for row, lines in rows:
        if page and used + lines > most:
            yield page
            page, used = [], 0
        page.append(row)
        used += lines
    yield page


def _boxed(text: str, width: float, *, is_text: bool) -> str:
    if _width(text) <= width:
        return _escaped(text)
    longest = max(1, int(width // 9) - 1)
    pieces = [
        piece
        for whole in re.findall(r"[!-~]+|.", text)
        for word in ([whole] if _width(whole) <= width else re.findall(r".+?[/_:,=-]|.+", whole))
        for piece in ([word] if _width(word) <= width else re.findall(f".{{1,{longest}}}", word))
    ]
    wrapped = "".join(
        _escaped(piece) + r"\allowbreak{}" * (piece != " " and after not in " ")
        for piece, after in zip(pieces, [*pieces[1:], " "], strict=True)
    )
    return rf"\parbox[t]{{{width:.0f}pt}}{{\ragged{'right' if is_text else 'left'} {wrapped}\strut}}"


def _is_plain(letter: str) -> bool:
    return letter.isascii() or letter in _SIGNS or letter in _LATIN


def _spelled(letter: str) -> str:
    """In ASCII: a Hangul syllable or a kana by its sound, a letter without its marks, and the rest by code point."""
    if sound := re.fullmatch(r"(?:HANGUL SYLLABLE|(?:HIRAGANA|KATAKANA) LETTER) (\w+)", unicodedata.name(letter, "")):
        return sound[1].lower()
    bare = unicodedata.normalize("NFKD", letter)[0]
    return bare if bare.isascii() and bare.isalnum() else f"U+{ord(letter):04X} "


def _escaped(text: str) -> str:
    runs = ((is_plain, "".join(run)) for is_plain, run in itertools.groupby(text, _is_plain))
    return "".join(
        "".join(_SIGNS.get(letter, letter) for letter in run)
        if is_plain
        else rf"\mcqscript{{{run}}}{{{''.join(map(_spelled, run))}}}"
        for is_plain, run in runs
    )
