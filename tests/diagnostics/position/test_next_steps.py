"""The commands that the sections of a `scale` run recommend can be pasted, and work."""

import shlex
import shutil

import pytest
from pinned.commands import HERE
from planted_reports import cell, only_card, sections_of_run, unexplained_terms

SECTIONS = ("position", "order", "distractors", "probabilities", "asking", "segments")
QUIZ = "--dataset inputs/quiz.jsonl --lang en"


@pytest.fixture(autouse=True)
def inputs(isolated):
    shutil.copytree(HERE / "inputs", "inputs")


def sections_of(folder):
    return [section for section in sections_of_run(folder) if section.name in SECTIONS]


def commands_in(sections):
    steps = []
    for section in sections:
        steps += section.next_steps
        for card in section.cards:
            steps += card.next_steps
    return {step.command for step in steps if step.command}


@pytest.mark.parametrize("name", ["scale", "labels", "asking", "rematch", "scores", "solvers"])
def test_every_term_is_explained_and_every_command_is_accepted(cli, name):
    shutil.copytree(HERE / "runs" / name, f"runs/{name}")
    sections = sections_of(f"runs/{name}")
    assert [unexplained_terms(section) for section in sections] == [[]] * len(sections)
    for section in sections:
        for card in section.cards:
            assert len(card.summary) <= 280
            # No command can make a model that takes no temperature stop sampling.
            assert card.tone == "good" or card.next_steps[0].command or "--temperature" in card.next_steps[0].purpose
    for command in commands_in(sections):
        cli("", *shlex.split(command)[1:], "--dry-run")


@pytest.mark.parametrize(
    ("reply", "flag"), [("'Perhaps.'", "--answer-format json"), ("''", "--dry-run"), ("1 / 0", "--retry-errors")]
)
def test_the_remedy_for_missing_answers_is_accepted(cli, write, reply, flag):
    write("bot.py", f"def answer(prompt):\n    return '1' if len(prompt) % 2 else {reply}")
    cli(f"scale {QUIZ} --n 8 --trials 12 --model py/bot.py:answer --out run", code=None)
    command = sections_of("run")[0].cards[0].next_steps[0].command
    assert flag in command
    cli("", *shlex.split(command)[1:], "--dry-run")


def test_options_that_several_models_repeat_lead_to_an_audit_of_the_labelled_dataset(cli, write):
    choose = "(prompt):\n    return max(re.findall(r'(?m)^(\\d+)\\. (.*)', prompt), key=lambda option: option[1])[0]\n"
    write("bots.py", f"import re\ndef first{choose}def second{choose}")
    models = "--model py/bots.py:first --model py/bots.py:second"
    cli(f"scale --dataset Quiz=inputs/quiz.jsonl --lang en --n 8 --trials 8 --rematch {models} --out run")
    (command,) = [command for command in commands_in(sections_of("run")) if "audit" in command]
    assert command == "mcq-robust dataset audit inputs/quiz.jsonl --lang en --run run"
    cli("", *shlex.split(command)[1:], "--checker", "none", code=None)


@pytest.mark.parametrize(
    ("planted", "commands"), [(cell(8, 0.5, trials=4), ["scale", "export"]), (cell(8, 0.5, 0.5), ["pad", "cure"])]
)
def test_the_commands_for_a_log_work_once_their_placeholders_are_replaced(cli, planted, commands):
    steps = only_card(planted).next_steps
    assert [step.command.split()[1] for step in steps] == commands
    for step in steps:
        assert "YOUR_DATASET with your own" in step.purpose
        command = step.command.replace("YOUR_MODEL", "sim/uniform --dry-run").replace("YOUR_DATASET", "en-spelling")
        cli("", *shlex.split(command)[1:])


@pytest.mark.parametrize("counts", ["4,20,50", "20,50"])
def test_the_advised_rematch_keeps_every_model_and_n_and_pays_for_no_stored_reply(cli, counts):
    models = "--model sim/count --model sim/uniform:accuracy=0.9"
    first = cli(f"scale --dataset en-spelling --env full --n {counts} --trials 100 {models} --out run --json").json
    (command,) = [command for command in commands_in(sections_of("run")) if "--rematch" in command]
    second = cli("", *shlex.split(command)[1:], "--json")
    cells = {(cell["model"], cell["n"]) for cell in second.json["cells"]}
    assert cells == {(cell["model"], n) for cell in first["cells"] for n in (4, 20, 50)}
    errors = sum(round(cell["trials"] * (1 - cell["accuracy"]["value"])) for cell in first["cells"] if cell["n"] > 4)
    short_lists = 0 if counts.startswith("4") else 200
    assert f"Made {errors + short_lists} calls" in second.text


def test_a_users_solver_that_gives_no_answer_is_not_blamed_on_the_replies(cli, write):
    write("solvers/shy.py", "async def solve(item, ask):\n    await ask(item.options)\n")
    cli(
        "scale --dataset en-spelling --env full --n 8 --trials 12 --solver shy --model sim/uniform --out run", code=None
    )
    assert "whether the solver shy returned None" in sections_of("run")[0].cards[0].next_steps[0].purpose
