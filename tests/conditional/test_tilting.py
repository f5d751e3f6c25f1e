import numpy as np
import pytest

import copula_lib as cl
from copula_lib.conditional.tilting import log_ratios


def both_ways(n, moments, spread, redundant=False):
    """For draws `spread` standard errors from the truth: by shared steps, and one at a time."""
    rng = np.random.default_rng(n)
    design = np.cos(np.pi * rng.random((n, 1)) * np.arange(moments))
    pseudo = np.tanh(0.4) + 0.5 * (1 - rng.exponential(size=n))
    coefficients = spread * rng.standard_normal((moments, 200)) / np.sqrt(n)
    coefficients[0] += 0.4
    exact = [
        cl.empirical_likelihood(design * (pseudo - np.tanh(design @ beta))[:, None], "betel")[0]
        for beta in coefficients.T
    ]
    instruments = np.vstack([design.T, design.T[:1]]) if redundant else design.T
    return log_ratios(instruments, pseudo, design, coefficients), np.array(exact)


@pytest.mark.parametrize(("n", "moments"), [(250, 2), (1000, 10), (5000, 12)])
@pytest.mark.parametrize("redundant", [False, True])
def test_shared_steps_agree_with_the_general_solver(n, moments, redundant):
    shared, exact = both_ways(n, moments, 0.7, redundant)
    assert exact.std() > 0.5 and np.sqrt(np.mean((shared - exact) ** 2)) < 0.03


def test_far_draws_and_those_outside_the_hull_go_to_the_general_solver():
    shared, exact = both_ways(40, 3, 5)
    assert 10 < np.isinf(exact).sum() < 190
    assert shared == pytest.approx(exact, rel=0.05, abs=0.05)
