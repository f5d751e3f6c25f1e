"""Reads a study's folder back, whichever release wrote it."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from copula_lib.engine.folder import ESTIMATES
from copula_lib.engine.manifest import read_manifest
from copula_lib.engine.summary import COLUMNS
from copula_lib.engine.values import Json
from copula_lib.numerics.checks import check_choice
from copula_lib.result import notebook_html
from copula_lib.tables.writing import read_result

# Version 1 had one estimand to a study, and no column for it.
_ESTIMANDS_OF_VERSION_1 = {"conditional": "tau[all]", "unconditional": "spearman"}


@dataclass(frozen=True, repr=False)
class StudyResults:
    """A finished study, from `load_results`.

    Attributes
    ----------
    folder : Path
    manifest : dict
        How it was made: the config, the seed, commits and package versions.

    Examples
    --------
    >>> results = load_results("results/published/comparison")
    >>> list(results.summary)[-5:]
    ['method', 'estimand', 'measure', 'value', 'mcse']
    """

    folder: Path
    manifest: Json

    @property
    def keys(self) -> list[str]:
        """The grid's keys."""
        return self.manifest["study"]["keys"]

    @property
    def labels(self) -> dict[str, str]:
        """The methods' labels by their names, in the config's order."""
        return {each["name"]: each["label"] for each in self.manifest["study"]["methods"]}

    def _current(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with the `estimand` column that version 1 lacked."""
        if self.manifest["format_version"] == 1:
            estimand = _ESTIMANDS_OF_VERSION_1.get(self.manifest["name"]) or table["scale"]
            table.insert(table.columns.get_loc("method") + 1, "estimand", estimand)
        return table

    def table(self, name: str) -> pd.DataFrame:
        """Read one of the study's result tables.

        Parameters
        ----------
        name : {"summary", "failures", "distributions", "zip", "differences"}
            In turn: the performance measures; the commonest messages of failed fits; quantiles
            of the estimates; the intervals of a zip plot; and each method's measures minus
            those of the first, on the same samples.

        Returns
        -------
        DataFrame
            The grid's keys, `method`, and the table's own columns.

        Examples
        --------
        >>> list(load_results("results/published/comparison").table("distributions"))[-5:]
        ['q025', 'q25', 'median', 'q75', 'q975']
        """
        check_choice("name", name, COLUMNS)
        if self.manifest["format_version"] == 1 and name == "differences":
            return pd.DataFrame(columns=[*self.keys, "method", *COLUMNS[name]])
        text = ["method", "estimand", "reference", "measure", "message"]
        table = read_result(self.folder / f"{name}.csv", text)
        return table if name == "failures" else self._current(table)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each cell, method, estimand and measure, with `value` and `mcse`."""
        return self.table("summary")

    def estimates(self, **where: Any) -> pd.DataFrame:
        """Read the single replicates. A run's own folder has them; most published ones do not.

        Parameters
        ----------
        **where
            Keep the rows that have this value, or one in this list, of a grid key or another
            column, as in ``estimates(method="hoff", n=[20, 50])``.

        Returns
        -------
        DataFrame
            A row for each cell, method, replicate and estimand. After the grid's keys come
            `method`, `estimand`, `cell`, `replicate`, `truth`, `estimate`, `se`, `lower`,
            `upper`, `ess`, `seconds`, `status` and `message`.

        Examples
        --------
        >>> load_results("results/published/comparison").estimates(n=20)  # doctest: +ELLIPSIS
        Traceback (most recent call last):
        ValueError: ... has no estimates.parquet; published folders keep none
        """
        if not (path := self.folder / ESTIMATES).exists():
            raise ValueError(f"{self.folder} has no estimates.parquet; published folders keep none")
        lists = {key: each if isinstance(each, list) else [each] for key, each in where.items()}
        estimands = lists.pop("estimand", None)
        filters = [(key, "in", values) for key, values in lists.items()]
        table = self._current(pd.read_parquet(path, filters=filters or None))
        return table if estimands is None else table[table["estimand"].isin(estimands)]

    def __repr__(self) -> str:
        cells = count_cells(self)
        return (
            f"Study {self.manifest['name']}: {cells:,} cells over {', '.join(self.keys)}; "
            f"{self.manifest['study']['replicates']:,} replicates; methods {', '.join(self.labels)}"
        )

    def _repr_html_(self) -> str:
        return notebook_html(repr(self), self.summary)


def count_cells(results: StudyResults) -> int:
    return len(results.summary[results.keys].drop_duplicates()) if results.keys else 1


def load_results(folder: str | os.PathLike[str]) -> StudyResults:
    """Open the results of a simulation study.

    Parameters
    ----------
    folder : path
        Such as "results/comparison", written by this release or an earlier one.

    Returns
    -------
    StudyResults
        Its `summary` holds the performance measures, with their Monte Carlo errors.

    References
    ----------
    Morris, White and Crowther (2019), Using simulation studies to evaluate statistical methods,
    Statistics in Medicine 38.

    Examples
    --------
    >>> load_results("results/published/comparison").keys
    ['family', 'scale', 'strength', 'margin', 'partner', 'n']
    """
    manifest = read_manifest(Path(folder))
    if "study" not in manifest:
        raise ValueError(f"{folder} holds an analysis of data, and no simulation study")
    return StudyResults(Path(folder), manifest)
