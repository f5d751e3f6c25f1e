"""Saving a table and reading it changes nothing, and no option is passed over."""

import datetime

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import copula_lib as cl

LABELS = ["low", "so, so", 'the "top"', "très bien", "a;b", "3+", "None"]


def labelled(write):
    def save(table, path):
        grade = table["grade"].cat
        coded = table.assign(grade=(grade.codes + 1).where(grade.codes >= 0))
        write(coded, path, variable_value_labels={"grade": dict(enumerate(grade.categories, 1))})

    return save


def delimited(**options):
    return lambda table, path: table.to_csv(path, index=False, **options)


# The file, how it is saved, and the options that its content may leave in doubt.
FORMATS = {
    "d.csv": (delimited(), {}),
    "d.csv.gz": (delimited(na_rep="NA", quoting=2), {}),
    "european.csv": (
        delimited(sep=";", decimal=",", date_format="%d.%m.%Y", encoding="cp1252"),
        {"decimal": ",", "date_order": "dmy"},
    ),
    "d.txt": (
        delimited(sep="\t", date_format="%m/%d/%Y", encoding="utf-16"),
        {"decimal": ".", "date_order": "mdy"},
    ),
    "d.xlsx": (lambda table, path: table.to_excel(path, index=False), {}),
    "d.parquet": (lambda table, path: table.to_parquet(path), {}),
    "d.dta": (labelled(pyreadstat.write_dta), {}),
    "d.sav": (labelled(pyreadstat.write_sav), {}),
}
KEEP_ORDER = ("d.parquet", "d.dta", "d.sav")


@st.composite
def tables(draw):
    n = draw(st.integers(1, 8))

    def column(values):
        return [draw(values), *draw(st.lists(values | st.none(), min_size=n, max_size=n))]

    levels = draw(st.lists(st.sampled_from(LABELS), min_size=1, unique=True))
    # A worksheet keeps 15 digits.
    reals = st.floats(-1e30, 1e30, allow_subnormal=False).map(lambda x: float(f"{x:.15g}"))
    days = st.dates(datetime.date(1901, 1, 1), datetime.date(2100, 1, 1))
    return pd.DataFrame(
        {
            "id": range(n + 1),
            "real": np.array(column(reals), float),
            "count": np.array(column(st.integers(-(10**9), 10**9)), float),
            "grade": pd.Categorical(
                column(st.sampled_from(levels)), levels, ordered=True
            ).remove_unused_categories(),
            "day": pd.to_datetime(column(days)).as_unit("us"),
        }
    )


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=20)
@given(tables())
def test_saving_and_reading_changes_nothing(tmp_path_factory, name, table):
    (save, options), path = FORMATS[name], tmp_path_factory.mktemp("saved") / name
    save(table, path)
    order = None if name in KEEP_ORDER else {"grade": list(table["grade"].cat.categories)}
    back = cl.read_table(path, order=order, **options)
    pd.testing.assert_frame_equal(
        back.astype({"real": float, "count": float, "id": int}), table, check_exact=True
    )


OPTIONS = {
    "sheet": "Sheet1",
    "header_row": 1,
    "skip_rows": [2],
    "separator": ",",
    "encoding": "utf-8",
}
TAKEN = {
    "d.csv": {"header_row", "skip_rows", "separator", "encoding"},
    "d.xlsx": {"sheet", "header_row", "skip_rows"},
    "d.parquet": set(),
    "d.dta": {"encoding"},
    "d.sav": {"encoding"},
}


@pytest.mark.parametrize("name", TAKEN)
def test_an_option_applies_or_is_refused(name, tmp_path, caplog):
    path = tmp_path / name
    FORMATS[name][0](pd.DataFrame({"a": [1, 2], "grade": pd.Categorical(["x", "y"])}), path)
    for option, value in OPTIONS.items():
        if option in TAKEN[name]:
            expected = [2] if option == "skip_rows" else [1, 2]
            assert cl.read_table(path, **{option: value})["a"].tolist() == expected
        else:
            with pytest.raises(ValueError, match=f"--{option.replace('_', '-')} does not apply"):
                cl.read_table(path, **{option: value})
    with pytest.raises(ValueError, match="raw cells take no"):
        cl.read_table(path, raw=True, missing=[1])
    cl.read_table(path, ["a"], order={"grade": ["y", "x"]})
    assert "'grade' is not read" in caplog.text
