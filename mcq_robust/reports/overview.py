"""What a short report adds to its cards: what N means, a gate's decision, and a small table of accuracy by N."""

import dataclasses

from mcq_robust.core.outcomes import COULD_NOT_BE_ASKED
from mcq_robust.reports.document import ABSENT, Report, Table
from mcq_robust.reports.percentages import percent
from mcq_robust.reports.same_items import same_items_note
from mcq_robust.reports.wording import Names
from mcq_robust.results.cell_trials import CellKey
from mcq_robust.results.checks import overall
from mcq_robust.results.findings import Findings

_HEADLINES_ON_ACCURACY = ("position", "ranking")


def legend(findings: Findings, report: Report) -> str:
    """Return a sentence that says what N is, or nothing if no question had options."""
    conditions = [key.condition for key in findings.keys if key.condition.n]
    if not conditions:
        return ""
    if findings.datasets and all(dataset.shape == "tool" for dataset in findings.datasets):
        return "N is the number of tools that a request was shown with."
    if findings.get_by_name("effective_options") and report.headline and report.headline.name in _HEADLINES_ON_ACCURACY:
        return (
            "N is the number of options that a question was shown with. Effective options is the N at which a model "
            "has lost 15% of its lead over guessing."
        )
    return "N is the number of options that a question was shown with."


def gate_decision(findings: Findings) -> str:
    """Return a line with the decision of the whole gate, or nothing if there is no gate."""
    return f"The gate's decision: {overall(findings.checks).upper()}" if findings.checks else ""


def _effective_options_table(report: Report) -> Table | None:
    """Return the table of effective options without its note, unless the one card already says all that it holds."""
    for section in report.sections:
        for table in section.tables:
            if table.name == "effective-options" and len(table.rows) > 1:
                return dataclasses.replace(table, title="", note="")
    return None


def accuracy_by_n(findings: Findings, report: Report) -> Table | None:
    """Return each model's accuracy at each N, if that is what the headline is about and there are several N."""
    cells = [cell for cell in findings.cells if cell.key.condition.n]
    sizes = sorted({cell.key.condition.n for cell in cells})
    if len(sizes) < 2 or report.headline is None or report.headline.name not in _HEADLINES_ON_ACCURACY:
        return None
    if any(cell.is_searched for design in findings.designs for cell in design.cells):
        return _effective_options_table(report)  # Each model has its own N, so this table would be mostly empty.

    note = ""
    series: dict[CellKey, dict[int, str]] = {}
    for cell in cells:
        text = percent(cell.curve_accuracy.value)
        if any(cell.statuses[status] for status in COULD_NOT_BE_ASKED):
            text += "*"
            note = "* Requests that the server turned down are left out."
        series.setdefault(cell.key.but(n=0), {})[cell.key.condition.n] = text

    note = (note + same_items_note(cells)).strip()
    names = Names(findings)
    has_conditions = len({names.condition(key) for key in series}) > 1
    rows = []
    for key in sorted(series, key=lambda key: key.model in report.simulated):
        labels = [names.model(key.model), names.condition(key)] if has_conditions else [names.model(key.model)]
        rows.append([*labels, *(series[key].get(n, ABSENT) for n in sizes)])
    headings = ["Accuracy", "Condition"] if has_conditions else ["Accuracy"]
    return Table("", "", [*headings, *(f"N={n}" for n in sizes)], rows, text_columns=len(headings), note=note)
