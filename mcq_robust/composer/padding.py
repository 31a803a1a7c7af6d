"""Fillers: text that makes a prompt longer and adds no option."""

import bisect
import functools
import inspect
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from mcq_robust.core import plugins
from mcq_robust.core.errors import InputError
from mcq_robust.core.hashing import generator, seed_of, shuffled
from mcq_robust.core.plugin_kinds import PluginKind
from mcq_robust.core.text import normalized, shortened
from mcq_robust.core.types import ShownItem
from mcq_robust.readers.formats.decoding import read_text

FILLERS = PluginKind("filler", "fillers", "filler", plugins.bundled("fillers"), (".py", ".txt"))
TOLERANCE = 0.02
"""How far a filler's length may be from the length that was asked for, as a share of it."""
SAMPLE_ITEM = ShownItem(
    "Which planet lies nearest to the sun?",
    ("The small planet Mercury", "Venus, under its clouds", "Mars and its two moons", "The ringed planet Saturn"),
    "en",
)
"""What a filler function is shown when there is no real trial, as in a preview."""

_NUMBERED_OPTION = re.compile(
    r"""
    ^[^\S\n]*                     # indentation
    (?:[-*•][^\S\n]*)?            # an optional bullet
    (?:
        [(\[（]?\d{1,4}           # a number, perhaps after an opening bracket, and then
        (?:
            [)\]）번]             # a closing bracket or the Korean word for "number",
            | [.:．、](?!\d)      # or punctuation that is not a decimal point,
            | [^\S\n]+[-–—]\s     # or a dash between spaces,
            | \t                  # or a tab,
            | [^\S\n]*$           # or the end of the line
        )
        | [①-⑳]                   # or else a circled number
    )
    .*
    """,
    re.MULTILINE | re.VERBOSE,
)
_LETTERED_OPTION = re.compile(r"^[^\S\n]*\(?[A-Z]{1,3}[.)][^\S\n].*", re.MULTILINE)
"""A line that starts like "A. " or "(AB) "."""
_LARGEST_LIST_NUMBER = 100
"""Two lines that start with larger consecutive numbers, such as years, are not taken for a list."""

_NO_LETTER_LABEL_NEXT = r"(?![A-Z]{1,3}[.)])"
_SPLIT_BEFORE_WORD = re.compile(r"(?<=[^\d][\s。])(?=[^\W\d])" + _NO_LETTER_LABEL_NEXT)
"""The start of a word that does not follow a number."""
_SPLIT_BEFORE_LETTER = re.compile(r"(?<![\d\u200d])(?=[^\W\d①-⑳])" + _NO_LETTER_LABEL_NEXT + r"|(?<=\n)")
"""Before any letter that does not follow a digit or a joiner, or at the start of a line."""
_SPLIT_SEARCH_CHARACTERS = 80

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n(?=\S)")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?]) +(?=\D)")
_TOKEN_BOUNDARY = re.compile(r"(?<=\S)(?= \S)|(?<=\n)(?=[^\s/])")
"""A place that no token of tiktoken can lie across."""
_CHARACTERS_PER_BLOCK = 20_000
_CUT_SEARCH_CHARACTERS = 8
_ZERO_WIDTH_JOINER = "\u200d"


