import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import copula_lib as cl
from benchmarks.designs import Survey, coverage
from copula_lib.frequentist.cell_scores import table_derivatives
from copula_lib.frequentist.contingency import with_information
from copula_lib.frequentist.latent_cells import cells_of_table, cells_of_weighted_codes
from tests.monte_carlo import binomial_error
from tests.references import FIXTURES, answers

PEERS = answers("design_peers.json")
SAMPLE = pd.read_csv(FIXTURES / "design_sample.csv")
METHODS = ("ml", "two-step")


def of_two(estimator, x, method):
    return lambda table, **design: estimator(table[x], table["b"], method, **design)


def of_table(**options):
    return lambda table, **design: cl.mixed_correlation(table[list("xyab")], **options, **design)


ESTIMATORS = {
    **{f"polychoric {method}": of_two(cl.polychoric, "a", method) for method in METHODS},
    **{f"polyserial {method}": of_two(cl.polyserial, "x", method) for method in METHODS},
    "mixed": of_table(),
    "mixed normal": of_table(margins="normal"),
    "mixed scored": of_table(continuous=["x"]),
}
each_estimator = pytest.mark.parametrize("fit", ESTIMATORS.values(), ids=ESTIMATORS)


def design_of(table):
    return {"weights": table["weight"], "strata": table["stratum"], "clusters": table["cluster"]}


def numbers(result):
    """Of the pairs off the boundary, where x and a lie since they share a latent."""
    return result.tidy().query("status == 'ok'")[["estimate", "se", "lower", "upper"]].to_numpy()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["polychoric", "polyserial"])
def test_estimates_match_wcorr_and_errors_its_jackknife(name, method):
    """The two-step polyserial divides by the n - 1 sd, and wCorr's by the n sd."""
    fit = ESTIMATORS[f"{name} {method}"](SAMPLE, **design_of(SAMPLE))
    allowed = 0.25 / fit.n if (name, method) == ("polyserial", "two-step") else 1e-5
    assert fit.value == pytest.approx(PEERS["wCorr"][name][method], abs=allowed)
    assert fit.se == pytest.approx(PEERS["jackknife"][name][method], rel=0.02)
    assert (fit.n, fit.df) == (len(SAMPLE), PEERS["survey"]["df"])


def test_weighted_fits_match_lavaan():
    pairs = ESTIMATORS["mixed normal"](SAMPLE, weights=SAMPLE["weight"]).pairs
    pairs, peer = pairs.set_index(["row", "col"]), PEERS["lavaan"]
    for pair, name in ((("x", "y"), "pearson"), (("x", "b"), "polyserial")):
        assert pairs.loc[pair, "value"] == pytest.approx(peer[name]["value"], abs=1e-4)
        assert pairs.loc[pair, "se"] == pytest.approx(peer[name]["se"], rel=0.03)
    fit, own = (
        ESTIMATORS["polychoric two-step"](SAMPLE, weights=SAMPLE["weight"]),
        peer["polychoric"],
    )
    assert fit.value == pytest.approx(own["value"], abs=1e-7)
    assert [*fit.thresholds_x, *fit.thresholds_y] == pytest.approx(own["thresholds"], abs=1e-7)
    assert [*fit.thresholds_x_se, *fit.thresholds_y_se] == pytest.approx(own["thresholds_se"])


def test_the_polychoric_error_is_lavaans_in_a_large_sample():
    counts = pd.read_csv(FIXTURES / "design_counts.csv")
    table = counts.loc[counts.index.repeat(counts["rows"])]
    for method in METHODS:
        fit = cl.polychoric(table["a"], table["b"], method, weights=table["weight"])
        assert fit.se == pytest.approx(PEERS["lavaan"]["counts"]["se"], rel=0.03)


