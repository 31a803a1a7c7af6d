"""What `cure` says in each outcome, and that the commands and code which it gives work."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from pinned.commands import HERE
from planted_outcomes import CASES, case_flags
from planted_reports import section_of_run, sections_of_run, unexplained_terms
from standin import Raw
from topic_model import LABELS, short_sighted

import mcq_robust

CURE = "cure --n 40 --trials 40 --answer-by number --out run --solver"
QUIZ = ("--lang", "en", "--dataset", CASES / "quiz.jsonl")


def stored_cure():
    (cure,) = json.loads(Path("run/summary.json").read_text(encoding="utf-8"))["cure"]
    return cure


def only_card():
    section = section_of_run("run", "cure")
    assert unexplained_terms(section) == []
    (card,) = section.cards
    return card


def paste(cli, step, *more):
    program, *words = shlex.split(step.command)
    assert program == "mcq-robust"
    return cli("", *words, *more)


def test_a_list_that_sometimes_fits_is_cured_by_the_share_that_does_not(cli, trials):
    cli(f"{CURE} direct,tournament:10", *case_flags("sometimes_fits"))
    rows = trials("run").query("half == 'held out' and solver == 'direct'")
    share_of_errors = (rows.status == "error").mean()
    assert 0.25 < share_of_errors < 0.55
    assert (stored_cure()["solver"], stored_cure()["gain"]["value"]) == (
        "tournament:10",
        pytest.approx(share_of_errors),
    )
    card = only_card()
    result = card.facts[0]
    assert (result.label, result.value) == ("Success rate on held-out items", "100% with tournament:10")
    assert result.reference == f"{1 - share_of_errors:.0%} with the plain prompt"
    assert "does not always fit" in card.doubts[0]


def test_a_list_that_never_fits_is_cured_by_a_tournament(cli_with_figures):
    cli_with_figures(f"{CURE} direct,tournament:10,vote:3", *case_flags("never_fits"))
    cure = stored_cure()
    assert (cure["solver"], cure["gain"]["value"], cure["winner"]["token_ratio"]) == ("tournament:10", 1, None)
    card = only_card()
    assert card.summary.startswith("Use tournament:10, which splits the options into groups of up to 10")
    assert "The list of 40 options does not fit" in card.doubts[0]


def test_a_list_that_no_candidate_makes_fit_is_said_not_to_fit(cli, server):
    too_long = Raw(400, {"error": {"message": "maximum context length exceeded"}})
    server.answer = lambda call: too_long if re.search(r"Q\d{3}[13579]", call.prompt) else "1"
    cli(f"{CURE} instruct --trials 12 --lang en {server.flags()} --dataset", CASES / "quiz.jsonl")
    assert (stored_cure()["is_shown"], stored_cure()["list_does_not_fit"]) == (False, True)
    card = only_card()
    assert (card.verdict, card.tone) == ("The list does not fit", "bad")
    assert "shows shorter lists" in card.next_steps[0].purpose
    paste(cli, card.next_steps[0])
    assert stored_cure()["winner"]["solver"] == "tournament:5"


def test_a_confirmed_cure_is_the_only_verdict_of_its_page_and_no_stored_name_is_shown(cli, page_text):
    shutil.copytree(HERE / "inputs", "inputs")
    shutil.copytree(HERE / "runs" / "cure", "runs/cure")
    (section,) = [section for section in sections_of_run("runs/cure") if section.cards]
    (card,) = section.cards
    assert card.verdict == "Cure confirmed"
    assert [(fact.value, fact.reference) for fact in card.facts[:3]] == [
        ("83% with tournament:5", "50% with the plain prompt"),
        ("+33.3 points", "95% interval +10.8 to +55.9"),
        ("5 calls, about 302 tokens", "2.1× the tokens of the plain prompt, which takes 1 call"),
    ]
    assert "Prefix collapse" in section.sentences[0]
    (code,) = section.code
    assert "simulated" in code and "model='YOUR_MODEL'" in code and "solver='tournament:5'" in code
    cli("report runs/cure")
    assert not re.search(r"\brace\b", page_text("runs/cure"))


def test_each_gain_is_the_difference_of_the_two_rates_in_its_row(cli):
    cli("cure --n 20 --trials 40 --budget 900 --model sim/collapse --out run", *QUIZ)
    rows = section_of_run("run", "cure").tables[1].rows[:-1]
    assert len({row[2] for row in rows}) > 1  # Some candidates were dropped early.
    for _, _, _, rate, plain_rate, gain, _, _ in rows:
        assert float(gain.split()[0]) == pytest.approx(float(rate[:-1]) - float(plain_rate[:-1]), abs=1.05)


def test_a_model_that_is_always_right_needs_no_cure(cli):
    cli(f"{CURE} instruct --trials 80 --model sim/uniform:accuracy=1", *QUIZ)
    assert (only_card().verdict, section_of_run("run", "cure").code) == ("No cure needed", [])


def test_an_undecided_gain_is_decided_by_the_command_that_the_card_gives(cli):
    cli(f"{CURE} instruct --trials 20 --budget 100 --model baseline/longest", *QUIZ)
    card = only_card()
    assert card.verdict == "No cure confirmed yet"
    advised = int(re.search(r"About (\d+) held-out trials", card.next_steps[0].purpose)[1])
    paste(cli, card.next_steps[0])
    assert stored_cure()["winner"]["trials"] == advised
    card = only_card()
    assert card.verdict == "No cure found"
    assert paste(cli, card.next_steps[0], "--dry-run", "--json").json["calls"] > 0


def test_the_card_names_what_the_budget_left_out_and_its_command_tries_them(cli):
    cli(f"{CURE} instruct,vote:9 --trials 8 --budget 200 --model sim/uniform", *QUIZ)
    card = only_card()
    assert "too small to try vote:9," in card.doubts[0]
    assert "solver vote:9, because the budget of calls was too small." in section_of_run("run", "cure").sentences[0]
    paste(cli, next(step for step in card.next_steps if "every candidate" in step.purpose))
    assert "vote:9" in {candidate["solver"] for candidate in stored_cure()["race"]}


def test_each_solver_that_was_not_tried_has_its_own_reason(cli):
    cli(f"{CURE} instruct,cot,prior,tournament:50 --trials 8 --model baseline/longest", *QUIZ)
    details = section_of_run("run", "cure").sentences[0]
    assert "cot, because step-by-step reasoning is skipped" in details
    assert "prior, because the model's replies gave no probability" in details
    assert "tournament:50, because the list of 40 options would not get shorter" in details


def test_an_unfinished_search_recommends_nothing_and_its_command_finishes_it(cli):
    cli(f"{CURE} instruct,vote:3 --trials 16 --budget 900 --max-calls 30 --model sim/count", *QUIZ, code=4)
    card = only_card()
    assert (card.verdict, card.facts) == ("Search not finished", [])
    paste(cli, card.next_steps[0])
    assert stored_cure()["winner"]["trials"] == 16


def test_the_code_for_a_python_function_names_it_as_a_variable_and_runs(cli, write):
    rows = [{"text": f"{at} is about {LABELS[at % 30][::-1]}", "label": LABELS[at % 30]} for at in range(60)]
    settings = {"solver": "tournament:5", "answer_by": "number", "trials": 20, "lang": "en", "out": "run"}
    mcq_robust.cure(30, model=short_sighted, dataset=write("topics.jsonl", rows), **settings)
    scope = {"question": "It is about 72cipot", "options": LABELS, "short_sighted": short_sighted}
    exec(section_of_run("run", "cure").code[0], scope)
    assert scope["chosen"] == "topic27"


def test_a_model_whose_replies_are_always_empty_is_not_told_to_keep_the_plain_prompt(cli, server):
    server.answer = lambda call: ""
    cli(f"{CURE} instruct,tournament:20 --trials 8 {server.flags()}", *QUIZ)
    card = only_card()
    assert (card.verdict, card.tone) == ("No usable way of asking", "bad")
    assert card.summary == "No way of asking got usable answers, so none can be recommended."
    assert "--max-tokens" in card.next_steps[0].purpose


@pytest.mark.parametrize(("accuracy", "has_caution"), [(0.8, True), (1, False)])
def test_a_confirmed_cure_that_still_fails_often_says_so(cli, accuracy, has_caution):
    model = f"sim/count:accuracy={accuracy}"
    cli(f"{CURE} tournament:4 --dataset en-spelling --n 100 --trials 60 --model {model}")
    card = only_card()
    assert card.verdict == "Cure confirmed"
    assert any("still succeeds in only" in doubt for doubt in card.doubts) == has_caution
