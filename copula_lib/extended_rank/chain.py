"""A Markov chain: its start, warm-up and state."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from copula_lib.extended_rank.latents.effects import own_latents
from copula_lib.extended_rank.latents.state import Latents, Manner, Ordering
from copula_lib.extended_rank.models.base import Model
from copula_lib.extended_rank.nests import Nest, find_nests
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.stream import new_stream

CLIMBING_SCANS = 12
_COLLAPSE_MAX_PARAMETERS = 24  # past this a Newton proposal costs more than it gains
_ROWS_A_PARAMETER = 4  # with fewer, a Newton proposal is seldom taken
# The collapsed move costs more with each parameter. It pays where the share of information that a
# column's levels retain is under this, over the number of parameters.
_RETAINED_TIMES_PARAMETERS = 0.7
_MOST_SLID_ROWS = 120  # in more, the collapsed move gains more than the slide for its cost
_FEW_SEEN = 0.5  # of a column's cells; with fewer, its gaps pin its regression
_FEW_SEEN_OF_A_COVARIATE = 0.15  # likewise; the joint step for the effects copes with more
_START_SPREAD = 3.0  # in posterior sds; R-hat can judge only chains that start apart
_FIRST_SPREAD = 0.25  # of the clusters; anything but zero, from which they could not move
_EXTRA_ROW_COST, _COLLAPSE_COST = 0.04, 1.5  # as shares of a plain scan
_NEST_COST = 0.8  # in a column's plain steps, times the square of the nest's length
_ROWS_A_COLUMN = 10  # the discount leaves this many, so that the first matrix is far from singular


def _starting_latent(ordering: Ordering, rng: np.random.Generator, dispersed: bool) -> Floats:
    """Sorted normal draws (or, undispersed, normal scores), with ties in random order."""
    latent = rng.standard_normal(ordering.rows.shape)
    for j, (column, rows) in enumerate(zip(latent, ordering.rows, strict=True)):
        seen = ordering.observed(j)
        shuffled = rows[(ordering.level_at[j, :seen] + rng.random(seen)).argsort()]
        scores = column[shuffled] if dispersed else ndtri(np.arange(1, seen + 1) / (seen + 1))
        column[shuffled] = np.sort(scores)
    return latent


@dataclass
class Chain:
    """With `moves` off, and Hoff's model, this is the textbook sampler from the normal scores."""

    ordering: Ordering
    model: Model
    latents: Latents
    parameters: Any  # the model's own
    moves: bool = True

    @classmethod
    def start(
        cls, ordering: Ordering, model: Model, rng: np.random.Generator, moves: bool = True
    ) -> "Chain":
        p, n = ordering.rows.shape
        first = _starting_latent(ordering, rng, dispersed=moves)
        latents = Latents.blank(ordering, model.factors, new_stream(rng))
        latents.variables[model.factors :, :n] = first
        if latents.between.size:
            latents.variables[model.factors :, -1] = _FIRST_SPREAD
            latents.between[:-p] = rng.standard_normal(latents.between[:-p].shape)
        chain = cls(ordering, model, latents, model.start(first), moves)
        if moves:
            # Discounting the rows spreads the first covariance wider than the posterior.
            discount = min(1.0, max(_START_SPREAD**-2, _ROWS_A_COLUMN * p / n))
            chain._run(1, weight=discount, climbing=True)
            if sum(chain._movable) and not chain._slides:
                latents.collapsed[:] = (ordering.cuts <= chain._most_cuts) | chain._mostly_gaps
        return chain

    @cached_property
    def _slides(self) -> bool:
        """It stands in for the collapsed move, for a coarse column in few rows."""
        ordering, n = self.ordering, self.ordering.rows.shape[1]
        able = self.moves and self.model.slides and not ordering.background.extra_rows(self.model.p)
        return bool(able and _ROWS_A_PARAMETER * ordering.cuts.min() <= n <= _MOST_SLID_ROWS)

    @property
    def _most_parameters(self) -> int:
        return min(_COLLAPSE_MAX_PARAMETERS, self.ordering.rows.shape[1] // _ROWS_A_PARAMETER)

    @cached_property
    def _mostly_gaps(self) -> Any:
        """For each column: in the whole table, or in some direction of the covariates."""
        ordering, n = self.ordering, self.ordering.rows.shape[1]
        seen = ordering.starts[ordering.offsets[1:] - 1]
        few, background = seen < _FEW_SEEN * n, ordering.background
        if self._movable[1]:
            whitened = np.linalg.solve(background.root, background.covariates)
            for j in np.flatnonzero(seen < n):
                own = np.atleast_2d(np.cov(whitened[:, ordering.rows[j, : seen[j]]], ddof=0))
                few[j] |= seen[j] * np.linalg.eigvalsh(own)[0] < _FEW_SEEN_OF_A_COVARIATE
        return few

    @cached_property
    def _most_cuts(self) -> int:
        return self._most_parameters - sum(self._movable)

    @cached_property
    def _movable(self) -> tuple[int, int]:
        """The slopes and covariates that the collapsed move takes: all, or else the factors."""
        model, q = self.model, len(self.ordering.background.covariates)
        q *= model.factors + q < self._most_parameters
        whole = model.collapses and model.predictors + q < self._most_parameters
        return model.predictors if whole else model.factors, q

    @cached_property
    def nests(self) -> list[Nest]:
        return find_nests(self.ordering) if self.moves and self.model.takes_nests else []

    @property
    def residuals(self) -> Floats:
        """(p, n): the columns' latents, less the effects of covariates and clusters."""
        return self.latents.variables[-self.model.p :, : self.ordering.rows.shape[1]]

    def columns(self) -> Floats:
        """(p, n): the latents themselves, which are in the data's order."""
        background = self.ordering.background
        if not background.extra_rows(self.model.p):
            return self.residuals
        return np.array([own_latents(background, self.latents, j) for j in range(self.model.p)])

    @property
    def width(self) -> int:
        """The numbers in one draw: the model's, and then the effects."""
        return self.model.width + self.ordering.background.width(self.model.p)

    @property
    def scan_seconds(self) -> float:
        extra = self.ordering.background.extra_rows(self.model.p)
        columns = _COLLAPSE_COST * np.count_nonzero(self.latents.collapsed)
        columns += _NEST_COST * sum(len(nest.columns) ** 2 for nest in self.nests)
        more = _EXTRA_ROW_COST * extra + columns / self.model.p
        return self.model.scan_seconds(self.ordering.rows.shape[1]) * (1 + more)

    def copy(self, rng: np.random.Generator) -> "Chain":
        """The same state, with its own arrays and a new random stream."""
        latents = deepcopy(self.latents)._replace(stream=new_stream(rng))
        return replace(self, latents=latents, parameters=deepcopy(self.parameters))

    def widened(self, ordering: Ordering, kept: Integers, rng: np.random.Generator) -> "Chain":
        """The same state in a table where these are the rows `kept`, and the others are empty."""
        variables = self.model.new_rows(self.parameters, ordering.rows.shape[1], rng)
        variables[:, kept] = self.latents.variables
        latents = self.latents._replace(variables=np.ascontiguousarray(variables))
        return replace(self, ordering=ordering, latents=latents)

    def climb(self, scans: int = CLIMBING_SCANS) -> None:
        """The first part of warm-up, which leaves the start quickly."""
        self._run(scans, climbing=self.moves)

    def settle(self) -> None:
        """After climbing, keep the collapsed move for the columns where it pays."""
        collapsed, parameters = self.latents.collapsed, self.ordering.cuts + sum(self._movable)
        wanted = (collapsed * parameters <= _RETAINED_TIMES_PARAMETERS) | self._mostly_gaps
        # A nest's own move leaves out its regression on the rest, which the nest pins.
        for nest in self.nests:
            wanted[nest.columns] = len(nest.columns) < self.model.p + self._movable[1]
        collapsed[~wanted] = 0.0

    def draw(self, draws: int, thin: int = 1) -> Floats:
        """(draws, width), one after every `thin` scans."""
        return self._run(draws, thin)

    def _run(
        self, draws: int, thin: int = 1, weight: float = 1.0, climbing: bool = False
    ) -> Floats:
        out = np.empty((draws, self.width))
        manner = Manner(self.moves, climbing, weight, *self._movable, self._most_cuts, self._slides)
        state = self.ordering, self.latents, self.parameters
        if climbing or not self.nests:
            self.model.scan(*state, manner, thin, out)
            return out
        for done in range(draws * thin):  # from Python, so that other tables need not compile it
            self.model.move_nests(*state, self.nests)
            self.model.scan(*state, manner, 1, out[done // thin][None])
        return out
