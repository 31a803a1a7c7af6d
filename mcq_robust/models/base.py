"""What the runner expects of a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from mcq_robust.core.types import Reply, Request

DEFAULT_MAX_TOKENS = 16_000
"""Thinking counts against the limit, so it is generous."""


class Retry(Exception):
    """A passing fault: the same request may well succeed."""

    def __init__(
        self,
        message: str,
        kind: Literal["server", "broken", "connection", "timeout", "rate"] = "broken",
        wait: float | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.wait = wait
        self.may_be_billed = kind in ("broken", "timeout")


class Halt(Exception):
    """No request can succeed until the user acts: a bad key, an unknown model, a spent quota."""


class NotFound(Halt):
    """The server has no such model, path or job."""


class Model:
    async def reply(self, request: Request) -> Reply:
        """A fault that would only repeat is a reply that stopped with `error` or `too_long`. Others raise."""
        raise NotImplementedError

    async def close(self) -> None:
        """Frees connections and threads."""


@dataclass(frozen=True)
class Job:
    """A batch as the journal records it. `remote` is unknown until the provider has confirmed it."""

    token: str
    calls: dict[str, tuple[int, ...]]
    """For each call, the words and bytes of its prompt."""
    created: float
    remote: str | None = None


class BatchModel(Model):
    batch_bytes = 100_000_000
    """The most prompt text in one job, well under the provider's limit on a request's size."""

    async def submit(self, token: str, requests: Mapping[str, Request]) -> str:
        """Starts a job, and gives the provider's id for it."""
        raise NotImplementedError

    async def candidates(self, job: Job) -> list[str]:
        """The provider's jobs that could be this one, whose submission was never confirmed."""
        raise NotImplementedError

    async def collect(self, remote: str) -> dict[str, Reply | None] | None:
        """The job's results by call, with None for a passing fault; or None while it runs."""
        raise NotImplementedError


def answer_schema(request: Request, *, bounded: bool = True) -> dict[str, object]:
    bounds = {"minimum": 1, "maximum": len(request.labels)} if bounded else {}
    return {
        "type": "object",
        "properties": {"answer": {"type": "integer", **bounds}},
        "required": ["answer"],
        "additionalProperties": False,
    }
