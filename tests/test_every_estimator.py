"""What holds for all the estimators alike: one way in, and one way out."""

import inspect
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import copula_lib as cl

WORDS = ["none", "some", "a lot"]
SEEDS = st.integers(0, 10**6)
pytestmark = pytest.mark.filterwarnings("ignore::copula_lib.ConvergenceWarning")


def of_two(estimator, **fixed):
    return lambda x, y, z, **options: estimator(x, y, **fixed | options)


def of_table(estimator, **fixed):
    return lambda x, y, z, **options: estimator({"x": x, "y": y, "z": z}, **fixed | options)


ESTIMATORS = {
    "pseudo_likelihood": of_two(cl.pseudo_likelihood),
    "fit_copula": of_two(cl.fit_copula),
    "polyserial": of_two(cl.polyserial),
    "polychoric": of_two(cl.polychoric),
    "dependence": of_two(cl.dependence, seed=1),
    "mixed_correlation": of_table(cl.mixed_correlation),
    "rank_likelihood": of_table(cl.rank_likelihood, seed=1),
    "conditional_dependence": lambda *data, **options: cl.conditional_dependence(
        *data, **{"seed": 1} | options
    ),
}
each_estimator = pytest.mark.parametrize("name", ESTIMATORS)
few_examples = settings(max_examples=4)


def table_with_gaps(seed):
    rng = np.random.default_rng(seed)
    x, y = cl.sample("normal", 160, rho=0.7, margins=("normal", "normal"), seed=rng).T
    table = pd.DataFrame(
        {"x": np.round(3 * x), "y": np.digitize(y, [-0.3, 0.8]), "z": rng.random(160).round(3)}
    )
    return table.mask(rng.random(table.shape) < 0.05)


def fit(name, table, **options):
    return ESTIMATORS[name](*(table[column] for column in "xyz"), **options)


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.tidy().iloc[:, 1:], second.tidy().iloc[:, 1:])
    assert first.dropped == second.dropped


@each_estimator
@few_examples
@given(SEEDS)
def test_series_are_paired_by_index(name, seed):
    table = table_with_gaps(seed).dropna(how="all")
    shuffled = {
        column: table[column].dropna().sample(frac=1, random_state=seed + k)
        for k, column in enumerate("xyz")
    }
    first, second = fit(name, table), fit(name, shuffled)
    pd.testing.assert_frame_equal(first.tidy(), second.tidy())


@each_estimator
@few_examples
@given(SEEDS)
def test_a_mask_is_a_gap(name, seed):
    table = table_with_gaps(seed)
    masked = {name: np.ma.masked_equal(table[name].fillna(-999), -999) for name in table}
    assert_same(fit(name, table), fit(name, masked))


@pytest.mark.parametrize("estimator", [cl.mixed_correlation, partial(cl.dependence, seed=1)])
def test_a_masked_table_in_any_form(estimator):
    table = table_with_gaps(1)
    masked = np.ma.masked_equal(table.fillna(-999).to_numpy(), -999)
    for form in (masked, list(masked)):
        estimates = [estimator(each).tidy()["estimate"] for each in (table, form)]
        assert estimates[0].tolist() == pytest.approx(estimates[1].tolist())


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("csv", lambda table, path: table.to_csv(path, index=False)),
        ("csv", lambda table, path: table.to_csv(path, index=False, sep=";", decimal=",")),
        ("xlsx", lambda table, path: table.to_excel(path, index=False)),
        ("parquet", lambda table, path: table.to_parquet(path)),
        ("dta", lambda table, path: table.to_stata(path, write_index=False)),
        ("sav", pyreadstat.write_sav),
    ],
)
@settings(max_examples=2)
@given(SEEDS)
def test_saving_and_reading_changes_nothing(tmp_path_factory, suffix, write, seed):
    table = table_with_gaps(seed).dropna(how="all").reset_index(drop=True)
    write(table, path := tmp_path_factory.mktemp("saved") / f"table.{suffix}")
    for name in ESTIMATORS:
        assert_same(fit(name, table), fit(name, cl.read_table(path)))


@each_estimator
def test_an_order_is_used_and_shown(name):
    table = table_with_gaps(1)
    worded = table.assign(y=table["y"].map(dict(enumerate(WORDS))))
    for order in (WORDS, {"y": WORDS}):
        result = fit(name, worded, order=order)
        assert_same(fit(name, table), result)
        assert "y as none < some < a lot" in repr(result)
    with pytest.raises(ValueError, match="no column 'w'"):
        fit(name, worded, order={"w": WORDS})
    with pytest.raises(ValueError, match="'y' holds text with 3 levels"):
        fit(name, worded)


