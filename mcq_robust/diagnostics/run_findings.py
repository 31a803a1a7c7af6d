"""Works out a run's findings. Which analyses apply follows from its cells, and not from the command that made it."""

import dataclasses
from collections.abc import Iterator

import numpy as np
import pandas as pd

from mcq_robust.composer.shapes import SHAPES
from mcq_robust.core.design import Design
from mcq_robust.core.errors import install_hint
from mcq_robust.core.experiment import Stability
from mcq_robust.core.hashing import digest
from mcq_robust.core.text import counted
from mcq_robust.core.types import REPLIED
from mcq_robust.diagnostics import breakdown, contrasts, gate, pairing, stability
from mcq_robust.diagnostics.answers import Judging, grade, score_pairs
from mcq_robust.diagnostics.asking import ways_of_asking
from mcq_robust.diagnostics.cells import CellFinding, diagnose_cells
from mcq_robust.diagnostics.cure import cures
from mcq_robust.diagnostics.distractors import stood_by
from mcq_robust.diagnostics.equivalence import Grader
from mcq_robust.diagnostics.findings import Findings, key_fields, key_text
from mcq_robust.diagnostics.gap.panel import diagnose_gap
from mcq_robust.diagnostics.observed import CellKey, Observed
from mcq_robust.diagnostics.padding import diagnose_padding
from mcq_robust.diagnostics.ranking import rankings
from mcq_robust.diagnostics.signature import hashed_names, signature
from mcq_robust.diagnostics.tools import tool_findings
from mcq_robust.diagnostics.usage import call_notes, usage_of, with_token_estimates
from mcq_robust.runs.builds import is_a_gate
from mcq_robust.runs.table import NO_CELL, SKIPPED, RunTable
from mcq_robust.solvers.registry import solver_named
from mcq_robust.stats.precision import half_width

FEW_TARGETS = 30
_MANY_ROWS = 200_000
_EXTRAS = ("level", "gold_label", "chosen_label", "rule", "answer", "gold_text", "chosen_text", "borrowed", "order")


def findings_of_run(table: RunTable, judging: Judging) -> Findings:
    design, experiment = table.design, table.design.experiment
    findings = Findings(design.command, _signature(design, judging), experiment.name, list(design.notes))
    findings.simulated = {model.label for model in design.models if model.simulated}
    with Grader() as grader:
        trials = graded_trials(table, grader, judging)
        cells = observed_cells(table, breakdown.described(table, trials))
        if experiment.gate:
            cells = [_gated(cell, trials[trials.cell == index], design, findings) for index, cell in enumerate(cells)]
        if experiment.gap and len(variants := pairing.gap_variants(table, trials)):
            findings.gap, findings.frames["variants"] = diagnose_gap(variants, experiment.gap, grader)
        findings.notes += grader_notes(grader)
    findings.cells = diagnose_cells(cells)
    decided = {result.key for result in findings.gates if result.decision != "undecided" or result.is_over}
    findings.work_left = sum(
        cell.planned - cell.trials - cell.skipped + cell.statuses["failed"]
        for cell in findings.cells
        if cell.key not in decided
    )
    if experiment.precision and not findings.work_left:
        findings.notes.append(_precision_note(findings.cells, experiment.precision))
    findings.stood_by = stood_by(cells)
    findings.padding = diagnose_padding(cells, experiment.margin, _reported_lengths(table, cells))
    findings.perturbations = contrasts.perturbation_effects(cells)
    findings.datasets = list(design.provenance)
    is_a_benchmark = not (experiment.gate or experiment.stability or experiment.gap or experiment.cure)
    findings.ranking = rankings(cells) if is_a_benchmark else []
    if (asked := breakdown.asked_for(table)) or is_a_benchmark:
        findings.segments = breakdown.segments(cells, asked)
    calls = with_token_estimates(table.calls)
    effort = _effort(calls, cells)
    if experiment.cure:  # a race's own contrasts are flattered by having been chosen
        findings.cure = cures(cells, effort, table)
    else:
        findings.asking = ways_of_asking(cells, findings.cells)
        findings.mitigations = contrasts.mitigations(cells, effort)
        findings.tools = tool_findings(cells, table.materials.datasets, effort, experiment.margin)
    findings.usage = [usage_of(responder, calls) for responder in design.responders]
    if experiment.stability:
        _add_stability(table, trials, experiment.stability, judging, findings)
    findings.frames["trials"] = exported_trials(cells)
    findings.notes += [*_notes(table), *(_unlike_published(table) if is_a_benchmark else ())]
    return findings


