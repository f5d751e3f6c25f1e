"""Each candidate's maximum likelihood fit, over its strength and its shape."""

import math
from typing import Any

from copula_lib.averaged.member import MIDDLE_SHAPE, Candidate
from copula_lib.averaged.mixture import Mixture
from copula_lib.families.peak import SPACING, slope_and_curvature
from copula_lib.frequentist.strength import along, climb
from copula_lib.frequentist.tied_likelihood import TiedLikelihood
from copula_lib.frequentist.tied_rows import TiedRows
from copula_lib.numerics.optimise import maximise_scalar

_POSITIONS = (3 * SPACING, 1 - 3 * SPACING)  # with room for the finite differences


class _Climber:
    """Follows the best strength as the shape moves."""

    def __init__(self, rows: TiedRows, candidate: Candidate, strength: float) -> None:
        self.rows, self.candidate, self.strength = rows, candidate, strength
        self.low = candidate.low or SPACING

    def at(self, position: float) -> TiedLikelihood:
        return TiedLikelihood(self.rows, self.candidate.copula(position))

    def settle(self, position: float) -> TiedLikelihood:
        likelihood = self.at(position)
        self.strength = climb(likelihood, likelihood.copula, self.strength, self.low)[0]
        return likelihood

    def derivatives(self, position: float) -> tuple[float, float]:
        """The profile likelihood's slope and curvature in the shape, with the strength free."""
        shapes = self.at(position - SPACING), self.settle(position), self.at(position + SPACING)
        near = [self.strength + k * SPACING for k in (-1, 0, 1)]
        left, centre, right = (along(each, each.copula, *near) for each in shapes)
        slope, curvature = slope_and_curvature(left[1], centre[1], right[1])
        cross = (right[2] - right[0] - left[2] + left[0]) / (2 * SPACING) ** 2
        bend = slope_and_curvature(*centre)[1]
        return slope, curvature - cross**2 / bend if bend < 0 else curvature


def maximum(rows: TiedRows, mixture: Mixture, candidate: Candidate) -> dict[str, Any]:
    """A row of `CopulaFit.families`."""
    weight, position, strength = mixture.by_candidate().get(candidate), MIDDLE_SHAPE, 0.0
    if weight is not None:
        member = mixture.heaviest(candidate)
        position, strength = member.position, member.nodes[member.values.argmax()]
        # A search that starts on an end of the range stops at once if the peak is there.
        if (width := mixture.widths[mixture.members.index(member)]) < 1:
            position = 0 if position < width else 1 if position > 1 - width else position
    climber = _Climber(rows, candidate, strength)
    likelihood = climber.settle(position := min(max(position, _POSITIONS[0]), _POSITIONS[1]))
    shaped = likelihood.copula.shape_name is not None
    if shaped and climber.strength > climber.low:
        likelihood = climber.settle(maximise_scalar(climber.derivatives, position, *_POSITIONS)[0])
    # The climber's floor stands for independence, which its differences could not straddle.
    copula, strength = likelihood.copula, climber.strength * (climber.strength != SPACING)
    parameter = float(copula.rough_parameter(math.tanh(strength)))
    log_likelihood = along(likelihood, copula, strength)[0]
    return candidate._asdict() | {
        "weight": weight or 0.0,
        "tau": float(copula.tau(parameter)) + 0.0,  # turns -0.0 into 0.0
        "parameter": parameter,
        "shape": float(copula.shape(parameter)),
        "log_likelihood": log_likelihood,
        "aic": 2 * (1 + shaped - log_likelihood),
    }
