from pathlib import Path
from typing import Any

import click

from mcq_robust.cli import options


@click.group("dataset")
def command() -> None:
    """Build, audit and list datasets.

    \b
    Example:
      mcq-robust dataset list
    """


@command.command("build")
@click.argument("files", metavar="CANDIDATES...", nargs=-1, required=True, type=options.PATH)
@click.option("--pool", metavar="FILE", help="Candidates for the Easy pool.")
@click.option("--agreement", type=click.Choice(["covered", "strict"]), default="covered", show_default=True)
@options.checkers
@click.option("--verdicts", multiple=True, type=options.PATH, metavar="FILE", help="Another checker's verdicts.")
@click.option("--reading", multiple=True, type=options.PATH, metavar="FILE", help="A stored blind reading.")
@click.option(
    "--list-sentences", type=options.PATH, metavar="FILE", help="Only write the sentences, as a CSV to fill in."
)
@options.listed("--inject", metavar="KIND,...", help="The errors to make in plain sentences.  [default: every kind]")
@click.option("--about", type=options.PATH, metavar="FILE", help="Markdown for the card: who wrote the data, and how.")
@options.lang
@options.reading
@options.models
@options.controls
def build(files: tuple[Path, ...], **flags: Any) -> None:
    """Verify pairs, or make them from clean sentences, and write a dataset with its card.

    CANDIDATES hold `error` and `correct`, or one clean sentence a line. Each --model votes as a checker too.

    \b
    Example:
      mcq-robust dataset build pairs.csv --pool clean.txt --out my-spelling
    """
    from mcq_robust.cli.dataset_build import build_dataset

    build_dataset(files, flags)


@command.command("audit")
@click.argument("dataset", metavar="NAME|FILE")
@click.option("--run", "runs", multiple=True, type=options.PATH, metavar="RUN", help="A run on it. Repeatable.")
@click.option("--pool", metavar="FILE", help="Its Easy pool.")
@options.checkers
@options.lang
@options.reading
@options.answer_base
@options.plugin_dirs
@options.as_json
def audit(**flags: Any) -> None:
    """Find duplicates, second errors and shortcuts.

    With runs, it also lists the distractors that models pick far more often than chance.

    \b
    Example:
      mcq-robust dataset audit en-spelling
    """
    from mcq_robust.cli import output
    from mcq_robust.core.experiment import Source
    from mcq_robust.report.datasets import audit_section
    from mcq_robust.study.building import audit_dataset
    from mcq_robust.study.options import picked

    found = audit_dataset(picked(flags, Source), flags["runs"], flags["checkers"], flags["plugin_dirs"])
    output.show(found, audit_section(found), found.notes, as_json=flags["as_json"])


@command.command("list")
@options.as_json
def list_(as_json: bool) -> None:
    """The bundled datasets. All are model-written.

    \b
    Example:
      mcq-robust dataset list --json
    """
    from mcq_robust.cli import output
    from mcq_robust.composer.datasets import bundled_datasets, load_dataset
    from mcq_robust.core.errors import log
    from mcq_robust.core.experiment import Source
    from mcq_robust.report.document import Section, Table

    datasets = [load_dataset(Source(name), 0, log.warning) for name in bundled_datasets()]
    entries = [
        {"name": each.name, "lang": each.lang, "shape": each.shape, "items": len(each.items), "pool": len(each.pool)}
        for each in datasets
    ]
    rows = [["all model-written", *map(str, entry.values())] for entry in entries]
    table = Table(
        "", "Bundled datasets", ["", "Name", "Language", "Shape", "Items", "Easy pool"], rows, 4, (1, 2, 3, 4, 5)
    )
    output.show(entries, Section(tables=[table]), (), as_json=as_json)
