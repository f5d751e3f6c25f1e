import bz2
import gzip
import lzma
import re
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

import copula_lib as cl
from copula_lib.ranks import table as limits
from copula_lib.tables import delimited, unpacking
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
    "R's write.table, by default": lambda t: t.to_csv(index_label=False, sep=" ", quoting=2),
    "bars": lambda t: t.to_csv(index=False, sep="|"),
    "old Mac line ends": lambda t: t.to_csv(index=False, lineterminator="\r"),
    "a line for Excel": lambda t: "sep=;\n" + t.to_csv(index=False, sep=";"),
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
        ("a\tb\n1.234\t1\n900\t2\n", "'1.234' may hold.*--decimal"),
        ('a,b\n"1,234",1\n900,2\n', "'1,234' may hold.*--decimal"),
        ("a;b\n1,5;1.25\n2,5;2\n", "row 2, column 'b': '1.25' does not fit the decimal mark"),
        ("a,b\n5%,1\n10,2\n", "row 3, column 'a': '10' is not in %"),
        ("a,b\n$5,1\n€10,2\n", "row 3, column 'a': '€10' is not in"),
        ("a,b\n10²,1\n5,2\n6,3\n", "'10²' is not a number"),
        ("a,b\n01/01/2024,1\n01/02/2024,2\n", "row 3, column 'a': '01/02/2024'.*--date-order"),
        ("a,b\n24-01-15,1\n23-02-16,2\n", "'24-01-15'.*--date-order"),
        ("a,b\n13/01/2024,1\n14/01/2024,1\n01/15/2024,2\n", "row 4, .*is no date in the order"),
        ("a,b\n2024-01-31,1\n2024-02-29,2\nsoon,3\n", "row 4, column 'a': 'soon' is not a date"),
        ("a,b\n31.01.50,1\n31.01.90,2\n", "'31.01.50' leaves its century in doubt"),
        ('a,b,c\n1,2,"x\n3,4,y\n5,6,"z"\n', "row 2 opens a quote"),
        ('a,b,c\n1,2,3\n4,"5,6\n7,8,9\n1,2,3\n', "row 3 opens a quote"),
        ("id,b\nx,2\ny,4\nMean,3\n", "row 4 looks like a summary.*--skip-rows 4"),
        ("x,a,b\na,1,\nb,0.5,1\n", "correlation or covariance matrix"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3 has 3 fields where the table has 2"),
        ("1.5,2\n3,4\n5,6\n", "no row of column names"),
        ("a,,c\n1,2,3\n4,5,6\n7,8,9\n", "column 2 has no name"),
        ("a,b,a\n1,2,3\n4,5,6\n", "the name 'a' again"),
        ("id,b\nx,2\ny,4\nTotal,6\n", "row 4 looks like a summary"),
        ("a,b\nYes,2\nyes,4\n", "spells one level two ways"),
        ("a,b\n", "no rows"),
        ("id,b\n1,2\n2,4\nTotal:,6\n", "'Total:' is not a number.*--skip-rows 4"),
        ("a,,c\nyes,no,hi\nno,yes,lo\nyes,yes,lo\n", "column 2 has no name"),
        ("", "empty"),
        ("a,b\n1,2\n".encode("utf-16-le"), "not utf-8 text.*--encoding"),
        (b"a,b\n1,2\n\x81,3\n", "not utf-8 text.*--encoding"),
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
    assert (
        read(tmp_path, "доход,b\n1,2\n".encode("cp1251"), encoding="cp1251").columns[0] == "доход"
    )
    assert read(tmp_path, "a:b\n1:2\n", separator=":").to_dict("list") == {"a": [1], "b": [2]}
    assert read(tmp_path, "a,b\n1,2\n3,4\nSource: us\n", skip_rows=[2, 4])["a"].tolist() == [3]
    with pytest.raises(ValueError, match="between 1 and 2; got 3"):
        read(tmp_path, "a,b\n1,2\n", skip_rows=3)
    for order, day in (("dmy", "2003-02-01"), ("mdy", "2003-01-02"), ("ymd", "2001-02-03")):
        assert read(tmp_path, "a,b\n01/02/03,1\n", date_order=order)["a"][0] == pd.Timestamp(day)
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
    with pytest.raises(ValueError, match="5,001 columns; the limit is 5,000"):
        read(tmp_path, pd.DataFrame(np.ones((3, 5001))).add_prefix("v").to_csv(index=False))
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(ValueError, match="3 rows; the limit is 2"):
        read(tmp_path, "a,b\n1,2\n3,4\n5,6\n")


@given(st.from_regex(r"[=+@-]?[xé$_%<&,; ]{0,6}z", fullmatch=True))
def test_users_text_stays_text_and_comes_back(tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("text")
    table = pd.DataFrame({text.strip(): [text.strip(), "other"], "b": [-1.5, 2]})
    write_csv(table, folder / "t.csv")
    cells = pd.read_csv(folder / "t.csv", header=None)[0]
    assert not cells.str.match(r"[=+@-]").any()
    assert cl.read_table(folder / "t.csv").equals(table)
    assert read_result(folder / "t.csv").equals(table)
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_that_spreadsheets_save(encoding, tmp_path):
    table = read(tmp_path, "größe\taño\r\n5 €\tZürich\r\n7 €\tKøge\r\n".encode(encoding))
    assert table.to_dict("list") == {"größe": [5, 7], "año": ["Zürich", "Køge"]}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "22,022", "-3"], [1234.5, 22022, -3]),
        (["1.234,5", "22.022", "1 000"], [1234.5, 22022, 1000]),
        (["1\N{NO-BREAK SPACE}234,5", "\N{MINUS SIGN}2"], [1234.5, -2]),
        (["1'234.5", "(2.5)", "3.5-", "\N{FULLWIDTH DIGIT SEVEN}"], [1234.5, -2.5, -3.5, 7]),
        (["$1,200.50", "-$3", "$-4", "($5)", "6"], [1200.5, -3, -4, -5, 6]),
        (["12,5 %", "-5%", "1e-1%"], [0.125, -0.05, 0.001]),
        (["(1)", "(2)"], ["(1)", "(2)"]),
        (["18-24", "25-34"], ["18-24", "25-34"]),
        (["31/01/2024", "1/2/2024"], pd.to_datetime(["2024-01-31", "2024-02-01"])),
        (["1/31/24", "2/1/24"], pd.to_datetime(["2024-01-31", "2024-02-01"])),
        (["31.01.24", "01.02.24"], pd.to_datetime(["2024-01-31", "2024-02-01"])),
        (
            ["31-Jan-24", "February 1, 2024", "02mar2024"],
            pd.to_datetime(["2024-01-31", "2024-02-01", "2024-03-02"]),
        ),
        (["Dec 2019", "2020-01"], pd.to_datetime(["2019-12-01", "2020-01-01"])),
        (
            ["1/31/2024 12:05 AM", "1/31/2024 1:05:30 PM"],
            pd.to_datetime(["2024-01-31 00:05:00", "2024-01-31 13:05:30"]),
        ),
        (
            ["2024-01-31T09:00+01:00", "2024-01-31T08:30Z"],
            pd.to_datetime(["2024-01-31 08:00Z", "2024-01-31 08:30Z"]),
        ),
        (["9:05:00", "25:00:30"], pd.to_timedelta(["09:05:00", "25:00:30"])),
    ],
)
def test_values_as_people_write_them(cells, values, tmp_path):
    table = read(tmp_path, "a;b\n" + "".join(f"{cell};1\n" for cell in [*cells, ""]))
    assert table["a"][:-1].tolist() == list(values) and pd.isna(table["a"].iloc[-1])


