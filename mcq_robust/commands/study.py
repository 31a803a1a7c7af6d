"""A study is an experiment with its data and its run folder. This module takes one from its plan to its last call.

Nothing here imports pandas or SciPy, so the first call goes out while they load.
"""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from mcq_robust.commands import billing
from mcq_robust.commands.billing import ApiKeys, Approval, Approve
from mcq_robust.commands.datasets import Datasets
from mcq_robust.commands.spelling import current_spelling
from mcq_robust.commands.stored_design import check_analyses_are_known, prepare_for_storing
from mcq_robust.commands.ungrouped_folders import keep_earlier_draws
from mcq_robust.commands.unprefixed_folders import keep_earlier_tool_names
from mcq_robust.composer.datasets import grouping_columns
from mcq_robust.config.design import Cell, Design
from mcq_robust.config.experiment import Experiment, Grid
from mcq_robust.config.keys import content_of, dataset_key
from mcq_robust.core.errors import InputError, log
from mcq_robust.core.function_identity import ignoring_own_changes
from mcq_robust.core.hashing import digest
from mcq_robust.core.types import Dataset, Provenance
from mcq_robust.diagnostics import registry
from mcq_robust.models.registry import get_provider, load_api_key
from mcq_robust.reports.bill import bill_lines, bill_summary
from mcq_robust.reports.document import Outline, Section
from mcq_robust.reports.file_list import copy_report
from mcq_robust.reports.provenance import provenance_line
from mcq_robust.reports.writing import mark_unfinished
from mcq_robust.runs.execution.budget import CAUTIOUS_PRICE
from mcq_robust.runs.execution.changed_plugins import warn_of_changed_plugins
from mcq_robust.runs.execution.forecast import Forecast, forecast
from mcq_robust.runs.execution.retrying import to_retry
from mcq_robust.runs.execution.runner import Controls, Runner, check_controls
from mcq_robust.runs.execution.stages import run_in_stages
from mcq_robust.runs.execution.state import Progress
from mcq_robust.runs.execution.threads import one_event_loop
from mcq_robust.runs.planning.editions import uses_first_edition
from mcq_robust.runs.planning.plan import Plan, make_plan
from mcq_robust.runs.planning.rules import CombinedRules, UserFunctions
from mcq_robust.runs.store import database
from mcq_robust.runs.store.journal import Journal

_RUNS = Path("runs")


class PreparedRun(NamedTuple):
    """A run whose design is stored and whose bill is approved."""

    plan: Plan
    journal: Journal
    keys: ApiKeys


