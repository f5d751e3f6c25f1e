"""The posterior of each measure of dependence, as a mixture of narrow uniform slices."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev

from copula_lib.averaged.member import Candidate, Member
from copula_lib.averaged.mixture import Mixture
from copula_lib.averaged.strength_integral import mixture_quantile
from copula_lib.numerics.arrays import Floats

TAILS = ("lower_tail", "upper_tail")
MEASURES = ("tau", "spearman", *TAILS)
_LIGHTEST = 1e-6  # a member with less weight moves no quantile
# The degree of Spearman's rho as a polynomial in tau, and the nodes of its integral: good to 1e-4.
_DEGREE, _NODES = 10, 20
_SUB_CELLS = np.arange(-2, 3) / 5  # tails change with the shape, so they are read across its cell


class Slices(NamedTuple):
    """Uniform distributions, each between its `first` and `second` end, mixed by `masses`."""

    first: Floats
    second: Floats
    masses: Floats

    def quantile(self, share: float) -> float:
        return mixture_quantile(*self, share)

    def sd(self) -> float:
        centres = (self.first + self.second) / 2
        return float(np.sqrt(self.masses @ (centres - self.masses @ centres) ** 2))


@lru_cache(maxsize=512)
def _spearman_curve(family: str, position: float) -> Chebyshev:
    """(1 - rho) / (1 - tau) against unrotated tau. The ratio keeps rho accurate near 1."""
    copula = Candidate(family, 0).copula(position)

    def ratio(taus: Floats) -> Floats:
        rhos = np.array([copula.spearman(each, _NODES) for each in copula.parameter(taus)])
        return (1 - rhos) / (1 - taus)

    return Chebyshev.interpolate(ratio, _DEGREE, domain=[0, 1])


def _measures(member: Member, width: float, measure: str) -> Iterator[tuple[Floats, ...]]:
    """Spearman's rho, or both tails, at the ends of the member's slices.

    The tails come once for each of the shapes that the member stands for.
    """
    taus = member.copula.sign * np.tanh(member.slices[:2])
    if measure == "spearman":
        curve, size = _spearman_curve(member.candidate.family, member.position), np.abs(taus)
        yield (np.sign(taus) * (1 - (1 - size) * curve(size)).clip(0, 1),)
    else:
        for offset in _SUB_CELLS if width < 1 else [0]:
            copula = member.candidate.copula(member.position + offset * width)
            yield copula.tail_dependence(copula.parameter(taus))


def _posterior_of_tau(members: Sequence[Member], weights: Floats) -> Slices:
    slices = np.concatenate([each.slices for each in members], axis=1)
    counts = [each.slices.shape[1] for each in members]
    taus = np.tanh(slices[:2]) * np.repeat([each.copula.sign for each in members], counts)
    return Slices(taus[0], taus[1], slices[2] * weights.repeat(counts))


def posteriors_of(mixture: Mixture, measure: str) -> dict[str, Slices]:
    """The slices of the members that have weight, on the measure's scale; for a tail, on both."""
    heavy = np.flatnonzero(mixture.weights > _LIGHTEST).tolist()
    if measure == "tau":
        return {
            "tau": _posterior_of_tau([mixture.members[k] for k in heavy], mixture.weights[heavy])
        }
    found, masses = [], []
    for k in heavy:
        member = mixture.members[k]
        shapes = list(_measures(member, mixture.widths[k], measure))
        found += shapes
        masses += [member.slices[2] * (mixture.weights[k] / len(shapes))] * len(shapes)
    names = TAILS if measure in TAILS else (measure,)
    ends = (np.concatenate(each, axis=1) for each in zip(*found, strict=True))
    return {
        name: Slices(first, second, np.concatenate(masses))
        for name, (first, second) in zip(names, ends, strict=True)
    }
