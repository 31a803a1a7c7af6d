"""The report in 80 columns: briefly, or with every card, sentence and table.

All text goes in as Text, so that none of it is read as markup.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mcq_robust.core.text import counted
from mcq_robust.reports.card_text import all_facts, card_heading, fact_text, later_findings, real_models_first
from mcq_robust.reports.document import MARKS, Card, NextStep, Report, Section, Table, Tone
from mcq_robust.reports.terminal_screen import COLOURS, Screen
from mcq_robust.reports.terminal_tables import print_outline_table, print_table

_ALL = 1_000
_MOST_LATER_FINDINGS = 4


class _Detail(NamedTuple):
    """How much of the headline is shown."""

    facts: int
    steps: int
    has_table: bool = False
    has_later_summaries: bool = False
    whole_cards: int = _ALL
    """How many cards are shown whole, the worst first. The others get their verdict and `listed_facts` facts."""
    listed_facts: int = 1
    steps_if_bad: int = 0
    """How many steps a card with a bad verdict shows, if that is more than `steps`."""


_EVERYTHING = _Detail(facts=_ALL, steps=_ALL)
_FROM_MOST_TO_LEAST = (
    _Detail(facts=4, steps=3, has_table=True, has_later_summaries=True),
    _Detail(facts=2, steps=2, has_table=True, has_later_summaries=True),
    _Detail(facts=2, steps=2, has_table=True),
    _Detail(facts=2, steps=1, has_table=True),
    _Detail(facts=2, steps=2),
    _Detail(facts=2, steps=1, steps_if_bad=2),
    _Detail(facts=2, steps=1),
    _Detail(facts=2, steps=1, whole_cards=2),
    _Detail(facts=2, steps=1, whole_cards=1, listed_facts=2),
    _Detail(facts=2, steps=1, whole_cards=1),
    _Detail(facts=2, steps=1, whole_cards=1, listed_facts=0),
)


def print_brief(screen: Screen, report: Report, *, legend: str, overview: Table | None, most_lines: int) -> None:
    """Print the report's answer in as much detail as fits in `most_lines`. No verdict of the headline is left out.

    `legend` is a line under the question, and `overview` is a small table to add if there is room.
    """
    for detail in _FROM_MOST_TO_LEAST:
        attempt = screen.blank_copy()
        attempt.paragraph(report.title, style="bold")
        attempt.paragraph(legend)
        attempt.gap()
        _print_answer(attempt, report, detail)
        if overview and detail.has_table:
            print_table(attempt, overview)
        for section in report.sections:
            _print_paragraphs(attempt, section.key_lines)
        _print_later_findings(attempt, report, detail)
        if attempt.height <= most_lines:
            break
    screen.extend(attempt)


def print_whole(screen: Screen, report: Report) -> None:
    """Print the report's introduction, every card, sentence and table, and how to repeat it."""
    screen.paragraph(report.title, style="bold")
    screen.gap()
    _print_paragraphs(screen, report.introduction)
    for section in report.sections:
        if section.title != report.title:
            screen.paragraph(section.title, style="bold underline")
        _print_paragraphs(screen, [section.introduction])
        for card in real_models_first(section.cards, report):
            _print_card(screen, card, report, _EVERYTHING)
        _print_paragraphs(screen, section.sentences)
        _print_code_and_steps(screen, section, _EVERYTHING)
        for table in section.tables:
            print_table(screen, table)
    screen.paragraph("How to repeat this", style="bold underline")
    for fact in report.repeat:
        screen.unwrapped(fact_text(fact))
    screen.gap()


def print_outline(screen: Screen, section: Section) -> None:
    """Print the tables, sentences and advice of a command that tests no model, such as a check of a dataset."""
    for table in section.tables:
        if table.terminal_columns:
            print_outline_table(screen, table)
    _print_paragraphs(screen, section.sentences)
    _print_code_and_steps(screen, section, _EVERYTHING)


