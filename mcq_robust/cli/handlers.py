"""What each command does with its parsed options. Each imports what it needs when it runs, so `--help` stays quick."""

import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from mcq_robust.cli.display import Display
from mcq_robust.commands.validation import read_options, read_options_with_defaults
from mcq_robust.config import declarations
from mcq_robust.config.command import Command, Options
from mcq_robust.config.experiment import Source
from mcq_robust.core.errors import InputError
from mcq_robust.core.text import printable
from mcq_robust.diagnostics.gap.options import GAP_ANALYZE, GapAnalysis
from mcq_robust.readers.problems import quote_for_shell

if TYPE_CHECKING:
    from mcq_robust.commands.session import Session


class Invocation(NamedTuple):
    """A command with the values that its command line gave."""

    command: Command
    values: Options
    display: Display

    def given_options(self) -> dict[str, Any]:
        """Check the values, and return the options that were given."""
        return read_options(self.command, self.values)

    def all_options(self) -> dict[str, Any]:
        """Check the values, and return every option. Those that were not given have their defaults."""
        return read_options_with_defaults(self.command, self.values)


def _start_session(options: Options) -> "Session":
    """Return the object that runs commands, set up to ask for approval and show progress in the terminal."""
    from mcq_robust.cli.terminal import TerminalCaller
    from mcq_robust.commands.session import Session

    return Session(TerminalCaller(has_said_yes=options.get("yes", False)))


def _run_models(call: Invocation) -> None:
    """Run the experiment that a command stands for, or the one in its file, and show the result."""
    from mcq_robust.cli.results import show_run

    options = call.given_options()
    # A user's function or plugin may print, and standard output is for the result alone.
    with redirect_stdout(sys.stderr):
        result = _start_session(options).run_command(call.command, options)
    show_run(result, display=call.display)


def _report(call: Invocation) -> None:
    """Rebuild a stored run's report and show its result. The exit code is 0 even if the run failed its checks."""
    from mcq_robust.cli.results import show_findings
    from mcq_robust.commands import reporting, stored

    folder = stored.run_folder(call.all_options()["run"])
    show_findings(reporting.rebuild_report(folder), folder, display=call.display)


def _diagnose(call: Invocation) -> None:
    """Analyse another evaluation harness's log for position bias, and write and show the report."""
    # The matrices are small, so more threads only spin while they wait. NumPy reads this when it is first imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from mcq_robust.cli.results import report_and_exit
    from mcq_robust.commands import stored
    from mcq_robust.commands.options import pick_table

    options = call.all_options()
    findings = stored.diagnose_file(options["frame"], pick_table(options, Source))
    report_and_exit(findings, options, inputs=[options["frame"]], display=call.display)


def _compare(call: Invocation) -> None:
    """Compare two runs, and write and show the report."""
    from mcq_robust.cli.results import report_and_exit
    from mcq_robust.commands import stored

    options = call.all_options()
    report_and_exit(stored.compare(options["first"], options["second"], options), options, display=call.display)


def _rank(call: Invocation) -> None:
    """Rank the models of several runs, and write and show the report."""
    from mcq_robust.cli.results import report_and_exit
    from mcq_robust.commands import stored

    options = call.all_options()
    report_and_exit(stored.rank(options["runs"], trend=options["trend"]), options, display=call.display)


def _gap_analyze(call: Invocation) -> None:
    """Compare how often semantic and surface perturbations change answers in a run or a log, and report it."""
    from mcq_robust.cli.results import report_and_exit
    from mcq_robust.commands import stored
    from mcq_robust.commands.options import pick_table

    options = call.all_options()
    findings = stored.analyze_gap(options["log"], pick_table(options, Source), pick_table(options, GapAnalysis))
    report_and_exit(findings, options, inputs=[options["log"]], display=call.display)


def _export(call: Invocation) -> None:
    """Write the items with their longer option lists for another harness, and say how to run them."""
    from mcq_robust.cli.output import show_outline
    from mcq_robust.commands.export import export

    options = call.given_options()
    harness = options.pop("to")
    show_outline(export(harness, options), as_json=call.display.as_json)


def _fillers(call: Invocation) -> None:
    """List, preview or check the fillers (sources of padding). A faulty one is an error, after the list is shown."""
    from mcq_robust.cli.output import show_unwrapped
    from mcq_robust.commands.listings import list_fillers

    listing = list_fillers(**call.all_options())
    show_unwrapped(listing, as_json=call.display.as_json)
    if listing.notes:
        raise InputError("\n".join(listing.notes))


def _dataset_list(call: Invocation) -> None:
    """List the bundled datasets."""
    from mcq_robust.cli.output import show_outline
    from mcq_robust.commands.listings import list_datasets

    show_outline(list_datasets(), as_json=call.display.as_json)


def _dataset_show(call: Invocation) -> None:
    """Show how a dataset is read."""
    from mcq_robust.cli.output import show_outline
    from mcq_robust.commands.listings import show_dataset

    show_outline(show_dataset(call.all_options()), as_json=call.display.as_json)


def _dataset_audit(call: Invocation) -> None:
    """Audit a dataset, and show what was found."""
    from mcq_robust.cli.output import show_outline
    from mcq_robust.commands.dataset_audit import audit_dataset

    show_outline(audit_dataset(call.all_options()), as_json=call.display.as_json)


def _dataset_build(call: Invocation) -> None:
    """Build a dataset and show its summary. A dry run shows the estimated cost of the models that check it."""
    from mcq_robust.cli.output import show_outline, show_unwrapped
    from mcq_robust.commands.build_steps import check_something_was_kept

    options = call.all_options()
    with redirect_stdout(sys.stderr):
        built = _start_session(options).build_dataset(options)
    if options["dry_run"] and options["model"]:
        show_unwrapped(built, as_json=call.display.as_json)
    else:
        show_outline(built, as_json=call.display.as_json)
    check_something_was_kept(built)
    if built.path:
        click.echo(
            printable(f"Card: {built.path / 'README.md'}. Use it with --dataset {quote_for_shell(str(built.path))}"),
            err=call.display.as_json,
        )


Handler = Callable[[Invocation], None]

_HANDLERS: dict[Command, Handler] = {
    declarations.REPORT: _report,
    declarations.DIAGNOSE: _diagnose,
    declarations.COMPARE: _compare,
    declarations.RANK: _rank,
    declarations.EXPORT: _export,
    declarations.FILLERS: _fillers,
    declarations.DATASET_LIST: _dataset_list,
    declarations.DATASET_SHOW: _dataset_show,
    declarations.DATASET_AUDIT: _dataset_audit,
    declarations.DATASET_BUILD: _dataset_build,
    GAP_ANALYZE: _gap_analyze,
}


def find_handler(command: Command) -> Handler:
    """Return the function that carries out a command. One that runs an experiment needs none of its own."""
    return _HANDLERS.get(command, _run_models)


def gives_report(command: Command) -> bool:
    """Return whether a command ends in a report on models."""
    return find_handler(command) in (_run_models, _report, _diagnose, _compare, _rank, _gap_analyze)
