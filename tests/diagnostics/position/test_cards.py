"""Each kind of model gets a card that says no more than was measured, and what to do next."""

import dataclasses
import re

import numpy as np
import pytest
from planted_reports import cell, findings_of, only_card, position_section

from mcq_robust.reports.document import Fact


def with_choices(planted, chosen):
    frame = planted.trials.assign(chosen=chosen)
    return dataclasses.replace(planted, trials=frame.assign(right=(frame.gold == frame.chosen).astype(float)))


def purposes(card):
    return " ".join(step.purpose for step in card.next_steps)


def test_a_collapse_is_given_with_its_start_both_accuracies_and_its_evidence():
    card = only_card(cell(4, 0.9), cell(10, 0.8), cell(50, 0.5, 0.5), cell(100, 0.5, 0.5))
    assert (card.verdict, card.tone, card.doubts) == ("Prefix collapse", "bad", [])
    assert card.summary.startswith("From N=50 on, ") and card.summary.endswith("At N=10, no bias was found.")
    assert card.facts[:2] == [
        Fact("Accuracy", "90% at N=4, 50% at N=100", "chance is 25% at N=4, 1% at N=100"),
        Fact("Wrong choices on options 1-10 of 100", "100 of 100, or 100%", "chance is 10%"),
    ]
    assert "`pad`" in purposes(card) and "`cure`" in purposes(card)


@pytest.mark.parametrize(
    ("other_cells", "opening", "ending"),
    [
        ([], "At N=50, ", "No shorter list was tested."),
        ([cell(10, 0.5, trials=8)], "At N=50, ", "At N=10, there are too few answers to tell."),
        ([cell(10, 0.92, 0.08)], "At N=50, ", "A milder bias also shows at N=10."),
        ([cell(20, 0.5, 0.5), cell(100, 0.5)], "At N=20 and 50, ", "No shorter list was tested."),
    ],
)
def test_the_start_of_a_collapse_is_placed_no_more_exactly_than_it_was_tested(other_cells, opening, ending):
    summary = only_card(cell(50, 0.5, 0.5), *other_cells).summary
    assert summary.startswith(opening) and summary.endswith(ending)


def test_a_bias_that_touches_few_answers_is_mild():
    card = only_card(cell(50, 0.93, 0.07))
    assert (card.verdict, card.tone) == ("Mild bias to early options", "warning")


def test_a_model_that_reads_half_of_the_list_is_not_called_mildly_biased():
    planted = cell(100, 1, trials=1000)
    gold = planted.trials.gold
    half_reader = with_choices(planted, np.where(gold <= 50, gold, np.random.default_rng(0).integers(1, 51, 1000)))
    findings = findings_of(half_reader)
    (card,) = position_section(findings).cards
    assert findings.cells[0].place.verdict == "biased"
    assert (card.verdict, card.tone) == ("Biased by position", "bad")
    assert Fact("Accuracy in the second half (positions 51-100)", "0% at N=100", "100% elsewhere") in card.facts


def test_a_bias_for_labels_alone_is_not_called_a_bias_for_positions():
    by_label = cell(20, 0.5, 0.5).trials
    shuffled = cell(20, 0.5, labels="shuffled")
    shuffled.trials["gold_label"] = by_label.gold
    shuffled.trials["chosen_label"] = by_label.chosen
    card = only_card(cell(20, 0.5, 0.5), shuffled)
    assert card.verdict == "Biased by label"
    assert card.facts[1] == Fact("Wrong choices on the first 2 labels at N=20", "100 of 100, or 100%", "chance is 10%")
    assert card.doubts == ['In other conditions its verdict is "Prefix collapse" (ordered labels).']


def test_a_fall_with_no_bias_leads_to_the_rematch():
    card = only_card(cell(4, 0.9), cell(100, 0.5))
    assert (card.verdict, card.tone) == ("Accuracy falls, no bias found", "warning")
    assert "--rematch" in card.next_steps[0].purpose


def test_a_guesser_is_not_praised_and_its_accuracy_is_not_said_to_fall():
    card = only_card(cell(4, 0.25), cell(50, 0.02))
    assert (card.verdict, card.tone) == ("Not shown to beat chance", "warning")
    assert card.facts[0] == Fact("Accuracy", "25% at N=4, 2% at N=50", "chance is 25% at N=4, 2% at N=50")


def test_a_collapse_to_chance_says_so():
    assert only_card(cell(50, 0.02, 0.98)).doubts == [
        "At N=50, these trials cannot tell whether it does better than guessing."
    ]


def test_a_perfect_model_is_good_with_too_few_errors_to_judge():
    card = only_card(cell(4, 1), cell(100, 1))
    assert (card.verdict, card.tone) == ("No bias found", "good")
    assert card.facts[1].value == "0 in 200 answers"
    assert "too few wrong choices to tell" in card.doubts[0]


@pytest.mark.parametrize(
    ("status", "remedy"),
    [
        ("unparsed", "as JSON"),
        ("truncated", "output limit"),
        ("too_long", "shorter list"),
        ("error", "send them again"),
        ("refused", "declined"),
    ],
)
@pytest.mark.parametrize("silent", [0.7, 1.0])
def test_a_model_that_seldom_answers_gets_the_remedy_for_its_status(status, remedy, silent):
    card = only_card(cell(50, 1 - silent, silent=silent, status=status))
    assert card.verdict == "Too few usable answers"
    assert card.facts[1] == Fact("No usable answer at N=50", f"{200 * silent:.0f} of 200 trials", "the limit is 20%")
    assert remedy in purposes(card)


