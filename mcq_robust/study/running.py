"""One way through every experiment, from its items to its last call. `reporting` goes on from there.

Nothing here waits for pandas or SciPy, so the first call goes out while they load.
"""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from mcq_robust.composer.datasets import tags_of
from mcq_robust.core.design import Design, Judged, Role
from mcq_robust.core.errors import InputError, log
from mcq_robust.core.experiment import Experiment, Grid, Stability
from mcq_robust.core.hashing import digest
from mcq_robust.core.keys import content_of, dataset_key
from mcq_robust.core.plugins import bundled
from mcq_robust.core.types import Dataset
from mcq_robust.models.function_identity import ignoring_own_changes, version_of
from mcq_robust.models.registry import key_of
from mcq_robust.perturbations import embeddings
from mcq_robust.perturbations.similarity import JUDGE, LEXICAL, Similarity, own_similarity, similarity_named
from mcq_robust.reports.bill import bill_lines, bill_summary
from mcq_robust.reports.document import Outline, Section
from mcq_robust.reports.provenance import provenance_line
from mcq_robust.reports.writing import mark_unfinished
from mcq_robust.runs import database
from mcq_robust.runs.budget import CAUTIOUS_PRICE
from mcq_robust.runs.forecast import Forecast, forecast
from mcq_robust.runs.journal import Journal
from mcq_robust.runs.plan import Plan, make_plan
from mcq_robust.runs.retrying import to_retry
from mcq_robust.runs.runner import Afterwards, Controls, Runner, check_controls
from mcq_robust.runs.state import Progress
from mcq_robust.study import experiment_file
from mcq_robust.study.datasets import Datasets

UNASKED_DOLLARS = 5.0


@dataclass
class Study:
    command: str
    experiment: Experiment
    datasets: Datasets
    out: Path | None = None
    controls: Controls = field(default_factory=Controls)
    own_similarity: Callable[[str, str], float] | None = None
    is_refusal: Callable[[str], bool] | None = None
    """With the one above: a Python caller's own functions, in place of the experiment's."""

    @functools.cached_property
    def similarity(self) -> Similarity:
        if function := self.own_similarity:
            return own_similarity(f"py/{getattr(function, '__name__', 'function')}", function, version_of(function))
        return LEXICAL if self._is_judged else similarity_named((self.experiment.stability or Stability()).similarity)

    @property
    def _is_judged(self) -> bool:
        """Then the journal, and no function here, gives the scores."""
        return (self.experiment.stability or Stability()).similarity == JUDGE and bool(self.experiment.judges)

    def _judged(self) -> Judged | None:
        similarity, refusal = self.similarity, self.is_refusal and version_of(self.is_refusal)
        similarity.scores(["a"], ["a"])  # one that cannot run must say so before the calls are paid for
        is_built_in = similarity is LEXICAL
        return (
            None
            if is_built_in and not refusal
            else Judged(None if is_built_in else similarity.name, similarity.version, refusal)
        )

    @functools.cached_property
    def folder(self) -> Path:
        """The default depends on the items and the seed alone, so that a larger design pays for nothing twice."""
        items = sorted({digest(list(map(content_of, self.datasets.of(grid).items))) for grid in self.experiment.grids})
        return self.out or Path("runs") / f"{self.command.replace(' ', '-')}-{digest(items, self.experiment.seed)[:8]}"

    def plan(self, journal: Journal) -> Plan:
        datasets = self.datasets
        plan = make_plan(self.command, self.experiment, datasets.of, journal, datasets.notes, self.controls.functions)
        check_controls(plan, self.controls)
        _check_analyses(plan.design)
        _check_breakdowns(self.experiment.grids, plan.materials.datasets.values())
        names = {key: name for name, key in plan.design.datasets.items()}
        read = {names[dataset_key(datasets.of(grid))]: datasets.provenance(grid) for grid in self.experiment.grids}
        provenance = tuple(replace(each, name=name) for name, each in read.items() if each)
        judged = self._judged() if self.experiment.stability else None
        return dataclasses.replace(plan, design=replace(plan.design, judged=judged, provenance=provenance))

    def _open(self, *, write: bool) -> Journal:
        """A folder is made only once nothing is left that could refuse the run."""
        return Journal(self.folder, write=write) if (self.folder / database.FILE).exists() else Journal(None)

    def forecast(self) -> tuple[Forecast, Design]:
        with self._open(write=False) as journal:
            plan = self.plan(journal)
            return forecast(
                plan, journal, batched=self.controls.batch, with_errors=self.controls.retry_errors
            ), plan.design

    @contextmanager
    def ready(self, approve: Callable[[Forecast, bool], None]) -> Iterator[tuple[Plan, Journal, dict[str, str | None]]]:
        """`approve` is shown a vendor's likely bill, and whether it needs a yes. It raises to refuse."""
        with self._open(write=True) as found:
            mark_unfinished({"out": found.folder})
            plan = self.plan(found)
            announce(plan.design)
            remote = [each for each in plan.design.responders if each.endpoint]
            keys = {each.fingerprint: key_of(each) for each in remote}
            if any(each.vendor for each in remote):
                expected = forecast(plan, found, batched=self.controls.batch, with_errors=self.controls.retry_errors)
                costs = [bill.expected for bill in expected.bills if bill.responder.vendor and bill.calls]
                is_large = None in costs or sum(filter(None, costs)) > UNASKED_DOLLARS
                approve(expected, is_large and self.controls.max_cost is None)
            if found.folder:
                yield plan, found, keys
                return
        with Journal(self.folder, write=True) as journal:
            yield plan, journal, keys

    def run(self, plan: Plan, journal: Journal, keys: dict[str, str | None], progress: Progress) -> str | None:
        """Makes the calls. Gives the reason why work is left, if it was stopped."""
        self._warn(plan.design, journal)
        stored = replace(plan.design, experiment=_as_stored(plan.design, self.folder))
        journal.save_design(stored, plan.snapshots)
        if self.controls.retry_errors and (retried := to_retry(plan.materials, journal)).calls:
            journal.set_aside(retried.calls, retried.variants, plan.design.cells)
        watch = None
        if self.experiment.gate:
            from mcq_robust.diagnostics.gate import watcher

            watch = functools.partial(watcher, plan.design)
        afterwards: Afterwards = list
        if self._is_judged:
            from mcq_robust.study.reporting import wanted_votes

            afterwards = functools.partial(wanted_votes, journal)
        with ignoring_own_changes(self.controls.functions.values()):
            return Runner(plan, journal, self.controls, progress, watch).run(keys, afterwards)

    def _warn(self, design: Design, journal: Journal) -> None:
        earlier = journal.design()
        if earlier and {(cell.id, cell.trials) for cell in earlier.cells} != {
            (cell.id, cell.trials) for cell in design.cells
        }:
            log.warning(
                f"This replaces the report of another design in {self.folder}. "
                "Its replies are kept, and reused where they "
                "match: its own command brings it back with no calls."
            )
        unpriced = [model.label for model in design.responders if model.price is None]
        if unpriced and self.controls.max_cost is not None:
            log.warning(
                f"The price of {', '.join(unpriced)} is unknown, so --max-cost counts a high one: "
                f"${CAUTIOUS_PRICE.input:g} and "
                f"${CAUTIOUS_PRICE.output:g} for a million tokens in and out. Give the real one with --price IN,OUT."
            )


