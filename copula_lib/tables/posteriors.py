"""Saves and loads a rank-likelihood posterior: a zip of JSON, Arrow and NumPy files, no pickle."""

import json
import os
import zipfile
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from copula_lib.extended_rank.adjustment import GAP, Adjustment
from copula_lib.extended_rank.chain import Chain
from copula_lib.extended_rank.fit import posterior_class
from copula_lib.extended_rank.latents.state import Latents, Ordering
from copula_lib.extended_rank.models.registry import MODELS
from copula_lib.extended_rank.posterior import RankPosterior
from copula_lib.ranks.columns import as_column
from copula_lib.ranks.levels import sort_levels
from copula_lib.ranks.table import position_of
from copula_lib.tables.atomic import whole_file

FORMAT = "copula-lib posterior"
VERSION = 2
# Version 1 held only Hoff's model, and gave its arrays these names.
_NAMES_IN_1 = {"draws": "pairs", "model_scale": "prior_scale", "variables": "latent"}
_ABSENT_IN_1 = ("between", "shared_tightness", "sds")  # which only effects need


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
    """Write a posterior to a file, from which `load_posterior` restores all its methods.

    The file holds the data as well as the draws and the chains' states, so share it as you
    would share the data.

    Parameters
    ----------
    posterior : RankPosterior
        From `rank_likelihood`, with any model.
    path : str or path
        The zip file to write or replace. A failure leaves any earlier file as it was.

    Returns
    -------
    None

    Examples
    --------
    >>> import tempfile
    >>> import copula_lib as cl
    >>> posterior = cl.rank_likelihood(cl.dataset("gss1994")[["INC", "DEG"]], seed=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_posterior(posterior, f"{folder}/survey.zip")
    ...     os.listdir(folder)
    ['survey.zip']
    """
    adjustment, settings = posterior.adjustment, asdict(posterior.model)
    data = adjustment.table
    arrays = {
        f"model_{name}": settings.pop(name) for name in list(settings) if np.ndim(settings[name])
    }
    header = {
        "format": FORMAT,
        "version": VERSION,
        "names": data.columns.tolist(),
        "covariates": [position_of(each.name, data) for each in adjustment.covariates],
        "clusters": [position_of(each.name, data) for each in adjustment.clusters],
        "thin": posterior.thin,
        "converged": posterior.converged,
        "model": posterior.model.name,
        "settings": settings,
    }
    states = [each.latents._asdict() | each.parameters._asdict() for each in posterior.chains]
    arrays |= {name: np.array([state[name] for state in states]) for name in states[0]}
    arrays |= {"draws": posterior.draws.stored, "effects": posterior.effect_draws}
    tables = {"data": data.set_axis(list(map(str, range(data.shape[1]))), axis=1)}
    for column in (*posterior.coded, *adjustment.covariates):
        if column.labels is not None:
            labels = [label for label in column.labels if label is not GAP]
            tables[f"labels{position_of(column.name, data)}"] = pd.DataFrame({"label": labels})
    for j, dtype in enumerate(data.dtypes):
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


def _array(archive: Any, header: dict[str, Any], name: str) -> Any:
    return archive[_NAMES_IN_1.get(name, name) if header["version"] == 1 else name]


def _chains(archive: Any, header: dict[str, Any], ordering: Ordering) -> list[Chain]:
    p, n = ordering.rows.shape
    if header["version"] == 1:
        header = header | {"model": "hoff", "settings": {"df": header["prior_df"]}}
    kind, settings = MODELS[header["model"]], header["settings"] | {"p": p}
    for name in {field.name for field in fields(kind)} - settings.keys():
        settings[name] = _array(archive, header, f"model_{name}")
    model, count = kind(**settings), len(_array(archive, header, "stream"))

    def states(like: Any) -> list[Any]:
        """Each chain's stored state. Compiled code checks no bounds, so shapes must match."""
        stored = [
            np.array([blank] * count)
            if header["version"] == 1 and name in _ABSENT_IN_1
            else _array(archive, header, name)
            for name, blank in like._asdict().items()
        ]
        if [each.shape[1:] for each in stored] != [each.shape for each in like]:
            raise KeyError("the chains' states do not fit the data")
        return list(map(like._make, zip(*stored, strict=True)))

    latents = states(Latents.blank(ordering, model.factors, np.empty(1, np.uint64)))
    parameters = states(model.start(latents[0].variables[-p:, :n]))
    return [Chain(ordering, model, *state) for state in zip(latents, parameters, strict=True)]


def _read(archive: Any, header: dict[str, Any]) -> RankPosterior:
    names = [tuple(name) if isinstance(name, list) else name for name in header["names"]]
    data = _from_arrow(archive["data.arrow"]).set_axis(names, axis=1)
    covariates, clusters, coded = header.get("covariates", []), header.get("clusters", []), {}
    for j, name in enumerate(names):
        if stored := archive.get(f"categories{j}.arrow"):
            ((kind, categories),) = _from_arrow(stored).items()
            data.isetitem(
                j, pd.Categorical.from_codes(data.iloc[:, j], categories.array, kind == "ordered")
            )
        stored = archive.get(f"labels{j}.arrow")
        if j not in clusters:
            coded[j] = as_column(
                data.iloc[:, j], name, stored and list(_from_arrow(stored)["label"])
            )
    adjustment = Adjustment.of(
        data, [coded.pop(j) for j in covariates], [names[j] for j in clusters]
    )
    columns = list(coded.values())
    ordering = Ordering.of([sort_levels(each.values) for each in columns], adjustment.background)
    chains = _chains(archive, header, ordering)
    model = chains[0].model
    draws = model.correlations(_array(archive, header, "draws"))
    effects = draws.stored[:0] if header["version"] == 1 else archive["effects"]
    expected = model.width, len(chains), chains[0].width - model.width
    if (*draws.stored.shape[:2], len(effects)) != expected:
        raise KeyError("the draws do not fit the model")
    return posterior_class(model)(
        data.iloc[:, list(coded)],
        columns,
        adjustment,
        draws,
        effects,
        header["thin"],
        chains,
        header["converged"],
    )


def load_posterior(path: str | os.PathLike[str]) -> RankPosterior:
    """Read a posterior back. The file holds no pickle, so loading it runs none of its content.

    Parameters
    ----------
    path : str or path
        A file that `save_posterior` wrote, in this release or an earlier one.

    Returns
    -------
    RankPosterior
        Of the class that was saved.

    Raises
    ------
    ValueError
        If the file is incomplete, or a later release wrote it in a newer format.

    Examples
    --------
    >>> import tempfile
    >>> import copula_lib as cl
    >>> posterior = cl.rank_likelihood(cl.dataset("gss1994")[["INC", "DEG"]], seed=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_posterior(posterior, f"{folder}/survey.zip")
    ...     load_posterior(f"{folder}/survey.zip").tidy().equals(posterior.tidy())
    True
    """
    try:
        with Path(path).open("rb") as file:
            archive: Any = np.lib.npyio.NpzFile(file)
            header = json.loads(archive["header.json"])
            if header["format"] != FORMAT or header["version"] not in range(1, VERSION + 1):
                raise ValueError(
                    f"{path} has format version {header['version']} and this release reads "
                    f"up to version {VERSION}; upgrade copula-lib"
                )
            return _read(archive, header)
    except (zipfile.BadZipFile, KeyError) as error:
        raise ValueError(f"{path} is not a whole saved posterior ({error})") from None
