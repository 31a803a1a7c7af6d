import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.shell_completion import BashComplete
from planted_reports import section_of_run

from mcq_robust.cli.main import commands


def every_command(group=commands, prefix=""):
    yield prefix.strip(), group
    for name, command in getattr(group, "commands", {}).items():
        yield from every_command(command, f"{prefix} {name}")


@pytest.mark.parametrize("name", dict(every_command()))
def test_each_help_has_an_example(cli, name):
    assert f"mcq-robust {name}".strip() in cli(f"{name} --help").out.partition("Example")[2]


def test_help_imports_nothing_heavy():
    script = "import sys, mcq_robust.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas", "kiwipiepy", "aiohttp", "rich", "matplotlib"} & set(loaded)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("scale --model gpt-4", "openai/ID"),
        ("scale --model sim/prefx", "Did you mean 'sim/prefix'?"),
        ("scale --dataset nowhere.csv", "no such file"),
        *((f"scale --n {n}", "from 2 to 1000") for n in ("1", "4,x", "1001", "4,,10", "2.5")),
        ("scale --dataset en-spelling --n 500", "allows at most --n"),
        ("scale --trials 0", "--trials"),
        ("scale --env hrad", "Did you mean 'hard'?"),
        ("scale --dataset word-problems", "no options"),
        ("scale --model anthropic/m --base-url localhost", "is not a URL"),
        ("scale --model anthropic/m", "Set ANTHROPIC_API_KEY"),
        ("scale --model py/nowhere.py:f", "no such file"),
        ("check", "needs a model"),
        ("pad --filler en-prse", "Did you mean 'en-prose'?"),
        ("report nowhere", "not a run folder"),
        ("perturb --model sim/agent", "Missing argument 'QUERIES"),
        ("export", "Missing option '--to'"),
        ("check --model sim/uniform --max-trials 8 --trials 30", "--max-trials 8 and --trials 30"),
        ("gap run --items 0", "--items: 0 is out of range"),
    ],
)
def test_bad_input_exits_2_and_says_what_to_do(cli, line, said):
    assert said in cli(line, code=2).text
    assert not list(Path().iterdir())


def test_the_first_call_does_not_wait_for_the_report_s_libraries():
    script = "import sys, mcq_robust.cli.terminal, mcq_robust.cli.results; print(*sys.modules)"
    assert not {"pandas", "scipy", "matplotlib"} & set(
        subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )


def test_a_missing_extra_names_its_install_command(cli, monkeypatch):
    monkeypatch.setattr("mcq_robust.core.errors.is_installed", lambda module: False)
    assert "pip install '.[local]'" in cli("scale --model hf/any", code=2).err


def test_the_default_run_shows_both_verdicts_in_80_columns(cli, trials):
    ran = cli("scale --n 4,100 --trials 100 --out run")
    prose = [line for line in ran.out.splitlines() if not line.startswith("    mcq-robust ")]
    assert max(map(len, prose)) <= 80
    assert "(simulated)" in ran.text
    assert {card.model: card.verdict for card in section_of_run("run", "position").cards} == {
        "baseline/proofread": "Accuracy falls, no bias found",
        "sim/collapse": "Prefix collapse",
    }
    cells = json.loads(Path("run/summary.json").read_text(encoding="utf-8"))["cells"]
    assert {cell["model"]: cell["verdict"] for cell in cells if cell["n"] == 100} == {
        "baseline/proofread": "tracking",
        "sim/collapse": "collapse",
    }
    assert {"model", "n", "env", "item", "gold", "chosen", "status"} <= set(trials("run"))


def test_with_no_pool_only_full_is_run_and_that_is_said(cli, write):
    write("d.csv", "error,correct\nredx,red\ngreenx,green\nyellowx,yellow")
    ran = cli("scale --dataset d.csv --n 2 --trials 2 --model sim/uniform --json")
    assert ran.cell["env"] == "full" and "--pool" in ran.err


def test_nothing_depends_on_the_locale():
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    line = "pad --n 5 --trials 3 --pad-chars 99 --filler ko-prose --model sim/uniform --out run"
    subprocess.run(
        [sys.executable, "-m", "mcq_robust", *line.split()], env=environment, check=True, capture_output=True
    )
    assert "문장" in Path("run/report.html").read_text(encoding="utf-8")


def test_shell_completion_knows_the_commands():
    assert [item.value for item in BashComplete(commands, {}, "mcq-robust", "_X").get_completions([], "sc")] == [
        "scale"
    ]
