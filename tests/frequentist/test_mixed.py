import warnings

import numpy as np
import pandas as pd
import pytest

import copula_lib as cl
from tests.references import columns, peer_cases


def test_each_pair_gets_its_own_estimator_on_its_complete_rows():
    rng = np.random.default_rng(1)
    z = rng.multivariate_normal(np.zeros(4), 0.5 + 0.5 * np.eye(4), 400)
    z[:, 2:] = np.digitize(z[:, 2:], [-0.5, 0.6])
    table = pd.DataFrame(np.where(rng.random(z.shape) < 0.1, np.nan, z), columns=list("abcd"))
    result = cl.mixed_correlation(table, margins="normal")
    assert result.types.tolist() == ["continuous", "continuous", "ordinal", "ordinal"]
    assert not result.repaired
    matrix = result.matrix
    assert matrix.loc["a", "b"] == pytest.approx(table.a.corr(table.b))
    assert matrix.loc["c", "a"] == cl.polyserial(table.a, table.c, "two-step").value
    assert matrix.loc["c", "d"] == cl.polychoric(table.c, table.d, "two-step").value
    overruled = cl.mixed_correlation(table, margins="normal", continuous=["c"])
    assert overruled.matrix.loc["a", "c"] == pytest.approx(table.a.corr(table.c))


@pytest.mark.parametrize("shape", [(5, 12), (50, 3)])
def test_singular_tables_are_repaired_and_say_so(shape):
    values = np.random.default_rng(2).normal(size=shape)
    values[:, 1] = values[:, 0]
    result = cl.mixed_correlation(values)
    assert result.repaired
    assert "not positive definite" in repr(result)
    assert np.linalg.eigvalsh(result.matrix)[0] > 0
    assert np.diag(result.matrix) == pytest.approx(1)


def test_a_pair_that_does_not_vary_together_is_named():
    table = {"a": [0, 1, 0, 0, None], "b": [1, None, 0, 1, 0]}
    with pytest.raises(ValueError, match="'a' and 'b' do not both vary"):
        cl.mixed_correlation(table)


@pytest.mark.parametrize(("file", "answer"), peer_cases("lavaan_twostep"))
def test_normal_margins_match_lavaan(file, answer):
    """lavaan standardises by the divisor-n sd, where we follow polycor's n - 1."""
    result = cl.mixed_correlation(np.transpose(columns(file)), margins="normal")
    allowed = 1e-5 if result.pairs["method"][0] == "polychoric" else 0.25 / result.n
    assert result.matrix.iloc[0, 1] == pytest.approx(answer["rho"], abs=allowed)


def test_an_empty_cell_is_filled_as_lavaan_fills_it():
    """lavCor(d, ordered = c("x", "y")) in lavaan 0.6-14, on this table."""
    table = np.repeat([[0, 0], [0, 1], [1, 0]], [280, 9, 11], axis=0)
    for margins in ("ranks", "normal"):
        (row,) = cl.mixed_correlation(table, margins=margins).quantities()
        assert row.estimate == pytest.approx(0.089567, abs=1e-4)
        assert (row.status, row.lower) == ("boundary", -1) and 0.4 < row.upper < 0.7


def test_very_rare_events_that_never_meet_are_not_read_as_dependent():
    table = np.repeat([[0, 0], [0, 1], [1, 0]], [996, 2, 2], axis=0)
    assert abs(cl.mixed_correlation(table).matrix.iloc[0, 1]) < 0.15


def test_rare_items_do_not_throw_the_matrix():
    rng, means = np.random.default_rng(1), []
    for _ in range(10):
        z = rng.multivariate_normal(np.zeros(12), 0.3 + 0.7 * np.eye(12), 300)
        result = cl.mixed_correlation(z > np.repeat([1.88, 0], [8, 4]))
        assert result.pairs["value"].abs().max() < 0.95
        common = (result.pairs["row"] >= 8).to_numpy()
        entries = result.matrix.to_numpy()[np.triu_indices(12, 1)]
        assert np.abs(entries - result.pairs["value"])[common].max() < 0.02
        means.append(entries.mean())
    assert np.mean(means) == pytest.approx(0.3, abs=0.04)
    assert "status boundary" in repr(result)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda z: np.exp(2 * z), lambda z: -np.exp(-z)),
        (lambda z: np.exp(2 * z), lambda z: np.digitize(z, [-1, 0, 1])),
        (lambda z: np.maximum(z - 1.645, 0), lambda z: np.maximum(z - 1.645, 0)),
        (lambda z: np.round(np.exp(z + 2)), lambda z: np.round(40 * z)),
    ],
)
@pytest.mark.parametrize("rho", [0.6, -0.2])
def test_the_default_finds_the_latent_correlation_whatever_the_margins(first, second, rho):
    a, b = cl.sample("normal", 50_000, rho=rho, margins=("normal", "normal"), seed=1).T
    (row,) = cl.mixed_correlation({"a": first(a), "b": second(b)}).quantities()
    assert row.estimate == pytest.approx(rho, abs=3.5 * row.se) and row.se < 0.025


def test_very_strong_dependence_in_few_rows_is_covered():
    rng = np.random.default_rng(1)
    rows = [
        cl.mixed_correlation(cl.sample("normal", 40, rho=0.98, seed=rng)).quantities()[0]
        for _ in range(500)
    ]
    assert np.mean([row.lower < 0.98 < row.upper for row in rows]) > 0.92


def test_broken_assumptions_are_told():
    a, b = cl.sample("normal", 1000, rho=0.6, margins=("normal", "normal"), seed=1).T
    with pytest.warns(UserWarning, match="gaps in 'b' depend on 'a'"):
        cl.mixed_correlation({"a": a, "b": np.where(a > 0, b, np.nan)})
    with pytest.warns(UserWarning, match="'x' is far from normal"):
        cl.polyserial(np.exp(a), b > 0)
    with warnings.catch_warnings(action="error"):
        cl.mixed_correlation(
            {"a": a, "b": np.where(np.arange(1000) % 3, b > 0, np.nan)}, margins="normal"
        )


def test_rare_events_with_random_gaps_raise_no_alarm():
    """By a normal approximation, one of these 40,000 comparisons lies beyond chance."""
    rng = np.random.default_rng(3)
    table = np.where(rng.random((300, 200)) < 0.1, np.nan, rng.random((300, 200)) < 0.05)
    with warnings.catch_warnings(action="error"):
        cl.mixed_correlation(table)
