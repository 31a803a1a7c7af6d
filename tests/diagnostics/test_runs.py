"""Planted responders get the right conclusion, through the commands."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from standin import Raw, completion

EN = "--dataset en-spelling --json"


@pytest.mark.parametrize(
    ("responder", "trials", "conclusion", "odd"),
    [
        ("length", 100, "length", []),
        ("count", 100, "option count", []),
        ("length:decay=0.3,fade=0.3", 150, "both", []),
        ("uniform", 100, "neither", []),
        ("filler", 100, "neither", ["en-prose"]),
        ("uniform", 5, "not enough data", []),
    ],
)
def test_padding_tells_length_from_option_count(cli, responder, trials, conclusion, odd):
    (found,) = cli(f"pad {EN} --pad-chars 3000 --model sim/{responder} --trials {trials}").json["padding"]
    assert len(found["arms"]) == 8
    assert found["conclusion"] == conclusion
    assert [each["filler"] for each in found["fillers"] if each["stands_out"]] == odd


@pytest.mark.parametrize(
    ("responder", "place", "label"), [("label", "tracking", "collapse"), ("prefix", "collapse", "tracking")]
)
def test_shuffled_labels_tell_a_place_from_a_number(cli, responder, place, label):
    cell = cli(f"scale {EN} --env full --n 50 --labels shuffled --model sim/{responder}").cell
    assert (cell["verdict"], cell["label"]["verdict"]) == (place, label)


def test_planted_parameters_are_recovered(cli):
    small, large = cli(f"scale {EN} --env full --n 4,100 --trials 600 --model sim/collapse").json["cells"]
    accuracy = 0.95 * (4 / 100) ** 0.45
    for name, planted in (
        ("accuracy", accuracy),
        ("pull", 0.7),
        ("drop", 0.95 - accuracy),
        ("delta_pfi10", (1 - accuracy) * 0.63),
    ):
        assert large[name]["low"] - 0.01 <= planted <= large[name]["high"] + 0.01, name
    assert small["delta_pfi10"]["value"] is None and [level["level"] for level in large["by_level"]] == [1, 2, 3, 4]


def test_unparsed_replies_earn_no_credit_and_no_position(cli):
    cell = cli(f"scale {EN} --env full --n 4 --trials 20 --model sim/uniform:mute=1").cell
    assert (cell["accuracy"]["value"], cell["statuses"]["unparsed"], cell["distribution"]["chosen"]) == (0, 20, [])
    assert cell["accuracy"]["high"] > 0.1


def test_truncated_replies_count_against_accuracy_and_are_shown_apart(cli, server, trials):
    command = f"scale {EN} --env full --n 4 --trials 10 --concurrency 1"
    cli(f"{command} --model sim/uniform --out key")
    golds = list(trials("key").gold)
    server.script = [
        *map(str, golds[:6]),
        str(golds[6] % 4 + 1),
        *[Raw(200, completion("openai", "", stop="length"))] * 3,
    ]
    ran = cli(f"{command} {server.flags()}")
    assert (ran.cell["accuracy"]["value"], ran.cell["accuracy_answered"]["value"]) == pytest.approx((0.6, 6 / 7))
    assert "hit the output limit" in ran.err


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        ("sim/uniform", 0, "no tenth or half of the list draws both"),
        ("sim/prefix", 1, "positions 1-10"),
        ("sim/middle", 1, "the middle half"),
        ("sim/prefix --solver vote:3", 1, "positions 1-10"),
        ("sim/uniform --min-accuracy 0.9", 1, "below 0.9"),
        ("sim/uniform:mute=0.6", 3, "gave an answer"),
        ("sim/uniform --max-trials 10", 3, "ran out"),
    ],
)
def test_the_gate_exits_by_its_decision_and_tells_ci(cli, flags, code, said):
    cli(f"check {EN} --junit ci/junit.xml --markdown ci/summary.md --model {flags}", code=code)
    suite = ElementTree.parse("ci/junit.xml").find("testsuite")
    assert (suite.get("failures"), suite.get("errors")) == (str(int(code == 1)), str(int(code == 3)))
    assert said in Path("ci/summary.md").read_text(encoding="utf-8")


def test_the_gate_wastes_few_calls_and_does_not_depend_on_timing(cli, server):
    server.answer, server.delay = lambda call: "2", 0.01
    wide = cli(f"check {EN} {server.flags()} --concurrency 64 --out wide", code=1).json
    assert len(server.calls) <= wide["gates"][0]["trials"] + 3
    assert wide["cells"] == cli(f"check {EN} {server.flags()} --concurrency 1 --out narrow", code=1).json["cells"]


def test_compare_pairs_two_runs_and_fails_on_a_regression(cli):
    for name, accuracy in (("old", 0.9), ("new", 0.6)):
        cli(f"scale {EN} --env full --n 10 --trials 200 --model sim/uniform:accuracy={accuracy} --out {name}")
    change = cli("compare old new --json").cell["accuracy_change"]
    assert change["low"] < -0.3 < change["high"] < 0
    assert "accuracy fell" in cli("compare old new --fail-on-regression", code=1).text
    assert cli("compare new old --fail-on-regression --json").json["decision"] == "pass"


def test_a_fall_that_may_be_chance_is_no_regression(cli, write, server, trials):
    command = f"scale {EN} --env full --n 4 --trials 200 --concurrency 1"
    cli(f"{command} --model sim/uniform:accuracy=1 --out old")
    server.script = [str(gold if at >= 2 else gold % 4 + 1) for at, gold in enumerate(trials("old").gold)]
    cli(f"{command} {server.flags()} --out new")
    assert cli("compare old new --fail-on-regression --json").cell["accuracy_change"]["value"] == -0.01


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("--seed 1", "seeds are 0 and 1"),
        ("--dataset es-spelling", "differ in content"),
        ("--n 5", "has the cell"),
        ("--trials 9", "finished 8 and 9"),
        ("--prompt p.txt", "prompt templates"),
    ],
)
def test_compare_refuses_runs_whose_trials_differ(cli, write, change, said):
    write("p.txt", "{options}")
    command = f"scale {EN} --env full --n 4 --trials 8 --model sim/uniform"
    cli(f"{command} --out first")
    cli(f"{command.replace(EN, '') if 'dataset' in change else command} {change} --out second")
    assert said in cli("compare first second", code=2).err


def test_one_prompt_that_always_fails_does_not_hold_up_the_gate(cli, server):
    server.answer = lambda call: Raw(500) if call.prompt == server.calls[0].prompt else "2"
    assert cli(f"check {EN} {server.flags()}", code=1).cell["statuses"]["failed"] == 1


def test_a_release_that_newly_crashes_is_a_regression(cli, write):
    write("bots.py", "def old(prompt):\n    return '1'\ndef new(prompt):\n    return str(1 // bool(len(prompt) % 8))")
    for name in ("old", "new"):
        cli(f"scale {EN} --env full --n 10 --trials 200 --model py/bots.py:{name} --out {name}")
    assert "ended in an error" in cli("compare old new --fail-on-regression", code=1).text
