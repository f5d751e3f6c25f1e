"""What each model is for, on data with a known truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import orthogonal_procrustes

import copula_lib as cl
from copula_lib import plots
from copula_lib.extended_rank.alignment import varimax
from copula_lib.extended_rank.edges import most_probable
from copula_lib.studies.designs import matrix as design

QUICK = {"chains": 1, "ess": 25, "rhat": 1.1}
LOADINGS = np.kron([[0.8, 0], [0, 0.6]], np.ones((6, 1))) * np.tile([1, 1, 1, 1, 1, -1], 2)[:, None]


def coarsened(z):
    kinds = [np.exp, lambda z: z > 0.3, lambda z: np.digitize(z, [-1, 0, 1])]
    return pd.DataFrame({f"v{j}": kinds[j % 3](each) for j, each in enumerate(z.T)}, dtype=float)


def from_factors(loadings, n, rng):
    scores = rng.standard_normal((n, loadings.shape[1]))
    own = rng.normal(0, np.sqrt(1 - (loadings**2).sum(axis=1)), (n, len(loadings)))
    return coarsened(scores @ loadings.T + own), scores


@pytest.fixture(scope="module")
def two_factors():
    table, scores = from_factors(LOADINGS, 600, np.random.default_rng(1))
    return cl.rank_likelihood(table.set_axis(table.index * 2), factors=2, seed=1), scores


def test_the_default_removes_hoffs_bias_with_many_columns():
    rng, gaps = np.random.default_rng(1), {"learnt": [], "hoff": []}
    for _ in range(4):
        z = rng.multivariate_normal(np.zeros(30), design.correlations(30, 0.7, "equal"), 100)
        seen = np.corrcoef(z.T)[np.triu_indices(30, 1)].mean()
        for name, df in (("learnt", None), ("hoff", 32)):
            fit = cl.rank_likelihood(coarsened(z), prior_df=df, seed=rng, **QUICK)
            gaps[name].append(fit.tidy()["estimate"].mean() - seen)
    assert abs(np.mean(gaps["learnt"])) < 0.025 < -np.mean(gaps["hoff"])


def test_the_default_keeps_one_strong_pair_among_unrelated_columns():
    z = np.random.default_rng(1).standard_normal((100, 30))
    z[:, 1] = 0.9 * z[:, 0] + np.sqrt(0.19) * z[:, 1]
    estimates = cl.rank_likelihood(z, seed=1, **QUICK).tidy()["estimate"]
    assert estimates[0] == pytest.approx(np.corrcoef(z.T)[0, 1], abs=0.04)
    assert estimates[1:].std() < 0.05  # half that of sample correlations


def test_the_default_is_nearly_unbiased_for_a_strong_pair_in_few_rows():
    rng, means = np.random.default_rng(1), []
    for _ in range(300):
        x, y = cl.sample("normal", 20, rho=0.9, margins=("normal", "bernoulli"), seed=rng).T
        fit = cl.rank_likelihood(np.c_[x, y], seed=rng, chains=1, draws=400, ess=0, rhat=9)
        means.append(fit.pairs.mean())
    assert np.mean(means) > 0.84


def test_loadings_and_uniquenesses_hold_the_truth(two_factors):
    posterior, _ = two_factors
    loadings, unique = posterior.loadings(), posterior.uniquenesses()
    assert loadings["mean"].tolist() == pytest.approx(
        posterior.loading_matrix.values.ravel(), abs=1e-4
    )
    errors = (loadings["mean"] - LOADINGS.ravel()) / loadings["sd"]
    assert errors.abs().max() < 3.5 and 0.5 < errors.std() < 1.5 and loadings["rhat"].max() < 1.02
    assert ((unique["mean"] - 1 + (LOADINGS**2).sum(axis=1)).abs() < 3.5 * unique["sd"]).all()


def test_scores_are_calibrated(two_factors):
    posterior, truth = two_factors
    assert posterior.scores().index.equals(posterior.data.index)
    errors = (posterior.scores() - truth) / posterior.scores("sd")
    assert errors.std().tolist() == pytest.approx([1, 1], abs=0.1)
    assert posterior.scores("sd").mean().max() < 0.6


def test_loadings_do_not_depend_on_the_seed(two_factors):
    other = cl.rank_likelihood(two_factors[0].data, factors=2, seed=2).loading_matrix
    pd.testing.assert_frame_equal(other, two_factors[0].loading_matrix, atol=0.01)


def test_varimax_finds_a_simple_structure_again():
    turn = np.linalg.qr(np.random.default_rng(1).normal(size=(2, 2)))[0]
    assert np.sort(abs(varimax(LOADINGS @ turn))) == pytest.approx(np.sort(abs(LOADINGS)), abs=1e-6)


@pytest.mark.parametrize("factors", [1, 2, 4])
def test_the_scree_counts_the_factors_whatever_was_fitted(two_factors, factors):
    posterior = cl.rank_likelihood(two_factors[0].data, factors=factors, seed=1, **QUICK)
    assert posterior.suggested_factors == 2
    assert ("The data support 2 factors" in repr(posterior)) == (factors != 2)


def test_chains_leave_a_lesser_mode():
    """One factor can be the survey's age and children, or its schooling."""
    fits = [cl.rank_likelihood(cl.dataset("gss1994"), factors=1, seed=seed) for seed in range(3)]
    assert all(fit.converged and fit.suggested_factors > 1 for fit in fits)
    assert np.ptp([fit.loading_matrix for fit in fits], axis=0).max() < 0.02


