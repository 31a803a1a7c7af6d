"""Live calls to one model: the one retry policy, and each reply stored as it arrives."""

import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec.structs import replace

from mcq_robust.core.calls import Reply, Request
from mcq_robust.core.design import Responder
from mcq_robust.core.errors import log
from mcq_robust.core.text import encodable, shortened
from mcq_robust.models import endpoints
from mcq_robust.models.base import Halt, Model, Retry
from mcq_robust.runs.budget import Budget
from mcq_robust.runs.journal import Journal, PromptSize
from mcq_robust.runs.limits import Pace, Slots
from mcq_robust.runs.state import GaveUp, Progress, StopSignal, Unsent

T = TypeVar("T")

FIRST_DELAY = 0.25
LONGEST_DELAY = 20.0
# A call that timed out may have been billed, so it gets one more try only.
ATTEMPTS = {"server": 6, "broken": 6, "connection": 5, "timeout": 2, "rate": 50}
LONGEST_WAIT = 120.0
"""A rate limit that lasts longer than this is a spent quota."""
CALLS_LOST_IN_A_ROW = 3


class LiveCalls:
    def __init__(
        self,
        responder: Responder,
        model: Model,
        key: str | None,
        concurrency: int,
        journal: Journal,
        budget: Budget,
        progress: Progress,
        stop: StopSignal,
    ) -> None:
        self.responder, self.model, self.slots = responder, model, Slots(concurrency)
        self._key, self._journal, self._budget, self._progress, self._stop = key, journal, budget, progress, stop
        # A key of a few letters is a dummy, and would match real words.
        self._secrets = [secret for secret in (key, *endpoints.known_keys()) if secret and len(secret) >= 8]
        self._pace = Pace(responder.spec.rpm, responder.spec.tpm)
        self._last_success = time.monotonic()
        self._lost_in_a_row = 0
        self._warned: set[str] = set()

    async def call(self, call: str, request: Request) -> Reply:
        size = PromptSize.of(request)
        return await self.with_retries(lambda: self._attempt(call, request, size))

    async def _attempt(self, call: str, request: Request, size: PromptSize) -> Reply:
        tokens = size.bytes // 4
        async with self.slots:
            await self._pace.wait(tokens, self._stop)
            async with self._budget.call(self.responder, tokens):
                sent_at = time.monotonic()
                try:
                    reply = await self.model.reply(request)
                except Retry as fault:
                    if fault.kind == "rate":
                        self.slots.lower(sent_at)
                        self._pace.pause(min(fault.wait or 0.0, LONGEST_WAIT))
                    raise
                self.slots.raise_()
                if reply.input_tokens:
                    self._pace.correct(reply.input_tokens + (reply.output_tokens or 0) - tokens)
                return self.store(call, reply, size)

    def store(self, call: str, reply: Reply, size: PromptSize) -> Reply:
        fields = {name: self._safe(getattr(reply, name)) for name in ("text", "detail", "reasoning", "served")}
        reply = replace(reply, call=call, **fields)
        self._journal.save_reply(self.responder.fingerprint, reply, size)
        self._budget.charge(self.responder, reply, size.bytes // 4)
        if reply.stop in ("error", "too_long"):
            self._warn_once(reply.stop, f"a call ended as {reply.stop}: {reply.detail}")
        return reply

    def _safe(self, text: str) -> str:
        """Servers repeat a bad key in their messages, and a user's function can quote any key in its error."""
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return encodable(text)

    def _warn_once(self, kind: str, message: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            log.warning(f"{self.responder.label}: {shortened(self._safe(message), 300)}")

    def halt(self, reason: str) -> Unsent:
        self._stop.set(f"{self.responder.label}: {shortened(self._safe(reason), 600)}")
        return Unsent()

    async def with_retries(self, attempt: Callable[[], Awaitable[T]]) -> T:
        faults: dict[str, int] = {}
        while True:
            self._stop.check()
            try:
                result = await attempt()
            except Halt as fault:
                is_unpaired = not self._key and str(fault).startswith("The key")
                hint = " No key was sent: name its variable with --api-key-env." if is_unpaired else ""
                raise self.halt(f"{fault}{hint}") from None
            except Retry as fault:
                faults[fault.kind] = faults.get(fault.kind, 0) + 1
                await self._stop.sleep(self._delay(fault, faults[fault.kind]))
                self._progress.retries += 1
            else:
                self._last_success, self._lost_in_a_row = time.monotonic(), 0
                return result

    def _delay(self, fault: Retry, count: int) -> float:
        """How long to wait before the next try; raises when there is to be none."""
        if (fault.wait or 0) > LONGEST_WAIT:
            raise self.halt(f"The server asks for a wait of {fault.wait:.0f} s ({fault}).")
        if fault.kind == "rate" and count > 2 and time.monotonic() - self._last_success > LONGEST_WAIT:
            raise self.halt(f"Nothing has passed the rate limit for {LONGEST_WAIT:.0f} s ({fault}).")
        if count >= ATTEMPTS[fault.kind]:
            self._lost_in_a_row += 1
            if fault.kind == "connection" or self._lost_in_a_row >= CALLS_LOST_IN_A_ROW:
                raise self.halt(f"The server is not answering: {fault}.")
            self._warn_once("failed", f"a call was given up for now: {fault}")
            raise GaveUp
        backoff = min(LONGEST_DELAY, FIRST_DELAY * 2.0 ** (count - 1))
        return (fault.wait or 0.0) + backoff * random.uniform(0.0 if fault.wait else 0.5, 1.0)
