"""Writes one exhibit's files. matplotlib and seaborn are slow to import, so only figures do."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from copula_lib.engine.section import Name
from copula_lib.paper.latex import latex_table
from copula_lib.paper.markdown import markdown_table
from copula_lib.paper.sheets import Sheet, sheet_of_frame
from copula_lib.paper.specs import FigureSpec, Spec, Style, TableSpec
from copula_lib.paper.views import View
from copula_lib.paper.wording import marked, rendered
from copula_lib.tables.atomic import write_text
from copula_lib.tables.writing import write_csv

_A4_TEXT_WIDTH = 6.25  # inches, between margins of one inch


def table_width(spec: TableSpec, style: Style) -> float:
    return spec.width or min(style.width, _A4_TEXT_WIDTH)


def write_sheet(
    sheet: Sheet, name: str, spec: TableSpec, study: str, style: Style, to: Path
) -> None:
    label = (spec.label or f"tab:{study}-{spec.name}") + name.removeprefix(str(spec.name))
    write_text(to / f"tables/{name}.tex", latex_table(sheet, label, table_width(spec, style)))
    write_text(to / f"tables/{name}.md", markdown_table(sheet))
    write_csv(sheet.numbers, to / f"tables/{name}.csv", "%.6g")


def _caption(spec: Spec) -> str:
    return marked(
        str(spec.name).replace("_", " ").capitalize() if spec.caption is None else spec.caption
    )


def write_own_table(
    make: Callable[[], Any], spec: TableSpec, study: str, style: Style, to: Path
) -> None:
    if not isinstance(table := make(), pd.DataFrame) or not len(table.columns):
        raise ValueError(f"{spec.function} must return a DataFrame with columns")
    write_sheet(sheet_of_frame(table, _caption(spec)), str(spec.name), spec, study, style, to)


def _styled(spec: FigureSpec, style: Style) -> Any:
    from copula_lib.plots.theme import styled

    return styled(spec.width or style.width, style.font, style.font_size)


def _save(figure: Any, name: str, caption: str, spec: FigureSpec, style: Style, to: Path) -> None:
    from copula_lib.plots.grey import to_grey
    from copula_lib.plots.theme import save

    if spec.grey:
        to_grey(figure)
    save(figure, [to / f"figures/{name}.{suffix}" for suffix in style.formats], style.dpi)
    write_text(to / f"figures/{name}.txt", rendered(caption) + "\n")


def write_view(view: View, style: Style, to: Path) -> None:
    from copula_lib.paper import kinds

    with _styled(view.spec, style):
        _save(kinds.draw_view(view), view.name, kinds.caption(view), view.spec, style, to)


def _compiled(plot: Any, height: float) -> Any:
    """A `seaborn.objects.Plot` as a figure, with its legend moved inside the figure's edge."""
    from copula_lib.plots.theme import blank, draw_plot

    figure: Any = blank(height)
    draw_plot(plot, figure)
    for legend in figure.legends:
        legend.set_loc("center right")
        legend.set_bbox_to_anchor((1, 0.5))
        share = legend.get_window_extent().width / figure.bbox.width
        figure.get_layout_engine().set(rect=(0, 0, 0.98 - share, 1))
    return figure


def _as_figure(drawn: Any, spec: FigureSpec) -> Any:
    """At the width of the style, whatever size the function or seaborn gave it."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    width, height = mpl.rcParams["figure.figsize"]
    drawn = _compiled(drawn, height) if type(drawn).__name__ == "Plot" else drawn
    if not isinstance(figure := getattr(drawn, "figure", None), Figure):
        raise ValueError(
            f"{spec.function} must return a matplotlib Figure or Axes, a seaborn plot, "
            f"or a dict of those by name; got {type(drawn).__name__}"
        )
    figure.set_size_inches(
        width, spec.height or figure.get_figheight() * width / figure.get_figwidth()
    )
    if not figure.get_layout_engine() and type(drawn).__module__.startswith("matplotlib"):
        figure.set_layout_engine("tight")
    return figure


def write_own_figures(make: Callable[[], Any], spec: FigureSpec, style: Style, to: Path) -> None:
    with _styled(spec, style):
        drawn = make()
        for name, each in (drawn if isinstance(drawn, Mapping) else {spec.name: drawn}).items():
            if not TypeAdapter(Name).validator.isinstance_python(name):
                raise ValueError(
                    f"{spec.function} gave a figure the name {name!r}, which is no plain file name"
                )
            _save(_as_figure(each, spec), str(name), _caption(spec), spec, style, to)
