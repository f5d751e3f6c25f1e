import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

import copula_lib as cl
from tests.references import columns, peer_cases

pytestmark = pytest.mark.filterwarnings("ignore:.*far from normal")

CASES = [("ml", *case) for case in peer_cases("polyserial_full_ml")]
CASES += [("two-step", *case) for case in peer_cases("polyserial_twostep")]


@pytest.mark.parametrize(("method", "file", "answer"), CASES)
def test_matches_r(method, file, answer):
    fit = cl.polyserial(*columns(file), method=method)
    assert fit.value == pytest.approx(answer["rho"], abs=1e-5)
    assert fit.thresholds_y == pytest.approx(answer["thresholds_y"], abs=1e-4)
    if method == "two-step":  # polycor's takes the thresholds as known
        assert fit.se > answer["se"]
    else:
        assert fit.se == pytest.approx(answer["se"], rel=0.005)
        assert fit.log_likelihood == pytest.approx(answer["loglik"], abs=1e-5)


@pytest.mark.parametrize("sign", [1, -1])
def test_separation_is_a_boundary(sign):
    fit = cl.polyserial(sign * np.arange(6.0), [0, 0, 1, 1, 2, 2])
    assert (fit.value, fit.status) == (sign, "boundary")
    assert cl.polyserial(sign * np.arange(6.0), [0, 0, 0, 1, 1, 1], "two-step").value == sign


@given(st.integers(0, 10**6), st.sampled_from([20, 1000]))
def test_cauchy_outliers_do_not_stop_the_search(seed, n):
    x, y = cl.sample("normal", n, rho=0.9, margins=("cauchy", "bernoulli"), seed=seed).T
    fit = cl.polyserial(x, y)
    if fit.status == "boundary":
        assert x[y == 0].max() < x[y == 1].min()
        return
    best = optimize.minimize(
        lambda b: -special.log_ndtr((2 * y - 1) * (b[0] + b[1] * x)).sum(), [0, 1], tol=1e-8
    )
    slope = best.x[1] * x.std()
    assert fit.status == "ok"
    assert fit.value == pytest.approx(slope / np.hypot(1, slope), abs=1e-4)


@pytest.mark.parametrize("method", ["ml", "two-step"])
def test_many_levels_approach_pearson_on_any_scale(method):
    x, y = cl.sample("normal", 3000, rho=-0.6, margins=("normal", "normal"), seed=1).T
    fit = cl.polyserial(1e200 * x, np.round(40 * y), method)
    assert fit.value == pytest.approx(np.corrcoef(x, y)[0, 1], abs=0.005)


def test_swapped_arguments_are_refused():
    x, y = cl.sample("normal", 200, rho=0.5, margins=("normal", "bernoulli"), seed=1).T
    with pytest.raises(ValueError, match="the ordinal variable comes second"):
        cl.polyserial(y, x)