class Filler:
    """A source of padding: a text file of prose, or a function that returns one line a call."""

    def __init__(self, name: str, plugin_dirs: Sequence[str]) -> None:
        """Find the built-in or user's filler with this name."""
        self.plugin = FILLERS.locate(name, plugin_dirs)

    @property
    def prose_file(self) -> Path | None:
        """The filler's text file, or None if it is a function."""
        if isinstance(self.plugin, plugins.FilePlugin) and self.plugin.path.suffix != ".py":
            return self.plugin.path
        return None

    @property
    def is_users_code(self) -> bool:
        """Whether it is a user's function, which may depend on files and libraries that its hash does not cover."""
        return not self.prose_file and not self.plugin.is_built_in

    @functools.cached_property
    def _function(self) -> Callable[..., Any] | None:
        """The function of a Python filler, which is loaded on first use, or None for a text file."""
        return None if self.prose_file else self.plugin.function

    @functools.cached_property
    def sees_item(self) -> bool:
        """Whether the filler is called as `filler(rng, item)`, and so can depend on the trial.

        A function that can take either one argument or two gets the item only if it has a parameter named `item`.
        """
        if self._function is None:
            return False
        signature = inspect.signature(self._function)
        accepts_one = _accepts_arguments(signature, count=1)
        accepts_two = _accepts_arguments(signature, count=2)
        if accepts_one and accepts_two:
            return "item" in signature.parameters
        if accepts_one or accepts_two:
            return accepts_two
        raise InputError(
            f"{self.plugin.place}: write the function as `filler(rng)` or `filler(rng, item)`, to return a line."
        )

    def rendered(
        self, length: int, measure: Callable[[str], int], seed: int, draw: int = 0, item: ShownItem = SAMPLE_ITEM
    ) -> str:
        """Return filler text whose size is within 2% of `length`, as `measure` counts it in tokens or characters.

        The text depends only on the arguments. Each `draw` gives another text for the same seed.
        """
        pieces = self._pieces(seed, draw, item)
        text = next(pieces)
        if self._function and text != next(self._pieces(seed, draw, item)):
            raise InputError(f"{self.plugin.place} gives another text each time. Take all randomness from `rng`.")

        sizes = _PrefixSizes(measure)
        while sizes.measure_prefix(text, len(text)) < length * (1 + TOLERANCE) + _CUT_SEARCH_CHARACTERS:
            text += _take_characters(pieces, max(length, len(text) // 2))
        _check_has_no_numbered_option(text, self.plugin.place)

        end = _find_best_cut(text, length, sizes)
        if abs(sizes.measure_prefix(text, end) - length) > TOLERANCE * length:
            raise InputError(f"{self.plugin.place} cannot be cut within 2% of {length}. Ask for a longer padding.")
        return text[:end]

    def still_writes(self, text: str, seed: int, item: ShownItem) -> bool:
        """Return whether the filler would still begin its first draw with a text that it has rendered before."""
        return _take_characters(self._pieces(seed, 0, item), len(text)).startswith(text)

    def _pieces(self, seed: int, draw: int, item: ShownItem) -> Iterator[str]:
        """Return an endless stream of the filler's lines or paragraphs."""
        if self.prose_file:
            return _cycle_prose(self.prose_file, seed, draw)
        return self._generate_lines(self.plugin.function, seed, draw, item)

    def _generate_lines(self, function: Callable[..., Any], seed: int, draw: int, item: ShownItem) -> Iterator[str]:
        """Call a filler's function again and again with one seeded generator, and yield each result as a line."""
        # `draw` numbers the different texts of one seed.
        rng = generator(seed, "filler", draw) if draw else generator(seed, "filler")
        arguments = (rng, item) if self.sees_item else (rng,)
        while True:
            try:
                line = function(*arguments)
            except (Exception, SystemExit) as error:
                raise self.plugin.error(error) from error
            if not isinstance(line, str) or not line.strip():
                returned = shortened(repr(line), 40)
                raise InputError(f"{self.plugin.place}: the function returned {returned}. It must return some text.")
            yield normalized(line) + "\n"


def _accepts_arguments(signature: inspect.Signature, *, count: int) -> bool:
    """Return whether a function with this signature can be called with `count` positional arguments."""
    try:
        signature.bind(*range(count))
    except TypeError:
        return False
    return True


def _take_characters(pieces: Iterator[str], min_characters: int) -> str:
    """Join whole pieces from a stream until the text has at least `min_characters`."""
    taken = []
    characters = 0
    while characters < min_characters:
        piece = next(pieces)
        taken.append(piece)
        characters += len(piece)
    return "".join(taken)


class _PrefixSizes:
    """Measures the prefixes of a text that only grows at its end, without measuring any whole block twice."""

    def __init__(self, measure: Callable[[str], int]) -> None:
        """Start with no block measured. `measure` gives the size of a text in tokens or characters."""
        self._measure = measure
        self._block_starts = [0]
        self._size_before_block = [0]

    def measure_prefix(self, text: str, end: int) -> int:
        """Return the size of text[:end]. Blocks end only between tokens, so their sizes add up."""
        while boundary := _TOKEN_BOUNDARY.search(text, self._block_starts[-1] + _CHARACTERS_PER_BLOCK, end):
            block_size = self._measure(text[self._block_starts[-1] : boundary.start()])
            self._size_before_block.append(self._size_before_block[-1] + block_size)
            self._block_starts.append(boundary.start())
        last_block = max(0, bisect.bisect_left(self._block_starts, end - 1) - 1)
        return self._size_before_block[last_block] + self._measure(text[self._block_starts[last_block] : end])


def _find_best_cut(text: str, length: int, sizes: _PrefixSizes) -> int:
    """Return the index at which to cut the text so that its size is nearest to `length`, or 0 if none is safe.

    A safe cut does not split a character, and does not leave a last line that looks like a numbered option.
    """
    ideal = bisect.bisect_left(range(len(text)), length, key=lambda end: sizes.measure_prefix(text, end))
    earliest = max(1, ideal - _CUT_SEARCH_CHARACTERS)
    latest = min(ideal + _CUT_SEARCH_CHARACTERS, len(text) - 1)
    safe_ends = []
    for end in range(earliest, latest + 1):
        last_line = text[text.rfind("\n", 0, end) + 1 : end]
        if _is_character_boundary(text, end) and not _NUMBERED_OPTION.match(last_line):
            safe_ends.append(end)
    return min(safe_ends, key=lambda end: abs(sizes.measure_prefix(text, end) - length), default=0)


def _is_character_boundary(text: str, end: int) -> bool:
    """Return whether a cut before text[end] keeps every accent, skin tone and joiner with its character."""
    following = text[end]
    is_combining_mark = unicodedata.category(following).startswith("M")
    is_skin_tone = "\U0001f3fb" <= following <= "\U0001f3ff"
    is_beside_joiner = _ZERO_WIDTH_JOINER in text[end - 1 : end + 1]
    return not (is_combining_mark or is_skin_tone or is_beside_joiner)


def split_filler(filler: str, depths: Sequence[float]) -> list[str]:
    """Split padding text into len(depths) + 1 pieces, near each of `depths`: rising shares of its length."""
    pieces = []
    start = 0
    for depth in depths:
        end = max(start, round(depth * len(filler)))
        if depth not in (0, 1):
            end = _next_safe_split(filler, end)
        pieces.append(filler[start:end].strip())
        start = end
    pieces.append(filler[start:].strip())
    return pieces


def _next_safe_split(filler: str, ideal: int) -> int:
    """Return an index at or soon after `ideal` to split padding at, so that no piece starts like "3. " or "B) ".

    A split between words is preferred to a split before any letter. If there is neither, `ideal` is returned.
    """
    for pattern in (_SPLIT_BEFORE_WORD, _SPLIT_BEFORE_LETTER):
        match = pattern.search(filler, ideal, ideal + _SPLIT_SEARCH_CHARACTERS)
        if match:
            return match.start()
    return ideal


def _cycle_prose(path: Path, seed: int, draw: int) -> Iterator[str]:
    """Return an endless stream of a text file's paragraphs, or of its sentences if it has only one paragraph.

    Draw 0 keeps their order and starts at a seeded one. Every later draw shuffles them.
    """
    text = normalized(read_text(path))
    if not text:
        raise InputError(f"{path} is empty. A filler needs some text.")
    text = _join_lines_starting_with_numbers(text)
    _check_has_no_numbered_option(text, str(path))

    pieces = _PARAGRAPH_BREAK.split(text)
    separator = "\n\n"
    if len(pieces) == 1:
        pieces = _SENTENCE_BREAK.split(text)
        separator = " "
    if draw:
        pieces = shuffled(pieces, seed, "filler", draw)
    else:
        start = seed_of(seed, "filler") % len(pieces)
        pieces = pieces[start:] + pieces[:start]
    return itertools.cycle(piece + separator for piece in pieces)


def _join_lines_starting_with_numbers(text: str) -> str:
    """Join each line that only happens to start with a number, such as a year, to the line before it.

    A text with a real numbered list is returned unchanged, so that it is refused later.
    """
    matches = list(_NUMBERED_OPTION.finditer(text))
    numbers = [_first_number(match[0]) for match in matches]
    for number, next_number in itertools.pairwise(numbers):
        if next_number == number + 1 and next_number <= _LARGEST_LIST_NUMBER:
            return text
    line_starts = [match.start() for match in matches]
    pieces = [text[start:end].strip() for start, end in itertools.pairwise([0, *line_starts, len(text)])]
    if not pieces[0]:
        pieces[0] = "…"  # The text starts with a number, so there is no line before it.
    return " ".join(pieces)


def _first_number(line: str) -> int:
    """Return the first whole number in a line, or 0 if it has no digits."""
    digits = re.search(r"\d+", line)
    return int(digits[0]) if digits else 0


def _check_has_no_numbered_option(text: str, place: str) -> None:
    """Raise an InputError if a line of a filler looks like a numbered option."""
    line = _NUMBERED_OPTION.search(text)
    if line:
        raise InputError(
            f"{place}: the line {shortened(line[0].strip(), 40)!r} looks like a numbered option, which a model could "
            "choose. Start it with a word or a dash, and no number."
        )


def check_has_no_lettered_option(text: str, name: str) -> None:
    """Raise an InputError if a line of the filler called `name` looks like a lettered option."""
    line = _LETTERED_OPTION.search(text)
    if line:
        raise InputError(
            f"The filler {name} has the line {shortened(line[0].strip(), 40)!r}, which looks like a lettered option. "
            "Start it with a word, or leave out --answer-by letter."
        )


def prose_filler(lang: str) -> str:
    """Return the filler of prose in this language, or in English if there is none.

    Prose in the options' own language is the nearest thing to length alone.
    """
    name = f"{lang}-prose"
    return name if name in FILLERS.find() else "en-prose"
