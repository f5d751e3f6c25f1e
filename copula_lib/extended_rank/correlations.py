"""Draws of a correlation matrix, in the form that their model stores.

Pairs are numbered as by `numpy.triu_indices`. A "flat" draw is numbered across all chains.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers, blocks
from copula_lib.numerics.diagnostics import mean_size

# A partial correlation that the model holds at zero comes back from an inverse far below this, and
# a drawn one almost never does.
_ROUNDING = 1e-8
_ALL_WATCHED = 45  # columns; their thousand pairs cost less to watch than a scan does


def pair_number(rows: Integers, cols: Integers, p: int) -> Integers:
    """Of the pairs of distinct columns, whichever comes first."""
    low, high = np.minimum(rows, cols), np.maximum(rows, cols)
    return low * (2 * p - low - 1) // 2 + high - low - 1


def to_matrices(pairs: Floats, p: int) -> Floats:
    """(..., p, p) correlation matrices from (pair, ...) correlations."""
    rows, cols = np.triu_indices(p, 1)
    matrices = np.ones((*pairs.shape[1:], p, p))
    matrices[..., rows, cols] = matrices[..., cols, rows] = np.moveaxis(pairs, 0, -1)
    return matrices


@dataclass(frozen=True)
class Correlations(ABC):
    stored: Floats  # (width, chain, draw)
    p: int

    @property
    def shape(self) -> tuple[int, int, int]:
        """Pairs, chains and draws."""
        return self.p * (self.p - 1) // 2, *self.stored.shape[1:]  # type: ignore[return-value]

    @cached_property
    def ends(self) -> tuple[Integers, Integers]:
        """The two columns of each pair."""
        return np.triu_indices(self.p, 1)

    def in_blocks(self) -> Iterator[Floats]:
        """Every pair's draws, a few pairs at a time."""
        return map(self.pairs, blocks(*self.shape))

    @property
    def watched_ends(self) -> tuple[Integers, Integers]:
        """Of the pairs by which convergence is judged."""
        return self.ends

    def watched(self) -> Iterator[Floats]:
        """Those pairs' draws, a few at a time."""
        return self.in_blocks()

    def effective_size(self) -> float:
        """The smallest of those watched, for the mean."""
        sizes = (mean_size(draws).min() for draws in self.watched())
        return float(min(sizes, default=self.stored[0].size))

    def given(self, held: Sequence[int]) -> Callable[[Integers], Floats]:
        """Like `pairs`, for the correlations of other columns given these."""
        if not held:
            return self.pairs
        flat, shape = np.arange(self.stored[0].size), self.shape[1:]
        explained = np.empty((self.p, len(held), len(flat)))  # by each held column, whitened
        for block in blocks(len(flat), len(self.stored) + self.p * len(held)):
            cross = self.submatrices(flat[block], held, range(self.p))
            explained[:, :, block] = np.linalg.solve(np.linalg.cholesky(cross[:, :, held]), cross).T
        left = 1 - (explained**2).sum(axis=1)

        def adjusted(which: Integers) -> Floats:
            rows, cols = (each[which] for each in self.ends)
            shared = (explained[rows] * explained[cols]).sum(axis=1).reshape(-1, *shape)
            return (self.pairs(which) - shared) / np.sqrt(left[rows] * left[cols]).reshape(
                -1, *shape
            )

        return adjusted

    @abstractmethod
    def pairs(self, which: slice | Integers) -> Floats:
        """(pair, chain, draw)."""

    @abstractmethod
    def mean(self) -> Floats:
        """The posterior mean matrix."""

    @abstractmethod
    def submatrices(self, flat: Integers, rows: Sequence[int], cols: Sequence[int]) -> Floats:
        """(draw, row, col) parts of these draws' matrices."""

    @abstractmethod
    def normal_rows(self, flat: Integers, each: int, rng: np.random.Generator) -> Floats:
        """(draw, column, each) standard normals, with these draws' correlations."""

    @abstractmethod
    def partial(self) -> tuple["Correlations", Floats]:
        """Each pair's correlation given all others, and 1 / residual sd (column, chain, draw)."""


