import numpy as np
import pytest
from scipy import stats

from copula_lib.numerics.box_normal import boxed_noise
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
    ours = (root @ boxed_noise(root[None], boxes, 5000, rng))[0]
    free, (lower, upper) = root @ rng.standard_normal((k, 600_000)), np.array(boxes).T[:, :, None]
    kept = free[:, ((lower < free) & (free < upper)).all(axis=0)]
    for j in range(k):
        assert stats.ks_2samp(ours[j], kept[j]).pvalue > 1e-3