def _print_answer(screen: Screen, report: Report, detail: _Detail) -> None:
    """Print the headline's cards. Any section that stands before them has no cards, so it speaks in its sentences."""
    for section in report.sections:
        if section is report.headline:
            _print_headline_cards(screen, section.cards, report, detail)
            _print_code_and_steps(screen, section, detail)
            return
        _print_paragraphs(screen, section.sentences)
        _print_code_and_steps(screen, section, detail)


def _print_headline_cards(screen: Screen, cards: Sequence[Card], report: Report, detail: _Detail) -> None:
    """Print the cards that are shown whole, and then list the others."""
    cards = real_models_first(cards, report)
    if len(cards) <= detail.whole_cards:
        for card in cards:
            _print_card(screen, card, report, detail)
        return

    worst_first = sorted(cards, key=lambda card: (card.model in report.simulated, list(MARKS).index(card.tone)))
    whole_cards = worst_first[: detail.whole_cards]
    for card in whole_cards:
        _print_card(screen, card, report, detail)
    for card in cards:
        if card not in whole_cards:
            doubts = f" ({counted(len(card.doubts), 'caution')} in the report)" if card.doubts else ""
            _print_verdict(screen, card.tone, f"{card_heading(card, report)}: {card.verdict}{doubts}")
            for fact in all_facts(card)[: detail.listed_facts]:
                screen.paragraph(fact_text(fact), indent=2, hanging=2)
    screen.gap()


def _print_card(screen: Screen, card: Card, report: Report, detail: _Detail) -> None:
    """Print a card's verdict, summary and doubts, with as many facts and next steps as `detail` allows."""
    _print_verdict(screen, card.tone, f"{card_heading(card, report)}: {card.verdict}")
    if card.headline:
        screen.paragraph(fact_text(card.headline), indent=2, hanging=2, style="bold")
    screen.paragraph(card.summary, indent=2)
    for fact in card.facts[: detail.facts]:
        screen.paragraph(fact_text(fact), indent=2, hanging=2)
    for doubt in card.doubts:
        screen.paragraph(f"Caution: {doubt}", indent=2, hanging=2)
    steps = max(detail.steps, detail.steps_if_bad) if card.tone == "bad" else detail.steps
    _print_steps(screen, card.next_steps[:steps], indent=2)
    screen.gap()


def _print_verdict(screen: Screen, tone: Tone, text: str) -> None:
    """Print a line with the mark and the colour of a tone."""
    screen.paragraph(f"{screen.mark(tone)} {text}", hanging=2, style=f"bold {COLOURS[tone]}")


def _print_steps(screen: Screen, steps: Sequence[NextStep], indent: int) -> None:
    """Print each step's purpose, with its command on a line of its own."""
    for step in steps:
        screen.paragraph(step.purpose, indent=indent)
        if step.command:
            screen.unwrapped(" " * (indent + 2) + step.command, style="cyan")


def _print_code_and_steps(screen: Screen, section: Section, detail: _Detail) -> None:
    """Print a section's code to copy, and the next steps that belong to none of its cards."""
    for code in section.code:
        screen.unwrapped(code)
        screen.gap()
    _print_steps(screen, section.next_steps[: detail.steps], indent=0)
    screen.gap()


def _print_paragraphs(screen: Screen, paragraphs: Sequence[str]) -> None:
    """Print each paragraph with an empty line after it."""
    for paragraph in paragraphs:
        screen.paragraph(paragraph)
        screen.gap()


def _print_later_findings(screen: Screen, report: Report, detail: _Detail) -> None:
    """Print a line for each of the worst findings after the headline, and count the others."""
    findings = later_findings(report)
    if not findings:
        return
    screen.paragraph("Also in the report:")
    for finding in findings[:_MOST_LATER_FINDINGS]:
        _print_verdict(screen, finding.tone, finding.line)
        if detail.has_later_summaries:
            screen.paragraph(finding.summary, indent=2)
    if len(findings) > _MOST_LATER_FINDINGS:
        screen.paragraph(f"  and {len(findings) - _MOST_LATER_FINDINGS} more")
    screen.gap()
