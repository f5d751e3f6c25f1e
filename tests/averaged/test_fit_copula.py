import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

import copula_lib as cl
from copula_lib.frequentist.tied_likelihood import TiedLikelihood
from copula_lib.frequentist.tied_rows import TiedRows
from copula_lib.ranks.levels import sort_levels
from copula_lib.studies.designs import comparison
from tests.monte_carlo import binomial_error


@pytest.mark.parametrize(
    ("n", "tau", "partner"), [(8, 0.5, "bernoulli"), (150, -0.3, "poisson"), (600, 0.8, "normal")]
)
def test_the_posterior_is_that_of_a_dense_grid(n, tau, partner):
    x, y = cl.sample("t", n, tau=tau, margins=("normal", partner), seed=3).T
    fit, rows = (
        cl.fit_copula(x, y, ["t", "frank", "gumbel"]),
        TiedRows.of(*map(sort_levels, (x, y))),
    )
    taus = (np.arange(2000) + 0.5) / 1000 - 1

    def likelihood(copula):
        reached = copula.has_negative_dependence | (copula.sign * taus > 0)
        logs = np.full(len(taus), -np.inf)
        logs[reached] = TiedLikelihood(rows, copula)(copula.parameter(taus[reached]))
        return np.exp(fit.power * logs)

    densities = {
        "t": np.mean([likelihood(cl.family("t", 60 / (k + 0.5))) for k in range(30)], axis=0) / 2,
        "frank": likelihood(cl.family("frank")) / 2,
        "gumbel": sum(likelihood(cl.family("gumbel", rotation=90 * k)) for k in range(4)) / 4,
    }
    total = sum(densities.values())
    weights = {name: each.sum() / total.sum() for name, each in densities.items()}
    assert fit.families.groupby("family")["weight"].sum().to_dict() == pytest.approx(
        weights, abs=0.02
    )
    expected = np.interp([0.025, 0.5, 0.975], total.cumsum() / total.sum(), taus + 0.0005)
    _, median, sd, lower, upper, _ = fit.as_tau()
    assert [lower, median, upper] == pytest.approx(expected, abs=0.08 * sd)


@pytest.mark.parametrize("partner", ["normal", "ordinal"])
def test_with_one_family_it_is_that_familys_fit(partner):
    x, y = cl.sample("gumbel", 3000, tau=-0.5, rotation=90, margins=("gamma", partner), seed=1).T
    fit = cl.fit_copula(x, y, [{"name": "gumbel", "rotation": 90}])
    alone, (row,) = cl.pseudo_likelihood(x, y, "gumbel", rotation=90), fit.families.itertuples()
    assert (row.weight, row.parameter, row.aic) == pytest.approx(
        (1, alone.value, 2 - 2 * alone.log_likelihood)
    )
    assert fit.interval() == pytest.approx(alone.as_tau()[3:5], abs=0.3 * alone.tau_se)


@pytest.mark.parametrize(("name", "shape"), [("t", {"df": 6.5}), ("bb1", {"delta": 1.3})])
def test_a_second_parameter_is_estimated(name, shape):
    sample, copula = cl.sample(name, 5000, tau=0.5, seed=1, **shape), cl.family(name, **shape)
    fit, truth = cl.fit_copula(*sample.T), copula.parameter(0.5)

    def loss(point):
        member = cl.family(name, **dict.fromkeys(shape, point[1]))
        return -member.log_density(*fit.ranks().T, point[0]).sum()

    peak = optimize.minimize(loss, [truth, *shape.values()], method="Nelder-Mead")
    best = fit.families.iloc[0]
    assert best["family"] == name and best["aic"] == pytest.approx(4 + 2 * peak.fun, abs=1e-3)
    assert [best["parameter"], best["shape"]] == pytest.approx(peak.x, rel=1e-3)
    table = fit.tidy()
    truths = 0.5, copula.spearman(truth), *copula.tail_dependence(truth)
    assert (abs(table["estimate"] - np.array(truths)) < 3 * table["se"]).all()
    assert table["se"].max() < 0.05


