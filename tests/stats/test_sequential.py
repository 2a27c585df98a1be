import numpy as np
import pytest

from trivet.stats.paired import PairCounts, mcnemar_exact, paired_interval
from trivet.stats.sequential import SequentialTest, anytime_p_value, confidence_sequence


def play(rng, rates_a, rates_b, rounds):
    test = SequentialTest()
    won_a, won_b = rng.random((2, rounds, len(rates_a))) < np.array([rates_a, rates_b])[:, None]
    for a, b in zip(won_a.tolist(), won_b.tolist(), strict=True):
        if test.add_round(zip(a, b, strict=True)):
            break
    return test


@pytest.mark.parametrize(
    ("rates_a", "rates_b", "rounds"),
    [
        pytest.param([0.5], [0.5], 100, id="one task"),
        pytest.param([0.5] * 20, [0.5] * 20, 30, id="equal tasks"),
        pytest.param([0.2] * 10 + [0.8] * 10, [0.8] * 10 + [0.2] * 10, 30, id="each wins half of the tasks"),
    ],
)
def test_policies_with_equal_means_are_rarely_told_apart(rates_a, rates_b, rounds):
    rng = np.random.default_rng(0)
    assert np.mean([play(rng, rates_a, rates_b, rounds).decision is not None for _ in range(300)]) <= 0.05


def test_peeking_with_the_fixed_size_test_would_err_far_more():
    cells = np.random.default_rng(0).multinomial(20, [0.5, 0.25, 0.25], size=(300, 30)).cumsum(axis=1)
    assert np.mean([any(mcnemar_exact(PairCounts(*now)) < 0.05 for now in run) for run in cells.tolist()]) > 0.15


def test_a_real_gap_is_found_early_and_the_interval_holds_where_it_stops():
    rng = np.random.default_rng(1)
    tests = [play(rng, [0.4] * 50, [0.5] * 50, 50) for _ in range(200)]
    assert {test.decision for test in tests} == {"better"}
    assert np.median([test.counts.pairs for test in tests]) <= 700
    intervals = [test.interval for test in tests]
    assert all(low > 0 for low, _ in intervals)
    assert np.mean([low <= 0.1 <= high for low, high in intervals]) >= 0.95


def test_the_interval_holds_after_every_round_at_once():
    cells = np.random.default_rng(2).multinomial(25, [0.5, 0.1, 0.4], size=(100, 10)).cumsum(axis=1)
    runs = [[confidence_sequence(PairCounts(*now)) for now in run] for run in cells.tolist()]
    assert np.mean([all(low <= 0.3 <= high for low, high in run) for run in runs]) >= 0.95


def test_a_worse_policy_is_called_worse_and_the_test_then_ends():
    test = play(np.random.default_rng(0), [1.0], [0.0], 50)
    assert (test.decision, test.counts.pairs) == ("worse", 8)
    with pytest.raises(ValueError, match="already decided"):
        test.add_round([(False, True)])


@pytest.mark.parametrize("only_b", range(0, 40, 3))
def test_the_p_value_agrees_with_the_interval_which_is_wider_than_the_fixed_one(only_b):
    counts = PairCounts(both=40, only_a=5, only_b=only_b)
    low, high = confidence_sequence(counts)
    assert (low > 0 or high < 0) == (anytime_p_value(counts) < 0.05)
    fixed_low, fixed_high = paired_interval(counts)
    assert high - low > fixed_high - fixed_low


def test_nothing_is_known_before_the_first_round():
    assert SequentialTest().interval == (-1.0, 1.0)
