import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

import copula_lib as cl
from copula_lib.ranks import concordance
from copula_lib.ranks.levels import sort_levels


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 30)), min_size=4, max_size=40))
def test_the_estimates_match_scipy_with_ties(pairs):
    x, y = np.array(pairs, float).T
    assume(np.ptp(x) and np.ptp(y))
    levels = sort_levels(x), sort_levels(y)
    assert concordance.kendall(*levels).mean() == pytest.approx(
        stats.kendalltau(x, y)[0], abs=1e-12
    )
    assert concordance.spearman(levels).mean() == pytest.approx(stats.spearmanr(x, y)[0], abs=1e-12)


def test_kendalls_pseudo_values_are_the_jackknifes():
    x, y = cl.sample("clayton", 30, tau=0.4, seed=1).T
    left_out = np.array([stats.kendalltau(np.delete(x, i), np.delete(y, i))[0] for i in range(30)])
    expected = 30 * stats.kendalltau(x, y)[0] - 29 * left_out
    assert concordance.kendall(sort_levels(x), sort_levels(y)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "measure",
    [
        lambda levels, at: concordance.kendall(*levels, at=at),
        lambda levels, at: concordance.spearman(levels, at=at),
    ],
)
def test_a_corners_pseudo_value_is_that_of_a_row_there(measure):
    table = np.random.default_rng(1).integers(3, size=(2, 300))
    at = concordance.corners(2)
    table[:, :4] = 2 * at
    pseudo = measure([sort_levels(each.astype(float)) for each in table], at)
    assert pseudo[-4:] == pytest.approx(pseudo[:4])
