"""The lines and the order in which the terminal, Markdown and JUnit show cards."""

from collections.abc import Sequence
from typing import NamedTuple

from mcq_robust.reports.document import MARKS, Card, Fact, Report, Tone


def fact_text(fact: Fact) -> str:
    """Return a fact on one line, with what it should be compared with."""
    return f"{fact.label}: {fact.value} ({fact.reference})" if fact.reference else f"{fact.label}: {fact.value}"


def all_facts(card: Card) -> list[Fact]:
    """Return a card's headline, if it has one, and then its other facts."""
    return [card.headline, *card.facts] if card.headline else card.facts


def card_heading(card: Card, report: Report) -> str:
    """Return the heading of a model's card in the report, with "(simulated)" added for a simulated model."""
    heading = card.title or card.model
    if card.model in report.simulated and "simulated" not in heading:
        return f"{heading} (simulated)"
    return heading


def real_models_first(cards: Sequence[Card], report: Report) -> list[Card]:
    """Return the cards in their order, but with those of simulated models last."""
    return sorted(cards, key=lambda card: card.model in report.simulated)


class LaterFinding(NamedTuple):
    """A result outside the headline, as a short report mentions it."""

    tone: Tone
    line: str
    summary: str = ""


def later_findings(report: Report) -> list[LaterFinding]:
    """Return the results outside the headline that are not good, the worst first."""
    findings = []
    for section in report.sections:
        if section is report.headline or section.name == "checks":  # A gate's decision has a line of its own.
            continue
        for card in real_models_first(section.cards, report):
            if card.tone != "good":
                findings.append(LaterFinding(card.tone, f"{card_heading(card, report)}: {card.verdict}", card.summary))
        if not section.cards and section.tone and section.tone != "good":
            line = section.problem or section.title
            findings.append(LaterFinding(section.tone, line, " ".join(section.sentences[:1])))
    return sorted(findings, key=lambda finding: list(MARKS).index(finding.tone))
