"""From a command's flags to a study, and through its calls."""

import functools
import importlib
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from typing import TYPE_CHECKING, Any, NoReturn

import click

from mcq_robust.cli.options import Flags
from mcq_robust.cli.output import print_json
from mcq_robust.cli.progress import shown
from mcq_robust.core.errors import InputError, Stopped, log
from mcq_robust.core.experiment import Experiment, Grid, ModelSpec, TomlTable
from mcq_robust.core.text import counted, dollars, printable
from mcq_robust.core.types import Dataset
from mcq_robust.report.bill import bill_lines, bill_summary
from mcq_robust.run.forecast import Forecast
from mcq_robust.run.runner import Controls
from mcq_robust.run.state import Progress
from mcq_robust.study import presets, running
from mcq_robust.study.presets import Table

if TYPE_CHECKING:
    from mcq_robust.diagnostics.findings import Findings
    from mcq_robust.run.table import RunTable

_ENDPOINT = ("base_url", "api_key_env", "concurrency", "rpm", "tpm", "timeout")


def picked(flags: Flags, kind: type[TomlTable]) -> Table:
    """The flags that were given, among those named after the fields of this kind of table."""
    return presets.given(**{name: flags[name] for name in kind.__struct_fields__ if name in flags})


def source_of(flags: Flags) -> Grid:
    return presets.experiment_of(grids=[picked(flags, Grid)]).grids[0]


class Session:
    def __init__(self, command: str, flags: Flags) -> None:
        self._command, self._flags = command, flags
        self.grid = picked(flags, Grid)
        self.datasets = running.Datasets(presets.experiment_of(seed=flags["seed"]).seed)

    def dataset(self, **changes: Any) -> Dataset:
        return self.datasets.of(presets.experiment_of(grids=[self.grid | changes]).grids[0])

    def run(self, grids: Sequence[Table], default_models: Sequence[str] = (), **sections: Any) -> NoReturn:
        flags = self._flags
        names = flags["models"] or default_models
        if not names:
            raise InputError(f"{self._command} needs a model. Give one with --model, such as --model py/bot.py:answer.")
        experiment = presets.experiment_of(
            grids=list(grids),
            seed=flags["seed"],
            plugin_dirs=flags["plugin_dirs"],
            **model_tables(flags, names),
            **sections,
        )
        carry_out(self._command, experiment, self.datasets, flags)


def model_tables(flags: Flags, names: Sequence[str]) -> dict[str, list[Table]]:
    """The models, generators and judges, as an experiment file would give them."""
    settings = picked(flags, ModelSpec) | ({"check_usage": False} if flags["no_usage_check"] else {})
    # Sampling settings are for the models under test. A generator or a judge shares only the way to the server.
    access = {name: value for name, value in settings.items() if name in _ENDPOINT}
    roles = {"models": [presets.model_table({"name": name}, **settings) for name in names]}
    for role in ("generators", "judges"):
        roles[role] = [presets.model_table({"name": name}, **access) for name in flags.get(role, ())]
    if flags["base_url"] and not any("base_url" in table for tables in roles.values() for table in tables):
        raise InputError(
            "--base-url is for openai/, anthropic/ and google/ models. Add one, such as --model openai/ID."
        )
    remote = {
        table["name"].partition("/")[0] for tables in roles.values() for table in tables if "api_key_env" in table
    }
    if len(remote) > 1 and not flags["base_url"]:
        raise InputError(
            "--api-key-env would send one key to several vendors. Give each its own in an experiment file."
        )
    return roles


def controls_of(flags: Flags) -> Controls:
    return Controls(**{name: flags[name] for name in ("max_calls", "max_cost", "batch", "scheduler", "retry_errors")})


def carry_out(command: str, experiment: Experiment, datasets: running.Datasets, flags: Flags) -> NoReturn:
    study = running.Study(command, experiment, datasets, flags["out"], controls_of(flags))
    if flags["dry_run"]:
        dry_run(study, as_json=flags["as_json"])
    findings, table, stopped = execute(study, flags, Progress())
    from mcq_robust.cli.results import show_and_exit

    show_and_exit(findings, study.folder, flags, already_said=table.design.notes, stopped=stopped)


def execute(
    study: running.Study, flags: Flags, progress: Progress, *, with_report: bool = True
) -> "tuple[Findings, RunTable, str | None]":
    """Makes the calls. The last of the three is why work is left, if any is."""
    approve = functools.partial(_approve, is_granted=flags["yes"])
    # A user's function or plugin may print, and standard output is the result's alone.
    with redirect_stdout(sys.stderr), study.ready(approve) as (plan, journal, keys):
        is_remote = any(model.endpoint for model in plan.design.models)
        with _loading_the_report() if is_remote and with_report else nullcontext(), shown(progress):
            reason = study.run(plan, journal, keys, progress)
        from mcq_robust.study import reporting

        findings, table = reporting.findings_of(journal)
        try:
            if with_report:
                reporting.write_run_report(journal, findings, table)
        except Stopped as error:
            raise Stopped(reason or str(error)) from None
    cost = "an unknown cost" if progress.has_unknown_cost else dollars(progress.cost)
    said = f"Made {counted(progress.calls, 'call')}, for {cost}."
    if progress.perhaps_billed:
        said += f" {counted(progress.perhaps_billed, 'call')} with a late or broken reply may be billed on top."
    if progress.reused:
        said += f" {counted(progress.reused, 'trial')} came from the journal; for a changed model, use a new --out."
    click.echo(said, err=True)
    return findings, table, reporting.why_stopped(reason, findings)


@contextmanager
def _loading_the_report() -> Iterator[None]:
    """Loads the report's libraries and fonts while the run waits for the network."""

    def load() -> None:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(0.0002)  # or each read from a socket would wait 5 ms for this thread
        try:
            importlib.import_module("mcq_robust.study.reporting")
            importlib.import_module("mcq_robust.report.files").warm_up()
        finally:
            sys.setswitchinterval(usual)

    (thread := threading.Thread(target=load, daemon=True)).start()
    try:
        yield
    finally:
        thread.join()


def _approve(forecast: Forecast, needs_yes: bool, *, is_granted: bool) -> None:
    for line in bill_lines(forecast):
        click.echo(printable(line), err=True)
    if is_granted or not needs_yes:
        return
    try:
        is_approved = bool(sys.stdin and sys.stdin.isatty()) and click.confirm("Go on?", err=True)
    except click.Abort:
        is_approved = False
    if not is_approved:
        raise InputError(
            "Nothing was sent. Above $5, or at an unknown price, a run needs a yes: give --yes or --max-cost."
        )


def dry_run(study: running.Study, *, as_json: bool) -> NoReturn:
    with redirect_stdout(sys.stderr):
        forecast, design = study.forecast()
    for note in design.notes:
        log.warning(note)
    if as_json:
        print_json(bill_summary(forecast) | {"cells": len(design.cells)})
    else:
        lines = ["A sample prompt:", "", forecast.sample_prompt, "", *bill_lines(forecast), "Nothing was sent."]
        click.echo(printable("\n".join(lines)))
    sys.exit(0)
