from typing import Any

import click

from mcq_robust.cli import options
from mcq_robust.cli.helping import GroupedCommand


@click.command("check", cls=GroupedCommand)
@options.listed(
    "--n", type=options.OPTION_COUNT, default=["100"], show_default=True, metavar="N,...", help="Option counts."
)
@click.option(
    "--max-trials",
    "--trials",
    "trials",
    type=int,
    default=600,
    show_default=True,
    help="Give up undecided after this many.",
)
@click.option("--min-accuracy", type=options.SHARE, help="Also fail a model whose accuracy is below this, such as 0.8.")
@click.option("--max-unanswered", type=options.SHARE, help="Fail above this share of trials with no answer, up to 0.2.")
@options.build
@options.environments("full")
@options.for_ci
@options.dataset
@options.models
@options.controls
def command(**flags: Any) -> None:
    """A release gate on position bias. Stops as soon as it knows.

    Exits 0 on a pass, 1 on a failure, and 3 when it cannot decide.

    \b
    Example:
      mcq-robust check --model sim/prefix --junit junit.xml
    """
    from mcq_robust.cli.session import run_command

    run_command("check", flags)
