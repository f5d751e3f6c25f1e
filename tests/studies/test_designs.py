import numpy as np
import pytest
from scipy import stats

import copula_lib as cl
from copula_lib.studies.designs import comparison, matrix, unconditional
from copula_lib.studies.designs.outside import OUTSIDE
from copula_lib.studies.talks import Copula


def recorded(result, scale, estimates=None):
    return comparison.interpret(result, {"estimates": estimates}, scale)


@pytest.mark.parametrize(
    "result",
    [(0.5, 0, 1), (0.5, (0, 1)), np.array([0.5, 0, 1]), {"estimate": 0.5, "lower": 0, "upper": 1}],
)
def test_results_are_mapped_to_the_estimands_scale(result):
    outcome = recorded(result, "tau", "rho")
    assert [outcome[name] for name in ("estimate", "lower", "upper")] == pytest.approx(
        [1 / 3, 0, 1]
    )


def test_an_archimedean_fit_is_recorded_as_its_tau():
    fit = cl.pseudo_likelihood(*cl.sample("clayton", 200, tau=0.5, seed=1).T, "clayton")
    outcome = recorded(fit, "tau", "rho")
    assert (outcome["estimate"], outcome["se"]) == pytest.approx(
        (fit.tau, 2 * fit.se / (fit.value + 2) ** 2)
    )


def test_a_clayton_fit_on_its_boundary_has_tau_1():
    outcome = recorded(cl.pseudo_likelihood(range(5), range(5), "clayton"), "tau")
    assert (outcome["status"], outcome["estimate"], outcome["upper"]) == ("boundary", 1, 1)


@pytest.mark.parametrize(
    "estimator",
    [
        cl.rank_likelihood,
        cl.mixed_correlation,
        cl.dependence,
        lambda x: cl.dependence(x, measure="kendall"),
    ],
)
def test_any_result_is_recorded_on_the_estimands_scale(estimator):
    outcome = recorded(estimator(cl.sample("normal", 3000, rho=0.8, seed=1)), "rho")
    assert outcome["estimate"] == pytest.approx(0.8, abs=0.02)
    assert outcome["upper"] - outcome["lower"] == pytest.approx(3.92 * outcome["se"], rel=0.15)


def test_the_true_spearmans_rho():
    truth = unconditional.truth("normal", 0.9, "rho")["spearman"]
    assert truth == pytest.approx(6 / np.pi * np.arcsin(0.45), abs=1e-7)


@pytest.mark.parametrize("structure", ["equal", "chain", "blocks", "nested", "pairs"])
def test_a_matrixs_sample_has_its_truth(structure):
    cell = {"p": 10, "rho": 0.6, "structure": structure}
    fit = cl.mixed_correlation(matrix.draw(np.random.default_rng(1), 5000, gaps=0.1, **cell))
    found = fit.tidy().set_index("estimand")
    truth = matrix.truth(**cell)
    assert list(truth) == found.index.tolist()
    assert ((found["estimate"] - list(truth.values())).abs() < 4 * found["se"]).all()


def test_gaps_and_outliers_come_as_asked():
    def draw(**options):
        return matrix.draw(np.random.default_rng(1), 20_000, 3, 0.5, margins="normal", **options)

    for mechanism, shift in (("mcar", 0), ("mar", 0.82)):
        table = draw(gaps=0.3, mechanism=mechanism)
        gaps = table["x2"].isna()
        assert gaps.mean() == pytest.approx(0.3, abs=0.012)
        assert table["x1"][gaps].mean() == pytest.approx(shift, abs=0.05)
    assert (draw(outliers=0.1) != draw()).all(axis=1).mean() == pytest.approx(0.1, abs=0.01)


def test_a_study_reads_the_fit_on_its_own_scale():
    fit = cl.fit_copula(*cl.sample("normal", 100, rho=0.5, seed=1).T)
    assert comparison.interpret(fit, {}, "rho")["estimate"] == pytest.approx(
        np.sin(np.pi / 2 * fit.tau)
    )
    assert unconditional.interpret(fit, {})["estimate"] == fit.spearman


def test_a_study_takes_a_rotation_in_either_form():
    spec = {"name": "clayton", "rotation": 90}
    for given_as in ({"family": spec}, {"family": "clayton", "rotation": 90}):
        assert Copula(**given_as, tau=[-0.5]).grid["family"] == spec
    assert (
        unconditional.truth(spec, -0.5)["spearman"]
        == -unconditional.truth("clayton", 0.5)["spearman"]
    )


@pytest.mark.parametrize("name", OUTSIDE)
def test_the_outside_families_have_their_tau(name):
    u, v = OUTSIDE[name].sample(n := 50_000, -0.5, np.random.default_rng(1)).T
    assert stats.kendalltau(u, v)[0] == pytest.approx(-0.5, abs=2 / np.sqrt(n))
    assert min(stats.kstest(each, "uniform").pvalue for each in (u, v)) > 1e-3