def test_in_a_small_one_only_the_estimate_of_the_information_differs():
    """lavaan takes the scores' squares where we take the curvature, which is 4% apart here."""
    fit = cl.polychoric(SAMPLE["a"], SAMPLE["b"], "two-step", weights=SAMPLE["weight"])
    a, b = SAMPLE["a"].to_numpy() - 1, SAMPLE["b"].to_numpy() - 1
    weights, cuts = np.array(SAMPLE["weight"]), np.append(fit.thresholds_x, fit.thresholds_y)
    cells = cells_of_weighted_codes(a, 3, b, 4, weights)
    scores = table_derivatives(cells, np.append(cuts, fit.value))[4][:, cells.members]
    below = np.array([a < 1, a < 2, b < 1, b < 2, b < 3]).T
    on_cuts = (below - stats.norm.cdf(cuts)) / stats.norm.pdf(cuts) / weights.sum()
    products = scores @ (weights * scores[-1])
    influence = (scores[-1] - on_cuts @ products[:-1]) / products[-1]
    theirs = PEERS["lavaan"]["polychoric"]["se"]
    assert np.linalg.norm(weights * influence) == pytest.approx(theirs, rel=1e-3)


def test_the_exact_information_matches_differences_of_the_gradient():
    table = np.array([[30.0, 12, 3, 0], [9, 25, 14, 4], [1, 8, 20, 31]])
    parameters = np.array([-0.4, 0.3, -0.8, 0.1, 0.7, 0.45])
    exact = table_derivatives(cells_of_table(table), parameters)[:3]
    for ours, expected in zip(exact, with_information(table, parameters), strict=True):
        assert ours == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_thresholds_have_the_errors_of_rs_survey():
    two_step, ml = (
        cl.polychoric(SAMPLE["a"], SAMPLE["b"], method, **design_of(SAMPLE))
        for method in ("two-step", "ml")
    )
    expected = PEERS["survey"]["shares_se"] / stats.norm.pdf(two_step.thresholds_y)
    assert two_step.thresholds_y_se == pytest.approx(expected)
    assert ml.thresholds_y_se == pytest.approx(expected, rel=0.03)


def test_gaps_and_zero_weights_leave_a_domain_of_the_whole_design():
    inside = (SAMPLE["cluster"] > 3) | (SAMPLE["stratum"] == 1)
    gappy = SAMPLE.assign(x=SAMPLE["x"].where(inside), a=SAMPLE["a"].where(inside))
    weightless = SAMPLE.assign(weight=SAMPLE["weight"] * inside)
    for table in (gappy, weightless):
        result = ESTIMATORS["mixed normal"](table, **design_of(table))
        assert numbers(result)[0, :2] == pytest.approx(PEERS["survey"]["domain_pearson"])
        assert (result.pairs["n"][0], result.df) == (inside.sum(), 54)
    for name in ("polychoric ml", "polyserial ml", "polyserial two-step"):
        first, second = (ESTIMATORS[name](each, **design_of(each)) for each in (gappy, weightless))
        assert numbers(first) == pytest.approx(numbers(second))
        assert (first.n, first.dropped, first.df) == (inside.sum(), (~inside).sum(), 54)
        assert (second.n, second.dropped) == (inside.sum(), 0)
        assert f"{(~inside).sum()} rows of zero weight" in repr(second)


@each_estimator
@pytest.mark.filterwarnings("ignore:'y' is far from normal")
def test_whole_weights_give_the_estimate_of_the_repeated_rows(fit):
    table = SAMPLE[::5].assign(y=SAMPLE["y"].clip(0).mask(SAMPLE.index % 7 == 0))
    weights = np.random.default_rng(1).integers(0, 5, len(table))
    repeated = table.loc[table.index.repeat(weights)]
    expected = numbers(fit(repeated))[:, 0]
    assert numbers(fit(table, weights=weights))[:, 0] == pytest.approx(expected, abs=1e-7)


