"""Options that several commands share, and how their text is read. Imports nothing heavy."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

File = Annotated[
    Path,
    Argument(
        help="A CSV, TSV, xlsx, Parquet, Stata or SPSS file, or - for standard input.",
        exists=True,
        dir_okay=False,
        allow_dash=True,
    ),
]
Columns = Annotated[list[str] | None, Option(metavar="A,B,...", help="Use only these columns.")]
Exclude = Annotated[list[str] | None, Option(metavar="A,B,...", help="Leave these columns out.")]
Order = Annotated[
    list[str] | None, Option(metavar="COLUMN=LOW,...,HIGH", help="The order of a column's levels.")
]
Missing = Annotated[
    list[str] | None,
    Option(metavar="[COLUMN=]CODE,...", help="Codes for a missing value, such as 99,-9."),
]
Decimal = Annotated[
    str | None, Option(metavar=".|,", help="The decimal mark, where the file leaves it in doubt.")
]
Sheet = Annotated[str | None, Option(help="The worksheet, if several hold data.")]
HeaderRow = Annotated[int | None, Option(min=1, help="The row that holds the column names.")]
SkipRows = Annotated[
    list[str] | None, Option(metavar="N,M,...", help="Leave these rows of the file out.")
]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"] | None, Option(help="How to read a date such as 01/02/2024.")
]
Separator = Annotated[str | None, Option(help="The character between cells; \\t for a tab.")]
Encoding = Annotated[str | None, Option(help="The encoding of a text, Stata or SPSS file.")]
Factors = Annotated[
    int | None, Option(min=1, help="Fit the rank likelihood's factor model, with this many.")
]
Sparse = Annotated[bool, Option("--sparse", help="Fit the rank likelihood's sparse graph.")]
PriorDf = Annotated[
    float | None, Option(help="Use Hoff's prior, with these degrees of freedom; his are p + 2.")
]
Covariates = Annotated[
    list[str] | None,
    Option(metavar="A,B,...", help="Adjust the rank likelihood for these columns."),
]
Unordered = Annotated[
    list[str] | None,
    Option(metavar="A,B,...", help="Covariates whose numbers or labels have no order."),
]
Clusters = Annotated[
    list[str] | None,
    Option(
        metavar="A[,B]", help="The column of each row's cluster, or columns that together tell it."
    ),
]
Seed = Annotated[
    int | None, Option(min=0, help="Makes the run repeatable; else one is chosen and shown.")
]
Level = Annotated[float, Option(help="The probability of the intervals.")]
Format = Annotated[Literal["table", "csv", "json"], Option("--format", help="Of standard output.")]
Out = Annotated[
    Path | None, Option(metavar="DIR", file_okay=False, help="Write result files to this folder.")
]
Force = Annotated[bool, Option("--force", help="Overwrite files in --out.")]


def listed(values: Sequence[str] | None) -> list[str]:
    """The items of a repeatable, comma-separated option; double quotes protect a comma."""
    return [item.strip() for row in csv.reader(values or (), skipinitialspace=True) for item in row]


def _by_column(values: Sequence[str] | None) -> dict[Any, list[str]]:
    """COLUMN=A,B under that column, and a bare A,B under None."""
    found: dict[Any, list[str]] = {}
    for value in values or ():
        at = value.find("=", 1)  # a column's name may itself begin with =
        found.setdefault(value[:at] if at > 0 else None, []).extend(listed([value[at + 1 :]]))
    return found


def model_options(given: dict[str, Any]) -> dict[str, Any]:
    """The options of `rank_likelihood` that choose its model, from a command's parameters."""
    chosen = {name: given[name] for name in ("factors", "sparse", "prior_df")}
    if sum(value is not None and value is not False for value in chosen.values()) > 1:
        raise ValueError("--factors, --sparse and --prior-df are three models; choose one")
    return chosen


def roles(given: dict[str, Any]) -> dict[str, list[str]]:
    """The columns that are not correlated, under the argument that takes them."""
    found = {name: [given[name]] for name in ("weights", "strata") if given.get(name)}
    covariates = [*listed(given.get("covariates")), *listed(given.get("unordered"))]
    found |= {"covariates": covariates, "clusters": listed(given.get("clusters"))}
    return {name: columns for name, columns in found.items() if columns}


def request_options(given: dict[str, Any]) -> dict[str, Any]:
    """The options of `read_table` that say how columns are typed, from a command's parameters."""
    order = _by_column(given["order"])
    if None in order:
        raise ValueError("--order takes COLUMN=LOW,...,HIGH")
    return {
        "exclude": listed(given.get("exclude")),
        "order": order,
        "unordered": [
            *listed(given.get("unordered")),
            *(name for role in ("strata", "clusters") for name in roles(given).get(role, ())),
        ],
        "missing": _by_column(given["missing"]),
        "decimal": given["decimal"],
        "date_order": given["date_order"],
    }


def format_options(given: dict[str, Any]) -> dict[str, Any]:
    """The options of `read_table` that say where in a file the cells are."""
    rows = listed(given["skip_rows"])
    if not all(map(str.isdecimal, rows)):
        raise ValueError(f"--skip-rows takes row numbers, such as 2,3; got {','.join(rows)!r}")
    return {name: given[name] for name in ("sheet", "header_row", "encoding")} | {
        "skip_rows": set(map(int, rows)) or None,
        "separator": "\t" if given["separator"] == r"\t" else given["separator"],
    }
