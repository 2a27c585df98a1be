import subprocess
import sys

import pytest
from statsmodels.stats.proportion import proportion_confint

from trivet.stats.intervals import wilson95


@pytest.mark.parametrize("episodes", [1, 2, 7, 50, 2500])
def test_wilson_agrees_with_statsmodels(episodes):
    for successes in range(0, episodes + 1, max(1, episodes // 50)):
        expected = proportion_confint(successes, episodes, method="wilson")
        assert wilson95(successes, episodes) == pytest.approx(expected, abs=1e-12)


def test_the_extremes_are_exact():
    assert wilson95(0, 50)[0] == 0.0
    assert wilson95(50, 50)[1] == 1.0
    assert wilson95(0, 0) == (0.0, 1.0)


@pytest.mark.parametrize("successes", [-1, 51])
def test_impossible_counts_are_refused(successes):
    with pytest.raises(ValueError, match="cannot come from"):
        wilson95(successes, 50)


def test_importing_it_does_not_load_scipy():
    code = "import sys, trivet.stats.intervals; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
