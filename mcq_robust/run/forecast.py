"""What a plan would still cost, found by running its solvers against a stand-in that only counts."""

from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any

from mcq_robust.core.design import Cell, Responder
from mcq_robust.core.types import Reply, Request, Variant
from mcq_robust.language.tokens import token_counter
from mcq_robust.models.base import DEFAULT_MAX_TOKENS
from mcq_robust.run.journal import Journal
from mcq_robust.run.plan import Plan
from mcq_robust.run.solving import TrialSolver, needs_variant
from mcq_robust.run.state import StopSignal
from mcq_robust.run.threads import Workers, run_to_end

ASSUMED_OUTPUT = 1000
"""Tokens a call, until the model has replied: a short answer after some thinking."""
_SAMPLED_TRIALS = 60


@dataclass
class Bill:
    responder: Responder
    batched: bool
    output_per_call: float
    calls: float = 0.0
    input_tokens: float = 0.0

    def cost(self, output_per_call: float) -> float | None:
        price = self.responder.price
        return price.of(self.input_tokens, self.calls * output_per_call, batched=self.batched) if price else None

    @property
    def expected(self) -> float | None:
        return self.cost(self.output_per_call)

    @property
    def output_limit(self) -> int:
        return self.responder.spec.max_tokens or DEFAULT_MAX_TOKENS


@dataclass(frozen=True)
class Forecast:
    bills: list[Bill]
    unit: str
    sample_prompt: str
    is_upper_bound: bool
    """Gates, agents and judges can all end early."""


def forecast(plan: Plan, journal: Journal, *, batched: bool, with_errors: bool) -> Forecast:
    """`with_errors` counts the trials that ended in a final error as still to be paid for."""
    counter = _Counter(plan, journal, batched, with_errors)

    def count(_: Workers) -> Coroutine[Any, Any, None]:
        return counter.count()

    run_to_end(count, StopSignal())
    design = plan.design
    can_end_early = (
        design.experiment.gate or design.rewriters or any(cell.solver.startswith("react") for cell in design.cells)
    )
    sample = counter.sample or plan.task(design.cells[0], 0).request("direct").prompt
    return Forecast(list(counter.bills.values()), counter.tokens.unit, sample, bool(can_end_early))


def _cut_trials(journal: Journal) -> set[tuple[str, int]]:
    """Those whose prompt the server silently shortened, which only the whole table can show."""
    from mcq_robust.run.table import load_table

    if journal.design() is None:
        return set()
    table = load_table(journal)
    cut = table.calls[table.calls.is_cut]
    return {(table.design.cells[cell].id, trial) for cell, trial in zip(cut.cell, cut.trial, strict=True)}


class _Counter:
    def __init__(self, plan: Plan, journal: Journal, batched: bool, with_errors: bool) -> None:
        self._plan, self._journal, self._with_errors = plan, journal, with_errors
        self._solver = TrialSolver(plan, journal, self._send)
        self.tokens = token_counter(plan.design.token_unit)
        self.sample, self._weight = "", 1.0
        self._submitted: set[str] = set()
        self._counts: dict[int, int] = {}
        self.bills: dict[str, Bill] = {}
        for responder in (*plan.design.models, *plan.design.rewriters):
            assumed = min(ASSUMED_OUTPUT, responder.spec.max_tokens or ASSUMED_OUTPUT)
            output = journal.mean_output(responder.fingerprint) or assumed
            self.bills.setdefault(responder.fingerprint, Bill(responder, batched and bool(responder.endpoint), output))
            self._submitted.update(
                call for job in journal.jobs(responder.fingerprint, is_open=True) for call in job.calls
            )

    async def _send(self, responder: Responder, call: str, request: Request) -> Reply:
        if call not in self._submitted:
            bill = self.bills[responder.fingerprint]
            bill.calls += self._weight
            # Every model is sent the same prompts.
            if (key := hash(request.prompt)) not in self._counts:
                self._counts[key] = self.tokens.count(request.prompt)
            bill.input_tokens += self._weight * self._counts[key]
        if request.step == "rewrite":
            return Reply(request.prompt.partition("<text>")[2].rpartition("</text>")[0].strip() + " …")
        if request.step == "judge":
            return Reply("yes")
        self.sample = self.sample or request.prompt
        return Reply("Thought: I work it out.\nAction: Calculate[1]" if request.step.startswith("react") else "1")

    async def count(self) -> None:
        variants: dict[str, Variant] = {}
        cut = _cut_trials(self._journal) if self._with_errors else set()
        for cell in self._plan.design.cells:
            finality = self._journal.finality(cell)
            for trial, outcome, _ in self._journal.records(cell) if self._with_errors else ():
                if (outcome and outcome.status in ("error", "too_long")) or (cell.id, trial.number) in cut:
                    self._weight = 1.0
                    responder = self._plan.design.responder(cell.model)
                    await self._send(responder, "", self._plan.task(cell, trial.number).request("direct"))
            left = {
                number: await self._variant(cell, number, variants)
                for number in range(cell.trials)
                if not finality.get(number)
            }
            asked = [number for number, variant in left.items() if not variant or variant.status == "ready"]
            # Trials near the start may be part paid for, so the sample is spread over them all.
            sample = asked[:: max(1, len(asked) // _SAMPLED_TRIALS)]
            for number in sample:
                self._weight = len(asked) / len(sample)
                await self._solver.solve(cell, self._plan.task(cell, number), left[number])

    async def _variant(self, cell: Cell, number: int, variants: dict[str, Variant]) -> Variant | None:
        if not needs_variant(cell):
            return None
        key, text, lang = self._solver.variant_key(cell, number)
        if key not in variants:
            self._weight = 1.0
            variants[key] = self._solver.stored_variant(key) or await self._solver.make_variant(cell, text, lang)
        return variants[key]
