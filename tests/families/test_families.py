import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import copula_lib as cl

NAMES = ["normal", "t", "frank", "clayton", "gumbel"]
CASES = [
    (name, tau)
    for name in NAMES
    for tau in (-0.9, -0.3, 0.0, 1e-9, 0.5, 0.9, 0.99)
    if tau >= 0 or name != "gumbel"
]


@pytest.mark.parametrize(("name", "tau"), CASES)
def test_samples_have_uniform_margins_their_tau_and_their_cdf(name, tau):
    copula, n = cl.family(name), 20_000
    parameter = copula.parameter(tau)
    assert copula.tau(parameter) == pytest.approx(tau, abs=1e-11)
    u, v = copula.sample(n, parameter, seed=1).T
    assert len(np.unique(v)) == n
    assert stats.kstest(v, "uniform").pvalue > 1e-3
    assert stats.kendalltau(u, v)[0] == pytest.approx(tau, abs=4 * np.sqrt((1 - tau**2) / 2 / n))
    if (name, tau) != ("clayton", -0.9):  # there, draws lie within rounding of the support's edge
        assert np.isfinite(copula.log_density(u, v, parameter)).all()
    for a, b in [(0.1, 0.1), (0.3, 0.8), (0.6, 0.5), (0.9, 0.9)]:
        share = np.mean((u <= a) & (v <= b))
        assert copula.cdf(a, b, parameter) == pytest.approx(share, abs=2 / np.sqrt(n))


@pytest.mark.parametrize(("name", "tau"), CASES)
def test_the_density_is_the_mixed_derivative_of_the_cdf(name, tau):
    copula = cl.family(name)
    parameter, h = copula.parameter(tau), 1e-4 * (1 - abs(tau))
    u, v = np.quantile(copula.sample(1, parameter, seed=5), [0.5], axis=0)[0]
    corners = copula.cdf([u + h, u + h, u - h, u - h], [v + h, v - h, v + h, v - h], parameter)
    expected = corners @ [1, -1, -1, 1] / (4 * h * h)
    assert np.exp(copula.log_density(u, v, parameter)) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("df", [1, 4, 7.5])
def test_the_t_density_matches_scipy(df):
    u = np.random.default_rng(1).random((50, 2))
    x = stats.t.ppf(u, df)
    joint = stats.multivariate_t(shape=[[1, -0.7], [-0.7, 1]], df=df).logpdf(x)
    expected = joint - stats.t.logpdf(x, df).sum(axis=1)
    assert cl.family("t", df).log_density(*u.T, -0.7) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("theta", [0.05, 0.11, 3, 38])
def test_franks_tau_is_debyes_integral(theta):
    debye = integrate.quad(lambda t: t / np.expm1(t), 0, theta)[0] / theta
    assert cl.family("frank").tau(-theta) == pytest.approx(4 * (1 - debye) / theta - 1, abs=1e-11)


@given(st.sampled_from(NAMES), st.floats(0, 0.99), st.floats(0.01, 0.99))
def test_the_cdf_has_uniform_margins(name, tau, u):
    """Of the formula itself: `cdf` clips to bounds that make the edges right whatever it says."""
    copula, near = cl.family(name), 1e-12
    first, second = np.array([u, 1 - near, u]), np.array([1 - near, u, near])
    assert copula._cdf(first, second, copula.parameter(tau)) == pytest.approx([u, u, 0], abs=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "joe", "tau": 0.5}, "normal, t, frank"),
        ({"family": "normal", "rho": 1.5}, r"rho .* \(-1, 1\)"),
        ({"family": "gumbel", "tau": -0.2}, r"\[0, 1\)"),
        ({"family": "frank", "rho": 0.5}, "tau or theta"),
        ({"family": "frank", "tau": 0.5, "df": 3}, "t family"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        cl.sample(n=5, **options)
