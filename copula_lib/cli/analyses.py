"""What `copula`, `conditional` and `simulate` do."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import pandas as pd

import copula_lib as cl
from copula_lib.cli.exports import file_names, write_files
from copula_lib.cli.terminal import Output, chosen_seed, note
from copula_lib.numerics.checks import check_count, tail_probabilities
from copula_lib.result import p_value_text
from copula_lib.tables.numbers import whole_if_possible
from copula_lib.tables.writing import write_csv
from copula_lib.tables.yaml_values import with_exponents

_MOST_PAIRS = 20_000  # of 200 columns; some minutes of fits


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
    output.claim(file_names(["measures", "families"], ["fitted_copula"] * alone))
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
        write_files(output, tables, {"fitted_copula": [fit, seed or 0]} if alone else {})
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

    output.claim(file_names(["curve"], ["curve"]))
    seed = chosen_seed(seed)
    curve = cl.conditional_dependence(
        table.iloc[:, 0], table.iloc[:, 1], table.iloc[:, 2:], seed=seed, **options
    )
    note("\n".join([f"Used {curve.n:,} rows for {MEASURES[curve.measure]}.", *curve.notes()]))
    pvalue = curve.constancy_test(seed=seed).pvalue
    note(f"Test of constant dependence: {p_value_text(pvalue)}.")
    bands = curve.bands(at or None, level)
    # A covariate may have the name of one of the bands' own columns.
    bands = bands.rename_axis(
        [f"{name}_" if name in bands else name for name in bands.index.names]
    ).reset_index()
    if output.folder:
        write_files(output, {"curve": bands}, {"curve": [curve, level]})
    output.print(bands)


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
