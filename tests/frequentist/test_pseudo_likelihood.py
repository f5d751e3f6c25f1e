import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import copula_lib as cl
from tests.monte_carlo import binomial_error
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
@pytest.mark.parametrize("ties", ["exact", "mid", "top"])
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
    assert covered == pytest.approx(0.95, abs=3.5 * binomial_error(0.95, 1000))


@pytest.mark.parametrize(("rotation", "signs"), [(90, (-1, 1)), (180, (-1, -1)), (270, (1, -1))])
@pytest.mark.parametrize(
    ("partner", "ties"), [("normal", "exact"), ("poisson", "exact"), ("poisson", "mid")]
)
def test_a_rotation_is_a_reflection_of_the_data(rotation, signs, partner, ties):
    sample = cl.sample("joe", 200, tau=0.5, margins=("normal", partner), seed=1)
    plain = cl.pseudo_likelihood(*sample.T, "joe", ties=ties)
    turned = cl.pseudo_likelihood(*(sample * signs).T, "joe", rotation=rotation, ties=ties)
    assert (turned.value, turned.se) == pytest.approx((plain.value, plain.se), rel=5e-3)
    assert turned.interval() == pytest.approx(plain.interval(), rel=5e-3)
    _, tau, se, lower, upper, _ = turned.as_tau()
    assert lower < tau == pytest.approx(np.prod(signs) * plain.tau) and tau < upper and se > 0


def test_two_ordinal_variables_give_the_polychoric_correlation():
    x, y = cl.sample("normal", 2000, rho=0.8, margins=("ordinal", "bernoulli"), seed=1).T
    fit, reference = cl.pseudo_likelihood(x, y), cl.polychoric(x, y, method="two-step")
    assert fit.value == pytest.approx(reference.value, abs=1e-6)
    assert fit.se == pytest.approx(reference.se, rel=2e-3)


@pytest.mark.parametrize("floor", [None, 0.7])
def test_intervals_cover_with_a_binary_or_zero_inflated_partner(floor):
    rng, covered = np.random.default_rng(4), []
    for _ in range(600):
        u, v = cl.sample("clayton", 300, theta=2, seed=rng).T
        fit = cl.pseudo_likelihood(u, np.maximum(v, floor) if floor else v > 0.5, "clayton")
        lower, upper = fit.interval()
        covered.append(lower < 2 < upper)
    assert np.mean(covered) == pytest.approx(0.95, abs=3 * binomial_error(0.95, 600))


def test_separated_ties_lie_on_the_boundary():
    fit = cl.pseudo_likelihood(np.arange(40), np.arange(40) > 25, "gumbel")
    assert (fit.status, fit.tau) == ("boundary", 1) and 2 < fit.interval()[0] < 10


def test_a_second_parameter_is_left_to_fit_copula():
    with pytest.raises(ValueError, match="fit_copula"):
        cl.pseudo_likelihood([1, 2, 3], [1, 3, 2], "bb1")


@pytest.mark.parametrize("coarsen", [lambda y: y, lambda y: y.round(2), lambda y: np.ceil(5 * y)])
@pytest.mark.parametrize("tau", [-0.3, -0.6])
def test_a_negative_clayton_is_covered(tau, coarsen):
    rng, covered = np.random.default_rng(1), []
    for _ in range(40):
        x, y = cl.sample("clayton", 300, tau=tau, seed=rng).T
        lower, upper = cl.pseudo_likelihood(x, coarsen(y), "clayton").interval()
        assert upper - lower < 0.3
        covered.append(lower < 2 * tau / (1 - tau) < upper)
    assert sum(covered) >= 34


@pytest.mark.parametrize("family", ["normal", "frank", "clayton", "gumbel", "joe"])
def test_a_compiled_fit_is_the_plain_one_and_can_be_cached(family, monkeypatch):
    x, y = cl.sample(family, 25, tau=0.4, seed=1).T
    compiled, kind = cl.pseudo_likelihood(x, y, family), type(cl.family(family))
    assert not any(each.library.has_dynamic_globals for each in kind.fit_ranks.overloads.values())
    monkeypatch.delattr(kind, "fit_ranks")
    plain = cl.pseudo_likelihood(x, y, family)
    assert (compiled.value, compiled.se) == pytest.approx((plain.value, plain.se), rel=1e-5)
