"""What a plan would still cost, found by running its solvers against a stand-in that only counts."""

import math
from collections import Counter
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from msgspec.structs import replace

from mcq_robust.config.design import Cell, ResolvedModel
from mcq_robust.core.calls import Reply, Request
from mcq_robust.core.types import Variant
from mcq_robust.language.tokens import token_counter
from mcq_robust.models.prices import compute_call_cost
from mcq_robust.models.registry import get_provider
from mcq_robust.models.scoring.scores import make_scored_reply
from mcq_robust.runs.execution.budget import output_limit
from mcq_robust.runs.execution.retrying import Retried, to_retry
from mcq_robust.runs.execution.solving import TrialSolver
from mcq_robust.runs.execution.stages import has_finished_all_stages
from mcq_robust.runs.execution.threads import run_without_calls
from mcq_robust.runs.planning.plan import Plan
from mcq_robust.runs.store.journal import Journal
from mcq_robust.runs.store.rewrites import rewrite_for
from mcq_robust.solvers.registry import solver_named

ASSUMED_OUTPUT = 1000
"""Tokens a call, until the model has replied: a short answer after some thinking."""
_SAMPLED_TRIALS = 60
_LONGEST_SEARCH_SAMPLE = 32
_COUNTED_WHOLE = 40_000


@dataclass
class Bill:
    """The calls and tokens that one model still needs."""

    responder: ResolvedModel
    batched: bool
    output_per_call: float
    calls: float = 0.0
    input_tokens: float = 0.0
    tokens_per_byte: float | None = None
    """By the model's own counts, once it has replied."""
    calls_by_size: Counter[int] = field(default_factory=Counter)
    exact_scoring: Literal["no", "perhaps", "yes"] = "no"
    """Whether a scored call takes many requests. It is "perhaps" until the server has shown how it scores."""
    scored_calls: float = 0.0
    """Those of `calls` that are billed as exact scoring."""
    scoring_requests: float = 0.0
    """The requests of those calls. Each sends the whole prompt, and gets one token."""

    @property
    def requests(self) -> float:
        """The number of requests, which is more than that of the calls under exact scoring."""
        return self.calls - self.scored_calls + self.scoring_requests

    def cost(self, output_per_call: float) -> float | None:
        """Return the cost in dollars if each reply has this many tokens, or None if the price is unknown.

        With a price list it is added up call by call, because a list's rates can rise with a prompt's length.
        """
        price = self.responder.price
        if price is None:
            return None
        output_tokens = (self.calls - self.scored_calls) * output_per_call + self.scoring_requests
        if not self.responder.price_list or not self.calls_by_size:
            return price.of(self.input_tokens, output_tokens, batched=self.batched)
        usage = Reply(output_tokens=round(output_tokens / (self.requests or 1)), batched=self.batched)
        costs = [
            compute_call_cost(self.responder, replace(usage, input_tokens=size)) or 0 for size in self.calls_by_size
        ]
        return self.requests * fmean(costs, list(self.calls_by_size.values()))

    @property
    def expected(self) -> float | None:
        """The cost in dollars with replies of the expected length, or None if the price is unknown."""
        return self.cost(self.output_per_call)

    @property
    def output_limit(self) -> int:
        """The most tokens that a reply of this model can have."""
        return output_limit(self.responder)


@dataclass(frozen=True)
class GrownPrompt:
    """The first trial at the largest N, which shows the faults of growth that a short list hides."""

    n: int
    prompt: str
    right: int
    """The place of the right option in the list, from 1. It is 0 if the trial leaves that option out."""


@dataclass(frozen=True)
class Forecast:
    """What a plan would still cost, model by model, with one of its prompts."""

    bills: list[Bill]
    unit: str
    sample_prompt: str
    qualifier: Literal["", "at most", "about"]
    """How sure the number of calls is."""
    grown_prompt: GrownPrompt | None = None
    """It is None if no cell has more options than the first."""
    is_worst_case: bool = False
    """Whether the run chooses its own N, and the bills are for the longest lists that it could choose."""


def forecast(plan: Plan, journal: Journal, *, batched: bool, with_errors: bool) -> Forecast:
    """Estimate the calls and tokens that each model still needs to finish the plan, without calling any.

    Replies that are stored in `journal` are not counted. `with_errors` counts the calls that ended in a final error as
    unpaid. The forecast also has one prompt as a sample.
    """
    retried = to_retry(plan.materials, journal) if with_errors else Retried()
    worst_case = plan.rules.worst_case(plan.materials, journal)
    counter = _Counter(plan.cut_to(worst_case) if worst_case else plan, journal, batched, retried)
    if counter.has_errors_to_retry or not has_finished_all_stages(plan, journal):
        run_without_calls(counter.count)
    design = plan.design
    if plan.rules.most_calls:
        for bill in counter.bills.values():
            share = min(1.0, plan.rules.most_calls / max(bill.calls, 1))
            bill.calls *= share
            bill.input_tokens *= share
            bill.scored_calls *= share
            bill.scoring_requests *= share
    first = design.cells[0]
    sample = counter.sample
    if worst_case or not sample:  # The worst case has lists of up to 1,000 options, which the run may never show.
        sample = plan.materials.planned(first, 0).request(solver_named(first.solver).style).transcript
    return Forecast(
        list(counter.bills.values()),
        counter.tokens.unit,
        sample,
        _qualifier(plan, journal),
        _grown(plan),
        is_worst_case=bool(worst_case),
    )


