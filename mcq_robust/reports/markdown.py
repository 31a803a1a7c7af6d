"""A report's answer as Markdown, short enough for a pull request. Users' and models' text stays text."""

import re
from collections.abc import Iterator, Sequence

from mcq_robust.reports import glossary
from mcq_robust.reports.card_text import card_heading, fact_text, later_findings, real_models_first
from mcq_robust.reports.document import MARKS, Card, NextStep, Report, Table
from mcq_robust.reports.exports import code_block, markdown_table, markdown_text
from mcq_robust.reports.overview import gate_decision
from mcq_robust.results.findings import Findings

_MOST_ROWS_UNFOLDED = 12
_MOST_CARDS_UNFOLDED = 3
_MOST_ROWS = 100
"""GitHub takes at most 65,536 characters in a comment."""


def summary(findings: Findings, report: Report) -> str:
    """Return summary.md: the question, the cards, the main table, and in folded blocks the notes, command and terms."""
    blocks = [f"## {markdown_text(report.title)}"]
    if decision := gate_decision(findings):
        blocks.append(f"**{decision}**")
    blocks += map(markdown_text, report.introduction)
    blocks += [f"**Caution:** {markdown_text(doubt)}" for doubt in report.doubts]
    blocks += _answer(report)
    for section in report.sections:
        if section.key_lines and section is not report.headline:
            blocks += [f"### {markdown_text(section.title)}", *map(markdown_text, section.key_lines)]
    blocks += _later_findings(report)
    blocks += _effective_options_table(report)
    blocks += _main_table(report)
    # Blocks of code are removed before the text is searched for terms.
    terms = glossary.terms_in(re.sub(r"(?ms)^(`{3,}).*?^\1$", "", block) for block in blocks)
    blocks += _folded("Notes", [markdown_text(note) for note in report.notes])
    blocks += _folded("How to repeat this", list(_how_to_repeat(report)))
    definitions = [f"- **{markdown_text(term.name)}**: {markdown_text(term.definition)}" for term in terms]
    blocks += _folded("What the terms mean", ["\n".join(sorted(definitions, key=str.casefold))])
    return "\n\n".join(filter(None, blocks)) + "\n"


def _answer(report: Report) -> Iterator[str]:
    """Yield the Markdown blocks of the report's main result: its sections up to the first that has cards."""
    for section in report.sections:
        for card in real_models_first(section.cards, report):
            yield from _card(card, report, is_one_of_many=len(section.cards) > _MOST_CARDS_UNFOLDED)
        if not section.cards:
            yield from map(markdown_text, section.sentences)
        yield from (code_block(code, "python") for code in section.code)
        yield from _steps(section.next_steps)
        if section is report.headline:
            return


def _card(card: Card, report: Report, *, is_one_of_many: bool) -> Iterator[str]:
    """Yield a card. Among many, its facts and next steps are folded."""
    yield f"### {MARKS[card.tone]} {markdown_text(card_heading(card, report))}: {markdown_text(card.verdict)}"
    if card.headline:
        yield f"**{markdown_text(fact_text(card.headline))}**"
    yield markdown_text(card.summary)
    cautions = [f"**Caution:** {markdown_text(doubt)}" for doubt in card.doubts]
    facts = "\n".join(f"- {markdown_text(fact_text(fact))}" for fact in card.facts)
    if is_one_of_many:
        yield from cautions
        yield from _folded("Evidence and next steps", [facts, *_steps(card.next_steps)])
    else:
        yield from (facts, *cautions, *_steps(card.next_steps))


def _steps(steps: Sequence[NextStep]) -> Iterator[str]:
    """Yield each step's purpose, and its command in a block of code."""
    for step in steps:
        yield markdown_text(step.purpose)
        if step.command:
            yield code_block(step.command)


def _later_findings(report: Report) -> Iterator[str]:
    """Yield a list of the results outside the headline that are not good."""
    lines = []
    for finding in later_findings(report):
        lines.append(f"- {MARKS[finding.tone]} **{markdown_text(finding.line)}** {markdown_text(finding.summary)}")
    if lines:
        yield "### Also in the report"
        yield "\n".join(lines)


def _effective_options_table(report: Report) -> list[str]:
    """Return the table that compares effective options, if there is one and it is short."""
    for section in report.sections:
        if section.name == "effective-options" and report.headline:
            table = section.tables[0]
            if 1 < len(table.rows) <= _MOST_ROWS_UNFOLDED:
                return [f"### {markdown_text(table.title)}", markdown_table(table).strip(), markdown_text(table.note)]
    return []


def _main_table(report: Report) -> list[str]:
    """Return the headline's main table, or else the first main table. A long one is folded."""
    sections = sorted(report.sections, key=lambda section: section is not report.headline)
    tables: list[Table] = []
    for section in sections:
        tables += [table for table in section.tables if table.is_main]
    if not tables:
        return []
    table = tables[0]
    if len(table.rows) > _MOST_ROWS:
        return [f"The main table has {len(table.rows):,} rows. It is in tables/{markdown_text(table.name)}.md."]
    blocks = [markdown_table(table).strip(), markdown_text(table.note)]
    if len(table.rows) > _MOST_ROWS_UNFOLDED:
        return _folded("The main table", [f"**{markdown_text(table.title)}**", *blocks])
    return [f"### {markdown_text(table.title)}", *blocks]


def _how_to_repeat(report: Report) -> Iterator[str]:
    """Yield the command in a block of code, and then a list of the other facts."""
    lines = []
    for fact in report.repeat:
        if fact.label == "Command":
            yield f"Command ({markdown_text(fact.reference)}):" if fact.reference else "Command:"
            yield code_block(fact.value)
        else:
            lines.append(f"- {markdown_text(fact_text(fact))}")
    yield "\n".join(lines)


def _folded(label: str, blocks: Sequence[str]) -> list[str]:
    """Return blocks that are hidden until their label is clicked. The label is HTML, so it holds no user's text."""
    if not any(blocks):
        return []
    return [f"<details><summary>{label}</summary>", *blocks, "</details>"]
