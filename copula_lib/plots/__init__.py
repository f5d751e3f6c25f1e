"""Figures. Each function returns a matplotlib Figure, in one shared theme."""

from copula_lib.plots.bands import curve
from copula_lib.plots.posterior import graph, heat_map, intervals, predictive_check, traces
from copula_lib.plots.theme import save, styled

__all__ = [
    "curve",
    "graph",
    "heat_map",
    "intervals",
    "predictive_check",
    "save",
    "styled",
    "traces",
]