def graded_trials(table: RunTable, grader: Grader, judging: Judging) -> pd.DataFrame:
    """The trials with `right`: 1, 0, or NaN where there is no gold answer or the grader ran out of time."""
    trials = table.trials
    right = np.where(trials.gold > 0, trials.chosen == trials.gold, np.nan)
    for index, cell in enumerate(table.design.cells):
        if cell.condition.n:
            continue
        dataset, rows = table.materials.datasets[cell.dataset], trials[trials.cell == index]
        rows = rows[np.array([bool(dataset.items[number].answer) for number in rows.item_index], dtype=bool)]
        right[rows.index] = 0.0
        rows = rows[rows.status == "answered"]
        items = [dataset.items[number] for number in rows.item_index]
        if SHAPES[dataset.shape].reply == "text" and items:
            threshold = (table.design.experiment.stability or Stability()).semantic_threshold
            right[rows.index] = grade(list(rows.answer), [item.answer for item in items], judging.similarity, threshold)
        else:
            results = [
                grader.same(item.answer, answer, item.kind, item.lang)
                for item, answer in zip(items, rows.answer, strict=True)
            ]
            right[rows.index] = np.array(results, dtype=float)
    return trials.assign(right=right)


def observed_cells(table: RunTable, trials: pd.DataFrame) -> list[Observed]:
    cells = []
    for index, cell in enumerate(table.design.cells):
        rows, absent = trials[trials.cell == index], None
        if cell.condition.absent:
            is_absent = (rows.gold == 0) & ~rows.status.isin((SKIPPED, "failed"))
            rows, absent = rows[(rows.gold > 0) | (rows.status == SKIPPED)], rows[is_absent]
            absent = absent.assign(right=(absent.status == "refused").astype(float))
        cells.append(
            Observed(
                key=CellKey(cell.model, cell.dataset, cell.solver, cell.condition),
                trials=rows[rows.status != SKIPPED],
                planned=cell.trials - (0 if absent is None else len(absent)),
                absent=absent,
                simulated=table.design.responder(cell.model).simulated,
                calls=table.calls[table.calls.cell == index] if solver_named(cell.solver).reshuffles else None,
                skipped=int((rows.status == SKIPPED).sum()),
                draws=cell.draws,
            )
        )
    return cells


def _gated(cell: Observed, rows: pd.DataFrame, design: Design, findings: Findings) -> Observed:
    """Trials that were in flight at the stop stay in the journal, but out of the report:
    it must not depend on timing.
    """
    if not cell.key.condition.n or design.experiment.gate is None:
        return cell
    skipped = set(rows.trial[rows.status == SKIPPED])
    result, end = gate.replay(design, cell, skipped)
    findings.gates.append(result)
    name = key_text(cell.key, with_dataset=True)
    counts = counted(result.trials, "trial") + f", {result.unanswered} with no answer" * bool(result.unanswered)
    findings.checks.append(gate.Check(cell.key.model, name, result.decision, f"{result.reason} ({counts})"))
    if not result.is_over:
        return cell
    calls = None if cell.calls is None else cell.calls[cell.calls.trial < end]
    trials = cell.trials[cell.trials.trial < end]
    return dataclasses.replace(cell, trials=trials, calls=calls, planned=end, skipped=end - len(trials))


