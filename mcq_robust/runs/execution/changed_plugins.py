"""Warns if a user's solver or operator no longer does what it did in the stored trials, although its code is the same.

A plugin's hash does not cover the files that it reads or imports. So a sample of the stored work is done again, from
the stored replies alone, and is compared with what was stored.
"""

import math
from collections.abc import Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from mcq_robust.config.design import Cell
from mcq_robust.core.calls import Reply
from mcq_robust.core.errors import InputError
from mcq_robust.core.outcomes import REPLIED
from mcq_robust.core.types import TrialResult
from mcq_robust.runs.execution.retrying import to_retry
from mcq_robust.runs.execution.solving import TrialSolver
from mcq_robust.runs.execution.state import Unsent
from mcq_robust.runs.execution.threads import run_without_calls
from mcq_robust.runs.planning.plan import Plan
from mcq_robust.runs.store.journal import Journal
from mcq_robust.runs.store.rewrites import rewrites_of

T = TypeVar("T")

_TRIALS_SAMPLED = 10
"""How many stored trials of each cell are solved again."""
_TEXTS_SAMPLED = 50
"""How many stored texts of each operator are written again."""


def warn_of_changed_plugins(plan: Plan, journal: Journal, *, retries_errors: bool) -> Iterator[str]:
    """Yield a warning for each of the user's solvers and operators that now gives other results. It makes no call."""
    solvers = _find_changed_solvers(plan, journal)
    if solvers and retries_errors and to_retry(plan.materials, journal).calls:
        solvers = []  # A run that retries errors solves all of its trials again.
    changed = [f"solver {name}" for name in solvers]
    changed += [f"operator {name}" for name in _find_changed_operators(plan, journal)]
    for plugin in changed:
        yield (
            f"The {plugin} no longer gives the results that this folder has stored. A file that it reads or imports "
            "may have changed, or it may not be deterministic. This run still uses the stored results. To make them "
            "again, give --build a new name, which also asks the model again."
        )


def _sample_evenly(values: Sequence[T], size: int) -> Sequence[T]:
    """Return up to `size` of the values, spread evenly over all of them."""
    return values[:: max(1, math.ceil(len(values) / size))]


def _find_changed_operators(plan: Plan, journal: Journal) -> Iterator[str]:
    """Yield the names of the user's operators that now write another text than a stored one, or fail to write it."""
    operators = {name: operator for name, operator in plan.operators.items() if not operator.plugin.is_built_in}
    rewrites = rewrites_of(plan.materials) if operators else []
    for name, operator in operators.items():
        # The stored texts are shared by all models, so a cell with no trial yet may use them too.
        stored_texts = []
        for wanted in rewrites:
            if wanted.operator == name and not wanted.generator and (variant := journal.variant(wanted.key)):
                stored_texts.append((wanted, variant.text))
        for wanted, stored_text in _sample_evenly(stored_texts, _TEXTS_SAMPLED):
            try:
                text = operator.apply(wanted.text, wanted.lang, plan.design.experiment.seed).text
            except InputError:
                text = None
            if text != stored_text:
                yield name
                break


def _find_changed_solvers(plan: Plan, journal: Journal) -> list[str]:
    """Return the names of the user's solvers that do not repeat their stored trials."""
    names: list[str] = []
    for cell in plan.design.cells:
        if cell.solver_version and cell.solver not in names and _has_solver_changed(plan, journal, cell):
            names.append(cell.solver)
    return names


def _has_solver_changed(plan: Plan, journal: Journal, cell: Cell) -> bool:
    """Return whether the cell's solver now makes other calls or another choice in a stored trial, or fails on one."""
    finished = sorted(number for number, is_final in journal.finality(cell).items() if is_final)
    records = [journal.record(cell, number) for number in _sample_evenly(finished, _TRIALS_SAMPLED)]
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
        run_without_calls(replay)
    except (Unsent, InputError):
        return True
    return has_changed


async def _refuse_to_send(*_: object) -> Reply:
    """Stand in for a call to a model, which is needed only if the solver asks something that it did not ask before."""
    raise Unsent


def _calls_and_choice(outcome: TrialResult) -> tuple[list[str], int]:
    """Return the keys of a trial's calls, in an order that does not depend on their timing, and its final choice."""
    return sorted(step.call for step in outcome.steps), outcome.chosen
