import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import copula_lib as cl
from tests.references import FIXTURES

WORDS = ["low", "mid", "high"]
MODELS = {
    "learnt": {},
    "hoff": {"prior_df": 8},
    "factor": {"factors": 2},
    "sparse": {"sparse": True},
}


@pytest.fixture(scope="module")
def survey():
    return cl.rank_likelihood(cl.dataset("gss1994"), prior_df=9, seed=1)


@pytest.fixture(scope="module", params=MODELS.values(), ids=list(MODELS))
def mixed(request):
    rng = np.random.default_rng(1)
    z = rng.multivariate_normal(np.zeros(6), 0.6 + 0.4 * np.eye(6), 300)
    table = pd.DataFrame(
        {
            "grade": pd.Categorical.from_codes(
                np.digitize(z[:, 0], [-0.5, 0.5]), WORDS, ordered=True
            ),
            "count": pd.array(np.exp(z[:, 1]).astype(int), dtype="Int32"),
            "smoker": np.where(z[:, 2] > 0, "yes", "no"),
            7: z[:, 3].astype(np.float32),
            "word": np.take(WORDS, np.digitize(z[:, 4], [-1, 0])),
            "band": pd.cut(z[:, 5], [-9, 0, 1, 9]),
        },
        index=[f"r{i // 2}" for i in range(300)],
    )
    table = table.mask(rng.random(z.shape) < 0.2)
    return cl.rank_likelihood(table, seed=1, order={"word": WORDS}, **request.param)


def test_the_graph_has_sbgcops_clear_edges(survey):
    theirs = pd.read_csv(FIXTURES / "gss1994_sbgcop.csv").query("quantity == 'regression'")
    borderline = [{"INC", "PINC"}, {"PINC", "PCHILD"}, {"CHILD", "PDEG"}]
    graph = survey.graph(level=0.95)
    for edge in theirs.itertuples():
        if {edge.row, edge.col} not in borderline:
            sign = graph.get_edge_data(edge.row, edge.col, {"sign": 0})["sign"]
            assert sign == np.sign(edge.mean) * edge.ci_excludes_zero
    assert survey.graph(0.5).number_of_edges() > graph.number_of_edges()


def test_each_models_summaries_are_those_of_its_matrices(mixed):
    matrices, upper = mixed.correlation.reshape(-1, 6, 6), np.triu_indices(6, 1)
    inverse = np.linalg.inv(matrices)
    roots = np.sqrt(inverse.diagonal(0, 1, 2))
    partial = -inverse / (roots[:, :, None] * roots[:, None])
    slopes = np.linalg.solve(matrices[:, 1:, 1:], matrices[:, 1:, :1])
    assert mixed.converged
    assert mixed.matrix.to_numpy() == pytest.approx(matrices.mean(axis=0))
    assert mixed.tidy()["se"].tolist() == pytest.approx(matrices.std(axis=0, ddof=1)[upper])
    close = {"abs": 1e-5}
    assert mixed.partial_correlation()["sd"].tolist() == pytest.approx(
        partial.std(axis=0, ddof=1)[upper], **close
    )
    assert mixed.regression("grade")["mean"].tolist() == pytest.approx(
        slopes.mean(axis=0).ravel(), **close
    )


def test_each_model_conditions_as_rejection_does(mixed):
    rows = mixed.predict(100_000, seed=1)
    kept = rows.loc[(rows["word"] == "low") & (rows["smoker"] == "yes"), 7]
    given = mixed.predict(10_000, {"word": "low", "smoker": "yes"}, seed=2)[7]
    assert stats.ks_2samp(kept, given).pvalue > 1e-3
    assert rows[7].corr(rows["count"], "spearman") == pytest.approx(
        mixed.data[7].corr(mixed.data["count"].astype(float), "spearman"), abs=0.1
    )


def test_partial_correlations_follow_the_textbook_recursion():
    posterior = cl.rank_likelihood(cl.dataset("gss1994").iloc[:, :3], seed=1)
    ab, ac, bc = posterior.pairs
    expected = (ab - ac * bc) / np.sqrt((1 - ac**2) * (1 - bc**2))
    assert posterior.partial_correlation()["mean"][0] == pytest.approx(expected.mean())
    assert (
        posterior.to_arviz().posterior["correlation"].sel(pair="INC, CHILD").values.tolist()
        == ac.tolist()
    )


def test_predictions_keep_the_margins_and_condition_as_rejection_does(survey):
    rows = survey.predict(400_000, seed=1)
    assert rows["AGE"].mean() == pytest.approx(survey.data["AGE"].mean(), abs=0.2)
    kept = rows[(rows["DEG"] == 3) & (rows["PDEG"] <= 1) & rows["AGE"].between(40, 60)]
    given = survey.predict(20_000, {"DEG": 3, "PDEG": (None, 1), "AGE": (40, 60)}, seed=2)
    assert (given["DEG"] == 3).all() and (given["PDEG"] <= 1).all()
    for name in ("INC", "CHILD", "AGE", "PDEG"):
        assert stats.ttest_ind(kept[name], given[name]).pvalue > 1e-3


def test_predictions_speak_in_labels(mixed):
    rows = mixed.predict(500, {"word": "high", "smoker": "yes", 7: 0.123}, seed=1)
    assert (rows.dtypes == mixed.data.dtypes).all()
    assert (rows["grade"] == "high").mean() > 2 * (rows["grade"] == "low").mean()
    for given, message in [
        ({"word": "top"}, "low < mid < high"),
        ({7: 99}, "outside"),
        ({"x": 1}, "no column"),
    ]:
        with pytest.raises(ValueError, match=message):
            mixed.predict(given=given)


