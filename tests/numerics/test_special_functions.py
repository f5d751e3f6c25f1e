import numpy as np
import pytest
from scipy import integrate, special, stats

from copula_lib.numerics import elementary, normal
from copula_lib.numerics.bivariate_normal import bivariate_cdf
from copula_lib.numerics.stream import chi_square, new_stream
from copula_lib.numerics.truncated import draw_truncated

WIDE = np.concatenate([np.geomspace(1e-300, 700, 400), np.linspace(0.01, 5, 200)])


@pytest.mark.parametrize(
    ("ours", "theirs", "points", "tolerance"),
    [
        (elementary.exp, np.exp, np.r_[WIDE, -WIDE], 1e-15),
        (elementary.expm1, np.expm1, np.r_[WIDE, -WIDE], 2e-15),
        (elementary.log, np.log, np.r_[WIDE, 1 / WIDE], 1e-15),
        (elementary.log1p, np.log1p, np.r_[WIDE, -WIDE[WIDE < 1]], 1e-15),
        (normal.cdf, special.ndtr, np.linspace(-6, 9, 500), 2e-14),
        (normal.cdf, special.ndtr, np.linspace(-37, -6, 500), 1e-12),
        (normal.quantile, special.ndtri, WIDE[WIDE < 1], 1e-14),
    ],
)
def test_formulas_match_the_libraries(ours, theirs, points, tolerance):
    assert [ours(x) for x in points] == pytest.approx(theirs(points), rel=tolerance, abs=0)


@pytest.mark.parametrize("rho", [-0.9999, -0.5, 0.0, 0.3, 0.95, 0.999999])
def test_the_bivariate_normal_matches_placketts_integral(rho):
    h, k = np.array(np.meshgrid([-5, -1.2, 0, 0.4, 3], [-2, 0, 0.41, 6])).reshape(2, -1)

    def exact(h, k):
        def slope(angle):
            return np.exp(-(h * h + k * k - 2 * h * k * np.sin(angle)) / (2 * np.cos(angle) ** 2))

        rise = integrate.quad(slope, 0, np.arcsin(rho), epsabs=1e-13, epsrel=1e-13, limit=200)[0]
        return special.ndtr(h) * special.ndtr(k) + rise / (2 * np.pi)

    assert np.vectorize(bivariate_cdf)(h, k, rho) == pytest.approx(
        list(map(exact, h, k)), abs=1e-12
    )


def truncated(lower, upper, mean, n=20_000):
    out, stream = np.empty(n), new_stream(np.random.default_rng(1))
    draw_truncated(*(np.full(n, float(each)) for each in (lower, upper, mean)), stream, out)
    assert out.min() >= lower and out.max() <= upper
    return out


@pytest.mark.parametrize(
    ("lower", "upper"),
    [
        (-1e30, 1e30),
        (-1, 2),
        (8, 1e30),
        (-9, -8.9),
        (29, 1e30),
        (40, 40.01),
        (-1e30, -500),
        (50, 51),
    ],
)
def test_truncated_normals_are_exact_in_the_tails(lower, upper):
    draws = truncated(lower + 3, upper + 3, 3) - 3
    assert stats.kstest(draws, stats.truncnorm(max(lower, -1e4), min(upper, 1e4)).cdf).pvalue > 1e-3


@pytest.mark.parametrize("mean", [0, 1, 20, -300])
def test_a_tiny_interval_is_filled_evenly(mean):
    draws = truncated(1e-3, 1e-3 + 1e-12, mean)
    assert stats.kstest((draws - 1e-3) / 1e-12, "uniform").pvalue > 1e-3


@pytest.mark.parametrize("df", [0.4, 2, 7.5, 1000])
def test_chi_square(df):
    stream = new_stream(np.random.default_rng(2))
    draws = [chi_square(stream, float(df)) for _ in range(20_000)]
    assert stats.kstest(draws, stats.chi2(df).cdf).pvalue > 1e-3
