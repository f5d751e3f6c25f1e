"""One family at one rotation and shape, with the posterior of its strength.

The strength is atanh of the unrotated tau. A shape, such as the t's df, is given by its position
between 0 and 1 along the family's range.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from copula_lib.averaged.strength_integral import first_nodes, merge_nodes, missing_nodes, sliced
from copula_lib.families.base import Family
from copula_lib.families.peak import REACH
from copula_lib.families.registry import FAMILIES
from copula_lib.frequentist.tied_likelihood import TiedLikelihood
from copula_lib.frequentist.tied_rows import TiedRows
from copula_lib.numerics.arrays import Floats

MIDDLE_SHAPE = 0.5  # also the position of a family that has no shape
# Reading parameters off this table moves tau by under 1e-5, and spares inverting tau each time.
_STRENGTHS = np.linspace(-REACH, REACH, 4001)


class Candidate(NamedTuple):
    """A family at one rotation."""

    family: str
    rotation: int

    @property
    def low(self) -> float:
        """The least strength. A family that can be rotated leaves negative tau to its rotations."""
        kind = FAMILIES[self.family]
        return -REACH if kind.has_negative_dependence and len(kind.rotations) == 1 else 0.0

    def copula(self, position: float) -> Family:
        copula = FAMILIES[self.family].with_shape(position)
        copula.rotation = self.rotation
        return copula


@lru_cache(maxsize=512)
def _tabulated(candidate: Candidate, position: float) -> tuple[Family, float, Floats, Floats]:
    copula, strengths = candidate.copula(position), _STRENGTHS[candidate.low <= _STRENGTHS]
    return copula, candidate.low, strengths, copula.parameter(copula.sign * np.tanh(strengths))


class Member:
    """A term of the mixture. `log_evidence` is the log of the tempered likelihood's integral."""

    def __init__(
        self, rows: TiedRows, candidate: Candidate, position: float, guess: tuple[float, float]
    ) -> None:
        """`guess` is a mean and an sd for the strength."""
        self.candidate, self.position = candidate, position
        self.copula, self._low, self._strengths, self._parameters = _tabulated(candidate, position)
        self._likelihood = TiedLikelihood(rows, self.copula)
        self.nodes = first_nodes(*guess, self._low)
        self.values = self._likelihood(self.parameters(self.nodes))

    def parameters(self, strengths: Floats) -> Floats:
        return np.interp(strengths, self._strengths, self._parameters)

    def integrate(self, power: float) -> "Member":
        """Add nodes until they resolve the posterior under this power, and then integrate it."""
        while len(more := missing_nodes(self.nodes, self.values, power, self._low)):
            values = self._likelihood(self.parameters(more))
            self.nodes, self.values = merge_nodes(self.nodes, self.values, more, values)
        self.slices, self.log_evidence, self.mean, self.sd = sliced(self.nodes, self.values, power)
        return self

    def release(self) -> None:
        """Let go of the rows' scores, which a finished fit does not need."""
        del self._likelihood
