import numpy as np
import pytest

from copula_lib.conditional.trends import fit_trend


@pytest.mark.parametrize(
    ("values", "terms"), [(10**9, [0, 2, 4, 6]), (3, [0, 2, 4, 5]), (1, [0, 1, 2, 3])]
)
def test_each_degree_is_the_least_squares_fit(values, terms):
    """The second covariate has so many values, and too few leave its higher powers redundant."""
    rng = np.random.default_rng(1)
    positions = np.column_stack([rng.random(80), rng.integers(values, size=80) / values])
    scores = rng.normal(size=(80, 2)) + np.sin(5 * positions)
    trend = fit_trend(scores, positions, 3)
    for degree in range(4):
        powers = np.hstack([positions**k for k in range(degree + 1)])
        residuals = scores - powers @ np.linalg.lstsq(powers, scores)[0]
        assert trend.squares[degree] == pytest.approx(residuals.T @ residuals)
    assert trend.residuals == pytest.approx(residuals) and trend.terms.tolist() == terms
