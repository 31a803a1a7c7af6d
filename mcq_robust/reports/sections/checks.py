"""A gate's decision."""

from mcq_robust.diagnostics.findings import Findings
from mcq_robust.diagnostics.gate import overall
from mcq_robust.reports.document import Section, Table
from mcq_robust.reports.wording import Names, listed

_WORDS = {"pass": "PASS", "fail": "FAIL", "undecided": "UNDECIDED"}


def section(findings: Findings, names: Names) -> Section:
    if not findings.checks:
        return Section()
    sentences = []
    for group in dict.fromkeys(check.group for check in findings.checks):
        own = [check for check in findings.checks if check.group == group]
        decision = overall(own)
        reasons = list(dict.fromkeys(check.message for check in own if check.decision == decision))
        said = "it meets every check" if decision == "pass" and len(reasons) > 1 else listed(reasons, 3)
        sentences.append(f"{_WORDS[decision]}: {names.model(group)}: {said}.")
    rows = [[names.model(check.group), check.name, _WORDS[check.decision], check.message] for check in findings.checks]
    return Section(
        sentences, tables=[Table("checks", "The gate", ["Model", "Check", "Result", "Why"], rows, text_columns=4)]
    )
