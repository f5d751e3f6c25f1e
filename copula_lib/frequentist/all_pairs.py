"""Every pair of a table. Ordinary pairs are fitted in a compiled loop, the rest one by one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from copula_lib.frequentist.contingency import occupied
from copula_lib.frequentist.counting import cross_bits, mark_levels
from copula_lib.frequentist.design import SurveyDesign
from copula_lib.frequentist.estimate import fisher_ends
from copula_lib.frequentist.latent_cells import Cells, cells_of_pair, cells_of_table
from copula_lib.frequentist.pairs import Pair, Variable, fit_pair, without_rank_noise
from copula_lib.frequentist.two_step import OK, STATUSES, fit_rho
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.checks import tail_probabilities
from copula_lib.numerics.jit import kernel, step, template
from copula_lib.numerics.sums import dot

_MOST_MARKED_LEVELS = 10  # a larger table has more cells than a word has rows to count at once
_MANY_PAIRS = 100  # for fewer, the loop saves under a millisecond and takes seconds to compile
_fisher_ends = step(fisher_ends)


@template
def _record(cells: Cells, found: Floats) -> None:
    """If the fit is ordinary, note rho, its standard error, the rows and the untied rows."""
    rho, se, status, _ = fit_rho(cells, False)
    if status == OK:
        found[0], found[1], found[2], found[3] = rho, se, dot(cells.weights, None), cells.moments[0]


@kernel
def _fit_marked(bits: Integers, starts: Integers, pairs: Integers, found: Floats) -> None:
    """Column j's levels are `bits[starts[j]:starts[j + 1]]`. `pairs` is as from `_numbered`."""
    for k in range(len(pairs)):
        i, j = pairs[k, 1], pairs[k, 2]
        first, second = bits[starts[i] : starts[i + 1]], bits[starts[j] : starts[j + 1]]
        table = occupied(cross_bits(first, second))
        if min(table.shape) > 1:
            _record(cells_of_table(table), found[pairs[k, 0]])


@kernel
def _fit_coded(
    codes: Integers, sizes: Integers, ordinal: Integers, pairs: Integers, found: Floats
) -> None:
    for k in range(len(pairs)):
        i, j = pairs[k, 1], pairs[k, 2]
        cells = cells_of_pair(
            codes[i], sizes[i], ordinal[i] > 0, codes[j], sizes[j], ordinal[j] > 0
        )
        if cells is not None:
            _record(cells, found[pairs[k, 0]])


@kernel
def _intervals(values: Floats, errors: Floats, sizes: Integers, quantile: float) -> Floats:
    ends = np.empty((len(values), 2))
    for k in range(len(values)):
        ends[k, 0], ends[k, 1] = _fisher_ends(values[k], quantile * errors[k], sizes[k])
    return ends


@dataclass(frozen=True)
class PairFits:
    """An entry for each pair, in the order of the matrix's upper triangle."""

    values: Floats
    errors: Floats
    sizes: Integers
    statuses: Integers  # as indices of STATUSES
    apart: dict[int, Pair]  # those fitted one by one, which have their own intervals

    def intervals(self, level: float) -> Floats:
        """(pairs, 2)."""
        quantile = float(stdtrit(np.inf, tail_probabilities(level)[1]))
        ends = _intervals(self.values, self.errors, self.sizes, quantile)
        for k, pair in self.apart.items():
            ends[k] = pair.interval(level)
        return ends


def _numbered(first: Integers, second: Integers, chosen: Integers) -> Integers:
    """A row for each chosen pair: its number, and its two columns."""
    return np.column_stack([chosen, first[chosen], second[chosen]])


def _fit_ordinary(
    variables: Sequence[Variable], first: Integers, second: Integers, margins: str, found: Floats
) -> None:
    """`_record` each pair in its row of `found`, which stays zero where the pair needs more."""
    rows = len(variables[0].levels.codes)
    sizes = np.array([each.levels.size for each in variables])
    ordinal = np.array([each.ordinal for each in variables])
    marked = ordinal & (sizes <= _MOST_MARKED_LEVELS)
    by_bits = marked[first] & marked[second]
    if by_bits.any():
        starts = np.append(0, np.cumsum(sizes * marked))
        bits = np.zeros((starts[-1], -(-rows // 64)), np.int64)
        for j in np.flatnonzero(marked).tolist():
            mark_levels(variables[j].levels.rows, variables[j].levels.starts, bits[starts[j] :])
        _fit_marked(bits, starts, _numbered(first, second, np.flatnonzero(by_bits)), found)
    ranked = np.array([not each.scored for each in variables]) if margins == "ranks" else ordinal
    if len(by_codes := np.flatnonzero(ranked[first] & ranked[second] & ~by_bits)):
        codes = np.array([each.levels.codes for each in variables])
        _fit_coded(codes, sizes, ordinal.astype(int), _numbered(first, second, by_codes), found)


def fit_pairs(
    variables: Sequence[Variable],
    first: Integers,
    second: Integers,
    margins: str,
    design: SurveyDesign | None,
) -> PairFits:
    """`fit_pair` for the variables that `first` and `second` number."""
    found = np.zeros((len(first), 4))
    if design is None and len(first) >= _MANY_PAIRS:
        _fit_ordinary(variables, first, second, margins, found)
    values, errors, rows, untied = found.T.copy()
    if len(noisy := np.flatnonzero(untied)):
        values[noisy], errors[noisy] = without_rank_noise(
            values[noisy], errors[noisy], untied[noisy] / rows[noisy], rows[noisy]
        )
    sizes, statuses, apart = rows.astype(np.int64), np.full(len(rows), OK), {}
    for k in np.flatnonzero(sizes == 0).tolist():
        apart[k] = pair = fit_pair(variables[first[k]], variables[second[k]], margins, design)
        values[k], errors[k], sizes[k] = pair.fit.value, pair.fit.se, pair.n
        statuses[k] = STATUSES.index(pair.fit.status)
    return PairFits(values, errors, sizes, statuses, apart)
