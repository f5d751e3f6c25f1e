import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import copula_lib as cl
from tests.references import columns, peer_cases

FAMILIES = {
    "normal": "normal",
    "t": "t4",
    "frank": "frank",
    "clayton": "clayton",
    "gumbel": "gumbel",
}
CASES = [(name, *case) for name, key in FAMILIES.items() for case in peer_cases(f"mpl_{key}_tight")]


@pytest.mark.parametrize(("family", "file", "answer"), CASES)
def test_matches_the_copula_package(family, file, answer):
    fit = cl.pseudo_likelihood(*columns(file), family=family)
    assert fit.value == pytest.approx(answer["theta"], abs=1e-5)
    assert fit.se == pytest.approx(answer["se"], rel=0.02)
    assert fit.log_likelihood == pytest.approx(answer["loglik"], abs=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("ties", ["mid", "top"])
def test_increasing_transformations_change_nothing(family, ties):
    x, y = cl.sample("frank", 80, tau=0.4, margins=("normal", "ordinal"), seed=1).T
    plain = cl.pseudo_likelihood(x, y, family, ties=ties)
    moved = cl.pseudo_likelihood(np.exp(x), y**3 - 7, family, ties=ties)
    assert (moved.value, moved.se) == (plain.value, plain.se)


@given(
    st.sampled_from(["normal", "t", "frank", "gumbel"]),
    st.sampled_from([("mid", "average"), ("top", "max")]),
    st.integers(5, 60),
    st.integers(0, 10**6),
)
def test_finds_the_highest_peak_on_small_tied_samples(family, ties, n, seed):
    x, y = cl.sample("normal", n, rho=0.2, margins=("normal", "bernoulli"), seed=seed).T
    y[:2] = 0, 1
    fit, copula = cl.pseudo_likelihood(x, y, family, ties=ties[0]), cl.family(family)
    u, v = (stats.rankdata(each, ties[1]) / (n + 1) for each in (x, y))
    grid = copula.parameter(np.linspace(0 if family == "gumbel" else -0.95, 0.95, 96))
    best = max(copula.log_density(u, v, each).sum() for each in grid)
    assert copula.log_density(u, v, fit.value).sum() >= best - 1e-6


@pytest.mark.parametrize(
    ("family", "tau"),
    [(name, 0.99) for name in FAMILIES] + [(name, -0.2) for name in FAMILIES if name != "gumbel"],
)
def test_recovers_strong_and_negative_dependence(family, tau):
    fit = cl.pseudo_likelihood(*cl.sample(family, 20_000, tau=tau, seed=2).T, family)
    assert fit.tau == pytest.approx(tau, abs=0.02 * (1 - tau**2) + 0.001)


def test_edges_of_the_range_are_reported():
    x = np.arange(40.0)
    for family in FAMILIES:
        fit = cl.pseudo_likelihood(x, x, family)
        assert (fit.status, fit.tau) == ("boundary", 1)
        lower, upper = fit.family.tau(np.array(fit.interval()))
        assert 0.98 < lower < upper == 1
    independent = cl.pseudo_likelihood(x, -x, "gumbel")
    assert (independent.status, independent.value) == ("boundary", 1)
    assert independent.interval()[0] == 1 < independent.interval()[1] < 1.5


def test_intervals_cover():
    rng = np.random.default_rng(3)
    fits = [
        cl.pseudo_likelihood(*cl.sample("normal", 400, rho=0.5, seed=rng).T) for _ in range(1000)
    ]
    covered = np.mean([low < 0.5 < high for low, high in (fit.interval() for fit in fits)])
    assert covered == pytest.approx(0.95, abs=3.5 * np.sqrt(0.95 * 0.05 / 1000))