def _add_stability(
    table: RunTable, trials: pd.DataFrame, settings: Stability, judging: Judging, findings: Findings
) -> None:
    frames = []
    for model in table.design.models:
        originals, pairs, not_applied = pairing.query_pairs(table, trials, model.label)
        frames.append(scored := score_pairs(pairs, judging))
        finding = stability.diagnose_stability(model.label, originals, scored, not_applied, settings, judging)
        findings.stability.append(finding)
        findings.checks += finding.checks
    findings.frames["pairs"] = pd.concat(frames, ignore_index=True)
    if not judging.similarity.entails:
        findings.notes.append(
            f"Similarity by {judging.similarity.name} cannot see a change of meaning that keeps most words, such as "
            '"approved" to "denied" or a swapped name, so a pass says nothing of those. Use --similarity nli or judge.'
        )
    for each in findings.stability:
        if each.excused:
            findings.notes.append(
                f"{each.model} said of {counted(each.excused, 'query', 'queries')} that a part is missing. Those "
                "pairs count in no rate."
            )
        if each.metrics.accuracy_degradation.reason == stability.NONE_RIGHT:
            findings.notes.append(
                f"No plain answer of {each.model} is right by its gold, so lost accuracy is not measured."
            )


def _precision_note(cells: list[CellFinding], precision: float) -> str:
    wide = sum(half_width(cell.accuracy) > precision for cell in cells)
    lack = f" {counted(wide, 'cell')} ran out of trials or items first: raise --trials, or add targets." if wide else ""
    return f"Each cell stopped once its accuracy was known to ±{precision:g}, so they differ in their trials.{lack}"


def _reported_lengths(table: RunTable, cells: list[Observed]) -> dict[CellKey, float]:
    """The mean count of a prompt's tokens that each cell's model reported."""
    means = table.calls[table.calls.cell != NO_CELL].groupby("cell").tokens.mean().dropna()
    return {cells[index].key: float(means[index]) for index in means.index}


def _effort(calls: pd.DataFrame, cells: list[Observed]) -> dict[CellKey, tuple[float, float]]:
    effort = {}
    for index, cell in enumerate(cells):
        own = calls[calls.cell == index]
        if count := own.trial.nunique():
            effort[cell.key] = len(own) / count, float(own.tokens.sum() + own.output_tokens.sum()) / count
    return effort


def exported_trials(cells: list[Observed]) -> pd.DataFrame:
    """It is built a column at a time, since a large log's table takes much memory."""
    parts = [
        cell.trials if cell.absent is None else pd.concat([cell.trials, cell.absent]).sort_values("trial")
        for cell in cells
    ]
    rows = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    keys = pd.DataFrame([key_fields(cell.key) | {"simulated": cell.simulated} for cell in cells])
    keys = keys.astype(dict.fromkeys(("n", "length", "like_n"), "Int64"))
    cell_of = np.repeat(np.arange(len(cells)), list(map(len, parts)))
    if len(rows) > _MANY_ROWS:
        keys = keys.astype("category")
    fields = {"trial": rows.trial} | {name: pd.Series(keys[name].array.take(cell_of)) for name in keys.columns}
    extras = [name for name in _EXTRAS if name in rows]
    extras += ["rematch"] if "rematch" in rows and (rows.rematch != "").any() else []
    fields |= {name: rows[name] for name in ("item", "gold", "chosen", "status", "right", *extras)}
    fields["right"] = rows.right.where(rows.status.isin(REPLIED))
    for name in fields.keys() & {"gold", "chosen", "gold_label", "chosen_label"}:
        fields[name] = fields[name].where(fields[name] > 0).astype("Int64")
    fields |= {name: fields[name].astype("Int64") for name in fields.keys() & {"level", "right", "borrowed"}}
    for column in (name for name in rows.columns if name.startswith(breakdown.TAG)):
        name = column.removeprefix(breakdown.TAG)
        fields[f"item_{name}" if name in fields else name] = rows[column]
    return pd.DataFrame(fields, copy=False)


