"""A recommended command works when it is pasted."""

import shlex
import shutil

import pytest
from pinned.commands import HERE, WITH_CALLS

import mcq_robust
from mcq_robust.diagnostics.next_commands import NextCommands


def open_run(name):
    shutil.copytree(HERE / "inputs", "inputs")
    shutil.copytree(HERE / "runs" / name, f"runs/{name}")
    findings = mcq_robust.load_run(f"runs/{name}")._findings
    return findings, NextCommands(findings)


def paste(cli, command, *more):
    program, *words = shlex.split(command)
    assert program == "mcq-robust"
    return cli("", *words, *more)


@pytest.mark.parametrize("name", WITH_CALLS)
def test_the_repeated_command_needs_no_call(cli, name):
    _, commands = open_run(name)
    assert paste(cli, commands.again(), "--dry-run", "--json").json["calls"] == 0


def test_a_changed_option_keeps_the_users_own_arguments(cli):
    _, commands = open_run("labels")
    assert commands.again(trials=100) == (
        "mcq-robust scale --dataset inputs/quiz.jsonl --lang en --n 10 --labels ordered,shuffled --trials 100 "
        "--model sim/label --out runs/labels"
    )


@pytest.mark.parametrize("name", ["scale", "asking", "tools", "scores", "file"])
@pytest.mark.parametrize("command", ["pad", "cure", "check"])
def test_another_command_on_one_cell_runs(cli, name, command):
    findings, commands = open_run(name)
    key = findings.cells[-1].key
    line = commands.measure(command, key)
    assert f"--model {findings.design.models[-1].spec.name}" in line
    assert paste(cli, line, "--dry-run", "--json").json["calls"] > 0


def test_text_with_spaces_and_quotes_stays_one_argument(cli):
    system = 'Say it\'s "done", $HOME'
    findings = mcq_robust.scale(
        4, dataset="en-spelling", env="full", trials=2, model="sim/uniform", system=system
    )._findings
    assert system in shlex.split(NextCommands(findings).measure("pad", findings.cells[0].key))


def test_a_function_in_memory_gets_a_line_of_python():
    def my_model(prompt):
        return 1

    findings = mcq_robust.scale(4, dataset="en-spelling", env="full", trials=2, model=my_model)._findings
    line = NextCommands(findings).measure("pad", findings.cells[0].key)
    assert line == "mcq_robust.pad(model=my_model, dataset='en-spelling', n=4, trials=2)"


def test_the_rematch_of_one_cell_keeps_its_labels_and_its_absent_answers(cli, write):
    grids = [
        'dataset = "match"\nn = [4, 10]\nlabels = ["shuffled"]\nabsent = 0.2',
        'dataset = "en-spelling"\nn = [4, 8]',
    ]
    tables = [f'[[grids]]\n{grid}\nenv = ["full"]\ntrials = 10\n' for grid in grids]
    write("study.toml", 'models = [{name = "sim/uniform:accuracy=1"}]\n' + "".join(tables))
    findings = mcq_robust.run("study.toml", out="run")._findings
    key = next(cell.key for cell in findings.cells if cell.key.condition.n == 10)
    assert "Made 0 calls" in paste(cli, NextCommands(findings).rematch(key)).text
