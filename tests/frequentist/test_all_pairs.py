"""The fast ways to a whole matrix give what the plain ways give."""

from itertools import combinations

import numpy as np
import pytest

import copula_lib as cl
from benchmarks.timing import mixed_table
from copula_lib.frequentist import all_pairs
from copula_lib.numerics.bivariate_normal import bivariate_cdf, grid_cdf


@pytest.mark.parametrize("rho", [0, 1e-9, -0.1, 0.4, -0.75, 0.86, 0.88, -0.99])
def test_the_tetrachoric_series_matches_owens_function(rho):
    cuts = np.concatenate([np.linspace(-6, 6, 25), np.linspace(-3.3, 9.5, 17)])
    expected = np.vectorize(bivariate_cdf)(cuts[:25, None], cuts[25:], rho)
    assert grid_cdf(cuts, 25, rho) == pytest.approx(expected, abs=2e-15, rel=0)


@pytest.mark.parametrize("options", [{}, {"ordinal": ["v3"], "continuous": ["v4"]}])
def test_the_compiled_loop_matches_pairs_fitted_one_by_one(options, monkeypatch):
    table = mixed_table(130, 15)
    table["cut"] = table["v0"].round().clip(-1, 1)  # on the boundary with v0
    table.loc[table["v2"] == 0, "v1"] = np.nan  # so that one pair loses a level
    together = cl.mixed_correlation(table, **options)
    assert 0 < len(together.fits.apart) < 20
    monkeypatch.setattr(all_pairs, "_MANY_PAIRS", 1000)
    apart = cl.mixed_correlation(table, **options)
    for first, second in ((together.tidy(), apart.tidy()), (together.pairs, apart.pairs)):
        numbers = first.select_dtypes("number").columns
        np.testing.assert_allclose(first[numbers], second[numbers], atol=1e-12)
        assert first["status"].equals(second["status"])
    pairs = together.pairs
    assert list(zip(pairs["row"], pairs["col"], strict=True)) == list(combinations(table, 2))
