from typing import Any

import click

from mcq_robust.cli import options
from mcq_robust.cli.helping import GroupedCommand


@click.command("cure", cls=GroupedCommand)
@click.option("--n", type=options.OPTION_COUNT, default=100, show_default=True, metavar="N", help="The option count.")
@click.option("--budget", type=int, metavar="CALLS", help="For each model.  [default: --max-calls, or 10000]")
@click.option("--trials", type=int, help="The most for a cure in the race, and again held out.  [default: 300]")
@click.option("--margin", type=options.SHARE, help="A cheaper cure wins if it is this near the best.  [default: 0.05]")
@options.environments("full")
@options.dataset
@options.models
@options.controls
def command(**flags: Any) -> None:
    """Find the cheapest cure that works, and prove it.

    Races solvers and answer forms on half of the items, and measures the winner on the other half.

    \b
    Example:
      mcq-robust cure --dataset assistant-tools --n 50 --model sim/count
    """
    from mcq_robust.cli.session import run_command

    run_command("cure", flags)
