"""A rematch's card blames the long list only when errors made at random are allowed for."""

import dataclasses

import numpy as np
import pytest
from planted_reports import cell, findings_of

from mcq_robust.diagnostics.distractors.report import section
from mcq_robust.reports.wording import Names


def rematched(result, trials=200, **failures):
    planted = cell(50, 0.5, trials=trials, **failures)
    planted.trials["rematch"] = np.where(planted.trials.right == 1, "", result)
    return dataclasses.replace(planted, is_deterministic=True)


@pytest.mark.parametrize(
    ("cells", "verdict", "advice"),
    [
        ([cell(4, 0.9), rematched("taken_back")], "The long list causes errors", "`cure`"),
        ([rematched("taken_back")], "Cause of errors undecided", "Add N=4"),
        ([rematched("stands", trials=10)], "Cause of errors undecided", "trials should decide"),
        ([rematched("unanswered")], "Cause of errors undecided", ""),
        ([rematched("stands", silent=0.3, status="too_long")], "Cause of errors undecided", ""),
        ([rematched("stands")], "The long list costs little", ""),
        ([cell(4, 0.5), rematched("taken_back")], "The long list costs little", ""),
    ],
)
def test_the_verdict_and_its_next_step(cells, verdict, advice):
    findings = findings_of(*cells)
    (card,) = section(findings, Names(findings)).cards
    assert card.verdict == verdict
    assert [advice in step.purpose for step in card.next_steps] == ([True] if advice else [])


def test_the_short_report_says_which_list_the_rematch_is_of():
    long_list = rematched("taken_back")
    findings = findings_of(cell(4, 0.9), long_list)
    (line,) = section(findings, Names(findings)).key_lines
    assert f"(N={long_list.key.condition.n}) with four options. Accuracy lost to the list: 40.0" in line


@pytest.mark.parametrize("is_deterministic", [True, False])
def test_the_cost_includes_sampling_noise_unless_the_replies_are_deterministic(is_deterministic):
    findings = findings_of(
        cell(4, 0.9), dataclasses.replace(rematched("taken_back"), is_deterministic=is_deterministic)
    )
    result = section(findings, Names(findings))
    (card,) = result.cards
    assert card.verdict == (
        "The long list causes errors" if is_deterministic else "The long list or sampling causes errors"
    )
    for text in (card.facts[0].value, " ".join(card.doubts), card.next_steps[0].purpose, result.tables[0].note):
        assert ("sampling noise" in text) is not is_deterministic
    assert ("--temperature 0" in card.next_steps[0].purpose) is not is_deterministic
    assert findings.summary()["cells"][1]["rematch"]["includes_sampling_noise"] is not is_deterministic
