"""Covariates and clusters, on data with a known truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import copula_lib as cl
from copula_lib.ranks.dummies import DummyColumnsError
from copula_lib.ranks.table import as_table

QUICK = {"chains": 1, "ess": 50, "rhat": 1.1, "seed": 1}
SHIFT = {"east": 0.0, "north": 1.5, "south": -1.0}
RHO, SLOPE, ICC = 0.4, 0.05, 0.3


def survey(n, rng):
    """The region moves every latent one way, and so confounds them."""
    school, region, age = np.arange(n) // 20, rng.choice(list(SHIFT), n), rng.uniform(20, 60, n)
    between = rng.normal(0, np.sqrt(ICC / (1 - ICC)), (school[-1] + 1, 3))
    means = (pd.Series(region).map(SHIFT).to_numpy() + SLOPE * (age - 40))[:, None]
    means = means + between[school]
    z = means + rng.multivariate_normal(np.zeros(3), RHO + (1 - RHO) * np.eye(3), n)
    table = {
        "region": region,
        "score": z[:, 0],
        "age": age,
        "item": np.digitize(z[:, 1], [-1, 0, 1]),
    }
    table |= {"school": [f"s{each}" for each in school], "owns": 1.0 * (z[:, 2] > 0.5)}
    return pd.DataFrame(table), means


def fit(table, **options):
    return cl.rank_likelihood(table, covariates=["region", "age"], clusters="school", **options)


@pytest.fixture(scope="module")
def data():
    return survey(1600, np.random.default_rng(1))


@pytest.fixture(scope="module")
def posterior(data):
    return fit(data[0], seed=1)


def z_scores(summary, truth):
    return ((summary["mean"] - truth) / summary["sd"]).abs()


@pytest.mark.parametrize("model", [{}, {"prior_df": 5}, {"factors": 1}, {"sparse": True}])
def test_every_model_finds_the_correlations_effects_and_intraclass_correlations(data, model):
    found = fit(data[0], **QUICK, **model)
    effects = found.effects()
    assert found.converged and found.names == ["score", "item", "owns"]
    assert effects[["covariate", "level"]].values[:3].tolist() == [
        ["region", "north"], ["region", "south"], ["age", ""],
    ]  # fmt: skip
    assert z_scores(found.summary(), RHO).max() < 3.5 and found.summary()["sd"].max() < 0.06
    assert z_scores(effects, [1.5, -1, SLOPE] * 3).max() < 3.5
    assert z_scores(found.intraclass_correlation(), ICC).max() < 3.5


def test_the_labels_order_and_a_covariates_unit_change_no_answer(data, posterior):
    region = pd.Categorical(data[0]["region"], ["south", "east", "north"])
    other = fit(data[0].assign(region=region, age=data[0]["age"] * 1e200), seed=2)
    assert other.matrix.to_numpy() == pytest.approx(posterior.matrix.to_numpy(), abs=0.01)
    north, south, age = posterior.effects()["mean"][:3]
    assert (other.effects()["mean"][:3] * [1, 1, 1e200]).tolist() == pytest.approx(
        [-south, north - south, age], rel=0.02
    )


def test_a_gap_in_an_unordered_covariate_is_a_level(data):
    table = data[0].assign(region=data[0]["region"].replace("north", None))
    found = fit(table, **QUICK)
    assert f"gaps in region ({table['region'].isna().sum()}) are a level" in repr(found)
    assert z_scores(found.effects().query("level == '(missing)'"), 1.5).max() < 3.5
    assert found.impute(1, seed=1)[0].equals(table)
    assert found.predict(5, {"region": None}, seed=1)["region"].isna().all()


def test_prediction_uses_covariates_and_clusters(data, posterior):
    table, means = data
    rows = posterior.predict(20_000, seed=1)
    assert (rows.dtypes == table.dtypes).all() and list(rows) == list(table)
    for by in ("region", "school"):
        seen, drawn = (each.groupby(by)["score"].mean() for each in (table, rows))
        assert np.corrcoef(seen, drawn)[0, 1] > 0.95
    own = (table["school"] == "s3").to_numpy()
    level = (
        means[own, 0] - table["region"][own].map(SHIFT) - SLOPE * (table["age"][own] - 40)
    ).mean()
    rows = posterior.predict(4000, {"school": "s3", "region": "south", "age": 50.5}, seed=1)
    assert rows[["school", "region", "age"]].drop_duplicates().values.tolist() == [
        ["s3", "south", 50.5]
    ]
    assert rows["score"].mean() == pytest.approx(level - 1 + SLOPE * 10.5, abs=3 / np.sqrt(20))
    assert rows["score"].std() == pytest.approx(1, abs=0.1)


def test_given_columns_weigh_the_covariates_as_rejection_would(posterior):
    free = posterior.predict(200_000, {"age": (30, None)}, seed=1)
    kept = free[(free["owns"] == 1) & (free["item"] <= 1)]
    rows = posterior.predict(10_000, {"owns": 1, "item": (None, 1), "age": (30, None)}, seed=2)
    assert (rows["owns"] == 1).all() and rows["item"].max() == 1 and rows["age"].min() >= 30
    assert stats.ks_2samp(rows["score"], kept["score"]).statistic < 0.03
    shares = [each["region"].value_counts(normalize=True).sort_index() for each in (rows, kept)]
    assert shares[0].tolist() == pytest.approx(shares[1].tolist(), abs=0.025)


def test_a_predictive_check_groups_by_a_covariate(posterior):
    check = posterior.predictive_check("item", "region", "mean", level=0.999, seed=1)
    assert check["empirical"].between(check["lower"], check["upper"]).all()
    assert np.ptp(check["predicted"]) > 1 > 2 * (check["upper"] - check["lower"]).max()


def test_imputation_mends_gaps_that_depend_on_a_covariate(data):
    table = data[0]
    gaps = (table["region"] == "north") & (np.arange(len(table)) % 4 > 0)
    tables = fit(table.assign(score=table["score"].mask(gaps)), **QUICK).impute(5, seed=1)
    assert all(each.drop(columns="score").equals(table.drop(columns="score")) for each in tables)
    filled = np.mean([each["score"][gaps] for each in tables], axis=0)
    assert filled.mean() == pytest.approx(table["score"][gaps].mean(), abs=0.25)
    assert np.std(filled - table["score"][gaps]) < 1.15


def test_a_saved_posterior_keeps_its_covariates_and_clusters(data, tmp_path):
    table = data[0][:400].assign(wave=pd.Categorical([3, 1, 2, None] * 100), half=[0, 1] * 200)
    before = cl.rank_likelihood(
        table, covariates=["wave", "age", "region"], clusters=["school", "half"], **QUICK
    )
    cl.save_posterior(before, tmp_path / "saved.zip")
    after = cl.load_posterior(tmp_path / "saved.zip")
    assert repr(after) == repr(before) and "40 clusters" in repr(after)
    for ask in (
        lambda each: each.effects(),
        lambda each: each.intraclass_correlation(),
        lambda each: each.predict(9, {"wave": 2}, seed=1),
    ):
        pd.testing.assert_frame_equal(ask(after), ask(before))


@pytest.mark.parametrize("model", [{}, {"factors": 3}])
def test_partial_correlations_given_chosen_columns_are_those_of_the_inverse(model):
    found = cl.rank_likelihood(cl.dataset("gss1994"), **QUICK, **model)
    table = found.partial_correlation(given=["AGE", "DEG"]).set_index(["row", "col"])
    at = [found.names.index(name) for name in ("INC", "PINC", "AGE", "DEG")]
    inverse = np.linalg.inv(found.correlation[0][:, at][:, :, at])
    expected = -inverse[:, 0, 1] / np.sqrt(inverse[:, 0, 0] * inverse[:, 1, 1])
    assert len(table) == 10 and table.loc[("INC", "PINC"), "mean"] == pytest.approx(expected.mean())
    pd.testing.assert_frame_equal(found.partial_correlation(given=[]), found.summary())


@pytest.mark.parametrize(
    ("extra", "options", "message"),
    [
        (
            lambda t: 2024 - t["age"],
            {"covariates": ["age", "region", "x"]},
            "'age', 'x' are collinear",
        ),
        (
            lambda t: t["region"] == "east",
            {"covariates": ["x", "region"]},
            "'x', 'region' are collinear",
        ),
        (lambda t: t["age"].mask(t.index < 3), {"covariates": ["x", "region"]}, "'x' has 3 gaps"),
        (
            lambda t: t["region"].mask(t.index < 1, "North "),
            {"covariates": ["x", "region"]},
            "two ways",
        ),
        (lambda t: t["age"] > 50, {"covariates": ["age", "region"]}, "'x' is fixed by"),
        (lambda t: 1, {"covariates": ["x", "region"]}, "'x' is constant"),
        (lambda t: t.index.astype(str), {"covariates": ["x", "region"]}, "'x' has 1,600 levels"),
        (
            lambda t: t["age"] ** 2,
            {"covariates": ["age", "region"]},
            "'x' is fixed by covariate 'age'",
        ),
        (lambda t: t.index // 40, {"covariates": "region"}, "'x' is constant within each cluster"),
        (
            lambda t: t.index,
            {"covariates": ["region", "school"], "clusters": "x"},
            "1,600 clusters",
        ),
        (
            lambda t: t["school"].shift(),
            {"covariates": ["region", "school"], "clusters": "x"},
            "1 gaps",
        ),
        (lambda t: t["age"], {"covariates": ["region", "school"]}, "named twice"),
        (lambda t: t["age"], {"covariates": ["Region"]}, "no column 'Region'"),
        (lambda t: t["age"], {}, r"order=.*covariates=\['region'\]"),
    ],
)
def test_what_cannot_be_adjusted_for_is_named(data, extra, options, message):
    with pytest.raises(ValueError, match=message):
        cl.rank_likelihood(data[0].assign(x=extra), **{"clusters": "school"} | options)


@pytest.mark.parametrize("estimator", [cl.rank_likelihood, cl.mixed_correlation])
@pytest.mark.parametrize(
    ("prefix", "drop_first", "n"), [("", False, 30), ("r", True, 120), ("", True, 600)]
)
def test_dummies_are_refused_wherever_they_stand(data, estimator, prefix, drop_first, n):
    table = data[0][:n]
    dummies = pd.get_dummies(table["region"], prefix or None, drop_first=drop_first)
    mixed = pd.concat([dummies.iloc[:, :1], table[["score", "owns"]], dummies.iloc[:, 1:]], axis=1)
    with pytest.raises(
        DummyColumnsError, match=r"north', '(r_)?south' are never true.*order.*covariates"
    ):
        estimator(mixed)
    assert len(cl.mixed_correlation(mixed, order={dummies.columns[0]: [False, True]}).pairs) > 2


@pytest.mark.parametrize("true", [1, 2])
def test_dummies_coded_one_and_two_are_refused(data, true):
    with pytest.raises(DummyColumnsError, match=r"\[1, 2\]"):
        cl.mixed_correlation(np.where(pd.get_dummies(data[0]["region"]), true, 3 - true))


@pytest.mark.parametrize("coarse", [False, True])
def test_imputations_are_independent_where_a_level_seldom_answers(coarse):
    z, at = cl.sample("normal", 3000, rho=0.5, margins=["normal"] * 2, seed=1), np.arange(3000)
    answer = np.digitize(z[:, 1], [-1, 0, 1]) if coarse else z[:, 1]
    table = pd.DataFrame({"sex": np.take(["m", "f"], at % 2), "x": z[:, 0], "y": answer})
    table["y"] = table["y"].where((at % 2 == 1) | (at < 30))
    tables = cl.impute(table, 60, covariates="sex", chains=1, seed=1)
    means = pd.Series([each["y"][::2].mean() for each in tables])
    assert abs(means.autocorr()) < 0.35 and 0.12 < means.std() < 0.35  # 15 answers give about 0.22
    with pytest.warns(UserWarning, match="'y' is never observed where 'sex' is 'm'"):
        assert cl.rank_likelihood(table[30:], covariates="sex", **QUICK).converged


def test_rare_events_and_split_forms_are_no_dummies():
    rng = np.random.default_rng(1)
    rare = pd.DataFrame(1.0 * (rng.random((150, 400)) < 0.06)).add_prefix("gene_")
    forms = pd.DataFrame(1.0 * (rng.random((900, 4)) < 0.5)).add_prefix("item_")
    forms.iloc[:450, 0] = forms.iloc[450:, 1] = np.nan
    for table in (rare, forms):
        assert len(as_table(table)[1]) == table.shape[1]
