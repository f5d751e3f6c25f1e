"""Multiple imputation from the latents of the missing cells."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import pandas as pd

from copula_lib.extended_rank.chain import Chain
from copula_lib.extended_rank.runner import running
from copula_lib.numerics.arrays import Integers
from copula_lib.numerics.checks import check_count
from copula_lib.ranks.table import take_rows

MAX_IMPUTED_CELLS = 500_000_000
_SPACING = (10, 1000)  # scans between tables; a gap's own latent needs a few, however well V mixes


def donors(chain: Chain) -> Iterator[Integers]:
    """For each column, the row whose value each row takes: its own, unless that is a gap.

    A gap takes the observed cell with the nearest latent. The observed quantiles would not do:
    they are biased when the gaps depend on other columns.
    """
    for j, (latent, rows) in enumerate(zip(chain.columns(), chain.ordering.rows, strict=True)):
        source, seen = np.arange(len(rows)), chain.ordering.observed(j)
        if seen < len(rows):
            observed = rows[latent[rows[:seen]].argsort()]
            midpoints = (latent[observed[1:]] + latent[observed[:-1]]) / 2
            source[rows[seen:]] = observed[np.searchsorted(midpoints, latent[rows[seen:]])]
        yield source


def impute(
    data: pd.DataFrame,
    names: Sequence[Hashable],
    scans_per_effective_draw: float,
    chains: Sequence[Chain],
    m: int,
    rng: np.random.Generator,
) -> list[pd.DataFrame]:
    """Carry the chains on, and complete the named columns at states that are independent."""
    check_count("m", m)
    check_count("m x rows x columns", m * data.size, most=MAX_IMPUTED_CELLS)
    spacing = int(np.clip(2 * scans_per_effective_draw, *_SPACING))
    states, tables = [chain.copy(rng) for chain in chains[:m]], list[pd.DataFrame]()
    with running(states) as runner:
        while len(tables) < m:
            runner.skip(spacing, f"Imputing ({len(tables)} of {m})")
            for chain in states[: m - len(tables)]:
                filled = dict(zip(names, donors(chain), strict=True))
                rows = [filled.get(name, np.arange(len(data))) for name in data.columns]
                tables.append(take_rows(data, rows).set_axis(data.index))
    return tables