def grader_notes(grader: Grader) -> Iterator[str]:
    if grader.lacked_extra:
        yield (
            f"Formulas were compared as text, so equal ones may count as different. Equivalence {install_hint('math')}"
        )
    if grader.timeouts:
        yield f"{counted(grader.timeouts, 'comparison')} of formulas ran out of time. They count in no rate."


def _notes(table: RunTable) -> Iterator[str]:
    raced = [index for index, cell in enumerate(table.design.cells) if cell.condition.half == "race"]
    targets = table.trials[~table.trials.cell.isin(raced)].groupby("cell").item.nunique()
    if len(targets) > 1 and not is_a_gate(table.design.experiment) and (fewest := targets.min()) < FEW_TARGETS:
        yield (
            f"A cell has only {counted(fewest, 'target')}. Under {FEW_TARGETS}, a contrast's interval is not to be "
            "relied on."
        )
    if any(cell.condition.env == "hard" and not cell.ring for cell in table.design.cells):
        yield (
            "This run's `hard` cells showed the target's nearest neighbours, so picking the most central option scores "
            "well there with no skill. Do not publish them: run the command again, which builds `hard` on the ring."
        )
    datasets = table.materials.datasets
    if any(
        cell.ring and not cell.screening and SHAPES[datasets[cell.dataset].shape].has_own_options
        for cell in table.design.cells
    ):
        yield (
            "Under `hard`, a borrowed option is sometimes right too, which lowers accuracy. --judge MODEL screens them."
        )
    screens = table.calls[(table.calls.role == "judge") & (table.calls.item != "")].drop_duplicates("call")
    if unread := int((screens.status != "answered").sum()):
        yield (
            f"The judge gave no plain list for {unread:,} of {counted(len(screens), 'list')} of borrowed options, "
            "which went unscreened."
        )
    if failed := int((table.trials.variant_status == "failed").sum()):
        yield f"{counted(failed, 'variant')} went unasked: the generator gave no text, or the judge no plain yes or no."
    for responder in table.design.responders:
        yield from call_notes(responder, table.calls)


def _unlike_published(table: RunTable) -> Iterator[str]:
    for read in (read for read in table.design.provenance if SHAPES[read.shape].has_own_options):
        own = {index: cell for index, cell in enumerate(table.design.cells) if cell.dataset == read.name}
        n, items = min(cell.condition.n for cell in own.values()), table.materials.datasets[read.name].items
        asked = table.trials.item_index[table.trials.cell.isin([at for at in own if own[at].condition.n == n])]
        reasons = ["the options are shuffled"]
        if other := sum(1 + len(item.wrong) != n for item in items):
            reasons.append(f"options are added or removed for {counted(other, 'item')}")
        if asked.nunique() < len(items):
            reasons.append(f"{asked.nunique():,} of {len(items):,} items are sampled")
        if read.rows > read.items:
            reasons.append(f"{read.rows - read.items:,} of {read.rows:,} rows are left out")
        yield f"N={n} is not a published score of {read.name}: {', '.join(reasons)}, and the prompt may differ."


def _signature(design: Design, judging: Judging) -> str:
    experiment = design.experiment
    fillers = {cell.condition.filler: cell.padding for cell in design.cells if cell.padding}
    cells = design.cells
    return signature(
        data=hashed_names(design.datasets),
        prompt=digest(sorted({key for cell in cells for key in cell.prompts.values()}))[:8],
        settings=digest([model.fingerprint for model in design.responders])[:8],
        design=digest(
            sorted((cell.id, cell.trials) for cell in cells), experiment.gate, experiment.stability, experiment.gap
        )[:8],
        seed=experiment.seed,
        fillers=hashed_names(fillers) or None,
        tokens=design.token_unit,
        similarity=judging.similarity.signed if experiment.stability else None,
    )