@settings(max_examples=40)
@given(
    st.integers(2, 60),
    st.floats(-0.99, 0.99),
    st.sampled_from([2, 5, 40, 10**6]),
    st.integers(0, 10**6),
)
def test_swapping_or_reversing_variables_changes_at_most_the_sign(n, tau, levels, seed):
    x, y = np.floor(cl.sample("frank", n, tau=tau, seed=seed) * [levels, 50]).T
    x[0], y[-1] = -1, -1
    fit, swapped, turned = (cl.fit_copula(*pair) for pair in ((x, y), (y, x), (x, -y)))
    error = 0.05 * fit.as_tau().se
    assert swapped.interval() == pytest.approx(fit.interval(), abs=error)
    assert turned.tau == pytest.approx(-fit.tau, abs=error)
    assert np.isfinite(fit.families[["weight", "parameter", "aic"]]).all(axis=None)


@pytest.mark.parametrize(
    ("family", "tau", "partner", "n"),
    [
        ("clayton", 0.7, "normal", 200),
        ("frank", 0.88, "bernoulli", 80),  # a tenth of the samples are separated
        ("plackett", -0.4, "ordinal", 200),
    ],
)
def test_intervals_cover(family, tau, partner, n):
    rng, count = np.random.default_rng(1), 500
    samples = (comparison.draw(rng, family, tau, n, partner=partner) for _ in range(count))
    lower, upper = np.transpose([cl.fit_copula(*each.T).interval() for each in samples])
    assert np.mean((lower < tau) & (tau < upper)) > 0.95 - 3 * binomial_error(0.95, count)


def test_the_fit_test_is_uniform_under_ties_and_sees_a_wrong_family():
    rng, margins = np.random.default_rng(2), ("poisson", "ordinal")

    def pvalue(family):
        sample = cl.sample(family, 200, tau=0.5, margins=margins, seed=rng)
        return cl.fit_copula(*sample.T, ["frank"]).fit_test(19, rng).pvalue

    assert np.mean([pvalue("frank") for _ in range(64)]) == pytest.approx(0.525, abs=3 * 0.29 / 8)
    assert np.mean([pvalue("clayton") == 0.05 for _ in range(20)]) > 0.3  # six times the level


def test_what_the_data_cannot_say_is_said():
    table = cl.fit_copula([0, 0, 0, 1, 1, 1] * 9, [0, 0, 1, 0, 1, 1] * 9)
    assert np.isnan(table.fit_test().pvalue) and "cannot tell families apart" in repr(table)
    perfect = cl.fit_copula(np.arange(500), -np.arange(500))
    assert perfect.status == "boundary" and perfect.tau < -0.999


@pytest.mark.parametrize(
    ("families", "message"),
    [
        ([], "one family or more"),
        (["joy"], "family must be"),
        ([{"name": "t", "df": 3}], "name and rotation"),
    ],
)
def test_bad_families_are_named(families, message):
    with pytest.raises(ValueError, match=message):
        cl.fit_copula([1, 2, 3], [1, 3, 2], families)


def test_candidates_of_the_wrong_sign_end_on_their_boundary():
    x, y = cl.sample("gumbel", 200, tau=0.5, seed=3).T
    fits = [cl.fit_copula(x, sign * y, [{"name": "gumbel", "rotation": 0}]) for sign in (1, -1)]
    assert [fit.status for fit in fits] == ["ok", "boundary"] and "other sign" in repr(fits[1])


def test_a_misfit_is_noted_and_a_true_family_is_not():
    data = cl.dataset("blood_pressure")
    assert "No candidate seems to fit" in repr(cl.fit_copula(data["bmi"], data["systolic"]))
    for seed, family in enumerate(["normal", "clayton", "gumbel", "frank"] * 3):
        fit = cl.fit_copula(*cl.sample(family, 500, tau=0.5, seed=seed).T)
        assert "No candidate" not in " ".join(fit.notes())
