import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
import pytest

import copula_lib as cl
from copula_lib.cli.app import main
from copula_lib.tables.shipped import DATASETS
from tests.references import FIXTURES

SURVEY, PRESSURE = DATASETS.values()
FILES = FIXTURES / "faults"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("warnings.formatwarning", None)  # main replaces it; this restores it

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["copula-lib", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return command


def test_help_imports_nothing_heavy():
    program = (
        "import sys, copula_lib.cli.app; print({'numpy', 'pyarrow', 'chardet'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_fit_prints_what_the_library_gives(run):
    status, out, notes = run("fit", SURVEY, "--seed", 1, "--format", "csv")
    assert (
        status == 0 and "1,002 rows" in notes and "PINC: values from 1 to 5; 483 missing" in notes
    )
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(out)), cl.rank_likelihood(cl.dataset("gss1994"), seed=1).summary()
    )
    options = "--method mixed --margins normal --columns DEG,AGE --missing -9,89 --format json"
    _, out, notes = run("fit", SURVEY, *options.split())
    data = cl.dataset("gss1994").query("AGE != 89")
    assert json.loads(out)[0]["AGE"] == pytest.approx(
        cl.polyserial(data["AGE"], data["DEG"], "two-step").value
    )
    assert "Took as ordinal: DEG" in notes


def test_fit_offers_the_factor_model_and_the_sparse_graph(run, tmp_path):
    survey, arguments = cl.read_table(SURVEY), ("fit", SURVEY, "--seed", 1, "--format", "csv")
    status, out, _ = run(*arguments, "--factors", 2, "--out", "factors")
    loadings = cl.rank_likelihood(survey, factors=2, seed=1).loadings()
    assert status == 0 and pd.read_csv(io.StringIO(out))["mean"].tolist() == pytest.approx(
        loadings["mean"].tolist()
    )
    assert pd.read_csv("factors/scores.csv").shape == (1002, 5)
    assert (tmp_path / "factors/loadings.png").exists()
    out = run(*arguments, "--sparse", "--show", "graph", "--false-discovery-rate", 0.001)[1]
    graph = cl.rank_likelihood(survey, sparse=True, seed=1).graph(false_discovery_rate=0.001)
    edges = pd.read_csv(io.StringIO(out))
    assert list(zip(edges["row"], edges["col"], strict=True)) == list(graph.edges)
    assert edges["probability"].min() > 0.98


def test_out_keeps_odd_names_as_text_and_overwrites_nothing_unasked(run, tmp_path):
    names = ["=cost in $ per $", r"_größe \frac 5%", "<b>a & b"]
    cl.dataset("gss1994").iloc[:200, :3].set_axis(names, axis=1).to_csv("odd.csv", index=False)
    assert run("fit", "odd.csv", "--out", "out")[0] == 0
    assert cl.load_posterior("out/posterior.zip").names == names
    assert "'=cost" in (tmp_path / "out/correlation.csv").read_text(encoding="utf-8")
    assert (tmp_path / "out/graph.pdf").read_bytes().startswith(b"%PDF")
    before = (tmp_path / "out/heat_map.png").read_bytes()
    status, _, notes = run("fit", "odd.csv", "--method", "mixed", "--out", "out")
    assert status == 1 and "--force" in notes and not (tmp_path / "out/pairs.csv").exists()
    assert (tmp_path / "out/heat_map.png").read_bytes() == before
    assert run("fit", "odd.csv", "--method", "mixed", "--out", "out", "--force")[0] == 0


def test_conditional_finds_the_fall_with_age(run):
    arguments = (
        "--x bmi --y systolic --given age --measure spearman --at 10,55,76 --format csv --out out"
    )
    _, out, notes = run("conditional", PRESSURE, *arguments.split())
    assert pd.read_csv(io.StringIO(out))["mean"].tolist() == pytest.approx(
        [0.28, 0.15, -0.13], abs=0.06
    )
    assert "Used 6,230 rows for Spearman's rho" in notes and "--seed" in notes


