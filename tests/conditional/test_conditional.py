import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

import copula_lib as cl

pytestmark = pytest.mark.slow

GRID = (np.arange(50) + 0.5) / 50
METHODS = ["gp", "betel", "spline"]


def linear(w):
    return 0.1 + 0.6 * w


def sine(w):
    return 0.4 + 0.25 * np.sin(2 * np.pi * w)


def responses(family, tau, rng):
    copula = cl.family(family)
    return ndtri(copula.sample(len(tau), copula.parameter(tau), rng)).T


def score(cases, runs, n=1000, distort=lambda z, w: z, truth=lambda tau: tau, **options):
    """Mean squared error x 1000, coverage and bias, each averaged over the grid."""
    rng, scores = np.random.default_rng(1), []
    for family, curve in cases * runs:
        w = rng.random(n)
        fit = cl.conditional_dependence(
            *distort(responses(family, curve(w), rng), w), w, seed=rng, **options
        )
        mean, lower, upper = fit.predict(GRID).to_numpy().T
        true = truth(curve(GRID))
        scores.append([1000 * (mean - true) ** 2, (lower <= true) & (true <= upper), mean - true])
    return np.mean(scores, axis=(0, 2))


@pytest.mark.parametrize(
    ("method", "runs", "limit"), [("gp", 100, 1.4), ("betel", 20, 2), ("spline", 20, 2)]
)
def test_error_and_coverage_on_the_four_cases(method, runs, limit):
    cases = [(family, curve) for family in ("normal", "clayton") for curve in (linear, sine)]
    error, coverage, _ = score(cases, runs, method=method, draws=500 if method == "betel" else None)
    assert error < limit
    assert 0.92 < coverage < 0.98


def test_spearman_on_another_curve():
    def spearman(tau):
        return 6 / np.pi * np.arcsin(np.sin(np.pi / 2 * tau) / 2)

    _, coverage, bias = score(
        [("normal", lambda w: 0.7 - 1.2 * w**2)], 60, measure="spearman", truth=spearman
    )
    assert 0.92 < coverage < 0.99 and abs(bias) < 0.012


@pytest.mark.parametrize(
    "distort",
    [
        lambda z, w: z + 10 * w,
        lambda z, w: z + 60 * w,
        lambda z, w: np.exp(z * (1 + w) + 5 * np.sin(6 * w)),
        lambda z, w: np.round(z + 10 * w),
        lambda z, w: z + 3 * w > 1.5,
    ],
    ids=["steep", "steeper", "wavy and skewed", "rounded", "binary"],
)
def test_trending_margins_are_not_read_as_dependence(distort):
    _, coverage, bias = score([("normal", np.zeros_like)], 50, distort=distort)
    assert abs(bias) < 0.015 and coverage > 0.9


def test_opposite_trends_do_not_weaken_strong_dependence():
    _, coverage, bias = score(
        [("clayton", lambda w: 0.8 + 0 * w)], 40, distort=lambda z, w: z + [[8], [-8]] * w
    )
    assert abs(bias) < 0.008 and coverage > 0.9


@pytest.fixture(scope="module")
def sample():
    rng = np.random.default_rng(2)
    w = rng.random(3000)
    return *responses("frank", linear(w), rng), w


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "scale", [lambda w: 1e9 + 1e-3 * w, lambda w: np.exp(12 * w), lambda w: np.tan(3.1 * (w - 0.5))]
)
def test_covariates_on_any_scale(sample, method, scale):
    x, y, w = sample
    curve = cl.conditional_dependence(x, y, scale(w), method=method, draws=200, seed=1)
    assert curve.predict(scale(GRID))["mean"].to_numpy() == pytest.approx(linear(GRID), abs=0.07)


@pytest.mark.parametrize("method", METHODS)
def test_a_labelled_covariate_and_a_difference(sample, method):
    x, y, w = sample
    group = pd.Series(np.where(w > 0.5, "old", "new"), name="group")
    curve = cl.conditional_dependence(x, y, group, method=method, seed=1)
    separate = [cl.dependence(x[rows], y[rows], "kendall", seed=1) for rows in (w > 0.5, w <= 0.5)]
    difference = curve.difference("old", "new")
    assert difference.mean == pytest.approx(separate[0].mean - separate[1].mean, abs=0.015)
    assert difference.sd == pytest.approx(np.hypot(separate[0].sd, separate[1].sd), rel=0.15)
    assert curve.bands().index.tolist() == ["new", "old"]


@pytest.mark.parametrize(
    ("method", "extra", "mean"),
    [("gp", 2, "zero"), ("gp", 1, "quadratic"), ("betel", 1, "linear"), ("spline", 1, "linear")],
)
def test_several_covariates(sample, method, extra, mean):
    x, y, w = sample
    given = pd.DataFrame(np.random.default_rng(1).normal(size=(len(w), extra))).assign(w=w)
    curve = cl.conditional_dependence(x, y, given, method=method, mean=mean, draws=300, seed=1)
    points = given.iloc[:200, ::-1]
    assert np.sqrt(np.mean((curve.predict(points)["mean"] - linear(w[:200])) ** 2)) < 0.04


