"""A Markov chain: its start, warm-up and state."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from copula_lib.extended_rank.latents.state import Latents, Manner, Ordering
from copula_lib.extended_rank.models.base import Model
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.stream import new_stream

CLIMBING_SCANS = 12
_COLLAPSE_MAX_PARAMETERS = 24  # past this a Newton proposal costs more than it gains
_ROWS_A_PARAMETER = 4  # with fewer, a Newton proposal is seldom taken
_COLLAPSE_BELOW_RETAINED = 0.35  # above this, plain Gibbs steps mix well enough
_START_SPREAD = 3.0  # in posterior sds; R-hat can judge only chains that start apart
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
        variables = np.zeros((model.factors + p, n))
        variables[model.factors :] = _starting_latent(ordering, rng, dispersed=moves)
        latents = Latents(variables, np.zeros(p), new_stream(rng))
        chain = cls(ordering, model, latents, model.start(variables[model.factors :]), moves)
        if moves:
            # Discounting the rows spreads the first covariance wider than the posterior.
            discount = min(1.0, max(_START_SPREAD**-2, _ROWS_A_COLUMN * p / n))
            chain._run(1, weight=discount, climbing=True)
            if chain._movable:
                cuts = np.diff(ordering.offsets) - 2
                latents.collapsed[:] = cuts + chain._movable <= chain._most_parameters
        return chain

    @property
    def _most_parameters(self) -> int:
        return min(_COLLAPSE_MAX_PARAMETERS, self.ordering.rows.shape[1] // _ROWS_A_PARAMETER)

    @property
    def _movable(self) -> int:
        """The collapsed move takes all of a column's slopes if it can, and else the factors'."""
        model = self.model
        whole = model.collapses and model.predictors < self._most_parameters
        return model.predictors if whole else model.factors

    @property
    def columns(self) -> Floats:
        """(p, n): the columns' latents."""
        return self.latents.variables[-self.model.p :]

    @property
    def scan_seconds(self) -> float:
        return self.model.scan_seconds(self.ordering.rows.shape[1])

    def copy(self, rng: np.random.Generator) -> "Chain":
        """The same state, with its own arrays and a new random stream."""
        latents = deepcopy(self.latents)._replace(stream=new_stream(rng))
        return replace(self, latents=latents, parameters=deepcopy(self.parameters))

    def climb(self, scans: int = CLIMBING_SCANS) -> None:
        """The first part of warm-up, which leaves the start quickly."""
        self._run(scans, climbing=self.moves)

    def settle(self) -> None:
        """After climbing, keep the collapsed move for the columns where it pays."""
        collapsed = self.latents.collapsed
        collapsed[collapsed > _COLLAPSE_BELOW_RETAINED] = 0.0

    def draw(self, draws: int, thin: int = 1) -> Floats:
        """(draws, the model's width), one after every `thin` scans."""
        return self._run(draws, thin)

    def _run(
        self, draws: int, thin: int = 1, weight: float = 1.0, climbing: bool = False
    ) -> Floats:
        out = np.empty((draws, self.model.width))
        manner = Manner(self.moves, climbing, weight, self._movable)
        self.model.scan(self.ordering, self.latents, self.parameters, manner, thin, out)
        return out