@each_estimator
def test_low_comes_before_high(name):
    table = table_with_gaps(1)
    result = fit(name, table.assign(y=table["y"].map({0: "low", 1: "high", 2: "high"})))
    assert result.tidy()["estimate"][0] > 0.2
    assert "low < high" in repr(result)


@each_estimator
def test_every_result_is_tidy_and_owns_up_to_gaps(name):
    result = fit(name, table_with_gaps(1))
    wide, narrow = result.tidy(), pickle.loads(pickle.dumps(result)).tidy(level=0.5)
    assert isinstance(result, cl.Result) and type(result) is getattr(cl, type(result).__name__)
    assert list(wide) == ["estimand", "estimate", "se", "lower", "upper", "status"]
    assert wide["estimand"].is_unique and (wide["status"] == "ok").all()
    regular = ~wide["estimand"].str.endswith("_tail")  # many families put a tail at exactly zero
    wide, narrow = wide[regular], narrow[regular]
    assert ((wide["lower"] < narrow["lower"]) & (narrow["upper"] < wide["upper"])).all()
    assert np.allclose((wide["upper"] - wide["lower"]) / wide["se"], 3.92, rtol=0.15)
    assert (f"{result.dropped} rows with a gap" in repr(result)) == (name != "rank_likelihood")


DESIGN = {
    "weights": np.arange(160) + 1,
    "strata": np.arange(160) % 2,
    "clusters": np.arange(160) % 9,
}
# For each option, another value than the default, and the other options that it needs.
OPTIONS = {
    "pseudo_likelihood": {
        "family": "frank",
        "df": (9, {"family": "t"}),
        "rotation": (180, {"family": "joe"}),
        "ties": "top",
    },
    "fit_copula": {"families": ["frank"]},
    "polyserial": {"method": "two-step", **DESIGN},
    "polychoric": {"method": "two-step", **DESIGN},
    "dependence": {
        "measure": "kendall",
        "kind": "betel",
        "moment": "published",
        "prior": stats.Normal(mu=0, sigma=0.1),
        "tail": (0.24, {"measure": "upper_tail"}),
        "draws": 500,
        "seed": 2,
    },
    "mixed_correlation": {"margins": "normal", "ordinal": ["x"], "continuous": ["y"], **DESIGN},
    "rank_likelihood": {
        "seed": 2,
        "chains": 2,
        "draws": 100,
        "factors": 1,
        "sparse": True,
        "prior_df": 40,
        "prior_scale": 0.5 + 0.5 * np.eye(3),
        "rhat": 1.0005,
        "ess": 3000,
        "max_scans": 50,
    },
    "conditional_dependence": {
        "measure": "spearman",
        "method": "spline",
        "mean": "quadratic",
        "shape": ("increasing", {"method": "spline"}),
        "draws": 500,
        "seed": 2,
    },
}
DATA_OR_TESTED_APART = {"x", "y", "given", "table", "order", "threads", "progress"}


@each_estimator
def test_no_option_is_ignored(name):
    adjusting = {"covariates", "clusters"} if name == "rank_likelihood" else set()  # tested apart
    options = set(inspect.signature(getattr(cl, name)).parameters) - DATA_OR_TESTED_APART
    assert options - adjusting == set(OPTIONS[name])
    table = table_with_gaps(1)
    for option, value in OPTIONS[name].items():
        value, needed = value if isinstance(value, tuple) else (value, {})
        changed = fit(name, table, **needed, **{option: value})
        assert not changed.tidy().equals(fit(name, table, **needed).tidy()), option
        if needed:
            with pytest.raises(ValueError, match=option):
                fit(name, table, **{option: value})


def test_moments_and_observed_data_may_have_gaps():
    values = np.append(np.linspace(-2, 2, 90), np.full(10, -999))
    masked = np.ma.masked_equal(values, -999)
    for x in (masked, masked.filled(np.nan), pd.Series(masked, dtype="Float64")):
        results = [
            cl.empirical_likelihood(x),
            cl.bcel(lambda mean, x=x: x - mean, stats.Normal(sigma=5), draws=500, seed=1),
        ]
        for result in results:
            assert result.tidy()["estimate"][0] == pytest.approx(0, abs=0.03)
            assert "Dropped 10 rows" in repr(result)
    abc = cl.rejection_abc(
        masked,
        stats.norm(),
        lambda mean, rng: rng.normal(mean, 1, 90),
        np.median,
        simulations=5000,
        seed=1,
    )
    assert abs(abc.mean) < 0.1 and abc.dropped == 10


def test_gaps_that_move_with_the_parameter_are_refused():
    x = np.linspace(0, 2, 50)
    with pytest.raises(ValueError, match="gaps change with the parameter"):
        cl.bcel(lambda shift: np.ma.log(x - shift), stats.uniform(-1, 2), seed=1)