@each_estimator
def test_the_scale_of_the_weights_does_not_matter(fit):
    design = design_of(SAMPLE)
    expected = numbers(fit(SAMPLE, **design))
    for scale in (1e-200, 1e306):
        scaled = design | {"weights": scale * SAMPLE["weight"]}
        assert numbers(fit(SAMPLE, **scaled)) == pytest.approx(expected)
    equal, plain = fit(SAMPLE, weights=np.full(len(SAMPLE), 0.3)), fit(SAMPLE)
    assert numbers(equal)[:, 0] == pytest.approx(numbers(plain)[:, 0], abs=1e-7)
    assert equal.df == plain.df == len(SAMPLE) - 1 and "Design:" in repr(equal)
    assert "Design:" not in repr(plain)


@each_estimator
def test_copies_within_a_cluster_add_nothing(fit):
    table = SAMPLE[::3]
    copied = table.loc[table.index.repeat(4)]
    alone, together = fit(table, clusters=table.index), fit(copied, clusters=copied.index)
    assert numbers(together)[:, 1] == pytest.approx(numbers(alone)[:, 1], rel=0.03)


@each_estimator
def test_series_pair_by_index_and_labels_are_of_any_type(fit):
    expected = fit(SAMPLE, **design_of(SAMPLE))
    shuffled = SAMPLE.sample(frac=1, random_state=1)
    both = list(zip(SAMPLE["stratum"], SAMPLE["cluster"].astype(str), strict=True))
    for design in (
        design_of(shuffled.assign(stratum=shuffled["stratum"].map("region {}".format))),
        design_of(SAMPLE.astype({"stratum": "category"})) | {"clusters": both},
    ):
        assert numbers(fit(SAMPLE, **design)) == pytest.approx(numbers(expected))
    assert fit(SAMPLE[200:], **design_of(shuffled)).df == 54
    with pytest.raises(ValueError, match="weights has a gap in 200 rows"):
        fit(SAMPLE, weights=SAMPLE["weight"][200:])
    assert "sampling weights, 6 strata, 60 clusters" in repr(pickle.loads(pickle.dumps(expected)))


def test_a_tables_own_columns_can_hold_the_design():
    expected = numbers(ESTIMATORS["mixed"](SAMPLE, **design_of(SAMPLE)))
    worded = SAMPLE.assign(stratum=SAMPLE["stratum"].map("region {}".format))
    names = {"weights": "weight", "strata": "stratum", "clusters": "cluster"}
    for table, design in (
        (worded, names),
        (worded.to_dict("list"), names),
        (SAMPLE.to_numpy(), dict(zip(names, (4, 5, 6), strict=True))),
    ):
        assert numbers(cl.mixed_correlation(table, **design)) == pytest.approx(expected)
    with pytest.raises(ValueError, match="no column 'wt'"):
        cl.mixed_correlation(SAMPLE, weights="wt")


@pytest.mark.parametrize("name", ["polychoric ml", "polyserial ml", "mixed"])
@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"weights": [1, 1, -2, 1, 1, 1]}, "must not be negative"),
        ({"weights": [0] * 6}, "all zero"),
        ({"weights": [1, None, 1, 1, 1, 1]}, "weights has a gap in 1 row"),
        ({"weights": [1, np.inf, 1, 1, 1, 1]}, "finite number"),
        ({"weights": list("121212")}, "must be numbers"),
        ({"weights": list("123123")}, "finite number"),
        ({"weights": [1, 2]}, "2 values for 6 rows"),
        ({"weights": [1, 0, 1, 0, 0, 0]}, "'b' is constant"),
        ({"strata": list("aaaaab")}, "stratum 'b' has only one row"),
        ({"strata": list("aaabbb"), "clusters": [1, 1, 2, 1, 1, 1]}, "'b' has only one cluster"),
        ({"strata": ["a", "a", None, "b", "b", "b"]}, "strata has a gap"),
        ({"clusters": np.array([1, 1, 2, 2, 3, np.nan])}, "clusters has a gap"),
        ({"clusters": [7] * 6}, "in one cluster"),
        ({"clusters": [1, 1, 1, 1, 2, 2], "weights": [1, 1, 1, 1, 0, 0]}, "only one cluster"),
    ],
)
def test_a_bad_design_is_refused(name, design, message):
    varied = [0, 1, 1, 0, 2, 2]
    table = pd.DataFrame({"x": varied, "y": varied, "a": varied, "b": [0, 1] * 3})
    with pytest.raises(ValueError, match=message):
        ESTIMATORS[name](table, **design)


