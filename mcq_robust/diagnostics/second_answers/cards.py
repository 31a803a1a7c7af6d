"""Puts what the check for second right answers found on the cards of `scale` and `check`."""

import dataclasses

from mcq_robust.core.text import counted
from mcq_robust.diagnostics.next_commands import NextCommands
from mcq_robust.diagnostics.ranking.origins import find_source
from mcq_robust.diagnostics.second_answers.result import SECOND_ANSWERS, UNSCREENED, SecondAnswers
from mcq_robust.diagnostics.second_answers.wording import describe_crowding, explain
from mcq_robust.reports.document import Card, Fact, NextStep
from mcq_robust.reports.percentages import percent
from mcq_robust.results.cell_trials import CellKey
from mcq_robust.results.findings import Findings


def _find_entry(findings: Findings, key: CellKey) -> SecondAnswers | None:
    """Return what the check found in one cell, or None if that cell showed no doubtful option."""
    return next((entry for entry in findings.get(SECOND_ANSWERS) if entry.key == key), None)


def withheld_card(findings: Findings, key: CellKey, verdict: str, setting: str) -> Card:
    """Return the card of a model whose verdict in the cell `key` is withheld. `setting` names that cell's condition."""
    entry = _find_entry(findings, key)
    assert entry
    without = "every trial showed one, so none is left to judge"
    if entry.trials_without:
        trials = counted(entry.trials_without, "trial")
        without = f'"{entry.verdict_without}" on {trials}, with an accuracy of {percent(entry.accuracy_without.value)}'
    facts = [Fact("Without them", without), Fact("If they count as right", f'"{entry.verdict_if_right}"')]
    if setting:
        facts.append(Fact("Condition", setting))
    doubt = "These texts may also be wrong, and merely attract this model. Only reading them can tell."
    return Card(key.model, "warning", verdict, explain(entry), facts, [doubt], next_steps(findings, key))


def with_doubtful_options(card: Card, findings: Findings, key: CellKey) -> Card:
    """Return a card whose verdict stands, with caveats if its errors in the cell `key` may be second right answers."""
    entry = _find_entry(findings, key)
    if entry and entry.choices:
        doubt = (
            f"At N={key.condition.n}, {describe_crowding(entry)}. If they are right too, the accuracy is too low. "
            "The verdict does not depend on them, but other borrowed options may be right as well."
        )
        card = dataclasses.replace(card, doubts=[*card.doubts, doubt])
    return card if card.tone == "good" else _with_unscreened_choices(card, findings, key)


def _with_unscreened_choices(card: Card, findings: Findings, key: CellKey) -> Card:
    """Return the card with a first caveat and a first step, if the cell `key` needed a judge and had none."""
    run, key_in_run = find_source(findings, key)
    entry = next((entry for entry in run.get(UNSCREENED) if entry.key == key_in_run), None)
    if entry is None:
        return card
    doubt = (
        "This result may describe the dataset and not the model. Here an option borrowed from another question can be "
        f"right too, and no judge removed such options. At N={key.condition.n}, {entry.borrowed_choices:,} of its "
        f"{counted(entry.wrong_choices, 'wrong choice')} went to borrowed options."
    )
    for cell in findings.cells:
        if cell.key == key and cell.distractors and cell.distractors.borrowed_options is not None:
            doubt += f" By chance, {percent(cell.distractors.borrowed_options)} would."
    steps = [*_advise_a_judge(run), *card.next_steps]
    return dataclasses.replace(card, doubts=[doubt, *card.doubts], next_steps=steps)


def next_steps(findings: Findings, key: CellKey) -> list[NextStep]:
    """Return the steps that settle whether a cell's doubtful options are right."""
    read = NextStep(
        "Read those texts beside their questions: trials.csv has each `chosen_text`. If they are right, use a stronger "
        "judge, or remove the rows that have them. If they are wrong, the model is drawn to them."
    )
    run, _ = find_source(findings, key)
    return [*_advise_a_judge(run), read]


def _advise_a_judge(run: Findings) -> list[NextStep]:
    """Return the step that repeats a run with a judge, unless it had one or is of a command that takes none."""
    if run.design is None or run.design.experiment.judges or run.design.command not in ("scale", "check"):
        return []
    purpose = "Have a strong model remove the borrowed options that are right. Put its name in place of JUDGE_MODEL."
    return [NextStep(purpose, NextCommands(run).again(judge=["JUDGE_MODEL"]))]
