"""Starts chains and runs them to a goal. The library and the studies both sample through here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from copula_lib.extended_rank.chain import Chain, Prior
from copula_lib.extended_rank.runner import Runner, running
from copula_lib.extended_rank.scan import Ordering
from copula_lib.numerics.arrays import Floats, blocks
from copula_lib.numerics.diagnostics import diagnose, mean_size
from copula_lib.ranks.levels import Levels

THIN_PAST_DRAWS = 1_200  # for each chain; enough for any goal once they are nearly independent
_THIN_PAST_STORED = 24_000_000  # correlations, which take about 200 MB
_FIRST_DRAWS = 250  # fewer would give an unsteady effective size
_CAP_SECONDS = 60  # of estimated work for one chain
_CAP_SCANS = (2_000, 200_000)


class Goal(NamedTuple):
    """With no `rhat`, only the mean's effective size counts, which suits a simulation study."""

    ess: float
    rhat: float | None = None
    draws: int | None = None  # a fixed length, whatever is reached
    max_scans: int | None = None

    @property
    def warm_up(self) -> int:
        """Scans. A more exact answer needs the start to be forgotten more thoroughly."""
        return max(int(np.clip(0.15 * self.ess, 20, 60)), min(500, (self.draws or 0) // 20))


class Sampled(NamedTuple):
    pairs: Floats  # (pair, chain, draw)
    thin: int
    chains: list[Chain]
    shortfall: str | None  # what keeps the draws from the goal, if anything does


def _shortfall(draws: Floats, goal: Goal) -> tuple[str | None, float]:
    """What is lacking, and by what share the chains should grow to mend it."""
    for block in blocks(*draws.shape):
        if goal.rhat is None:
            fewest = mean_size(draws[block]).min()
            if not fewest >= goal.ess:  # aim a little past the goal, so as not to fall just short
                return f"effective size {fewest:.0f}", max(
                    0.25, min(1, 1.15 * goal.ess / fewest - 1)
                )
            continue
        rhats, bulk, tail = diagnose(draws[block])
        worst, fewest = rhats.max(), min(bulk.min(), tail.min())
        if not (worst < goal.rhat and fewest >= goal.ess):
            return f"R-hat {worst:.3f}, effective size {fewest:.0f}", 0.5
    return None, 0


def _until_reached(runner: Runner, goal: Goal) -> tuple[Floats, int, str | None]:
    """Lengthen the chains step by step; thin them rather than let memory grow."""
    cap = goal.max_scans or int(np.clip(_CAP_SECONDS / runner.chains[0].scan_seconds, *_CAP_SCANS))
    scans = min(_FIRST_DRAWS, cap)
    draws, thin = runner.draw(scans), 1
    pairs, chains, _ = draws.shape
    room = max(THIN_PAST_DRAWS, _THIN_PAST_STORED // (pairs * chains))
    while True:
        shortfall, growth = _shortfall(draws, goal)
        if not shortfall or scans + thin >= cap:
            return draws, thin, shortfall
        draws = draws[:, :, draws.shape[2] // 20 :]  # a longer run deserves a longer warm-up
        if draws.shape[2] * (1 + growth) > room:
            draws, thin = draws[:, :, 1::2].copy(), 2 * thin
        more = max(1, min(int(growth * draws.shape[2]), (cap - scans) // thin))
        draws = np.concatenate([draws, runner.draw(more, thin, f"Sampling ({shortfall})")], axis=2)
        scans += more * thin


def run_chains(
    levels: Sequence[Levels],
    prior: Prior,
    goal: Goal,
    chains: int,
    rng: np.random.Generator,
    threads: int | None = None,
    progress: bool | None = False,
) -> Sampled:
    ordering = Ordering.of(levels)
    states = [Chain.start(ordering, prior, rng) for _ in range(chains)]
    with running(states, threads, progress) as runner:
        runner.warm_up(goal.warm_up)
        if goal.draws:
            pairs = runner.draw(goal.draws)
            return Sampled(pairs, 1, states, _shortfall(pairs, goal)[0])
        pairs, thin, shortfall = _until_reached(runner, goal)
    return Sampled(pairs, thin, states, shortfall)
