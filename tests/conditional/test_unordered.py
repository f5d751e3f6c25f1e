"""Covariates that have no order."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

import copula_lib as cl
from copula_lib import plots
from tests.monte_carlo import binomial_error

METHODS = ["gp", "betel", "spline"]
REGIONS = np.array(["north", "east", "south", "west"])
TAUS = np.array([0.1, 0.6, 0.1, 0.4])


def table(n, seed, taus=TAUS, slope=0.0):
    """Both margins move with the region, which pooled ranks would read as dependence."""
    rng, copula = np.random.default_rng(seed), cl.family("normal")
    codes, age = rng.integers(len(taus), size=n), rng.random(n)
    tau = taus[codes] + slope * (age - 0.5) * (-1) ** codes
    x, y = ndtri(copula.sample(n, copula.parameter(tau), rng)).T + 2 * codes
    return pd.DataFrame({"x": x, "y": y, "region": REGIONS[codes], "age": age})


def fit(data, given=("region",), **options):
    return cl.conditional_dependence(
        data["x"], data["y"], data[list(given)], **{"seed": 1, "draws": 300} | options
    )


def test_each_level_is_covered():
    runs, hits = 100, []
    for seed in range(runs):
        _, lower, upper = fit(table(300, seed)).predict(REGIONS).to_numpy().T
        hits.append((lower < TAUS) & (upper > TAUS))
    assert abs(np.mean(hits) - 0.95) < 3 * binomial_error(0.95, np.size(hits))


@pytest.mark.parametrize("measure", ["kendall", "spearman"])
def test_a_level_has_the_posterior_of_its_own_rows(measure):
    data = table(400, 1)
    rows = data[data["region"] == "west"]
    alone = cl.dependence(rows["x"], rows["y"], measure, seed=2).quantities()[0]
    name = f"{measure}[region=west]"
    level = fit(data, measure=measure, draws=4000).answers([name])[name]
    assert level[1:5] == pytest.approx(alone[1:5], abs=0.003)


@pytest.mark.parametrize("method", METHODS)
def test_each_level_has_its_own_curve(method):
    curve = fit(table(4000, 1, slope=0.5), ["age", "region"], method=method)
    for code, region in enumerate(REGIONS):
        ages = np.array([0.2, 0.8])
        draws = curve.draws({"region": region, "age": ages})
        truth = TAUS[code] + 0.5 * (ages - 0.5) * (-1) ** code
        assert (abs(draws.mean(axis=0) - truth) < 3.5 * draws.std(axis=0)).all()
        assert (draws.std(axis=0) < 0.05).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("given", [["region"], ["region", "age"]])
def test_the_labels_do_not_matter(method, given):
    data, names = table(400, 1), dict(zip(REGIONS, [30, 40, 10, 20], strict=True))
    renamed = data.assign(region=pd.Categorical(data["region"].map(names), [10, 15, 20, 30, 40]))
    first, second = (fit(each, given, method=method) for each in (data, renamed))
    assert np.array_equal(first.draws(data[given]), second.draws(renamed[given]))
    assert first.constancy_test(seed=1)[0] == pytest.approx(second.constancy_test(seed=1)[0])


def test_labels_go_in_and_come_out():
    curve = fit(table(1000, 1))
    assert curve.grid()["region"].tolist() == curve.bands().index.tolist() == sorted(REGIONS)
    assert curve.tidy()["estimand"][0] == "kendall[region=east]"
    gap = curve.difference("east", "north")
    assert abs(gap.mean - 0.5) < 3 * gap.sd < 0.2
    assert "south" in repr(curve) and "on its own: region" in repr(curve) and not curve.codings
    with pytest.raises(ValueError, match=r"no level 'mars'.*'east', 'north'"):
        curve.predict(["east", "mars"])


def test_two_unordered_covariates_are_crossed():
    data = table(3000, 1).assign(job=np.tile(["a", "b", "c"], 1000))
    data.loc[(data["job"] == "b") & (data["region"] == "east"), "y"] *= -1
    means = fit(data, ["region", "job"]).bands()["mean"]
    assert len(means) == 12 and means["east", "b"] < -0.5 and means["east", "a"] > 0.5


@pytest.mark.parametrize("method", METHODS)
def test_a_level_that_spans_part_of_a_covariate_says_so(method):
    data = table(1200, 1)
    data["age"] = data["age"].round(1).mask(data["region"] == "west", 0.5)
    curve = fit(data, ["region", "age"], method=method)
    seen, unseen = curve.draws([["west", 0.5], ["west", 1.0]]).std(axis=0)
    assert unseen > 4 * seen and "west span only part of age" in repr(curve)


def test_a_shape_holds_within_each_level():
    curve = fit(table(800, 1), ["region", "age"], method="spline", shape="increasing")
    assert (np.diff(curve.draws({"region": "east", "age": np.linspace(0, 1, 9)})) > -1e-9).all()


def test_the_size_and_power_of_the_constancy_test():
    def rejected(taus, runs, given=("region",), slope=0.0):
        curves = (fit(table(400, k, np.array(taus), slope), given, draws=100) for k in range(runs))
        return np.mean([each.constancy_test(499, seed=1).pvalue <= 0.1 for each in curves])

    assert abs(rejected([0.4] * 4, 200) - 0.1) < 3 * binomial_error(0.1, 200)
    assert rejected([0.3, 0.6, 0.3, 0.3], 10) > 0.8
    assert rejected([0.3] * 4, 10, ["region", "age"], slope=0.9) > 0.8  # the slopes cancel overall


def test_the_figure_has_a_bar_and_a_curve_for_each_level():
    data = table(600, 1)
    bars, *curves = plots.curve(fit(data, ["region", "age"])).axes
    assert [each.get_text() for each in bars.get_xticklabels()] == sorted(REGIONS)
    assert {each.get_title() for each in curves} == {f"region = {each}" for each in REGIONS}
    (many,) = plots.curve(fit(data.assign(region=pd.Categorical(np.arange(600) % 20)))).axes
    assert len(many.get_xticklabels()) == 20 and many.lines[-1].get_linestyle() == "None"


DATA = table(400, 1)
WEST = DATA["region"] == "west"


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (DATA.drop(DATA.index[WEST][14:]), {}, "'region' is 'west': there are 14.*needs 15"),
        (DATA.drop(DATA.index[WEST][39:]), {"given": ["region", "age"]}, "'west'.*needs 40"),
        (DATA.assign(x=DATA["x"].mask(WEST, 0)), {}, "'x' is constant where 'region' is 'west'"),
        (DATA.assign(x=DATA["x"].mask(WEST, DATA["y"])), {}, "perfectly dependent where.*'west'"),
        (DATA.assign(region=DATA.index.astype(str)), {}, "'region' has 400 levels and no order"),
        (DATA, {"method": "spline", "shape": "convex"}, "shape needs a covariate with an order"),
        (DATA, {"mean": "zero"}, "mean needs a covariate with an order"),
    ],
)
def test_what_cannot_be_fitted_is_refused(data, options, message):
    with pytest.raises(ValueError, match=message):
        fit(data, **options)
