from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from mcq_robust.stats import intervals


def test_the_upper_bound_is_one_sided_at_95_percent():
    assert intervals.upper_bound(0, 59) == pytest.approx(1 - 0.05 ** (1 / 59))


def test_the_test_of_a_mean_is_two_sided_and_agrees_with_students():
    values = np.repeat([1, 0, -1], [1100, 3000, 1000])
    assert intervals.mean_p_value(values, range(5100)) == pytest.approx(stats.ttest_1samp(values, 0).pvalue, rel=0.01)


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


@pytest.mark.parametrize("flipping", [0.03, 0.1, 0.3])
def test_a_contrast_on_thirty_targets_covers_though_items_change_as_a_whole(flipping):
    rng, items = np.random.default_rng(0), np.repeat(np.arange(30), 10)
    estimates = [intervals.mean((rng.random(30) < flipping)[items], items) for _ in range(500)]
    assert np.mean([estimate.low <= flipping <= estimate.high for estimate in estimates]) >= 0.92


@pytest.mark.parametrize("dtype", ["string[pyarrow]", "string[python]", object])
@pytest.mark.parametrize(
    ("ids", "codes"),
    [
        (["q1", "q1", "q10", "q2", "q2", "가"], [0, 0, 1, 2, 2, 3]),
        (["q1", "q2", "q1", "q10"], [0, 2, 0, 1]),
        (["q1", "q2", None], [0, 1, -1]),
        (["q1"], [0]),
    ],
)
def test_cluster_codes_are_ranks_whether_or_not_the_ids_are_sorted(ids, codes, dtype):
    assert intervals.cluster_codes(pd.Series(ids, dtype=dtype)).tolist() == codes
