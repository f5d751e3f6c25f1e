"""Slice sampling of one bounded number (Neal 2003), for compiled code."""

from typing import Any

from copula_lib.numerics.jit import template
from copula_lib.numerics.stream import Stream, exponential, uniform

_MOST_TRIES = 100  # the range shrinks to a point much sooner, so only a NaN uses them all


@template
def slice_step(
    log_density: Any, given: Any, now: float, ends: tuple[float, float], stream: Stream
) -> float:
    """A draw that leaves exp(log_density(x, given)) on the range `ends` invariant."""
    low, high = ends
    height, found = log_density(now, given) - exponential(stream), now
    for _ in range(_MOST_TRIES):
        proposed = low + (high - low) * uniform(stream)
        if log_density(proposed, given) > height:
            found = proposed
            break
        low, high = (proposed, high) if proposed < now else (low, proposed)
    return found
