"""Shows a command's findings, and ends it with their exit code."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from mcq_robust.cli.display import Display
from mcq_robust.cli.output import new_screen, print_json, print_screen, show_unwrapped
from mcq_robust.config.command import Options
from mcq_robust.core.doubt import Doubt
from mcq_robust.core.errors import Stopped, log
from mcq_robust.reports.document import Outline, Report
from mcq_robust.reports.terminal_screen import Screen
from mcq_robust.reports.writing import copy_for_ci

if TYPE_CHECKING:
    from mcq_robust.commands.session import RunResult
    from mcq_robust.results.findings import Findings

_EXIT_CODES = {"pass": 0, "fail": 1, "undecided": 3}
_MOST_LINES = 36
"""For the answer, its notes and its last lines. A run has printed about four lines before them."""
_FEWEST_LINES_FOR_ANSWER = 26
"""Many notes must not crowd out the answer."""


def show_run(result: "RunResult | Outline", *, display: Display) -> None:
    """Show a dry run's cost estimate, or show a run's results and exit with the code of its pass/fail checks.

    Raise Stopped instead of exiting if the run stopped with work left.
    """
    if isinstance(result, Outline):
        show_unwrapped(result, as_json=display.as_json)
        return
    findings = result.findings
    has_answers = any(cell.statuses["answered"] for cell in findings.cells)
    if display.as_json or has_answers or not result.stop_reason:
        _print_findings(findings, result.folder, result.new_notes, display)
    else:
        _log_notes(result.new_notes)
    if result.stop_reason:
        raise Stopped(result.stop_reason)
    _exit_with_decision(findings)


def report_and_exit(
    findings: "Findings", options: Options, *, inputs: Sequence[Path] = (), display: Display
) -> NoReturn:
    """Write and show the report of a command that made no calls, and exit with the code of any pass/fail checks.

    The report must not overwrite any of `inputs`.
    """
    from mcq_robust.commands.sections import build_report
    from mcq_robust.commands.stored import report_folder
    from mcq_robust.reports.files import write_report

    folder = report_folder(findings, options["out"], *inputs)
    write_report(folder, findings, build_report(findings))
    copy_for_ci(folder, options)
    show_findings(findings, folder, display=display)
    _exit_with_decision(findings)


def show_findings(findings: "Findings", folder: Path, *, display: Display) -> None:
    """Print the findings of the report in a folder, and log all their notes."""
    _print_findings(findings, folder, findings.notes, display)


def _print_findings(findings: "Findings", folder: Path, notes: Sequence[str], display: Display) -> None:
    """Print the summary as JSON, or else the answer and where to find the rest. `notes` go to standard error."""
    from mcq_robust.commands.sections import build_report
    from mcq_robust.reports import terminal
    from mcq_robust.reports.overview import accuracy_by_n, gate_decision, legend

    if display.as_json:
        print_json(findings.summary())
        _log_notes(notes)
        return
    report = build_report(findings)
    notes = [*notes, *(Doubt(doubt) for doubt in report.doubts if doubt not in findings.notes)]
    last_lines = _last_lines(
        report, gate_decision(findings), folder, display, may_cost=_advises_paid_calls(report, findings)
    )
    answer = new_screen()
    if display.is_verbose:
        terminal.print_whole(answer, report)
    else:
        room = max(_FEWEST_LINES_FOR_ANSWER, _MOST_LINES - last_lines.height - _height_of_notes(notes))
        overview = accuracy_by_n(findings, report)
        terminal.print_brief(answer, report, legend=legend(findings), overview=overview, most_lines=room)
    print_screen(answer)
    _log_notes(notes)
    print_screen(last_lines)


def _advises_paid_calls(report: Report, findings: "Findings") -> bool:
    """Return whether a card suggests a command for a model that is asked through a server."""
    served = {model.label for model in findings.design.models if model.endpoint} if findings.design else set()
    cards = [card for section in report.sections for card in section.cards if card.model in served]
    return any(step.command for card in cards for step in card.next_steps)


def _last_lines(report: Report, decision: str, folder: Path, display: Display, *, may_cost: bool) -> Screen:
    """Return the closing lines of the output: any pass/fail decision, where the report is, and how to see more."""
    screen = new_screen()
    screen.paragraph(decision, style="bold")
    screen.unwrapped(f"Report: {folder / 'report.html'}", style="bold")
    has_figures = any(section.figures for section in report.sections)
    files = "figures/, tables/ and summary.md" if has_figures else "tables/ and summary.md"
    if (folder / "by_tool.csv").exists():
        files = f"by_tool.csv (each tool's result), {files}"
    hint = "" if display.is_verbose else " --verbose prints every table."
    screen.paragraph(f"Beside it are {files}.{hint}")
    if may_cost:
        screen.paragraph("A suggested run can cost far more than this one. --dry-run shows its cost.")
    screen.paragraph("To look up a term: mcq-robust glossary TERM")
    return screen


def _height_of_notes(notes: Sequence[str]) -> int:
    """Return how many rows of the terminal the notes will take."""
    screen = new_screen()
    for note in notes:
        screen.unwrapped(f"Caution: {note}")
    return screen.height


def _log_notes(notes: Sequence[str]) -> None:
    """Log the notes, with those that put the result in doubt first."""
    for note in sorted(notes, key=lambda note: not isinstance(note, Doubt)):
        log.warning(str(note), extra={"is_doubt": isinstance(note, Doubt)})


def _exit_with_decision(findings: "Findings") -> NoReturn:
    """Exit with 0 if the run's checks pass or it has none, 1 if they fail, and 3 if they are undecided."""
    from mcq_robust.results.checks import overall

    sys.exit(_EXIT_CODES[overall(findings.checks)])
