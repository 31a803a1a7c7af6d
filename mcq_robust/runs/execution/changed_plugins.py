"""Warns if a user's solver or operator no longer does what it did in the stored trials, although its code is the same.

A plugin's hash does not cover the files that it reads or imports. So a sample of the stored work is done again, from
the stored replies alone, and is compared with what was stored.
"""

import math
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from mcq_robust.config.design import Cell
from mcq_robust.core.calls import Reply
from mcq_robust.core.errors import InputError
from mcq_robust.core.outcomes import REPLIED
from mcq_robust.core.types import TrialResult
from mcq_robust.runs.execution.solving import TrialSolver
from mcq_robust.runs.execution.state import StopSignal, Unsent
from mcq_robust.runs.execution.threads import run_to_end
from mcq_robust.runs.planning.plan import Plan
from mcq_robust.runs.store.journal import Journal
from mcq_robust.runs.store.rewrites import rewrite_for

_TRIALS_SAMPLED = 10
"""How many stored trials of each cell are done again."""


def warn_of_changed_plugins(plan: Plan, journal: Journal) -> Iterator[str]:
    """Yield a warning for each of the user's solvers and operators that now gives other results. It makes no call."""
    changed: list[str] = []
    for cell in plan.design.cells:
        solver = f"solver {cell.solver}"
        if cell.solver_version and solver not in changed and _has_solver_changed(plan, journal, cell):
            changed.append(solver)
        operator = f"operator {cell.condition.perturbation}"
        if _has_users_operator(plan, cell) and operator not in changed and _has_operator_changed(plan, journal, cell):
            changed.append(operator)
    for plugin in changed:
        yield (
            f"The {plugin} no longer does what it did in the stored trials. A file that it reads or imports may have "
            "changed, or it may not be deterministic. This run still uses the stored trials. To make them again, give "
            "--build a new name, which also asks the model again."
        )


def _sample_trial_numbers(journal: Journal, cell: Cell) -> Sequence[int]:
    """Return the numbers of a few of a cell's finished trials, spread evenly over all of them."""
    numbers = sorted(number for number, is_final in journal.finality(cell).items() if is_final)
    return numbers[:: max(1, math.ceil(len(numbers) / _TRIALS_SAMPLED))]


def _has_users_operator(plan: Plan, cell: Cell) -> bool:
    """Return whether the cell's questions are changed by an operator that the user wrote."""
    operator = plan.operators.get(cell.condition.perturbation or "")
    return operator is not None and not operator.plugin.is_built_in and not cell.condition.generator


def _has_operator_changed(plan: Plan, journal: Journal, cell: Cell) -> bool:
    """Return whether the cell's operator now writes another text for a stored trial, or fails on one."""
    for number in _sample_trial_numbers(journal, cell):
        wanted = rewrite_for(plan.materials, cell, number)
        stored = journal.record(cell, number).variant
        if wanted is None or stored is None:
            continue
        try:
            variant = plan.operators[wanted.operator].apply(wanted.text, wanted.lang, plan.design.experiment.seed)
        except InputError:
            return True
        if variant.text != stored.text:
            return True
    return False


def _has_solver_changed(plan: Plan, journal: Journal, cell: Cell) -> bool:
    """Return whether the cell's solver now makes other calls or another choice in a stored trial, or fails on one."""
    records = [journal.record(cell, number) for number in _sample_trial_numbers(journal, cell)]
    only_the_solver = replace(cell, screening=None, rematch=False)  # A stored trial has its screened options already.
    has_changed = False

    async def replay() -> None:
        """Solve the sampled trials again, until one differs."""
        nonlocal has_changed
        solver = TrialSolver(plan, journal, _refuse_to_send)
        for trial, stored, variant in records:
            if stored is None or stored.status not in REPLIED:
                continue
            again = await solver.solve(only_the_solver, plan.materials.task(cell, trial), variant)
            if again.outcome is None or _calls_and_choice(again.outcome) != _calls_and_choice(stored):
                has_changed = True
                return

    try:
        run_to_end(lambda _: replay(), StopSignal())
    except (Unsent, InputError):
        return True
    return has_changed


async def _refuse_to_send(*_: object) -> Reply:
    """Stand in for a call to a model, which is needed only if the solver asks something that it did not ask before."""
    raise Unsent


def _calls_and_choice(outcome: TrialResult) -> tuple[list[str], int]:
    """Return the keys of a trial's calls, in an order that does not depend on their timing, and its final choice."""
    return sorted(step.call for step in outcome.steps), outcome.chosen
