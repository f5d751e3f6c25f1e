"""The Bayesian smoother behind every method: Z(x) = g(x)' beta + sigma phi(x)' xi.

beta and xi are standard normal. Several bases phi may compete, one for each value of a kernel's
hyperparameters; the posterior averages over them and over sigma, on a grid.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from copula_lib.conditional.observations import CovariateLevels, Working
from copula_lib.numerics.arrays import Floats, Integers

Basis = Callable[[Floats], Floats]

_SIGMAS = np.geomspace(0.004, 3, 28)  # on Fisher's scale, from no visible bend to any at all
# Half-Cauchy with scale 0.6; the factor sigma is the width of a cell of the geometric grid.
_LOG_SIGMA_PRIOR = np.log(_SIGMAS / (1 + (_SIGMAS / 0.6) ** 2))
_RELINEARISATIONS = 2  # each is a Gauss-Newton step, from a pilot that is already close


class Component(NamedTuple):
    """The draws numbered `draws` are basis(x) @ coefficients."""

    basis: Basis
    coefficients: Floats  # (functions, draws)
    draws: Integers


@dataclass(frozen=True)
class _Solution:
    """One basis against the working data: beta integrated out, xi rotated to independence."""

    rotation: Floats
    scores: Floats  # (functions, 1)
    variances: Floats  # (functions, sigmas), of sigma xi
    log_evidence: Floats  # for each sigma

    @classmethod
    def of(cls, design: Floats, precision: Floats, values: Floats) -> "_Solution":
        weighted = precision @ design
        strengths, rotation = np.linalg.eigh(design.T @ weighted)
        scores = (values @ weighted @ rotation)[:, None]
        shrinkage = 1 + strengths.clip(0)[:, None] * _SIGMAS**2
        variances = _SIGMAS**2 / shrinkage
        log_evidence = 0.5 * (scores**2 * variances - np.log(shrinkage)).sum(axis=0)
        return cls(rotation, scores, variances, log_evidence + _LOG_SIGMA_PRIOR)


class _Fit:
    def __init__(
        self, mean: Floats, designs: Sequence[Floats], log_priors: Floats, working: Working
    ) -> None:
        self.mean, self.designs, self.working = mean, designs, working
        weighted = mean.T / working.variances
        self.beta_covariance = np.linalg.inv(np.eye(mean.shape[1]) + weighted @ mean)
        self.to_beta = self.beta_covariance @ weighted
        precision = np.diag(1 / working.variances) - weighted.T @ self.to_beta
        self.solutions = [_Solution.of(design, precision, working.values) for design in designs]
        log_evidence = (
            np.array([each.log_evidence for each in self.solutions]) + log_priors[:, None]
        )
        self.weights = np.exp(log_evidence - log_evidence.max())
        self.weights /= self.weights.sum()

    def fitted(self) -> Floats:
        """The posterior mean at the levels."""
        wiggle = sum(
            design @ (each.rotation @ (each.scores * each.variances @ weights))
            for design, each, weights in zip(
                self.designs, self.solutions, self.weights, strict=True
            )
        )
        return wiggle + self.mean @ (self.to_beta @ (self.working.values - wiggle))

    def draw(self, which: int, sigmas: Integers, rng: np.random.Generator) -> Floats:
        """beta stacked on sigma xi, for one basis and these indices of sigma."""
        each = self.solutions[which]
        variances = each.variances[:, sigmas]
        xi = each.rotation @ (
            each.scores * variances + np.sqrt(variances) * rng.standard_normal(variances.shape)
        )
        beta = (self.to_beta @ self.working.values)[:, None] - self.to_beta @ self.designs[
            which
        ] @ xi
        beta += np.linalg.cholesky(self.beta_covariance) @ rng.standard_normal(beta.shape)
        return np.vstack([beta, xi])


def smooth(
    levels: CovariateLevels,
    mean: Basis,
    bases: Sequence[Basis],
    log_priors: Floats,
    draws: int,
    rng: np.random.Generator,
    fisher: bool = True,
) -> tuple[list[Component], Working]:
    """Posterior draws of the curve, and the working data that they were conditioned on."""
    trend, designs = mean(levels.positions), [basis(levels.positions) for basis in bases]
    fit = _Fit(trend, designs, log_priors, levels.working(levels.pilot, fisher))
    for _ in range(_RELINEARISATIONS):
        fitted = np.tanh(fit.fitted()) if fisher else fit.fitted()
        fit = _Fit(trend, designs, log_priors, levels.working(fitted, fisher))
    chosen = rng.choice(fit.weights.size, draws, p=fit.weights.ravel())
    which, sigmas = np.divmod(chosen, len(_SIGMAS))

    components = []
    for k in np.unique(which):
        members = np.flatnonzero(which == k)
        basis = partial(_side_by_side, mean, bases[k])
        components.append(Component(basis, fit.draw(k, sigmas[members], rng), members))
    return components, fit.working


def _side_by_side(mean: Basis, basis: Basis, positions: Floats) -> Floats:
    return np.hstack([mean(positions), basis(positions)])
