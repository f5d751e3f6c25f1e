"""The one reader of users' files: delimited text, xlsx, Parquet, Stata and SPSS."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from copula_lib.numerics.checks import check_choice
from copula_lib.tables.assembly import TableOptions, as_they_stand, one_or_many, typed_table
from copula_lib.tables.formats import opened
from copula_lib.tables.shipped import DATASETS


def read_table(
    path: str | os.PathLike[str],
    columns: Sequence[str] | None = None,
    *,
    exclude: Sequence[str] = (),
    order: Mapping[str, Sequence[Any]] | None = None,
    unordered: Sequence[str] = (),
    missing: Collection[Any] | Mapping[str | None, Collection[Any]] = (),
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    skip_rows: Collection[int] = (),
    separator: str | None = None,
    encoding: str | None = None,
    raw: bool = False,
) -> pd.DataFrame:
    """Read a table of numbers, dates, text and ordered labels; docs/files.md gives the rules.

    An option that the file's format cannot use is an error.

    Parameters
    ----------
    path : str or path
        Delimited text, or an xlsx, Parquet, Stata or SPSS file, perhaps compressed.
        "-" is text on standard input.
    columns, exclude : sequence of str, optional
        The columns to read, in this order, or to leave out. Only those read are checked.
    order : mapping, optional
        From a column to its levels, lowest first.
    unordered : sequence of str, optional
        Columns whose values are labels with no order, even if they look like numbers.
    missing : collection or mapping, optional
        Codes for a gap, such as 99; or a mapping from columns (None for all) to codes.
    decimal : {".", ","}, optional
        The decimal mark of numbers written as text, where the file leaves it in doubt.
    date_order : {"dmy", "mdy", "ymd"}, optional
        How to read a date such as 01/02/2024, where its column leaves that in doubt.
    sheet : str, optional
        The worksheet, if several hold data.
    header_row : int, optional
        The row of column names, counted from 1.
    skip_rows : collection of int, optional
        Rows to leave out, counted from 1 at the top of the file.
    separator : str, optional
        The character between the cells of a text file.
    encoding : str, optional
        Of a text, Stata or SPSS file.
    raw : bool
        Return the cells as they stand, untyped and unchecked.

    Returns
    -------
    pandas.DataFrame
        Levels are ordered categoricals. An unnamed first column is the index.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "trial.csv")
    ...     _ = path.write_text("dose;pain\\n2,5%;mild\\n10%;severe\\n5%;99\\n")
    ...     read_table(path, order={"pain": ["mild", "severe"]}, missing=[99])
        dose    pain
    0  0.025    mild
    1  0.100  severe
    2  0.050     NaN
    """
    if raw and (order or unordered or missing or decimal or date_order):
        raise ValueError("raw cells take no order, unordered, missing, decimal or date_order")
    options = TableOptions(columns, exclude, order, missing, decimal, date_order, unordered)
    with opened(
        Path(path),
        sheet=sheet,
        header_row=header_row,
        skip_rows=set(one_or_many(skip_rows)) or None,
        separator=separator,
        encoding=encoding,
    ) as contents:
        if raw:
            return as_they_stand(contents, options.positions(contents.names))
        return typed_table(contents, options)[0]


def dataset(name: str) -> pd.DataFrame:
    """A data set that ships with the package.

    Parameters
    ----------
    name : {"gss1994", "blood_pressure"}
        Hoff's extract of the 1994 General Social Survey, or blood pressure from NHANES 2017-2018.

    Returns
    -------
    pandas.DataFrame
        A row for each person.

    References
    ----------
    Hoff (2007), Extending the rank likelihood for semiparametric copula estimation, Annals of
    Applied Statistics 1.

    Examples
    --------
    >>> len(dataset("gss1994"))
    1002
    """
    check_choice("name", name, DATASETS)
    return read_table(DATASETS[name])
