import numpy as np
import pytest

from copula_lib.frequentist import repair
from copula_lib.frequentist.repair import is_definite, nearest_correlation


def noisy_matrix(p, mean, sd):
    noise = np.random.default_rng(p).normal(0, sd, (p, p))
    matrix = (mean + noise + noise.T).clip(-1, 1)
    np.fill_diagonal(matrix, 1)
    return matrix


def test_repair_matches_highams_example():
    repaired = nearest_correlation(np.array([[1.0, 1, 0], [1, 1, 1], [0, 1, 1]]))
    assert repaired[0, 1:] == pytest.approx([0.7607, 0.1573], abs=1e-4)


def test_a_repair_moves_precise_pairs_least():
    matrix = np.array([[1, 0.9, -0.5], [0.9, 1, 0.9], [-0.5, 0.9, 1]])
    weights = np.array([[50, 50, 1], [50, 50, 50], [1, 50, 50]])
    moved = np.abs(nearest_correlation(matrix, weights) - matrix)
    assert moved[0, 2] > 10 * moved[0, 1]


@pytest.mark.parametrize(("p", "spread"), [(5, 0), (30, 0.5), (30, 1.5)])
def test_a_repair_meets_the_conditions_of_a_minimum(p, spread):
    """The weighted change, with some diagonal, is semidefinite and orthogonal to the solution."""
    matrix, weights = noisy_matrix(p, 0.3, 0.5), np.random.default_rng(1).normal(0, spread, (p, p))
    weights = np.exp((weights + weights.T) / 2)
    repaired = nearest_correlation(matrix, weights)
    dual = weights * (repaired - matrix)
    np.fill_diagonal(dual, -(dual * repaired).sum(axis=1))
    assert is_definite(repaired) and not is_definite(matrix)
    assert np.linalg.eigvalsh(dual)[0] > -1e-3 and np.abs(dual @ repaired).max() < 1e-3


@pytest.mark.parametrize("single_iterations", [40, 2])
@pytest.mark.parametrize("mean", [0.4, 0.97])
def test_single_precision_does_not_change_a_repair(mean, single_iterations, monkeypatch):
    matrix = noisy_matrix(200, mean, 0.05)
    monkeypatch.setattr(repair, "_SINGLE_ITERATIONS", single_iterations)
    quick = nearest_correlation(matrix)
    monkeypatch.setattr(repair, "_MANY_COLUMNS", 201)
    assert np.abs(quick - nearest_correlation(matrix)).max() < 5e-5
    assert is_definite(quick) and not is_definite(matrix) and np.array_equal(quick, quick.T)
