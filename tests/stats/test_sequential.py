import random
import runpy

import pytest


@pytest.fixture
def gate(root):
    return runpy.run_path(str(root / "benchmarks" / "gate.py"))


@pytest.mark.parametrize(
    ("responder", "most", "part"),
    [
        ("prefix", 30, "positions 1-10"),
        ("end", 30, "positions 91-100"),
        ("first-half", 80, "the first half"),
        ("half-reader", 80, "the first half"),
        ("middle", 80, "the middle half"),
    ],
)
def test_a_planted_fault_fails_soon_and_is_named(gate, responder, most, part):
    decisions, median = gate["simulate"](responder, 100)
    assert decisions == {"fail": 100}
    assert median <= most
    assert part in gate["one_run"](responder, random.Random(0)).reason


def test_unbiased_responders_pass_soon_and_seldom_fail(gate):
    # The slowest responder's median is near the bound, so it gets the benchmark's full count of runs.
    results = [gate["simulate"](name, 1000 if name.endswith("0.3") else 100) for name in gate["UNBIASED"]]
    assert max(median for _, median in results) <= 200
    assert sum(decisions["fail"] for decisions, _ in results) <= 0.01 * 1500
