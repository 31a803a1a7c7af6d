"""From an experiment to its cells. Whatever can be wrong with it is found here, before any call."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import replace

from mcq_robust.composer import padding
from mcq_robust.composer.datasets import with_levels
from mcq_robust.composer.prompt import Task, load_prompts
from mcq_robust.composer.trials import Composer
from mcq_robust.core import VERSION, plugins
from mcq_robust.core.design import Cell, Design, Prompts, Responder
from mcq_robust.core.errors import InputError
from mcq_robust.core.experiment import NONE, Experiment, Grid, ModelSpec
from mcq_robust.core.hashing import digest
from mcq_robust.core.types import RERUN, SHAPES_WITH_OPTIONS, Condition, Dataset
from mcq_robust.language.tokens import token_counter
from mcq_robust.models.registry import resolve
from mcq_robust.perturb.registry import Operator, operator_named
from mcq_robust.run.journal import Journal
from mcq_robust.run.materials import Materials
from mcq_robust.solvers.registry import solver_named
from mcq_robust.solvers.rewrite import generator_can_do

DEFAULT_TRIALS = 300
DEFAULT_PAD_TOKENS = 2000
CHARACTERS = "characters"
_UNIT = "token-unit"

Functions = Mapping[str, Callable[[str], Any]]


@dataclass(frozen=True)
class Plan:
    design: Design
    snapshots: dict[str, str]
    materials: Materials
    composers: dict[str, Composer]
    operators: dict[str, Operator]
    generators: dict[str, Responder]
    judges: tuple[Responder, ...]

    def task(self, cell: Cell, number: int) -> Task:
        """Before any perturbation."""
        return self.materials.task(cell, self.composers[cell.dataset].trial(number, cell.condition, cell.targets))


def make_plan(
    command: str,
    experiment: Experiment,
    datasets: Sequence[Dataset],
    journal: Journal,
    notes: Sequence[str] = (),
    functions: Functions | None = None,
) -> Plan:
    """`datasets` has one entry for each grid. What the journal already holds is used as it stands."""
    models = _resolved(experiment.models, "--model", functions or {})
    generators = _resolved(experiment.generators, "--generator", {})
    judges = _resolved(experiment.judges, "--judge", {})
    planner = _Planner(experiment, journal, generators, judges or generators[:1], list(notes))
    if generators and not judges:
        planner.note(f"No --judge was given, so {generators[0].label} judges the rewrites too.")
    for rewriter in (*generators, *judges):
        if rewriter.provider in ("sim", "baseline"):
            raise InputError(f"{rewriter.label} can neither rewrite nor judge. Name a real model.")
    cells: dict[str, Cell] = {}
    for grid, dataset in zip(experiment.grids, datasets, strict=True):
        for cell in planner.cells(grid, dataset, models):
            if cell.id not in cells or cells[cell.id].trials < cell.trials:
                cells[cell.id] = cell
    named = [(cell.model, cell.dataset, cell.condition, cell.solver) for cell in cells.values()]
    if len(set(named)) < len(named):
        raise InputError(
            "Two grids share a condition but differ in `prompt` or `targets`. Run them as two experiments."
        )
    rank = {model.label: index for index, model in enumerate(models)}
    design = Design(
        command=command,
        version=VERSION,
        experiment=experiment,
        models=models,
        datasets=planner.dataset_keys,
        cells=tuple(sorted(cells.values(), key=lambda cell: rank[cell.model])),
        rewriters=(*generators, *planner.judges),
        categories={name: operator.category for name, operator in planner.operators.items()},
        token_unit=planner.snapshots.get(_UNIT),
        notes=tuple(planner.notes),
    )
    materials = Materials(design, planner.snapshots.get)
    by_label = {generator.label: generator for generator in generators}
    return Plan(design, planner.snapshots, materials, planner.composers, planner.operators, by_label, planner.judges)


def _resolved(specs: Sequence[ModelSpec], flag: str, functions: Functions) -> tuple[Responder, ...]:
    responders = tuple(resolve(spec, functions.get(spec.name)) for spec in specs)
    for first, second in itertools.combinations(responders, 2):
        if first.fingerprint == second.fingerprint:
            raise InputError(f"{flag} {second.label} is given twice, with the same settings. Remove one.")
        if first.label == second.label:
            raise InputError(f"Two models are named {first.label}. Give each its own `label`.")
    return responders


@dataclass
class _Planner:
    experiment: Experiment
    journal: Journal
    generators: tuple[Responder, ...]
    judges: tuple[Responder, ...]
    notes: list[str]
    snapshots: dict[str, str] = field(default_factory=dict)
    dataset_keys: dict[str, str] = field(default_factory=dict)
    composers: dict[str, Composer] = field(default_factory=dict)
    operators: dict[str, Operator] = field(default_factory=dict)

    def note(self, line: str) -> None:
        if line not in self.notes:
            self.notes.append(line)

    def keep(self, key: str, make: Callable[[], str]) -> str:
        """Made once for a run folder, so that a new Kiwi or Python cannot change a prompt that was paid for."""
        if key not in self.snapshots:
            self.snapshots[key] = self.journal.snapshot(key) or make()
        return self.snapshots[key]

    def cells(self, grid: Grid, loaded: Dataset, models: Sequence[Responder]) -> Iterator[Cell]:
        name = self._register(loaded)
        composer = self.composers[name]
        dataset = composer.dataset
        has_options = dataset.shape in SHAPES_WITH_OPTIONS
        trials = grid.trials or (DEFAULT_TRIALS if has_options else min(len(dataset.items), grid.targets or 10**9))
        self._check_fit(grid, dataset, models)
        prompts = {
            lang: load_prompts(dataset.shape, lang, grid.prompt)
            for lang in sorted({item.lang for item in dataset.items})
        }
        prompt_keys = {lang: f"prompts:{digest(each)}" for lang, each in prompts.items()}
        self.snapshots |= {prompt_keys[lang]: msgspec.json.encode(each).decode() for lang, each in prompts.items()}
        for env, n, labels in itertools.product(
            self._environments(grid, dataset), sorted(set(grid.n)) or [0], grid.labels
        ):
            bare = Condition(n, env, labels=labels)
            if env:
                composer.check_pool(max(n, grid.pad_like_n or 0), env, min(trials, grid.targets or trials))
            arms = itertools.product(
                self._paddings(grid, bare, composer, prompts), self._perturbations(grid), grid.solver, models
            )
            for (padded, padding_key), (operator, generator), solver, model in arms:
                condition = replace(padded, perturbation=operator, generator=generator and generator.label)
                rewriting = self.rewriting_of(operator, generator)
                identity = (
                    model.fingerprint,
                    dataset.digest,
                    condition,
                    solver,
                    prompt_keys,
                    padding_key,
                    rewriting,
                    grid.targets,
                )
                cell_id = digest(self.experiment.seed, identity)
                yield Cell(
                    cell_id,
                    model.label,
                    name,
                    condition,
                    solver,
                    trials,
                    prompt_keys,
                    padding_key,
                    rewriting,
                    grid.targets,
                )

    def _register(self, dataset: Dataset) -> str:
        key = f"dataset:{dataset.digest}"
        name = next((name for name, known in self.dataset_keys.items() if known == key), None)
        if name is None:
            name = dataset.name if dataset.name not in self.dataset_keys else f"{dataset.name}-{dataset.digest[:6]}"
            body = self.keep(key, lambda: msgspec.json.encode(with_levels(dataset)).decode())
            stored = replace(msgspec.json.decode(body, type=Dataset), name=name)
            self.dataset_keys[name], self.composers[name] = key, Composer(stored, self.experiment.seed)
        return name

    def _check_fit(self, grid: Grid, dataset: Dataset, models: Sequence[Responder]) -> None:
        reshuffling = [name for name in grid.solver if solver_named(name).reshuffles]
        baselines = [model.label for model in models if model.provider == "baseline"]
        if dataset.shape in SHAPES_WITH_OPTIONS:
            if not grid.n:
                raise InputError(f"{dataset.name} has options to choose from, so it needs `n`, such as n = [4, 100].")
            if baselines and any(solver_named(name).style == "react" for name in grid.solver):
                raise InputError(f"{baselines[0]} cannot use tools. Choose another model, or another --solver.")
        elif grid.n or grid.env or grid.filler != (NONE,) or "shuffled" in grid.labels:
            raise InputError(
                f"{dataset.name} has free answers, so it has no options to scale or pad. Use `gap run` or `perturb`."
            )
        elif reshuffling or baselines:
            raise InputError(f"{(reshuffling or baselines)[0]} chooses among options, and {dataset.name} has none.")

    def _environments(self, grid: Grid, dataset: Dataset) -> Sequence[str | None]:
        if dataset.shape not in SHAPES_WITH_OPTIONS:
            return [None]
        if not grid.env and dataset.shape == "pair" and not dataset.pool:
            self.note(
                f"{dataset.name} has no pool of clean sentences, so only Full is run. For Easy too, give --pool FILE."
            )
        return grid.env or (("easy", "full") if dataset.pool else ("full",))

    def _paddings(
        self, grid: Grid, bare: Condition, composer: Composer, prompts: dict[str, Prompts]
    ) -> Iterator[tuple[Condition, str | None]]:
        for name in grid.filler:
            if name == NONE:
                yield bare, None
                continue
            path = padding.FILLERS.locate(name, self.experiment.plugin_dirs)
            unit = (
                CHARACTERS
                if grid.pad_chars or grid.pad_unit == CHARACTERS
                else self.keep(_UNIT, lambda: token_counter().unit)
            )
            lengths = grid.pad_chars or grid.pad_tokens or (DEFAULT_PAD_TOKENS,)
            if grid.pad_like_n:
                lengths = (self._missing_length(bare, grid.pad_like_n, composer, prompts, unit),)
            for length in lengths:
                key = f"padding:{digest(plugins.content_digest(path), length, unit, self.experiment.seed)}"
                self._render(key, name, length, unit)
                for side in grid.side:
                    yield replace(bare, filler=name, side=side, length=length, unit=unit, like_n=grid.pad_like_n), key

    def _render(self, key: str, name: str, length: int, unit: str) -> None:
        seed, folders = self.experiment.seed, self.experiment.plugin_dirs
        self.keep(key, lambda: padding.render_filler(name, length, _measure(unit), seed, folders))

    def _missing_length(
        self, bare: Condition, like_n: int, composer: Composer, prompts: dict[str, Prompts], unit: str
    ) -> int:
        """How much shorter a prompt is, on average, than one with `like_n` options."""
        if like_n <= bare.n:
            raise InputError(f"Padding cannot make N={bare.n} as long as N={like_n}. Raise --n.")
        dataset = composer.dataset

        def mean_size(n: int) -> float:
            trials = [composer.trial(number, replace(bare, n=n)) for number in range(30)]
            tasks = (Task(dataset, trial, bare, prompts[dataset.items[trial.item].lang], 0) for trial in trials)
            return sum(_measure(unit)(task.request("direct").prompt) for task in tasks) / len(trials)

        key = f"length:{digest(dataset.digest, bare, like_n, unit, self.experiment.seed)}"
        return int(self.keep(key, lambda: str(max(1, round(mean_size(like_n) - mean_size(bare.n))))))

    def _perturbations(self, grid: Grid) -> Iterator[tuple[str | None, Responder | None]]:
        for name in grid.perturb:
            if name not in (NONE, RERUN):
                self.operators[name] = operator_named(name, self.experiment.plugin_dirs)
            if self.generators and generator_can_do(name):
                yield from ((name, generator) for generator in self.generators)
            else:
                yield None if name == NONE else name, None

    def rewriting_of(self, operator: str | None, generator: Responder | None) -> str | None:
        if operator is None or operator == RERUN:
            return None
        judges = [judge.fingerprint for judge in self.judges] if generator_can_do(operator) else []
        return digest(operator, generator.fingerprint if generator else self.operators[operator].version, judges)


def _measure(unit: str) -> Callable[[str], int]:
    if unit == CHARACTERS:
        return len
    counter = token_counter(unit)
    if counter.unit != unit:
        raise InputError(
            f"This run counts tokens in {unit}, whose vocabulary is not to be had now. Set TIKTOKEN_CACHE_DIR."
        )
    return counter.count
