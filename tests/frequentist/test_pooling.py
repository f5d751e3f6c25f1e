import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import copula_lib as cl

ESTIMATES, ERRORS = [0.52, 0.61, 0.47, 0.58, 0.55], [0.08, 0.07, 0.09, 0.075, 0.085]
NUMBERS = ["estimate", "se", "df", "fmi", "within", "between"]
RESPONSES = [[1, 3, 2, 5, 4, 7, 6, 9], [1, 4, 2, 5, 6, 7, 6, 8], [1, 2, 2, 5, 3, 7, 6, 11]]


def tables(name="slope", estimates=ESTIMATES, errors=ERRORS):
    return [
        pd.DataFrame({"estimand": [name], "estimate": estimate, "se": se})
        for estimate, se in zip(estimates, errors, strict=True)
    ]


def regression(y, names=None, wrap=np.array):
    """What pooling reads of a statsmodels fit."""
    fit = stats.linregress(np.arange(1, 9), y)
    return SimpleNamespace(
        params=wrap([fit.intercept, fit.slope]),
        bse=wrap([fit.intercept_stderr, fit.stderr]),
        df_resid=6.0,
        model=SimpleNamespace(exog_names=names),
    )


# mice 3.15.0: pool.scalar(ESTIMATES, ERRORS^2, n = Inf or 21, k = 1)
@pytest.mark.parametrize(
    ("df", "expected"),
    [(None, [32.13690316719, 0.3896383074019]), (20, [8.640773079291, 0.4639949651303])],
)
def test_a_scalar_matches_mice(df, expected):
    pooled = cl.pool(iter(tables("rho")), df=df).table.loc["rho", NUMBERS]
    assert pooled.tolist() == pytest.approx(
        [0.546, 0.09982985525383, *expected, 0.00645, 0.00293], rel=1e-10
    )


def test_imputations_that_agree_match_mice():
    # pool.scalar(rep(0.5, 3), rep(0.01, 3), n = 21, k = 1)
    pooled = cl.pool(tables("a", [0.5] * 3, [0.1] * 3), df=20).table.loc["a", NUMBERS]
    assert pooled.tolist() == pytest.approx([0.5, 0.1, 18.2590418113, 0.09407761731468, 0.01, 0])


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, ["params[0]", "params[1]"]),
        ({"names": ["const", "x1"]}, ["const", "x1"]),
        ({"wrap": lambda values: pd.Series(values, ["rho", "tau"])}, ["rho", "tau"]),
    ],
)
def test_regressions_match_mice(options, names):
    # summary(pool(lapply(RESPONSES, function(y) lm(y ~ I(1:8)))), conf.int = TRUE)
    pooled = cl.pool(regression(y, **options) for y in RESPONSES)
    assert pooled.tidy()["estimand"].tolist() == names
    assert pooled.df.tolist() == pytest.approx([1.755396798835, 1.815138583175])
    assert pooled.tidy().iloc[:, 1:5].to_numpy().tolist() == [
        pytest.approx([0.01190476190476, 1.4149733110202, -6.9660326207172, 6.989842144527]),
        pytest.approx([1.04365079365079, 0.2763853991963, -0.2694850829059, 2.356786670208]),
    ]


def test_a_model_with_several_equations():
    params = pd.DataFrame([[1.0, 2], [3, 4]], index=["const", "age"])
    fits = [SimpleNamespace(params=params + shift, bse=params / 10) for shift in (-1, 1)]
    row = cl.pool(fits).table.loc["age[0]"]
    assert (row["estimate"], row["within"]) == pytest.approx((3, 0.09))


def test_a_results_own_degrees_of_freedom_are_used():
    results = [SimpleNamespace(tidy=each.copy, df=20.0) for each in tables()]
    assert cl.pool(results).df["slope"] == pytest.approx(8.640773079291)
    assert cl.pool(results, df=np.inf).df["slope"] == pytest.approx(32.13690316719)


@pytest.mark.parametrize("name", ["rho", "rho[a,b]", "tau", "kendall[age=3]", "spearman"])
def test_a_correlations_interval_stays_in_range(name):
    results = tables(name, [0.9, 0.98, 0.94], [0.05] * 3)
    fisher, plain = (cl.pool(results, interval=each).tidy().iloc[0] for each in ("fisher", "plain"))
    free = cl.pool(tables("slope", [0.9, 0.98, 0.94], [0.05] * 3)).tidy().iloc[0]
    assert fisher["upper"] < plain["upper"] == 1 < free["upper"]
    assert fisher["lower"] < plain["lower"] == free["lower"]
    assert (fisher["estimate"], fisher["se"]) == (free["estimate"], free["se"])