@pytest.mark.parametrize(
    "estimator",
    [cl.polychoric, lambda x, y, **design: cl.mixed_correlation({0: x, 1: y}, **design)],
)
def test_the_boundary_counts_effective_rows(estimator):
    x, y = np.repeat([[0, 0, 1], [0, 1, 1]], [15, 10, 15], axis=1)
    (few,) = estimator(x, y).quantities()
    copies = np.repeat(np.arange(40), 10)
    (clustered,) = estimator(x[copies], y[copies], clusters=copies).quantities()
    light = np.where(np.arange(400) % 10, 1e-6, 1)
    (weighted,) = estimator(x[copies], y[copies], weights=light).quantities()
    for row in (clustered, weighted):
        assert (row.status, row.upper) == ("boundary", 1)
        assert (row.estimate, row.lower) == pytest.approx((few.estimate, few.lower), abs=0.01)


def test_a_level_of_tiny_weight_does_no_harm():
    rare = SAMPLE["b"].mask(SAMPLE.index == 0, 2.5)
    weights = SAMPLE["weight"].mask(SAMPLE.index == 0, 1e-5)
    for estimator, x in ((cl.polychoric, "a"), (cl.polyserial, "x")):
        fit = estimator(SAMPLE[x], rare, weights=weights)
        without = estimator(SAMPLE[x][1:], rare[1:], weights=weights[1:])
        assert numbers(fit) == pytest.approx(numbers(without), abs=1e-3)


def test_warnings_judge_the_population_and_not_the_sample():
    rng = np.random.default_rng(1)
    z, design = Survey(3000, event=0.01, oversampled=15).draw(rng)
    with pytest.warns(UserWarning, match="far from normal"):
        cl.polyserial(np.exp(z[1]), z[0] > 0, **design)
    with pytest.warns(UserWarning, match="gaps in 1 depend on 0"):
        cl.mixed_correlation({0: z[0], 1: np.where(z[0] > 0, z[1], np.nan)}, **design)
    z, design = Survey(4000, clusters=10, within=0.6).draw(rng)
    table = {0: z[0], 1: np.where(design["clusters"] < 4, np.nan, z[1])}
    with pytest.warns(UserWarning, match="gaps in 1 depend on 0"):
        cl.mixed_correlation(table)
    with warnings.catch_warnings(action="error"):
        cl.mixed_correlation(table, **design)


@pytest.mark.parametrize(
    "survey",
    [
        Survey(400, informative=1.0),
        Survey(300, clusters=12, within=0.3, uneven=0.7),
        Survey(500, spread=1.0, event=0.05),
    ],
    ids=["informative", "few clusters", "rare events"],
)
def test_intervals_cover(survey):
    runs = 500
    error = binomial_error(0.95, runs)
    for name, share in coverage(survey, runs).items():
        assert 0.92 - error < share < 0.98 + error, name


def test_the_fit_test_keeps_its_size_and_its_power():
    survey, runs = Survey(1000, spread=0.6, clusters=50, within=0.6, strata=5), 300
    rng, p_values = np.random.default_rng(1), []
    for _ in range(runs):
        z, design = survey.draw(rng)
        (x, y), bent = survey.ordinal(z), survey.ordinal(z[1] + 0.5 * z[0] ** 2)
        fits = cl.polychoric(x, y, **design), cl.polychoric(x, y), cl.polychoric(x, bent, **design)
        p_values.append([fit.fit_test.pvalue for fit in fits])
    corrected, naive, power = np.mean(np.array(p_values) < 0.05, axis=0)
    assert corrected == pytest.approx(0.05, abs=3.5 * binomial_error(0.95, runs))
    assert naive > 0.2 and power > 0.9
