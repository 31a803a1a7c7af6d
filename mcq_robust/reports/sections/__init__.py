"""One file an analysis: its sentences, figures and tables."""

from mcq_robust.diagnostics.findings import Findings
from mcq_robust.reports.document import Section
from mcq_robust.reports.sections import (
    asking,
    breakdown,
    checks,
    contrasts,
    cure,
    distractors,
    gap,
    padding,
    positions,
    probabilities,
    ranking,
    stability,
    tools,
    usage,
)
from mcq_robust.reports.wording import Names


def sections_of(findings: Findings) -> list[Section]:
    """The most decisive first."""
    names = Names(findings)
    builders = (
        checks.section,
        contrasts.comparison,
        padding.section,
        cure.section,
        tools.section,
        tools.absence,
        ranking.section,
        positions.section,
        distractors.section,
        probabilities.section,
        asking.section,
        contrasts.mitigations,
        contrasts.perturbations,
        stability.section,
        gap.section,
        breakdown.section,
        breakdown.what_was_read,
        usage.section,
    )
    return [build(findings, names) for build in builders]
