"""The posterior over families, rotations, shapes and strengths.

Each family has the same prior weight, shared equally among its rotations. Tau is uniform, and so
is the position of a family's shape.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from copula_lib.averaged.member import MIDDLE_SHAPE, Candidate, Member
from copula_lib.families.base import sign_of
from copula_lib.families.registry import FAMILIES
from copula_lib.frequentist.tied_likelihood import score_variances
from copula_lib.frequentist.tied_rows import TiedRows
from copula_lib.numerics.arrays import Floats

_PILOT = Candidate("normal", 0)
_PILOT_SD = 0.8  # over sqrt(n), a guess at the strength's sd; it only places the first nodes
_FIRST_SHAPES = (1 / 6, 0.5, 5 / 6)  # the middles of three equal cells
_NEGLIGIBLE = 8.0  # log evidence this far below the best has 3e-4 of its weight
_CLEAR_SIGN = 8.0  # sds from zero, past which a rotation of the other sign has no weight
# The largest second difference of log evidence between cells. It puts shapes about 2.5 posterior
# sds apart, and their sum is then within 10% of the integral.
_SHARPEST = 6.0
_FINEST = 3**6  # cells of the shape's range: enough for the most rows allowed
_LEAST_POWER = 0.1  # so tempering multiplies a variance by ten at most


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
    """The members of each candidate whose sign is possible, started from the normal copula's."""
    guess = rows.rough_strength(), _PILOT_SD / math.sqrt(rows.n)
    pilot = Member(rows, _PILOT, MIDDLE_SHAPE, guess).integrate(1)
    signs = [sign_of(each.rotation) for each in candidates]
    possible = [
        each.low < 0 or sign * pilot.mean > -_CLEAR_SIGN * pilot.sd
        for each, sign in zip(candidates, signs, strict=True)
    ]
    for candidate, sign, has_chance in zip(candidates, signs, possible, strict=True):
        if candidate == _PILOT:
            yield [pilot]
        elif has_chance or not any(possible):
            positions = _FIRST_SHAPES if FAMILIES[candidate.family].shape_name else (MIDDLE_SHAPE,)
            guess = sign * pilot.mean, pilot.sd
            yield [Member(rows, candidate, each, guess).integrate(1) for each in positions]


def _power(rows: TiedRows, best: Member) -> float:
    """The power that tempers the likelihood: its variance of the strength, over the sandwich's.

    There are two estimates of the sandwich. One assumes that the family is right, and adds the
    margins' part to the information. The other uses the rows' scores, which allows for a wrong
    family but misses events that this sample lacks. The larger variance is taken.
    """
    margins, whole = score_variances(rows, best.copula, best.mean)
    power = 1 / max(1 + best.sd**2 * margins, best.sd**2 * whole)
    return power if power > _LEAST_POWER else _LEAST_POWER


def _finer_shapes(
    rows: TiedRows, members: list[Member], power: float, least: float
) -> tuple[list[Member], float]:
    """Split the shape's cells in three until they resolve its posterior.

    Returns the members and the width of their cells. The splitting also stops once the
    candidate's log evidence cannot reach `least`.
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
    """Integrate every candidate, and weight it by its evidence and its prior."""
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
