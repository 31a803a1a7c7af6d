"""Works out the commands that a report recommends, from the user's own arguments."""

from collections.abc import Sequence
from typing import Any

import msgspec

from mcq_robust.config.command import Command
from mcq_robust.config.experiment import NONE, Experiment, Grid, ModelSpec, Source
from mcq_robust.config.per_dataset import join_settings
from mcq_robust.core.types import RERUN
from mcq_robust.diagnostics.catalog import all_commands, flag_options
from mcq_robust.diagnostics.command_text import write_command, write_command_on_files
from mcq_robust.results.cell_trials import CellKey
from mcq_robust.results.findings import Findings
from mcq_robust.solvers.rematch import SIZE as REMATCH_SIZE

_ASKING_OPTIONS = (*Source.__struct_fields__, "prompt", "shots_from", "targets", "protocol")
"""The options of a grid that any command on the same data needs as well."""
_COMMANDS_WITH_SAME_TRIALS = {"scale", "pad", "run"}
"""Their --trials means what it does for `scale`. For a gate or a cure, it is only a limit."""

Values = dict[str, Any]
"""The values of options, by their names in Python."""


class NextCommands:
    """Writes commands for one run. Each method returns an empty text where none can be written, as for a log.

    Keywords are options by their names in Python, and None removes one. Where a model, a plugin or the tools were
    given as Python objects, the command is a line of Python.
    """

    def __init__(self, findings: Findings) -> None:
        self._design = findings.design
        self._experiment = findings.experiment
        self.folder = str(findings.folder or "")
        """The run folder, as the user would type it."""

    def measure(self, command: str, key: CellKey, **changes: Any) -> str:
        """Return a command line that runs `command` with the model, dataset and prompt settings of the cell `key`."""
        if self._experiment is None or self._design is None:
            return ""
        labels = [model.label for model in self._design.models]
        grid = self._grid_of(key.dataset)
        if key.model not in labels or grid is None:
            return ""
        spec = self._experiment.models[labels.index(key.model)]
        grid_values = _given_values(grid)
        values = _model_values([spec]) | {name: grid_values[name] for name in _ASKING_OPTIONS if name in grid_values}
        values |= _dataset_values([grid]) | self._condition_values(key, grid, command)
        values |= {"seed": self._experiment.seed, "plugin_dirs": self._experiment.plugin_dirs}
        values |= {"build": self._experiment.build, "control_filler": self._unusual_control_filler()}
        if {command, self._design.command} <= _COMMANDS_WITH_SAME_TRIALS:
            values["trials"] = grid_values.get("trials")
        if changes.keys() & {"answer_by", "answer_format", "solver", "system"}:
            values["protocol"] = None  # A protocol fixes these.
        return write_command(all_commands()[command], values | changes)

    def rematch(self, key: CellKey) -> str:
        """Return a command that asks the errors of the cell `key` again among four options.

        After `scale`, `pad` or `run`, it uses the same folder, whose replies are then reused. Where it can, it repeats
        the whole run, so that the folder's new report lacks no model or N of the old one.
        """
        if self._experiment is None or self._design is None:
            return ""
        condition = key.condition
        one_cell: Values = {
            "n": [REMATCH_SIZE, condition.n],
            "absent": condition.absent,
            "labels": [condition.labels],
            "rematch": True,
        }
        if self._design.command not in _COMMANDS_WITH_SAME_TRIALS:
            return self.measure("scale", key, **one_cell)
        grid = self._grid_of(key.dataset)
        is_scale = self._equivalent_command(self._experiment) is all_commands()["scale"]
        if grid is None or not is_scale or not all(map(self.can_ask_sublists, self._design.datasets)):
            return self.measure("scale", key, **one_cell, out=self.folder)
        has_short_list = grid.searches_n or REMATCH_SIZE in grid.n
        return self.again(n=grid.n if has_short_list else (REMATCH_SIZE, *grid.n), rematch=True)

    def can_ask_sublists(self, dataset: str) -> bool:
        """Return whether a part of this dataset's lists can be asked, as the rematch and a tournament do."""
        if self._design is None:
            return True
        for source in self._design.provenance:
            if source.name == dataset and source.task:
                return source.task.answer_holds_in_sublists
        return True

    def again(self, **changes: Any) -> str:
        """Return the command that made the run, in the same folder, so that it pays only for what is new."""
        if self._experiment is None or self._design is None:
            return ""
        command = self._equivalent_command(self._experiment)
        if command is None or (self._design.command == "run" and not changes):
            return "" if changes else self.stored("run", f"{self.folder}/experiment.toml", out=self.folder)
        values = _experiment_values(self._experiment) | {"control_filler": self._unusual_control_filler()}
        values["filler"] = values["filler"] or [NONE]  # The default of `pad` is to add several.
        return write_command(command, values | {"out": self.folder} | changes)

    def stored(self, command: str, *arguments: str, **options: Any) -> str:
        """Return the command line of a command that reads stored runs or files, such as `compare`."""
        return write_command_on_files(all_commands()[command], arguments, options)

    def _unusual_control_filler(self) -> str | None:
        """Return the filler of the controls of `pad`, if the user chose one in place of the usual prose."""
        from mcq_robust.composer.padding import prose_filler

        assert self._design and self._experiment
        fillers = {grid.filler[0] for grid in self._experiment.grids if grid.pad_like_n}
        if len(fillers) != 1:
            return None
        usual = {prose_filler(lang) for source in self._design.provenance for lang in source.languages}
        return fillers.pop() if fillers != usual else None

    def _grid_of(self, dataset: str) -> Grid | None:
        """Return the experiment's first grid of settings on the dataset with this name, or None if it is not found."""
        assert self._design and self._experiment
        grids = _first_grid_of_each_dataset(self._experiment)
        if len(grids) != len(self._design.datasets):
            return None
        return dict(zip(self._design.datasets, grids, strict=True)).get(dataset)

    def _condition_values(self, key: CellKey, grid: Grid, command: str) -> Values:
        """Return the option values that repeat this cell's N, solver and prompt, without padding or perturbation."""
        condition = key.condition
        values: Values = {
            "n": [condition.n] if condition.n else None,
            "env": [condition.env] if condition.env else None,
        }
        if condition.system:
            values["system"] = [_system_prompt_named(condition.system, grid)]
        if command != "cure":  # The search for a cure chooses its own solvers, and takes no shots.
            values["solver"] = [key.solver]
            values["shots"] = [condition.shots]
        if grid.answer_by:
            values["answer_by"] = [condition.answer_by]
        if not condition.shots or command == "cure":
            values["shots_from"] = None
        return values

    def _equivalent_command(self, experiment: Experiment) -> Command | None:
        """Return a command whose flags can express the whole experiment, or None if that needs a TOML file."""
        assert self._design
        grids = _first_grid_of_each_dataset(experiment)
        settings = [_given_values(spec) | {"name": "", "label": ""} for spec in experiment.models]
        grid_settings = [_given_values(grid) | {"dataset": "", "label": ""} for grid in grids]
        if self._design.command != "run":
            return all_commands()[self._design.command]
        has_one_setting = _are_all_equal(settings) and _are_all_equal(grid_settings)
        if not has_one_setting or len(grids) < len(experiment.grids):
            return None
        for command in all_commands().values():
            if _can_express(command, experiment):
                return command
        return None


