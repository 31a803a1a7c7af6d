"""Where a sentence differs from its correction."""

import re
from typing import NamedTuple

from rapidfuzz.distance import Indel

WORD = re.compile(r"(?<![\w'’])[^\W\d_]+(?:['’][^\W\d_]+)*(?!\w)")


class Span(NamedTuple):
    start: int
    end: int
    kind: str = ""

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


class Edit(NamedTuple):
    """Whole words: `span` is their place in the sentence with the error."""

    span: Span
    wrong: str
    right: str

    @property
    def is_spacing(self) -> bool:
        return "".join(self.wrong.split()) == "".join(self.right.split())


def edits_between(error: str, correct: str) -> list[Edit]:
    """Each run of changed words is one edit. An added or a lost word is joined to its neighbours."""
    words, others = list(re.finditer(r"\S+", error)), correct.split()
    edits, opened = [], None
    for step in [*Indel.opcodes([word[0] for word in words], others), None]:
        if step and step.tag != "equal":
            opened = opened or (step.src_start, step.dest_start)
        elif opened:
            first, other_first = opened
            last, other_last = (step.src_start, step.dest_start) if step else (len(words), len(others))
            if first == last:
                first, other_first, last, other_last = (
                    max(0, first - 1),
                    max(0, other_first - 1),
                    last + 1,
                    other_last + 1,
                )
            span = Span(words[first].start(), words[min(last, len(words)) - 1].end())
            edits.append(Edit(span, error[span.start : span.end], " ".join(others[other_first:other_last])))
            opened = None
    # With the same words throughout, only the width of a gap can differ.
    return edits or [Edit(Span(0, len(error)), error, correct)]


def error_count(edits: list[Edit]) -> int:
    """Two neighbouring words that are both respelled are two errors."""
    return sum(1 if edit.is_spacing else min(len(edit.wrong.split()), len(edit.right.split())) or 1 for edit in edits)


def moved_gaps(error: str, correct: str) -> list[int]:
    """For a pair that differs only in spacing: the places in the correction where a space was added or removed."""
    letters = [match.start() for match in re.finditer(r"\S", correct)]

    def gaps(text: str) -> set[int]:
        places = [match.start() for match in re.finditer(r"\S", text)]
        return {index for index, place in enumerate(places) if index and place > places[index - 1] + 1}

    return [letters[index] for index in sorted(gaps(error) ^ gaps(correct))]
