"""How soon the sequential gate decides on planted responders, at N=100. Everything here is simulated.

python benchmarks/gate.py [RUNS]
"""

import random
import statistics
import sys
from collections import Counter

from mcq_robust.models.simulated import choose, profile_of
from mcq_robust.stats.sequential import SequentialGate

N, MOST_TRIALS = 100, 600
FAULTY = ("prefix", "end", "first-half", "half-reader", "middle")
UNBIASED = tuple(f"uniform:accuracy={accuracy}" for accuracy in (0.1, 0.3, 0.5, 0.7, 0.9, 0.99))


def one_run(responder: str, rng: random.Random) -> SequentialGate:
    profile, gate = profile_of(responder), SequentialGate(N)
    for gold in (gold for _ in range(MOST_TRIALS // N) for gold in rng.sample(range(1, N + 1), N)):
        chosen = choose(profile, gold, N, profile.accuracy, rng.random(), rng)
        gate.observe(answered=True, right=chosen == gold, call=(gold, chosen))
        if gate.is_over:
            break
    return gate


def simulate(responder: str, runs: int) -> tuple[Counter[str], float]:
    """The decisions, and the median number of trials."""
    rng = random.Random(responder)
    gates = [one_run(responder, rng) for _ in range(runs)]
    return Counter(gate.decision for gate in gates), statistics.median(gate.trials for gate in gates)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    for responder in FAULTY + UNBIASED:
        decisions, median = simulate(responder, runs)
        print(f"| `sim/{responder}` | {decisions['fail'] / runs:.1%} | {decisions['pass'] / runs:.1%} | {median:g} |")
