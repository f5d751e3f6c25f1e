import signal
import subprocess
import sys
import warnings

import numpy as np
import pytest

import copula_lib as cl


@pytest.fixture(scope="module")
def table():
    values = np.random.default_rng(1).multivariate_normal(np.zeros(3), 0.6 + 0.4 * np.eye(3), 150)
    values[:, 1], values[:, 2] = values[:, 1] > 0, values[:, 2].clip(0)
    values[:20, 2] = np.nan
    return values


def test_draws_depend_only_on_the_seed_and_the_orderings(table):
    draws = cl.rank_likelihood(table, seed=3, threads=1).correlation
    assert draws.shape[0] == 4 and draws.shape[2:] == (3, 3)
    assert (cl.rank_likelihood(table, seed=3, threads=3, progress=True).correlation == draws).all()
    assert (
        cl.rank_likelihood(np.exp(table) ** 3, seed=np.random.default_rng(3)).correlation == draws
    ).all()
    assert cl.rank_likelihood(table, seed=4).correlation[0, 0, 0, 1] != draws[0, 0, 0, 1]


def test_a_cap_is_announced(table):
    with pytest.warns(cl.ConvergenceWarning, match="effective size .* raise max_scans"):
        posterior = cl.rank_likelihood(table, seed=1, max_scans=20)
    assert not posterior.converged and "NOT converged" in repr(posterior)


def test_a_strong_prior_wins(table):
    centre = np.array([[1, -0.5, 0], [-0.5, 1, 0], [0, 0, 1]])
    posterior = cl.rank_likelihood(table, seed=1, prior_df=1e5, prior_scale=4 * centre)
    assert posterior.matrix.to_numpy() == pytest.approx(centre, abs=0.01)


@pytest.mark.parametrize(("n", "p", "missing"), [(3, 8, 0), (6, 6, 0), (400, 4, 0.8)])
def test_hard_tables_give_a_valid_answer(n, p, missing):
    rng = np.random.default_rng(2)
    values = np.where(rng.random((n, p)) < missing, np.nan, rng.normal(size=(n, p)))
    posterior = cl.rank_likelihood(values, seed=1)
    assert posterior.converged
    assert np.linalg.eigvalsh(posterior.correlation).min() > 0


def test_near_duplicates_give_a_valid_answer(table):
    twin = table[:, 0].copy()
    twin[0] = np.nan
    with warnings.catch_warnings(action="ignore", category=cl.ConvergenceWarning):
        posterior = cl.rank_likelihood(np.c_[table, twin], seed=1, max_scans=5000)
    assert 0.999 < posterior.matrix.iloc[0, 3] < 1
    assert np.isfinite(posterior.regression()["mean"]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"draws": 10**9}, "limited to 100,000,000"),
        ({"chains": 0}, "chains must be"),
        ({"prior_df": 2}, "must exceed 2"),
        ({"prior_scale": np.ones((3, 3))}, "positive definite"),
    ],
)
def test_bad_options_are_named(table, options, message):
    with pytest.raises(ValueError, match=message):
        cl.rank_likelihood(table, **options)


def test_duplicates_are_named(table):
    with pytest.raises(ValueError, match="columns 0 and 3 are duplicates"):
        cl.rank_likelihood(np.c_[table, -table[:, 0]])


def test_ctrl_c_stops_a_run_of_hours(table):
    cl.rank_likelihood(table, seed=1)  # compiles
    program = """
import signal, threading, numpy as np, copula_lib as cl
signal.signal(signal.SIGINT, signal.default_int_handler)
values = np.random.default_rng(1).normal(size=(50_000, 2))
cl.rank_likelihood(values[:50])
threading.Timer(0.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
cl.rank_likelihood(values, draws=10_000_000)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert done.returncode == -signal.SIGINT


def test_the_warning_names_nested_columns():
    table = np.random.default_rng(1).normal(size=(2000, 1)) > [-0.2, 0.2]
    with pytest.warns(cl.ConvergenceWarning, match="0 and 1 are nearly one variable"):
        cl.rank_likelihood(table, seed=1, max_scans=100)