def test_predictive_checks_pass_a_true_model_and_catch_a_false_one(survey):
    check = survey.predictive_check("DEG", "PINC", seed=1)
    shares = pd.crosstab(survey.data["PINC"], survey.data["DEG"], normalize="index")
    assert check["empirical"].tolist() == pytest.approx(shares.to_numpy().ravel().tolist())
    x, noise = np.random.default_rng(1).normal(size=(2, 1000))
    for y, fits in ((x + noise, True), (x**2 + noise, False)):
        check = cl.rank_likelihood({"x": x, "y": y}, seed=1).predictive_check(
            "y", "x", "mean", 0.995, seed=1
        )
        assert check["empirical"].between(check["lower"], check["upper"]).all() == fits


def test_imputation_keeps_labels_dtypes_and_observed_cells(mixed):
    tables = mixed.impute(6, seed=1)
    assert len(tables) == 6 and not tables[0].equals(tables[4])
    for table in tables:
        assert table.notna().all(axis=None)
        pd.testing.assert_frame_equal(table.mask(mixed.data.isna().to_numpy()), mixed.data)


def test_imputations_beat_the_margins_and_their_pooled_intervals_cover():
    """A fifth of the cells are masked, and those of the last column depend on the first."""
    rng, n, m, runs = np.random.default_rng(1), 200, 10, 200
    covered, ours, margins = [], [], []
    for _ in range(runs):
        z = rng.multivariate_normal(np.zeros(3), 0.6 + 0.4 * np.eye(3), n)
        full = np.c_[z[:, 0], z[:, 1] > 0, np.digitize(z[:, 2], [-1, -0.3, 0.3, 1])]
        gaps = rng.random((n, 3)) < np.c_[np.zeros(n), np.full(n, 0.3), 0.1 + 0.4 * (z[:, 0] > 0)]
        posterior = cl.rank_likelihood(
            np.where(gaps, np.nan, full), seed=rng, chains=2, ess=50, rhat=1.1
        )
        last = np.array([table[2] for table in posterior.impute(m, seed=rng)])
        ours.append(np.mean((last - full[:, 2])[:, gaps[:, 2]] ** 2))
        margins.append(np.mean((full[~gaps[:, 2], 2, None] - full[gaps[:, 2], 2]) ** 2))
        within, between = (
            last.var(axis=1, ddof=1).mean() / n,
            (1 + 1 / m) * last.mean(axis=1).var(ddof=1),
        )
        half = stats.t.ppf(0.975, (m - 1) * (1 + within / between) ** 2) * np.sqrt(within + between)
        covered.append(abs(last.mean() - 2) < half)
    assert np.mean(ours) < 0.75 * np.mean(margins)
    assert np.mean(covered) == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / runs))


def test_a_saved_posterior_opens_whole(mixed, tmp_path):
    cl.save_posterior(mixed, tmp_path / "posterior.zip")
    loaded = cl.load_posterior(tmp_path / "posterior.zip")
    pd.testing.assert_frame_equal(loaded.data, mixed.data)
    assert type(loaded) is type(mixed)
    for name in mixed.summaries:
        pd.testing.assert_frame_equal(loaded.table(name), mixed.table(name))
    pd.testing.assert_frame_equal(loaded.columns, mixed.columns)
    pd.testing.assert_frame_equal(loaded.impute(1, seed=1)[0], mixed.impute(1, seed=1)[0])


def test_a_posterior_saved_in_format_1_opens():
    posterior = cl.load_posterior(FIXTURES / "posterior_format_1.zip")
    assert posterior.columns["coding"].tolist() == ["", "low < mid < high"]
    assert posterior.correlation.shape == (2, 200, 2, 2)
    assert posterior.impute(1, seed=1)[0]["grade"].notna().all()
    assert set(posterior.predict(200, seed=1)["grade"]) == set(WORDS)
    assert "Hoff's prior" in repr(posterior)


def test_other_files_are_refused(tmp_path):
    (tmp_path / "text").write_text("a,b")
    with pytest.raises(ValueError, match="not a whole saved posterior"):
        cl.load_posterior(tmp_path / "text")
    with zipfile.ZipFile(tmp_path / "future", "w") as archive:
        archive.writestr(
            "header.json", json.dumps({"format": "copula-lib posterior", "version": 3})
        )
    with pytest.raises(ValueError, match=r"version 3.*upgrade"):
        cl.load_posterior(tmp_path / "future")


def test_the_graph_controls_false_discoveries():
    rng, found, by_level = np.random.default_rng(1), [], []
    for _ in range(6):
        table = rng.standard_normal((200, 20))
        table[:, 1] += table[:, 0]
        posterior = cl.rank_likelihood(table, prior_df=22, seed=rng, chains=2)
        assert posterior.graph().has_edge(0, 1)
        found.append(len(posterior.graph().edges) - 1)
        by_level.append(len(posterior.graph(level=0.95).edges) - 1)
    assert sum(found) <= 3 and np.mean(by_level) > 5


def test_prediction_given_ranges_holds_under_strong_dependence():
    table = pd.DataFrame(cl.sample("normal", 1000, rho=0.997, margins=["normal"] * 2, seed=1))
    posterior = cl.rank_likelihood(table, seed=1, ess=100, rhat=1.1)
    given = posterior.predict(20_000, given={0: (-1, None), 1: (-1, None)}, seed=1)[0]
    kept = posterior.predict(200_000, seed=2).loc[lambda rows: (rows >= -1).all(axis=1), 0]
    assert given.mean() == pytest.approx(kept.mean(), abs=0.02)
    assert (given > 2).mean() == pytest.approx((kept > 2).mean(), abs=0.004)
