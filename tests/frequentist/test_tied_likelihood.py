import numpy as np
import pytest
from scipy import integrate, stats

import copula_lib as cl
from copula_lib.frequentist.tied_likelihood import TiedLikelihood
from copula_lib.frequentist.tied_rows import TiedRows
from copula_lib.ranks.levels import sort_levels
from tests.references import answers, columns


def log_likelihood(x, y, copula, parameter):
    rows = TiedRows.of(sort_levels(x), sort_levels(y))
    return TiedLikelihood(rows, copula)(np.array([parameter]))[0]


@pytest.mark.parametrize(
    "case", answers("pyvinecopulib.json")["cases"], ids=lambda case: str(case["family"])
)
def test_matches_pyvinecopulib(case):
    """The peer moves the ends 0 and 1 inwards by 1e-10, and so each row by a few times that."""
    for file, expected in case["loglik"].items():
        x, y = columns(file)
        ours = log_likelihood(x, y, cl.family(**case["family"]), case["parameter"])
        assert ours == pytest.approx(
            expected, abs=5e-10 * len(x) if len(set(y)) < len(y) else 1e-11
        )


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_zero_inflated_rows_are_points_strips_and_rectangles(rotation):
    copula, n = cl.family("gumbel", rotation=rotation), 60
    x, y = cl.sample("frank", n, tau=0.2, seed=1).T
    x, y = np.maximum(x, 0.4), np.where(abs(y - 0.6) < 0.2, 0.6, y)
    (a, b), (c, d) = (
        (stats.rankdata(each, "min") - 1, stats.rankdata(each, "max")) for each in (x, y)
    )
    expected = 0
    for u0, u1, v0, v1 in zip(a, b, c, d, strict=True):
        us, vs = np.array([u0, u1]) / n, np.array([v0, v1]) / n
        if u1 - u0 == v1 - v0 == 1:
            density = np.exp(copula.log_density(u1 / (n + 1), v1 / (n + 1), 2))
        elif u1 - u0 == 1:
            density = np.diff(copula.conditional_cdf(u1 / (n + 1), vs, 2)) / np.diff(vs)
        elif v1 - v0 == 1:
            density = np.diff(copula.conditional_cdf(us, v1 / (n + 1), 2, "v")) / np.diff(us)
        else:
            density = (
                np.diff(np.diff(copula.cdf(us[:, None], vs, 2)), axis=0) / np.diff(us) / np.diff(vs)
            )
        expected += np.log(density).item()
    assert log_likelihood(x, y, copula, 2.0) == pytest.approx(expected, abs=1e-9)


def test_an_unlikely_rectangle_does_not_cancel():
    """One row in each far corner has a probability near 1e-19."""
    x, rho = np.repeat([0.0, 1, 2], 10), 0.995
    y = np.concatenate([x[-1:], x[1:-1], x[:1]])
    cut, sd = stats.norm.ppf(2 / 3), np.sqrt(1 - rho**2)

    def mass(left, right, bottom, top):
        def strip(z):
            return stats.norm.pdf(z) * np.diff(stats.norm.sf([top, bottom], rho * z, sd))[0]

        return integrate.quad(strip, left, right, epsabs=0)[0]

    masses = mass(cut, 9, cut, 99), mass(-cut, cut, -cut, cut), mass(-2, -cut, cut, 99)
    expected = np.log(9 * np.array(masses)) @ [18, 10, 2]
    assert log_likelihood(x, y, cl.family("normal"), rho) == pytest.approx(expected, abs=1e-3)
