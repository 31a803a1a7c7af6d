"""Each outcome of `pad` gets a card that says no more than was measured, and what to do next."""

import shlex

import pytest
from planted_reports import findings_of, section_of_run, unexplained_terms

from mcq_robust.core.types import Estimate
from mcq_robust.diagnostics.padding import report
from mcq_robust.diagnostics.padding.changes import growth_to_decide
from mcq_robust.diagnostics.padding.findings import PADDING, diagnose_padding
from mcq_robust.reports.wording import Names


def section_of(*cells):
    for one_cell in cells:
        one_cell.trials["level"] = float("nan")
    findings = findings_of(*cells)
    findings.add(PADDING, diagnose_padding(cells, 0.05))
    section = report.section(findings, Names(findings))
    assert unexplained_terms(section) == []
    return section


@pytest.fixture
def lists(cell):
    def make_lists(small, control, large, side="between", statuses=()):
        """Return N=4, its padded control and N=20, with this many right trials of 200."""
        return [cell(small, n=4), cell(control, n=4, side=side, like_n=20), cell(large, statuses=statuses)]

    return make_lists


@pytest.mark.parametrize(
    ("rights", "verdict", "words"),
    [
        ((200, 140, 140), "A long prompt costs accuracy", "5 points or more from the added options is ruled out"),
        ((200, 140, 130), "A long prompt costs accuracy", "after allowing for lucky guesses"),
        ((200, 52, 44), "A long prompt costs accuracy", "may already be guessing, so the run cannot show"),
        ((200, 180, 168), "A long prompt costs accuracy", "not decided whether the added options cost"),
        ((200, 200, 140), "More options cost accuracy", "a fall of 5 points from length is ruled out"),
        ((200, 192, 140), "More options cost accuracy", "not decided whether the longer prompt costs"),
        ((200, 140, 60), "Both length and options cost accuracy", "lower it further"),
        ((200, 200, 200), "Neither length nor options cost much", "the longer prompt costs less than 5 points"),
        ((200, 192, 184), "Length or options undecided", "neither show nor rule out"),
        ((200, 100, 200), "Length or options undecided", "padding does harm by itself"),
        ((200, 200, 140, "front"), "Length or options undecided", "padding at one end"),
        ((0, 0, 0), "Too inaccurate to find a cause", "not shown to be better than guessing"),
        ((200, 200, 200, "between", ["too_long"] * 200), "Long prompts could not be asked", "too long for the model"),
        ((200, 200, 200, "between", ["too_long"] * 60), "Long prompts could not be asked", "Up to 30% of the prompts"),
        ((200, 200, 200, "between", ["error"] * 2), "Neither length nor options cost much", "less than 5 points"),
    ],
)
def test_each_outcome_is_worded_for_what_it_shows(lists, rights, verdict, words):
    section = section_of(*lists(*rights))
    (card,) = section.cards
    assert card.verdict == section.tables[0].rows[0][2] == verdict
    assert words in card.summary
    assert bool(card.next_steps) == (card.tone != "good")


def test_a_loss_that_only_guessing_explains_is_given_with_the_corrected_interval(lists):
    # A wrong choice scores -1/3 among 4 options and -1/19 among 20: (0.65 - 0.35 / 19) - (0.7 - 0.3 / 3) = 0.0316.
    _, count = section_of(*lists(200, 140, 130)).cards[0].facts
    assert count.reference.startswith("-5.0 points") and "lucky guesses, +3.2 points, 95% interval" in count.reference
    _, count = section_of(*lists(200, 140, 60)).cards[0].facts
    assert "lucky guesses" not in count.reference


