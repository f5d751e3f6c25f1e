import numpy as np
import pytest
from scipy import stats

import copula_lib as cl


def test_abc_recovers_the_beta_binomial_posterior():
    posterior = cl.rejection_abc(
        7,
        stats.beta(2, 3),
        lambda p, rng: rng.binomial(20, p),
        tolerance=0,
        simulations=50_000,
        seed=1,
    )
    assert stats.kstest(posterior.draws, stats.beta(9, 16).cdf).pvalue > 1e-3


@pytest.mark.parametrize("vectorised", [False, True])
def test_abc_recovers_the_normal_posterior_from_a_kept_fraction(vectorised):
    data = np.random.default_rng(1).normal(0.8, size=9)
    posterior = cl.rejection_abc(
        data,
        lambda rng: rng.normal(),
        lambda mean, rng: rng.normal(np.asarray(mean)[..., None], size=(*np.shape(mean), 9)),
        summary=lambda sample: sample.mean(axis=-1),
        distance=lambda a, b: abs(a - b),
        keep=0.02,
        simulations=40_000,
        vectorised=vectorised,
        seed=2,
    )
    assert posterior.ess == len(posterior.draws) == 800
    assert stats.kstest(posterior.draws, stats.norm(data.sum() / 10, 0.1**0.5).cdf).pvalue > 1e-3


def test_abc_says_when_nothing_is_kept():
    with pytest.raises(ValueError, match="nearest lay at distance 5"):
        cl.rejection_abc(5, stats.norm(), lambda *_: 0, tolerance=1, simulations=10)


@pytest.mark.parametrize("method", ["prior", "adaptive"])
@pytest.mark.parametrize("kind", ["el", "betel"])
def test_bcel_matches_quadrature(method, kind):
    x, prior, grid = (
        np.random.default_rng(1).gamma(2, size=25),
        stats.norm(1, 0.7),
        np.linspace(0, 5, 1000),
    )
    density = prior.pdf(grid) * np.exp(
        [cl.empirical_likelihood(x - mean, kind)[0] for mean in grid]
    )
    posterior = cl.bcel(lambda mean: x - mean, prior, kind=kind, method=method, seed=2)
    error = posterior.sd / np.sqrt(posterior.ess)
    assert posterior.mean == pytest.approx(np.average(grid, weights=density), abs=4 * error)
    assert posterior.sd == pytest.approx(
        np.sqrt(np.cov(grid, aweights=density, ddof=0)), abs=4 * error
    )


def test_adaptation_rescues_a_large_sample_under_a_vague_prior():
    rng = np.random.default_rng(1)
    design = np.c_[np.ones(5000), rng.normal(2, size=5000)]
    y = design @ [1, -2] + rng.normal(size=5000)

    def fit(method):
        prior = [stats.norm(0, 10)] * 2
        return cl.bcel(
            lambda b: design * (y - design @ b)[:, None], prior, method=method, draws=1000, seed=2
        )

    with pytest.warns(cl.ConvergenceWarning, match="effective size of only"):
        fit("prior")
    posterior, sd = fit("adaptive"), np.sqrt(np.linalg.inv(design.T @ design).diagonal())
    assert posterior.ess > 600
    assert (abs(posterior.mean - np.linalg.lstsq(design, y)[0]) < 0.2 * sd).all()
    assert posterior.sd == pytest.approx(sd, rel=0.12)


def test_a_prior_that_seldom_meets_the_hull():
    x = np.random.default_rng(1).normal(size=300)
    prior = [stats.norm(0, 100), stats.uniform(0, 1000)]
    posterior = cl.bcel(lambda m: np.c_[x - m[0], (x - m[0]) ** 2 - m[1]], prior, seed=1)
    assert posterior.ess > 2000 and posterior.mean == pytest.approx([x.mean(), x.var()], abs=0.03)


def test_the_effective_size_predicts_the_monte_carlo_error():
    """For a normal posterior under a far wider prior, the mean's variance is sd^2 / (2 ess)."""
    x = np.random.default_rng(1).normal(size=60)
    fits = [
        cl.bcel(lambda mean: x - mean, stats.norm(), method="prior", draws=600, seed=seed)
        for seed in range(100)
    ]
    predicted = np.mean([fit.sd / np.sqrt(2 * fit.ess) for fit in fits])
    assert np.std([fit.mean for fit in fits]) == pytest.approx(predicted, rel=0.25)


@pytest.mark.parametrize("shape", [(1,), (7,), (500,), (60, 3)])
@pytest.mark.parametrize("level", [0.5, 0.95])
def test_an_interval_lies_at_weibulls_positions(shape, level):
    draws = np.random.default_rng(1).normal(size=shape)
    expected = np.quantile(draws, [0.5 - level / 2, 0.5 + level / 2], axis=0, method="weibull")
    assert np.array(cl.Draws(draws, len(draws)).interval(level)) == pytest.approx(expected)
