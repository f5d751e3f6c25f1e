"""Every kind fits its width, and draws the numbers of the tables."""

import shutil

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from matplotlib.text import Text
from scipy.stats import binomtest

from copula_lib.engine.results import load_results
from copula_lib.paper.digits import with_error
from copula_lib.plots.theme import method_looks, save
from tests.paper.helpers import LABELS, NOISES, REPLICATES, SIZES, drawn, listed, text_faults
from tests.references import ROOT

KINDS = ["lines", "differences", "overview", "distributions", "zip", "nested_loop", "heat_map"]
ONE = {"where": {"noise": NOISES[1]}}
LONG = {
    "key_labels": {"n": {"math": r"Number of independent observations, $n_{\mathrm{obs}}$"}},
    "labels": {"measure": {"bias": "Mean error of the estimated latent correlation"}},
}


def table(folder, name, **where):
    rows = load_results(folder).table(name)
    return rows[
        (rows[list(where)] == pd.Series({**where})).all(axis=1) & (rows["noise"] == NOISES[1])
    ]


def segments(axes, gid):
    (collection,) = (each for each in axes.collections if each.get_gid() == gid)
    return np.array(collection.get_segments())


def line(axes, method):
    (found,) = (each for each in axes.lines if each.get_label() == method)
    return found


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("methods", [2, 8])
@pytest.mark.parametrize("width", [3.3, 6.5])
@pytest.mark.parametrize("kind", KINDS)
def test_no_text_overlaps_or_is_clipped(folder, kind, width, methods):
    (figure,) = drawn(folder, {"kind": kind, "methods": list(LABELS)[:methods]}, width, **LONG)
    assert figure.get_figwidth() == width
    save(figure, [])  # lays it out, as for a file
    assert all(text.get_parse_math() for text in figure.findobj(Text) if "$" in text.get_text())
    assert text_faults(figure) == []


@pytest.mark.parametrize(
    "spec",
    [
        {"measures": ["bias", "coverage"], "x": "noise", "columns": "n"},
        {"measures": ["bias", "rmse"], "columns": "measure", "rows": "noise", "height": 8},
        {"kind": "overview", "y": "n", "columns": "noise"},
    ],
)
def test_other_arrangements_fit_one_column(folder, spec):
    (figure,) = drawn(folder, spec | {"methods": ["m0", "m1"]}, 3.3, **LONG)
    assert text_faults(figure) == []


def test_a_wide_heat_map_continues_in_another_file():
    spec = {"kind": "heat_map", "methods": "hoff", "where": {"margin": "cauchy"}}
    pages = drawn(ROOT / "results/published/comparison", spec, 3.3)
    sizes = [[tick.get_text() for tick in page.axes[0].get_xticklabels()] for page in pages]
    assert sizes == [["5", "10", "20"], ["50", "100", "1000"]]
    assert text_faults(pages[1]) == []


def test_the_check_finds_faults(folder):
    (figure,) = drawn(folder, ONE)
    figure.suptitle("long " * 60)
    figure.text(0.5, 0.98, "in the way")
    assert {fault.partition(":")[0] for fault in text_faults(figure)} >= {"clipped", "overlap"}


@pytest.mark.parametrize(
    ("kind", "name", "along"),
    [
        ("lines", "summary", 1),
        ("nested_loop", "summary", 1),
        ("overview", "summary", 0),
        ("differences", "differences", 1),
    ],
)
def test_points_and_bars_are_those_of_the_table(folder, kind, name, along):
    (figure,) = drawn(folder, {"kind": kind, "measures": "mse", "methods": ["m5", "m2"]} | ONE)
    rows = pd.concat(table(folder, name, measure="mse", method=each) for each in ("m5", "m2"))
    (axes,) = figure.axes
    points = np.vstack([line(axes, each).get_xydata() for each in ("m5", "m2")])
    bars = segments(axes, "errors")
    assert points[:, along] == pytest.approx(rows["value"])
    assert bars[:, 0, 1 - along] == pytest.approx(points[:, 1 - along])
    assert bars[:, 0, along] == pytest.approx(rows["value"] - 1.96 * rows["mcse"])
    assert bars[:, 1, along] == pytest.approx(rows["value"] + 1.96 * rows["mcse"])
    if kind == "lines":
        assert points[:, 0] == pytest.approx(rows["n"], rel=0.06)


@pytest.mark.parametrize("method", ["m0", "m7"])
def test_a_coverage_bar_is_wilsons_interval_even_at_100_percent(folder, method):
    (figure,) = drawn(folder, {"measures": "coverage", "methods": method} | ONE)
    shares = table(folder, "summary", measure="coverage", method=method)["value"]
    assert (shares == 1).all() == (method == "m7")
    tests = (binomtest(round(share * REPLICATES), REPLICATES) for share in shares)
    expected = np.array([test.proportion_ci(method="wilson") for test in tests])
    assert segments(figure.axes[0], "errors")[:, :, 1] == pytest.approx(expected, abs=1e-4)


