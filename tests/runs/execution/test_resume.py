"""No paid reply is lost, and none is paid for twice."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from standin import Raw, by_hash, options_of

from mcq_robust.runs.store.journal import Journal
from mcq_robust.runs.store.schema import FORMAT

SCALE = "scale --dataset en-spelling --env full --n 10 --json"
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and limits")


def start(line, **options):
    command = [sys.executable, "-m", "mcq_robust", *line.split()]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


@posix_only
@pytest.mark.parametrize(("name", "resent"), [("SIGKILL", 4), ("SIGINT", 0), ("SIGTERM", 0)])
def test_a_killed_run_resends_only_what_was_in_flight(cli, server, name, resent):
    command = f"{SCALE} {server.flags()} --trials 80 --concurrency 4"
    server.delay = 0.05
    with start(f"{command} --out broken", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_for(lambda: len(server.calls) >= 20, process)
        process.send_signal(getattr(signal, name))
        assert "Traceback" not in process.stderr.read()
        assert process.wait() == (-9 if name == "SIGKILL" else 4)
    server.delay = 0
    resumed = cli(f"{command} --out broken")
    assert 80 <= (paid := len(server.calls)) <= 80 + resent
    cli(f"{command} --out broken")
    assert len(server.calls) == paid
    assert resumed.json == cli(f"{command} --out whole").json


@posix_only
def test_a_react_trace_that_is_killed_keeps_its_finished_steps(cli, server, write):
    write("q.jsonl", [{"question": "What is six times seven?", "answer": "42"}])
    write(
        "e.toml",
        f'[[models]]\nname = "openai/m"\nbase_url = "{server.url}/v1"\n[[grids]]\ndataset = "q.jsonl"\nsolver '
        '= "react"',
    )
    server.answer = lambda call: (
        "Action: Finish[42]" if call.prompt.count("Observation: 42") == 4 else "Action: Calculate[6*7]"
    )
    server.delay = 0.4
    with start("run e.toml --out run") as process:
        wait_for(lambda: len(server.calls) == 3, process)
        process.kill()
    server.delay = 0
    assert cli("run e.toml --out run --json").cell["accuracy"]["value"] == 1
    assert [call.prompt.count("Observation: 42") for call in server.calls] == [0, 1, 2, 2, 3, 4]


@posix_only
def test_a_full_disk_stops_the_run_and_loses_only_what_was_in_flight(cli, server):
    import resource

    command = f"{SCALE} {server.flags()} --trials 200 --concurrency 2"
    with start(
        f"{command} --out full", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900_000,) * 2)
    ) as process:
        errors = process.stderr.read()
    assert process.returncode == 4, errors
    assert "disk space" in errors and "Traceback" not in errors
    assert 0 < len(server.calls) < 200
    resumed = cli(f"{command} --out full")
    assert len(server.calls) <= 202
    assert resumed.json == cli(f"{command} --out whole").json


def test_a_second_process_on_the_folder_is_refused(cli, server):
    with Journal(Path("run"), write=True), start(f"{SCALE} {server.flags()} --out run") as process:
        assert "in use by another process" in process.stderr.read()
    assert (process.returncode, server.calls) == (2, [])


def test_a_newer_or_damaged_journal_is_refused_and_left_alone(cli, write):
    cli(f"{SCALE} --model sim/uniform --trials 2 --out run")
    with closing(sqlite3.connect("run/run.sqlite")) as database:
        database.execute(f"PRAGMA user_version = {FORMAT + 1}")
    write("bad/run.sqlite", "no database at all" * 20)
    for folder, said in (("run", "Upgrade mcq-robust"), ("bad", "damaged")):
        before = Path(folder, "run.sqlite").read_bytes()
        assert said in cli(f"report {folder}", code=2).err
        assert said in cli(f"{SCALE} --out {folder}", code=2).err
        assert Path(folder, "run.sqlite").read_bytes() == before


def test_a_larger_design_pays_only_for_what_is_new(cli, server):
    command = f"scale --dataset en-spelling --env full --json {server.flags()}"
    first = cli(f"{command} --n 4 --trials 10")
    (table,) = Path("runs").glob("*/tables/results.tex")
    first_table = table.read_bytes()
    warning = cli(f"{command} --n 4,10 --trials 15").err
    (copy,) = Path("runs").glob("*/earlier-reports/*/tables/results.tex")
    assert "replaces the report" in warning and str(copy.parents[1]) in warning
    assert copy.read_bytes() == first_table != table.read_bytes()
    assert len(server.calls) == 30
    assert cli(f"{command} --n 4 --trials 10").json == first.json
    assert len(server.calls) == 30


def test_each_repeat_of_a_prompt_is_a_call_of_its_own(cli, server):
    cli(f"scale --dataset en-spelling --env hard --n 2 --targets 1 --trials 8 --concurrency 1 {server.flags()}")
    assert (len(server.calls), len({call.prompt for call in server.calls})) == (8, 4)


def test_a_report_is_rebuilt_from_the_journal_alone(cli, server, write):
    data = write(
        "pairs.jsonl", [{"error": f"{word}x", "correct": word} for word in ("red", "green", "yellow", "black")]
    )
    cli(f"scale --dataset {data} --n 3 --trials 9 {server.flags()} --out run")
    derived = {path: path.read_bytes() for path in Path("run").rglob("*.*") if path.suffix != ".sqlite"}
    for path in (data, *derived):
        path.unlink()
    cli("report run")
    assert {path: path.read_bytes() for path in derived} == derived
    assert len(server.calls) == 9


def test_one_prompt_that_always_fails_is_left_for_later_and_in_no_rate(cli, server):
    server.answer = lambda call: Raw(500) if call.prompt == server.calls[0].prompt else by_hash(call)
    command = f"{SCALE} {server.flags()} --trials 10"
    cell = cli(command, code=4).cell
    assert (cell["statuses"]["failed"], cell["statuses"]["answered"]) == (1, 9)
    server.answer, before = by_hash, len(server.calls)
    assert cli(command).cell["statuses"]["answered"] == 10
    assert len(server.calls) == before + 1


@pytest.mark.parametrize(
    "command",
    [
        "pad --dataset en-spelling --n 10 --trials 3 --pad-chars 300",
        "check --dataset en-spelling --n 10 --max-trials 25",
        "scale --dataset en-spelling --env full --n 10 --trials 4 --solver vote:3,tournament:4",
        "perturb word-problems --profile smoke --sample 6",
        "gap run --dataset word-problems --trials 2 --solver cot,react:2 --draws 99",
    ],
)
def test_every_command_obeys_a_budget_and_resumes(cli, server, command):
    command = f"{command} {server.flags()} --concurrency 1 --json"
    whole = cli(f"{command} --out whole", code=None)
    needed, server.calls = len(server.calls), []
    cli(f"{command} --out run --max-calls 7", code=4)
    assert len(server.calls) == 7
    resumed = cli(f"{command} --out run", code=whole.code).json
    if resumed.get("reused"):  # a gate says so
        assert "came from the journal" in resumed["notes"].pop(0)
        resumed["reused"] = 0
    assert resumed == whole.json
    assert len(server.calls) == needed


def test_trials_of_a_new_cell_that_need_no_call_are_said_to_come_from_the_journal(cli, server):
    server.answer = lambda call: min(options_of(call.prompt), key=lambda option: option[1])[0]
    line = f"scale --dataset en-spelling --env full --n 6 --trials 10 --out run {server.flags()} --solver"
    assert "came from the journal" not in cli(f"{line} vote:3").text
    assert "Made 0 calls, for $0.00. 10 trials came from the journal" in cli(f"{line} final:3").text


def test_no_copy_is_claimed_of_a_gates_report(cli):
    data = "--dataset en-spelling --model sim/uniform --out run"
    cli(f"check {data} --n 10")
    warning = cli(f"scale {data} --n 4 --trials 5").err
    assert "replaces the report" in warning and "copy" not in warning
    assert not Path("run/earlier-reports").exists()