@pytest.mark.parametrize(
    ("shape", "order", "sign"),
    [
        ("increasing", 1, 1),
        ("monotone", 1, 1),
        ("decreasing", 1, -1),
        ("convex", 2, 1),
        ("concave", 2, -1),
    ],
)
def test_every_draw_has_its_shape(sample, shape, order, sign):
    curve = cl.conditional_dependence(*sample, method="spline", shape=shape, draws=200, seed=1)
    draws = curve.draws(GRID)
    assert (sign * np.diff(draws, order) > -1e-9).all()
    if shape != "decreasing":
        assert draws.mean(axis=0) == pytest.approx(linear(GRID), abs=0.07)


def test_the_simultaneous_band_holds_whole_curves(sample):
    curve = cl.conditional_dependence(*sample, seed=1)
    draws, held = curve.draws(GRID), []
    for simultaneous in (False, True):
        _, lower, upper = curve.predict(GRID, 0.9, simultaneous).to_numpy().T
        held.append(((lower <= draws) & (draws <= upper)).all(axis=1).mean())
    assert held[0] < 0.8 and held[1] == pytest.approx(0.9, abs=0.002)


def test_increasing_transformations_of_the_responses_change_nothing(sample):
    x, y, w = sample
    plain, moved = (
        cl.conditional_dependence(*pair, w, seed=1).predict(GRID)
        for pair in ((x, y), (np.exp(x), y**3))
    )
    assert plain.equals(moved)


def test_the_headline_names_the_covariates_if_they_have_names(sample):
    x, y, w = sample
    for given, words in [
        (w, "the covariate"),
        (np.column_stack([w, w[::-1]]), "the covariates"),
        ({"age": w}, "age"),
    ]:
        assert f"x and y given {words}, by gp" in repr(cl.conditional_dependence(x, y, given))


def test_gaps_are_counted_and_bad_input_is_named(sample):
    x, y, w = sample
    curve = cl.conditional_dependence(
        np.where(w < 0.1, np.nan, x), y, pd.Series(w, name="age"), seed=1
    )
    assert (curve.dropped, curve.n) == ((w < 0.1).sum(), (w >= 0.1).sum())
    for call, message in [
        (lambda: curve.predict([0.5, 3]), "'age' = 3 is missing or far outside"),
        (lambda: cl.conditional_dependence(x[:20], y[:20], w[:20]), "too few rows.*at least 40"),
        (lambda: cl.conditional_dependence(x, y, 0 * w), "'given' is constant"),
        (lambda: cl.conditional_dependence(x, x, w), "perfectly dependent"),
        (lambda: cl.conditional_dependence(x, w, w), "'y' is fixed by 'given'"),
        (lambda: cl.conditional_dependence(x, w > 0.5, w.round(1) + (w > 0.5)), "hardly both vary"),
        (lambda: cl.conditional_dependence(x, y, w, shape="convex"), "spline"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("cycles", [10, 16])
def test_a_shared_seasonal_trend_is_not_read_as_dependence(cycles):
    def seasonal(z, w):
        return z + 2 * np.sin(2 * np.pi * cycles * w)

    _, coverage, bias = score([("normal", np.zeros_like)], 30, distort=seasonal)
    assert abs(bias) < 0.04 and coverage > 0.88


def test_a_trend_too_fast_for_the_rows_is_announced(sample):
    x, y, w = sample
    with pytest.warns(UserWarning, match="move faster with the covariate"):
        cl.conditional_dependence(x + 2 * np.sin(1200 * w), y + 2 * np.sin(1200 * w), w)


@pytest.mark.parametrize("prevalence", [0.05, 0.02])
def test_rare_binary_responses(prevalence):
    joint = cl.family("normal").cdf(prevalence, prevalence, 0.5)
    phi = (joint - prevalence**2) / (prevalence * (1 - prevalence))
    _, coverage, bias = score(
        [("normal", lambda w: 1 / 3 + 0 * w)],
        100,
        2000,
        lambda z, w: z < ndtri(prevalence),
        lambda tau: phi,
    )
    assert abs(bias) < 0.02 and coverage > 0.88


@pytest.mark.parametrize("zone", [None, "Europe/Rome"])
def test_dates_as_the_covariate(sample, zone):
    x, y, w = sample
    dates = pd.Timestamp("2020-01-01", tz=zone) + pd.to_timedelta(366 * w, "D")
    curve = cl.conditional_dependence(x, y, dates, seed=1)
    assert curve.predict(["2020-12-20"])["mean"].item() == pytest.approx(linear(0.97), abs=0.06)
    assert curve.difference(dates.max(), dates.min()).mean == pytest.approx(0.6, abs=0.1)
    assert curve.bands().index[-1].year == 2020
    with pytest.raises(ValueError, match="far outside"):
        curve.predict([pd.Timestamp("2050")])


@pytest.mark.parametrize(("n", "rate"), [(200, 0.05), (1000, 0.02)])
def test_bands_cover_when_rare_events_never_meet(n, rate):
    rng, covered = np.random.default_rng(1), []
    for _ in range(60):
        x, y, w = rng.random((3, n))
        bands = cl.conditional_dependence(x < rate, y < rate, w, seed=rng).predict(GRID[5:-5])
        covered.append((bands["lower"] < 0) & (bands["upper"] > 0))
    assert np.mean(covered) > 0.92


def test_waves_in_the_margins_are_not_read_as_dependence_among_many_covariates():
    rng = np.random.default_rng(1)
    given = rng.uniform(0, 10, (3000, 4))
    x, y = rng.standard_normal((2, 3000)) + 3 * np.sin(given[:, 0])
    curve = cl.conditional_dependence(x, y, given, seed=1)
    assert abs(curve.predict(given[:200])["mean"].mean()) < 0.04
