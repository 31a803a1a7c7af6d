"""A solver or an operator that reads a file which has changed since its trials were stored."""

from pathlib import Path

import pytest

CAUTION = "no longer gives the results"
SCALE = "scale --dataset match --env full --n 8 --trials 30 --solver mine --model sim/uniform"
HEATS = """
import asyncio, pathlib

async def solve(item, ask):
    size = int(pathlib.Path("setting").read_text())
    winners = await asyncio.gather(*(ask(item.options[at : at + size]) for at in range(0, len(item.options), size)))
    return await ask(winners)
"""
SAME_CALLS = """
import pathlib

async def solve(item, ask):
    choice = await ask(item.options)
    return choice if pathlib.Path("setting").read_text() == "4" else item.options[0]
"""
FLAKY_BOT = """
import os, zlib

def answer(prompt):
    assert os.path.exists("fixed") or zlib.crc32(prompt.encode()) % 5
    return "2"
"""
SUFFIX = """
import pathlib

def perturb(text, lang, rng):
    suffix = pathlib.Path("setting").read_text()
    return text + suffix + str(rng.random()) if suffix else None
"""


@pytest.mark.parametrize("code", [HEATS, SAME_CALLS], ids=["other calls", "another choice"])
def test_a_solver_whose_setting_changed_gets_a_caution_and_makes_no_call(cli, write, code):
    write("solvers/mine.py", code)
    write("setting", "4")
    assert CAUTION not in cli(SCALE).text
    assert CAUTION not in cli(SCALE).text
    write("setting", "2")
    assert f"Caution: The solver mine {CAUTION}" in cli(f"{SCALE} --max-calls 1").text
    assert CAUTION in next(Path("runs").glob("*/summary.md")).read_text()
    assert CAUTION not in cli(f"{SCALE} --build second").text


def test_the_caution_goes_when_the_setting_is_put_back(cli, write):
    write("solvers/mine.py", HEATS)
    for setting in "424":
        write("setting", setting)
        cli(SCALE)
    assert CAUTION not in next(Path("runs").glob("*/summary.md")).read_text()


def test_a_finished_run_still_reports_when_the_file_of_its_solver_is_gone(cli, write):
    write("solvers/mine.py", HEATS)
    write("setting", "4")
    cli(SCALE)
    Path("setting").unlink()
    assert CAUTION in cli(SCALE).text


@pytest.mark.parametrize("more", ["--rematch", "--perturb inject_typos", "--trials 50", "--shots 1", "--absent 0.5"])
def test_an_unchanged_solver_gets_no_caution_whatever_else_the_run_does(cli, write, more):
    write("solvers/mine.py", HEATS.replace("ask(winners)", "ask([each for each in winners if each] or item.options)"))
    write("setting", "4")
    cli(SCALE)
    for _ in range(2):
        assert CAUTION not in cli(f"{SCALE} {more}").text


@pytest.mark.parametrize(("first", "second"), [("!", "?"), ("", "?"), ("!", "")])
def test_an_operator_whose_setting_changed_gets_a_caution(cli, write, first, second):
    command = "scale --dataset match --env full --n 4 --trials 12 --perturb mine,inject_typos --model sim/uniform"
    write("perturbations/mine.py", SUFFIX)
    write("setting", first)
    cli(command)
    assert CAUTION not in cli(command).text
    write("setting", second)
    text = cli(command).text
    assert f"Caution: The operator mine {CAUTION}" in text
    assert "The operator inject_typos" not in text
    assert CAUTION not in cli(f"{command} --build second").text


def test_a_changed_operator_gets_a_caution_with_a_new_model_too(cli, write):
    command = "scale --dataset match --env full --n 4 --trials 12 --perturb mine --out run --model"
    write("perturbations/mine.py", SUFFIX)
    write("setting", "!")
    cli(f"{command} sim/uniform")
    write("setting", "?")
    assert f"The operator mine {CAUTION}" in cli(f"{command} sim/count").text


def test_a_run_that_retries_errors_uses_the_changed_solver_and_gets_no_caution(cli, write, trials):
    command = "scale --dataset match --env full --n 8 --trials 30 --solver mine --model py/bot.py:answer --out run"
    write("solvers/mine.py", SAME_CALLS)
    write("bot.py", FLAKY_BOT)
    write("setting", "4")
    cli(command, code=None)
    write("setting", "2")
    write("fixed", "yes")
    assert CAUTION not in cli(f"{command} --retry-errors").text
    assert set(trials("run").chosen) == {1}