class PairDraws(Correlations):
    """Every pair's own draws."""

    def pairs(self, which: slice | Integers) -> Floats:
        return self.stored[which]

    def mean(self) -> Floats:
        return to_matrices(self.stored.mean(axis=(1, 2)), self.p)

    def _matrices(self, flat: Integers) -> Floats:
        return to_matrices(self.stored[:, *np.divmod(flat, self.shape[2])], self.p)

    def submatrices(self, flat: Integers, rows: Sequence[int], cols: Sequence[int]) -> Floats:
        return self._matrices(flat)[:, rows][:, :, cols]

    def normal_rows(self, flat: Integers, each: int, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((len(flat), self.p, each))
        return np.linalg.cholesky(self._matrices(flat)) @ noise

    def partial(self) -> tuple[Correlations, Floats]:
        p, (_, chains, draws), (rows, cols) = self.p, self.shape, self.ends
        partial, roots = np.empty(self.shape), np.empty((p, chains, draws))
        for block in blocks(draws, chains, p, p):
            inverse = np.linalg.inv(to_matrices(self.stored[:, :, block], p)).transpose(2, 3, 0, 1)
            roots[:, :, block] = root = np.sqrt(inverse[range(p), range(p)])
            partial[:, :, block] = -inverse[rows, cols] / (root[rows] * root[cols])
        return PairDraws(partial, p), roots


class GraphDraws(PairDraws):
    """Matrices whose inverses have exact zeros."""

    def watched(self) -> Iterator[Floats]:
        """Columns that no draw joins have a correlation of exactly zero, with nothing to judge."""
        varying = (draws[draws.any(axis=(1, 2))] for draws in self.in_blocks())
        return (draws for draws in varying if len(draws))

    def partial(self) -> tuple[Correlations, Floats]:
        partial, roots = super().partial()
        for draws in partial.in_blocks():
            draws[np.abs(draws) < _ROUNDING] = 0.0
        return partial, roots


class LoadingDraws(Correlations):
    """Loadings L beside residuals of variance 1. Pairs are worked out when they are asked for."""

    @property
    def raw(self) -> Floats:
        """(column, factor, chain, draw)."""
        return self.stored.reshape(self.p, -1, *self.stored.shape[1:])

    def uniquenesses(self, columns: slice | Integers) -> Floats:
        """(column, chain, draw): the share of each latent's variance that is its own."""
        raw = self.raw[columns]
        return 1 / (1 + np.einsum("jkcd,jkcd->jcd", raw, raw, dtype=float))

    def loadings(self, columns: slice | Integers) -> Floats:
        """(column, factor, chain, draw), for latents of variance 1."""
        return self.raw[columns] * np.sqrt(self.uniquenesses(columns))[:, None]

    def _between(self, rows: Integers, cols: Integers) -> Floats:
        used, places = np.unique([rows, cols], return_inverse=True)
        loadings = self.loadings(used)
        out = np.empty((len(rows), *self.shape[1:]))
        for pair, (row, col) in zip(out, places.reshape(2, -1).T, strict=True):
            np.einsum("kcd,kcd->cd", loadings[row], loadings[col], out=pair)
        return out

    def pairs(self, which: slice | Integers) -> Floats:
        return self._between(self.ends[0][which], self.ends[1][which])

    @property
    def watched_ends(self) -> tuple[Integers, Integers]:
        """With many columns, each with the next, and with one half way round the table."""
        if self.p <= _ALL_WATCHED:
            return self.ends
        each, half = np.arange(self.p), np.arange(self.p // 2)
        return np.r_[each, half], np.r_[(each + 1) % self.p, half + self.p // 2]

    def watched(self) -> Iterator[Floats]:
        rows, cols = self.watched_ends
        for block in blocks(len(rows), *self.shape[1:]):
            yield self._between(rows[block], cols[block])

    def by_draw(self, flat: Integers) -> Floats:
        """(draw, column, factor) loadings, for latents of variance 1."""
        raw = self.raw[:, :, *np.divmod(flat, self.shape[2])].transpose(2, 0, 1).astype(float)
        return raw / np.sqrt(1 + (raw**2).sum(axis=2, keepdims=True))

    def each_draw(self) -> Iterator[Floats]:
        """`by_draw` of all draws, a few at a time."""
        flat = np.arange(self.stored[0].size)
        return (self.by_draw(flat[block]) for block in blocks(len(flat), len(self.stored)))

    def mean(self) -> Floats:
        total = np.zeros((self.p, self.p))
        for loadings in self.each_draw():
            wide = np.concatenate(list(loadings), axis=1)
            total += wide @ wide.T
        total /= self.stored[0].size
        np.fill_diagonal(total, 1)
        return total

    def submatrices(self, flat: Integers, rows: Sequence[int], cols: Sequence[int]) -> Floats:
        loadings = self.by_draw(flat)
        return np.where(np.equal.outer(rows, cols), 1, loadings[:, rows] @ loadings[:, cols].mT)

    def normal_rows(self, flat: Integers, each: int, rng: np.random.Generator) -> Floats:
        loadings = self.by_draw(flat)
        own = np.sqrt(1 - (loadings**2).sum(axis=2, keepdims=True))
        common = loadings @ rng.standard_normal((len(flat), loadings.shape[2], each))
        return common + own * rng.standard_normal(common.shape)

    def partial(self) -> tuple[Correlations, Floats]:
        """The precision is I - A A', with A = L (I + L'L)^(-1/2), so these too are low in rank."""
        scaled = np.empty(self.raw.shape, self.stored.dtype)
        roots = np.empty((self.p, *self.shape[1:]))
        for block in blocks(self.shape[2], self.shape[1], len(self.stored)):
            raw = self.raw[..., block].transpose(2, 3, 1, 0).astype(float)
            root = np.linalg.cholesky(np.eye(raw.shape[2]) + raw @ raw.mT)
            shared = (np.linalg.inv(root) @ raw).transpose(3, 2, 0, 1)
            diagonal = 1 - (shared**2).sum(axis=1)
            scaled[..., block] = shared / np.sqrt(diagonal)[:, None]
            roots[..., block] = np.sqrt(diagonal * (1 + (raw**2).sum(axis=2)).transpose(2, 0, 1))
        return _Products(scaled.reshape(self.stored.shape), self.p), roots


class _Products(LoadingDraws):
    """Entries that are plain products of the stored vectors."""

    def loadings(self, columns: slice | Integers) -> Floats:
        return self.raw[columns].astype(float)
