from pathlib import Path
from typing import Any

import click

from mcq_robust.cli import options


@click.command("compare")
@click.argument("first", metavar="RUN", type=options.PATH)
@click.argument("second", metavar="RUN", type=options.PATH)
@click.option("--fail-on-regression", is_flag=True, help="Exit 1 if the second run is shown to be worse.")
@click.option(
    "--tolerance", type=options.SHARE, default=0.0, help="A fall in accuracy up to this share is no regression."
)
@click.option("--first-model", metavar="NAME", help="Which model of the first run.")
@click.option("--second-model", metavar="NAME", help="Which model of the second run.")
@click.option("--common", is_flag=True, help="Compare only the cells and trials that both have.")
@options.for_ci
@options.out
@options.as_json
def command(first: Path, second: Path, **flags: Any) -> None:
    """Paired differences between two models or two releases.

    --fail-on-regression makes it a gate, and so do --tolerance and --junit.

    \b
    Example:
      mcq-robust compare runs/old runs/new --fail-on-regression
    """
    from mcq_robust.cli import results
    from mcq_robust.study import logs

    results.report_and_exit(logs.compare(first, second, flags), flags)
