"""Hoff's analysis of the 1994 General Social Survey, as tables."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

from copula_lib.extended_rank.fit import rank_likelihood
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.optimise import maximise
from copula_lib.tables.posteriors import save_posterior
from copula_lib.tables.reading import dataset
from copula_lib.tables.writing import write_csv


def _linear(design: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    beta, (squares,), *_ = np.linalg.lstsq(design, y)
    df = len(y) - len(beta)
    se = np.sqrt(squares / df * np.linalg.inv(design.T @ design).diagonal())
    return beta, se, 2 * stdtr(df, -np.abs(beta / se))


def _poisson(design: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    def likelihood(beta: Floats) -> tuple[float, Floats, Floats]:
        mean = np.exp(design @ beta)
        return y @ np.log(mean) - mean.sum(), (y - mean) @ design, (design.T * mean) @ design

    beta, _, information, _ = maximise(likelihood, np.zeros(design.shape[1]))
    se = np.sqrt(np.linalg.inv(information).diagonal())
    return beta, se, 2 * ndtr(-np.abs(beta / se))


def classical_regressions(data: pd.DataFrame) -> pd.DataFrame:
    """Income on the rest by least squares, and children on the rest by Poisson regression."""
    complete, tables = data.dropna().astype(float), []
    for response, model, fit in (("INC", "linear", _linear), ("CHILD", "Poisson", _poisson)):
        others = complete.drop(columns=response)
        beta, se, p_value = fit(
            np.column_stack([np.ones(len(others)), others]), complete[response].to_numpy()
        )
        columns = {
            "predictor": others.columns,
            "estimate": beta[1:],
            "se": se[1:],
            "p_value": p_value[1:],
        }
        tables.append(pd.DataFrame({"response": response, "model": model, **columns}))
    return pd.concat(tables, ignore_index=True)


def analyse_survey(folder: Path, seed: int, chains: int, draws: int, level: float) -> None:
    data, rng = dataset("gss1994"), np.random.default_rng(seed)
    posterior = rank_likelihood(
        data, seed=rng, chains=chains, draws=draws, prior_df=data.shape[1] + 2
    )
    tables = {name: posterior.table(name, level) for name in posterior.summaries} | {
        "margins": data.melt(var_name="column")
        .groupby(["column", "value"], sort=False)
        .size()
        .reset_index(name="count"),
        "classical_regressions": classical_regressions(data),
        "check_degree": posterior.predictive_check(
            "DEG", ["PINC"], level=level, seed=rng
        ).reset_index(),
        "check_income": posterior.predictive_check(
            "INC", ["PINC", "DEG"], "mean", level, rng
        ).reset_index(),
    }
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv", "%.6g")
    save_posterior(posterior, folder / "posterior.zip")
