"""What to do about the verdict on a model's search for a cure."""

from collections.abc import Iterator, Sequence
from typing import Any

from mcq_robust.config.design import Cell, Design
from mcq_robust.core.errors import install_hint
from mcq_robust.core.labels import ANSWER_FORMS
from mcq_robust.core.outcomes import COULD_NOT_BE_ASKED
from mcq_robust.core.text import counted
from mcq_robust.diagnostics.cure import verdicts
from mcq_robust.diagnostics.cure.candidates import FEWEST_HELD_OUT_TRIALS, LeftOut, budget_to_confirm
from mcq_robust.diagnostics.cure.findings import CureFinding
from mcq_robust.diagnostics.cure.options import DEFAULT_SOLVERS
from mcq_robust.diagnostics.cure.wording import name_of
from mcq_robust.diagnostics.mitigation.gains import trials_to_decide
from mcq_robust.diagnostics.next_commands import NextCommands
from mcq_robust.reports.document import NextStep
from mcq_robust.reports.percentages import percent_interval
from mcq_robust.results.cell_trials import CellKey
from mcq_robust.results.cells import CellFinding
from mcq_robust.results.findings import Findings
from mcq_robust.solvers import rematch
from mcq_robust.solvers.registry import BASE_SOLVER, EMBEDDING_SHORTLIST, size_of, solver_named

_SMALLEST_GROUP = 2
_LARGEST_ADVISED_GROUP = 5


def find_plain_cell(cure: CureFinding, design: Design) -> Cell:
    """Return the cell that asked this model with the plain prompt on the held-out items."""
    # The first result of the selection (`race`) is the plain prompt's.
    wanted = (cure.model, BASE_SOLVER, cure.race[0].answer_by, "held out")
    return next(
        cell
        for cell in design.cells
        if (cell.model, cell.solver, cell.condition.answer_by, cell.condition.half) == wanted
    )


def key_of(cell: Cell) -> CellKey:
    """Return the key under which the findings hold a cell."""
    return CellKey(cell.model, cell.dataset, cell.solver, cell.condition)