def _can_express(command: Command, experiment: Experiment) -> bool:
    """Return whether a command adds no grids of its own, and has a flag for every setting of the experiment."""
    if command.name not in ("scale", "check") or command.preset is None:
        return False
    tables = {key for key, value in experiment.analyses.items() if isinstance(value, dict)}
    if tables != {analysis.key for analysis in command.preset.analyses}:
        return False
    given = {name for name, value in _experiment_values(experiment).items() if value}
    return given <= flag_options(command).keys()


def _are_all_equal(values: Sequence[object]) -> bool:
    """Return whether the values are all the same."""
    return all(value == values[0] for value in values)


def _first_grid_of_each_dataset(experiment: Experiment) -> list[Grid]:
    """Return the grid of settings that the user gave for each dataset.

    A later grid on the same data is a control condition that a command added.
    """
    grids: dict[object, Grid] = {}
    for grid in experiment.grids:
        grids.setdefault((grid.dataset, grid.label, grid.tools, grid.mcp), grid)
    return list(grids.values())


def _system_prompt_named(name: str, grid: Grid) -> str:
    """Return the text or the file that the user gave for the system prompt with this short name."""
    from mcq_robust.composer.templates import system_prompts

    given = [text for text in grid.system if text != NONE]
    names = [known for known in system_prompts(grid.system) if known]
    return dict(zip(names, given, strict=False)).get(name, given[0])


def _given_values(table: Grid | ModelSpec) -> Values:
    """Return the fields of a table that are not at their default."""
    values: Values = msgspec.to_builtins(table)
    return values


def _experiment_values(experiment: Experiment) -> Values:
    """Return the values of the command-line options that would rebuild an experiment, by their Python names."""
    grids = _first_grid_of_each_dataset(experiment)
    values = _given_values(grids[0]) | _model_values(experiment.models) | _dataset_values(grids)
    values |= join_settings(grids)
    for name in ("filler", "perturb"):  # Every command adds the plain arm by itself.
        values[name] = [entry for entry in values.get(name, ()) if entry not in (NONE, RERUN)]
    for role in ("generator", "judge"):
        specs = getattr(experiment, f"{role}s")
        values[role] = [spec.name for spec in specs]
        for spec in specs:
            values = _model_values([spec]) | values
    for name in ("seed", "plugin_dirs", "margin", "typo_rate", "build", "judge_surface"):
        if getattr(experiment, name) != getattr(Experiment(), name):
            values[name] = getattr(experiment, name)
    for key, settings in experiment.analyses.items():
        values |= settings if isinstance(settings, dict) else {key: settings}
    return values


def _model_values(specs: Sequence[ModelSpec]) -> Values:
    """Return the options that name these models and give their settings."""
    values: Values = {}
    for spec in specs:
        values |= _given_values(spec)
    values.pop("name")
    values.pop("label", None)
    return {"model": [spec.name for spec in specs]} | values


def _dataset_values(grids: Sequence[Grid]) -> Values:
    """Return the option that names the grids' datasets, each with its label if it has one."""
    names = [f"{grid.label}={grid.dataset}" if grid.label else grid.dataset for grid in grids]
    return {"dataset": names, "label": None}
