import numpy as np
import pytest
from copula_lib.study.designs.comparison import recorder
from copula_lib.study.designs.unconditional import truth
from copula_lib.study.measures import run_measures, scalar_measures

import copula_lib as cl


def records(estimate, se, status="ok", true=0.5):
    estimate, se, status = np.broadcast_arrays(
        np.asarray(estimate, float), se, np.array(status, "S")
    )
    columns = [
        estimate,
        se,
        estimate - 1.96 * se,
        estimate + 1.96 * se,
        true + 0 * np.nan_to_num(se),
        status,
        se,
        se,
    ]
    return np.rec.fromarrays(columns, names="estimate,se,lower,upper,truth,status,seconds,ess")


def test_a_case_worked_by_hand():
    own = records(
        [0.4, 0.9, 1.0, np.nan], [0.1, 0.1, np.nan, np.nan], ["ok", "ok", "boundary", "failed"]
    )
    measures = scalar_measures(own, own["estimate"]) | run_measures(own)
    expected = {
        "bias": 0.8 / 3,
        "mse": 0.42 / 3,
        "empirical_se": np.sqrt(0.31 / 3),
        "model_se": 0.1,
        "coverage": 1 / 3,  # the boundary estimate has no interval, and so misses
        "interval_length": 0.392,
        "relative_precision": 0,
        "failure_rate": 0.25,
        "boundary_rate": 0.25,
    }
    assert {name: measures[name][0] for name in expected} == pytest.approx(expected)


def test_each_monte_carlo_error_is_the_spread_over_repeated_studies():
    rng, studies = np.random.default_rng(1), []
    for _ in range(1000):
        shared, own, other = rng.normal(size=(3, 300))
        se = 0.13 * np.sqrt(rng.chisquare(20, 300) / 20)
        studies.append(
            scalar_measures(records(0.55 + 0.1 * (shared + own), se), 0.12 * (shared + other))
        )
    for name in studies[0]:
        values, errors = np.transpose([study[name] for study in studies])
        assert errors.mean() == pytest.approx(values.std(), rel=0.1), name


def test_no_intervals_means_no_coverage():
    own = records([0.4, 0.6], np.nan)
    assert np.isnan(scalar_measures(own, own["estimate"])["coverage"][0])


@pytest.mark.parametrize(
    "result",
    [(0.5, 0, 1), (0.5, (0, 1)), np.array([0.5, 0, 1]), {"estimate": 0.5, "lower": 0, "upper": 1}],
)
def test_results_are_mapped_to_the_estimands_scale(result):
    outcome = recorder({"scale": "tau"}, {"estimates": "rho"})(result)
    assert [outcome[name] for name in ("estimate", "lower", "upper")] == pytest.approx(
        [1 / 3, 0, 1]
    )


def test_an_archimedean_fit_is_recorded_as_its_tau():
    fit = cl.pseudo_likelihood(*cl.sample("clayton", 200, tau=0.5, seed=1).T, "clayton")
    outcome = recorder({"scale": "tau"}, {"estimates": "rho"})(fit)
    assert (outcome["estimate"], outcome["se"]) == pytest.approx(
        (fit.tau, 2 * fit.se / (fit.value + 2) ** 2)
    )


def test_the_true_spearmans_rho():
    scenario = {"family": "normal", "df": None, "scale": "rho", "strength": 0.9}
    assert truth(scenario) == pytest.approx(6 / np.pi * np.arcsin(0.45), abs=1e-7)


@pytest.mark.parametrize("measure", ["kendall", "spearman"])
def test_a_rank_posterior_is_recorded_on_the_estimands_scale(measure):
    posterior = cl.dependence(*cl.sample("normal", 5000, rho=0.8, seed=1).T, measure, seed=1)
    outcome = recorder({"scale": "rho"}, {"estimates": None})(posterior)
    assert outcome["estimate"] == pytest.approx(0.8, abs=0.02)
    assert outcome["upper"] - outcome["lower"] == pytest.approx(3.92 * outcome["se"], rel=0.05)


def test_the_model_se_is_judged_on_the_replicates_that_have_one():
    own = records([0.4, 0.6, 0.5, 1.0], [0.12, 0.12, 0.12, np.nan], ["ok"] * 3 + ["boundary"])
    assert scalar_measures(own, own["estimate"])["model_se_error"][0] == pytest.approx(20)


def test_any_result_can_be_a_methods_answer():
    sample, record = (
        cl.sample("normal", 300, rho=0.5, seed=1),
        recorder({"scale": "rho"}, {"estimates": None}),
    )
    for estimator in (cl.rank_likelihood, cl.mixed_correlation, cl.dependence):
        outcome = record(estimator(sample))
        assert outcome["lower"] < outcome["estimate"] < outcome["upper"]
        assert outcome["estimate"] == pytest.approx(np.corrcoef(sample.T)[0, 1], abs=0.04)


def test_a_clayton_fit_on_its_boundary_has_tau_1():
    fit = cl.pseudo_likelihood(range(5), range(5), "clayton")
    outcome = recorder({"scale": "tau"}, {"estimates": None})(fit)
    assert (outcome["status"], outcome["estimate"], outcome["upper"]) == ("boundary", 1, 1)
