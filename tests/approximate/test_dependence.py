import numpy as np
import pytest
from scipy import stats

import copula_lib as cl
from copula_lib.ranks import concordance
from copula_lib.ranks.levels import sort_levels

pytestmark = pytest.mark.slow

RUNS = 1000


def coverage(draw, truth, runs=RUNS, **options):
    rng = np.random.default_rng(1)
    ends = np.array([cl.dependence(draw(rng), seed=rng, **options).interval() for _ in range(runs)])
    return np.mean((ends[:, 0] < truth) & (truth < ends[:, 1]))


@pytest.mark.parametrize("rho", [0, 0.5, 0.9])
@pytest.mark.parametrize("measure", ["spearman", "kendall"])
def test_intervals_cover(rho, measure):
    truth = 6 / np.pi * np.arcsin(rho / 2) if measure == "spearman" else 2 / np.pi * np.arcsin(rho)
    found = coverage(
        lambda rng: cl.sample("normal", 200, rho=rho, seed=rng), truth, 2000, measure=measure
    )
    assert 0.93 <= found <= 0.97


@pytest.mark.parametrize("measure", ["spearman", "kendall"])
def test_intervals_cover_with_ties(measure):
    def draw(rng, n=200):
        return cl.sample(
            "frank", n, tau=0.5, margins=("poisson", {"name": "bernoulli", "p": 0.3}), seed=rng
        )

    truth = {"spearman": stats.spearmanr, "kendall": stats.kendalltau}[measure](
        *draw(0, 500_000).T
    )[0]
    assert 0.925 <= coverage(draw, truth, measure=measure, kind="betel") <= 0.975


def test_multivariate_spearman_covers():
    """In three dimensions it is the mean of the three pairwise values."""
    matrix = np.array([[1, 0.7, 0.2], [0.7, 1, 0.4], [0.2, 0.4, 1]])
    truth = np.mean(6 / np.pi * np.arcsin(np.array([0.7, 0.2, 0.4]) / 2))
    assert (
        0.925
        <= coverage(lambda rng: rng.multivariate_normal([0, 0, 0], matrix, 300), truth)
        <= 0.975
    )


@pytest.mark.parametrize(
    ("measure", "family"), [("lower_tail", "clayton"), ("upper_tail", "gumbel")]
)
def test_tail_dependence_covers(measure, family):
    t = 0.1 if measure == "lower_tail" else 0.9
    joint = cl.family(family).cdf(t, t, 2) + (0 if t < 0.5 else 1 - 2 * t)
    found = coverage(
        lambda rng: cl.sample(family, 1000, theta=2, seed=rng),
        joint / 0.1,
        measure=measure,
        tail=0.1,
    )
    assert 0.925 <= found <= 0.985


def test_interpolating_the_likelihood_loses_nothing():
    x, y = cl.sample("gumbel", 15, tau=0.6, seed=1).T
    pseudo = concordance.kendall(sort_levels(x), sort_levels(y))
    grid, standard = np.linspace(-1, 1, 4001), stats.zscore(pseudo)
    bartlett = 1 + (np.mean(standard**4) / 2 - np.mean(standard**3) ** 2 / 3) / 15
    log_ratios = np.array([cl.empirical_likelihood(pseudo - tau).log_ratio for tau in grid])
    cumulative = np.cumsum(np.exp(log_ratios / bartlett) * (1 - grid**2))
    exact = grid[np.searchsorted(cumulative / cumulative[-1], [0.025, 0.975])]
    ours = cl.dependence(x, y, "kendall", prior=stats.beta(2, 2, -1, 2), draws=40_000, seed=1)
    assert ours.interval() == pytest.approx(exact, abs=0.01)


def test_the_published_moment_is_too_wide_and_ranks_alone_matter():
    x, y = cl.sample("normal", 200, rho=0.9, seed=1).T
    corrected = cl.dependence(x, y, seed=1)
    assert cl.dependence(x, y, moment="published", seed=1).sd > 4 * corrected.sd
    assert (cl.dependence(np.log(x), y**3, seed=1).draws == corrected.draws).all()
    with pytest.raises(ValueError, match="'x' and 'y' is 1 with no variation"):
        cl.dependence(x, x)


@pytest.mark.parametrize(("n", "rate"), [(200, 0.05), (1000, 0.02), (5000, 0.003)])
@pytest.mark.parametrize(("measure", "kind"), [("spearman", "el"), ("kendall", "betel")])
def test_intervals_cover_when_rare_events_never_meet(n, rate, measure, kind):
    def draw(rng):
        return rng.random((n, 2)) < rate

    assert coverage(draw, 0, 500, measure=measure, kind=kind) >= 0.92


def test_a_tail_that_ties_do_not_allow_is_refused():
    with pytest.raises(ValueError, match=r"ties leave no tail of 0\.3"):
        cl.dependence([0, 1] * 50, [0, 0, 1, 1] * 25, "upper_tail", tail=0.3)
