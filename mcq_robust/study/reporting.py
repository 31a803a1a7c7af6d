"""From a journal to its findings and its report."""

from collections.abc import Callable
from pathlib import Path

from mcq_robust.core.errors import Stopped, log
from mcq_robust.core.text import counted
from mcq_robust.diagnostics import gate
from mcq_robust.diagnostics.findings import Findings
from mcq_robust.diagnostics.run_findings import findings_of_run
from mcq_robust.diagnostics.stability import Judging
from mcq_robust.language import replies
from mcq_robust.runs.forecast import Forecast
from mcq_robust.runs.journal import Journal
from mcq_robust.runs.state import Progress
from mcq_robust.runs.table import RunTable, load_table
from mcq_robust.study import experiment_file
from mcq_robust.study.judging import judging_of
from mcq_robust.study.running import Study


def findings_of(journal: Journal, judging: Judging | None = None) -> tuple[Findings, RunTable]:
    """`judging` is given by a command that has just run."""
    table = load_table(journal)
    findings = findings_of_run(table, judging_of(journal, judging))
    if findings.work_left:
        unfinished = (
            f"{counted(findings.work_left, 'trial')} of this run {'is' if findings.work_left == 1 else 'are'} not "
            "done. The figures are of the others."
        )
        findings.notes.insert(0, unfinished)
        if findings.stability:
            findings.checks.append(gate.Check("run", "finished", "undecided", unfinished.rstrip(".")))
    return findings, table


def write_run_report(journal: Journal, findings: Findings, table: RunTable) -> None:
    from mcq_robust.reports import browser, files, sections

    assert journal.folder
    files.write_file(journal.folder / experiment_file.FILE, experiment_file.toml_of(table.design.experiment))
    files.write_report(
        journal.folder, findings, sections.sections_of(findings), browser.browse(table, journal, findings)
    )


def rebuild(folder: Path) -> Findings:
    with Journal(folder) as journal:
        findings, table = findings_of(journal)
        write_run_report(journal, findings, table)
    return findings


def why_stopped(reason: str | None, findings: Findings) -> str | None:
    """None when no work is left, even if a limit was touched on the way."""
    if not findings.work_left:
        return None
    failed = sum(cell.statuses["failed"] for cell in findings.cells)
    return reason or (
        f"{counted(failed, 'trial')} met passing faults until the retries ran out."
        if failed
        else "Some trials are not done."
    )


def live_judging(study: Study) -> Judging:
    return Judging(study.similarity, study.is_refusal or replies.is_refusal)


def finish(study: Study, approve: Callable[[Forecast, bool], None], *, write: bool = True) -> tuple[Findings, RunTable]:
    """Runs a study for a Python caller."""
    with study.ready(approve) as (plan, journal, keys):
        reason = study.run(plan, journal, keys, progress := Progress())
        findings, table = findings_of(journal, live_judging(study))
        if write:
            write_run_report(journal, findings, table)
    if progress.reused and study.controls.functions:
        log.warning(
            f"{counted(progress.reused, 'trial')} came from {study.folder}. For a changed model, use a new folder."
        )
    for note in findings.notes:
        if note not in plan.design.notes:
            log.warning(note)
    if reason := why_stopped(reason, findings):
        raise Stopped(f"{reason} The replies so far are in {study.folder}, and the same call resumes the run.")
    return findings, table
