"""Paired contrasts: a mitigation against the direct answer, a perturbed question against the plain one, two runs."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from mcq_robust.core.types import Estimate
from mcq_robust.diagnostics.observed import CellKey, Observed, change_in_pull, mean_change, paired
from mcq_robust.stats.intervals import mean_p_value


class Contrast(Struct, frozen=True):
    key: CellKey
    pairs: int
    accuracy_change: Estimate
    pull_change: Estimate
    p_value: float


class Mitigation(Struct, frozen=True):
    key: CellKey
    gain: Estimate
    p_value: float
    calls_per_trial: float
    tokens_per_trial: float
    direct_tokens_per_trial: float


def contrast(before: Observed, after: Observed) -> Contrast:
    pairs = paired(before, after)
    pull = change_in_pull(before, after) if after.key.condition.n else Estimate.missing("the question has no options")
    return Contrast(after.key, len(pairs), mean_change(pairs), pull, mean_p_value(pairs.change, pairs.item))


def perturbation_effects(cells: Sequence[Observed]) -> list[Contrast]:
    by_key = {cell.key: cell for cell in cells}
    perturbed = [cell for cell in cells if cell.key.condition.perturbation and cell.key.condition.n]
    plain = [by_key.get(cell.key.but(perturbation=None, generator=None)) for cell in perturbed]
    return [contrast(before, after) for before, after in zip(plain, perturbed, strict=True) if before]


def mitigations(cells: Sequence[Observed], effort: Mapping[CellKey, tuple[float, float]]) -> list[Mitigation]:
    """`effort` has each cell's calls and tokens a trial."""
    by_key = {cell.key: cell for cell in cells}
    found = []
    for cell in cells:
        direct = by_key.get(replace(cell.key, solver="direct"))
        if direct and direct is not cell and cell.key.condition.n and cell.key in effort and direct.key in effort:
            change = contrast(direct, cell)
            found.append(
                Mitigation(cell.key, change.accuracy_change, change.p_value, *effort[cell.key], effort[direct.key][1])
            )
    return found
