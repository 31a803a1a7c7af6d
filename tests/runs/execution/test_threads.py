"""The event loop on which a command runs a user's solver."""

import asyncio

import pytest

import mcq_robust
from mcq_robust.runs.execution.threads import Workers, run_without_calls

SOLVER_WITH_A_SEMAPHORE = """
import asyncio, contextlib, os

LIMIT = asyncio.Semaphore(1)

async def heat(ask, options):
    async with LIMIT if os.path.exists("limited") else contextlib.nullcontext():
        return await ask(options)

async def solve(item, ask):
    return await ask(await asyncio.gather(heat(ask, item.options[:2]), heat(ask, item.options[2:])))
"""


@pytest.mark.parametrize("second", ["--n 8 --trials 20", "--n auto --trials 30"])
def test_a_solver_keeps_its_semaphore_through_the_check_of_stored_trials_and_all_stages(cli, write, second):
    write("solvers/mine.py", f"# {second}{SOLVER_WITH_A_SEMAPHORE}")
    command = "scale --dataset match --env full --solver mine --model sim/count --out run --json"
    cli(f"{command} --n 8 --trials 10")
    write("limited", "yes")  # Both commands run in this process, and the first must not bind the semaphore.
    assert all(cell["trials"] > 10 for cell in cli(f"{command} {second}").json["cells"])


@pytest.mark.parametrize("seconds_left", [0, 60], ids=["as it ends", "in the middle"])
def test_ctrl_c_during_an_estimate_stops_the_command(monkeypatch, seconds_left):
    serve = Workers.serve

    def interrupt_once(workers):
        """Stands in for the signal, which a test process in the background ignores."""
        monkeypatch.setattr(Workers, "serve", serve)
        raise KeyboardInterrupt

    monkeypatch.setattr(Workers, "serve", interrupt_once)
    monkeypatch.setattr("mcq_robust.runs.execution.threads._GRACE", 0.0)
    with pytest.raises(mcq_robust.Stopped, match="Interrupted"):
        run_without_calls(lambda: asyncio.sleep(seconds_left))
