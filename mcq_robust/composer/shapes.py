"""Each shape of item, with all that the rest of the package needs to know of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mcq_robust.composer.distractors import (
    ChoiceDistractors,
    Distractors,
    LabelDistractors,
    PairDistractors,
    ToolDistractors,
)
from mcq_robust.core.types import ShapeName


@dataclass(frozen=True)
class Shape:
    reply: Literal["option", "answer", "text"]
    """What is read from a reply: the option that it chose, its final answer, or all of it."""
    distractors: type[Distractors] = Distractors
    template: str | None = None
    """In place of the language's own file for this shape."""
    has_question: bool = True
    """Without one, the instruction is all that an operator may touch."""
    seeks_error: bool = False
    """Whether the right option is the faulty sentence. Such items have levels, and can have a pool of clean ones."""
    has_own_options: bool = False
    """Whether each question comes with its options, which may speak of each other."""
    shares_options: bool = False
    """Whether every item chooses from one set, so that no shot can stay clear of a long list."""
    mixes_languages: bool = False
    is_callable: bool = False
    """Whether its options are tools, which a model can be offered as such."""
    baseline: str = "overlap"
    baseline_by_language: Mapping[str, str] = field(default_factory=dict)

    @property
    def has_options(self) -> bool:
        return self.reply == "option"


SHAPES: dict[ShapeName, Shape] = {
    "pair": Shape(
        "option",
        PairDistractors,
        has_question=False,
        seeks_error=True,
        baseline="frequency",
        baseline_by_language={"ko": "proofread"},
    ),
    "choices": Shape("option", ChoiceDistractors, has_own_options=True),
    "label": Shape("option", LabelDistractors, shares_options=True),
    "tool": Shape("option", ToolDistractors, shares_options=True, is_callable=True, baseline="bm25"),
    "free": Shape("answer"),
    "query": Shape("text", template="{question}", mixes_languages=True),
}
