import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import integrate, optimize, special

import copula_lib as cl
from tests.references import columns, peer_cases

CASES = [("ml", *case) for case in peer_cases("polychor_ml_tight")]
CASES += [("two-step", *case) for case in peer_cases("polychor_twostep")]


def expand(table):
    table = np.asarray(table)
    return np.repeat(np.indices(table.shape).reshape(2, -1), table.ravel(), axis=1)


@pytest.mark.parametrize(("method", "file", "answer"), CASES)
def test_matches_polycor(method, file, answer):
    x, y = columns(file)
    fit = cl.polychoric(10 * x - 3, y**2, method=method)
    assert fit.value == pytest.approx(answer["rho"], abs=1e-5)
    assert fit.thresholds_x == pytest.approx(answer["thresholds_x"], abs=1e-4)
    assert fit.thresholds_y == pytest.approx(answer["thresholds_y"], abs=1e-4)
    if method == "two-step":  # polycor's takes the thresholds as known
        assert answer["se"] < fit.se == pytest.approx(cl.polychoric(x, y).se, rel=0.02)
    else:
        assert fit.se == pytest.approx(answer["se"], rel=0.005)
        errors = [*fit.thresholds_x_se, *fit.thresholds_y_se]
        assert errors == pytest.approx(answer["thresholds_se"], rel=0.005)
        assert fit.fit_test[:2] == pytest.approx((answer["chisq"], answer["df"]), abs=1e-4)


@pytest.mark.parametrize("method", ["ml", "two-step"])
@pytest.mark.parametrize("off", [1, 300, 900])
def test_a_balanced_two_by_two_table_has_a_closed_form(method, off):
    fit = cl.polychoric(*expand([[1000 - off, off], [off, 1000 - off]]), method)
    assert fit.value == pytest.approx(np.cos(np.pi * off / 1000), abs=1e-7)


def test_a_table_with_no_discordant_pair_is_a_boundary():
    x, y = expand([[10, 5, 0], [0, 7, 3]])
    assert (cl.polychoric(x, y).value, cl.polychoric(x, -y).value) == (1, -1)
    assert cl.polychoric(x, y).status == "boundary"


def test_one_far_outlier_counts_in_full():
    """Its cell's probability is far below the rounding error of a difference of CDFs."""
    table = np.array([[3000, 100, 1], [100, 9000, 100], [0, 100, 3000]])
    fit = cl.polychoric(*expand(table), "two-step")
    a, b = ([-9, *cuts, 9] for cuts in (fit.thresholds_x, fit.thresholds_y))

    def mass(i, j, rho):
        def strip(x):
            low, high = (np.array(b[j : j + 2]) - rho * x) / np.sqrt(1 - rho**2)
            low, high = (-high, -low) if low > 0 else (low, high)
            return np.exp(-x * x / 2) * (special.ndtr(high) - special.ndtr(low))

        return integrate.quad(strip, a[i], a[i + 1], epsabs=0, epsrel=1e-10)[0]

    best = optimize.minimize_scalar(
        lambda rho: -sum(table[i, j] * np.log(mass(i, j, rho)) for i, j in np.argwhere(table)),
        bounds=(0.9, 0.998),
        options={"xatol": 1e-9},
    )
    assert mass(0, 2, best.x) < 1e-25
    assert fit.value == pytest.approx(best.x, abs=1e-6)


@given(st.lists(st.sampled_from([0, 0, 1, 2, 9, 200]), min_size=12, max_size=12))
def test_sparse_tables_converge_and_transpose(counts):
    x, y = expand(np.reshape(counts, (3, 4)))
    assume(len(set(x)) > 1 and len(set(y)) > 1)
    fit = cl.polychoric(x, y)
    assert fit.status in ("ok", "boundary")
    assert fit.value == pytest.approx(-cl.polychoric(y, -x).value, abs=1e-5)
    assert fit.log_likelihood >= cl.polychoric(x, y, "two-step").log_likelihood - 1e-9