def test_results_and_their_tables_in_any_order_agree():
    survey = cl.dataset("gss1994")[["DEG", "PDEG", "CHILD"]]
    fits = [cl.mixed_correlation(survey.sample(300, random_state=k)) for k in range(3)]
    pooled = pickle.loads(pickle.dumps(cl.pool(fits)))
    mixed = [fits[0], fits[1].tidy()[::-1], fits[2].tidy().set_index("estimand")]
    pd.testing.assert_frame_equal(pooled.tidy(0.9), cl.pool(mixed).tidy(0.9))
    assert isinstance(pooled, cl.Pooled) and "3 imputations" in repr(pooled)
    assert pooled.dropped == max(each.dropped for each in fits) > 0


def test_a_boundary_marks_its_own_estimand_only():
    x, z = np.repeat([0, 1], 20), np.tile([0, 1, 1, 0, 1], 8)
    separated = np.repeat([0, 1], [30, 10])
    fits = [
        cl.mixed_correlation({"x": x, "y": y, "z": z}) for y in (separated, np.roll(separated, 2))
    ]
    pooled = cl.pool(fits)
    edge, *others = pooled.quantities()
    assert edge.status == "boundary"
    assert (edge.lower, edge.upper) == (min(each.quantities()[0].lower for each in fits), 1)
    assert all(each.status == "ok" and each.lower < each.upper for each in others)
    assert "do not hold for 'rho[x,y]'" in repr(pooled)


def test_a_boundary_without_a_standard_error():
    x, separated = np.repeat([0, 1], 20), np.repeat([0, 1], [30, 10])
    fits = [cl.polychoric(x, y) for y in (separated, np.roll(separated, 2))]
    (row,), (from_tables,) = (
        cl.pool(each).quantities() for each in (fits, map(cl.Result.tidy, fits))
    )
    assert row.estimate == pytest.approx((1 + fits[1].value) / 2) and np.isnan(row.se)
    assert (row.lower, row.upper, row.status) == (fits[1].interval()[0], 1, "boundary")
    assert np.isnan(from_tables.lower) and "no standard error for 'rho'" in repr(cl.pool(fits))


def test_the_worst_status_is_carried_over():
    statuses = ["ok", "unconverged", "boundary", "ok", "ok"]
    results = [each.assign(status=status) for each, status in zip(tables(), statuses, strict=True)]
    assert cl.pool(results).tidy().loc[0, ["se", "status"]].tolist() == [
        pytest.approx(0.09982985525383),
        "unconverged",
    ]


def test_a_fixed_parameter_has_no_spread():
    assert cl.pool(tables("a", [2, 2], [0, 0]), df=9).quantities()[0][1:5] == (2, 0, 2, 2)


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([], "at least 2 imputations; got 0"),
        (tables()[:1], "at least 2 imputations; got 1"),
        (tables()[0], "a list of results.*got one DataFrame"),
        (regression(RESPONSES[0]), "a list of results"),
        ([1, 2], r"results\[0\] is of type int"),
        (tables("a") + tables("b"), r"results\[5\] has 'a', 'b'"),
        (tables("a", [1, 2], [1, np.nan]), r"results\[1\] has no standard error for 'a'"),
        (tables("a", [1, np.inf], [1, 1]), "no finite estimate for 'a'"),
        (tables("a", [1, 2], [1, -1]), "negative standard error"),
        (tables("a", [1, "two"], [1, 1]), "must be numbers"),
        ([pd.concat(tables())] * 2, "more than one row for 'slope'"),
        ([each.assign(status="fine") for each in tables()], "a status other than"),
        ([pd.DataFrame({"age": [1]})] * 2, "analyse each imputed table"),
    ],
)
def test_bad_results_are_refused(results, message):
    with pytest.raises(ValueError, match=message):
        cl.pool(results)


@pytest.mark.parametrize("df", [0, np.nan, "9"])
def test_bad_degrees_of_freedom_are_refused(df):
    with pytest.raises(ValueError, match=r"df.*positive number"):
        cl.pool(tables(), df=df)
