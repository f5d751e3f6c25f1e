"""Saves and loads a rank-likelihood posterior: a zip of JSON, Arrow and NumPy files, no pickle."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from copula_lib.extended_rank.chain import Chain, Prior
from copula_lib.extended_rank.posterior import RankPosterior
from copula_lib.extended_rank.scan import Ordering
from copula_lib.ranks.columns import as_column
from copula_lib.ranks.levels import sort_levels
from copula_lib.tables.atomic import whole_file

FORMAT = "copula-lib posterior"
VERSION = 1
_STATE = ("latent", "precision", "collapsed", "stream")


def _to_arrow(frame: pd.DataFrame) -> bytes:
    try:
        table, sink = pa.Table.from_pandas(frame), pa.BufferOutputStream()
    except (pa.ArrowException, TypeError) as error:
        raise ValueError(f"cannot save data that are sparse or of mixed types: {error}") from None
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def _from_arrow(content: bytes) -> pd.DataFrame:
    return pa.ipc.open_file(content).read_pandas()


def save_posterior(posterior: RankPosterior, path: str | os.PathLike[str]) -> None:
    """Write the draws, the data and the chains' states, so that the loaded posterior can do all."""
    prior, data = posterior.chains[0].prior, posterior.data
    header = {
        "format": FORMAT,
        "version": VERSION,
        "names": posterior.names,
        "thin": posterior.thin,
        "converged": posterior.converged,
        "prior_df": prior.df,
    }
    arrays = {
        "pairs": posterior.pairs,
        "prior_scale": prior.scale,
        **{name: np.array([getattr(chain, name) for chain in posterior.chains]) for name in _STATE},
    }
    tables = {"data": data.set_axis(list(map(str, range(data.shape[1]))), axis=1)}
    for j, (column, dtype) in enumerate(zip(posterior.coded, data.dtypes, strict=True)):
        if column.labels is not None:
            tables[f"labels{j}"] = pd.DataFrame({"label": column.labels})
        if isinstance(dtype, pd.CategoricalDtype):  # Arrow cannot read every kind of category back
            tables["data"][str(j)] = data.iloc[:, j].array.codes
            tables[f"categories{j}"] = pd.DataFrame(
                {"ordered" if dtype.ordered else "": dtype.categories}
            )
    with whole_file(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr("header.json", json.dumps(header, default=str))
        for name, table in tables.items():
            archive.writestr(f"{name}.arrow", _to_arrow(table))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def _read(archive: Any, header: dict[str, Any]) -> RankPosterior:
    names = [tuple(name) if isinstance(name, list) else name for name in header["names"]]
    data = _from_arrow(archive["data.arrow"]).set_axis(names, axis=1)
    coded = []
    for j, name in enumerate(names):
        if stored := archive.get(f"categories{j}.arrow"):
            ((kind, categories),) = _from_arrow(stored).items()
            data.isetitem(
                j, pd.Categorical.from_codes(data.iloc[:, j], categories.array, kind == "ordered")
            )
        stored = archive.get(f"labels{j}.arrow")
        coded.append(
            as_column(data.iloc[:, j], name, stored and list(_from_arrow(stored)["label"]))
        )
    ordering = Ordering.of([sort_levels(column.values) for column in coded])
    prior, p = Prior(header["prior_df"], archive["prior_scale"]), len(names)
    states = [archive[name] for name in _STATE]
    # Compiled code trusts these shapes.
    shapes = [state.shape[1:] for state in states] + [prior.scale.shape]
    if shapes != [ordering.rows.shape, (p, p), (p,), (1,), (p, p)]:
        raise KeyError("the chains' states do not fit the data")
    chains = [Chain(ordering, prior, *state) for state in zip(*states, strict=True)]
    return RankPosterior(data, coded, archive["pairs"], header["thin"], chains, header["converged"])


def load_posterior(path: str | os.PathLike[str]) -> RankPosterior:
    """Read what `save_posterior` wrote."""
    try:
        with Path(path).open("rb") as file:
            archive: Any = np.lib.npyio.NpzFile(file)
            header = json.loads(archive["header.json"])
            if (header["format"], header["version"]) != (FORMAT, VERSION):
                raise ValueError(
                    f"{path} has format version {header['version']} and this release reads "
                    f"version {VERSION}; upgrade copula-lib"
                )
            return _read(archive, header)
    except (zipfile.BadZipFile, KeyError) as error:
        raise ValueError(f"{path} is not a whole saved posterior ({error})") from None