def _expect_exact_scoring(responder: ResolvedModel, journal: Journal) -> Literal["no", "perhaps", "yes"]:
    """Return whether a model's scored calls take many requests, by its settings and by any reply that is stored."""
    if not get_provider(responder.spec.name).may_score_in_requests(responder):
        return "no"
    reply = journal.any_scored_reply(responder.fingerprint)
    if reply is None:
        return "perhaps"
    if reply.score_check:
        return "yes" if reply.requests else "no"
    # An earlier release did not count the requests, but only the top 20 tokens leave options without a score.
    return "no" if any(map(math.isnan, reply.scores)) else "perhaps"


def _grown(plan: Plan) -> GrownPrompt | None:
    """Return the first trial of the first cell with the largest N, unless the run's first cell is that one.

    A search has no largest N that it is sure to reach, so it shows a list that is short enough to read.
    """
    cells = [cell for cell in plan.design.cells if not cell.is_searched or cell.condition.n <= _LONGEST_SEARCH_SAMPLE]
    cell = max(cells, key=lambda cell: cell.condition.n, default=plan.design.cells[0])
    if cell is plan.design.cells[0]:
        return None
    prepared = plan.materials.planned(cell, 0)
    prompt = prepared.request(solver_named(cell.solver).style).transcript
    return GrownPrompt(cell.condition.n, prompt, prepared.trial.gold)


def _qualifier(plan: Plan, journal: Journal) -> Literal["", "at most", "about"]:
    """Return the words to put before the estimated number of calls: "about", "at most", or none if it is exact."""
    solvers = plan.solvers.values()
    if any(solver.shares_calls_with and not solver.needs_scores for solver in solvers):
        return "about"  # Whether it needs a final call depends on how its earlier calls agree.
    may_end_early = plan.rules.stops_early or plan.rules.stages(plan.materials, journal) is not None
    may_skip_calls = any(solver.takes_turns or solver.needs_scores for solver in solvers)
    if may_end_early or may_skip_calls or plan.design.rewriters or any(cell.rematch for cell in plan.design.cells):
        return "at most"
    return ""


