"""Reduces one cell's replicates to the rows of the small result tables."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from copula_lib.engine import reductions
from copula_lib.engine.answers import ABSENT, FAILED, FIELDS, STATUSES
from copula_lib.engine.batches import Fits
from copula_lib.engine.performance import Measured, mean_of, root_of, run_measures, scalar_measures
from copula_lib.engine.values import Json

COLUMNS = {
    "summary": ["estimand", "measure", "value", "mcse"],
    "failures": ["cell", "replicate", "count", "message"],
    "distributions": ["estimand", "truth", *reductions.QUANTILES],
    "zip": ["estimand", "centile", "truth", "lower", "upper"],
    "differences": ["estimand", "reference", "measure", "value", "mcse"],
}
_COMMONEST_MESSAGES = 5  # in one cell; messages that quote a value could all differ
_JACKKNIFE_GROUPS = 20  # enough for a Monte Carlo error that is good to about 16%

UsersMeasures = Mapping[str, Callable[[pd.DataFrame], Any]]


def groups_of(estimands: list[str], each_estimand: bool) -> dict[str, list[int]]:
    """The positions behind each estimand of the summary. rho[a,b] and its like pool as rho[all]."""
    pools = defaultdict(list)
    for position, name in enumerate(estimands):
        if name.endswith("]"):
            pools[f"{name.partition('[')[0]}[all]"].append(position)
    pooled = {name: members for name, members in pools.items() if len(members) > 1}
    hidden = set() if each_estimand else {k for members in pooled.values() for k in members}
    return {name: [k] for k, name in enumerate(estimands) if k not in hidden} | pooled


def _pooled_measures(records: np.ndarray, truth: np.ndarray) -> dict[str, Measured]:
    terms = reductions.losses(records, truth)
    measures = {name: mean_of(reductions.by_replicate(each)) for name, each in terms.items()}
    return measures | {"rmse": root_of(measures["mse"])}


def _users_measure(function: Callable[[pd.DataFrame], Any], table: pd.DataFrame) -> Measured:
    """A function that gives no Monte Carlo error of its own gets the grouped jackknife's."""
    if table.empty:
        return math.nan, math.nan
    value = function(table.copy())
    if np.ndim(value):
        value, mcse = value
        return float(value), float(mcse)
    groups = pd.factorize(table["replicate"])[0] % _JACKKNIFE_GROUPS
    if not (last := groups.max()):
        return float(value), math.nan
    left_out = [float(function(table[groups != group])) for group in range(last + 1)]
    return float(value), math.sqrt(last * np.var(left_out))


def _as_table(records: np.ndarray, estimands: list[str], truth: np.ndarray) -> pd.DataFrame:
    """The replicates that have an estimate."""
    count, flat = len(records), records.ravel()
    columns = {
        "replicate": np.arange(count).repeat(len(truth)),
        "estimand": estimands * count,
        "truth": np.tile(truth, count),
        **{name: flat[name] for name in (*FIELDS, "seconds")},
        "status": np.take(STATUSES, flat["status"]),
    }
    return pd.DataFrame(columns)[flat["status"] < FAILED].reset_index(drop=True)


def _failures(fits: Fits) -> list[Json]:
    firsts = {message: replicate for replicate, message in sorted(fits.messages.items())[::-1]}
    counts = Counter(fits.messages[replicate] for replicate in sorted(fits.messages))
    return [
        {"replicate": firsts[message], "count": count, "message": message}
        for message, count in counts.most_common(_COMMONEST_MESSAGES)
    ]


def cell_rows(
    fits: Mapping[str, Fits], first: str, each_estimand: bool, users: UsersMeasures, zipped: bool
) -> Iterator[tuple[str, str, list[Json]]]:
    """A table's name, a method and its rows. `first` is the method that others are set against."""
    for method, own in fits.items():
        yield "failures", method, _failures(own)
        estimands, truths = list(own.truth), np.array(list(own.truth.values()))
        answered = (own.records["status"] != ABSENT) & (own.records["status"] < FAILED)
        unasked = ~answered.any(axis=0) & (own.records["status"] == ABSENT).any(axis=0)
        for estimand, members in groups_of(estimands, each_estimand).items():
            lone, members = len(members) == 1, [k for k in members if not unasked[k]]
            if not members:
                continue
            records, truth = own.records[:, members], truths[members]
            reference = fits[first].records[:, members] if first in fits else None
            tables: dict[str, list[Json]] = {}
            if lone:
                theirs = np.nan if reference is None else reference["estimate"][:, 0]
                measures = scalar_measures(records[:, 0], truth[0], theirs)
                tables["distributions"] = reductions.distribution(records[:, 0], truth[0])
                if zipped and members[0] == np.argmin(unasked):  # the first that it answers
                    tables["zip"] = reductions.zipped(records[:, 0], truth[0])
            else:
                measures = _pooled_measures(records, truth)
            measures |= run_measures(records)
            if users:
                table = _as_table(records, [estimands[k] for k in members], truth)
                for name, function in users.items():
                    try:
                        measures[name] = _users_measure(function, table)
                    except Exception as error:
                        cause = f"{type(error).__name__}: {error}"
                        raise ValueError(f"measure {name} failed for {method}: {cause}") from error
            tables["summary"] = [
                {"measure": name, "value": value, "mcse": mcse}
                for name, (value, mcse) in measures.items()
            ]
            if reference is not None and method != first:
                paired = reductions.differences(records, reference, truth)
                tables["differences"] = [row | {"reference": first} for row in paired]
            for name, rows in tables.items():
                yield name, method, [row | {"estimand": estimand} for row in rows]
