"""The commands and their options. Each imports its work only when it runs, so help is quick."""

import logging
import os
import shlex
import sys
import warnings
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Context, Option

import copula_lib
from copula_lib.cli import options as shared
from copula_lib.cli.fit_options import Show, refuse_unused
from copula_lib.cli.options import listed

app = typer.Typer(
    help="Estimate dependence when margins are unknown or discrete.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"copula-lib {copula_lib.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        Option(
            "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
        ),
    ] = False,
) -> None:
    pass


@app.command()
def fit(
    context: Context,
    file: shared.File,
    method: Annotated[
        Literal["rank", "mixed"],
        Option(help="The rank likelihood, or an estimate for each pair."),
    ] = "rank",
    show: Show = None,
    given: Annotated[
        list[str] | None,
        Option(metavar="A,B,...", help="Adjust the partial correlations for these alone (rank)."),
    ] = None,
    covariates: shared.Covariates = None,
    unordered: shared.Unordered = None,
    clusters: shared.Clusters = None,
    weights: Annotated[
        str | None, Option(metavar="COLUMN", help="The sampling weights (mixed).")
    ] = None,
    strata: Annotated[
        str | None, Option(metavar="COLUMN", help="Each row's stratum (mixed).")
    ] = None,
    factors: shared.Factors = None,
    sparse: shared.Sparse = False,
    prior_df: shared.PriorDf = None,
    false_discovery_rate: Annotated[
        float, Option(help="The expected share of false edges in the graph (rank).")
    ] = 0.05,
    chains: Annotated[int, Option(help="The number of chains (rank).")] = 4,
    draws: Annotated[
        int | None, Option(help="Draws for each chain; else until converged (rank).")
    ] = None,
    margins: Annotated[
        Literal["ranks", "normal"],
        Option(help="Assume nothing of continuous columns, or that they are normal (mixed)."),
    ] = "ranks",
    ordinal: Annotated[
        list[str] | None, Option(metavar="A,B,...", help="Treat as ordinal (mixed).")
    ] = None,
    continuous: Annotated[
        list[str] | None, Option(metavar="A,B,...", help="Treat as continuous (mixed).")
    ] = None,
    level: shared.Level = 0.95,
    seed: shared.Seed = None,
    form: shared.Format = "table",
    out: shared.Out = None,
    force: shared.Force = False,
    columns: shared.Columns = None,
    exclude: shared.Exclude = None,
    order: shared.Order = None,
    missing: shared.Missing = None,
    decimal: shared.Decimal = None,
    date_order: shared.DateOrder = None,
    sheet: shared.Sheet = None,
    header_row: shared.HeaderRow = None,
    skip_rows: shared.SkipRows = None,
    separator: shared.Separator = None,
    encoding: shared.Encoding = None,
) -> None:
    """Estimate the correlations among a table's columns."""
    from copula_lib.cli import fitting, input_table, terminal

    usual = "loadings" if factors else "edges" if sparse else "correlation"
    shown = show or ("partial_correlation" if given else usual)
    refuse_unused(context, method, shown)
    options = shared.model_options(context.params) | {"chains": chains, "draws": draws}
    output = terminal.Output(form, out, force, file)
    table = input_table.read(file, listed(columns) or None, context.params)
    roles = input_table.roles_in(table, context.params)
    if method == "mixed":
        types = {"ordinal": listed(ordinal), "continuous": listed(continuous)}
        fitting.fit_mixed(table, shown, level, output, margins, types, roles)
    else:
        asked = fitting.Asked(shown, level, false_discovery_rate, listed(given))
        fitting.fit_rank(table, asked, output, seed, **options, **roles)


