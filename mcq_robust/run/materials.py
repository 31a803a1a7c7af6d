"""The datasets, prompts and fillers of a design, read back from their snapshots."""

import functools
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from mcq_robust.composer.prompt import Task
from mcq_robust.core.design import Cell, Design, Prompts
from mcq_robust.core.errors import InputError
from mcq_robust.core.types import Dataset, Trial


class Materials:
    def __init__(self, design: Design, snapshot: Callable[[str], str | None]) -> None:
        self._design, self._snapshot = design, snapshot
        self._formats = {model.label: model.spec.answer_format for model in design.models}
        self._text = functools.cache(self._read)
        self.prompts = functools.cache(lambda key: msgspec.json.decode(self._text(key), type=Prompts))
        self.datasets = {
            name: replace(msgspec.json.decode(self._read(key), type=Dataset), name=name)
            for name, key in design.datasets.items()
        }

    def _read(self, key: str) -> str:
        if (body := self._snapshot(key)) is None:
            raise InputError(f"The journal is damaged: it lacks its {key.partition(':')[0]}.")
        return body

    def task(self, cell: Cell, trial: Trial, variant: str | None = None) -> Task:
        dataset = self.datasets[cell.dataset]
        prompts = self.prompts(cell.prompts[dataset.items[trial.item].lang])
        padding = self._text(cell.padding) if cell.padding else ""
        return Task(
            dataset,
            trial,
            cell.condition,
            prompts,
            self._design.experiment.seed,
            padding,
            variant,
            self._formats[cell.model],
        )
