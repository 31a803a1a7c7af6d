from typing import Any

import click

from mcq_robust.cli import options
from mcq_robust.cli.helping import GroupedCommand


@click.command("scale", cls=GroupedCommand)
@options.listed(
    "--n", type=options.OPTION_COUNT, default=["4,10,50,100"], show_default=True, metavar="N,...", help="Option counts."
)
@options.environments("easy,full")
@click.option("--trials", type=int, help="For each cell.  [default: 300]")
@options.listed(
    "--labels", metavar="ordered,shuffled", help="Shuffled labels tell a liking for a place from one for a number."
)
@options.precision
@click.option(
    "--margin", type=options.SHARE, help="For tools: the fall in accuracy that is acceptable.  [default: 0.05]"
)
@options.absent
@options.rematch
@options.listed("--perturb", metavar="OPERATOR,...", help="Also put each question under these operators.")
@options.dataset
@options.models
@options.rewriting
@options.controls
def command(**flags: Any) -> None:
    """Accuracy and position bias as the options grow.

    With no --model, a real baseline runs beside a simulated responder that collapses.

    \b
    Examples:
      mcq-robust scale --n 4,10,50,100
      mcq-robust scale --dataset pairs.csv --model openai/ID --base-url http://127.0.0.1:8000/v1
    """
    from mcq_robust.cli.session import run_command

    run_command("scale", flags)
