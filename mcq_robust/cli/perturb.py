from typing import Any

import click

from mcq_robust.cli import options
from mcq_robust.cli.helping import GroupedCommand


@click.command("perturb", cls=GroupedCommand)
@click.argument("queries", metavar="QUERIES...", nargs=-1)
@click.option("--dataset", multiple=True, metavar="[LABEL=]FILE", help="The same as QUERIES. Repeatable.")
@click.option(
    "--profile",
    type=click.Choice(["smoke", "full", "shadow"]),
    default="full",
    show_default=True,
    help="smoke: up to 50 queries and the cheapest operators. shadow: a sample of a log of any size.",
)
@options.listed("--perturb", metavar="OPERATOR,...", help="Only these operators.")
@click.option("--sample", type=int, help="How many queries to draw.  [default: 50 for smoke, 200 for shadow]")
@click.option(
    "--similarity",
    metavar="NAME",
    default="lexical",
    show_default=True,
    help="lexical, embed, nli, judge or FILE.py:FUNCTION.",
)
@click.option("--semantic-threshold", type=options.SHARE, help="Two answers this alike are the same.  [default: 0.75]")
@click.option("--consistency-target", type=options.SHARE, help="[default: 0.80]")
@click.option("--stability-target", type=options.SHARE, help="[default: 0.75]")
@click.option("--refusal-target", type=options.SHARE, help="[default: 0.95]")
@click.option("--max-degradation", type=options.SHARE, help="[default: 0.05]")
@click.option("--each-segment", is_flag=True, help="Hold every operator, category and language to the targets.")
@click.option(
    "--noise-margin", type=options.SHARE, help="Set the targets this far below the bot's own figures on a rerun."
)
@options.typo_rate
@options.build
@options.for_ci
@options.lang
@options.reading
@options.by
@options.system
@options.models
@options.rewriting
@options.controls
def command(queries: tuple[str, ...], **flags: Any) -> None:
    """Does a chatbot's answer survive the way that users type?

    QUERIES has one query a line, or the columns `query`, an optional `gold`, and any others.
    Exits 1 when the gate fails.

    \b
    Example:
      mcq-robust perturb examples/faq/queries.jsonl --model py/examples/faq/bot.py:answer
    """
    from mcq_robust.cli.session import run_command

    if not queries and not flags["dataset"]:
        raise click.UsageError("Missing argument 'QUERIES'.")
    run_command("perturb", flags | {"dataset": [*queries, *flags["dataset"]]})
