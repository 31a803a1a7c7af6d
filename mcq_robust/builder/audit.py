"""Finds what would make a dataset's numbers wrong: duplicates, second errors, shortcuts and mislabelled options."""

import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from mcq_robust.builder.checking import Ballot
from mcq_robust.builder.edits import edits_between, error_count
from mcq_robust.builder.probes import Likeness, ProbeScore
from mcq_robust.composer.shapes import SHAPES
from mcq_robust.composer.trials import Composer
from mcq_robust.core.types import Dataset, Estimate
from mcq_robust.stats import intervals
from mcq_robust.stats.attraction import Suspect

SHORTCUT_MARGIN = 0.05
MOST_OF_ONE_KIND, MOST_OF_ONE_ERROR = 0.20, 0.03

_SURFACE_FEATURES: dict[str, Callable[[str], float]] = {
    "length": len,
    "word count": lambda text: len(text.split()),
    "closing punctuation": lambda text: not text[-1].isalnum(),
    "digits": lambda text: sum(map(str.isdigit, text)),
    "opening capital": lambda text: text[0].isupper(),
}


class Problem(Struct, frozen=True):
    kind: str
    text: str
    detail: str = ""


class Shortcut(Struct, frozen=True):
    """How often this feature alone picks the right answer over one distractor. Chance is 0.5."""

    env: str
    feature: str
    wins: Estimate
    is_usable: bool


class Audit(Struct, frozen=True):
    dataset: str
    items: int
    checkers: list[str]
    duplicates: list[Problem]
    second_errors: list[Problem]
    imbalances: list[Problem]
    shortcuts: list[Shortcut]
    suspects: list[Suspect]
    notes: list[str]
    probes: list[ProbeScore]
    likeness: list[Likeness]


def clean_sentences(dataset: Dataset) -> list[str]:
    return (
        sorted({*dataset.pool, *(item.wrong[0] for item in dataset.items)}) if SHAPES[dataset.shape].seeks_error else []
    )


def duplicates(composer: Composer) -> Iterator[Problem]:
    """Rows that repeat exactly are left out on reading, and the notes count them."""
    dataset, families = composer.dataset, composer.distractors.families
    texts = [item.question or item.answer for item in dataset.items] + list(dataset.pool)
    families.search(range(len(dataset.items)))
    by_passage: dict[object, set[int]] = {}
    for row, item in enumerate(dataset.items):
        family = families.of(row)
        by_passage.setdefault((family, item.passages), set()).update([row] if item.passages else family)
    for rows in by_passage.values():
        if len(rows) > 1:
            first, *others = sorted(texts[row] for row in rows)
            yield Problem("same or alike", first, " | ".join(others[:3]))
    errors = {item.answer for item in dataset.items}
    yield from (Problem("both error and clean", text) for text in clean_sentences(dataset) if text in errors)


def second_errors(dataset: Dataset, ballots: Sequence[Ballot]) -> Iterator[Problem]:
    for item in dataset.items if SHAPES[dataset.shape].seeks_error else ():
        if error_count(edits := edits_between(item.answer, item.wrong[0])) > 1:
            yield Problem("more than one edit", item.answer, " | ".join(edit.wrong for edit in edits))
    for text in clean_sentences(dataset):
        flags = [(ballot.name, spans[0]) for ballot in ballots if (spans := ballot.flags.get(text))]
        if flags:
            detail = "; ".join(f"{name}: {text[span.start : span.end]}" for name, span in flags)
            yield Problem("flagged though listed as clean", text, detail)


def imbalances(dataset: Dataset) -> Iterator[Problem]:
    if not SHAPES[dataset.shape].seeks_error:
        return
    kinds = Counter(item.kind for item in dataset.items if item.kind)
    errors = Counter(edits_between(item.answer, item.wrong[0])[0].wrong.strip(".,?!") for item in dataset.items)
    for name, counts, most in (("kind", kinds, MOST_OF_ONE_KIND), ("error", errors, MOST_OF_ONE_ERROR)):
        for text, count in counts.most_common():
            if count > max(1, most * len(dataset.items)):
                yield Problem(f"one {name} over {most:.0%}", text, f"{count / len(dataset.items):.0%} of the rows")


def shortcuts(dataset: Dataset) -> Iterator[Shortcut]:
    shape = SHAPES[dataset.shape]
    if not shape.has_options or shape.shares_options:
        return
    shared = (
        {"full": [item.wrong[0] for item in dataset.items], "easy": dataset.pool} if shape.seeks_error else {"full": []}
    )
    for env, distractors in ((env, texts) for env, texts in shared.items() if texts or env == "full"):
        for name, feature in _SURFACE_FEATURES.items():
            values = sorted(map(feature, distractors))
            wins = [
                _share_below(feature(item.answer), values or sorted(map(feature, item.wrong)))
                for item in dataset.items
                if item.wrong
            ]
            estimate = intervals.mean(wins, range(len(wins)), bounds=(0, 1))
            is_usable = estimate.is_above(0.5 + SHORTCUT_MARGIN) or estimate.is_below(0.5 - SHORTCUT_MARGIN)
            yield Shortcut(env, name, estimate, is_usable)


def _share_below(value: float, ordered: Sequence[float]) -> float:
    """A tie counts as half."""
    return (bisect.bisect_left(ordered, value) + bisect.bisect_right(ordered, value)) / (2 * len(ordered))
