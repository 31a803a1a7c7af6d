"""Planted responders get the right conclusion, through the commands."""

import shlex
from pathlib import Path

import pytest
from planted_reports import section_of_run

import mcq_robust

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


def test_the_control_takes_the_users_filler_and_the_reports_command_repeats_that(cli, write):
    write("fillers/rain.py", "def filler(rng):\n    return f'It rained on day {rng.randrange(300)}.'\n")
    line = f"pad {EN} --n 10 --trials 10 --filler none --model sim/length --out run"
    for flag, filler in (("", "en-prose"), ("--control-filler rain", "rain")):
        cli(f"{line} {flag}")
        assert set(mcq_robust.load_run("run").trials.filler.dropna()) - {""} == {filler}
        summary = Path("run/summary.md").read_text(encoding="utf-8")
        command = summary.partition("Command:")[2].split("```")[1]
        assert ("--control-filler" in command) == bool(flag) and flag in command
        assert "--filler none" in command
    assert "cannot be none" in cli(f"{line} --control-filler none", code=2).err


def test_a_function_serves_as_the_controls_filler(tmp_path):
    def rain(rng):
        return f"It rained on day {rng.randrange(300)}."

    options = {"dataset": "en-spelling", "n": 10, "trials": 10, "filler": "none", "model": "sim/length"}
    result = mcq_robust.pad(control_filler=rain, out=tmp_path, **options)
    assert any("rain" in str(filler) for filler in result.trials.filler)
    assert "control_filler=rain" in (tmp_path / "summary.md").read_text(encoding="utf-8")


def test_the_advised_rematch_pays_only_for_its_second_tries_and_shows_its_figures(cli):
    first = cli(f"pad {EN} --n 20 --trials 60 --filler none --model sim/count --out run").json
    (step,) = [
        step for step in section_of_run("run", "length-or-options").cards[0].next_steps if "--rematch" in step.command
    ]
    errors = (mcq_robust.load_run("run").trials.query("n == 20").right == 0).sum()
    ran = cli("", *shlex.split(step.command)[1:])
    assert first["padding"][0]["conclusion"] == "option count"
    assert f"Made {errors} calls" in ran.text
    assert "Errors corrected" in ran.text and "Accuracy lost to the list" in Path("run/summary.md").read_text("utf-8")
