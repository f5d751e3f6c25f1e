"""A user's prior, in any of the forms that the samplers accept."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from copula_lib.numerics.arrays import Floats


@dataclass(frozen=True)
class Prior:
    """A scipy.stats distribution, a list of independent ones, or a function of a generator.

    Parameters are held as rows of a 2-D array.
    """

    spec: Any

    def sample(self, size: int, rng: np.random.Generator) -> Floats:
        if isinstance(self.spec, list | tuple):
            return np.hstack([Prior(each).sample(size, rng) for each in self.spec])
        if hasattr(self.spec, "rvs"):
            values = self.spec.rvs(size=size, random_state=rng)
        elif hasattr(self.spec, "icdf"):  # the newer kind, such as scipy.stats.Normal()
            values = self.spec.sample(size, rng=rng)
        elif callable(self.spec):
            values = [self.spec(rng) for _ in range(size)]
        else:
            raise ValueError(
                "prior must be a scipy.stats distribution, a list of them, or a function of a "
                f"random generator; got {self.spec!r}"
            )
        return np.asarray(values, float).reshape(size, -1)

    def log_density(self, parameters: Floats) -> Floats:
        parts = self.spec if isinstance(self.spec, list | tuple) else [self.spec]
        if not all(hasattr(part, "logpdf") for part in parts):
            raise ValueError('adaptive sampling needs a prior with `logpdf`; or use method="prior"')
        columns = parameters.T if len(parts) > 1 else [as_users_see(parameters)]
        return np.sum(
            [part.logpdf(each) for part, each in zip(parts, columns, strict=True)], axis=0
        )


def as_users_see(parameters: Floats) -> Floats:
    """Parameters as users see them: a single one is a number, not a vector of length 1."""
    return parameters[:, 0] if parameters.shape[1] == 1 else parameters
