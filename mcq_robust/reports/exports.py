"""Tables as CSV and Markdown, and a gate's result as JUnit XML. In each, users' and models' text stays text."""

import csv
import io
import json
import re
from collections.abc import Sequence
from xml.etree import ElementTree

import pandas as pd

from mcq_robust.core.text import one_line, printable
from mcq_robust.diagnostics.findings import Findings
from mcq_robust.reports.document import Section, Table

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def _csv_cell(value: object) -> object:
    if isinstance(value, dict):
        value = json.dumps(value, ensure_ascii=False) if value else ""
    if isinstance(value, str):
        # A spreadsheet would run this as a formula. The project's reader takes the apostrophe off again.
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value.replace("\x00", "\\x00")
    return "" if value is None or value is pd.NA or value != value else value


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """With a byte-order mark if there is anything beyond ASCII, since Excel needs one to see UTF-8."""
    writer = csv.writer(buffer := io.StringIO())
    writer.writerow(map(_csv_cell, frame.columns))
    for start in range(0, len(frame), 10_000):
        writer.writerows(
            map(_csv_cell, row) for row in frame[start : start + 10_000].astype(object).to_numpy().tolist()
        )
    text = buffer.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*|<>&~$]|(?<!\w)_|_(?!\w)|\](?=[(\[:])|^#", r"\\\g<0>", printable(one_line(text)))


def markdown_table(table: Table) -> str:
    rule = ["---" if index < table.text_columns else "---:" for index in range(len(table.columns))]
    header, *rows = ([markdown_text(cell) for cell in row] for row in (table.columns, *table.rows))
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def markdown_summary(findings: Findings, sections: Sequence[Section]) -> str:
    """Short enough for a pull request: the ranking, the finding, and the main table."""
    lines = [f"## {markdown_text(findings.title or f'mcq-robust {findings.command}')}"]
    tables = [table for section in sections for table in section.tables if table.name]
    lines += [f"{markdown_table(table)}\n{markdown_text(table.note)}" for table in tables if table.opens]
    lines += [markdown_text(sentence) for section in sections for sentence in section.sentences]
    lines += [markdown_table(table).strip() for table in tables if table.terminal and not table.opens][:1]
    lines += [f"Note: {markdown_text(note)}" for note in findings.notes]
    return "\n\n".join([*lines, f"Signature: {markdown_text(findings.signature)}"]) + "\n"


def junit(findings: Findings) -> bytes:
    """An undecided check is an error, and not a skip, so that CI does not show it as green."""
    tags = {"fail": "failure", "undecided": "error"}
    counts = {
        f"{tag}s": str(sum(check.decision == decision for check in findings.checks)) for decision, tag in tags.items()
    }
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", {"name": f"mcq-robust {findings.command}", "tests": str(len(findings.checks)), **counts}
    )
    ElementTree.SubElement(
        ElementTree.SubElement(suite, "properties"), "property", name="signature", value=printable(findings.signature)
    )
    for check in findings.checks:
        group = f"{check.group} (simulated)" if check.group in findings.simulated else check.group
        case = ElementTree.SubElement(suite, "testcase", classname=printable(group), name=printable(check.name))
        if check.decision in tags:
            ElementTree.SubElement(case, tags[check.decision], message=printable(check.message))
        else:
            ElementTree.SubElement(case, "system-out").text = printable(check.message)
    if findings.notes:
        ElementTree.SubElement(suite, "system-out").text = printable("\n".join(findings.notes))
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document
