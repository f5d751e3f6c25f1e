"""The moves for nested columns. They must leave the joint law of parameters and latents alone."""

import numpy as np
import pytest
from scipy import stats

import copula_lib as cl
from copula_lib.extended_rank.latents.carry import keeps_levels, new_carried
from copula_lib.extended_rank.latents.state import Background, Latents
from copula_lib.extended_rank.latents.twins import shift_twins
from copula_lib.extended_rank.models.hoff import HoffModel, HoffParameters
from copula_lib.extended_rank.models.learnt import LearntModel, LearntParameters, move_prior
from copula_lib.extended_rank.nests import Nest, find_nests
from copula_lib.numerics.diagnostics import mean_size
from copula_lib.numerics.stream import new_stream
from tests.extended_rank.chains import ordering_of, start
from tests.extended_rank.priors import learnt_parts

Z = np.random.default_rng(1).standard_normal((3, 600))
SCALE = np.array([[1, 0.6, -0.5, 0.2], [0.6, 2, -0.9, 0], [-0.5, -0.9, 1, 0.1], [0.2, 0, 0.1, 1]])


@pytest.mark.parametrize(
    ("columns", "nests"),
    [
        ([Z[0] > 1, Z[1], Z[0] > -0.5, Z[0] < 0.3], [{2: 1, 3: -1, 0: 1}]),
        ([Z[0].clip(0.8), Z[0] > 0], [{1: 1, 0: 1}]),  # an amount, and "ever"
        ([Z[0] > 0, Z[1] > 0, Z[0] > 1, Z[1] > 0.5], [{0: 1, 2: 1}, {1: 1, 3: 1}]),
        ([np.where(Z[1] > 1, np.nan, Z[0] > 0), Z[0] > 0.5], [{0: 1, 1: 1}]),
        ([Z[0] > 0, Z[0] + 0.3 * Z[1] > 0.3], []),  # some rows break the rule
        ([Z[0] > 2, Z[0] < -2], []),  # independent events might never meet either
        ([np.where(Z[1] > 0, np.nan, Z[0] > 0), np.where(Z[1] < 0, np.nan, Z[2] > 0)], []),
    ],
)
def test_nests_are_found_in_order_whichever_way_levels_run(columns, nests):
    found = [list(zip(*nest, strict=True)) for nest in find_nests(ordering_of(columns))]
    assert len(found) == len(nests)
    for nest in nests:
        assert list(nest.items()) in found or [(j, -s) for j, s in nest.items()][::-1] in found


def prior_state(model, rng):
    """Parameters, and the covariance that they give."""
    if model.name == "hoff":
        covariance = stats.invwishart.rvs(model.df, model.scale, random_state=rng)
        return HoffParameters(np.linalg.inv(covariance)), covariance
    df, sizes, centre, residual, loadings = learnt_parts(model, rng, 2 / model.p**1.5)
    half = np.linalg.solve(np.linalg.cholesky(residual), np.hstack([-loadings, np.eye(model.p)]))
    state = LearntParameters(half.T @ half, centre, sizes**-2.0, np.array([df]))
    return state, loadings @ loadings.T + residual


def assert_no_drift(changes):
    errors = np.std(changes, axis=0) / np.sqrt(len(changes))
    assert (abs(np.mean(changes, axis=0)) <= 3.7 * errors).all()


def features(model, parameters, latents):
    size, p = len(parameters.precision), model.p
    joint = parameters.precision + np.diag(np.arange(size) < model.factors)
    covariance = np.linalg.inv(joint)[-p:, -p:]
    sds, root = np.sqrt(covariance.diagonal()), np.linalg.cholesky(covariance)
    noise = np.linalg.solve(root, latents.variables[-p:])
    found = [*(covariance / np.outer(sds, sds))[:3].ravel() ** 2, *np.log(sds)]
    found += [*np.log(root.diagonal() / sds), *(noise @ noise.T).ravel(), *noise[:, -1] ** 2]
    if model.factors:
        own = np.sqrt(parameters.centre.diagonal())
        found += [*np.log(parameters.tightness), *np.log(parameters.precision.diagonal())]
        found += [*(parameters.centre / np.outer(own, own))[0] ** 2, *np.log(own)]
    return np.round(found, 9)


@pytest.mark.parametrize(
    ("model", "covariates"),
    [
        (HoffModel.of(4, 5, SCALE), 0),
        (HoffModel.of(3), 2),
        (LearntModel(4), 0),
        (LearntModel(8), 1),
    ],
)
@pytest.mark.slow
def test_a_draw_from_the_model_stays_one(model, covariates):
    """Geweke's (2004) test: no feature may drift, from a start that is exact."""
    rng, n, p, changes = np.random.default_rng(1), 7, model.p, []
    nests = [Nest(np.array([2, 0, 1]), np.array([-1.0, 1, 1]))]
    levels = [[0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 0, 1, 2, 2], [0, 0, 0, 0, 0, 1, 1]] + [range(n)] * 5
    for _ in range(3000):
        parameters, covariance = prior_state(model, rng)
        background = Background.of(rng.normal(0, 0.3, (covariates, n)), np.empty(0, int))
        drawn = np.linalg.cholesky(covariance) @ rng.standard_normal((p, n + covariates))

        def ranks(drawn=drawn, background=background):
            z = drawn[:, :n] + 2 * drawn[:, n:] @ background.covariates
            return np.take_along_axis(np.array(levels[:p], float), z.argsort().argsort(), 1)

        ordering = ordering_of(table := ranks(), background)
        latents = Latents.blank(ordering, model.factors, new_stream(rng))
        latents.variables[-p:] = drawn
        before = features(model, parameters, latents)
        for _ in range(4):
            model.move_nests(ordering, latents, parameters, nests)
        assert np.array_equal(ranks(latents.variables[-p:]), table)
        changes.append(features(model, parameters, latents) - before)
    assert np.std(changes, axis=0)[1] > 0.01
    assert_no_drift(changes)


