"""Settles what one table shows, before it is set in any format."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from copula_lib.paper.digits import with_error
from copula_lib.paper.selection import files, filtered, numbered, picked, unsettled, varying
from copula_lib.paper.settings import TableSpec
from copula_lib.paper.source import Source
from copula_lib.paper.words import Words, marked, rendered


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


def sheet(spec: TableSpec, rows: pd.DataFrame, source: Source, words: Words) -> Sheet:
    """Keys with one value throughout leave the columns for the caption."""
    across = [key for key in spec.columns or ["method"] if key in rows and key not in spec.rows]
    given = [key for key in spec.rows if key in rows]
    keys = [key for key in source.keys if key not in (*given, *across)]
    down = [*given, *keys]
    down += unsettled(rows, ["estimand", "method", "measure"], [*down, *across])
    stubs = varying(rows, down)
    constant = [key for key in (*down, *spec.each) if key not in (*stubs, "measure")]
    constant += ["estimand"] * (
        rows["estimand"].nunique() == 1 < source.summary["estimand"].nunique()
        and bool(unsettled(source.summary, ["estimand"], source.keys))
    )
    constant += ["method"] * ("method" not in (*across, *stubs))
    if given:
        rows = rows.iloc[
            pd.DataFrame({key: numbered(rows, [key]) for key in given})
            .reset_index(drop=True)
            .sort_values(given, kind="stable")
            .index
        ]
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
        _caption(spec, rows, list(dict.fromkeys(constant)), source, words),
        [*map(words.key, stubs), *titles],
        body,
        len(stubs),
        [words.cell(stubs[:-1], each) for each in records],
        pd.concat(numbers, axis=1),
    )


def selections(source: Source, spec: TableSpec) -> Iterator[tuple[str, pd.DataFrame]]:
    """The name and the rows of each file."""
    table = picked(filtered(source.summary, spec), spec)
    if table["value"].notna().any():
        yield from files(table, str(spec.name), [key for key in spec.each if key in table])


def _entry(value: Any) -> str:
    if pd.isna(value):
        return "\N{EN DASH}"
    if not isinstance(value, float):
        return marked(str(value))
    return format(value, ".3f" if not value or 1e-3 <= abs(value) < 1e6 else ".1e").replace(
        "-", "\N{MINUS SIGN}"
    )


def sheet_of_frame(table: pd.DataFrame, caption: str) -> Sheet:
    """A function's table. Its leading columns of text are the stubs."""
    table = table.reset_index() if any(table.index.names) else table
    is_number = [each.kind in "fiu" for each in table.dtypes]
    stubs = is_number.index(True) if any(is_number) else 1
    body = [[_entry(value) for value in row] for row in table.itertuples(index=False)]
    headings = [", ".join(row[: max(stubs - 1, 0)]) for row in body]
    return Sheet(caption, [marked(str(name)) for name in table], body, stubs, headings, table)