def test_impute_fills_the_model_columns_and_copies_the_rest(run, tmp_path):
    rows = [
        f"{k:03},{k % 7 if k % 5 else 'NA'},{['low', 'mid', 'high', ''][k % 4]}" for k in range(60)
    ]
    (tmp_path / "d.csv").write_text("\n".join(["id,count,grade", *rows]))
    _, out, _ = run("impute", "d.csv", "-m", 2, "--exclude", "id", "--order", "grade=low,mid,high")
    table = pd.read_csv(io.StringIO(out), dtype=str)
    assert table.shape == (120, 4) and table.notna().all(axis=None)
    assert table.iloc[61].tolist() == ["2", "001", "1", "mid"]


def test_simulate_prints_the_librarys_sample(run):
    command = "simulate --family clayton --tau 0.5 -n 20 --margins gamma,bernoulli --seed 1"
    _, out, _ = run(*command.split())
    expected = cl.sample("clayton", 20, tau=0.5, margins=("gamma", "bernoulli"), seed=1)
    assert pd.read_csv(io.StringIO(out)).to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit absent.csv", "does not exist"),
        ("fit d.csv --format xml", "'table', 'csv', 'json'"),
        ("fit d.csv", "--order 'b=lowest,...,highest'"),
        ("fit d.csv --columns a,z", "no column 'z'; the columns are a, b"),
        ("fit d.csv --encoding klingon", "unknown encoding"),
        ("fit d.csv --sheet Data", "--sheet does not apply to a text file"),
        ("fit d.csv --skip-rows two", "--skip-rows takes row numbers"),
        ("fit d.csv --method mixed --show partial_correlation", "needs --method rank"),
        ("fit d.csv --method mixed --chains 4", "--chains needs --method rank"),
        ("fit d.csv --show scores", "needs --factors"),
        ("fit d.csv --method mixed --sparse", "needs --method rank"),
        ("fit d.csv --false-discovery-rate 0.1", "needs --show graph"),
        ("fit d.csv --method mixed --level 0.9", "add --show pairs"),
        ("fit d.csv --ordinal a", "--ordinal needs --method mixed"),
        ("simulate --rho 1.5 --seed 1", "(-1, 1)"),
        ("replay . --method m --cell 0 --replicate 0", "holds no study"),
    ],
)
def test_errors_are_one_line(run, tmp_path, arguments, message):
    (tmp_path / "d.csv").write_text("a,b\n1,x\n2,y\n3,z\n")
    status, out, notes = run(*arguments.split())
    assert status != 0 and not out
    assert notes.count("\n") == 1 and message in notes


def as_text(source, **options):
    return pd.read_csv(source, dtype=str, keep_default_na=False, **options)


def test_version(run):
    assert run("--version") == (0, f"copula-lib {cl.__version__}\n", "")


def test_standard_input_is_read_like_a_file(run, monkeypatch):
    arguments = "--method", "mixed", "--skip-rows", "2,3", "--out", "out", "--force"
    _, expected, _ = run("fit", FILES / "two_headers.csv", *arguments[:4])
    content = (FILES / "two_headers.csv").read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    Path("out").mkdir()
    Path("out/matrix.csv").touch()
    status, out, notes = run("fit", "-", *arguments)
    assert (status, out) == (0, expected) and "400 rows from standard input" in notes


def test_impute_copies_cells_as_they_stand_from_one_parse(run, monkeypatch):
    parses, parse = [], pyarrow.csv.open_csv
    monkeypatch.setattr(pyarrow.csv, "open_csv", lambda *given: parses.append(1) or parse(*given))
    _, out, _ = run("impute", FILES / "multi.csv", "-m", 1, "--exclude", "picked,id")
    before, after = as_text(FILES / "multi.csv", sep=";"), as_text(io.StringIO(out)).iloc[:, 1:]
    assert after.mask(before == "", "").equals(before) and len(parses) == 1
    assert set(after["q1"]) == set("12345")


def test_impute_turns_decimal_commas_into_points(run, people):
    before = people[["x", "y", "w"]].assign(w=people["w"] / 4, code="2,10")
    before = before.assign(x=before["x"].mask(before.index % 9 == 0))
    before.to_csv("d.csv", sep=";", decimal=",", index=False)
    after = printed(run, "impute", "d.csv", "-m", 1, "--covariates", "w", "--exclude", "code")
    assert after["x"].notna().all()
    pd.testing.assert_frame_equal(after[list(before)].mask(before.isna()), before)


