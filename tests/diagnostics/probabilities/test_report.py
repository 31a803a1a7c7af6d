"""A label prior is named, and leads to the solver that divides it out."""

import re

import msgspec
import numpy as np
import pytest
from planted_reports import cell, findings_of

from mcq_robust.diagnostics.probabilities.report import section
from mcq_robust.reports.wording import Names
from mcq_robust.results.notes import low_probability_notes


def findings_with_prior(prior):
    planted = cell(len(prior), 0.7)
    planted.trials["gold_label"] = planted.trials.gold
    planted.trials["scores"] = list(np.log(np.tile(prior, (200, 1))))
    return findings_of(planted)


def section_with_prior(prior):
    findings = findings_with_prior(prior)
    return section(findings, Names(findings))


def test_a_favourite_label_is_a_warning_with_a_next_step():
    result = section_with_prior([0.1, 0.1, 0.6, 0.1, 0.1])
    ratio = re.search(r"label number 3, which gets (\S+) times the average", result.sentences[0])[1]
    assert float(ratio) == pytest.approx(3, abs=0.15)
    assert (result.tone, len(result.next_steps)) == ("warning", 1)


@pytest.mark.parametrize(("probability", "warnings"), [(0.002, 1), (0.02, 0)])
def test_numbers_with_little_probability_get_a_warning(probability, warnings):
    notes = list(low_probability_notes(findings_with_prior([probability] * 5).cells))
    assert len(notes) == warnings and all("--answer-by number,text" in note for note in notes)


def test_an_even_prior_is_no_warning():
    result = section_with_prior([0.2] * 5)
    assert (result.tone, result.next_steps) == (None, [])


def test_a_run_that_has_answers_by_text_is_not_advised_to_add_them():
    (by_number,) = findings_with_prior([0.001] * 5).cells
    by_text = msgspec.structs.replace(by_number, key=by_number.key.but(answer_by="text"))
    (alone,) = low_probability_notes([by_number])
    (with_text,) = low_probability_notes([by_number, by_text])
    assert "--answer-by number,text" in alone and "--answer-by" not in with_text