def test_distributions_draw_the_quantiles(folder):
    (figure,) = drawn(folder, {"kind": "distributions", "methods": "m3"} | ONE)
    rows, (axes,) = table(folder, "distributions", method="m3"), figure.axes
    assert line(axes, "m3").get_ydata() == pytest.approx(rows["median"])
    assert segments(axes, "95%")[:, :, 1] == pytest.approx(rows[["q025", "q975"]])
    assert segments(axes, "50%")[:, :, 1] == pytest.approx(rows[["q25", "q75"]])
    exact = 1.96 * np.sqrt(np.pi / 2 / REPLICATES / np.array(SIZES))  # for normal estimates
    assert np.ptp(segments(axes, "errors")[:, :, 1], axis=1) / 2 == pytest.approx(exact, rel=0.4)


def test_a_zip_plot_draws_stored_cells_and_others(folder):
    (figure,) = drawn(folder, {"kind": "zip", "methods": "m3"} | ONE)
    stored = table(folder, "zip", method="m3")
    assert segments(figure.axes[0], "values")[:, :, 0] == pytest.approx(stored[["lower", "upper"]])
    where = {"noise": NOISES[1], "n": 20}
    (figure,) = drawn(folder, {"kind": "zip", "methods": "m3", "where": where})
    lower = load_results(folder).estimates(method="m3", **where)["lower"]
    assert sorted(segments(figure.axes[0], "values")[:, 0, 0]) == pytest.approx(sorted(lower))


def test_differences_from_another_method(folder):
    spec = {"kind": "differences", "measures": "bias", "methods": "m0", "reference": "m4"}
    (figure,) = drawn(folder, spec | ONE)
    opposite = table(folder, "differences", measure="bias", method="m4")["value"]
    assert line(figure.axes[0], "m0").get_ydata() == pytest.approx(-opposite)


def test_a_heat_map_colours_and_prints_the_table(folder):
    (figure,) = drawn(folder, {"kind": "heat_map", "measures": "bias", "methods": "m3"})
    rows, axes = table(folder, "summary", measure="bias", method="m3"), figure.axes[0]
    assert axes.collections[0].get_array()[1].tolist() == pytest.approx(rows["value"].tolist())
    printed = [tuple(text.get_text().split()) for text in axes.texts if text.get_position()[1] == 1]
    assert printed == list(map(with_error, rows["value"], rows["mcse"]))


def test_options_take_effect(folder):
    spec = {"measures": ["bias", "rmse"], "title": "Mine", "xlabel": "Rows", "height": 5}
    spec |= {"ylim": {"rmse": [0, 2]}, "xscale": "linear", "methods": "m1"}
    (figure,) = drawn(folder, spec | ONE)
    bias, rmse = figure.axes
    assert (figure.get_suptitle(), rmse.get_xlabel(), rmse.get_xscale()) == (
        "Mine",
        "Rows",
        "linear",
    )
    assert rmse.get_ylim() == (0, 2) != bias.get_ylim() and figure.get_figheight() == 5
    assert not plt.get_fignums() and figure._repr_png_().startswith(b"\x89PNG")


def test_only_labels_that_ask_for_it_are_mathematics(folder, tmp_path):
    shown = {"figures": [{"methods": ["m0", "m1"]}], "labels": {"method": {"m1": {"math": r"\xi"}}}}
    listed(folder, shown)["figures/bias"].write(tmp_path)
    svg = (tmp_path / "figures/bias.svg").read_text()
    assert svg.count("DejaVuSans-Oblique") == 2  # one italic glyph: its outline, and its one use
    assert "noise = ordinal (probabilities = 0.1," in svg


@pytest.mark.parametrize("kind", ["lines", "heat_map"])
def test_grey_leaves_no_colour(folder, tmp_path, kind):
    for grey in (False, True):
        shown = {"figures": [{"kind": kind, "name": "f", "methods": "m1"} | ONE]}
        listed(folder, shown, formats=["png"], grey=grey)["figures/f"].write(tmp_path)
        assert (np.ptp(imread(tmp_path / "figures/f.png")[..., :3], axis=2).max() < 0.01) == grey


def test_methods_differ_in_more_than_colour():
    looks = method_looks(["genest", "hoff", "betel", "averaged", *"abcd"])
    assert looks["hoff"] == method_looks(["hoff"])["hoff"]
    for part in ("color", "marker", "linestyle"):
        assert len({look[part] for look in looks.values()}) == 8


@pytest.mark.filterwarnings("error::UserWarning")
def test_defaults_bear_gaps_and_wild_values(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "toy")
    for path in (tmp_path / "toy").glob("*.csv"):
        rows = pd.read_csv(path).query("method in ['m0', 'm1'] and (method == 'm0' or n > 20)")
        rows.loc[rows["noise"] == NOISES[0], "noise"] = None
        if "value" in rows:
            wild = (
                (rows["measure"] != "coverage")
                & (rows["measure"] != "failure_rate")
                & (rows["method"] == "m1")
            )
            rows.loc[wild & (rows["n"] == 100), ["value", "mcse"]] = np.inf
            rows.loc[wild & (rows["n"] == 1000), ["value", "mcse"]] = 1e80
        rows.to_csv(path, index=False)
    for exhibit in listed(tmp_path / "toy", {}).values():
        exhibit.write(tmp_path)
    assert len(list(tmp_path.glob("figures/*.svg"))) == 8
    assert "too large to draw: 2" in (tmp_path / "figures/bias.txt").read_text()
    assert "∞" in (tmp_path / "tables/bias.md").read_text()
