import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

import copula_lib as cl
from copula_lib.ranks import table as limits
from copula_lib.tables.shipped import DATASETS
from copula_lib.tables.writing import read_result, write_csv, write_latex

SAVED_AS = {
    "clean": lambda t: t.to_csv(index=False),
    "semicolons and decimal commas": lambda t: t.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": lambda t: t.to_csv(index=False, decimal=",", quoting=1),
    "tabs": lambda t: t.to_csv(index=False, sep="\t"),
    "byte-order mark and CRLF": lambda t: "\ufeff" + t.to_csv(index=False, lineterminator="\r\n"),
    "blank rows": lambda t: "\n" + t.to_csv(index=False).replace("\n", "\n\n  \n,,,\n", 3),
    "title": lambda t: "Survey, 1994; wave 2\n\n" + t.to_csv(index=False),
    "padded title": lambda t: (
        "Table 1" + ";" * (t.shape[1] - 1) + "\n" + t.to_csv(index=False, sep=";")
    ),
    "spaces": lambda t: t.to_csv(index=False).replace(",", " , "),
    "NA": lambda t: t.to_csv(index=False, na_rep="NA"),
    "dot": lambda t: t.to_csv(index=False, na_rep="."),
    "R's write.csv": lambda t: t.to_csv(na_rep="NA", quoting=2),
    "R's write.table": lambda t: t.to_csv(index_label=False, sep="\t", na_rep="NA"),
    "trailing separator": lambda t: t.to_csv(index=False).replace("\n", ",\n"),
}


@pytest.fixture(scope="module", params=DATASETS)
def clean(request):
    return pd.read_csv(DATASETS[request.param]).head(400)


def read(tmp_path, text, *columns, **options):
    (tmp_path / "data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return cl.read_table(tmp_path / "data.csv", *columns, **options)


@pytest.mark.parametrize("way", SAVED_AS)
def test_text_files_as_people_save_them(clean, way, tmp_path):
    table = read(tmp_path, SAVED_AS[way](clean)).reset_index(drop=True)
    pd.testing.assert_frame_equal(table, clean, check_dtype=False)


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("xlsx", lambda t, path: t.to_excel(path, index=False, startrow=2, startcol=1)),
        ("parquet", lambda t, path: t.to_parquet(path)),
        ("dta", lambda t, path: t.to_stata(path, write_index=False)),
        ("sav", pyreadstat.write_sav),
    ],
)
def test_other_formats(clean, suffix, write, tmp_path):
    write(clean, tmp_path / f"data.{suffix}")
    pd.testing.assert_frame_equal(
        cl.read_table(tmp_path / f"data.{suffix}"), clean, check_dtype=False
    )
    (tmp_path / f"data.{suffix}").write_text("a,b\n1,2")
    with pytest.raises(ValueError, match=f"data.{suffix}"):
        cl.read_table(tmp_path / f"data.{suffix}")