def test_unanswered_trials_that_could_hide_a_collapse_are_a_doubt():
    card = only_card(cell(50, 0.7, silent=0.18))
    assert card.verdict == "No bias found"
    assert card.doubts == [
        "At N=50, 36 of 200 trials gave no usable answer. With those answers, the verdict at this N might differ."
    ]


def test_a_run_in_which_every_call_failed_has_a_card():
    card = only_card(cell(50, 0, silent=1, status="failed"))
    assert (card.tone, card.facts[0].value) == ("unknown", "not known")


def test_all_cards_quote_one_dataset_and_name_the_others():
    cards = position_section(
        findings_of(
            cell(50, 0.8, model="sound", dataset="first"),
            cell(50, 0.7, model="sound", dataset="second"),
            cell(50, 0.8, model="weak", dataset="first"),
            cell(50, 0.5, 0.5, model="weak", dataset="second"),
        )
    ).cards
    assert all(card.summary.startswith("At N=50 (second), ") for card in cards)
    assert [card.facts[0].value for card in cards] == ["70% at N=50", "50% at N=50"]
    assert [card.doubts for card in cards] == [[], ['In other conditions its verdict is "No bias found" (first).']]


def test_the_shared_dataset_does_not_hide_a_collapse_on_another():
    _, second = position_section(
        findings_of(
            cell(50, 0.5, 0.5, model="a", dataset="first"),
            cell(50, 0.8, model="a", dataset="second"),
            cell(50, 0.9, model="b", dataset="first"),
            cell(50, 0.4, 0.6, model="b", dataset="second"),
        )
    ).cards
    assert second.verdict == "Prefix collapse" and "(second)" in second.summary
    assert second.facts[-1] == Fact("Accuracy (first)", "90% at N=50", "chance is 2%")


def test_a_few_items_of_an_odd_size_do_not_speak_for_a_log():
    card = only_card(cell(3, 0.5, trials=4), cell(10, 0.6), cell(11, 0.5, trials=2))
    assert (card.verdict, card.facts[0].value) == ("No bias found", "60% at N=10")


def test_a_label_prior_stands_beside_a_verdict_of_no_bias():
    planted = cell(10, 0.7)
    scores = np.log(np.tile([0.43, *[0.57 / 9] * 9], (200, 1)))
    planted.trials["gold_label"] = planted.trials.gold
    planted.trials["scores"] = list(scores)
    card = only_card(planted)
    assert card.verdict == "No bias found"
    ratio = re.search(r"its probabilities give one label (\S+) times the average", card.doubts[0])[1]
    assert float(ratio) == pytest.approx(4.3, abs=0.15)


def test_a_card_names_a_milder_bias_at_a_larger_n():
    card = only_card(cell(10, 0.5, 0.5), cell(50, 0.9, 0.05, trials=1000))
    assert card.verdict == "Prefix collapse"
    assert card.summary.endswith("A milder bias shows at N=50.")


def test_milder_biases_on_both_sides_of_a_collapse_share_one_sentence():
    card = only_card(cell(10, 0.92, 0.08), cell(20, 0.5, 0.5), cell(50, 0.9, 0.05, trials=1000))
    assert card.summary.endswith("instead of the right one. A milder bias also shows at N=10 and 50.")


def test_a_solver_whose_trials_fail_is_not_cleared_by_its_answered_calls():
    failing = cell(10, 0.5, silent=0.5, status="error", solver="tournament:5")
    card = only_card(dataclasses.replace(failing, calls=cell(10, 1.0).trials.drop(columns="level").assign(n=10)))
    assert card.verdict == "Too few usable answers"


def test_a_model_whose_requests_often_fail_is_not_sent_to_longer_lists():
    card = only_card(cell(10, 0.9, trials=211, silent=0.1, status="too_long"))
    assert card.verdict == "No bias found"
    assert "shorter list" in purposes(card) and "longer lists" not in purposes(card)


def test_a_bias_with_four_options_is_not_blamed_on_length_and_may_be_worse_than_guessing():
    card = only_card(cell(4, 0.1, 0.8), cell(50, 0.5, 0.5))
    assert "At N=4, it does worse than guessing." in card.doubts
    assert "`pad`" not in purposes(card) and "`cure`" in purposes(card)


def test_a_mild_bias_names_the_limit_that_it_stays_under():
    assert "under 10% of all its answers" in only_card(cell(50, 0.92, 0.08)).summary
    assert "a pull under 0.25" in only_card(cell(50, 0.2, 0.14, trials=600)).summary


def test_no_bias_found_states_the_largest_sag_that_any_of_its_lists_leaves_open():
    cells = [cell(20, 1.0, trials=100), cell(100, 1.0, trials=300)]
    # With 0 misses in the 80 trials inside a sag, the rate of misses is under 1 - 0.05 ** (1 / 80) = 3.7%.
    assert "its accuracy sags by 4 points or more in the middle of the list" in only_card(*cells).summary


def test_a_larger_bias_to_the_end_is_named_before_the_lean_to_the_start():
    planted = cell(50, 0.5, trials=300)
    gold = planted.trials.gold.to_numpy()
    trial = np.arange(len(gold))
    card = only_card(with_choices(planted, np.where(trial % 4, 46, 1) + trial % 5))
    assert card.verdict == "Biased by position"
    assert card.summary.startswith(
        "At N=50, its wrong choices crowd into the end of the list (positions 46-50). "
        "Its wrong choices also favour the start of the list, but that bias is smaller."
    )