@pytest.mark.slow
def test_what_is_learnt_keeps_its_prior_and_the_covariance():
    rng, model, changes = np.random.default_rng(1), LearntModel(2), []
    nest, stream = Nest(np.arange(2), np.ones(2)), new_stream(rng)

    def learnt(state):
        return np.log([*state.tightness, 1 + state.precision[0, 0], np.linalg.det(state.centre)])

    for _ in range(8000):
        state, covariance = prior_state(model, rng)
        before = learnt(state)
        for _ in range(5):
            move_prior(state, nest, stream)
        changes.append(learnt(state) - before)
    kept = np.linalg.inv(state.precision + np.diag([1, 0, 0]))[1:, 1:]
    assert kept == pytest.approx(covariance) and np.std(changes, axis=0).min() > 0.1
    assert_no_drift(changes)


def test_the_swaps_are_reflections_and_are_undone():
    z = np.random.default_rng(1).multivariate_normal(np.zeros(3), 0.95 + 0.05 * np.eye(3), 500).T
    ordering, nest = ordering_of(z > [[-1], [0], [1]]), Nest(np.arange(3), np.ones(3))
    latents = Latents.blank(ordering, 0, new_stream(np.random.default_rng(1)))
    latents.variables[:] = z
    root = np.linalg.cholesky([[1, 0.9, 0.7], [0.9, 1, 0.8], [0.7, 0.8, 1]])
    carried = new_carried(ordering, latents, nest, np.eye(3), np.ones(3), root)
    plain = np.linalg.solve(root, z)
    assert 0.2 < np.isclose(carried.noise, plain).all(axis=0).mean() < 0.5
    assert (carried.noise**2).sum(axis=0) == pytest.approx((plain**2).sum(axis=0))
    assert keeps_levels(carried, root) and carried.moved == pytest.approx(z)


@pytest.mark.parametrize("model", [HoffModel.of(3), LearntModel(3)], ids=lambda each: each.name)
def test_the_moves_keep_the_posterior_and_mix_far_better(model):
    table = np.c_[Z[0] > -0.4, np.where(Z[2] > 1.3, np.nan, Z[0].clip(0.7)), Z[0] + Z[1]][:300]
    quick, plain = (start(table, model, np.random.default_rng(k)) for k in (1, 2))
    plain.nests = []
    draws = [np.arctanh(each.draw(4000, thin)).T for each, thin in ((quick, 1), (plain, 8))]
    sizes = [mean_size(each[:, None]) for each in draws]
    error = draws[1].std(axis=1) * np.sqrt(1 / sizes[0] + 1 / sizes[1])
    assert (abs(draws[0].mean(axis=1) - draws[1].mean(axis=1)) < 4 * error).all()
    assert sizes[0][0] > 2 * sizes[1][0] / 8


@pytest.mark.parametrize("prior", [{}, {"prior_df": 5}])
def test_nested_binaries_converge(prior):
    table = np.random.default_rng(1).standard_normal((2000, 1)) > [-0.5, 0.3, 1]
    fit = cl.rank_likelihood(table, seed=1, max_scans=4000, **prior)
    assert fit.converged and fit.matrix.to_numpy().min() > 0.95


@pytest.mark.parametrize("model", [{}, {"prior_df": 5}, {"sparse": True}])
def test_an_amount_beside_any_at_all_keeps_its_other_correlations(model):
    amount, other = np.ceil(15 * (Z[0] - 0.3)).clip(0), Z[0] + 1.5 * Z[1]
    short = {"seed": 1, "chains": 1, "draws": 3000, "ess": 0, "rhat": 9}
    both = cl.rank_likelihood(np.c_[amount, other, amount == 0], **short, **model).summary()
    alone = cl.rank_likelihood(np.c_[amount, other], **short).summary()
    assert both["ess"][0] > 200 and both["mean"][1] < -0.99
    assert both["mean"][0] == pytest.approx(alone["mean"][0], abs=0.015)
    assert both["sd"][0] == pytest.approx(alone["sd"][0], rel=0.15)


def test_twins_move_and_stay_a_draw_from_the_model():
    rng, n, changes = np.random.default_rng(1), 8, []
    covariance = np.array([[1, -1.99, 0.5], [-1.99, 4, -1], [0.5, -1, 1]])
    root, precision = np.linalg.cholesky(covariance), np.linalg.inv(covariance)
    levels = np.array([[0, 0, 0, 0, 1, 1, 2, 2], [0, 0, 0, 0, 1, 1, 1, 1], range(n)])
    for _ in range(3000):
        z = root @ rng.standard_normal((3, n))
        table = np.take_along_axis(levels, z.argsort().argsort(), 1)
        latents = Latents.blank(ordering := ordering_of(table), 0, new_stream(rng))
        moved = latents.variables
        moved[:] = z
        shift_twins(ordering, latents, precision)
        assert np.array_equal(np.take_along_axis(levels, moved.argsort().argsort(), 1), table)
        changes.append(
            [*(moved @ moved.T - z @ z.T)[:2].ravel(), *np.sort(moved[0]) - np.sort(z[0])]
        )
    assert np.std(changes, axis=0)[0] > 1
    assert_no_drift(np.round(changes, 9))
