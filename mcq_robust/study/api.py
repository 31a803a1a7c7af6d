"""The public functions. Each works in a notebook, where an event loop is already running."""

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mcq_robust.core.errors import InputError, log
from mcq_robust.core.experiment import Source
from mcq_robust.report.bill import bill_lines
from mcq_robust.run.forecast import Forecast
from mcq_robust.run.journal import Journal
from mcq_robust.study import logs, reporting, running
from mcq_robust.study.options import picked, study_of
from mcq_robust.study.result import Result

PathLike = str | os.PathLike[str]
ModelLike = str | Mapping[str, Any] | Callable[[str], Any]


def scale(
    n: int | Sequence[int] = (4, 10, 50, 100),
    *,
    model: ModelLike | Sequence[ModelLike] = (),
    dataset: PathLike = "ko-spelling",
    pool: PathLike | None = None,
    lang: str | None = None,
    env: str | Sequence[str] = (),
    trials: int = 300,
    solver: str | Sequence[str] = "direct",
    seed: int = 0,
    base_url: str | None = None,
    concurrency: int | None = None,
    out: PathLike | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    yes: bool = False,
    **options: Any,
) -> Result:
    """Runs `mcq-robust scale`, and writes its run folder.

    A model is a name, a mapping with the keys of an experiment file's `[[models]]`, or a function from a prompt to
    a reply. Every other flag is an argument too, such as `answer_by`, `system` or `temperature`. Raises InputError
    for bad input, and Stopped when work is left.
    """
    if not isinstance(dataset, str | os.PathLike):
        raise InputError("dataset must be a bundled dataset's name or a path. Save a DataFrame as CSV first.")
    options |= {"n": n, "model": model if isinstance(model, str | Mapping) or callable(model) else list(model)}
    options |= {"dataset": dataset, "pool": pool, "lang": lang, "env": env, "trials": trials, "solver": solver}
    options |= {"seed": seed, "base_url": base_url, "concurrency": concurrency, "out": out}
    study = study_of("scale", options | {"max_calls": max_calls, "max_cost": max_cost})
    if study.controls.functions and out is None:
        study = dataclasses.replace(study, out=running.unused_folder(study.folder))
    return Result(reporting.finish(study, approval(yes)), study.folder)


def approval(yes: bool) -> Callable[[Forecast, bool], None]:
    def approve(forecast: Forecast, needs_yes: bool) -> None:
        log.warning("\n".join(bill_lines(forecast)))
        if needs_yes and not yes:
            raise InputError("This run may cost more than $5. Pass yes=True, or max_cost.")

    return approve


def diagnose(frame: pd.DataFrame | PathLike, *, answer_base: int | None = None, out: PathLike | None = None) -> Result:
    """The position diagnostics of another harness's results: a DataFrame or a file of `model, item, n, gold, chosen`.

    A report is written only if `out` is given.
    """
    source = picked({"answer_base": answer_base}, Source)
    inputs = [] if isinstance(frame, pd.DataFrame) else [Path(frame)]
    findings = (
        logs.diagnose_frame(frame, source) if isinstance(frame, pd.DataFrame) else logs.diagnose_file(inputs[0], source)
    )
    if out is None:
        return Result(findings, None)
    from mcq_robust.report import files, sections

    folder = logs.report_folder(findings, Path(out), *inputs)
    files.write_report(folder, findings, sections.sections_of(findings))
    return Result(findings, folder)


def load_run(path: PathLike) -> Result:
    """Opens a run folder and reads its replies again. It makes no calls, needs no key and writes nothing."""
    folder = logs.run_folder(Path(path))
    with Journal(folder) as journal:
        return Result(reporting.findings_of(journal)[0], folder)
