"""One way through every experiment, from its items to its last call. `reporting` goes on from there.

Nothing here waits for pandas or SciPy, so the first call goes out while they load.
"""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from msgspec.structs import replace

from mcq_robust.composer.datasets import tags_of
from mcq_robust.core.design import Cell, Design, Judged, Responder, Role
from mcq_robust.core.errors import InputError, Stopped, log
from mcq_robust.core.experiment import Experiment, Grid, Stability
from mcq_robust.core.hashing import digest
from mcq_robust.core.keys import content_of, dataset_key
from mcq_robust.core.plugins import bundled
from mcq_robust.core.types import Dataset
from mcq_robust.models import secrets
from mcq_robust.models.endpoints import is_local
from mcq_robust.models.function_identity import ignoring_own_changes, version_of
from mcq_robust.models.registry import is_at_its_vendor, key_of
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
Approve = Callable[[Forecast, bool, Literal["only", "first", "second"]], None]
"""Is shown a bill, and whether that needs a yes, and raises to refuse. A first bill comes before any call, and is
followed by a second, which rests on one real trial."""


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
    def ready(self, approve: Approve, progress: Progress) -> Iterator[tuple[Plan, Journal, dict[str, str | None]]]:
        """Stores the design. Before a paid run, it sends one trial, and has the bill approved by that one's usage."""
        with ExitStack() as stack:
            journal = stack.enter_context(self._open(write=True))
            mark_unfinished({"out": journal.folder})
            plan = self.plan(journal)
            announce(plan.design)
            keys = {each.fingerprint: key_of(each) for each in plan.design.responders if each.endpoint}
            billed = {each.fingerprint for each in plan.design.responders if _sends_a_bill(each, keys)}
            priced = {
                each.fingerprint for each in plan.design.models if each.endpoint and each.price and each.price.of(1, 1)
            }
            first = _first_trials(plan.design, billed if self.controls.batch else billed | priced, journal)
            if billed:
                approve(*self._bill(plan, journal, billed), "first" if first else "only")
            if not journal.folder:
                journal = stack.enter_context(Journal(self.folder, write=True))
            self._warn(plan.design, journal)
            self._store(plan, journal)
            if self.controls.retry_errors and (retried := to_retry(plan.materials, journal)).calls:
                journal.set_aside(retried.calls, retried.variants, plan.design.cells)
            if first:
                self._try(plan.cut_to(first), journal, keys, progress)
            if first and billed:
                approve(*self._bill(plan, journal, billed), "second")
            yield plan, journal, keys

    def _bill(self, plan: Plan, journal: Journal, billed: set[str]) -> tuple[Forecast, bool]:
        expected = forecast(plan, journal, batched=self.controls.batch, with_errors=self.controls.retry_errors)
        costs = [bill.expected for bill in expected.bills if bill.responder.fingerprint in billed and bill.calls]
        is_large = None in costs or sum(filter(None, costs)) > UNASKED_DOLLARS
        return expected, is_large and self.controls.max_cost is None

    def _store(self, plan: Plan, journal: Journal) -> None:
        design = plan.design
        models, rewriters = (
            tuple(replace(each, spec=secrets.split(each.spec)[0]) for each in role)
            for role in (design.models, design.rewriters)
        )
        design = replace(design, models=models, rewriters=rewriters)
        journal.save_design(replace(design, experiment=_as_stored(design, self.folder)), plan.snapshots)

    def _try(self, plan: Plan, journal: Journal, keys: dict[str, str | None], progress: Progress) -> None:
        """The reply is kept, so the same command then goes on as it is."""
        reason = Runner(plan, journal, dataclasses.replace(self.controls, batch=False), progress).run(keys)
        for cell in plan.design.cells:
            steps = [step for _, outcome, _ in journal.records(cell) if outcome for step in outcome.steps]
            if any(step.status == "truncated" for step in steps) and not reason:
                reason = (
                    f"{cell.model}: its first answer, at N={cell.condition.n}, was cut off at the output limit, and "
                    "would count as wrong. Raise --max-tokens, or lower --reasoning-effort."
                )
        if reason and not self._is_at_its_limit(reason):
            raise Stopped(reason)

    @staticmethod
    def _is_at_its_limit(reason: str) -> bool:
        """The run itself will meet the same limit, and write its report."""
        return "--max-cost" in reason or "--max-calls" in reason

    def run(self, plan: Plan, journal: Journal, keys: dict[str, str | None], progress: Progress) -> str | None:
        """Makes the calls. Gives the reason why work is left, if it was stopped."""
        watch = None
        if self.experiment.gate:
            from mcq_robust.diagnostics.gate import watcher

            watch = functools.partial(watcher, plan.design)
        afterwards: Afterwards = list
        if self._is_judged:
            from mcq_robust.study.reporting import wanted_votes

            afterwards = functools.partial(wanted_votes, journal)

        def carry_out(part: Plan) -> str | None:
            return Runner(part, journal, self.controls, progress, watch).run(keys, afterwards)

        with ignoring_own_changes(self.controls.functions.values()):
            if not self.experiment.precision and not self.experiment.cure:
                return carry_out(plan)
            from mcq_robust.study.curing import run_cure
            from mcq_robust.study.precision import run_to_precision

            reason, cells = (run_cure if self.experiment.cure else run_to_precision)(plan, journal, carry_out)
        self._store(plan.cut_to(cells), journal)
        return reason

    def _warn(self, design: Design, journal: Journal) -> None:
        earlier = journal.design()
        sizes = (
            {(cell.id, each.experiment.precision or cell.trials) for cell in each.cells}
            for each in (earlier or design, design)
        )
        if next(sizes) != next(sizes) and not (earlier and earlier.experiment.cure and design.experiment.cure):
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


def _sends_a_bill(responder: Responder, keys: Mapping[str, str | None]) -> bool:
    return responder.vendor or bool(keys.get(responder.fingerprint) and not is_local(responder.endpoint or ""))


def _first_trials(design: Design, paid: set[str], journal: Journal) -> list[Cell]:
    """For each paid model that is new to this folder: one trial at the largest N, as plain as there is."""
    first = []
    for model in design.models:
        has_begun = journal.has_replies(model.fingerprint) or journal.jobs(model.fingerprint, is_open=True)
        if model.fingerprint in paid and not has_begun:
            own = [cell for cell in design.cells if cell.model == model.label]
            cell = max(
                own, key=lambda cell: (cell.condition.n, not cell.rewriting, not cell.padding, cell.solver == "cot")
            )
            first.append(replace(cell, trials=1))
    return first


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
    if (
        sum(
            map(
                bool, (experiment.precision, experiment.cure, experiment.gate or experiment.stability or experiment.gap)
            )
        )
        > 1
    ):
        raise InputError(
            "`precision`, a cure, and a gate or the gap each have their own rule for when to stop. Give one."
        )
    if experiment.cure:
        from mcq_robust.study.curing import check_cure

        check_cure(design)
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
            each.spec if each.spec.base_url or is_at_its_vendor(each) else replace(each.spec, base_url=each.endpoint)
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
