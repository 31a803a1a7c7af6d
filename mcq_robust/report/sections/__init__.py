"""One file an analysis: its sentences, figures and tables."""

from mcq_robust.diagnostics.findings import Findings
from mcq_robust.report.document import Section
from mcq_robust.report.sections import asking, checks, contrasts, gap, padding, positions, stability, usage
from mcq_robust.report.wording import Names


def sections_of(findings: Findings) -> list[Section]:
    """The most decisive first."""
    names = Names(findings)
    builders = (
        checks.section,
        contrasts.comparison,
        padding.section,
        positions.section,
        asking.section,
        contrasts.mitigations,
        contrasts.perturbations,
        stability.section,
        gap.section,
        usage.section,
    )
    return [build(findings, names) for build in builders]
