"""Files that invite a wrong answer, or a needless refusal."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import copula_lib as cl
from tests.references import FIXTURES

FILES = FIXTURES / "faults"
ITEMS = ["q1", "q2", "q3"]


def read(name, *columns, **options):
    return cl.read_table(FILES / name, *columns, **options)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [
        ("quote_min.csv", ["a", "b"], "row 4 opens a quote"),
        ("dk.dta", None, r"-8 = Don't know.*--missing 'q1=-8'.*--order"),
        ("byte_gap0.dta", None, "9 = Refused"),
        ("intcat.parquet", None, "'g' was saved as ordered.*--order"),
        ("formula.xlsx", None, r"row 4, column 'a': '=3\+4' is a formula without a value"),
        ("two_headers.csv", None, "row 2, column 'q1'.*--skip-rows 2,3"),
        ("repeat.csv", ["q1", "Other"], "the name 'Other' again"),
        ("cormat.csv", None, "correlation or covariance matrix"),
        ("cormat.csv", ["g", "b"], "correlation or covariance matrix"),
    ],
)
def test_the_cause_is_named(name, columns, message):
    with pytest.raises(ValueError, match=message):
        read(name, columns)


@pytest.mark.parametrize("name", ["byte_gap0.dta", "byte_gap1.dta"])
def test_a_gap_costs_an_integer_column_no_labels(name):
    table = read(name, missing=["Refused"])
    assert table["g"].cat.categories.tolist() == ["low", "mid", "high"]
    assert cl.polyserial(table["x"], table["g"]).value == pytest.approx(0.69, abs=0.01)


def test_missing_or_order_settles_a_code_set_apart():
    for code in (-8, "Don't know"):
        table = read("dk.dta", missing=[code])
        assert cl.polychoric(table["q1"], table["q2"]).value == pytest.approx(0.46, abs=0.01)
    levels = ["Never", "Rarely", "Don't know", "Sometimes", "Often", "Always"]
    for order in (levels, [1, 2, -8, 3, 4, 5]):
        assert read("dk.dta", ["q1"], order={"q1": order})["q1"].cat.categories.tolist() == levels


@pytest.mark.parametrize(("values", "code"), [([18, 19, 22, 25, 99], 99), ([0, 900, 4000, -9], -9)])
def test_a_labelled_code_is_set_apart_from_bare_values_too(values, code, tmp_path):
    path = tmp_path / "d.sav"
    pyreadstat.write_sav(
        pd.DataFrame({"a": values}), path, variable_value_labels={"a": {code: "No"}}
    )
    with pytest.raises(ValueError, match=f"--missing 'a={code}'.*--order 'a={code}'"):
        cl.read_table(path)
    assert cl.read_table(path, missing=[code])["a"].dropna().tolist() == values[:-1]
    assert cl.read_table(path, order={"a": [code]})["a"].tolist() == values


@pytest.mark.parametrize(
    ("name", "values"),
    [("pct2.csv", [0.1, 0.05]), ("dates2.csv", list(pd.to_datetime(["2020-01-15", "2019-12-15"])))],
)
def test_percentages_and_dates_are_ordered_values(name, values, tmp_path):
    pd.read_csv(FILES / name).to_excel(tmp_path / "d.xlsx", index=False)
    for table in (read(name), cl.read_table(tmp_path / "d.xlsx")):
        assert table.iloc[:2, 0].tolist() == values
        assert cl.polyserial(table["b"], table.iloc[:, 0]).value > 0.3


def test_parquet_levels_take_the_stated_order():
    table = read("intcat.parquet", order={"g": [3, 2, 1]})
    assert cl.polyserial(table["x"], table["g"]).value > 0.6
    assert list(read("intcat.parquet", ["x"])) == ["x"]


def test_a_named_parquet_index_is_a_column(tmp_path):
    assert (
        read("index.parquet")["age"].tolist()
        == pd.read_parquet(FILES / "index.parquet").index.tolist()
    )
    pd.DataFrame({"a": [5, 6]}, pd.RangeIndex(2000, 2002, name="year")).to_parquet(
        tmp_path / "d.parquet"
    )
    assert cl.read_table(tmp_path / "d.parquet").to_dict("list") == {
        "year": [2000, 2001],
        "a": [5, 6],
    }


def test_a_numeric_cell_is_never_read_as_text(tmp_path):
    assert read("dec.xlsx", decimal=",")["a"].tolist() == [1.234, 2, 12.375, 900]
    rows = [
        ["a", "day"],
        [1.234, datetime.date(2024, 2, 1)],
        ["1.234", "31/01/2024"],
        ["2,5", "NA"],
    ]
    table = cl.read_table(workbook(tmp_path / "d.xlsx", data=rows))
    assert table["a"].tolist() == [1.234, 1234, 2.5]
    assert table["day"].tolist() == [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-01-31"), pd.NaT]


def test_merged_cells_share_their_value():
    assert read("merged.xlsx")["dose"].value_counts(dropna=False).tolist() == [4, 4, 4]


def test_only_a_used_formula_needs_a_value(tmp_path):
    path = workbook(tmp_path / "d.xlsx", data=[["a", "b"], [1, 2], [3, 4], [None, "=B2+B3"]])
    with pytest.raises(ValueError, match=r"row 4, column 'b'.* is a formula without a value"):
        cl.read_table(path)
    assert read("formula.xlsx", ["b"])["b"].tolist() == [1, 2, 3, 5]


def test_a_sheet_is_chosen_only_if_it_alone_holds_a_table(tmp_path):
    rows, notes = [["a", "b"], [1, 2]], [["Exported today"], ["by us"]]
    assert cl.read_table(workbook(tmp_path / "d.xlsx", notes=notes, one=rows))["a"].tolist() == [1]
    path = workbook(tmp_path / "d.xlsx", one=rows, two=[["a", "b"], [3, 4]])
    with pytest.raises(ValueError, match="--sheet"):
        cl.read_table(path)
    assert cl.read_table(path, sheet="two")["a"].tolist() == [3]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("styled.xlsx", {}),
        ("repeat.csv", {"columns": ITEMS}),
        ("repeat.csv", {"exclude": ["Other"]}),
        ("stacked.csv", {}),
        ("two_headers.csv", {"skip_rows": [2, 3]}),
        ("spaces.txt", {}),
    ],
)
def test_one_survey_in_many_layouts(name, options):
    expected = pd.read_csv(FILES / "repeat.csv")[ITEMS]
    pd.testing.assert_frame_equal(read(name, **options).reset_index(drop=True), expected)


def test_only_what_is_used_is_checked(tmp_path):
    assert read("last_row.csv", ["a", "b"])["a"].tolist() == [1, 2, 3, 4]
    wide = pd.DataFrame(np.arange(3600).reshape(3, 1200)).add_prefix("v")
    wide.assign(comment=["so, so " * 30_000, "7", "x"]).to_csv(tmp_path / "d.csv", index=False)
    wide.to_parquet(tmp_path / "d.parquet")
    for name in ("d.csv", "d.parquet"):
        assert cl.read_table(tmp_path / name, ["v1199", "v0"]).equals(wide[["v1199", "v0"]])


def test_stata_takes_an_encoding(tmp_path):
    word = "да".encode("cp1251").decode("latin-1")  # the bytes that an old Russian Stata saves
    pd.DataFrame({"a": pd.Categorical([word, "no"], [word, "no"])}).to_stata(tmp_path / "d.dta")
    assert cl.read_table(tmp_path / "d.dta", encoding="cp1251")["a"].tolist() == ["да", "no"]


def test_spss_times_are_durations_even_past_a_day(tmp_path):
    seconds = pd.DataFrame({"t": [7200, 90_000, np.nan]})
    pyreadstat.write_sav(seconds, tmp_path / "d.sav", variable_format={"t": "TIME8"})
    assert cl.read_table(tmp_path / "d.sav")["t"].dt.total_seconds().equals(seconds["t"])


def test_truth_values_take_an_order_by_name(tmp_path):
    path = workbook(tmp_path / "d.xlsx", data=[["a", "b"], [True, 1], [None, 2], [False, 3]])
    assert cl.read_table(path, order={"a": ["True", "False"]})["a"].cat.codes.tolist() == [0, -1, 1]


@pytest.mark.parametrize(
    "footer",
    [lambda t: t.sum().to_frame().T, lambda t: t.agg(["mean", "std"]), lambda t: t.describe()],
)
def test_a_footer_of_summaries_is_refused_even_with_no_label(footer, tmp_path):
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 2)), columns=["a", "b"])
    pd.concat([table, footer(table)]).to_csv(tmp_path / "d.csv", index=False)
    with pytest.raises(ValueError, match=r"looks like a summary.*--skip-rows 42"):
        cl.read_table(tmp_path / "d.csv")


def test_minutes_among_hours_are_refused(tmp_path):
    (tmp_path / "d.csv").write_text("time,b\n1:02:10,1\n59:30,2\n")
    with pytest.raises(ValueError, match=r"row 3.*may be hours or minutes"):
        cl.read_table(tmp_path / "d.csv")


def test_dont_know_is_no_level_even_with_the_next_code(tmp_path):
    labels = {"q": {1: "Yes", 2: "No", 3: "Don't know"}}
    pyreadstat.write_sav(
        pd.DataFrame({"q": [1, 2, 3]}), tmp_path / "d.sav", variable_value_labels=labels
    )
    with pytest.raises(ValueError, match="3 = Don't know"):
        cl.read_table(tmp_path / "d.sav")


def test_a_late_accent_is_read_as_utf8(tmp_path):
    (tmp_path / "late.csv").write_text("a,b\n" + "1,x\n" * 600_000 + "2,Genève\n", encoding="utf-8")
    assert cl.read_table(tmp_path / "late.csv")["b"].iloc[-1] == "Genève"
