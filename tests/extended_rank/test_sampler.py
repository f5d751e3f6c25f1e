"""The sampler under Hoff's prior, against exact posteriors and other software."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import copula_lib as cl
from copula_lib.extended_rank.models.hoff import HoffModel
from copula_lib.numerics.diagnostics import mean_size
from tests.extended_rank.chains import start
from tests.references import FIXTURES, answers, columns, peer_cases

POSTERIORS = answers("rank_posteriors.json")
CASES = [(np.c_[np.arange(len(case["y"])), case["y"]], case) for case in POSTERIORS["exact"]]
CASES += [(np.transpose(columns(case["file"])), case) for case in POSTERIORS["long_run"]]
CASES += [(np.transpose(columns(file)), case) for file, case in peer_cases("sbgcop")]


@pytest.mark.parametrize("draws", [None, 20_000])
@pytest.mark.parametrize(("table", "answer"), CASES)
def test_matches_exact_and_long_run_posteriors(table, answer, draws):
    posterior = cl.rank_likelihood(
        table, prior_df=4, seed=1, draws=draws and draws // (1 + len(table) // 300)
    )
    (fit,) = posterior.summary().itertuples()
    theirs = max(answer["mcse_mean"], answer.get("mcse_mean_between_chains", 0))
    error = np.hypot(fit.mcse, theirs)
    assert fit.rhat < 1.01 and fit.ess >= 400
    assert fit.mean == pytest.approx(answer["mean"], abs=3.5 * error)
    assert fit.sd == pytest.approx(answer["sd"], abs=5 * error)
    if "accepted" in answer:
        for quantile, share in ((answer["q025"], 0.025), (answer["q975"], 0.975)):
            tolerance = 4 * np.sqrt(0.025 * (1 / fit.ess_tail + 1 / answer["accepted"]))
            assert np.mean(posterior.pairs < quantile) == pytest.approx(share, abs=tolerance)


def test_the_survey_matches_sbgcop():
    posterior = cl.rank_likelihood(cl.dataset("gss1994"), prior_df=9, seed=1, draws=1500)
    theirs = pd.read_csv(FIXTURES / "gss1994_sbgcop.csv").groupby("quantity")
    regression = posterior.regression().rename(columns={"response": "row", "predictor": "col"})
    for quantity, ours in (("correlation", posterior.summary()), ("regression", regression)):
        both = ours.merge(theirs.get_group(quantity), on=["row", "col"], suffixes=("", "_r"))
        errors = (both["mean"] - both["mean_r"]) / np.hypot(both["mcse"], both["mcse_mean"])
        assert len(both) == len(ours)
        assert errors.abs().max() < 4
        assert (both["sd"] / both["sd_r"]).between(0.92, 1.08).all()


@pytest.mark.parametrize(
    ("sampler", "p"), [("plain", 3), ("moves", 3), ("collapsed", 3), ("slide", 2)]
)
def test_each_sampler_matches_rejection_with_ties_gaps_and_a_full_prior(sampler, p):
    table = np.array([[0, 0, 1], [1, 0, np.nan], [1, 1, 0], [2, 1, 1], [np.nan, 1, 1]])
    centre = np.array([[1, 0.6, -0.3], [0.6, 2, 0.2], [-0.3, 0.2, 0.5]])
    table = table[:, :p]
    prior, rng = HoffModel.of(p, 5, centre[:p, :p]), np.random.default_rng(1)
    covariance = stats.invwishart(prior.df, prior.scale).rvs(150_000, rng)
    roots, kept = np.linalg.cholesky(covariance), np.zeros(len(covariance))
    for _ in range(20):
        z = roots @ rng.standard_normal((len(roots), p, 5))
        j, a, b = np.nonzero(table.T[:, :, None] < table.T[:, None, :])
        kept += (z[:, j, a] < z[:, j, b]).all(axis=1)
    sd, (rows, cols) = np.sqrt(covariance.diagonal(0, 1, 2)), np.triu_indices(p, 1)
    exact = covariance[:, rows, cols] / (sd[:, rows] * sd[:, cols])
    chain = start(table, prior, rng, moves=sampler != "plain", collapse=sampler == "collapsed")
    draws = chain.draw(100_000)
    for power in (1, 2):
        ours = draws**power
        error = ours.std(axis=0) * np.sqrt(
            1 / mean_size(ours.T[:, None]) + kept @ kept / kept.sum() ** 2
        )
        assert (abs(ours.mean(axis=0) - kept @ exact**power / kept.sum()) < 4 * error).all()


@pytest.mark.parametrize("model", [{}, {"prior_df": 6}, {"sparse": True}])
def test_gaps_in_a_total_and_its_parts_do_not_stall_the_chains(model):
    rng = np.random.default_rng(1)
    z = rng.standard_normal((400, 4))
    z[:, 3] = z[:, :3].sum(axis=1)
    table = pd.DataFrame(z).mask(rng.random(z.shape) < 0.15)
    fit = cl.rank_likelihood(table, seed=1, chains=1, draws=600, ess=100, rhat=1.1, **model)
    assert fit.matrix.to_numpy() == pytest.approx(np.corrcoef(z.T), abs=0.05)


@pytest.mark.parametrize("model", [{}, {"factors": 1}])
def test_empty_rows_change_no_draw_and_are_imputed_like_the_others(model):
    rows = pd.DataFrame(cl.sample("normal", 300, rho=0.7, margins=["normal"] * 3, seed=1))
    padded = rows.set_axis(rows.index * 3).reindex(range(900))
    plain, fit = (cl.rank_likelihood(each, seed=1, **model) for each in (rows, padded))
    assert np.array_equal(plain.pairs, fit.pairs)
    filled = pd.concat(fit.impute(8, seed=1)).drop(rows.index * 3)
    assert filled.corr().to_numpy() == pytest.approx(rows.corr().to_numpy(), abs=0.05)


def test_a_column_that_is_mostly_gaps_keeps_its_posterior():
    pair = cl.sample("normal", 1500, rho=0.6, margins=("normal", "normal"), seed=1)
    pair[60:, 1] = np.nan
    chains = [start(pair, HoffModel.of(2), np.random.default_rng(k)) for k in (1, 2)]
    chains[1].latents.collapsed[:] = 0
    quick, plain = chains[0].draw(4000).T[None], chains[1].draw(4000, 10).T[None]
    sizes = mean_size(quick)[0], mean_size(plain)[0]
    assert sizes[0] > 1000
    assert quick.mean() == pytest.approx(
        plain.mean(), abs=4 * plain.std() * np.sqrt(2 / min(sizes))
    )
    assert quick.std() == pytest.approx(plain.std(), rel=0.1)
