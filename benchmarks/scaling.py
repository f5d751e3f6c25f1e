"""Time against the number of rows, as a table and as scaling.png."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import copula_lib as cl
from benchmarks.timing import curve_sample, duration, median_seconds, mixed_table
from copula_lib.extended_rank.chain import Chain
from copula_lib.extended_rank.latents.state import Ordering
from copula_lib.extended_rank.models.learnt import LearntModel
from copula_lib.plots.theme import legend, method_looks, panels, save, styled
from copula_lib.ranks.levels import sort_levels

SIZES = [100, 1000, 10_000, 100_000, 1_000_000]


def one_scan(n: int) -> float:
    ordering = Ordering.of([sort_levels(column) for column in mixed_table(n, 10).to_numpy().T])
    chain, scans = (
        Chain.start(ordering, LearntModel(10), np.random.default_rng(1)),
        max(4, 20_000 // n),
    )
    chain.climb()
    chain.settle()
    return median_seconds(lambda: chain.draw(scans))[0] / scans


def on_pair(estimator: Callable[..., Any], margins: tuple[str, str], n: int) -> float:
    x, y = cl.sample("normal", n, rho=0.5, margins=margins, seed=1).T
    return median_seconds(lambda: estimator(x, y))[0]


WORK: dict[str, Callable[[int], float]] = {
    "One scan, 10 columns": one_scan,
    "Pseudo-likelihood": partial(on_pair, cl.pseudo_likelihood, ("normal", "normal")),
    "Polyserial": partial(on_pair, cl.polyserial, ("normal", "ordinal")),
    "Polychoric": partial(on_pair, cl.polychoric, ("ordinal", "ordinal")),
    "Posterior of Spearman's rho": partial(on_pair, cl.dependence, ("normal", "normal")),
    "Conditional curve": lambda n: median_seconds(
        partial(cl.conditional_dependence, *curve_sample(n).T)
    )[0],
}


def run(folder: Path, only: str) -> Iterator[list[str]]:
    yield ["Work", *(f"n = {n:,}" for n in SIZES)]
    looks = method_looks(WORK)
    with styled():
        figure, ((axes,),) = panels(1, 1, 0.5)
        for name, measure in WORK.items():
            seconds = [measure(n) for n in SIZES]
            axes.loglog(SIZES, seconds, **looks[name])
            yield [name, *map(duration, seconds)]
        axes.loglog(SIZES[1:], np.array(SIZES[1:]) * 1e-8, ":", color="grey")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_major_formatter(lambda seconds, _: duration(seconds))
        axes.set(xlabel="Rows", ylabel="Time")
        legend(
            figure,
            [*looks, "Linear growth"],
            [*looks.values(), {"color": "grey", "linestyle": ":"}],
        )
        save(figure, [folder / "scaling.png"], dpi=150)
