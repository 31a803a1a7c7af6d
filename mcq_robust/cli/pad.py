from typing import Any

import click

from mcq_robust.cli import options
from mcq_robust.cli.helping import GroupedCommand


@click.command("pad", cls=GroupedCommand)
@options.listed(
    "--n",
    type=options.OPTION_COUNT,
    default=["100"],
    show_default=True,
    metavar="N,...",
    help="The option count to explain.",
)
@options.listed("--filler", metavar="NAME,...", help="[default: ko-prose,en-prose,symbols,ko-list]")
@options.listed("--side", metavar="front,back,between", help="Where the filler stands.  [default: front,back]")
@options.listed(
    "--pad-tokens", type=int, metavar="T,...", help="The padding's length. Several give a curve.  [default: 2000]"
)
@click.option(
    "--tokenizer", metavar="NAME|FILE", help="Count in this Hugging Face model's tokens.  [default: o200k_base]"
)
@click.option("--filler-draws", type=int, metavar="K", help="Draw each filler this many times.  [default: 1]")
@options.listed("--pad-chars", type=int, metavar="C,...", help="Its length in characters instead.")
@click.option(
    "--margin", type=options.SHARE, help='The change in accuracy under which there is "no effect".  [default: 0.05]'
)
@options.environments("full")
@click.option("--trials", type=int, help="For each arm.  [default: 300]")
@options.precision
@options.dataset
@options.models
@options.controls
def command(**flags: Any) -> None:
    """Too many options, or too long a prompt?

    Runs each filler on each side beside the unpadded prompt, and N=4 both bare and padded to the same length.

    \b
    Example:
      mcq-robust pad --n 100 --model sim/length
    """
    from mcq_robust.cli.session import run_command

    run_command("pad", flags)