def dry_run(study: Study) -> Outline:
    expected, design = study.forecast()
    announce(design)
    lines = ["A sample prompt:", "", expected.sample_prompt, "", *bill_lines(expected), "Nothing was sent."]
    return Outline(bill_summary(expected, design), Section(["\n".join(lines)]))


def announce(design: Design) -> None:
    """What was read and what is doubtful, before anything is paid for."""
    for line in (*map(provenance_line, design.provenance), *design.notes):
        log.warning(line)


def _check_breakdowns(grids: Sequence[Grid], datasets: Iterable[Dataset]) -> None:
    known = {"dataset", "lang", "language"}.union(*(tags_of(dataset) for dataset in datasets))
    if missing := [name for grid in grids for name in grid.by if name not in known]:
        raise InputError(f"--by {missing[0]}: no dataset of this run has such a column. `dataset show` lists them.")


def _check_analyses(design: Design) -> None:
    """An analysis that cannot run must say so before the calls are paid for."""
    experiment, cells = design.experiment, design.cells
    if experiment.gate and not any(cell.condition.n for cell in cells):
        raise InputError("The position gate needs a dataset with options.")
    if (experiment.stability or experiment.gap) and len({cell.condition.perturbation is None for cell in cells}) < 2:
        raise InputError('[stability] and [gap] compare a question with its variants: give `perturb` as ["none", ...].')
    if experiment.gap:
        if experiment.gap.embeddings:
            embeddings.encoder()
        if strangers := {*experiment.gap.held_out, *experiment.gap.families} - {model.label for model in design.models}:
            raise InputError(f"--held-out or --family names {min(strangers)}, which is none of the models.")


def _as_stored(design: Design, folder: Path) -> Experiment:
    """With the endpoints and plugin folders that were only implied, and with paths that start from the run folder."""
    experiment = design.experiment
    roles = {
        name: tuple(
            each.spec if each.vendor or each.spec.base_url else replace(each.spec, base_url=each.endpoint)
            for each in design.in_role(role)[: len(getattr(experiment, name))]
        )
        for role in get_args(Role)
        for name in [f"{role}s"]
    }
    implied = [
        name
        for name in ("fillers", "perturbations", "solvers")
        if Path(name).is_dir() and Path(name).resolve() != bundled(name)
    ]
    experiment = replace(experiment, plugin_dirs=tuple(dict.fromkeys([*implied, *experiment.plugin_dirs])), **roles)
    return experiment_file.moved(experiment, Path(), folder)


def unused_folder(folder: Path) -> Path:
    """For a function in memory: nothing can tell whether it is still the one whose replies a folder holds."""
    names = (folder.with_name(f"{folder.name}-{number}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())
