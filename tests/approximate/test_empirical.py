import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import copula_lib as cl
from tests.references import answers, columns

KINDS = {"el": "log_el_ratio_emplik", "betel": "log_etel_ratio_gmm"}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("case", answers("el_mean.json")["cases"])
def test_matches_emplik_and_gmm(kind, case):
    moments = np.transpose(columns("el_sample.csv")[: len(case["mu"])]) - case["mu"]
    result = cl.empirical_likelihood(moments, kind)
    assert result.log_ratio == pytest.approx(case[KINDS[kind]], abs=1e-7)
    assert result.weights.sum() == pytest.approx(1)
    assert result.weights @ moments == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@given(st.lists(st.tuples(*[st.integers(-2, 3)] * 2), min_size=1, max_size=12), st.floats(0, 3))
def test_the_likelihood_is_positive_exactly_inside_the_hull(kind, points, angle):
    """Small whole numbers often put zero on an edge; a linear programme gives the verdict."""
    points, n = np.array(points, float), len(points)
    smallest_weight = linprog(
        np.r_[np.zeros(n), -1],
        np.c_[-np.eye(n), np.ones(n)],
        np.zeros(n),
        np.c_[np.c_[points, np.ones(n)].T, np.zeros(3)],
        [0, 0, 1],
    )
    inside = smallest_weight.success and -smallest_weight.fun > 1e-9
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    result = cl.empirical_likelihood(points @ turn, kind)
    assert np.isfinite(result.log_ratio) == inside
    assert result.weights.sum() == pytest.approx(float(inside))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("near", [1e-3, 1e-12])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_two_points_have_a_closed_form_up_to_the_edge(kind, near, scale):
    expected = np.log(4 * near / (1 + near) ** 2)
    assert cl.empirical_likelihood(scale * np.array([-near, 1]), kind)[0] == pytest.approx(expected)


@pytest.mark.parametrize("kind", KINDS)
def test_redundant_moments_change_nothing(kind):
    x = np.random.default_rng(1).normal(0.2, size=50)
    repeated = cl.empirical_likelihood(np.c_[x, 0 * x, -3 * x], kind)
    assert repeated.log_ratio == pytest.approx(cl.empirical_likelihood(x, kind).log_ratio)


@pytest.mark.parametrize("bad", [[1, np.nan], [1, -np.inf], [np.nan], [], np.ones((2, 2, 2))])
def test_bad_moments_are_refused(bad):
    with pytest.raises(ValueError, match="moments must"):
        cl.empirical_likelihood(bad)


@pytest.mark.parametrize("kind", ["el", "betel"])
@pytest.mark.parametrize("mixing", [1.0, 1e-4])
def test_the_weights_meet_the_constraints_over_several_chunks(kind, mixing):
    moments = np.random.default_rng(1).gamma(2, size=(1303, 3)) - 2.1
    mixed = np.column_stack([moments[:, :2], moments[:, 0] + mixing * moments[:, 2]])
    before = (by_moment := np.asfortranarray(mixed)).copy()
    log_ratio, weights = cl.empirical_likelihood(by_moment, kind)
    assert abs(weights @ moments).max() < 1e-9 and np.array_equal(by_moment, before)
    assert log_ratio == pytest.approx(np.log(1303 * weights).sum(), abs=1e-9)