@app.command()
def copula(
    context: Context,
    file: shared.File,
    x: Annotated[str | None, Option(help="One column of a pair; else all pairs.")] = None,
    y: Annotated[str | None, Option(help="The pair's other column.")] = None,
    families: Annotated[
        list[str] | None, Option(metavar="A,B,...", help="The candidate families; else all.")
    ] = None,
    show: Annotated[Literal["measures", "families"], Option(help="What to print.")] = "measures",
    test: Annotated[bool, Option("--test", help="Test the fit; costs 200 fits a pair.")] = False,
    level: shared.Level = 0.95,
    seed: shared.Seed = None,
    form: shared.Format = "table",
    out: shared.Out = None,
    force: shared.Force = False,
    columns: shared.Columns = None,
    exclude: shared.Exclude = None,
    order: shared.Order = None,
    missing: shared.Missing = None,
    decimal: shared.Decimal = None,
    date_order: shared.DateOrder = None,
    sheet: shared.Sheet = None,
    header_row: shared.HeaderRow = None,
    skip_rows: shared.SkipRows = None,
    separator: shared.Separator = None,
    encoding: shared.Encoding = None,
) -> None:
    """Fit a copula to one pair of columns or to all, averaging over families."""
    from copula_lib.cli import analyses, input_table, terminal

    pair = [name for name in (x, y) if name is not None]
    if len(pair) == 1 or (pair and (columns or exclude)):
        raise ValueError("give both --x and --y for one pair, or --columns or --exclude for many")
    if test and show == "families" and out is None:
        raise ValueError("--test needs --show measures, or --out")
    output = terminal.Output(form, out, force, file)
    table = input_table.read(file, pair or listed(columns) or None, context.params)
    analyses.copula(table, listed(families) or None, show, level, output, test, seed)


@app.command()
def conditional(
    context: Context,
    file: shared.File,
    x: Annotated[str, Option(help="The first response's column.")],
    y: Annotated[str, Option(help="The second response's column.")],
    given: Annotated[list[str], Option(metavar="A,B,...", help="The covariates' columns.")],
    unordered: shared.Unordered = None,
    measure: Literal["kendall", "spearman"] = "kendall",
    method: Literal["gp", "betel", "spline"] = "gp",
    shape: Annotated[
        str | None,
        Option(help="For a spline: increasing, decreasing, monotone, convex or concave."),
    ] = None,
    at: Annotated[
        list[str] | None,
        Option(metavar="A,B,...", help="Values of one covariate to read the curve at."),
    ] = None,
    level: shared.Level = 0.95,
    seed: shared.Seed = None,
    form: shared.Format = "table",
    out: shared.Out = None,
    force: shared.Force = False,
    order: shared.Order = None,
    missing: shared.Missing = None,
    decimal: shared.Decimal = None,
    date_order: shared.DateOrder = None,
    sheet: shared.Sheet = None,
    header_row: shared.HeaderRow = None,
    skip_rows: shared.SkipRows = None,
    separator: shared.Separator = None,
    encoding: shared.Encoding = None,
) -> None:
    """Estimate how the dependence of two columns changes with others."""
    from copula_lib.cli import analyses, input_table, terminal

    if at and len(listed(given)) > 1:
        raise ValueError("--at needs a single covariate")
    if not {*map(str.casefold, listed(unordered))} <= {*map(str.casefold, listed(given))}:
        raise ValueError("--unordered takes columns that are among those --given")
    output = terminal.Output(form, out, force, file)
    table = input_table.read(file, [x, y, *listed(given)], context.params, listed(given))
    points = input_table.points_of(table.iloc[:, 2], listed(at), date_order)
    analyses.conditional(
        table, points, level, output, seed, measure=measure, method=method, shape=shape
    )


@app.command()
def impute(
    context: Context,
    file: shared.File,
    m: Annotated[int, Option("--m", "-m", min=1, help="The number of completed tables.")] = 5,
    covariates: shared.Covariates = None,
    unordered: shared.Unordered = None,
    clusters: shared.Clusters = None,
    factors: shared.Factors = None,
    sparse: shared.Sparse = False,
    prior_df: shared.PriorDf = None,
    seed: shared.Seed = None,
    form: shared.Format = "csv",
    out: shared.Out = None,
    force: shared.Force = False,
    columns: shared.Columns = None,
    exclude: shared.Exclude = None,
    order: shared.Order = None,
    missing: shared.Missing = None,
    decimal: shared.Decimal = None,
    date_order: shared.DateOrder = None,
    sheet: shared.Sheet = None,
    header_row: shared.HeaderRow = None,
    skip_rows: shared.SkipRows = None,
    separator: shared.Separator = None,
    encoding: shared.Encoding = None,
) -> None:
    """Fill a table's gaps several times over. Columns left out are copied as they stand."""
    from copula_lib.cli import imputations, input_table, terminal

    options = shared.model_options(context.params)
    output = terminal.Output(form, out, force, file)
    read = input_table.read_with_copy(file, listed(columns) or None, context.params)
    options |= input_table.roles_in(read.table, context.params)
    imputations.impute(read, m, output, seed, **options)


