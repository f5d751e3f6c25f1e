import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from copula_lib.numerics.diagnostics import diagnose, mean_size


@pytest.mark.parametrize(("memory", "offset"), [(0, 0), (0.9, 0), (-0.4, 0), (0.5, 0.2)])
def test_diagnostics_match_arviz(memory, offset):
    draws = lfilter([1], [1, -memory], np.random.default_rng(1).standard_t(5, (4, 1001)))
    draws[0] += offset
    rhat, bulk, tail = diagnose(draws[None])
    assert rhat[0] == pytest.approx(array_stats.rhat(draws), abs=1e-4)
    assert bulk[0] == pytest.approx(array_stats.ess(draws, method="bulk"), rel=0.02)
    assert tail[0] == pytest.approx(array_stats.ess(draws, method="tail", prob=0.05), rel=0.02)
    assert mean_size(draws[None])[0] == pytest.approx(
        array_stats.ess(draws, method="mean"), rel=0.02
    )


@pytest.mark.parametrize("share", [0.5, 0.2])
def test_tied_draws_match_arviz(share):
    draws = 1.0 * (np.random.default_rng(1).random((4, 1000)) < share)
    rhat, bulk, tail = diagnose(draws[None])
    assert rhat[0] == pytest.approx(1, abs=0.003) and tail[0] > 3000
    assert bulk[0] == pytest.approx(array_stats.ess(draws, method="bulk"), rel=0.02)