def test_impute_copies_long_ids_and_labels(run):
    _, out, _ = run("impute", FILES / "ids.parquet", "-m", 1, "--exclude", "id")
    ids = pyarrow.parquet.read_table(FILES / "ids.parquet")["id"].to_pylist()
    after = as_text(io.StringIO(out))
    assert after["id"].tolist() == ["" if each is None else str(each) for each in ids]
    assert set(after["b"]) == {"True", "False"}
    _, out, _ = run("impute", FILES / "dates.sav", "-m", 1, "--columns", "q1,q2,q3")
    assert out.splitlines()[2] == "1,5,3,4,,100000001,Male"
    assert out.splitlines()[3] == "1,4,4,4,2020-01-26,100000002,Male"


def test_dates_and_percentages_pass_through_every_command(run):
    rng = np.random.default_rng(0)
    days = pd.Series(pd.date_range("2020-01-01", periods=300))
    x, noise = rng.standard_normal((2, 300))
    y = np.linspace(-2, 2, 300) * x + noise
    written = days.dt.strftime("%d/%m/%Y").mask(days.index == 7, "")
    shares = [f"{k / 4:.2f}%" for k in range(300)]
    pd.DataFrame({"day": written, "x": x, "y": y, "share": shares}).to_csv("d.csv", index=False)
    _, out, _ = run(
        "fit", "d.csv", "--columns", "day,share", "--method", "mixed", "--format", "json"
    )
    assert json.loads(out)[0]["share"] > 0.99

    curve = "conditional d.csv --x x --y y --seed 1 --format csv --given"
    _, out, _ = run(*curve.split(), "day", "--at", "01/02/2020,2020-10-01", "--date-order", "dmy")
    bands = pd.read_csv(io.StringIO(out))
    assert bands["day"].tolist() == ["2020-02-01", "2020-10-01"]
    assert bands["mean"][0] < -0.3 and bands["mean"][1] > 0.3
    assert "--date-order" in run(*curve.split(), "day", "--at", "01/02/2020")[2]
    assert run(*curve.split(), "share", "--at", "10%")[1].splitlines()[1].startswith("0.1,")

    _, out, _ = run("impute", "d.csv", "-m", 1, "--columns", "day,x", "--seed", 1)
    after = as_text(io.StringIO(out))
    assert after["day"].drop(7).tolist() == written.drop(7).tolist()
    assert after["day"][7] in set(written.drop(7)) and after["share"].tolist() == shares


def test_margins_take_numbers_with_exponents(run):
    short, full = (
        run(
            "simulate", "--tau", 0.5, "--seed", 1, "--margins", f"gamma,{{name: poisson, mu: {mu}}}"
        )
        for mu in ("1e3", "1000")
    )
    assert short == full and short[0] == 0


def test_copula_for_one_pair_and_for_all(run):
    survey = cl.dataset("gss1994")
    fit = cl.fit_copula(survey["INC"], survey["DEG"], ["frank", "joe"])
    shared = "copula", SURVEY, "--families", "frank,joe", "--format", "csv"
    status, out, _ = run(*shared, "--x", "INC", "--y", "DEG", "--test", "--seed", 1, "--out", "a")
    one = pd.read_csv(io.StringIO(out))
    assert status == 0 and one["estimate"].tolist() == pytest.approx(fit.tidy()["estimate"])
    assert one["fit_pvalue"][0] == fit.fit_test(seed=1).pvalue
    assert Path("a/fitted_copula.png").exists() and len(pd.read_csv("a/families.csv")) == 5
    every = pd.read_csv(io.StringIO(run(*shared, "--columns", "INC,DEG,AGE")[1]))
    assert len(every) == 12 and every["estimate"][0] == one["estimate"][0]
    assert "both --x and --y" in run(*shared, "--x", "INC")[2]
    assert "family must be one of" in run("copula", SURVEY, "--families", "joy")[2]