class _Counter:
    """Runs a sample of each cell's unfinished trials against a stand-in for the models, and counts their calls."""

    def __init__(self, plan: Plan, journal: Journal, batched: bool, retried: Retried) -> None:
        self._plan = plan
        self._journal = journal
        self._retried = retried
        self.has_errors_to_retry = bool(retried.calls)
        self._solver = TrialSolver(plan, journal, self._send, retried.calls)
        self.tokens = token_counter(plan.design.token_unit)
        self.sample = ""
        self._sample_turns = 0
        self._weight = 1.0
        self._submitted: set[str] = set()
        self._counts: dict[int, int] = {}
        self._variants: dict[str, Variant] = {}
        self.bills: dict[str, Bill] = {}
        for responder in plan.design.responders:
            assumed = min(ASSUMED_OUTPUT, responder.spec.max_tokens or ASSUMED_OUTPUT)
            output, per_byte = journal.usual_usage(responder.fingerprint)
            bill = Bill(responder, batched and bool(responder.endpoint), output or assumed, tokens_per_byte=per_byte)
            bill.exact_scoring = _expect_exact_scoring(responder, journal)
            self.bills.setdefault(responder.fingerprint, bill)
            self._submitted.update(
                call for job in journal.jobs(responder.fingerprint, is_open=True) for call in job.calls
            )

    async def _send(self, responder: ResolvedModel, call: str, request: Request) -> Reply:
        """Add a call to its model's bill in place of sending it, and return a made-up reply so that the solver goes on.

        The reply chooses the first option. The prompt with the most messages is kept as the sample to show.
        """
        if call not in self._submitted:
            self._submitted.add(call)
            self._bill_call(self.bills[responder.fingerprint], request)
        if responder.role == "model" and len(request.messages) > self._sample_turns:
            self.sample = request.transcript
            self._sample_turns = len(request.messages)
        if request.offered:
            return request.choosing(1)
        if request.label_only and get_provider(responder.spec.name).gives_scores(responder.spec):
            return make_scored_reply(request, [0.0] * len(request.answers))  # a tie, so that no solver stops early
        answer = request.answer_at(1) if request.options else "1"
        return Reply(request.form.filled(is_final=False, answer=answer, thought="I work it out."))

    def _bill_call(self, bill: Bill, request: Request) -> None:
        """Add a call to a bill, once for each trial that the sampled trial stands for."""
        weight = 1.0 if request.step == "prior" else self._weight  # A cell's prior is estimated only once.
        text = request.whole
        if bill.tokens_per_byte:
            tokens = round(bill.tokens_per_byte * len(text.encode()))
        else:
            if hash(text) not in self._counts:  # Every model is sent the same prompts.
                self._counts[hash(text)] = self._count(text)
            tokens = self._counts[hash(text)]
        bill.calls += weight
        if request.label_only and bill.exact_scoring != "no":
            requests = self._count_scoring_requests(request)
            bill.scored_calls += weight
            weight *= requests
            bill.scoring_requests += weight
        bill.input_tokens += weight * tokens
        # Sizes are grouped to three significant digits, and counted in hundredths of a call to stay whole numbers.
        bill.calls_by_size[int(float(f"{tokens:.3g}"))] += round(100 * weight)

    def _count_scoring_requests(self, request: Request) -> int:
        """Estimate the requests of an exactly scored call: one for each different start of an answer.

        A label is taken to have a token for each character, as the numbers of most open models have.
        """
        if request.answer_by == "text":
            return 1 + sum(map(self.tokens.count, request.answers))
        return len({answer[:length] for answer in request.answers for length in range(len(answer) + 1)})

    def _count(self, text: str) -> int:
        """Return the number of tokens in a prompt. For a very long one, estimate it from 20 evenly spaced pieces."""
        if len(text) <= _COUNTED_WHOLE:
            return self.tokens.count(text)
        sample = "".join(text[at : at + _COUNTED_WHOLE // 20] for at in range(0, len(text), len(text) // 20))
        return round(self.tokens.count(sample) * len(text) / len(sample))

    async def count(self) -> None:
        """Add the calls of all unfinished trials to the bills, by running a sample of each cell's and scaling up."""
        materials = self._plan.materials
        for cell in self._plan.design.cells:
            if not self.has_errors_to_retry and self._plan.rules.has_stopped_early(
                self._plan.design, cell, self._journal
            ):
                continue
            done = {number for number, is_final in self._journal.finality(cell).items() if is_final}
            done -= self._to_redo(cell) if self._retried.calls else set()
            left = {number: await self._variant(cell, number) for number in range(cell.trials) if number not in done}
            asked = [number for number, variant in left.items() if not variant or variant.status == "ready"]
            # Trials near the start may be part paid for, so the sample is spread over them all.
            # Prompts with very long padding are slow to count, so only about three of them are sampled.
            wanted = _SAMPLED_TRIALS if (cell.condition.length or 0) < _COUNTED_WHOLE / 4 else 3
            sample = asked[:: max(1, len(asked) // wanted)]
            for number in sample:
                self._weight = len(asked) / len(sample)
                await self._solver.solve(cell, materials.planned(cell, number), left[number])
            self._count_follow_ups(cell, len(asked))

    def _count_follow_ups(self, cell: Cell, trials: int) -> None:
        """Add to the bills the most calls that analyses can make after these trials, such as to grade the answers."""
        reply_tokens = self.bills[self._plan.design.responder(cell.model).fingerprint].output_per_call
        for expected in self._plan.rules.expected_follow_ups(self._plan.materials, cell, trials, reply_tokens):
            bill = self.bills[expected.model.fingerprint]
            bill.calls += expected.calls
            bill.input_tokens += expected.calls * expected.input_tokens_per_call

    def _to_redo(self, cell: Cell) -> set[int]:
        """Return the numbers of the cell's stored trials that rest on a call which is to be sent again."""
        numbers = set()
        for trial, outcome, _ in self._journal.records(cell):
            wanted = rewrite_for(self._plan.materials, cell, trial.number)
            has_error = outcome and any(step.call in self._retried.calls for step in outcome.steps)
            if has_error or (wanted and wanted.key in self._retried.variants):
                numbers.add(trial.number)
        return numbers

    async def _variant(self, cell: Cell, number: int) -> Variant | None:
        """Return a trial's perturbed text, if it has one, and count the calls that would make it."""
        if not (wanted := rewrite_for(self._plan.materials, cell, number)):
            return None
        if wanted.key not in self._variants:
            self._weight = 1.0
            stored = None if wanted.key in self._retried.variants else self._journal.variant(wanted.key)
            self._variants[wanted.key] = stored or await self._solver.make_variant(wanted)
        return self._variants[wanted.key]
