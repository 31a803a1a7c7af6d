from pathlib import Path
from typing import Any

import click

from mcq_robust.cli import options


@click.command("run")
@click.argument("file", metavar="EXPERIMENT.toml", type=options.PATH)
@options.for_ci
@options.controls
def command(file: Path, **flags: Any) -> None:
    """Run a whole study from its file.

    \b
    Example:
      mcq-robust run experiments/quick.toml --dry-run
    """
    from mcq_robust.cli import session
    from mcq_robust.study import experiment_file, running
    from mcq_robust.study.options import controls_of

    experiment = experiment_file.read_experiment(file)
    if flags["junit"] and not (experiment.gate or experiment.stability):
        raise click.UsageError(f"--junit reports a gate, and {file} has no [gate] or [stability] table.")
    session.carry_out(
        running.Study("run", experiment, running.Datasets(experiment.seed), flags["out"], controls_of(flags)), flags
    )
