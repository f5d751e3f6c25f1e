"""A Markov chain: its prior, start, warm-up and state."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from copula_lib.extended_rank.scan import Ordering, run_scans
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.stream import Stream, new_stream

CLIMBING_SCANS = 12
_COLLAPSE_MAX_PARAMETERS = 24  # past this a Newton proposal costs more than it gains
_COLLAPSE_BELOW_RETAINED = 0.35
_START_SPREAD = 3.0


class Prior(NamedTuple):
    """V ~ inverse-Wishart(df, scale); in Hoff's notation df = n0 and scale = n0 S0."""

    df: float
    scale: Floats

    @classmethod
    def of(cls, p: int, df: float | None = None, centre: Any = None) -> "Prior":
        df = p + 2.0 if df is None else float(df)
        if not p - 1 < df < np.inf:
            raise ValueError(f"prior_df must exceed {p - 1}, one less than the number of columns")
        if centre is None:
            return cls(df, df * np.eye(p))
        centre = np.array(centre, dtype=float, order="C")
        valid = centre.shape == (p, p) and np.isfinite(centre).all()
        if not (valid and np.allclose(centre, centre.T) and np.linalg.eigvalsh(centre)[0] > 0):
            raise ValueError(f"prior_scale must be a symmetric positive definite {p} x {p} matrix")
        return cls(df, df * (centre + centre.T) / 2)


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
    """With `moves` off this is the textbook Gibbs sampler, started at the normal scores."""

    ordering: Ordering
    prior: Prior
    latent: Floats  # (p, n)
    precision: Floats
    collapsed: Floats  # positive for the columns that take the collapsed move
    stream: Stream
    moves: bool = True

    @classmethod
    def start(
        cls, ordering: Ordering, prior: Prior, rng: np.random.Generator, moves: bool = True
    ) -> "Chain":
        p, n = ordering.rows.shape
        latent = _starting_latent(ordering, rng, dispersed=moves)
        chain = cls(ordering, prior, latent, np.eye(p), np.zeros(p), new_stream(rng), moves)
        if moves:
            # Discounting the rows spreads the first covariance wider than the posterior.
            discount = min(1.0, max(_START_SPREAD**-2, 10 * p / n))
            chain._run(1, weight=discount, climbing=True)
            parameters = np.diff(ordering.offsets) - 2 + p - 1
            chain.collapsed[:] = parameters <= min(_COLLAPSE_MAX_PARAMETERS, n // 4)
        return chain

    @property
    def scan_seconds(self) -> float:
        """A rough cost, for sizing slices of work; no result depends on the real clock."""
        p, n = self.latent.shape
        return 1e-9 * (2000 + n * p * (10 + 0.15 * p) + p**3)

    def copy(self, rng: np.random.Generator) -> "Chain":
        """The same state, with its own arrays and a new random stream."""
        return replace(
            self,
            latent=self.latent.copy(),
            precision=self.precision.copy(),
            collapsed=self.collapsed.copy(),
            stream=new_stream(rng),
        )

    def climb(self, scans: int = CLIMBING_SCANS) -> None:
        """The first part of warm-up, which leaves the start quickly."""
        self._run(scans, climbing=self.moves)

    def settle(self) -> None:
        """After climbing, keep the collapsed move for the columns where it pays."""
        self.collapsed[self.collapsed > _COLLAPSE_BELOW_RETAINED] = 0.0

    def draw(self, draws: int, thin: int = 1) -> Floats:
        """(draws, pairs) correlations, one after every `thin` scans."""
        return self._run(draws, thin)

    def _run(
        self, draws: int, thin: int = 1, weight: float = 1.0, climbing: bool = False
    ) -> Floats:
        p = len(self.latent)
        out = np.empty((draws, p * (p - 1) // 2))
        state = self.latent, self.precision, self.stream, self.collapsed
        df, scale = self.prior
        run_scans(self.ordering, df, scale, *state, self.moves, climbing, weight, thin, out)
        return out
