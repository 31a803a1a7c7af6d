"""Writes the files of a report. All of them can be made again from the findings, so each is simply replaced."""

import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path

from mcq_robust.core.errors import log
from mcq_robust.reports import drawing, exports, glossary, html, junit, latex, markdown, methods
from mcq_robust.reports.browser import Browser
from mcq_robust.reports.document import Figure, Report
from mcq_robust.reports.file_list import replace_file_list
from mcq_robust.reports.html_downloads import METHODS_FILE, REFERENCES_FILE
from mcq_robust.reports.writing import write_file
from mcq_robust.results.findings import Findings

_NOT_EXPORTED = ["original_steps", "variant_steps", "is_semantic", "is_error", "is_served"]


def warm_up() -> None:
    """Do the work that needs no findings, while the run still waits for replies: load fonts, templates and terms."""
    drawing.rendered(Figure("", "", (1, 1), lambda canvas: drawing.title(canvas.subplots(), "0")))
    html.load_templates()
    glossary.term_pattern()


def write_report(folder: Path, findings: Findings, report: Report, browser: Browser | None = None) -> None:
    """Write the page and every file beside it, and log which fonts to install if the figures lack any."""
    figure_files, font_notes = _draw_figures(report)
    files: dict[str, bytes | str] = {**figure_files, **_table_files(report)}
    files[METHODS_FILE] = methods.as_markdown(findings)
    files[REFERENCES_FILE] = methods.as_bibtex(findings)
    files["summary.md"] = markdown.summary(findings, report)
    files["report.html"] = html.page(dataclasses.replace(report, notes=[*report.notes, *font_notes]), files, browser)
    if findings.checks:
        files["junit.xml"] = junit.junit_xml(findings, report)

    summary = json.dumps(findings.summary(), ensure_ascii=False, indent=1) + "\n"
    all_files: dict[str, bytes | str | Iterator[bytes]] = {"summary.json": summary, **_csv_files(findings), **files}
    replace_file_list(folder, list(all_files))
    for name, content in all_files.items():
        write_file(folder / name, content)
    for note in font_notes:
        log.warning(note)


def _csv_files(findings: Findings) -> dict[str, Iterator[bytes]]:
    """Return the CSV files. They can be large, so each is made only as it is written."""
    files = {}
    for name, frame in findings.frames.items():
        files[f"{name}.csv"] = exports.csv_pieces(frame.drop(columns=_NOT_EXPORTED, errors="ignore"))
    return files


def _draw_figures(report: Report) -> tuple[dict[str, bytes], list[str]]:
    """Return every figure in every format, and the distinct notes on text that could not be drawn."""
    files = {}
    notes: list[str] = []
    for section in report.sections:
        for figure in section.figures:
            for extension, image in drawing.rendered(figure, warn=notes.append).items():
                files[f"figures/{figure.name}.{extension}"] = image
    return files, list(dict.fromkeys(notes))


def _table_files(report: Report) -> dict[str, str]:
    """Return every table that has a name, as Markdown and as LaTeX."""
    files = {}
    for section in report.sections:
        for table in section.tables:
            if table.name:
                files[f"tables/{table.name}.md"] = exports.markdown_table(table)
                files[f"tables/{table.name}.tex"] = latex.latex_table(table)
    return files
