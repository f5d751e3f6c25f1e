"""The values that a figure draws are read back from it."""

import io
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest

import copula_lib as cl
from copula_lib import plots


@pytest.fixture(scope="module")
def posterior():
    return cl.rank_likelihood(cl.dataset("gss1994"), seed=1)


def texts(labels):
    return [label.get_text() for label in labels]


def test_a_heat_map_goes_by_labels(posterior):
    shuffled = posterior.summary().sort_values("mean")
    tables = shuffled, shuffled.reset_index(drop=True), posterior.matrix.sort_index()
    for table in (posterior, *tables):
        axes = plots.heat_map(table).axes[0]
        expected = posterior.matrix.loc[
            texts(axes.get_yticklabels()), texts(axes.get_xticklabels())
        ]
        assert axes.images[0].get_array().data == pytest.approx(expected.to_numpy())


def test_intervals_go_by_labels(posterior):
    table = posterior.summary().sort_values("mean").set_axis([0] * 21)
    (axes,) = plots.intervals(table).axes
    assert texts(axes.get_yticklabels()) == (table["row"] + " and " + table["col"]).tolist()
    bars, points = axes.collections
    assert np.array(bars.get_segments())[:, :, 0] == pytest.approx(table[["lower", "upper"]])
    assert points.get_offsets()[:, 0].tolist() == table["mean"].tolist()


@pytest.mark.parametrize("level", [None, 0.5])
def test_the_graph_draws_the_posteriors_edges(posterior, level):
    (axes,) = plots.graph(posterior, level).axes
    name_at = {tuple(text.get_position()): text.get_text() for text in axes.texts}
    drawn = {frozenset(name_at[tuple(end)] for end in line.get_xydata()) for line in axes.lines}
    assert drawn == set(map(frozenset, posterior.graph(level).edges))


def test_a_curve_draws_its_mean():
    data = cl.dataset("blood_pressure")
    curve = cl.conditional_dependence(data["bmi"], data["systolic"], data["age"], seed=1)
    at, drawn = plots.curve(curve).axes[0].lines[-1].get_data()
    assert np.array(drawn) == pytest.approx(curve.predict(at)["mean"].to_numpy())


def test_a_figure_keeps_its_style_wherever_it_is_saved(posterior):
    with mpl.rc_context({"axes.formatter.use_mathtext": True, "pdf.fonttype": 3}):
        figure, file = plots.intervals(posterior), io.BytesIO()
        figure.savefig(file, format="pdf")
        assert "0.2" in texts(figure.axes[0].get_xticklabels())
    assert b"/Type3" not in file.getvalue() and b"/FontFile2" in file.getvalue()


@pytest.mark.parametrize("kind", [str, Path])
def test_a_figure_is_saved_to_a_lone_path(posterior, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plots.save(plots.heat_map(posterior), kind("matrix.pdf"))
    assert [file.name for file in tmp_path.iterdir()] == ["matrix.pdf"]
