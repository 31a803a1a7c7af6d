"""Works out a run's findings, by handing its graded trials to every analysis."""

from mcq_robust.config.design import Design
from mcq_robust.core.doubt import Doubt
from mcq_robust.core.hashing import digest
from mcq_robust.core.text import counted
from mcq_robust.diagnostics import registry
from mcq_robust.results.cells import diagnose_cells
from mcq_robust.results.findings import Findings
from mcq_robust.results.notes import grader_notes, low_probability_notes, published_score_notes, run_notes
from mcq_robust.results.run import RunResults
from mcq_robust.results.same_models import AskedModel, add_same_models
from mcq_robust.results.signature import hashed_names, signature
from mcq_robust.results.trial_export import exported_trials
from mcq_robust.results.usage import total_usage


def findings_of_run(run: RunResults) -> Findings:
    """Run every analysis on a run's graded trials, and return their findings with the usage, notes and signature.

    Each analysis decides by the run's cells and settings whether it applies.
    """
    design = run.table.design
    findings = Findings(
        command=design.command,
        signature="",
        design=design,
        title=design.experiment.name,
        simulated={model.label for model in design.models if model.simulated},
        datasets=list(design.provenance),
        has_stopped_early=run.rules.stops_early,
    )
    # First, an analysis that stops early may drop the trials that came after its stopping point.
    for limit_trials in registry.parts("findings", "limit_trials"):
        limit_trials(run, findings)
    findings.cells = diagnose_cells(run.cells)
    findings.work_left = _count_trials_left(run, findings)
    add_same_models([AskedModel.of(run.table, model.label) for model in design.models], findings)

    for analyse_cells in registry.parts("findings", "analyse_cells"):
        analyse_cells(run.cells, findings)
    for analyse_run in registry.parts("findings", "analyse_run"):
        analyse_run(run, findings)

    findings.usage = [total_usage(model, run.calls) for model in design.responders]
    findings.signature = _signature(design, run.signature_parts)
    design_notes = [Doubt(note) if note in design.doubts else note for note in design.notes]
    findings.notes = [*design_notes, *grader_notes(run.grader), *findings.notes]
    findings.notes += run_notes(run.table, is_release_gate=run.rules.is_release_gate)
    findings.notes += low_probability_notes(findings.cells)
    if run.rules.is_benchmark:
        findings.notes += published_score_notes(run.table)
    if findings.work_left:
        findings.notes.insert(0, _unfinished_note(findings.work_left))
    # This table is large, so it comes after all else that needs much memory.
    findings.frames["trials"] = exported_trials(run.cells)
    return findings


def _count_trials_left(run: RunResults, findings: Findings) -> int:
    """Count the trials that were never run, or that met transient errors until the retries ran out."""
    left = 0
    for cell in findings.cells:
        if cell.key not in run.ended_early:
            left += cell.planned - cell.trials - cell.skipped + cell.statuses["failed"]
    return left


def _unfinished_note(trials_left: int) -> str:
    """Return the note that opens the report of an unfinished run."""
    verb = "is" if trials_left == 1 else "are"
    return Doubt(f"{counted(trials_left, 'trial')} of this run {verb} not done. The results cover only the others.")


def _signature(design: Design, added_parts: dict[str, str]) -> str:
    """Return the line that identifies a run by hashes of its data, prompts, model settings and conditions."""
    cells = design.cells
    fillers = {cell.condition.filler: cell.padding for cell in cells if cell.padding}
    settings_by_place = {}
    for declared in registry.settings().values():
        if declared.place_in_signature:
            settings_by_place[declared.place_in_signature] = declared.of(design.experiment)
    signed_settings = [settings_by_place[place] for place in sorted(settings_by_place)]
    return signature(
        data=hashed_names(design.datasets),
        prompt=digest(sorted({key for cell in cells for key in cell.prompts.values()}))[:8],
        settings=digest([model.fingerprint for model in design.responders])[:8],
        design=digest(sorted((cell.id, cell.trials) for cell in cells), *signed_settings)[:8],
        seed=design.experiment.seed,
        fillers=hashed_names(fillers) or None,
        tokens=design.token_unit,
        **added_parts,
    )
