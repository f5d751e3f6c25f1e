import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import copula_lib as cl
from copula_lib.ranks.columns import Column, as_column
from copula_lib.ranks.levels import levels_of, sort_levels

WORDS = ["low", "mid", "high"]


@given(st.lists(st.sampled_from([np.nan, -1.0, 0.0, -0.0, 2.5, 7.0]), min_size=1))
def test_mid_ranks_match_scipy(values):
    values = np.array(values)
    levels, seen = sort_levels(values), ~np.isnan(values)
    assert (levels.codes[~seen] == -1).all()
    assert levels.mid_ranks()[levels.codes[seen]].tolist() == stats.rankdata(values[seen]).tolist()
    assert levels.rows.tolist() == np.argsort(values, kind="stable").tolist()


@given(
    st.lists(st.sampled_from([0, 1, 2, 7, 255, 256, 0.5, 1e-20, np.nan]), max_size=30),
    st.sampled_from([0, -3, 0.1, 1e16]),
)
def test_counting_finds_the_levels_that_sorting_does(values, shift):
    values = np.array([1.0, *values]) + shift
    for ours, expected in zip(levels_of(Column("x", values)), sort_levels(values), strict=True):
        assert ours.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (pd.Categorical(["high", None, "low"], WORDS, ordered=True), [2, np.nan, 0]),
        (["yes", "No", None], [1, 0, np.nan]),
        (pd.array([3, None, 1], dtype="Int64"), [3, np.nan, 1]),
        (pd.Categorical([10, 2, 33]), [10, 2, 33]),
        ([True, None, False], [1, np.nan, 0]),
        (np.ma.array([1, 99, 2], mask=[0, 1, 0]), [1, np.nan, 2]),
        ([1.5, np.ma.masked, 2], [1.5, np.nan, 2]),
        (pd.period_range("1970-01-01", periods=2, freq="D"), [0, 86400]),
        (pd.DataFrame({"a": [4, 5, 6]}), [4, 5, 6]),
    ],
)
def test_kinds_of_column(data, expected):
    np.testing.assert_array_equal(as_column(data, "x").values, expected)


@pytest.mark.parametrize("estimator", [cl.mixed_correlation, cl.rank_likelihood])
@pytest.mark.parametrize(
    ("column", "message"),
    [
        (WORDS * 2, "'b' holds text with 3 levels.*ordered=True"),
        (pd.Categorical(WORDS * 2), "'b' holds text"),
        ([1, 2, 3, 4, 5, "six"], "'b' mixes numbers with text, such as 'six'"),
        ([1] * 6, "'b' is constant"),
        ([None] * 6, "'b' is empty"),
        ([1, 2, 3, 4, 5, np.inf], "'b' holds an infinite"),
        ([None] * 4 + [1, 2], "'a' and 'b' are never observed"),
    ],
)
def test_bad_columns_are_named(estimator, column, message):
    with pytest.raises(ValueError, match=message):
        estimator(pd.DataFrame({"a": [1, 3, 2, 4, None, None], "b": column}))


def test_a_stated_order_is_used_and_shown():
    codes = cl.sample(
        "normal", 200, rho=0.7, margins=[{"name": "ordinal", "levels": 3}] * 2, seed=1
    )
    table = pd.DataFrame({"a": codes[:, 0], "b": np.take(WORDS, codes[:, 1].astype(int))})
    result = cl.mixed_correlation(table, order={"b": WORDS})
    assert result.matrix.iloc[0, 1] == cl.mixed_correlation(codes).matrix.iloc[0, 1]
    assert result.columns.loc["b", "coding"] == "low < mid < high"


def test_rows_are_paired_or_refused():
    x = pd.Series([1.0, 2, 3, None, 5], name="age")
    assert cl.pseudo_likelihood(x, [2, 1, 4, 3, 5]).dropped == 1
    with pytest.raises(ValueError, match="'age' has 5, 'y' has 2"):
        cl.pseudo_likelihood(x, [1, 2])
    for other, message in (
        (x.set_axis(range(5, 10)), "share no label"),
        (x.set_axis([0, 0, 1, 2, 3]), "repeats a label"),
    ):
        with pytest.raises(ValueError, match=message):
            cl.pseudo_likelihood(x, other)
    with pytest.raises(ValueError, match="an array has none"):
        cl.conditional_dependence(x, x[::-1], x.to_numpy())


@pytest.mark.parametrize(
    "pair",
    [
        "low|high", "No|Yes", "Low risk|High risk", "absent|present", "FALSE|TRUE", "5 mg|10 mg",
        "9|10", "-3|-1", "<50|>=50", "under 65|65 and over", "18-34|35-64", "Non-smoker|Smoker",
        "unemployed|employed", "not married|married", "disagree|agree", "before|after",
        "small|large", "poor|good", "2019-12-15|2020-01-15", "female|male",
        "Very low|High", "Strongly disagree|Agree", "No pain|Mild pain", "Never|Daily",
        "Jan 2024|Feb 2024", "1 year|2 years",
    ],
)  # fmt: skip
@pytest.mark.parametrize("dtype", ["str", "category"])
def test_evidently_ordered_pairs_keep_their_order(pair, dtype):
    low, high = pair.split("|")
    for values in ([low, high], [high, low]):
        assert as_column(pd.Series(values, dtype=dtype), "x").labels == (low, high)


@pytest.mark.parametrize("pair", ["01/15/2020|12/15/2019", "6 months|2 years", "9 AM|5 PM"])
def test_pairs_that_only_seem_to_show_their_order_are_refused(pair):
    with pytest.raises(ValueError, match="state their order"):
        as_column(pair.split("|"), "x")


def test_one_list_of_numbers_must_fit_one_column():
    table = {"rank": [1, 2, 3, 4], "kids": [1, 1, 2, 3]}
    with pytest.raises(ValueError, match="fits 'rank' and 'kids'"):
        cl.mixed_correlation(table, order=[4, 3, 2, 1])
