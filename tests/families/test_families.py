import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import copula_lib as cl
from tests.references import answers

NAMES = ["normal", "t", "frank", "clayton", "gumbel", "joe", "bb1"]
ROTATED = [(name, each) for name in NAMES for each in cl.family(name).rotations]
CASES = [
    (name, tau)
    for name in NAMES
    for tau in (-0.9, -0.3, 0.0, 1e-9, 0.5, 0.9, 0.99)
    if tau >= 0 or cl.family(name).has_negative_dependence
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
    values = copula.cdfs(copula.scores(first), copula.scores(second), copula.parameter([tau]))
    assert values[0] == pytest.approx([u, u, 0], abs=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "joy", "tau": 0.5}, "normal, t, frank"),
        ({"family": "normal", "rho": 1.5}, r"rho .* \(-1, 1\)"),
        ({"family": "gumbel", "tau": -0.2}, r"\[0, 1\)"),
        ({"family": "frank", "rho": 0.5}, "tau or theta"),
        ({"family": "frank", "tau": 0.5, "df": 3}, "t family"),
        ({"family": "joe", "tau": 0.5, "delta": 3}, "bb1 family"),
        ({"family": "joe", "tau": 0.5, "rotaton": 90}, "no option rotaton"),
        ({"family": "joe", "tau": 0.5, "rotation": 90}, r"rotation 90.*\(-1, 0\]"),
        ({"family": "joe", "tau": 0.5, "rotation": 45}, "0, 90, 180, 270"),
        ({"family": "frank", "tau": 0.5, "rotation": 90}, "symmetric"),
        ({"family": "bb1", "tau": 0.2, "delta": 2}, r"\[0.5, 1\)"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        cl.sample(n=5, **options)


@pytest.mark.parametrize(
    "case", answers("pyvinecopulib.json")["cases"], ids=lambda case: str(case["family"])
)
def test_matches_pyvinecopulib(case):
    copula, parameter = cl.family(**case["family"]), case["parameter"]
    u, v = np.transpose(answers("pyvinecopulib.json")["points"])
    ours = {
        "pdf": np.exp(copula.log_density(u, v, parameter)),
        "cdf": copula.cdf(u, v, parameter),
        "hfunc1": copula.conditional_cdf(u, v, parameter),
        "hfunc2": copula.conditional_cdf(u, v, parameter, given="v"),
        "hinv1": copula.conditional_quantile(u, v, parameter),
        "hinv2": copula.conditional_quantile(u, v, parameter, given="v"),
        "tau": copula.tau(parameter),
    }
    for name, values in ours.items():
        assert values == pytest.approx(case[name], abs=1e-8), name


@pytest.mark.parametrize(("name", "rotation"), ROTATED)
def test_rotated_samples_have_their_measures(name, rotation):
    copula, n = cl.family(name, rotation=rotation), 20_000
    u, v = cl.sample(name, n, tau=0.5 * copula.sign, rotation=rotation, seed=2).T
    parameter, error = copula.parameter(0.5 * copula.sign), 2 / np.sqrt(n)
    assert stats.spearmanr(u, v)[0] == pytest.approx(copula.spearman(parameter), abs=error)
    assert np.mean((u < 0.2) & (v < 0.7)) == pytest.approx(
        copula.cdf(0.2, 0.7, parameter), abs=error / 2
    )


@pytest.mark.parametrize(("name", "rotation"), ROTATED)
def test_tail_dependence_is_the_limit_of_the_cdf(name, rotation):
    copula, t = cl.family(name, rotation=rotation), 1e-9
    parameter = copula.parameter(0.3 * copula.sign)
    limits = copula.cdf(t, t, parameter) / t, 2 - (1 - copula.cdf(1 - t, 1 - t, parameter)) / t
    assert copula.tail_dependence(parameter) == pytest.approx(limits, abs=2e-3)


@pytest.mark.parametrize("df", [0.5, 2.4, 30, 1e4])
def test_the_t_is_accurate_far_into_its_tails(df):
    copula, u = cl.family("t", df), np.geomspace(1e-30, 0.49, 40)
    assert stats.t.cdf(copula.scores(u), df) == pytest.approx(u, rel=1e-11, abs=0)
    expected = stats.t.cdf(stats.t.ppf(u, df) * np.sqrt((df + 1) / df), df + 1)
    assert copula.conditional_cdf(0.5, u, 0.0) == pytest.approx(expected, rel=1e-9, abs=0)
