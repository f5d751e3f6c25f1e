import numpy as np
import pytest
from scipy import optimize, stats

import copula_lib as cl

pytestmark = pytest.mark.slow

MARGINS = {
    "normal": lambda z: z,
    "ordinal": lambda z: np.digitize(z, [-0.5, 0.7]),
    "zeros": lambda z: np.maximum(z - 0.3, 0),
}


def mixed(x, y):
    return cl.mixed_correlation(np.column_stack([x, y]))


def two_step(estimator):
    return lambda x, y: estimator(x, y, "two-step")


@pytest.mark.parametrize(
    ("estimator", "first", "second"),
    [
        (two_step(cl.polychoric), "ordinal", "ordinal"),
        (two_step(cl.polyserial), "normal", "ordinal"),
        (mixed, "normal", "normal"),
        (mixed, "zeros", "zeros"),
    ],
)
def test_standard_errors_include_the_margins(estimator, first, second):
    """With the thresholds taken as known, the first two cover about 90%."""
    rng, runs, rows = np.random.default_rng(1), 1000, []
    for _ in range(runs):
        a, b = cl.sample("normal", 500, rho=0.88, margins=("normal", "normal"), seed=rng).T
        rows += estimator(MARGINS[first](a), MARGINS[second](b)).quantities()
    _, estimates, errors, lower, upper, _ = map(np.array, zip(*rows, strict=True))
    assert errors.mean() == pytest.approx(estimates.std(), rel=3.5 / np.sqrt(2 * runs))
    assert np.mean((lower < 0.88) & (upper > 0.88)) > 0.93


def test_the_likelihood_of_zero_inflated_pairs_matches_scipys():
    a, b = MARGINS["zeros"](cl.sample("normal", 2000, rho=0.6, margins=["normal"] * 2, seed=2).T)
    u, v = (
        stats.norm.ppf((stats.rankdata(each, "max") - 0.5 * (each > 0)) / 2000) for each in (a, b)
    )

    def minus_log_likelihood(rho):
        joint, sd = stats.multivariate_normal([0, 0], [[1, rho], [rho, 1]]), np.sqrt(1 - rho**2)
        total = joint.logpdf(np.column_stack([u, v])[(a > 0) & (b > 0)]).sum()
        total += stats.norm.logcdf((u - rho * v)[(a == 0) & (b > 0)] / sd).sum()
        total += stats.norm.logcdf((v - rho * u)[(b == 0) & (a > 0)] / sd).sum()
        return -total - np.sum((a == 0) & (b == 0)) * np.log(joint.cdf([u.min(), v.min()]))

    best = optimize.minimize_scalar(minus_log_likelihood, bounds=(0, 0.9))
    assert mixed(a, b).matrix.iloc[0, 1] == pytest.approx(best.x, abs=0.002)


@pytest.mark.parametrize("estimator", [cl.polyserial, mixed])
def test_intervals_cover_in_few_rows_with_separation(estimator):
    rng, rows = np.random.default_rng(1), []
    for _ in range(1000):
        x, y = cl.sample("normal", 20, rho=0.9, margins=("normal", "bernoulli"), seed=rng).T
        rows += estimator(x, y).quantities()
    assert np.mean([row.status == "boundary" for row in rows]) > 0.1
    assert np.mean([row.lower <= 0.9 <= row.upper for row in rows]) > 0.92
