"""What each command does. Estimators and figures are imported only by the runs that need them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

import copula_lib as cl
from copula_lib.cli.terminal import Output, chosen_seed, note
from copula_lib.numerics.checks import check_count, tail_probabilities
from copula_lib.tables.assembly import find_column
from copula_lib.tables.numbers import whole_if_possible
from copula_lib.tables.writing import write_csv, write_latex
from copula_lib.tables.yaml_values import with_exponents

_MOST_PAIRS = 20_000  # of 200 columns; some minutes of fits


def _files(tables: Iterable[str], figures: Iterable[str]) -> list[str]:
    names = [f"{name}.{suffix}" for name in tables for suffix in ("csv", "tex")]
    return names + [f"{name}.{suffix}" for name in figures for suffix in ("pdf", "png")]


def _write(output: Output, tables: Mapping[str, pd.DataFrame], figures: Mapping[str, Any]) -> None:
    """`figures` maps functions of the plots package to their arguments."""
    from copula_lib import plots

    assert output.folder
    for name, table in tables.items():
        write_csv(table, output.folder / f"{name}.csv")
        write_latex(table, output.folder / f"{name}.tex")
    for name, arguments in figures.items():
        figure = getattr(plots, name)(*arguments)
        plots.save(figure, [output.folder / file for file in _files((), [name])])
    note(f"Wrote the tables and figures to {output.folder}.")


def _posterior(table: pd.DataFrame, seed: int, **options: Any) -> Any:
    posterior = cl.rank_likelihood(table, seed=seed, **options)
    _, chains, draws = posterior.draws.shape
    complete, state = (
        table.notna().all(axis=1).sum(),
        "converged" if posterior.converged else "NOT converged",
    )
    note(
        f"Used all {len(table):,} rows, of which {complete:,} are complete. "
        f"Model: {posterior.model.label}. {chains} chains of {draws:,} draws: {state}."
    )
    for line in posterior.advice():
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
    table: pd.DataFrame,
    show: str,
    level: float,
    rate: float,
    output: Output,
    seed: int | None,
    **options: Any,
) -> None:
    from copula_lib.extended_rank.edges import check_rate

    tail_probabilities(level)
    check_rate(rate)
    names, figures = _rank_outputs(table.shape[1], options["factors"], options["sparse"])
    output.claim([*_files([*names, "graph"], figures), "posterior.zip"])
    posterior = _posterior(table, chosen_seed(seed), **options)
    tables = {}
    if "graph" in (show, *figures * bool(output.folder)):
        graph = posterior.graph(false_discovery_rate=rate)
        tables["graph"] = _edge_table(graph, options["sparse"])
    if output.folder:
        cl.save_posterior(posterior, output.folder / "posterior.zip")
        tables |= {name: posterior.table(name, level) for name in names}
        sources = {"intervals": tables.get("correlation"), "loadings": tables.get("loadings")}
        sources |= {"graph": graph} if "graph" in tables else {}
        _write(output, tables, {name: [sources.get(name, posterior)] for name in figures})
    output.print(tables[show] if show in tables else posterior.table(show, level))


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
    ordinal: Sequence[str],
    continuous: Sequence[str],
) -> None:
    output.claim(_files(["matrix", "pairs"], ["heat_map"]))
    ordinal, continuous = (
        [find_column(name, table) for name in names] for names in (ordinal, continuous)
    )
    result = cl.mixed_correlation(table, margins=margins, ordinal=ordinal, continuous=continuous)
    note("\n".join(result.notes()))
    corner = "column" + "_" * any(name == "column" for name in table)
    matrix = result.matrix.reset_index(names=corner)
    pairs = result.pairs.join(result.tidy(level)[["lower", "upper"]])
    if output.folder:
        _write(output, {"matrix": matrix, "pairs": pairs}, {"heat_map": [result]})
    output.print(pairs if show == "pairs" else matrix)


def _pair_tables(fit: Any, level: float, test_seed: int | None) -> dict[str, pd.DataFrame]:
    measures = fit.tidy(level).assign(n=fit.n, best=fit.best)
    if test_seed is not None:
        measures["fit_pvalue"] = fit.fit_test(seed=test_seed).pvalue
    names = dict(zip("xy", fit.names, strict=True))
    tables = {"measures": measures, "families": fit.families}
    return {name: each.assign(**names)[[*names, *each]] for name, each in tables.items()}


def copula(
    table: pd.DataFrame,
    families: Sequence[str] | None,
    show: str,
    level: float,
    output: Output,
    test: bool,
    seed: int | None,
) -> None:
    """Every pair of the table's columns. Among several, a pair that cannot be fitted is noted."""
    tail_probabilities(level)
    for name in families or ():
        cl.family(name)
    check_count("the number of columns", table.shape[1], least=2)
    check_count("the number of pairs", table.shape[1] * (table.shape[1] - 1) // 2, most=_MOST_PAIRS)
    alone, found = table.shape[1] == 2, []
    output.claim(_files(["measures", "families"], ["fitted_copula"] * alone))
    test_seed = chosen_seed(seed) if test else None
    for x, y in combinations(table, 2):
        try:
            fit = cl.fit_copula(table[x], table[y], families)
        except ValueError as error:
            if alone:
                raise
            note(f"Left out {x} and {y}: {error}.")
            continue
        note(" ".join([f"{x} and {y}:", *fit.notes()]))
        found.append(_pair_tables(fit, level, test_seed))
    if not found:
        raise ValueError("no pair of columns could be fitted")
    tables = {name: pd.concat([each[name] for each in found]) for name in found[0]}
    if output.folder:
        _write(output, tables, {"fitted_copula": [fit, seed or 0]} if alone else {})
    output.print(tables[show])


def conditional(
    table: pd.DataFrame,
    at: Sequence[Any],
    level: float,
    output: Output,
    seed: int | None,
    **options: Any,
) -> None:
    from copula_lib.conditional.curve import MEASURES

    output.claim(_files(["curve"], ["curve"]))
    seed = chosen_seed(seed)
    curve = cl.conditional_dependence(
        table.iloc[:, 0], table.iloc[:, 1], table.iloc[:, 2:], seed=seed, **options
    )
    note("\n".join([f"Used {curve.n:,} rows for {MEASURES[curve.measure]}.", *curve.notes()]))
    pvalue = curve.constancy_test(seed=seed).pvalue
    note(f"Test of constant dependence: {'p < 0.001' if pvalue < 0.001 else f'p = {pvalue:.3f}'}.")
    bands = curve.bands(at or None, level)
    bands = bands.rename_axis(
        [f"{name}_" if name in bands else name for name in bands.index.names]
    ).reset_index()
    if output.folder:
        _write(output, {"curve": bands}, {"curve": [curve, level]})
    output.print(bands)


def _gaps_filled(cells: pd.Series, read: pd.Series, filled: pd.Series) -> pd.Series:
    """The file's `cells`, where each gap in `read` is written like a cell of its `filled` value."""
    gaps = read.isna().to_numpy()
    donors = np.flatnonzero(~gaps & ~read.duplicated().to_numpy())
    source = np.arange(len(cells))
    source[gaps] = donors[pd.Index(read.iloc[donors]).get_indexer(filled[gaps])]
    return cells.take(source).reset_index(drop=True)


def impute(
    table: pd.DataFrame, whole: pd.DataFrame, m: int, output: Output, seed: int | None, **model: Any
) -> None:
    """`whole` has every cell of the file as it stands, and `table` the columns of the model."""
    names = [f"imputed_{k + 1}.csv" for k in range(min(m, 100_000))]
    output.claim([*names, "posterior.zip"])
    seed = chosen_seed(seed)
    posterior, completed = _posterior(table, seed, **model), []
    for filled in posterior.impute(m, seed=seed + 1):
        merged = whole.copy()
        for name, series in filled.items():
            if output.form == "json" and not output.folder:  # where a number is not text
                merged[name] = (
                    whole_if_possible(series) if series.dtype.kind == "f" else series
                ).array
            else:
                merged[name] = _gaps_filled(whole[name], table[name], series)
        completed.append(merged)
    note(f"Filled {table.isna().sum().sum():,} gaps, {m} times.")
    if output.folder:
        for name, each in zip(names, completed, strict=True):
            write_csv(each, output.folder / name)
        cl.save_posterior(posterior, output.folder / "posterior.zip")
        note(f"Wrote the tables and the posterior to {output.folder}.")
        return
    label = "imputation" + "_" * ("imputation" in whole)
    output.print(pd.concat(completed, keys=range(1, m + 1), names=[label]).reset_index(level=0))


def simulate(
    family: str, n: int, margins: str, output: Output, seed: int | None, **strength: Any
) -> None:
    import yaml

    output.claim(["sample.csv"])
    try:
        specs = with_exponents(yaml.safe_load(f"[{margins}]"))
    except yaml.YAMLError:
        raise ValueError(
            f"--margins takes margins, such as gamma,bernoulli; got {margins!r}"
        ) from None
    values = cl.sample(family, n, margins=specs, seed=chosen_seed(seed), **strength)
    table = pd.DataFrame(
        values, columns=["x", "y"] if len(specs) == 2 else [f"x{k + 1}" for k in range(len(specs))]
    ).apply(whole_if_possible)
    if output.folder:
        write_csv(table, output.folder / "sample.csv")
    else:
        output.print(table)
