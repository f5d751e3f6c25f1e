import numpy as np
import pytest
from scipy.special import ndtri

import copula_lib as cl
from tests.monte_carlo import binomial_error


def rejection_rate(count, n, tau, coarsen=lambda y: y):
    """Both means move with the covariate."""
    rng, copula, pvalues = np.random.default_rng(1), cl.family("clayton"), []
    for _ in range(count):
        given = rng.random(n)
        x, y = ndtri(copula.sample(n, copula.parameter(tau(given)), rng)).T + given
        curve = cl.conditional_dependence(x, coarsen(y), given, draws=100, seed=rng)
        pvalues.append(curve.constancy_test(999, rng).pvalue)
    return np.mean(np.array(pvalues) <= 0.05)


@pytest.mark.parametrize("coarsen", [lambda y: y, np.round])
def test_a_flat_curve_is_rejected_at_the_level(coarsen):
    rate = rejection_rate(300, 300, lambda x: 0.4, coarsen)
    assert rate == pytest.approx(0.05, abs=3 * binomial_error(0.05, 300))


def test_a_gentle_slope_is_found():
    assert rejection_rate(100, 1000, lambda x: 0.3 + 0.2 * x) > 0.82 - 3 * binomial_error(0.82, 100)
