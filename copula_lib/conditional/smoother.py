"""The Bayesian smoother behind every method: Z(x) = g(x)' beta + sigma phi(x)' xi.

beta and xi are standard normal. Several bases phi may compete, one for each value of a kernel's
hyperparameters; the posterior averages over them and over sigma, on a grid.
"""

from collections.abc import Callable, Sequence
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


class _Spectrum:
    """One basis against the levels' precision: beta integrated out, xi rotated to independence."""

    def __init__(self, design: Floats, precision: Floats) -> None:
        self.design, self.weighted = design, precision @ design
        strengths, self.rotation = np.linalg.eigh(design.T @ self.weighted)
        shrinkage = 1 + strengths.clip(0)[:, None] * _SIGMAS**2
        self.variances = _SIGMAS**2 / shrinkage  # (functions, sigmas), of sigma xi
        self.log_weights = _LOG_SIGMA_PRIOR - 0.5 * np.log(shrinkage).sum(axis=0)  # before any data


class _System:
    """The part of a fit that depends on the levels' variances, and not on their values."""

    def __init__(self, mean: Floats, designs: Sequence[Floats], variances: Floats) -> None:
        self.mean, weighted = mean, mean.T / variances
        self.beta_covariance = np.linalg.inv(np.eye(mean.shape[1]) + weighted @ mean)
        self.to_beta = self.beta_covariance @ weighted
        precision = np.diag(1 / variances) - weighted.T @ self.to_beta
        self.spectra = [_Spectrum(design, precision) for design in designs]


class _Fit:
    """The posterior given the levels' values. `weights` is (bases, sigmas)."""

    def __init__(self, system: _System, log_priors: Floats, values: Floats) -> None:
        self.system, self.values = system, values
        self.scores = [values @ each.weighted @ each.rotation for each in system.spectra]
        log_evidence = log_priors[:, None] + [
            each.log_weights + 0.5 * scores**2 @ each.variances
            for each, scores in zip(system.spectra, self.scores, strict=True)
        ]
        self.weights = np.exp(log_evidence - log_evidence.max())
        self.weights /= self.weights.sum()

    def fitted(self) -> Floats:
        """The posterior mean at the levels."""
        system = self.system
        wiggle = sum(
            each.design @ (each.rotation @ (scores * (each.variances @ weights)))
            for each, scores, weights in zip(system.spectra, self.scores, self.weights, strict=True)
        )
        return wiggle + system.mean @ (system.to_beta @ (self.values - wiggle))

    def draw(self, which: int, sigmas: Integers, rng: np.random.Generator) -> Floats:
        """beta stacked on sigma xi, for one basis and these indices of sigma."""
        system, spectrum = self.system, self.system.spectra[which]
        rotated = rng.standard_normal((len(spectrum.variances), len(sigmas)))
        rotated *= np.sqrt(spectrum.variances).take(sigmas, axis=1)
        rotated += (self.scores[which][:, None] * spectrum.variances).take(sigmas, axis=1)
        both = np.empty((len(system.to_beta) + len(rotated), len(sigmas)))
        beta, xi = both[: len(system.to_beta)], both[len(system.to_beta) :]
        np.matmul(spectrum.rotation, rotated, out=xi)
        beta[:] = (system.to_beta @ self.values)[:, None] - system.to_beta @ spectrum.design @ xi
        beta += np.linalg.cholesky(system.beta_covariance) @ rng.standard_normal(beta.shape)
        return both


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
    working = levels.working(levels.pilot, fisher)
    system = _System(trend, designs, working.variances)
    fit = _Fit(system, log_priors, working.values)
    for _ in range(_RELINEARISATIONS):
        working = levels.working(np.tanh(fit.fitted()) if fisher else fit.fitted(), fisher)
        if not fisher:  # on Fisher's scale, the variances do not move with the fit
            system = _System(trend, designs, working.variances)
        fit = _Fit(system, log_priors, working.values)
    chosen = rng.choice(fit.weights.size, draws, p=fit.weights.ravel())
    which, sigmas = np.divmod(chosen, len(_SIGMAS))

    components = []
    for k in np.unique(which):
        members = np.flatnonzero(which == k)
        basis = partial(_side_by_side, mean, bases[k])
        components.append(Component(basis, fit.draw(k, sigmas[members], rng), members))
    return components, working


def _side_by_side(mean: Basis, basis: Basis, positions: Floats) -> Floats:
    return np.hstack([mean(positions), basis(positions)])
