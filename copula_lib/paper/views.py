"""Settles what one figure shows: its rows, and a place for every key that tells them apart."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from copula_lib.paper.selection import (
    by_file,
    filtered,
    numbered,
    numeric,
    picked,
    unsettled,
    varying,
)
from copula_lib.paper.source import Source
from copula_lib.paper.specs import PLACES, FigureSpec
from copula_lib.paper.wording import Words

_MOST_PANELS, _MOST_DOWN = 24, 30  # panels, and cells down a panel: about what a page holds
# In font sizes: a heat map's cell, and what it needs beside the third that its labels may take.
_HEAT_CELL, _HEAT_MARGIN = 4, 5.5


@dataclass(frozen=True)
class View:
    name: str
    spec: FigureSpec  # with every place filled in
    data: pd.DataFrame
    fixed: list[str]  # the keys that have one value here, and others elsewhere in the study
    words: Words


def best_x(table: pd.DataFrame, keys: list[str]) -> list[str]:
    """The sample size if it varies; else the key with the most values, numbers before text."""

    def merit(key: str) -> tuple[bool, ...]:
        count = table[key].nunique()
        return count > 1, key == "n", numeric(table[key]) is not None, count

    return sorted(keys, key=merit, reverse=True)[:1]


def _rows(source: Source, spec: FigureSpec) -> pd.DataFrame:
    table = source.distributions if spec.kind == "distributions" else source.summary
    if spec.kind != "zip":
        rows = picked(filtered(table, spec), spec)
        return source.differences(rows, str(spec.reference)) if spec.kind == "differences" else rows
    table = table[(table["measure"] == "coverage") & table["value"].notna()]
    rows = filtered(table[~table["estimand"].str.endswith("[all]")], spec)
    for key in (*source.keys, "estimand"):  # where the spec is silent, the stored cells will do
        stored = rows[key].isin(source.zipped[key].unique())
        if stored.any() and key not in (*spec.where, *spec.pick, *spec.placed):
            rows = rows[stored]
    return source.intervals(picked(rows, spec), spec.optional)


def _arranged(spec: FigureSpec, table: pd.DataFrame, keys: list[str]) -> FigureSpec:
    """The spec with a place for each key that tells rows apart, where it gave them none."""
    places = {place: [key for key in getattr(spec, place) if key in table] for place in PLACES}

    def left(candidates: list[str]) -> list[str]:
        return unsettled(table, candidates, [key for own in places.values() for key in own])

    free, kind = [key for key in keys if key not in spec.placed], spec.kind
    if "method" not in spec.placed and kind in ("zip", "heat_map"):
        places["rows" if kind == "zip" else "columns"].insert(0, "method")
    if "measure" not in spec.placed and len(spec.measures) > 1:
        places["each" if kind == "heat_map" else "rows"].insert(0, "measure")
    if not places["x"] and kind not in ("overview", "zip"):
        places["x"] = left(free) if kind == "nested_loop" else best_x(table, free)
    if not places["y"] and kind in ("overview", "heat_map"):
        places["y"] = left(free)
    spare = "rows" if kind == "nested_loop" else "each" if spec.columns else "columns"
    places[spare] += left([*keys, "estimand"])
    return spec.model_copy(update=places)


def _pages(spec: FigureSpec, rows: pd.DataFrame, ems: float) -> list[pd.DataFrame]:
    """The rows of one figure, split into as many as can each be read on a page."""
    down, across = numbered(rows, spec.rows), numbered(rows, spec.columns)
    most_across = max(1, _MOST_PANELS // (down.max() + 1))
    page = [across // most_across, down // _MOST_PANELS, numbered(rows, spec.y) // _MOST_DOWN]
    if spec.kind == "heat_map":  # whose cells must each hold a number
        x, fitting = numbered(rows, spec.x), max(1, int((2 / 3 * ems - _HEAT_MARGIN) / _HEAT_CELL))
        page.append(x * (x.max() // fitting + 1) // (x.max() + 1))
    return [part for _, part in rows.groupby(page)]


def views(source: Source, spec: FigureSpec, words: Words, ems: float) -> Iterator[View]:
    """`ems` is the figure's width in font sizes."""
    if spec.kind == "differences":
        spec = spec.model_copy(update={"reference": spec.reference or next(iter(words.methods))})
    table = _rows(source, spec)
    if spec.optional:  # such as coverage, where no method gives intervals
        table = table[table["measure"].isin(table.dropna(subset="value")["measure"])]
    if table["value"].isna().all():
        return
    spec = _arranged(spec, table, source.keys)
    elsewhere = [key for key in source.keys if key in spec.pick or varying(source.summary, [key])]
    elsewhere += unsettled(source.summary, ["estimand"], source.keys)
    for name, rows in by_file(table, str(spec.name), spec.each):
        constant = [key for key in elsewhere if key not in spec.placed and rows[key].nunique() == 1]
        fixed = [key for key in (*spec.each, *constant) if key != "measure"]
        for number, page in enumerate(_pages(spec, rows, ems), 1):
            suffix = f"_page{number}" * (number > 1)
            yield View(name + suffix, spec, page.reset_index(drop=True), fixed, words)
