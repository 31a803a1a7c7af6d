"""Planted responders, written here apart from the package's own."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from mcq_robust.stats import intervals, multiple, position, pull, verdict


def responder(rng, accuracy, drawn=0.0, n=100, trials=300, liked=range(1, 11)):
    gold = np.concatenate([rng.permutation(n) + 1 for _ in range(-(-trials // n))])[:trials]
    chosen = gold.copy()
    for trial in np.flatnonzero(rng.random(trials) >= accuracy):
        places = liked if rng.random() < drawn else range(1, n + 1)
        while chosen[trial] == gold[trial]:
            chosen[trial] = places[rng.integers(len(places))]
    return chosen, gold


def verdict_of(chosen, gold, rng, n=100, unanswered=0):
    blind = position.blind_model(chosen, gold, n, rng)
    chosen, gold = np.append(chosen, np.zeros(unanswered, int)), np.append(gold, np.arange(unanswered) * 7 % n + 1)
    return verdict.decide(verdict.weigh(chosen, gold, n, blind, rng))


def test_unbiased_responders_never_collapse_and_seldom_raise_any_alarm():
    rng = np.random.default_rng(1)
    seen = Counter(verdict_of(*responder(rng, accuracy), rng) for accuracy in (0.1, 0.5, 0.9, 0.99) for _ in range(100))
    assert seen["collapse"] == 0
    assert seen["lean"] <= 8 and seen["biased"] <= 8
    assert seen["tracking"] >= 385


def test_half_accuracy_with_a_pull_of_four_tenths_always_collapses():
    rng = np.random.default_rng(2)
    assert {verdict_of(*responder(rng, 0.5, 0.4), rng) for _ in range(100)} == {"collapse"}


def test_other_patterns_get_their_own_verdicts():
    rng = np.random.default_rng(3)
    assert verdict_of(*responder(rng, 0.93, 1.0), rng) == "lean"
    assert verdict_of(*responder(rng, 0.3, 0.6, liked=range(91, 101)), rng) == "biased"
    (strong, gold), guesses = responder(rng, 0.9), rng.integers(1, 101, 300)
    assert verdict_of(np.where((gold > 20) & (gold <= 80), guesses, strong), gold, rng) == "biased"
    assert verdict_of(*responder(rng, 0.2, 0.9), rng, unanswered=76) == "inconclusive"
    assert verdict_of(*responder(rng, 0.5, trials=6), rng) == "inconclusive"


def test_the_prefix_count_of_a_hand_worked_case():
    # N=20, so the prefix is 2 places. One error has its gold there (chance 1/19), and two do not (2/19 each).
    count = pull.prefix_count(np.array([2, 1, 9, 5]), np.array([1, 7, 8, 5]), 20)
    a, b = 1 / 19, 2 / 19
    assert (count.errors, count.in_prefix) == (3, 2)
    assert count.pull == pytest.approx((2 - 5 / 19) / (3 - 5 / 19))
    assert count.excess == pytest.approx((2 - 5 / 19) / 4)
    assert count.p_value == pytest.approx(b * b + 2 * a * b * (1 - b))


def test_ks_and_entropy_equal_scipys():
    rng = np.random.default_rng(4)
    chosen, gold = responder(rng, 0.3, 0.5)
    items = np.arange(300)
    assert position.ks_distance(chosen, gold, 100, items, rng).value == pytest.approx(
        stats.ks_2samp(chosen, gold).statistic
    )
    assert position.normalized_entropy(chosen, 100, items).value == pytest.approx(
        stats.entropy(np.bincount(chosen), base=100)
    )


def test_what_cannot_vary_has_no_value():
    two = np.array([1, 2]), np.array([2, 2])
    assert position.excess_prefix_mass(*two, 10, [0, 1]).reason
    assert pull.pull(*two, 2, [0, 1]).value is None


@pytest.mark.parametrize(("hits", "size"), [(0, 20), (20, 20), (3, 200), (150, 300)])
def test_a_rate_over_distinct_items_has_wilsons_interval(hits, size):
    estimate = intervals.rate(np.arange(size) < hits, np.arange(size))
    assert (estimate.low, estimate.high) == pytest.approx(proportion_confint(hits, size, method="wilson"), abs=1e-9)


def test_intervals_cover_though_items_repeat():
    rng, items = np.random.default_rng(5), np.arange(300) % 30
    covered = Counter()
    for _ in range(400):
        ease = rng.beta(1, 1, 30)[items]
        first, second = rng.random(300) < ease, rng.random(300) < 0.8 * ease
        for name, estimate, truth in (
            ("rate", intervals.rate(first, items), 0.5),
            ("change", intervals.mean(second * 1.0 - first, items), -0.1),
        ):
            covered[name] += estimate.low <= truth <= estimate.high
    assert 0.92 <= covered["rate"] / 400 <= 0.99
    assert covered["change"] / 400 >= 0.92  # wider, since it must also cover when items change as a whole


def test_the_intervals_of_position_diagnostics_cover():
    rng, items = np.random.default_rng(6), np.arange(300)
    shares = 0.5 * 0.01 + 0.5 * (0.4 * np.where(np.arange(100) < 10, 0.1, 0) + 0.6 * 0.01)
    covered = Counter()
    for _ in range(200):
        chosen, gold = responder(rng, 0.5, 0.4)
        estimates = {
            "pull": (pull.pull(chosen, gold, 100, items), 0.4),
            "prefix": (position.excess_prefix_mass(chosen, gold, 100, items), 0.18),
            "ks": (position.ks_distance(chosen, gold, 100, items, rng), 0.18),
            "entropy": (position.normalized_entropy(chosen, 100, items), stats.entropy(shares, base=100)),
        }
        covered.update(name for name, (estimate, truth) in estimates.items() if estimate.low <= truth <= estimate.high)
    assert len(covered) == 4 and min(covered.values()) >= 182, covered


def test_the_null_bands_hold_a_blind_responder():
    rng, inside = np.random.default_rng(7), 0
    for _ in range(100):
        chosen, gold = responder(rng, 0.4)
        band = position.blind_model(chosen, gold, 100, rng).entropy
        inside += band.low <= position.entropy_of(position.histogram(chosen, 100)) <= band.high
    assert inside >= 89


@pytest.mark.parametrize(("ours", "method"), [(multiple.holm, "holm"), (multiple.benjamini_hochberg, "fdr_bh")])
def test_corrections_equal_statsmodels(ours, method):
    p_values = list(np.random.default_rng(8).random(12) ** 3)
    assert ours(p_values) == pytest.approx(multipletests(p_values, method=method)[1])


def test_families_are_corrected_apart():
    assert multiple.holm_within([0.01, 0.02, 0.04], ["a", "b", "a"]) == pytest.approx([0.02, 0.02, 0.04])
