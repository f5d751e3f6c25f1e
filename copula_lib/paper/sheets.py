"""Settles what one table shows, before it is set in any format."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from copula_lib.paper.digits import LARGEST_PLAIN, MOST_DECIMALS, with_error
from copula_lib.paper.selection import by_file, filtered, numbered, picked, unsettled, varying
from copula_lib.paper.source import Source
from copula_lib.paper.specs import TableSpec
from copula_lib.paper.wording import Words, marked, rendered


@dataclass(frozen=True)
class Sheet:
    """Text that may hold marked formulas. The first `stubs` columns say what each row is."""

    caption: str
    head: list[str]
    body: list[list[str]]
    stubs: int
    headings: list[str]  # for each row, all its stubs but the last in one phrase
    numbers: pd.DataFrame  # for the CSV


def _caption(
    spec: TableSpec, rows: pd.DataFrame, fixed: list[str], source: Source, words: Words
) -> str:
    measures = words.measures(rows["measure"].unique())
    scaled = f" \N{MULTIPLICATION SIGN} {spec.factor:g}" * (spec.factor != 1)
    cells = words.cell(fixed, rows.iloc[0])
    if spec.caption is not None:
        return marked(spec.caption) + f" ({cells})" * bool(cells)
    return (
        f"{measures}{scaled}{f' ({cells})' * bool(cells)}, over {source.replicates:,} replicates. "
        "Monte Carlo standard errors are in brackets."
    )


def _places(
    spec: TableSpec, rows: pd.DataFrame, source: Source
) -> tuple[list[str], list[str], list[str]]:
    """The keys down the side, those across, and those with one value, which the caption takes."""
    across = [key for key in spec.columns or ["method"] if key in rows and key not in spec.rows]
    down = [
        key
        for key in dict.fromkeys([*spec.rows, *source.keys])
        if key in rows and key not in across
    ]
    down += unsettled(rows, ["estimand", "method", "measure"], [*down, *across])
    named = [*down, *spec.each, *unsettled(source.summary, ["estimand"], source.keys), "method"]
    shown = [*varying(rows, down), *across, "measure"]
    unshown = [key for key in dict.fromkeys(named) if key in rows and key not in shown]
    return down, across, [key for key in unshown if not varying(rows, [key])]


def sheet(spec: TableSpec, rows: pd.DataFrame, source: Source, words: Words) -> Sheet:
    down, across, constant = _places(spec, rows, source)
    if stubs := varying(rows, down):  # each stub's values stay together, within the one before
        rows = rows.iloc[np.lexsort([numbered(rows, stubs[:k]) for k in range(len(stubs), 0, -1)])]
    row, column = numbered(rows, stubs), numbered(rows, across)
    cells = rows[~row.duplicated()]
    titles = [
        words.cell(across, each) or "Value"
        for each in rows[~column.duplicated()].to_dict("records")
    ]
    values, errors = (
        spec.factor * rows[name].set_axis([row, column]).unstack().to_numpy()
        for name in ("value", "mcse")
    )
    records = cells.to_dict("records")
    body = [
        [
            *(words.value(key, each[key]) for key in stubs),
            *(
                " ".join(with_error(*pair)).strip()
                for pair in zip(values[k], errors[k], strict=True)
            ),
        ]
        for k, each in enumerate(records)
    ]
    numbers = [cells[down].reset_index(drop=True)]
    for k, title in enumerate(map(rendered, titles)):
        numbers.append(pd.DataFrame({title: values[:, k], f"{title} (MCSE)": errors[:, k]}))
    return Sheet(
        _caption(spec, rows, constant, source, words),
        [*map(words.key, stubs), *titles],
        body,
        len(stubs),
        [words.cell(stubs[:-1], each) for each in records],
        pd.concat(numbers, axis=1),
    )


def rows_by_file(source: Source, spec: TableSpec) -> Iterator[tuple[str, pd.DataFrame]]:
    """The name and the rows of each file."""
    table = picked(filtered(source.summary, spec), spec)
    if table["value"].notna().any():
        yield from by_file(table, str(spec.name), [key for key in spec.each if key in table])


def _entries(column: pd.Series) -> list[str]:
    """Three decimals, or as many as give the largest number two digits."""
    form = ""
    if column.dtype.kind == "f":
        largest = column.abs().where(np.isfinite(column)).max()
        decimals = max(3, 1 - int(np.floor(np.log10(largest)))) if largest > 0 else 3
        form = ".2e" if decimals > MOST_DECIMALS or largest >= LARGEST_PLAIN else f"z.{decimals}f"
        if column.between(0, 1).all() and column.between(0, 10**-MOST_DECIMALS, "neither").any():
            form = ".2g"  # such as p-values, the least of which would read as zero
    texts = ("\N{EN DASH}" if pd.isna(each) else marked(format(each, form)) for each in column)
    return [
        text.replace("-", "\N{MINUS SIGN}") if column.dtype.kind in "fi" else text for text in texts
    ]


def sheet_of_frame(table: pd.DataFrame, caption: str) -> Sheet:
    """A function's table. Its leading columns of text are the stubs."""
    table = table.reset_index() if any(table.index.names) else table
    is_number = [each.kind in "fiu" for each in table.dtypes]
    stubs = is_number.index(True) if any(is_number) else 1
    body = [list(row) for row in zip(*(_entries(each) for _, each in table.items()), strict=True)]
    headings = [", ".join(row[: max(stubs - 1, 0)]) for row in body]
    return Sheet(caption, [marked(str(name)) for name in table], body, stubs, headings, table)