def test_the_control_and_its_length_are_on_the_card_and_in_the_main_table_and_figure(lists):
    section = section_of(*lists(200, 140, 60))
    length, count = section.cards[0].facts
    assert length.value == "accuracy 100% → 70%" and length.reference.startswith("-30.0 points, 95% interval")
    assert "900 characters of the filler prose, between the options" in length.reference
    assert count.value == "accuracy 70% → 30%" and count.reference.startswith("-40.0 points, 95% interval")
    (table,) = [table for table in section.tables if table.is_main]
    assert table.rows[0][3:6] == ["100%", "70%", "30%"]
    assert [figure.name for figure in section.figures if figure.is_main] == ["length-or-count"]


def test_a_fall_with_more_options_may_come_from_tempting_options(lists):
    (card,) = section_of(*lists(200, 200, 140)).cards
    assert "a wrong option that looks right" in card.doubts[0]
    assert "--rematch" in card.next_steps[0].purpose


def test_harm_from_extra_padding_alone_is_not_blamed_on_the_list(lists, cell):
    too_long = cell(200, length=4000, statuses=["too_long"] * 200)
    (card,) = section_of(*lists(200, 200, 200), cell(200, length=500), too_long).cards
    assert card.verdict == "A long prompt costs accuracy"
    assert card.summary.startswith("From 4 to 20 options, the longer prompt costs less than 5 points")
    assert "from 4,000 characters on. At that length, 100% of the prompts were too long" in card.summary
    assert any("Only one filler" in doubt for doubt in card.doubts)


def test_a_harmful_filler_keeps_the_card_from_being_good(lists, cell):
    section = section_of(*lists(200, 200, 200), cell(100, filler="noise"), cell(200, filler="code"))
    (card,) = section.cards
    assert (card.verdict, card.tone) == ("A filler's content costs accuracy", "warning")
    assert card.facts[-1].label == "Extra padding with noise" and card.facts[-1].value.startswith("-50.0 points")
    assert any("noise may be longer than the other fillers" in doubt for doubt in card.doubts)
    assert "Padding with noise is not counted in that." in section.sentences[1]


def test_a_run_with_no_control_says_so_and_explains_its_padding(cell):
    section = section_of(cell(200), cell(200, filler="ko-list"))
    assert section.cards[0].verdict == "Length and options not compared"
    assert "900 characters of extra padding, placed before the options" in section.sentences[0]
    assert "ko-list is a meaningless Korean list" in section.sentences[0]


@pytest.mark.parametrize(("change", "growth"), [(0.0, (2.802 * 0.05 / 0.05) ** 2), (-0.1, (3.417 * 0.05 / 0.1) ** 2)])
def test_the_trials_that_decide_follow_the_usual_power_formula(change, growth):
    """The standard error is 0.05. A test at 5% with 80% power needs 2.802 of them, and one at 1% needs 3.417."""
    assert growth_to_decide(Estimate(change, change - 0.098, change + 0.098), 0.05) == pytest.approx(growth, rel=1e-3)


def test_every_advised_command_can_be_pasted_and_the_position_section_agrees(cli):
    models = "--model sim/length:fade=1 --model sim/count --model sim/filler:filler=code,hurt=1 --model sim/uniform"
    cli(f"pad --dataset en-spelling --n 40 --trials 30 --filler code,symbols --pad-chars 900 --out run {models}")
    cards = section_of_run("run", "length-or-options").cards
    commands = {step.command for card in cards for step in card.next_steps}
    for words in (" cure ", "--rematch", "--filler none", "--filler-draws 5"):
        assert any(words in command for command in commands)
    for command in commands:
        assert cli("", *shlex.split(command)[1:], "--dry-run", "--json").json["calls"] > 0
    by_position = section_of_run("run", "position").cards[0]
    assert (cards[0].verdict, by_position.verdict) == ("A long prompt costs accuracy", "Accuracy falls, no bias found")
    # It leaves the cause to the card on padding, and ends with what the trials rule out.
    assert "position bias there. The trials rule out" in by_position.summary
    assert by_position.summary.endswith("before its end.")
    assert not any("--rematch" in step.command for step in by_position.next_steps)
