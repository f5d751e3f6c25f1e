"""What a model for the latents gives to the chains, the stopping rule and the posterior."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from copula_lib.extended_rank.correlations import Correlations, PairDraws
from copula_lib.extended_rank.latents.state import Latents, Manner, Ordering
from copula_lib.extended_rank.nests import Nest
from copula_lib.numerics.arrays import Floats


@dataclass(frozen=True)
class Model(ABC):
    """Its fields are its settings, which a saved posterior stores under its `name`."""

    p: int

    name: ClassVar[str]
    collapses: ClassVar[bool] = True  # whether it can take a change in one column's regression
    has_modes: ClassVar[bool] = False  # whether chains can settle on different answers for good
    takes_nests: ClassVar[bool] = False  # whether it can take any change in a block of V
    stored_as: ClassVar[type] = float

    @property
    def factors(self) -> int:
        return 0

    @property
    def predictors(self) -> int:
        """Of each column's regression."""
        return self.factors + self.p - 1

    @property
    def slides(self) -> bool:
        """Whether it has the move of `slide`."""
        return False

    @property
    def width(self) -> int:
        """The numbers in one draw."""
        return self.p * (self.p - 1) // 2

    def scan_seconds(self, n: int) -> float:
        """A rough cost, for sizing slices of work; no result depends on the real clock."""
        nanoseconds_a_cell = 10 + 0.15 * (self.predictors + 1)
        return 1e-9 * (2000 + n * self.p * nanoseconds_a_cell + (self.predictors + 1) ** 3)

    def correlations(self, draws: Floats) -> Correlations:
        """From draws of shape (width, chain, draw)."""
        return PairDraws(draws, self.p)

    def new_rows(self, parameters: Any, count: int, rng: np.random.Generator) -> Floats:
        """(variable, count) draws of the factors and the latents."""
        size = self.factors + self.p
        root = np.linalg.cholesky(parameters.precision + np.diag(np.arange(size) < self.factors))
        return np.linalg.solve(root.T, rng.standard_normal((size, count)))

    def move_nests(
        self, ordering: Ordering, latents: Latents, parameters: Any, nests: list[Nest]
    ) -> None:
        """The steps for nested columns, in a model that `takes_nests`."""
        raise NotImplementedError

    @property
    @abstractmethod
    def label(self) -> str:
        """For a posterior's headline."""

    @abstractmethod
    def start(self, columns: Floats) -> Any:
        """The parameters, as a NamedTuple of arrays, for these first latents of shape (p, n)."""

    @abstractmethod
    def scan(
        self,
        ordering: Ordering,
        latents: Latents,
        parameters: Any,
        manner: Manner,
        thin: int,
        out: Floats,
    ) -> None:
        """Fill each row of `out` with a draw, after `thin` more scans."""