@dataclass
class Study:
    """An experiment, with all else that is needed to run it."""

    command: str
    experiment: Experiment
    datasets: Datasets
    out: Path | None = None
    controls: Controls = field(default_factory=Controls)
    analysis_functions: UserFunctions = field(default_factory=dict)

    def rules_for(self, experiment: Experiment) -> CombinedRules:
        """Return what the analyses require of a run, such as early stopping, using the caller's own functions."""
        return registry.rules_for(experiment, self.analysis_functions)

    @functools.cached_property
    def folder(self) -> Path:
        """The run folder, which is `out` if that is given.

        The default depends only on the command, the items and the seed, so a larger design pays for nothing twice.
        """
        if self.out:
            return self.out
        folder = self._default_folder(self.datasets)
        has_other_folders = any(folder.parent.glob(f"{folder.name.rpartition('-')[0]}-*/{database.FILE}"))
        if has_other_folders and not folder.exists():
            # The first edition of the language data may have kept other items, and so have named the folder otherwise.
            earlier_folder = self._default_folder(self.datasets.in_first_edition)
            if (earlier_folder / database.FILE).exists():
                return earlier_folder
        return folder

    def _default_folder(self, datasets: Datasets) -> Path:
        """Return the folder that is named after the command, the seed and the items of these datasets."""
        dataset_hashes = set()
        for grid in self.experiment.grids:
            dataset = datasets.of(grid)
            if dataset.task:  # An edited task stays in its folder, where the replies to unchanged prompts are reused.
                dataset_hashes.add(digest(dataset.task.name, dataset.task.arguments))
            else:
                dataset_hashes.add(digest([content_of(item) for item in dataset.items]))
        run_hash = digest(sorted(dataset_hashes), self.experiment.seed)
        return _RUNS / f"{self.command.replace(' ', '-')}-{run_hash[:8]}"

    def plan(self, journal: Journal) -> Plan:
        """Return the plan of the study's trials, or raise InputError if it cannot be run. It makes no call."""
        if stored_design := journal.design():
            check_analyses_are_known(stored_design, journal.folder)
        if uses_first_edition(journal):
            self.datasets = self.datasets.in_first_edition
        keep_earlier_draws(self.experiment.grids, self.datasets, journal)
        keep_earlier_tool_names(self.experiment.grids, self.datasets, journal)
        plan = make_plan(
            self.command,
            self.experiment,
            self.datasets.of,
            self.datasets.published,
            journal,
            self.rules_for,
            self.datasets.notes,
            self.controls.functions,
        )
        check_controls(plan, self.controls)
        _check_breakdown_columns(self.experiment.grids, plan.materials.datasets.values())
        doubts = tuple(warn_of_changed_plugins(plan, journal, retries_errors=self.controls.retry_errors))
        plan.materials.design = replace(
            plan.design,
            provenance=self._collect_provenance(plan.design),
            notes=plan.design.notes + doubts,
            doubts=plan.design.doubts + doubts,
        )
        self._warn_of_unused_labels()
        return dataclasses.replace(plan, design=plan.materials.design)

    def _collect_provenance(self, design: Design) -> tuple[Provenance, ...]:
        """Return how each of the design's datasets was read, under the name that it has in the design."""
        name_by_key = {key: name for name, key in design.datasets.items()}
        provenance_by_name = {}
        for grid in self.experiment.grids:
            name = name_by_key[dataset_key(self.datasets.of(grid))]
            if provenance := self.datasets.provenance(grid):
                provenance_by_name[name] = replace(provenance, name=name)
        return tuple(provenance_by_name.values())

    def _warn_of_unused_labels(self) -> None:
        """Warn if two grids of an experiment file give one dataset two names. The plan uses the first."""
        first_names: dict[str, str] = {}
        for grid in self.experiment.grids:
            dataset = self.datasets.of(grid)
            first_name = first_names.setdefault(dataset_key(dataset), dataset.name)
            if grid.label and grid.label != first_name:
                log.warning(
                    f"The label {grid.label!r} is not used, since an earlier grid has the same items under the name "
                    f"{first_name!r}. A dataset has one label in a run."
                )

    def _open_journal(self, *, write: bool) -> Journal:
        """Open the folder's journal, or one in memory if the folder has none.

        A new folder is made only when nothing is left that could refuse the run.
        """
        if (self.folder / database.FILE).exists():
            return Journal(self.folder, write=write)
        return Journal(None)

    def forecast(self) -> tuple[Forecast, Design]:
        """Return the calls and the cost that are left, with the design. It writes nothing."""
        with self._open_journal(write=False) as journal, one_event_loop():
            plan = self.plan(journal)
            expected = forecast(plan, journal, batched=self.controls.batch, with_errors=self.controls.retry_errors)
        return expected, plan.design

    @contextmanager
    def prepare(self, approve: Approve, progress: Progress) -> Iterator[PreparedRun]:
        """Plan the run, have its estimated cost approved, and store its description.

        Its database is open in the block.

        A paid model that is new to the folder is sent one trial, and the bill is approved again with its real usage.
        """
        with ExitStack() as stack, one_event_loop():
            journal = stack.enter_context(self._open_journal(write=True))
            # An earlier gate's pass must not stay in the folder if this run fails.
            mark_unfinished({"out": journal.folder})
            plan = self.plan(journal)
            announce(plan.design)
            keys = {model.fingerprint: load_api_key(model) for model in plan.design.responders if model.endpoint}
            billed = {model.fingerprint for model in plan.design.responders if billing.is_billed(model, keys)}
            first_trials = self._choose_first_trials(plan.design, billed, journal)
            if billed:
                expected, needs_yes = billing.estimate_bill(plan, self.controls, journal, billed)
                approve(Approval(expected, needs_yes, "first" if first_trials else "only"))

            if not journal.folder:
                journal = stack.enter_context(Journal(self.folder, write=True))
            self._keep_replaced_report(plan, journal)
            self._warn_of_unknown_prices(plan.design)
            self._store_design(plan, journal)
            if self.controls.retry_errors:
                _set_errors_aside(plan, journal)

            if first_trials:
                billing.run_first_trials(plan.cut_to(first_trials), self.controls, journal, keys, progress)
            if first_trials and billed:
                expected, needs_yes = billing.estimate_bill(plan, self.controls, journal, billed)
                approve(Approval(expected, needs_yes, "second"))
            yield PreparedRun(plan, journal, keys)

    def _choose_first_trials(self, design: Design, billed: set[str], journal: Journal) -> list[Cell]:
        """Return one test trial for each paid model that is new to the folder, to try its settings before the full run.

        Paid models are those in `billed` and, unless --batch is given, any on a server with a price. A deployment
        for batch jobs gets no test trial, since it takes no single call.
        """
        paid = set(billed)
        if self.controls.batch:
            paid -= {model.fingerprint for model in design.models if get_provider(model.spec.name).names_deployments}
        else:
            paid.update(model.fingerprint for model in design.models if billing.has_priced_server(model))
        return billing.choose_first_trials(design, paid, journal)

    def run(self, prepared: PreparedRun, progress: Progress) -> str | None:
        """Make the calls of a prepared run. Return why it stopped early, or None if it did not."""
        plan, journal, keys = prepared

        def run_stage(stage: Plan) -> str | None:
            """Make the calls of one stage, and return why it stopped early, if it did."""
            return Runner(stage, journal, self.controls, progress).run(keys)

        with ignoring_own_changes(self.controls.functions.values()):
            final_plan, stop_reason = run_in_stages(plan, journal, run_stage)
        if final_plan is not plan:
            self._store_design(final_plan, journal)
        return stop_reason

    def _store_design(self, plan: Plan, journal: Journal) -> None:
        """Save the run's description in its database, with the datasets and prompts that it needs."""
        design = replace(plan.design, experiment=self.datasets.commits.pin(plan.design.experiment))
        journal.save_design(prepare_for_storing(design, self.folder), plan.snapshots)

    def _differs_from(self, earlier: Design, plan: Plan, journal: Journal) -> bool:
        """Return whether the folder's earlier run is one that this plan does not continue."""
        earlier_rules = self.rules_for(earlier.experiment)
        # The cells of a gate are new each time, and those of a selection are whichever it kept.
        if earlier_rules.is_release_gate and plan.rules.is_release_gate:
            return False
        if earlier_rules.selects_cells and plan.rules.selects_cells:
            return False
        if plan.rules.stages(plan.materials, journal) is not None:  # The stages decide the numbers of trials.
            earlier_ids = {cell.id for cell in earlier.cells}
            # A search stores only the N that it chose.
            cells = [cell for cell in plan.design.cells if cell.id in earlier_ids or not cell.is_searched]
            has_same_cells = earlier_ids == {cell.id for cell in cells}
            return not has_same_cells or earlier.experiment.analyses != plan.design.experiment.analyses
        sizes = {cell.id: cell.trials for cell in plan.design.cells}
        return sizes != {cell.id: cell.trials for cell in earlier.cells}

    def _keep_replaced_report(self, plan: Plan, journal: Journal) -> None:
        """Copy the folder's report, and say so, if this run's report will take the place of another run's."""
        earlier = journal.design()
        if earlier is None or not self._differs_from(earlier, plan, journal):
            return
        copy = self.folder / "earlier-reports" / digest([(cell.id, cell.trials) for cell in earlier.cells])[:8]
        kept = ""
        if copy_report(self.folder, copy):
            kept = f" A copy is in {copy}, and its summary.md has the command that brings that run back."
        log.warning(
            f"This run replaces the report in {self.folder}, which was made with other settings or trials.{kept} "
            "Every stored reply is kept, and is reused where it matches."
        )

    def _warn_of_unknown_prices(self, design: Design) -> None:
        """Warn if a limit on the cost has to be counted with a guessed price."""
        unpriced = [model.label for model in design.responders if model.price is None]
        if unpriced and self.controls.max_cost is not None:
            log.warning(
                f"The price of {', '.join(unpriced)} is unknown, so --max-cost counts a high one: "
                f"${CAUTIOUS_PRICE.input:g} and ${CAUTIOUS_PRICE.output:g} for a million tokens in and out. "
                "Give the real one with --price IN,OUT."
            )


