"""Runs a plan's trials: first the rewrites, and then every model at its own pace."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from mcq_robust.config.design import Cell, ResolvedModel
from mcq_robust.core.awaiting import all_ended
from mcq_robust.core.calls import Reply, Request
from mcq_robust.core.errors import CutOff, InputError, Stopped, require_extra
from mcq_robust.core.types import TrialResult
from mcq_robust.models.base import Access, BatchModel, Model
from mcq_robust.models.errors import FatalError
from mcq_robust.models.registry import get_provider
from mcq_robust.runs.execution import cluster
from mcq_robust.runs.execution.batch import Batcher
from mcq_robust.runs.execution.budget import Budget
from mcq_robust.runs.execution.cut_off import CutOffWatch
from mcq_robust.runs.execution.in_order import InOrder
from mcq_robust.runs.execution.live import LiveCalls
from mcq_robust.runs.execution.retrying import resting_on
from mcq_robust.runs.execution.sending import make_executor
from mcq_robust.runs.execution.solving import TrialSolver
from mcq_robust.runs.execution.state import GaveUp, Progress, StopSignal, Unsent
from mcq_robust.runs.execution.threads import Workers, run_to_end
from mcq_robust.runs.planning.models import Functions
from mcq_robust.runs.planning.plan import Plan
from mcq_robust.runs.store.journal import Journal, Record
from mcq_robust.runs.store.rewrites import Rewrite, rewrite_for, rewrites_of

Work = Callable[[], Awaitable[object]]


class WorkQueue(NamedTuple):
    """Work that a number of workers share."""

    work: Iterator[Work]
    workers: int
    loads_weights: bool = False
    """Whether the work needs a local model in memory. Such queues run one after another."""


@dataclass(frozen=True)
class Controls:
    """How to run, as against what: none of this changes a result."""

    max_calls: int | None = None
    max_cost: float | None = None
    batch: bool = False
    scheduler: str | None = None
    retry_errors: bool = False
    functions: Functions = field(default_factory=dict)


def check_controls(plan: Plan, controls: Controls) -> None:
    """Raise InputError if the plan cannot be run in a batch, or on a cluster, as the controls ask."""
    if controls.batch:
        _check_batch(plan)
    if controls.scheduler:
        require_extra("cluster", "--scheduler", "distributed")
        # Only models that compute in this process use threads, and only they can move to a cluster.
        if all(get_provider(model.spec.name).threads == "none" for model in plan.design.responders):
            raise InputError("--scheduler is for hf/ and py/ models.")


def _check_batch(plan: Plan) -> None:
    """Raise InputError unless --batch can be used: every remote model has a batch API, and no cell stops early."""
    remote_models = [model for model in plan.design.responders if get_provider(model.spec.name).vendor]
    if not remote_models:
        raise InputError("--batch is for models that a vendor's API serves.")
    for model in remote_models:
        provider = get_provider(model.spec.name)
        if not provider.has_batches:
            raise InputError(f"{model.label}: --batch works with openai/, azure/, anthropic/ and google/ only.")
        if model.spec.answer_format in ("score", "decision"):
            raise InputError(f"{model.label}: --answer-format {model.spec.answer_format} cannot go in a batch.")
        if model.spec.extra_body and not provider.batches_extra_body:
            raise InputError(f"{model.label}: its SDK leaves extra body fields out of a batch. Drop them, or --batch.")
    if plan.rules.stops_early:
        raise InputError("A gate stops as soon as it can, which a batch cannot. Leave out --batch.")


class Runner:
    """Makes the calls of one plan."""

    def __init__(self, plan: Plan, journal: Journal, controls: Controls, progress: Progress) -> None:
        self._plan = plan
        self._journal = journal
        self._controls = controls
        self._progress = progress
        self._stop = StopSignal()
        self._budget = Budget(controls.max_calls, controls.max_cost, progress, self._stop)
        self._solver = TrialSolver(plan, journal, self._send)
        self._responders = {each.fingerprint: each for each in (*plan.design.rewriters, *plan.design.models)}
        self._live: dict[str, LiveCalls] = {}
        self._batchers: dict[str, Batcher] = {}
        self._in_flight: dict[str, asyncio.Event] = {}
        self._turn = asyncio.Lock()
        self._one_local_model = asyncio.Lock()
        self._cut_off_watches = {model.label: CutOffWatch(model, journal) for model in plan.design.models}
        self._cut_off_reason: str | None = None

    def run(self, keys: dict[str, str | None], *, with_follow_ups: bool = True) -> str | None:
        """Make the calls. Return why the run stopped early, or None if it did not.

        `keys` has the API key of each remote model, by its fingerprint. The errors of a model that never answered are
        set aside, so that the next command sends those calls again. It raises CutOff if a new model's first replies
        all end before an answer.
        """
        run_to_end(partial(self._run, keys, with_follow_ups), self._stop)
        with suppress(Stopped):
            self._journal.commit()
            for live in self._live.values():
                if unanswered := live.unanswered():
                    reason, calls = unanswered
                    self._stop.set(reason)
                    retried = resting_on(calls, self._plan.materials, self._journal)
                    self._journal.set_aside(retried.calls, retried.variants, self._plan.design.cells)
        if self._cut_off_reason:
            raise CutOff(self._cut_off_reason)
        return self._stop.reason

    async def _run(self, keys: dict[str, str | None], with_follow_ups: bool, here: Workers) -> None:
        """Connect the models, and then make the perturbed texts, the trials and the analyses' later calls, in order.

        Batch jobs of an earlier command are collected first. A fatal error becomes the reason for stopping.

        `here` runs jobs on the caller's thread.
        """
        design = self._plan.design
        async with AsyncExitStack() as stack:
            try:
                await self._connect(keys, here, stack)
                for batcher in self._batchers.values():
                    batcher.gives_up_lost_jobs = self._controls.retry_errors
                    await batcher.collect()
                writers = max(
                    (self._live[each.fingerprint].concurrency_limit.most for each in design.rewriters), default=1
                )
                await self._until_done(lambda: [WorkQueue(self._rewrites(), writers)])
                await self._until_done(self._trials_by_model)
                if with_follow_ups:
                    await self._until_done(lambda: [WorkQueue(self._follow_ups(), writers)])
            except (FatalError, Stopped) as fault:
                self._stop.set(str(fault))
            except GaveUp:
                self._stop.set("The provider's batch service is not answering.")
            except Unsent:
                pass

    async def _connect(self, keys: dict[str, str | None], here: Workers, stack: AsyncExitStack) -> None:
        """Open every model, with its live calls and, where it has one, its batch API. `stack` closes them."""
        client = None
        if self._controls.scheduler:
            client = await stack.enter_async_context(await cluster.join(self._controls.scheduler))
        for fingerprint, responder in self._responders.items():
            provider = get_provider(responder.spec.name)
            concurrency = responder.spec.concurrency or provider.concurrency
            if client and provider.threads != "none":
                model: Model = cluster.ClusterModel(responder, client)
                concurrency = responder.spec.concurrency or 2 * max(1, sum((await client.nthreads()).values()))
            else:
                executor = make_executor(responder, concurrency, callers_thread=here)
                if executor is not here:
                    stack.enter_context(executor)
                function = self._controls.functions.get(responder.spec.name)
                model = provider.connect(responder, Access(executor, keys.get(fingerprint), function))
            stack.push_async_callback(model.close)
            shared = (self._journal, self._budget, self._progress, self._stop)
            live = self._live[fingerprint] = LiveCalls(responder, model, keys.get(fingerprint), concurrency, *shared)
            if isinstance(model, BatchModel):
                self._batchers[fingerprint] = Batcher(live, model, *shared)

    async def _send(self, responder: ResolvedModel, call: str, request: Request) -> Reply:
        """Send a request that has no stored reply yet, live or in a batch, and return the reply. `call` is its key."""
        batcher = self._batchers.get(responder.fingerprint) if self._controls.batch else None
        while other := self._in_flight.get(call):  # several cells can want one call, which is paid for once
            await other.wait()
            if stored := self._journal.reply(call):
                return stored
        self._in_flight[call] = asyncio.Event()
        self._progress.sent.add(call)
        try:
            return await (batcher or self._live[responder.fingerprint]).call(call, request)
        finally:
            self._in_flight.pop(call).set()

    async def _until_done(self, queues: Callable[[], Sequence[WorkQueue]]) -> None:
        """Work through the queues again and again, until nothing waits for a batch or for a server to come back."""
        while not self._stop.reason:
            await all_ended(map(self._run_workers, queues()))
            waiting = [batcher for batcher in self._batchers.values() if batcher.waiting]
            recovered = [live for live in self._live.values() if live.has_recovered]
            for live in recovered:
                live.has_recovered = False
            if not waiting and not recovered:
                return
            # Under a cap on cost, each model's job must be paid for before the next is sized.
            if self._controls.max_cost is None:
                await all_ended(batcher.flush() for batcher in waiting)
            else:
                for batcher in waiting:
                    await batcher.flush()

    async def _run_workers(self, queue: WorkQueue) -> None:
        """Let a queue's workers work through it.

        A local model waits until the one before it is done. Only one can compute at a time, and few fit in memory
        together. If they took turns call by call, each call could have to load its weights again.
        """
        async with self._one_local_model if queue.loads_weights else nullcontext():
            await all_ended(self._work_through(queue.work) for _ in range(queue.workers))

    async def _work_through(self, queue: Iterator[Work]) -> None:
        """Take work from a queue, which other workers share, until it is empty or the run stops."""
        for work in queue:
            try:
                await work()
            except (Unsent, GaveUp):
                pass
            except Stopped as fault:
                self._stop.set(str(fault))
            if self._stop.reason:
                return
            await self._wait_for_turn()

    async def _wait_for_turn(self) -> None:
        """Let the event loop run before this worker goes on, and let the workers go on one at a time.

        A model that never waits must still let the others, and Ctrl-C, in. And if all the workers whose replies came
        together went on at once, no request would leave until every prompt was built. Their next replies would then
        come together too, and the same wait would be repeated in every round.
        """
        async with self._turn:
            await asyncio.sleep(0)

    def _rewrites(self) -> Iterator[Work]:
        """Return one job for each perturbed text that is not stored yet. The job makes the text and stores it."""

        async def make(wanted: Rewrite) -> None:
            """Make one variant, and store it."""
            self._journal.save_variant(wanted.key, await self._solver.make_variant(wanted))

        rewrites = rewrites_of(self._plan.materials)
        return (partial(make, rewrite) for rewrite in rewrites if not self._journal.variant(rewrite.key))

    def _follow_ups(self) -> Iterator[Work]:
        """Return one job for each call that an analysis needs after the trials, such as a judge's grading."""
        calls = self._plan.rules.follow_up_calls(self._journal)
        return (partial(self._send, call.model, call.key, call.request) for call in calls)

    def _trials_by_model(self) -> list[WorkQueue]:
        """Return each model's queue of trials, and count the finished trials."""
        design = self._plan.design
        finality = {cell.id: self._journal.finality(cell) for cell in design.cells}
        self._progress.total = sum(cell.trials for cell in design.cells)
        self._progress.done = sum(sum(stored.values()) for stored in finality.values())
        self._progress.reused = self._progress.done - self._progress.made
        queues = []
        for model in design.models:
            cells = [cell for cell in design.cells if cell.model == model.label]
            workers = self._live[model.fingerprint].concurrency_limit.most
            loads_weights = get_provider(model.spec.name).loads_checkpoints
            queues.append(WorkQueue(self._trials(cells, finality), workers, loads_weights))
        return queues

    def _trials(self, cells: Sequence[Cell], finality: dict[str, dict[int, bool]]) -> Iterator[Work]:
        """Yield the work of each unfinished trial: trial 0 of every cell, then trial 1, and so on.

        So a run that stops early is still balanced. `finality` says of each cell's stored trials whether they are done.
        """
        # A cell that can stop early has a gate, which passes its results to the stop rule in planned order.
        gates = {}
        for cell in cells:
            if stop_rule := self._plan.rules.stop_rule(self._plan.design, cell):
                gates[cell.id] = InOrder(stop_rule)
        failed_before = []
        for number, cell in itertools.product(range(max((cell.trials for cell in cells), default=0)), cells):
            gate = gates.get(cell.id)
            is_final = finality[cell.id].get(number)
            if number >= cell.trials or (gate and gate.is_over):
                continue
            if is_final:
                if gate:
                    gate.deliver(number, self._journal.record(cell, number))
            elif is_final is None or gate:
                yield partial(self._trial, cell, number, gate)
            else:
                # What failed before goes last, so that a few bad prompts cannot pass for a dead server.
                failed_before.append(partial(self._trial, cell, number, gate))
        yield from failed_before

    async def _trial(self, cell: Cell, number: int, gate: InOrder | None) -> None:
        """Run one trial and store its result, which is `failed` if its retries ran out.

        `gate` is given where the cell can stop early. It holds the trial back until its turn, and receives the
        result.
        """
        if gate and not await gate.admits(number):
            return
        record = None
        task = self._plan.materials.planned(cell, number)
        try:
            wanted = rewrite_for(self._plan.materials, cell, number)
            variant = self._journal.variant(wanted.key) if wanted else None
            if wanted and variant is None:  # The call that was to perturb its text did not succeed.
                raise GaveUp
            record = await self._solver.solve(cell, task, variant)
            self._journal.save_record(cell, record)
            self._progress.done += 1
            if record.outcome and (reason := self._cut_off_watches[cell.model].find_reason_to_stop(record.outcome)):
                self._cut_off_reason = reason
                self._stop.set(reason)
            calls = [step.call for step in record.outcome.steps] if record.outcome else []
            # A trial counts as reused if this command sent none of its calls.
            if calls and self._progress.sent.isdisjoint(calls):
                self._progress.reused += 1
            else:
                self._progress.made += 1
        except GaveUp:
            record = Record(task.trial, TrialResult("failed"))
            self._journal.save_record(cell, record)
        finally:
            if gate:
                gate.deliver(number, record)
