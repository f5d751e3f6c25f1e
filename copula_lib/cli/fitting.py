"""What `fit` does. Estimators and figures are imported only by the runs that need them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

import copula_lib as cl
from copula_lib.cli.exports import POSTERIOR, file_names, write_files
from copula_lib.cli.terminal import Output, chosen_seed, note
from copula_lib.numerics.checks import tail_probabilities
from copula_lib.tables.assembly import find_column

_TABLE_OF_ROLE = {"covariates": "effects", "clusters": "intraclass_correlation"}
# What only some fits write to --out, so that a file of this name may be left from another.
_OF_SOME_FITS = (
    *("correlation", "regression", "partial_correlation", "graph", "intervals", "traces"),
    *("edges", "loadings", "uniquenesses", "scores", "scree", "matrix", "pairs"),
    *_TABLE_OF_ROLE.values(),
)


class Asked(NamedTuple):
    """What is wanted of a posterior."""

    show: str
    level: float
    false_discovery_rate: float
    given: Sequence[str]


def _claim(output: Output, names: Sequence[str]) -> None:
    output.claim(names)
    others = [*file_names(_OF_SOME_FITS, _OF_SOME_FITS), POSTERIOR]
    output.note_strays(name for name in others if name not in names)


def fitted_posterior(table: pd.DataFrame, seed: int, **options: Any) -> Any:
    posterior = cl.rank_likelihood(table, seed=seed, **options)
    _, chains, draws = posterior.draws.shape
    complete = posterior.data.notna().all(axis=1).sum()
    state = "converged" if posterior.converged else "NOT converged"
    note(
        f"Used all {len(table):,} rows, of which {complete:,} are complete. "
        f"Model: {posterior.model.label}. {chains} chains of {draws:,} draws: {state}."
    )
    for line in (*posterior.adjustment.notes(), *posterior.advice()):
        note(line)
    return posterior


def _rank_outputs(p: int, factors: int | None, sparse: bool) -> tuple[list[str], list[str]]:
    """The tables and figures of --out. Past a full matrix's limit, none has a row for each pair."""
    from copula_lib.extended_rank.fit import MAX_COLUMNS

    kind = cl.FactorPosterior if factors else cl.SparsePosterior if sparse else cl.RankPosterior
    figures = ["heat_map", *["loadings", "scree"] * bool(factors)]
    if p > MAX_COLUMNS:
        return [name for name in kind.summaries if name not in cl.RankPosterior.summaries], figures
    return list(kind.summaries), [*figures, "intervals", "graph", "traces"]


def fit_rank(
    table: pd.DataFrame, asked: Asked, output: Output, seed: int | None, **options: Any
) -> None:
    from copula_lib.extended_rank.edges import check_rate
    from copula_lib.extended_rank.posterior import check_summary

    show, level, rate, given = asked
    tail_probabilities(level)
    check_rate(rate)
    given = [find_column(name, table) for name in given]
    p = table.shape[1] - sum(len(options.get(role, ())) for role in _TABLE_OF_ROLE)
    if show in ("graph", *cl.RankPosterior.summaries):
        check_summary(p * (p - 1) // (1 if show == "regression" else 2))
    names, figures = _rank_outputs(p, options["factors"], options["sparse"])
    names += [name for role, name in _TABLE_OF_ROLE.items() if role in options]
    written = [*names, *["tidy"] * ("correlation" in names)]
    _claim(output, [*file_names([*written, "graph"], figures), POSTERIOR])
    posterior = fitted_posterior(table, chosen_seed(seed), **options)

    def table_of(name: str) -> pd.DataFrame:
        if name == "partial_correlation":
            return posterior.partial_correlation(level, given=given or None)
        return posterior.tidy(level) if name == "tidy" else posterior.table(name, level)

    tables = {}
    if show == "graph" or (output.folder and "graph" in figures):
        graph = posterior.graph(false_discovery_rate=rate)
        tables["graph"] = _edge_table(graph, options["sparse"])
    if output.folder:
        cl.save_posterior(posterior, output.folder / POSTERIOR)
        tables |= {name: table_of(name) for name in written}
        sources = {"intervals": tables.get("correlation"), "loadings": tables.get("loadings")}
        sources |= {"graph": graph} if "graph" in tables else {}
        write_files(output, tables, {name: [sources.get(name, posterior)] for name in figures})
    output.print(tables[show] if show in tables else table_of(show))


def _edge_table(graph: Any, sparse: bool) -> pd.DataFrame:
    facts = [*["probability"] * sparse, "partial_correlation"]
    rows = [[*ends, *map(edge.get, facts)] for *ends, edge in graph.edges(data=True)]
    return pd.DataFrame(rows, columns=["row", "col", *facts])


def fit_mixed(
    table: pd.DataFrame,
    show: str,
    level: float,
    output: Output,
    margins: str,
    types: Mapping[str, Sequence[str]],
    design: Mapping[str, Sequence[str]],
) -> None:
    if len(design.get("clusters", ())) > 1:
        raise ValueError("--method mixed takes one column of --clusters, which lie within --strata")
    _claim(output, file_names(["matrix", "pairs", "tidy"], ["heat_map"]))
    options: dict[str, Any] = {role: name for role, (name,) in design.items()}
    options |= {kind: [find_column(name, table) for name in types[kind]] for kind in types}
    result = cl.mixed_correlation(table, margins=margins, **options)
    note("\n".join(result.notes()))
    corner, tidy = "column" + "_" * any(name == "column" for name in table), result.tidy(level)
    tables = {
        "matrix": result.matrix.reset_index(names=corner),
        "pairs": result.pairs.join(tidy[["lower", "upper"]]),
        "tidy": tidy.assign(df=result.df),  # which `pool` needs
    }
    if output.folder:
        write_files(output, tables, {"heat_map": [result]})
    output.print(tables.get(show, tables["matrix"]))
