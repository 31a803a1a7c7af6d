"""From a solver's name to the solver."""

import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from mcq_robust.composer.prompt import Task
from mcq_robust.core.errors import InputError, unknown
from mcq_robust.core.types import Ask, Outcome
from mcq_robust.solvers.direct import one_call
from mcq_robust.solvers.react import DEFAULT_STEPS, react
from mcq_robust.solvers.reshuffling import tournament, vote

NAMES = ("direct", "instruct", "cot", "react", "react:STEPS", "vote:K", "tournament:K")


@dataclass(frozen=True)
class Solver:
    solve: Callable[[Task, Ask], Awaitable[Outcome]]
    style: str
    """Which directive its prompts carry."""
    reshuffles: bool = False
    """Whether its final choice is blind to position by construction, so that only its calls can show a bias."""


@functools.cache
def solver_named(name: str) -> Solver:
    kind, colon, size = name.partition(":")
    if name in ("direct", "instruct", "cot"):
        return Solver(functools.partial(one_call, name), name)
    if kind not in ("vote", "tournament", "react"):
        raise unknown("solver", name, NAMES)
    if kind == "react" and not colon:
        size = str(DEFAULT_STEPS)
    if not (size.isascii() and size.isdecimal() and len(size) <= 4 and 2 <= int(size) <= 1000):
        raise InputError(f"--solver {name}: write it as {kind}:5, with a number from 2 to 1,000.")
    if kind == "react":
        return Solver(functools.partial(react, int(size)), "react")
    return Solver(functools.partial(vote if kind == "vote" else tournament, int(size)), "direct", reshuffles=True)