@app.command()
def pool(
    files: Annotated[
        list[Path],
        Argument(
            help="A table for each imputation, with the columns estimand, estimate and se, as from "
            "fit --show tidy --format csv.",
            exists=True,
            dir_okay=False,
        ),
    ],
    df: Annotated[
        float | None,
        Option(help="The degrees of freedom without gaps; else the tables' own, or infinite."),
    ] = None,
    level: shared.Level = 0.95,
    form: shared.Format = "table",
    out: shared.Out = None,
    force: shared.Force = False,
) -> None:
    """Join the results from several imputations, by Rubin's rules."""
    from copula_lib.cli import imputations, terminal

    imputations.pool(files, df, level, terminal.Output(form, out, force))


@app.command()
def simulate(
    family: Annotated[
        str, Option(help="normal, t, frank, clayton, gumbel, joe or bb1.")
    ] = "normal",
    n: Annotated[int, Option("--n", "-n", help="The number of rows.")] = 100,
    tau: Annotated[float | None, Option(help="The strength, as Kendall's tau.")] = None,
    rho: Annotated[float | None, Option(help="The strength of a normal or t copula.")] = None,
    theta: Annotated[float | None, Option(help="The strength of another copula.")] = None,
    df: Annotated[float | None, Option(help="The t copula's degrees of freedom; else 4.")] = None,
    delta: Annotated[float | None, Option(help="BB1's delta; else 1 + theta / 2.")] = None,
    rotation: Annotated[int, Option(help="0, 90, 180 or 270; 90 and 270 negate tau.")] = 0,
    margins: Annotated[
        str,
        Option(
            help="One for each variable: gamma,bernoulli or 'normal,{name: ordinal, levels: 4}'."
        ),
    ] = "uniform,uniform",
    seed: shared.Seed = None,
    form: shared.Format = "csv",
    out: shared.Out = None,
    force: shared.Force = False,
) -> None:
    """Draw a sample from a copula."""
    from copula_lib.cli import analyses, terminal

    analyses.simulate(
        family,
        n,
        margins,
        terminal.Output(form, out, force),
        seed,
        tau=tau,
        rho=rho,
        theta=theta,
        df=df,
        delta=delta,
        rotation=rotation,
    )


@app.command()
def replay(
    study: Annotated[Path, Argument(help="A study's folder, such as results/comparison.")],
    method: Annotated[str, Option(help="The method's name.")],
    cell: Annotated[int, Option(help="As in failures.csv or estimates.parquet.")],
    replicate: Annotated[int, Option(help="As in failures.csv or estimates.parquet.")],
    sample: Annotated[
        Path | None, Option(metavar="FILE", help="Write the sample to a .csv, .parquet or .npy.")
    ] = None,
) -> None:
    """Run a study's method on one replicate again, and show its result or its traceback."""
    import traceback

    from copula_lib.engine import replay as study_replay

    try:
        outcome = study_replay.replay(study, method, cell, replicate, sample)
    except study_replay.MethodError as error:
        traceback.print_exception(error.__cause__)
        sys.exit(1)
    for name, value in outcome.items():
        print(f"{name}: {value}")


@app.command()
def new(folder: Annotated[Path, Argument(help="Where to write it.", file_okay=False)]) -> None:
    """Write a small simulation study of your own, ready to run and to edit."""
    from copula_lib.workflow.project import new_project

    print(f"Wrote {', '.join(new_project(folder))}.")
    print(f"Run it with: cd {shlex.quote(str(folder))} && snakemake --cores 2")


def main() -> None:
    """Notes, warnings and errors go to standard error, an error as one line."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("copula_lib").setLevel(logging.INFO)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="copula-lib", standalone_mode=False)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    except (KeyboardInterrupt, typer.Abort):
        status = 130
    except typer.TyperException as error:
        print(f"Error: {' '.join(error.format_message().split())}", file=sys.stderr)
        status = 2
    except (ValueError, OSError, MemoryError) as error:
        message = getattr(error, "for_command_line", None) or str(error) or "out of memory"
        print(f"Error: {' '.join(message.splitlines())}", file=sys.stderr)
        status = 1
    sys.exit(status)
