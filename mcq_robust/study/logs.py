"""Jobs that make no calls: another harness's log, and stored runs."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from mcq_robust.core.errors import InputError
from mcq_robust.core.experiment import GapAnalysis, Source
from mcq_robust.core.hashing import digest
from mcq_robust.diagnostics import log_findings, pairing, run_findings
from mcq_robust.diagnostics.comparison import Side
from mcq_robust.diagnostics.equivalence import Grader
from mcq_robust.diagnostics.findings import Findings
from mcq_robust.readers import agent_log, choice_log
from mcq_robust.readers.table import Row, read_rows
from mcq_robust.run import database, journal
from mcq_robust.run.table import RunTable, load_table
from mcq_robust.study.judging import judging_of


def run_folder(path: Path) -> Path:
    """People also name the journal itself."""
    return path.parent if path.name == database.FILE else path


def diagnose_file(path: Path, source: Source) -> Findings:
    if (run_folder(path) / database.FILE).is_file():
        table, trials = _stored_trials(path)
        return log_findings.findings_of_stored_run(table, trials)
    path = path / "trials.csv" if (path / "trials.csv").is_file() else path
    rows = read_rows(path, choice_log.log_columns(source.columns), source.encoding)
    return log_findings.findings_of_choice_log(choice_log.read_choice_log(rows, source.answer_base))


def diagnose_frame(frame: pd.DataFrame, source: Source) -> Findings:
    columns, header = choice_log.log_columns(source.columns), tuple(map(str, frame.columns))
    names = columns.rename(header, "The frame")
    if not columns.fits(names):
        raise columns.mismatch("The frame", header)

    def rows() -> Iterator[Row]:
        for number, values in enumerate(frame.astype(object).where(frame.notna(), None).to_numpy().tolist()):
            yield Row("The frame", "row", number, dict(zip(names, values, strict=True)))

    return log_findings.findings_of_choice_log(choice_log.read_choice_log(rows(), source.answer_base))


def _stored_trials(path: Path) -> tuple[RunTable, pd.DataFrame]:
    with journal.Journal(run_folder(path)) as stored, Grader() as grader:
        table = load_table(stored)
        for cell in table.design.cells:  # read now, while the journal is open
            for key in cell.prompts.values():
                table.materials.prompts(key)
        return table, run_findings.graded_trials(table, grader, judging_of(stored))


def side_of(path: Path, model: str | None) -> Side:
    table, trials = _stored_trials(path)
    return Side(str(path), table, run_findings.observed_cells(table, trials), model)


def analyze_gap(path: Path, source: Source, settings: GapAnalysis) -> Findings:
    if run_folder(path).is_dir():
        variants = pairing.gap_variants(*_stored_trials(path))
        if not len(variants):
            raise InputError(f"{path} holds no perturbed questions beside their originals. Make some with `gap run`.")
        return log_findings.findings_of_variants(variants, settings)
    variants = pd.DataFrame(agent_log.read_agent_log(path, source), columns=agent_log.VariantRow._fields)
    return log_findings.findings_of_variants(variants, settings)


def report_folder(findings: Findings, out: Path | None, *inputs: Path) -> Path:
    folder = out or Path("runs") / f"{findings.command.replace(' ', '-')}-{digest(findings.signature)[:8]}"
    if (folder / database.FILE).exists():
        raise InputError(f"--out {folder} holds a run, whose report this would replace. Choose another folder.")
    for path in inputs:
        if path.resolve() in [(folder / f"{name}.csv").resolve() for name in findings.frames]:
            raise InputError(f"--out {folder} would overwrite {path}. Choose another folder.")
    return folder
