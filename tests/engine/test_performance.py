import numpy as np
import pytest

from copula_lib.engine.answers import RECORD, STATUSES
from copula_lib.engine.batches import Fits
from copula_lib.engine.performance import run_measures, scalar_measures
from copula_lib.engine.summary import cell_rows


def records(estimate, se, status="ok"):
    own = np.zeros(np.shape(estimate), RECORD)
    own["estimate"], own["se"] = estimate, se
    own["lower"], own["upper"] = (own["estimate"] + z * own["se"] for z in (-1.96, 1.96))
    own["status"] = [STATUSES.index(each) for each in np.atleast_1d(status)]
    return own


def test_a_case_worked_by_hand():
    own = records(
        [0.4, 0.9, 1.0, np.nan], [0.1, 0.1, np.nan, np.nan], ["ok", "ok", "boundary", "failed"]
    )
    measures = scalar_measures(own, 0.5, own["estimate"]) | run_measures(own[:, None])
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
            scalar_measures(records(0.55 + 0.1 * (shared + own), se), 0.5, 0.12 * (shared + other))
        )
    for name in studies[0]:
        values, errors = np.transpose([study[name] for study in studies])
        assert errors.mean() == pytest.approx(values.std(), rel=0.1), name


def test_no_intervals_means_no_coverage():
    own = records([0.4, 0.6], np.nan)
    assert np.isnan(scalar_measures(own, 0.5, own["estimate"])["coverage"][0])


def test_the_model_se_is_judged_on_the_replicates_that_have_one():
    own = records([0.4, 0.6, 0.5, 1.0], [0.12, 0.12, 0.12, np.nan], ["ok"] * 3 + ["boundary"])
    assert scalar_measures(own, 0.5, own["estimate"])["model_se_error"][0] == pytest.approx(20)


def rows_of(fits, table="summary", **users):
    found = cell_rows(fits, next(iter(fits)), True, users, False)
    return {
        (method, row["estimand"], row["measure"]): (row["value"], row["mcse"])
        for name, method, rows in found
        for row in rows
        if name == table
    }


def test_pooled_estimands_count_a_replicate_once():
    """The three entries repeat one error, so pooling them gains no precision."""
    errors = np.random.default_rng(1).normal(size=(200, 1))
    truth = {"rho[a]": 0.1, "rho[b]": 0.2, "rho[c]": 0.3, "mean": 5}
    rows = rows_of({"m": Fits(truth, records(errors + list(truth.values()), 1.0), {})})
    assert {estimand for _, estimand, _ in rows} == {*truth, "rho[all]"}
    for measure in ("bias", "rmse", "coverage"):
        assert rows["m", "rho[all]", measure] == pytest.approx(
            rows["m", "rho[a]", measure], rel=0.01
        )


def test_a_users_measure_gets_a_monte_carlo_error():
    fits = {
        "m": Fits({"x": 0.0}, records(np.random.default_rng(1).normal(size=(2000, 1)), 1.0), {})
    }
    rows = rows_of(fits, mine=lambda table: (table["estimate"] - table["truth"]).mean())
    (value, mcse), (bias, bias_mcse) = rows["m", "x", "mine"], rows["m", "x", "bias"]
    assert value == pytest.approx(bias) and mcse == pytest.approx(bias_mcse, rel=0.4)


def test_differences_are_paired():
    errors = np.random.default_rng(1).normal(size=(50, 1))
    fits = {
        name: Fits({"x": 0.0}, records(errors + shift, 1.0), {})
        for name, shift in (("a", 0), ("b", 0.1))
    }
    assert rows_of(fits, "differences")["b", "x", "bias"] == pytest.approx((0.1, 0))
