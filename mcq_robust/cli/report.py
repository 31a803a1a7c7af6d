from pathlib import Path
from typing import Any

import click

from mcq_robust.cli import options


@click.command("report")
@click.argument("run", type=options.PATH)
@options.as_json
def command(run: Path, **flags: Any) -> None:
    """Read a run's replies again, and rebuild its files.

    It makes no calls and needs no key.

    \b
    Example:
      mcq-robust report runs/scale-1a2b3c4d
    """
    from mcq_robust.cli import conclusion
    from mcq_robust.run.journal import Journal
    from mcq_robust.study import concluding, logs

    folder = logs.run_folder(run)
    with Journal(folder) as journal:
        findings, table = concluding.findings_of(journal)
        concluding.write_run_report(journal, findings, table)
    conclusion.conclude(findings, folder, flags, is_gate=False)
