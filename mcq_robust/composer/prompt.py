"""Prompt templates, and a trial that is ready to be asked."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mcq_robust.core.design import Prompts
from mcq_robust.core.errors import InputError
from mcq_robust.core.experiment import MOST_OPTIONS
from mcq_robust.core.text import normalized
from mcq_robust.core.types import SHAPES_WITH_OPTIONS, Condition, Dataset, Item, Request, Shape, Trial
from mcq_robust.language.detect import LANGUAGES
from mcq_robust.readers.decoding import read_text

_FOLDER = Path(__file__).parent / "prompts"
_LINE_STARTS = [f"{number}. " for number in range(MOST_OPTIONS + 1)]
_PLACEHOLDER = re.compile(r"\{(options|n|question|context|reply)\}")


def load_prompts(shape: Shape, lang: str, own_file: str | None = None) -> Prompts:
    """A language with no templates of its own gets the English ones."""
    folder = _FOLDER / (lang if lang in LANGUAGES else "en")
    directives = tomllib.loads((folder / "replies.toml").read_text(encoding="utf-8"))
    has_options = shape in SHAPES_WITH_OPTIONS
    chosen = dict(directives["options" if has_options else "free"])
    if own_file is None:
        return Prompts("{question}" if shape == "query" else normalized(read_text(folder / f"{shape}.txt")), chosen)
    template = normalized(read_text(Path(own_file)))
    needed = ["{options}"] * has_options + ["{question}"] * (shape != "pair")
    for placeholder in needed:
        if template.count(placeholder) != 1:
            raise InputError(f"{own_file}: a prompt for this dataset must hold {placeholder}, once.")
    if stray := re.search(r"\{[a-z_]+\}", _PLACEHOLDER.sub("", template)):
        raise InputError(f"{own_file}: {stray[0]} is none of {{options}}, {{n}}, {{question}}, {{context}}, {{reply}}.")
    return Prompts(template, chosen)


def perturbable_text(item: Item, shape: Shape, prompts: Prompts, n: int) -> str:
    """What an operator may touch. For a pair that is the instruction: a typo in an option is a second right answer."""
    if shape != "pair":
        return item.question
    return _instruction(prompts.template).replace("{n}", str(n))


def _instruction(template: str) -> str:
    parts = [part.strip() for part in re.split(r"\{(?:options|reply)\}", template)]
    return next(filter(None, parts), "")


@dataclass(frozen=True, slots=True)
class Task:
    """A trial with all that its prompts are made of. It does not show a solver which option is right."""

    dataset: Dataset
    trial: Trial
    condition: Condition
    prompts: Prompts
    seed: int
    padding: str = ""
    variant: str | None = None
    answer_format: str = "text"

    @property
    def item(self) -> Item:
        return self.dataset.items[self.trial.item]

    def request(
        self, style: str, *, step: str = "", options: Sequence[int] = (), labels: Sequence[int] = (), sequel: str = ""
    ) -> Request:
        """The trial's own list, or else `options`. `style` is direct, instruct, cot or react."""
        shown, numbers = (options, labels) if options else (self.trial.options, self.trial.labels)
        texts = tuple(map(self.dataset.texts.__getitem__, shown))
        numbers = tuple(numbers or range(1, len(texts) + 1))
        is_pair = self.dataset.shape == "pair"
        question = self.item.question if self.variant is None or is_pair else self.variant
        template = self.prompts.template
        if is_pair and self.variant is not None:
            template = template.replace(_instruction(template), self.variant, 1)
        label_only = bool(texts) and style in ("direct", "instruct")
        is_json = label_only and self.answer_format == "json"
        if "{reply}" not in template and (style != "direct" or is_json):
            template += "\n\n{reply}"
        values = {
            "n": str(len(texts)),
            "question": question,
            "context": "" if style == "react" else self._context(),
            "options": self._padded("\n".join(map(str.__add__, map(_LINE_STARTS.__getitem__, numbers), texts))),
            "reply": self._directive(style, is_json).replace("{n}", str(len(texts))),
        }
        # One pass, so that braces in users' text stay text.
        prompt = _PLACEHOLDER.sub(lambda match: values[match[1]], template) + sequel
        return Request(prompt, step, question, self.item.lang, texts, numbers, label_only)

    def _directive(self, style: str, is_json: bool) -> str:
        directives = self.prompts.directives
        if style in ("cot", "react"):
            has_passages = style == "react" and self.item.passages
            return directives[style].replace("{search}", directives.get("search", "") if has_passages else "")
        plain = directives["json" if is_json else "direct"]
        return f"{directives['instruct']} {plain}" if style == "instruct" else plain

    def _context(self) -> str:
        paragraphs = (f"{passage.title}: {' '.join(passage.sentences)}" for passage in self.item.passages)
        return "".join(paragraph.removeprefix(": ") + "\n\n" for paragraph in paragraphs)

    def _padded(self, options: str) -> str:
        if not self.padding:
            return options
        return f"{self.padding}\n\n{options}" if self.condition.side == "front" else f"{options}\n\n{self.padding}"
