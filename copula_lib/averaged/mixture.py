"""The posterior over families, rotations, shapes and strengths.

Each family has the same prior weight, shared equally among its rotations. Tau is uniform, and so
is the position of a family's shape.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from copula_lib.averaged.member import Candidate, Member
from copula_lib.families.registry import FAMILIES
from copula_lib.frequentist.tied_likelihood import score_variances
from copula_lib.frequentist.tied_rows import TiedRows
from copula_lib.numerics.arrays import Floats

_PILOT = Candidate("normal", 0)
_NEGLIGIBLE = 8.0  # in log evidence, below the best: a weight of 3e-4 of it
_CLEAR_SIGN = 8.0  # sds from zero, past which a rotation of the other sign has no weight
_SHARPEST = 6.0  # the second difference of shapes 2.5 sds apart, whose sum is then within 10%
_FINEST = 3**6  # cells of the shape's range: enough for the most rows allowed
_LEAST_POWER = 0.1


class Mixture(NamedTuple):
    members: list[Member]
    weights: Floats
    widths: list[float]  # of the cell of shapes that each member stands for
    power: float

    def best(self) -> Member:
        """The heaviest member of the heaviest candidate."""
        totals = self.by_candidate()
        return self.heaviest(max(totals, key=totals.__getitem__))

    def by_candidate(self) -> dict[Candidate, float]:
        totals = dict.fromkeys((each.candidate for each in self.members), 0.0)
        for member, weight in zip(self.members, self.weights.tolist(), strict=True):
            totals[member.candidate] += weight
        return totals

    def heaviest(self, candidate: Candidate) -> Member:
        return max((each for each in self.members if each.candidate == candidate), key=_evidence)


def _evidence(member: Member) -> float:
    return member.log_evidence


def _first_members(rows: TiedRows, candidates: Sequence[Candidate]) -> Iterator[list[Member]]:
    """Those of each candidate that has a chance, started from the normal copula's posterior."""
    pilot = Member(rows, _PILOT, 0.5, (rows.rough_strength(), 0.8 / math.sqrt(rows.n))).integrate(1)
    signs = [-1 if each.rotation % 180 else 1 for each in candidates]
    possible = [
        each.low < 0 or sign * pilot.mean > -_CLEAR_SIGN * pilot.sd
        for each, sign in zip(candidates, signs, strict=True)
    ]
    for candidate, sign, has_chance in zip(candidates, signs, possible, strict=True):
        if candidate == _PILOT:
            yield [pilot]
        elif has_chance or not any(possible):
            positions = (1 / 6, 0.5, 5 / 6) if FAMILIES[candidate.family].shape_name else (0.5,)
            guess = sign * pilot.mean, pilot.sd
            yield [Member(rows, candidate, each, guess).integrate(1) for each in positions]


def _power(rows: TiedRows, best: Member) -> float:
    """The strength's variance by the likelihood, over its variance by the sandwich.

    If the family is right, the score's own variance is the information. The rows' scores allow for
    a wrong family, but miss whatever did not happen to be seen. So the larger of the two counts.
    """
    margins, whole = score_variances(rows, best.copula, best.mean)
    power = 1 / max(1 + best.sd**2 * margins, best.sd**2 * whole)
    return power if power > _LEAST_POWER else _LEAST_POWER


def _finer_shapes(
    rows: TiedRows, members: list[Member], power: float, least: float
) -> tuple[list[Member], float]:
    """Split the shape's cells in three until they resolve its posterior; with their width.

    A candidate is left as it is once its evidence cannot reach `least`.
    """
    cells, size = dict(enumerate(members)), len(members)
    while 1 < size < _FINEST:
        peak = max(cells, key=lambda k: cells[k].log_evidence)
        top = cells[peak].log_evidence
        drops = [top - cells[k].log_evidence for k in (peak - 1, peak + 1) if k in cells]
        if 2 * sum(drops) / len(drops) < _SHARPEST or top + max(drops) < least:
            break
        size, start = 3 * size, 3 * peak + 1
        cells = {start: cells[peak]}
        for way in (-1, 1):
            k = start
            while 0 <= k + way < size and cells[k].log_evidence > top - _SHARPEST / 2:
                near, k = cells[k], k + way
                member = Member(rows, near.candidate, (k + 0.5) / size, (near.mean, near.sd))
                cells[k] = member.integrate(power)
                top = max(top, member.log_evidence)
    return list(cells.values()), 1 / size


def average(rows: TiedRows, candidates: Sequence[Candidate]) -> Mixture:
    groups = list(_first_members(rows, candidates))
    best = max((each for group in groups for each in group), key=_evidence)
    power = _power(rows, best)
    for group in groups:
        for member in group:
            member.integrate(power)
    least, names = best.log_evidence - _NEGLIGIBLE, [each.family for each in candidates]
    members, widths, logs = [], [], []
    for group in groups:
        candidate = group[0].candidate
        group, width = _finer_shapes(rows, group, power, least)
        # The prior's density: tau spans 2 or 1, and a family's rotations share its weight.
        density = width / (2 if candidate.low else 1) / names.count(candidate.family)
        for member in group:
            member.release()
            members.append(member)
            widths.append(width)
            logs.append(member.log_evidence + math.log(density))
    weights = np.exp(np.array(logs) - max(logs))
    return Mixture(members, weights / weights.sum(), widths, power)
