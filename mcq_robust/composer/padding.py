"""Fillers: text that makes a prompt longer and adds no option."""

import bisect
import inspect
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from mcq_robust.core import plugins
from mcq_robust.core.errors import InputError
from mcq_robust.core.hashing import generator, seed_of
from mcq_robust.core.text import normalized, shortened
from mcq_robust.readers.decoding import read_text

FILLERS = plugins.PluginKind("filler", "fillers", "filler", plugins.bundled("fillers"), (".py", ".txt"))
TOLERANCE = 0.02

_LIKE_AN_OPTION = re.compile(
    r"^[^\S\n]*(?:[-*•][^\S\n]*)?(?:[(\[（]?\d{1,4}(?:[)\]）번]|[.:．、](?!\d)|[^\S\n]+[-–—]\s|\t|[^\S\n]*$)|[①-⑳]).*",
    re.MULTILINE,
)


def render_filler(name: str, length: int, measure: Callable[[str], int], seed: int, plugin_dirs: Sequence[str]) -> str:
    """Text whose measure, in tokens or characters, is within 2% of the length."""
    path = FILLERS.locate(name, plugin_dirs)
    pieces = _generated(path, seed) if path.suffix == ".py" else _prose(path, seed)
    text = next(pieces)
    if path.suffix == ".py" and text != next(_generated(path, seed)):
        raise InputError(f"{path} gives another text each time. Take all randomness from the function's argument.")
    while measure(text) < length * (1 + TOLERANCE) + 8:
        wanted = len(text) + max(length, len(text) // 2)
        parts, size = [text], len(text)
        while size < wanted:
            parts.append(piece := next(pieces))
            size += len(piece)
        text = "".join(parts)
    _check_is_no_list(text, path)
    cut = bisect.bisect_left(range(len(text)), length, key=lambda end: measure(text[:end]))
    ends = [end for end in range(max(1, cut - 8), min(cut + 9, len(text))) if _is_boundary(text, end)]
    cuts = [text[:end] for end in ends if not _LIKE_AN_OPTION.match(text[:end].rpartition("\n")[2])]
    best = min(cuts, key=lambda part: abs(measure(part) - length), default="")
    if abs(measure(best) - length) > TOLERANCE * length:
        raise InputError(f"{path} cannot be cut within 2% of {length}. Ask for a longer padding.")
    return best


def _is_boundary(text: str, end: int) -> bool:
    """An accent, a joiner or a skin tone belongs to the character before it."""
    following = text[end]
    is_attached = unicodedata.category(following)[0] == "M" or "\U0001f3fb" <= following <= "\U0001f3ff"
    return not is_attached and "\u200d" not in text[end - 1 : end + 1]


def _prose(path: Path, seed: int) -> Iterator[str]:
    """The file from a seeded paragraph on, round and round."""
    text = normalized(read_text(path))
    if not text:
        raise InputError(f"{path} is empty. A filler needs some text.")
    _check_is_no_list(text, path)
    paragraphs = re.split(r"\n\s*\n(?=\S)", text)
    if len(paragraphs) == 1:
        paragraphs, gap = re.split(r"(?<=[.!?]) +(?=\D)", text), " "
    else:
        gap = "\n\n"
    start = seed_of(seed, "filler") % len(paragraphs)
    return itertools.cycle(paragraph + gap for paragraph in paragraphs[start:] + paragraphs[:start])


def _generated(path: Path, seed: int) -> Iterator[str]:
    function = FILLERS.function_of(plugins.load_module(path))
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise InputError(f"{path}: the function must take one argument, a random.Random, and return a line.") from None
    rng = generator(seed, "filler")
    while True:
        try:
            piece = function(rng)
        except (Exception, SystemExit) as error:
            raise plugins.plugin_error(path, error) from error
        if not isinstance(piece, str) or not piece.strip():
            raise InputError(f"{path}: the function returned {shortened(repr(piece), 40)}. It must return some text.")
        yield normalized(piece) + "\n"


def _check_is_no_list(text: str, path: Path) -> None:
    if line := _LIKE_AN_OPTION.search(text):
        raise InputError(
            f"{path}: the line {shortened(line[0].strip(), 40)!r} looks like a numbered option, which a model could "
            "choose. Start it with a word or a dash, and no number."
        )


def check_has_no_letters(text: str, name: str) -> None:
    if line := re.search(r"^[^\S\n]*\(?[A-Z]{1,3}[.)][^\S\n].*", text, re.MULTILINE):
        raise InputError(
            f"The filler {name} has the line {shortened(line[0].strip(), 40)!r}, which looks like a lettered option. "
            "Start it with a word, or leave out --answer-by letter."
        )