def _set_errors_aside(plan: Plan, journal: Journal) -> None:
    """Set aside the stored calls that ended in an error, so that the run sends them again."""
    retried = to_retry(plan.materials, journal)
    if retried.calls:
        journal.set_aside(retried.calls, retried.variants, plan.design.cells)


def _check_breakdown_columns(grids: Sequence[Grid], datasets: Iterable[Dataset]) -> None:
    """Raise InputError if the results are to be broken down by a column that no dataset has."""
    columns = {"dataset", "lang", "language"}
    for dataset in datasets:
        columns.update(grouping_columns(dataset))
    for grid in grids:
        for name in grid.by:
            if name not in columns:
                raise InputError(f"--by {name}: no dataset of this run has such a column. `dataset show` lists them.")


def dry_run(study: Study) -> Outline:
    """Return a sample prompt and the bill of a study, and send nothing."""
    expected, design = study.forecast()
    announce(design)
    bill = [current_spelling().respell(line) for line in bill_lines(expected)]
    lines = ["A sample prompt:", "", expected.sample_prompt, ""]
    if grown := expected.grown_prompt:
        check = f"Check that only the option in place {grown.right} is right" if grown.right else "No option is right"
        item = "A longer item" if expected.is_worst_case else "An item at the largest N"
        lines += [f"{item}, with {grown.n} options. {check}:", "", grown.prompt, ""]
    lines += [*bill, "Nothing was sent."]
    return Outline(bill_summary(expected, design), Section(["\n".join(lines)]))


def announce(design: Design) -> None:
    """Log how each dataset was read, and the planning notes and warnings, before anything is paid for."""
    for provenance in design.provenance:
        log.warning(provenance_line(provenance, design))
    for note in design.notes:
        log.warning(note, extra={"is_doubt": note in design.doubts})


def resumable_folders(command: str, out: str | Path | None) -> list[Path]:
    """Return the folders that a command may be resuming: `out`, or else its default ones, the last written first.

    A default folder's name depends on the items, so it is not known until they have been read.
    """
    if out:
        return [Path(out)]
    journals = _RUNS.glob(f"{command.replace(' ', '-')}-*/{database.FILE}")
    newest_first = sorted(filter(Path.is_file, journals), key=lambda file: file.stat().st_mtime, reverse=True)
    return [file.parent for file in newest_first]


def find_unused_folder(folder: Path) -> Path:
    """Return the first of FOLDER-1, FOLDER-2 and so on that does not exist."""
    candidates = (folder.with_name(f"{folder.name}-{number}") for number in itertools.count(1))
    return next(candidate for candidate in candidates if not candidate.exists())
