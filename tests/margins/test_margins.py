import numpy as np
import pytest
from scipy import stats

import copula_lib as cl


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("normal", stats.norm()),
        ("cauchy", stats.t(1)),
        ("gamma", stats.gamma(1)),
        ({"name": "gamma", "a": 2.5, "scale": 3}, stats.gamma(2.5, scale=3)),
        ("uniform", stats.uniform()),
        ({"name": "bernoulli", "p": 0.2}, stats.bernoulli(0.2)),
        ({"name": "ordinal", "levels": 4}, stats.randint(0, 4)),
        ({"name": "ordinal", "probabilities": [0.25, 0.5, 0.25]}, stats.binom(2, 0.5)),
        ({"name": "poisson", "mu": 40}, stats.poisson(40)),
        ({"name": "nbinom", "n": 3, "p": 0.4}, stats.nbinom(3, 0.4)),
        (stats.beta(2, 3), stats.beta(2, 3)),
    ],
)
def test_quantiles_match_scipy(spec, expected):
    u = np.random.default_rng(1).random(500)
    margin = cl.margin(spec)
    assert margin.quantile(u) == pytest.approx(expected.ppf(u), rel=1e-8)
    assert margin.discrete == hasattr(expected, "pmf")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gama", "normal, cauchy"),
        ("beta", "a, b"),
        ({"name": "poisson", "rate": 2}, "takes mu"),
        ({"name": "bernoulli", "p": 2}, "between 0 and 1"),
        ({"name": "normal", "loc": "a"}, "numeric"),
    ],
)
def test_bad_margins_are_named(spec, message):
    with pytest.raises(ValueError, match=message):
        cl.margin(spec)


@pytest.mark.parametrize("family", ["normal", "t"])
def test_many_variables_have_their_margins_and_their_taus(family):
    tau = np.array([[1, 0.5, -0.2], [0.5, 1, 0.1], [-0.2, 0.1, 1]])
    margins = [stats.gamma(2), stats.Normal(mu=3), "uniform"]
    columns = cl.sample(family, 20_000, tau=tau, margins=margins, seed=1).T
    found = [[stats.kendalltau(a, b)[0] for a in columns] for b in columns]
    assert np.array(found) == pytest.approx(tau, abs=0.02)
    for column, cdf in zip(columns, (margins[0].cdf, margins[1].cdf, "uniform"), strict=True):
        assert stats.kstest(column, cdf).pvalue > 1e-3
    both_extreme = np.mean((columns[1] > 3 + 2.33) & (columns[2] > 0.99))
    assert (both_extreme > 0.001) == (family == "t")


@pytest.mark.parametrize(
    ("family", "rho", "message"),
    [("normal", -0.9, "positive definite"), ("t", np.eye(2), "3 x 3"), ("frank", 0.5, "two var")],
)
def test_an_impossible_matrix_is_refused(family, rho, message):
    with pytest.raises(ValueError, match=message):
        cl.sample(family, 5, rho=rho, margins=["normal"] * 3)
