"""The survey's figures and tables. Each function takes the folder of its results."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from copula_lib.paper.measure_facts import Z
from copula_lib.plots import posterior
from copula_lib.plots.text import wrap
from copula_lib.plots.theme import BLUE, GREY, RED, legend, wrapped_panels
from copula_lib.result import p_value_text
from copula_lib.tables.writing import read_result


def _read(folder: Path, name: str) -> pd.DataFrame:
    return read_result(folder / f"{name}.csv")


def table(folder: Path, name: str) -> pd.DataFrame:
    return _read(folder, name).drop(columns=["ess", "ess_tail"], errors="ignore")


def margins(folder: Path) -> Figure:
    groups = _read(folder, "margins").groupby("column", sort=False)
    figure, panels, _ = wrapped_panels(len(groups), 1.5, 0.18)
    for axes, (name, rows) in zip(panels, groups, strict=True):
        thickness = min(6, 30 / len(rows) ** 0.9)  # in points: thinner, the more values
        axes.vlines(rows["value"], 0, rows["count"], color=BLUE, linewidth=thickness)
        axes.set(xlabel=name, ylim=(0, None))
        axes.locator_params("x", integer=True)
    figure.supylabel("Respondents")
    return figure


def classical_regressions(folder: Path) -> Figure:
    """Each coefficient in its own standard errors; the pair that both models hold stands out."""
    fits = _read(folder, "classical_regressions")
    groups = fits.groupby(["response", "model"], sort=False)
    figure, panels, share = wrapped_panels(len(groups), 3, 0.36)
    looks = [{"color": RED, "marker": "s"}, {"color": GREY, "marker": "o"}]
    reach = (fits["estimate"] / fits["se"]).agg(["min", "max"]) + np.array([-1.5, 1.5]) * Z
    for axes, ((response, model), rows) in zip(panels, groups, strict=True):
        axes.axvline(0, color="black", linewidth=0.6)
        names = []
        for y, row in enumerate(rows.itertuples()):
            look = looks[row.predictor not in set(fits["response"])]
            axes.errorbar(row.estimate / row.se, y, xerr=Z, **look)
            names.append(f"{row.predictor}\n{p_value_text(row.p_value)}")
        axes.set_yticks(range(len(rows)), names)
        axes.set_title(wrap(f"{response}, {model} regression", share))
        axes.set(xlabel="Coefficient / standard error", xlim=tuple(reach))
        axes.invert_yaxis()
    legend(figure, ["Income and children", "Other predictors"], looks)
    return figure


def intervals(folder: Path, name: str) -> Figure:
    return posterior.intervals(_read(folder, name))


def heat_map(folder: Path) -> Figure:
    return posterior.heat_map(_read(folder, "correlation"))


def graph(folder: Path) -> Figure:
    return posterior.graph(_read(folder, "partial_correlation"))


def check(folder: Path, name: str) -> Figure:
    """The columns before `n` say which group a row is for."""
    rows = _read(folder, name)
    return posterior.predictive_check(
        rows.set_index(list(rows.columns[: rows.columns.get_loc("n")]))
    )
