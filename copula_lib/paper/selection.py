"""Chooses the rows that a specification asks for, and parts them into files."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from copula_lib.paper.specs import Selection, grid_text

_LONGEST_SUFFIX = 120  # characters; file systems allow 255 in all


def numeric(values: pd.Series) -> pd.Series | None:
    """The values as numbers, if all of them are."""
    numbers = pd.to_numeric(values, errors="coerce")
    return numbers if (numbers.abs() < float("inf")).all() else None


def numbered(table: pd.DataFrame, keys: Sequence[str]) -> pd.Series:
    """Counts the combinations of the keys from 0, as they first appear."""
    if not keys:
        return pd.Series(0, table.index)
    return table.groupby(list(keys), sort=False).ngroup()


def varying(table: pd.DataFrame, keys: Iterable[str]) -> list[str]:
    return [key for key in keys if table[key].nunique() > 1]


def unsettled(table: pd.DataFrame, keys: Iterable[str], placed: Sequence[str]) -> list[str]:
    """Those of the keys that are needed, besides the placed ones, to tell the rows apart."""
    needed: list[str] = []
    for key in varying(table, keys):
        known = [*placed, *needed]
        if key not in known and numbered(table, [*known, key]).max() > numbered(table, known).max():
            needed.append(key)
    return needed


def filtered(table: pd.DataFrame, spec: Selection) -> pd.DataFrame:
    """The rows that the spec selects. A pool, rho[all], hides its members unless they are named."""
    for key, names in (("measure", spec.measures), ("method", spec.methods)):
        if names:
            table = table[table[key].isin(names)]
            table = table.sort_values(
                key, key=lambda own, names=names: own.map(names.index), kind="stable"
            )
    for wanted, filters in ((True, spec.where), (False, spec.without)):
        for key, values in filters.items():
            own = table.get(key, pd.Series("", table.index))
            table = table[own.isin([grid_text(each) for each in values]) == wanted]
    if "estimand" not in (*spec.where, *spec.placed):
        estimands = set(table["estimand"].unique())
        members = [
            each
            for each in estimands
            if not each.endswith("[all]") and re.sub(r"\[.*", "[all]", each) in estimands - {each}
        ]
        table = table[~table["estimand"].isin(members)]
    return table


def picked(table: pd.DataFrame, spec: Selection) -> pd.DataFrame:
    """One value of each picked key, for each combination of the other keys that have a place."""
    others = [key for key in spec.placed if key in table and key not in (*spec.pick, "method")]
    for key, choice in spec.pick.items():
        if key in table and len(table):
            ranks = (
                numbered(table, [key])
                if choice == "first"
                else numeric(table[key].replace("", "0"))
            )
            if ranks is None:
                raise ValueError(f"{key} is not a number, so it has no {choice} value")
            best = ranks.groupby(numbered(table, others)).transform(
                "max" if choice == "largest" else "min"
            )
            table = table[ranks == best]
    return table


def by_file(
    table: pd.DataFrame, name: str, each: Sequence[str]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """A name and the rows, for each combination of the keys."""
    seen = Counter[str]()
    for _, rows in table.groupby(numbered(table, each)):
        parts = (re.sub(r"[^A-Za-z0-9_.-]+", "-", rows[key].iloc[0]).rstrip("-") for key in each)
        suffix = "".join(f"_{part}" for part in parts if part)[:_LONGEST_SUFFIX]
        seen[suffix.casefold()] += 1
        repeat = seen[suffix.casefold()]
        yield f"{name}{suffix}{f'_{repeat}' * (repeat > 1)}", rows