def test_simulate_rotates_and_conditional_tests_constancy(run):
    out = run(
        "simulate", "--family", "bb1", "--delta", 1.5, "--rotation", 90, "--tau", -0.5, "--seed", 1
    )[1]
    expected = cl.sample("bb1", 100, tau=-0.5, delta=1.5, rotation=90, seed=1)
    assert pd.read_csv(io.StringIO(out)).to_numpy() == pytest.approx(expected)
    notes = run("conditional", PRESSURE, "--x", "bmi", "--y", "systolic", "--given", "age")[2]
    assert "Test of constant dependence: p < 0.001." in notes


@pytest.fixture
def people(tmp_path):
    rng, school = np.random.default_rng(1), np.arange(600) // 20
    x, y, z = cl.sample("normal", 600, rho=0.5, margins=["normal"] * 3, seed=1).T + school % 3
    table = pd.DataFrame(
        {"x": x, "y": (y > 1) * 1, "z": z, "Region": np.take([7, 10, 2], school % 3)}
    )
    table = table.assign(school=[f"{each:03d}" if each % 2 else f"s{each}" for each in school])
    table.assign(w=rng.integers(1, 5, 600)).to_csv(tmp_path / "people.csv", index=False)
    return pd.read_csv(tmp_path / "people.csv")


def printed(run, *arguments):
    status, out, notes = run(*arguments, "--format", "csv")
    assert status == 0, notes
    return pd.read_csv(io.StringIO(out))


def test_fit_adjusts_for_coded_regions_and_schools(run, people):
    fit = "fit people.csv --columns x,y,z --unordered region --clusters school"
    effects = printed(
        run, *fit.split(), "--seed", 1, "--show", "effects", "--given", "z", "--out", "out"
    )
    table = people.drop(columns="w").astype({"Region": "category"})
    expected = cl.rank_likelihood(table, covariates="Region", clusters="school", seed=1)
    assert effects["level"].tolist() == [7, 10] * 3
    assert effects["mean"].tolist() == pytest.approx(expected.effects()["mean"].tolist())
    assert len(pd.read_csv("out/partial_correlation.csv")) == 1
    assert len(pd.read_csv("out/intraclass_correlation.csv")) == 3
    notes = run(
        "fit", "people.csv", "--columns", "x,y", "--method", "mixed", "--out", "out", "--force"
    )[2]
    assert "Left from an earlier run" in notes and "effects.csv" in notes


def test_a_design_and_pooling_give_the_librarys_numbers(run, people):
    design = {"weights": "w", "strata": "Region", "clusters": "school"}
    flags = [each for role, name in design.items() for each in (f"--{role}", name)]
    halves = [people[k::2] for k in range(2)]
    for k, half in enumerate(halves):
        half.to_csv("half.csv", index=False)
        tidy = printed(run, "fit", "half.csv", "--method", "mixed", "--show", "tidy", *flags)
        tidy.to_csv(f"{k}.csv", index=False)
    expected = cl.pool(cl.mixed_correlation(half, **design) for half in halves).tidy()
    pd.testing.assert_frame_equal(printed(run, "pool", "0.csv", "1.csv")[list(expected)], expected)
    tidy = [cl.mixed_correlation(half, **design).tidy() for half in halves]
    pd.testing.assert_frame_equal(cl.pool(tidy).tidy(), expected)


def test_a_curve_takes_coded_regions(run, people):
    pair = ["conditional", "people.csv", "--x", "x", "--y", "z", "--seed", 1]
    curve = printed(run, *pair, "--given", "Region", "--unordered", "Region")
    assert curve["Region"].tolist() == [2, 7, 10] and curve["mean"].between(0.2, 0.47).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--weights w", "--weights needs --method mixed"),
        ("--method mixed --covariates Region", "--covariates needs --method rank"),
        ("--method mixed --weights x", "must not be negative"),
        ("--method mixed --strata school --clusters school", "only one cluster"),
        ("--show effects", "needs --covariates"),
        ("--sparse --factors 2", "choose one"),
        ("--covariates Region --exclude Region", "both used and excluded"),
    ],
)
def test_a_design_is_never_ignored(run, people, options, message):
    status, _, notes = run("fit", "people.csv", "--columns", "x,y,z", *options.split())
    assert status == 1 and message in notes.splitlines()[-1]
