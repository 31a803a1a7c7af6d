"""Too many options, or too long a prompt?"""

from collections.abc import Mapping, Sequence
from typing import Literal

import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from mcq_robust.core.types import Estimate
from mcq_robust.diagnostics.cells import FAMILY_LEVEL
from mcq_robust.diagnostics.observed import CellKey, Observed, change_in_pull, mean_change, paired, pooled
from mcq_robust.stats.intervals import mean_p_value
from mcq_robust.stats.multiple import holm

Conclusion = Literal["length", "option count", "both", "neither", "not enough data"]
Effect = Literal["hurts", "none", "unclear"]


class Arm(Struct, frozen=True):
    filler: str
    side: str
    length: int
    unit: str
    accuracy_change: Estimate
    pull_change: Estimate


class FillerEffect(Struct, frozen=True):
    filler: str
    accuracy_change: Estimate
    against_others: Estimate
    holm_p: float
    stands_out: bool


class PaddingFinding(Struct, frozen=True):
    """Every change is in accuracy, paired, and negative when it hurts."""

    key: CellKey
    arms: list[Arm]
    fillers: list[FillerEffect]
    pooled: Estimate
    """Over the arms whose filler does not stand out."""
    front_minus_back: Estimate
    small_n: int | None
    length_part: Estimate
    length_is_pooled: bool
    count_part: Estimate
    length_effect: Effect
    count_effect: Effect
    conclusion: Conclusion
    margin: float


def diagnose_padding(cells: Sequence[Observed], margin: float) -> list[PaddingFinding]:
    by_key = {cell.key: cell for cell in cells}
    findings = []
    padded = [cell for cell in cells if cell.key.condition.filler]
    for bare in cells:
        arms = [cell for cell in padded if cell.key.unpadded == bare.key and not cell.key.condition.like_n]
        n = bare.key.condition.n
        matched = [cell for cell in padded if cell.key.condition.like_n == n and cell.key.unpadded.but(n=n) == bare.key]
        matched = [cell for cell in matched if cell.key.unpadded in by_key]
        if arms or matched:
            findings.append(_diagnose(bare, arms, matched, by_key, margin))
    return findings


def _diagnose(
    bare: Observed,
    arms: Sequence[Observed],
    matched: Sequence[Observed],
    by_key: Mapping[CellKey, Observed],
    margin: float,
) -> PaddingFinding:
    changes = {arm.key: paired(bare, arm) for arm in arms}
    fillers = _filler_effects(changes, margin)
    odd = {effect.filler for effect in fillers if effect.stands_out}
    ordinary = [change for key, change in changes.items() if key.condition.filler not in odd]
    length_part = count_part = Estimate.missing("there is no small N padded to this length")
    length: Effect = "unclear"
    small_n = min((cell.key.condition.n for cell in matched), default=None)
    is_pooled = False
    if matched := [cell for cell in matched if cell.key.condition.n == small_n]:
        small = by_key[matched[0].key.unpadded]
        fair = [cell for cell in matched if cell.key.condition.filler not in odd]
        lengthened = [paired(small, cell) for cell in fair]
        if fair:
            length_part = mean_change(pooled(lengthened))
            count_part = mean_change(pooled([paired(cell, bare) for cell in fair]))
            length = _effect(length_part, margin)
        # One arm seldom shows that there is no effect, and all of them together can: if they have accuracy to lose.
        together = mean_change(pooled([*ordinary, *lengthened]))
        if length == "unclear" and together.is_within(margin) and bare.replied.right.mean() >= 3 * margin:
            length, length_part, is_pooled = "none", together, True
            # Without a fair arm, the small N had the one filler that hurts, and the whole drop is the option count's.
            count_part = count_part if fair else mean_change(paired(small, bare))
    count = _effect(count_part, margin)
    backs = {key: by_key.get(key.but(side="back")) for key in changes if key.condition.side == "front"}
    return PaddingFinding(
        key=bare.key,
        arms=[_arm(bare, arm, changes[arm.key]) for arm in arms],
        fillers=fillers,
        pooled=mean_change(pooled(ordinary)),
        front_minus_back=mean_change(pooled([paired(back, by_key[front]) for front, back in backs.items() if back])),
        small_n=small_n,
        length_part=length_part,
        length_is_pooled=is_pooled,
        count_part=count_part,
        length_effect=length,
        count_effect=count,
        conclusion=_conclusion(length, count),
        margin=margin,
    )


def _arm(bare: Observed, arm: Observed, change: pd.DataFrame) -> Arm:
    shown = arm.key.condition
    return Arm(
        shown.filler or "",
        shown.side or "",
        shown.length or 0,
        shown.unit or "",
        mean_change(change),
        change_in_pull(bare, arm),
    )


def _filler_effects(changes: Mapping[CellKey, pd.DataFrame], margin: float) -> list[FillerEffect]:
    """A filler stands out when it differs from no padding and, the same way and by the margin, from the others."""
    effects = []
    for filler in dict.fromkeys(key.condition.filler or "" for key in changes):
        own = pooled([change for key, change in changes.items() if key.condition.filler == filler])
        others = pooled([change for key, change in changes.items() if key.condition.filler != filler])
        both = (
            own.merge(others, on=["trial", "item"], suffixes=("", "_others")) if len(others) and len(own) else own[:0]
        )
        contrast = both.assign(change=both.change - both.get("change_others", 0))
        is_aligned = len(contrast) and own.change.mean() * contrast.change.mean() > 0
        p_value = max(mean_p_value(rows.change, rows.item) for rows in (own, contrast)) if is_aligned else 1.0
        effects.append(FillerEffect(filler, mean_change(own), mean_change(contrast), p_value, False))
    adjusted = holm([effect.holm_p for effect in effects])
    return [
        replace(effect, holm_p=p, stands_out=p <= FAMILY_LEVEL and abs(effect.against_others.value or 0) >= margin)
        for effect, p in zip(effects, adjusted, strict=True)
    ]


def _effect(change: Estimate, margin: float) -> Effect:
    return "none" if change.is_above(-margin) else "hurts" if change.is_below(0) else "unclear"


def _conclusion(length: Effect, count: Effect) -> Conclusion:
    if length == "hurts":
        return "both" if count == "hurts" else "length"
    if count == "hurts":
        return "option count"
    return "neither" if length == count == "none" else "not enough data"
