"""Tables as CSV and LaTeX, with users' text kept as text."""

import os
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import pandas as pd

from copula_lib.tables.atomic import write_text

# The start of a cell that a spreadsheet would run, unless the whole cell is a number.
_FORMULA = r"^(?![-+]?[\d.,]+(?:[eE][-+]?\d+|%)?$)(?=[=+\-@\t\r])"
_MARKED = r"^'(?=[=+\-@\t\r])"  # the apostrophe that `_inert` puts before such a cell
_LATEX = {char: rf"\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "\n": " ",
    "\r": " ",
    "`": r"\textasciigrave{}",
}
# pdflatex knows these letters and signs only as mathematics.
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma "
    "sigma tau upsilon varphi chi psi omega"
)
_GREEK_CAPITALS = (
    "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P - Sigma T Upsilon Phi X Psi Omega"
)
_SIGNS = {"MINUS SIGN": "-", "INFINITY": "infty", "ALMOST EQUAL TO": "approx"}
_SIGNS |= {"LESS-THAN OR EQUAL TO": "leq", "GREATER-THAN OR EQUAL TO": "geq", "NOT EQUAL TO": "neq"}
_SIGNS |= {"GREEK PHI SYMBOL": "phi", "GREEK LUNATE EPSILON SYMBOL": "epsilon"}
_SYMBOLS = {unicodedata.lookup(name): symbol for name, symbol in _SIGNS.items()} | {
    chr(first + k): symbol
    for first, symbols in ((0x3B1, _GREEK), (0x391, _GREEK_CAPITALS))
    for k, symbol in enumerate(symbols.split())
}
_LATEX |= {char: rf"$\{name}$" if name[1:] else f"${name}$" for char, name in _SYMBOLS.items()}
_LATEX |= {  # Greek with accents, which mathematics has no place for
    char: _LATEX[bare]
    for char in map(chr, range(0x386, 0x3CF))
    if (bare := unicodedata.normalize("NFD", char)[0]) in _SYMBOLS
}
_LATEX_TABLE = str.maketrans(_LATEX)


def _inert(value: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return re.sub(_FORMULA, "'", value) if isinstance(value, str) else value


def csv_text(table: pd.DataFrame, float_format: str | None = None) -> str:
    safe = table.copy()
    for position, (_, series) in enumerate(table.items()):
        if series.dtype.kind == "O":
            changed = {
                each: _inert(each) for each in series.dropna().unique() if _inert(each) != each
            }
            if changed:
                safe.isetitem(position, series.astype(object).replace(changed))
    header = [_inert(str(name)) for name in table.columns]
    return safe.to_csv(index=False, header=header, lineterminator="\n", float_format=float_format)


def write_csv(
    table: pd.DataFrame, path: str | os.PathLike[str], float_format: str | None = None
) -> None:
    write_text(path, csv_text(table, float_format))


def latex_text(text: str) -> str:
    """LaTeX that prints the text as it is."""
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX_TABLE))


@lru_cache(maxsize=8192)  # a table of pairs repeats each of its few thousand names
def _latex_label(text: str) -> str:
    return re.sub(r"^-(?=\d)", "$-$", latex_text(text))


def _latex_cell(value: Any) -> str:
    if pd.isna(value):
        return "--"
    if isinstance(value, float):
        return f"{value:.3f}".replace("-", "$-$")
    return _latex_label(str(value))


def write_latex(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """A longtable, for a document that loads booktabs and longtable."""
    head, *body = (
        " & ".join(map(_latex_cell, row)) + r" \\"
        for row in (table.columns, *table.itertuples(index=False))
    )
    numeric = (
        cells.dtype.kind in "fiu" or cells.astype(str).str.match(r"-?\d").any()
        for _, cells in table.items()
    )
    columns = "".join("r" if each else "l" for each in numeric)
    lines = [rf"\begin{{longtable}}{{{columns}}}", r"\toprule", head, r"\midrule", r"\endhead"]
    write_text(path, "\n".join([*lines, *body, r"\bottomrule", r"\end{longtable}", ""]))


def read_result(path: str | os.PathLike[str], text: Sequence[str] = ()) -> pd.DataFrame:
    """A table that `write_csv` wrote. The columns in `text` stay text even if they look numeric."""
    table = pd.read_csv(
        path, keep_default_na=False, na_values=[""], dtype=dict.fromkeys(text, "str")
    )
    table = table.replace(_MARKED, "", regex=True)
    return table.rename(columns=lambda name: re.sub(_MARKED, "", name))
