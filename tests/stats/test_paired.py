import functools

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from trivet.stats.paired import PairCounts, holm, mcnemar_exact, paired_interval

PAIRS = 20
TABLES = [PairCounts(PAIRS - a - b, a, b) for a in range(PAIRS + 1) for b in range(PAIRS + 1 - a)]
interval = functools.cache(paired_interval)


def chances(only_a, only_b):
    """The exact probability of each of TABLES."""
    cells = [(table.both, table.only_a, table.only_b) for table in TABLES]
    return stats.multinomial.pmf(cells, PAIRS, [1 - only_a - only_b, only_a, only_b])


def test_pairs_are_counted_by_who_succeeded():
    counts = PairCounts.of([(True, True)] + [(True, False)] * 2 + [(False, True)] * 3 + [(False, False)] * 4)
    assert counts == PairCounts(both=1, only_a=2, only_b=3, neither=4)
    assert counts.difference == pytest.approx(0.1)


def test_mcnemar_agrees_with_statsmodels():
    for counts in [*TABLES, PairCounts(1000, 240, 310, 950)]:
        table = [[counts.both, counts.only_a], [counts.only_b, counts.neither]]
        assert mcnemar_exact(counts) == pytest.approx(mcnemar(table, exact=True).pvalue, rel=1e-9)


def test_no_disagreement_is_no_evidence():
    assert mcnemar_exact(PairCounts(both=50)) == 1.0
    low, high = paired_interval(PairCounts(both=50))
    assert low == -high == pytest.approx(-stats.binomtest(0, 50).proportion_ci().high)
    assert paired_interval(PairCounts()) == (-1.0, 1.0)


def test_the_interval_excludes_zero_exactly_when_the_test_rejects():
    for counts in TABLES:
        low, high = interval(counts)
        assert -1 <= low <= counts.difference <= high <= 1
        assert (low > 0 or high < 0) == (mcnemar_exact(counts) < 0.05)


@pytest.mark.parametrize(
    "counts", [PairCounts(30, 2, 12, 6), PairCounts(10, 9, 7, 24), PairCounts(1000, 240, 310, 950)]
)
def test_the_limits_are_the_quantiles_that_sampling_finds(counts):
    rng = np.random.default_rng(0)
    agree, size = counts.both + counts.neither, 400_000
    sign = 2 * rng.beta(counts.only_b, counts.only_a + 1, size) - 1
    fewer, more = rng.beta(counts.disagreements, agree + 1, size), rng.beta(counts.disagreements + 1, agree, size)
    sampled = np.quantile(sign * np.where(sign > 0, fewer, more), 0.025)
    assert paired_interval(counts)[0] == pytest.approx(sampled, abs=1e-3)


def test_the_interval_covers_every_true_difference():
    low, high = np.array([interval(counts) for counts in TABLES]).T
    grid = [(a, b) for a in np.arange(0, 1, 0.05) for b in np.arange(0, 1, 0.05) if a + b < 0.99]
    coverage = [chances(a, b)[(low <= b - a) & (b - a <= high)].sum() for a, b in grid]
    assert 0.95 <= min(coverage) < 0.98


def test_with_many_pairs_the_interval_is_the_normal_one():
    counts = PairCounts(10_000, 2_400, 3_100, 9_500)
    half_width = 1.96 * np.sqrt((counts.disagreements / counts.pairs - counts.difference**2) / counts.pairs)
    expected = (counts.difference - half_width, counts.difference + half_width)
    assert paired_interval(counts) == pytest.approx(expected, abs=1e-4)


def test_holm_agrees_with_statsmodels():
    rng = np.random.default_rng(0)
    for size in (1, 5, 50):
        p_values = (rng.random(size) ** 4).round(3).tolist()
        assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_holm_keeps_false_calls_over_fifty_equal_tasks_below_five_percent():
    draws = np.random.default_rng(0).multinomial(50, [0.5, 0.25, 0.25], size=(400, 50))
    p_values = [[mcnemar_exact(PairCounts(*cells)) for cells in suite] for suite in draws.tolist()]
    assert np.mean([min(suite) < 0.05 for suite in p_values]) > 0.5
    assert np.mean([min(holm(suite)) < 0.05 for suite in p_values]) < 0.05
