"""What stands behind a solver's `ask`: the journal first, and only then a call."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

import msgspec

from mcq_robust.composer.prompt import Task, perturbable_text
from mcq_robust.core.design import Cell, Responder
from mcq_robust.core.hashing import digest
from mcq_robust.core.types import RERUN, Ask, Key, Reply, Request, Variant
from mcq_robust.run.journal import Journal, Record
from mcq_robust.run.plan import Plan
from mcq_robust.solvers import rewrite
from mcq_robust.solvers.registry import solver_named

Send = Callable[[Responder, str, Request], Awaitable[Reply]]
"""Makes a call that the journal lacks, given its key."""


class TrialSolver:
    def __init__(self, plan: Plan, journal: Journal, send: Send) -> None:
        self._plan, self._journal, self._send = plan, journal, send
        self._seed = plan.design.experiment.seed
        self._responders = {model.label: model for model in plan.design.models}

    def _ask(self, responder: Responder, scope: object, key: Key | None = None) -> Ask:
        async def ask(request: Request) -> Reply:
            call = digest(responder.fingerprint, self._seed, scope, request.step, request.prompt)
            if stored := self._journal.reply(call):
                return stored
            return await self._send(responder, call, msgspec.structs.replace(request, key=key) if key else request)

        return ask

    def variant_key(self, cell: Cell, number: int) -> tuple[str, str, str]:
        """The key, the text and its language. No model is in the key, so every tested model sees the same variant."""
        composer = self._plan.composers[cell.dataset]
        item = composer.dataset.items[composer.target(number, cell.targets)]
        prompts = self._plan.materials.prompts(cell.prompts[item.lang])
        text = perturbable_text(item, composer.dataset.shape, prompts, cell.condition.n)
        return f"variant:{digest(cell.rewriting, self._seed, item.lang, text)}", text, item.lang

    def stored_variant(self, key: str) -> Variant | None:
        body = self._journal.snapshot(key)
        return msgspec.json.decode(body, type=Variant) if body else None

    async def make_variant(self, cell: Cell, text: str, lang: str) -> Variant:
        operator, generator = cell.condition.perturbation or "", cell.condition.generator
        if generator:
            variant = await rewrite.rewrite(text, lang, operator, self._ask(self._plan.generators[generator], None))
        else:
            variant = self._plan.operators[operator].apply(text, lang, self._seed)
        judges = self._plan.judges if rewrite.generator_can_do(operator) else ()
        return await rewrite.judged(text, variant, [self._ask(judge, (operator, generator)) for judge in judges])

    async def solve(self, cell: Cell, task: Task, variant: Variant | None) -> Record:
        if variant and variant.status != "ready":
            return Record(task.trial, None, variant)
        if variant:
            task = replace(task, variant=variant.text)
        responder, item = self._responders[cell.model], task.item
        repeat = task.trial.number // min(cell.targets or len(task.dataset.items), len(task.dataset.items))
        key = (
            Key(f"{self._seed}/{item.id}/{repeat}", item.answer, cell.condition, item.question)
            if responder.simulated
            else None
        )
        ask = self._ask(responder, (item.id, repeat, cell.condition, cell.solver), key)
        return Record(task.trial, await solver_named(cell.solver).solve(task, ask), variant)


def needs_variant(cell: Cell) -> bool:
    return cell.condition.perturbation not in (None, RERUN)
