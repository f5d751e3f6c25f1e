"""Any grid that validates gives figures whose labels fit and whose methods can be told apart."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from copula_lib.plots import comparison
from copula_lib.plots.theme import method_looks, styled

EIGHT = ["genest", "hoff", *(f"mine{k}" for k in range(6))]
GRIDS = {
    "one cell": (["normal"], [0.5], [100], ["hoff"], 6.5),
    "twelve sizes, negative, eight methods": (
        ["t", "frank"],
        [-0.9, 0, 0.9],
        range(10, 1300, 110),
        EIGHT,
        6.5,
    ),
    "many strengths in one column's width": (
        ["clayton"],
        np.linspace(0, 0.9, 7),
        [5, 1000],
        EIGHT[:3],
        3.4,
    ),
}


def summary(families, strengths, sizes, methods):
    names = ["family", "strength", "n", "method", "measure"]
    table = pd.DataFrame(
        product(families, strengths, sizes, methods, ["bias", "rmse", "coverage"]), columns=names
    )
    labels = [f"_{name} costs $5 & $\\6" for name in methods]
    label = pd.Categorical.from_codes(table["method"].map(methods.index), labels, ordered=True)
    values = np.random.default_rng(1).random(len(table))
    return table.assign(
        scale="tau", margin="gamma", partner="bernoulli", label=label, value=values, mcse=0.01
    )


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.filterwarnings("error")
def test_labels_fit(grid):
    *axes, width = GRIDS[grid]
    table = summary(*axes)
    with styled(width=width):
        for figure in (comparison.overview(table), next(comparison.against_n(table))[1]):
            FigureCanvasAgg(figure).draw()
            (legend,) = figure.legends
            assert [text.get_text().replace("\n", " ") for text in legend.texts] == table[
                "label"
            ].cat.categories.tolist()
            assert figure.bbox.padded(1).count_contains(legend.get_window_extent().corners()) == 4
            shown = [axes for axes in figure.axes if axes.get_visible()]
            for texts in (
                [axes.title for axes in shown],
                *(axes.get_xticklabels() for axes in shown),
            ):
                boxes = [text.get_window_extent() for text in texts if text.get_text()]
                assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_method_keeps_its_look_and_shares_it_with_none():
    looks = method_looks(EIGHT)
    assert looks["hoff"] == method_looks(["hoff"])["hoff"]
    assert len({look["color"] for look in looks.values()}) == 8