class Adviser:
    """Writes the next steps for the cards of one report. `budget` is the one with which the run was made."""

    def __init__(self, findings: Findings, design: Design, budget: int) -> None:
        self._commands = NextCommands(findings)
        self._design = design
        self._budget = budget
        self._simulated = findings.simulated

    def next_steps(self, cure: CureFinding, verdict: str, left_out: LeftOut | None) -> list[NextStep]:
        """Return the steps for one model, the most useful first."""
        if verdict == verdicts.NOT_NEEDED:
            return []
        steps = []
        if verdict == verdicts.CONFIRMED:
            steps.append(self._use(cure))
        if (cure.direct_not_asked or cure.winner.not_asked) and not cure.list_does_not_fit:
            steps.append(self._retry_errors())
        if verdict == verdicts.UNDECIDED:
            steps.append(self._more_trials(cure))
        if left_out:
            purpose = f"To try every candidate, raise the budget to {counted(left_out.budget, 'call')}."
            steps.append(NextStep(purpose, self._again(budget=left_out.budget)))
        if verdict == verdicts.DOES_NOT_FIT:
            steps += self._shorter_lists(cure)
        if verdict == verdicts.NOT_FOUND:
            steps.append(self._find_the_cause(cure))
        steps += self._try_embeddings(cure)
        return steps

    def resume(self) -> NextStep:
        """Return the step that finishes a run."""
        purpose = (
            "Finish the run. It keeps the replies that it has, and pays only for the rest. This command sets no "
            "--max-calls or --max-cost."
        )
        return NextStep(purpose, self._again())

    def get_answers(self, cells: Sequence[CellFinding]) -> NextStep:
        """Return the step for a model that mostly gave no usable answer. `cells` are that model's."""
        not_asked = 0
        for cell in cells:
            not_asked += sum(cell.statuses[status] for status in COULD_NOT_BE_ASKED)
        if not_asked > sum(cell.unanswered for cell in cells) / 2:
            return self._retry_errors()
        return NextStep(
            "Find the reason in the column status of trials.csv. If the replies are empty or cut off, the model may "
            "need a larger --max-tokens. Run `cure` again when it gives answers."
        )

    def _retry_errors(self) -> NextStep:
        """Return the step that sends the failed requests again."""
        purpose = "Some requests ended in errors. Remove their cause, and then send them again."
        return NextStep(purpose, self._again(retry_errors=True))

    def _again(self, **changes: Any) -> str:
        """Return the run's own command with these changes. It does not list candidates that are the default."""
        grid = self._design.experiment.grids[0]
        defaults: dict[str, None] = {}
        if self._design.command == "cure" and grid.answer_by == ANSWER_FORMS:
            defaults["answer_by"] = None
            if grid.solver == (BASE_SOLVER, *DEFAULT_SOLVERS):
                defaults["solver"] = None
        return self._commands.again(**(defaults | changes))

    def _use(self, cure: CureFinding) -> NextStep:
        """Return the advice to use the confirmed way of asking, through the Python code in the report."""
        if cure.model in self._simulated:
            return NextStep(
                "This result is only for the simulated model. For your own model, run `mcq-robust cure` with --model. "
                "The new report will give Python code like the code below."
            )
        return NextStep(f"Use {name_of(cure.winner)} in your own program with the Python code below.")

    def _more_trials(self, cure: CureFinding) -> NextStep:
        """Return the step that says how many trials would decide, with a budget that allows them."""
        trials = trials_to_decide(cure.gain, cure.winner.trials)
        budget = max(self._budget, budget_to_confirm(cure.winner.solver, cure.n, trials))
        purpose = (
            f"About {trials:,} held-out trials should decide, with a budget of {counted(budget, 'call')}. The larger "
            "run may select another candidate."
        )
        targets = find_plain_cell(cure, self._design).targets
        if targets and targets // 2 < trials:
            purpose += (
                f" Only {targets // 2:,} items can be held out, and repeating an item helps less than a new one, so "
                "add items if you can."
            )
        return NextStep(purpose, self._again(trials=trials, budget=budget))

    def _shorter_lists(self, cure: CureFinding) -> Iterator[NextStep]:
        """Yield advice for a list that is too long for the model: smaller groups, or a longer context."""
        shortest_list = cure.n
        for candidate in cure.race:
            if solver_named(candidate.solver).cuts_the_list:
                shortest_list = min(shortest_list, size_of(candidate.solver))
        dataset = find_plain_cell(cure, self._design).dataset
        if shortest_list > _SMALLEST_GROUP and self._commands.can_ask_sublists(dataset):
            size = max(_SMALLEST_GROUP, min(_LARGEST_ADVISED_GROUP, shortest_list // 2))
            solver = f"tournament:{size}"
            budget = max(self._budget, budget_to_confirm(solver, cure.n, FEWEST_HELD_OUT_TRIALS))
            purpose = f"Try {solver}, which shows shorter lists of at most {size} options."
            yield NextStep(purpose, self._again(solver=[solver], budget=budget))
        yield NextStep("Serve the model with a longer context, or shorten the questions and options.")

    def _try_embeddings(self, cure: CureFinding) -> Iterator[NextStep]:
        """Yield the step that tries a shortlist by embeddings, if that by keywords often loses the right option."""
        shortlists = [candidate for candidate in cure.race if candidate.retriever]
        if not shortlists or any(solver_named(candidate.solver).embeds for candidate in shortlists):
            return
        longest = max(shortlists, key=lambda candidate: size_of(candidate.solver))
        assert longest.retriever
        drops_gold = longest.retriever.drops_gold
        if not drops_gold.is_above(self._design.experiment.margin):
            return
        purpose = (
            f"{longest.solver} matches words, and left out the right option in {percent_interval(drops_gold)} of its "
            f"trials. Try a shortlist by meaning, which also works across languages. It {install_hint('embed')}"
        )
        solvers = [*self._design.experiment.grids[0].solver, f"{EMBEDDING_SHORTLIST}:{size_of(longest.solver)}"]
        yield NextStep(purpose, self._again(solver=solvers))

    def _find_the_cause(self, cure: CureFinding) -> NextStep:
        """Return the step that tells whether the length of the list causes the errors at all."""
        if cure.n <= rematch.SIZE:
            return NextStep("The list is already short, so try another model or another prompt.")
        key = key_of(find_plain_cell(cure, self._design))
        if cure.direct_false_picks and cure.direct_false_picks.is_above(self._design.experiment.margin):
            # The rematch asks again only where the right option was in the list.
            purpose = "It picks an option when none fits. See whether it does so with a short list too."
            counts = [rematch.SIZE, cure.n]
            return NextStep(purpose, self._commands.measure("scale", key, n=counts, absent=key.condition.absent))
        if not self._commands.can_ask_sublists(key.dataset):
            purpose = "See how accuracy changes with the length of the list."
            return NextStep(purpose, self._commands.measure("scale", key, n=[rematch.SIZE, cure.n]))
        purpose = (
            "See whether the long list causes the errors. The option --rematch asks each failed question again with "
            "four options, which include the right one and the one that the model chose."
        )
        return NextStep(purpose, self._commands.measure("scale", key, n=[rematch.SIZE, cure.n], rematch=True))