def test_the_loadings_plot_goes_by_labels(two_factors):
    table = two_factors[0].loadings()
    figure = plots.loadings(table.sample(frac=1, random_state=1))
    names = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert set(names[:6]) == {f"v{j}" for j in range(6)}
    expected = two_factors[0].loading_matrix.loc[names, "F2"]
    drawn = figure.axes[1].collections[1].get_offsets()[:, 0]
    assert drawn.tolist() == pytest.approx(expected.tolist(), abs=1e-4)


def test_factors_link_the_parts_of_a_split_questionnaire():
    table, _ = from_factors(np.full((9, 1), 0.7), 600, np.random.default_rng(1))
    table.iloc[:300, 3:6] = table.iloc[300:, 6:] = np.nan
    row = (
        cl.rank_likelihood(table, factors=1, seed=1).tidy().set_index("estimand").loc["rho[v3,v6]"]
    )
    assert abs(row["estimate"] - 0.49) < 3 * row["se"] < 0.2
    with pytest.raises(ValueError, match=r"'v3' and 'v6' are never observed .* factors"):
        cl.rank_likelihood(table)
    with pytest.raises(ValueError, match="no other columns link them"):
        cl.rank_likelihood(table.iloc[:, 3:], factors=1)


@pytest.mark.parametrize(
    ("shared", "message"),
    [([0], "2 factors need as many columns"), ([0, 1, 2], "do not load on every factor")],
)
def test_parts_whose_factors_could_be_mirrored_are_refused(shared, message):
    loadings = np.vstack([LOADINGS[shared], LOADINGS[3:9], LOADINGS[3:9]])
    table, _ = from_factors(loadings, 600, np.random.default_rng(1))
    table.iloc[:300, -6:] = table.iloc[300:, -12:-6] = np.nan
    with pytest.raises(ValueError, match=message):
        cl.rank_likelihood(table, factors=2, seed=1, max_scans=500, **QUICK)


def test_spare_factors_are_not_counted():
    rng, counts = np.random.default_rng(1), []
    for _ in range(6):
        table, _ = from_factors(np.full((10, 1), 0.6), 400, rng)
        counts.append(cl.rank_likelihood(table, factors=6, seed=rng, **QUICK).suggested_factors)
    assert counts == [1] * 6


def test_factors_take_far_more_columns_than_rows():
    rng = np.random.default_rng(1)
    truth = rng.uniform(-0.6, 0.6, (800, 2))
    table, _ = from_factors(truth, 60, rng)
    table = table.mask(rng.random(table.shape) < 0.05)
    posterior = cl.rank_likelihood(table, factors=2, seed=1, **QUICK)
    found = posterior.loading_matrix.to_numpy()
    assert np.std(found @ orthogonal_procrustes(found, truth)[0] - truth) < 0.15
    assert posterior.converged and posterior.suggested_factors == 2
    assert posterior.impute(1, seed=1)[0].notna().all(axis=None)
    assert posterior.predict(5, {"v1": 1}, seed=1).shape == (5, 800)
    assert len(plots.traces(posterior).axes) == 6
    with pytest.raises(ValueError, match="summary is limited to 250,000 rows"):
        posterior.summary()
    with pytest.raises(ValueError, match=r"limited to 200 columns; .* factors"):
        cl.rank_likelihood(table)


def test_the_sparse_model_finds_a_chain_and_leaves_a_loose_column_out():
    rng = np.random.default_rng(1)
    chain = rng.multivariate_normal(np.zeros(9), design.correlations(9, 0.6, "chain"), 800)
    posterior = cl.rank_likelihood(
        coarsened(np.c_[chain, rng.normal(size=800)]), sparse=True, seed=1
    )
    graph, edges = posterior.graph(), posterior.edges()
    assert posterior.converged and set(graph.edges) == {(f"v{j}", f"v{j + 1}") for j in range(8)}
    assert min(dict(graph.edges.items())[edge]["probability"] for edge in graph.edges) > 0.95
    assert edges["probability"].nsmallest(37).mean() < 0.1
    last = [chain.parameters.precision[np.triu_indices(10, 1)] != 0 for chain in posterior.chains]
    assert (last == (posterior.draws.partial()[0].stored[:, :, -1] != 0).T).all()


def test_correlations_that_are_always_zero_count_as_converged():
    z = np.random.default_rng(3).standard_normal((3000, 3))
    assert cl.rank_likelihood(z, sparse=True, seed=1, chains=1, ess=20, rhat=1.1).converged


def test_the_graph_takes_edges_until_the_rate_is_spent():
    probabilities = np.array([0.7, 1, 0.1, 0.96, 0.9, 0.45])
    assert np.flatnonzero(most_probable(probabilities, 0.05)).tolist() == [1, 3, 4]
    assert np.flatnonzero(most_probable(probabilities, 0.3)).tolist() == [0, 1, 3, 4]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"factors": 2, "sparse": True}, "choose one"),
        ({"sparse": True, "prior_df": 20}, "choose one"),
        ({"factors": 0}, "factors must be a whole number"),
        ({"factors": True}, "factors must be a whole number"),
        ({"factors": 7}, "factors is limited to 6"),
        ({"sparse": "yes"}, "True or False"),
    ],
)
def test_a_bad_choice_of_model_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        cl.rank_likelihood(cl.dataset("gss1994"), **options)