@pytest.mark.parametrize(
    ("suffix", "write"), [("dta", pyreadstat.write_dta), ("sav", pyreadstat.write_sav)]
)
def test_value_labels_keep_their_coded_order(suffix, write, tmp_path):
    labels = {"a": {1: "low", 2: "mid", 3: "high", 9: "refused"}, "b": {1: "never", 5: "always"}}
    write(
        pd.DataFrame({"a": [3, 1, 9, 2], "b": [1, 3, 5, 4]}),
        tmp_path / f"d.{suffix}",
        variable_value_labels=labels,
    )
    for code in (9, "refused"):
        table = cl.read_table(tmp_path / f"d.{suffix}", missing=[code])
        assert table["a"].cat.ordered and table["a"].cat.categories.tolist() == [
            "low",
            "mid",
            "high",
        ]
        assert table["a"].cat.codes.tolist() == [2, 0, -1, 1]
        assert table["b"].tolist() == [1, 3, 5, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\na,b\n1,2\n\n \n3,oops\n5,6\n", "row 7, column 'b': 'oops' is not a number"),
        ("a,b\nx,1\n7,2\ny,3\n", "row 3, column 'a': '7' is a number among text"),
        ("a;b\n1,234;1\n2,500;2\n", "row 2, column 'a': '1,234' may hold a decimal or a thousands"),
        ("a;b\n1.234;1\n2.500;2\n", "'1.234' may hold"),
        ("a;b\n1,5;1.234\n2,5;2\n", "row 2, column 'b': '1.234' does not fit the decimal mark"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3 has 3 fields where the table has 2"),
        ("1.5,2\n3,4\n5,6\n", "no row of column names"),
        ("a,,c\n1,2,3\n4,5,6\n7,8,9\n", "column 2 has no name"),
        ("a,b,a\n1,2,3\n4,5,6\n", "the name 'a' again"),
        ("id,b\nx,2\ny,4\nTotal,6\n", "row 4 looks like a summary"),
        ("a,b\nYes,2\nyes,4\n", "spells one level two ways"),
        ("a,b\n", "no rows"),
        ("id,b\n1,2\n2,4\nTotal:,6\n", "row 4 looks like a summary"),
        ("a,,c\nyes,no,hi\nno,yes,lo\nyes,yes,lo\n", "column 2 has no name"),
        ("", "empty"),
        ("größe,b\n1,2\n".encode("cp1252"), "not utf-8 text.*--encoding"),
    ],
)
def test_doubt_is_named(text, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


def test_options_settle_doubt(tmp_path):
    assert read(tmp_path, "a;b\n1.234;1,500\n2;2\n", decimal=",").iloc[0].tolist() == [1234, 1.5]
    assert read(tmp_path, "2019,2020\n1,2\n3,4\n", header_row=1).shape == (2, 2)
    assert (
        read(tmp_path, "größe\tb\n1\t2\n".encode("utf-16"), encoding="utf-16").columns[0] == "größe"
    )
    text = "Kids,age,note\n0,99,1\n3+,-9.0,x\n1,40,2\n99,?,3\n"
    table = read(
        tmp_path,
        text,
        ["age", "kids"],
        order={"kids": [0, 1, "3+"]},
        missing={None: [-9, "?"], "Kids": [99]},
    )
    np.testing.assert_array_equal(table["age"], [99, np.nan, 40, np.nan])
    assert table["Kids"].cat.codes.tolist() == [0, 2, 1, -1]
    with pytest.raises(ValueError, match=r"row 3, column 'Kids': '3\+' is not in its stated order"):
        read(tmp_path, text, ["Kids"], order={"Kids": [0, 1]})


def test_limits_stop_the_reading(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="1,001 columns; the limit is 1,000"):
        read(tmp_path, pd.DataFrame(np.ones((3, 1001))).add_prefix("v").to_csv(index=False))
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(ValueError, match="3 rows; the limit is 2"):
        read(tmp_path, "a,b\n1,2\n3,4\n5,6\n")


@given(st.from_regex(r"[=+@-]?[xé$_%<&,; ]{0,6}z", fullmatch=True))
def test_users_text_stays_text_and_comes_back(tmp_path_factory, text):
    folder, table = (
        tmp_path_factory.mktemp("text"),
        pd.DataFrame({text.strip(): [text.strip(), "other"], "b": [-1.5, 2]}),
    )
    write_csv(table, folder / "t.csv")
    cells = pd.read_csv(folder / "t.csv", header=None)[0]
    assert not cells.str.match(r"[=+@-]").any()
    assert cl.read_table(folder / "t.csv").equals(table) and read_result(folder / "t.csv").equals(
        table
    )
    write_latex(table, folder / "t.tex")
    head = (folder / "t.tex").read_text(encoding="utf-8").splitlines()[2].removesuffix(r" & b \\")
    assert not re.search(r"(?<!\\)[$_%&]|<", head)


@pytest.mark.parametrize("missing", [99.9, "99.9", [99.9], {"a": "99.9"}])
def test_one_missing_code_in_any_form_meets_single_precision(missing, tmp_path):
    pd.DataFrame({"a": [9, 99.9, 1], "b": 1}, dtype="float32").to_stata(tmp_path / "d.dta")
    assert cl.read_table(tmp_path / "d.dta", missing=missing)["a"].isna().tolist() == [
        False,
        True,
        False,
    ]
