"""Finds each cell's padded arms and controls, and works out whether it has too many options or too long a prompt."""

from collections.abc import Mapping, Sequence

import pandas as pd

from mcq_robust.core.types import Estimate
from mcq_robust.diagnostics.padding import result_types
from mcq_robust.diagnostics.padding.changes import PaddedArm, estimate_change, pool_changes
from mcq_robust.diagnostics.padding.filler_effects import compare_fillers, harmful_fillers
from mcq_robust.diagnostics.padding.length_curve import breaking_length, breaks_by_length, length_curve
from mcq_robust.diagnostics.padding.length_or_count import conclude, split_drop
from mcq_robust.diagnostics.padding.wording import OPTION_COUNT_NOTE
from mcq_robust.results.cell_trials import CellKey, CellTrials, change_in_pull, mean_change, paired, pooled
from mcq_robust.results.findings import FindingKey, Findings
from mcq_robust.results.run import RunResults
from mcq_robust.runs.store.trial_rows import NO_CELL

PADDING = FindingKey[result_types.PaddingFinding]("padding")


def analyse_run(run: RunResults, findings: Findings) -> None:
    """Add what the padded cells of a run show, if it has any."""
    tokens = _mean_per_call(run, "tokens")
    sizes = _mean_per_call(run, "bytes")
    entries = diagnose_padding(run.cells, run.experiment.margin, tokens=tokens, sizes=sizes)
    findings.add(PADDING, entries)
    if any(entry.count_effect == "hurts" for entry in entries):
        findings.notes.append(OPTION_COUNT_NOTE)


def _mean_per_call(run: RunResults, column: str) -> dict[CellKey, float]:
    """Return each cell's mean of one column of the table of calls.

    A cell that has no value is left out, as happens when a model reports no tokens.
    """
    calls = run.table.calls
    means = calls[calls.cell != NO_CELL].groupby("cell")[column].mean().dropna()
    return {run.cells[index].key: float(means[index]) for index in means.index}


def diagnose_padding(
    cells: Sequence[CellTrials],
    margin: float,
    tokens: Mapping[CellKey, float] | None = None,
    sizes: Mapping[CellKey, float] | None = None,
) -> list[result_types.PaddingFinding]:
    """Work out whether prompt length or option count costs accuracy, for each cell that was also run with padding.

    `margin` is the smallest loss of accuracy that matters. `tokens` and `sizes` give the mean length of each cell's
    prompts: in tokens as the model reported them, and in bytes.
    """
    cells_by_key = {cell.key: cell for cell in cells}
    padded_cells = [cell for cell in cells if cell.key.condition.filler]
    findings = []
    for unpadded in cells:
        arms = []
        controls = []
        for padded in padded_cells:
            if _is_arm_of(padded.key, unpadded.key):
                added_tokens = _added_length(tokens, unpadded.key, padded.key)
                added_bytes = _added_length(sizes, unpadded.key, padded.key)
                arms.append(PaddedArm(padded, paired(unpadded, padded), added_tokens, added_bytes))
            if _is_control_for(padded.key, unpadded.key) and padded.key.unpadded in cells_by_key:
                controls.append(padded)
        if arms or controls:
            findings.append(_diagnose_cell(unpadded, arms, controls, cells_by_key, margin))
    return findings


def _is_arm_of(padded: CellKey, unpadded: CellKey) -> bool:
    """Return whether a cell is the unpadded one with padding of a fixed length, and so is not a control."""
    return padded.unpadded == unpadded and not padded.condition.like_n


def _is_control_for(padded: CellKey, unpadded: CellKey) -> bool:
    """Return whether a cell is the unpadded one with fewer options, padded back to the same length."""
    large_n = unpadded.condition.n
    return padded.condition.like_n == large_n and padded.unpadded.but(n=large_n) == unpadded


def _added_length(prompt_lengths: Mapping[CellKey, float] | None, unpadded: CellKey, padded: CellKey) -> float | None:
    """Return how much longer the padded prompts are on average, or None if either length is unknown."""
    if prompt_lengths and unpadded in prompt_lengths and padded in prompt_lengths:
        return prompt_lengths[padded] - prompt_lengths[unpadded]
    return None


def _diagnose_cell(
    unpadded: CellTrials,
    arms: Sequence[PaddedArm],
    controls: Sequence[CellTrials],
    cells_by_key: Mapping[CellKey, CellTrials],
    margin: float,
) -> result_types.PaddingFinding:
    """Measure how prompt length, option count and the padding's content each change one cell's accuracy.

    `arms` are the same list with extra padding. `controls` are shorter lists, padded to the same length as it.

    A filler that is harmful by its content is reported, but is left out of everything that is said about length.
    """
    filler_effects = compare_fillers(arms, margin)
    harmful = harmful_fillers(filler_effects)
    ordinary_arms = [arm for arm in arms if arm.filler not in harmful]
    most_draws = max((arm.cell.draws for arm in ordinary_arms), default=1)
    split = split_drop(unpadded, controls, cells_by_key, harmful, margin)
    curve = length_curve(unpadded, ordinary_arms, margin)
    longer_padding_hurts = breaks_by_length(curve, ordinary_arms, margin)
    return result_types.PaddingFinding(
        key=unpadded.key,
        arms=[_summarize_arm(unpadded, arm) for arm in arms],
        fillers=filler_effects,
        pooled=estimate_change(pool_changes(ordinary_arms), most_draws).estimate,
        front_minus_back=_front_minus_back(arms, cells_by_key),
        small_n=split.small_n,
        length_part=split.length_part,
        length_is_pooled=False,
        count_part=split.count_part,
        count_beyond_guessing=split.count_beyond_guessing,
        control_is_fair=split.control_is_fair,
        control_is_confounded=split.control_is_confounded,
        length_effect=split.effects.length,
        count_effect=split.effects.option_count,
        conclusion=conclude(split.effects, longer_padding_hurts=longer_padding_hurts),
        margin=margin,
        curve=curve,
        breaks_at=breaking_length(curve),
        control=split.control,
        trials_to_decide=split.trials_to_decide,
        same_items=split.same_items,
    )


def _summarize_arm(unpadded: CellTrials, arm: PaddedArm) -> result_types.Arm:
    """Return how one padding changes accuracy, and how strongly errors favour the start of the list (the pull)."""
    return result_types.Arm(
        filler=arm.filler,
        side=arm.side,
        length=arm.length,
        unit=arm.unit,
        accuracy_change=estimate_change(arm.changes, arm.cell.draws).estimate,
        pull_change=change_in_pull(unpadded, arm.cell),
        reported_length=arm.added_tokens,
    )


def _front_minus_back(arms: Sequence[PaddedArm], cells_by_key: Mapping[CellKey, CellTrials]) -> Estimate:
    """Return accuracy with the padding in front, less accuracy with the same padding at the back."""
    differences: list[pd.DataFrame] = []
    for arm in arms:
        back = cells_by_key.get(arm.cell.key.but(side="back"))
        if arm.side == "front" and back is not None:
            differences.append(paired(back, arm.cell))
    return mean_change(pooled(differences))
