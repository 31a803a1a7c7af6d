import subprocess
import sys
import time

import pytest
from standin import PROVIDERS, Raw

SCALE = "scale --dataset en-spelling --env full --n 10 --trials 12 --price 10,10 --json"
pytestmark = pytest.mark.parametrize("provider", PROVIDERS)


def test_results_in_another_order_are_joined_by_id_at_half_price(cli, server, provider):
    command = f"{SCALE} {server.flags(provider)} --solver direct,tournament:4"
    batched, live = cli(f"{command} --batch --out batched").json, cli(f"{command} --out live").json
    assert batched["cells"] == live["cells"]
    assert batched["usage"][0]["cost"] == pytest.approx(live["usage"][0]["cost"] / 2)
    assert len(server.batches) == 2  # the heats, and then the finals


def test_only_a_missing_result_is_sent_again(cli, server, provider):
    server.lost_results, server.script = 1, [Raw(400, {"error": {"message": "bad"}})]
    ran = cli(f"{SCALE} {server.flags(provider)} --batch")
    assert "1 of 12 results are missing" in ran.err
    assert (ran.cell["statuses"]["answered"], ran.cell["statuses"]["error"]) == (11, 1)
    assert [job["size"] for job in server.batches.values()] == [12, 1]


def test_a_job_whose_confirmation_was_lost_is_found_and_not_submitted_twice(cli, server, provider):
    server.lost_confirmations = 1
    assert cli(f"{SCALE} {server.flags(provider)} --batch").cell["statuses"]["answered"] == 12
    assert len(server.batches) == 1


def test_a_killed_run_picks_up_its_job(cli, server, provider):
    command = f"{SCALE} {server.flags(provider)} --batch --out run"
    server.batches_end = False
    with subprocess.Popen([sys.executable, "-m", "mcq_robust", *command.split()]) as process:
        while not server.batches:
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    server.batches_end = True
    assert cli(command).cell["statuses"]["answered"] == 12
    assert len(server.batches) == 1


def test_a_batch_obeys_max_calls(cli, server, provider):
    cli(f"{SCALE} {server.flags(provider)} --batch --max-calls 5", code=4)
    assert len(server.calls) == 5
