"""The examples' figures. Each function takes the folder of their results."""

from pathlib import Path

from matplotlib.figure import Figure

from copula_lib.conditional.curve import MEASURES
from copula_lib.engine.manifest import read_manifest
from copula_lib.engine.values import Json
from copula_lib.paper.specs import Presentation
from copula_lib.paper.wording import Words
from copula_lib.plots.bands import band_legend, draw_bands
from copula_lib.plots.text import wrap
from copula_lib.plots.theme import BLUE, headline, wrapped_panels
from copula_lib.studies.registry import BUILT_IN
from copula_lib.tables.writing import read_result


def opening(folder: Path) -> Figure:
    groups = read_result(folder / "opening.csv").groupby("margins", sort=False)
    figure, panels, share = wrapped_panels(len(groups), 1.5, 0.25)
    words = Words(Presentation(), {})
    for axes, (margins, rows) in zip(panels, groups, strict=True):
        axes.plot(rows["x"], rows["y"], ".", color=BLUE, alpha=0.4, markersize=2, markeredgewidth=0)
        names = (words.value("margin", each) for each in margins.split(" and "))
        axes.set_title(wrap(" and ".join(names), share))
        axes.set_xlabel("Pearson {pearson:.3f}\nKendall {kendall:.3f}".format(**rows.iloc[0]))
    headline(figure, "One copula sample, through different margins")
    return figure


def _curves(folder: Path, analysis: Json) -> Figure:
    curves = read_result(folder / "analyses" / f"{analysis['name']}.csv")
    groups = curves.groupby("method", sort=False)
    figure, panels, share = wrapped_panels(len(groups), 1, 0.3, share=True)
    for axes, (method, rows) in zip(panels, groups, strict=True):
        draw_bands(axes, rows["at"], rows, method)
        axes.set_title(wrap(BUILT_IN["conditional"][method].label, share))
        axes.set(xlabel=wrap(analysis["given"], share), ylabel=MEASURES[analysis["measure"]])
    headline(figure, f"{analysis['x']} and {analysis['y']} ({curves['n'].iloc[0]:,} rows)")
    band_legend(figure, 0.95)
    return figure


def analyses(folder: Path) -> dict[str, Figure]:
    """A figure for every analysis that ran, under its name."""
    listed = read_manifest(folder)["config"]["examples"]["analyses"]
    return {each["name"]: _curves(folder, each) for each in listed}
