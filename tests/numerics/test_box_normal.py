import numpy as np
import pytest
from scipy import stats

from copula_lib.numerics.box_normal import boxed_noise, log_box_chances
from copula_lib.numerics.normal import UNBOUNDED


@pytest.mark.parametrize(
    ("rho", "boxes"),
    [
        (0.997, [(-1, UNBOUNDED), (-1, UNBOUNDED)]),
        (0.997, [(0.3, 0.4), (-1, UNBOUNDED), (-UNBOUNDED, 0.4)]),
        (0.99, [(-2, 2)] * 5),
        (-0.99, [(0, UNBOUNDED), (0, UNBOUNDED)]),
        (0.9, [(1, UNBOUNDED), (-UNBOUNDED, 0.5), (0, 3)]),
        (0.3, [(2, UNBOUNDED)]),
    ],
)
def test_matches_rejection_sampling(rho, boxes):
    rng, k = np.random.default_rng(1), len(boxes)
    root = np.linalg.cholesky(rho + (1 - rho) * np.eye(k))
    ours = (root @ boxed_noise(root[None], np.array(boxes).T[:, :, None], 5000, rng))[0]
    free, (lower, upper) = root @ rng.standard_normal((k, 600_000)), np.array(boxes).T[:, :, None]
    kept = free[:, ((lower < free) & (free < upper)).all(axis=0)]
    for j in range(k):
        assert stats.ks_2samp(ours[j], kept[j]).pvalue > 1e-3


def test_box_chances_average_to_the_normal_integral():
    matrix, lower, upper = 0.6 + 0.4 * np.eye(3), [1, -UNBOUNDED, 0.2], [UNBOUNDED, 0.5, 0.4]
    ends = np.repeat(np.array([lower, upper])[:, :, None], 20_000, axis=2)
    chances = np.exp(log_box_chances(np.linalg.cholesky(matrix), ends, np.random.default_rng(1)))
    exact = stats.multivariate_normal.cdf(upper, cov=matrix, lower_limit=lower, abseps=1e-8)
    assert chances.mean() == pytest.approx(exact, abs=4 * stats.sem(chances))
