"""Starts chains and runs them to a goal. The library and the studies both sample through here."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from copula_lib.extended_rank.chain import Chain
from copula_lib.extended_rank.correlations import Correlations
from copula_lib.extended_rank.latents.state import Ordering
from copula_lib.extended_rank.models.base import Model
from copula_lib.extended_rank.modes import leave_lesser_modes
from copula_lib.extended_rank.runner import Runner, running
from copula_lib.numerics.arrays import Floats, blocks
from copula_lib.numerics.diagnostics import diagnose, mean_size, plain_rhat

THIN_PAST_DRAWS = 1_200  # for each chain; enough for any goal once they are nearly independent
_THIN_PAST_STORED = 24_000_000  # numbers, which take about 200 MB
_FIRST_DRAWS = 250  # fewer would give an unsteady R-hat
_FIRST_FOR_A_MEAN = 150  # and fewer than these, an unsteady effective size
_PLAINLY_SHORT = 1.2  # times the excess of R-hat allowed; ranks would not bring that within it
# Climbing has already left the start, so a short warm-up serves, and each lengthening drops more.
_WARM_UP_AN_EFFECTIVE_DRAW, _WARM_UP_SCANS, _LONGEST_WARM_UP = 0.15, (20, 60), 500
_DROPPED_ONE_IN, _DROPPED_WHILE_APART = 20, 4
_CAP_SECONDS = 60  # of estimated work for one chain
_CAP_SCANS = (2_000, 200_000)  # but a huge table still gets a fair try, and a tiny one an end
_APART = 1.1  # an R-hat above this means a start not yet forgotten, more than too few draws
_PATIENCE = 5_000  # scans; chains that may sit in different modes and are still apart then, stay so


class Goal(NamedTuple):
    """With no `rhat`, only the mean's effective size counts, which suits a simulation study."""

    ess: float
    rhat: float | None = None
    draws: int | None = None  # a fixed length, whatever is reached
    max_scans: int | None = None

    @property
    def warm_up(self) -> int:
        """Scans. A more exact answer needs the start to be forgotten more thoroughly."""
        for_size = int(np.clip(_WARM_UP_AN_EFFECTIVE_DRAW * self.ess, *_WARM_UP_SCANS))
        return max(for_size, min(_LONGEST_WARM_UP, (self.draws or 0) // _DROPPED_ONE_IN))


class Shortfall(NamedTuple):
    """What keeps the draws from the goal."""

    ess: float
    rhat: float | None = None

    def __str__(self) -> str:
        return f"R-hat {self.rhat or 0:.4f}, " * bool(self.rhat) + f"effective size {self.ess:.0f}"


class Sampled(NamedTuple):
    draws: Correlations
    effects: Floats  # (number, chain, draw), as `joint_effects` lays them out
    thin: int
    chains: list[Chain]
    shortfall: Shortfall | None


def _split(stored: Floats, model: Model) -> tuple[Correlations, Floats]:
    return model.correlations(stored[: model.width]), stored[model.width :]


def _shortfall(draws: Correlations, effects: Floats, goal: Goal) -> Shortfall | None:
    """That of the first block of correlations or effects that falls short."""
    for block in chain(draws.watched(), map(effects.__getitem__, blocks(*effects.shape))):
        if goal.rhat is None:
            if not (fewest := mean_size(block).min()) >= goal.ess:
                return Shortfall(fewest)
            continue
        if (worst := plain_rhat(block).max()) > 1 + _PLAINLY_SHORT * (goal.rhat - 1):
            return Shortfall(mean_size(block).min(), worst)
        rhats, bulk, tail = diagnose(block)
        worst, fewest = rhats.max(), np.fmin(bulk, tail).min()  # ties can leave no tail
        if not (worst < goal.rhat and fewest >= goal.ess):
            return Shortfall(fewest, worst)
    return None


def _until_reached(runner: Runner, goal: Goal) -> tuple[Floats, int, Shortfall | None]:
    """Lengthen the chains step by step; thin them rather than let memory grow."""
    first = runner.chains[0]
    cap = goal.max_scans or int(np.clip(_CAP_SECONDS / first.scan_seconds, *_CAP_SCANS))
    scans = min(_FIRST_DRAWS if goal.rhat else _FIRST_FOR_A_MEAN, cap)
    draws, thin = runner.draw(scans), 1
    width, chains, _ = draws.shape
    room = max(THIN_PAST_DRAWS, _THIN_PAST_STORED // (width * chains))
    while True:
        shortfall = _shortfall(*_split(draws, first.model), goal)
        if not shortfall or scans + thin >= cap:
            return draws, thin, shortfall
        if shortfall.rhat is None:  # aim a little past the goal, so as not to fall just short
            growth = max(0.25, min(1, 1.15 * goal.ess / shortfall.ess - 1))
        else:
            # R-hat's excess over 1 falls in proportion to the length, as the effective size grows.
            lacking = max((shortfall.rhat - 1) / ((goal.rhat or 0) - 1), goal.ess / shortfall.ess)
            growth = 0.25 if lacking < 1.5 else 0.5
        apart = (shortfall.rhat or 1) > _APART
        if apart and first.model.has_modes:
            if scans + _FIRST_DRAWS < cap and leave_lesser_modes(runner.chains, draws):
                runner.skip(goal.warm_up, "Warming up")
                draws, thin = runner.draw(_FIRST_DRAWS), 1
                scans += goal.warm_up + _FIRST_DRAWS
                continue
            if scans >= _PATIENCE and not goal.max_scans:
                return draws, thin, shortfall
        # A longer run deserves a longer warm-up, and all the more if the chains still disagree.
        count = draws.shape[2]
        draws = draws[:, :, count // (_DROPPED_WHILE_APART if apart else _DROPPED_ONE_IN) :]
        wanted = growth * (count if apart else draws.shape[2])
        if draws.shape[2] + wanted > room:
            draws, thin, wanted = draws[:, :, 1::2].copy(), 2 * thin, wanted / 2
        more = max(1, min(int(wanted), (cap - scans) // thin))
        draws = np.concatenate([draws, runner.draw(more, thin, f"Sampling ({shortfall})")], axis=2)
        scans += more * thin


def run_chains(
    ordering: Ordering,
    model: Model,
    goal: Goal,
    chains: int,
    rng: np.random.Generator,
    threads: int | None = None,
    progress: bool | None = False,
) -> Sampled:
    states = [Chain.start(ordering, model, rng) for _ in range(chains)]
    with running(states, threads, progress) as runner:
        runner.warm_up(goal.warm_up)
        if model.has_modes and chains > 1:
            leave_lesser_modes(states, runner.draw(goal.warm_up, label="Warming up"))
            runner.skip(goal.warm_up // 2, "Warming up")
        if goal.draws:
            parts = _split(runner.draw(goal.draws), model)
            return Sampled(*parts, 1, states, _shortfall(*parts, goal))
        stored, thin, shortfall = _until_reached(runner, goal)
    return Sampled(*_split(stored, model), thin, states, shortfall)