def test_commas_in_names_and_numbers_do_not_hide_semicolons(tmp_path):
    table = read(tmp_path, "Our results\nSize, cm;Mass, kg\n1,5;2,5\n3,5;4,5\n")
    assert table.to_dict("list") == {"Size, cm": [1.5, 3.5], "Mass, kg": [2.5, 4.5]}


def test_a_cell_may_hold_lines_that_look_like_rows(tmp_path):
    table = read(tmp_path, 'a,note\n1,"one\ntwo, three"\n2,x\n3,y\n')
    assert table["note"].tolist() == ["one\ntwo, three", "x", "y"]


def test_a_late_block_settles_or_faults_the_earlier_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 256)
    text = "a;b\n" + "7;1\n" * 100 + "1.234;2\n \n" * 100 + "8;3\n" * 100
    expected = [7] * 100 + [1234] * 100 + [8] * 100 + [0.5]
    assert read(tmp_path, text + "0,5;4\n")["a"].tolist() == expected
    with pytest.raises(ValueError, match="row 402, column 'b': 'x' is not a number"):
        read(tmp_path, text + "0,5;x\n")
    with pytest.raises(ValueError, match="row 402 opens a quote"):
        read(tmp_path, text + '0,5;"4\n' + "1;2\n" * 500)


PACKED = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
}


@pytest.mark.parametrize("suffix", PACKED)
def test_compressed_files_are_read_within_the_limit(suffix, tmp_path, monkeypatch):
    path, packed = tmp_path / f"d.csv.{suffix}", PACKED[suffix](b"a,b\n" + b"1,2\n" * 1000)
    path.write_bytes(packed[:-9])
    with pytest.raises(ValueError, match=path.name):
        cl.read_table(path)
    path.write_bytes(packed)
    assert cl.read_table(path).sum().tolist() == [1000, 2000]
    monkeypatch.setattr(unpacking, "MAX_FILE_BYTES", 2000)
    with pytest.raises(ValueError, match="limit of 2,000 bytes"):
        cl.read_table(path)


def test_a_zip_archive_must_hold_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        archive.writestr("d/d.parquet", pd.DataFrame({"a": [3]}).to_parquet())
    assert cl.read_table(tmp_path / "d.zip")["a"].tolist() == [3]
    with zipfile.ZipFile(tmp_path / "d.zip", "a") as archive:
        archive.writestr("other.csv", "a\n1\n")
    with pytest.raises(ValueError, match="holds 2 files"):
        cl.read_table(tmp_path / "d.zip")


def test_raw_cells_are_as_written(tmp_path):
    table = read(tmp_path, "a;b;c\n007;2,10;NA\n", exclude=["c"], raw=True)
    assert table.to_dict("list") == {"a": ["007"], "b": ["2,10"]}
