"""Integrates a likelihood over the strength z = atanh(tau), under a uniform prior on tau.

The log likelihood is nearly a parabola, so a few nodes where the posterior has mass fix it.
"""

import math

import numpy as np

from copula_lib.families.peak import REACH
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import exp, log, log1pexp
from copula_lib.numerics.jit import formula, kernel, step
from copula_lib.numerics.sums import dot

_DEPTH = 8.0  # a normal posterior has 6e-5 of its mass further than this below its peak
_SPACING = 2.2  # of the first nodes, in posterior sds
_WIDEST = 0.5  # the largest first step in z, since a wide posterior is far from normal
# A step is halved if the log posterior's second or first difference over it passes these. For a
# normal posterior, a step of 3 sds has a second difference of 9, and at `_DEPTH` a first one of 17.
_SHARPEST, _STEEPEST = 9.0, 24.0
_NARROWEST = 1e-7  # so that a jump in the likelihood cannot be split for ever
_SLICES = 8  # between two nodes; taking each as flat widens an interval by under 1%
_HALVINGS = 26  # of the range of a measure, which leave an error of 3e-8


@formula
def _log_prior(z: float) -> float:
    """log dtau / dz."""
    return 2.0 * (math.log(2.0) + z - log1pexp(2.0 * z))


@kernel
def first_nodes(centre: float, sd: float, low: float) -> Floats:
    """Five to nine even nodes about a guess of the posterior, within `low` and `REACH`."""
    stride = min(_SPACING * sd, _WIDEST)
    side = max(2, min(int(2 * _SPACING * sd / stride + 0.5), 4))
    start = max(min(centre - side * stride, REACH - 2 * side * stride), low)
    nodes = np.empty(2 * side + 1)
    for k in range(len(nodes)):
        nodes[k] = start + k * stride
    return nodes


@step
def _bend(z: Floats, values: Floats, k: int) -> float:
    """The second divided difference about node k, or about its neighbour if it is an end."""
    k = min(max(k, 1), len(z) - 2)
    right = (values[k + 1] - values[k]) / (z[k + 1] - z[k])
    return (right - (values[k] - values[k - 1]) / (z[k] - z[k - 1])) / (z[k + 1] - z[k - 1])


@kernel
def merge_nodes(
    z: Floats, values: Floats, more: Floats, more_values: Floats
) -> tuple[Floats, Floats]:
    """Two increasing runs of nodes as one."""
    both, both_values, old = np.empty(len(z) + len(more)), np.empty(len(z) + len(more)), 0
    for k in range(len(both)):
        if old < len(z) and (k - old == len(more) or z[old] < more[k - old]):
            both[k], both_values[k] = z[old], values[old]
            old += 1
        else:
            both[k], both_values[k] = more[k - old], more_values[k - old]
    return both, both_values


@kernel
def _live(z: Floats, values: Floats, power: float) -> tuple[Floats, float]:
    """How far each node's log posterior is above the depth that matters; and the highest."""
    heights, top = np.empty(len(z)), -np.inf
    for k in range(len(z)):
        heights[k] = power * values[k] + _log_prior(z[k])
        top = max(top, heights[k])
    for k in range(len(z)):
        heights[k] -= top - _DEPTH
    return heights, top


@step
def _beyond(end: float, stride: float, bound: float) -> float:
    """The next node past `end`: the bound itself, if less than half a stride would be left."""
    return bound if abs(bound - end) < 1.5 * abs(stride) else end + stride


@kernel
def missing_nodes(z: Floats, values: Floats, power: float, low: float) -> Floats:
    """The nodes to add: past an end that still has mass, and inside a step that is too coarse."""
    heights, nodes, count = _live(z, values, power)[0], np.empty(len(z) + 1), 0
    # Far from the peak the strides double, so a poor start costs few steps.
    if heights[0] > 0 and z[0] > low:
        nodes[count] = _beyond(z[0], (z[0] - z[1]) * (2 if heights[0] > heights[1] else 1), low)
        count += 1
    for k in range(len(z) - 1):
        width = z[k + 1] - z[k]
        bend = 2 * power * max(abs(_bend(z, values, k)), abs(_bend(z, values, k + 1))) * width**2
        coarse = bend > _SHARPEST or abs(heights[k + 1] - heights[k]) > _STEEPEST
        if max(heights[k], heights[k + 1]) > 0 and coarse and width > _NARROWEST:
            nodes[count] = z[k] + width / 2
            count += 1
    if heights[-1] > 0 and z[-1] < REACH:
        stride = (z[-1] - z[-2]) * (2 if heights[-1] > heights[-2] else 1)
        nodes[count] = _beyond(z[-1], stride, REACH)
        count += 1
    return nodes[:count]


@kernel
def sliced(z: Floats, values: Floats, power: float) -> tuple[Floats, float, float, float]:
    """The posterior in slices, as rows of lower ends, upper ends and masses that sum to 1.

    Also returns the log of the integral, the mean and the sd. Between two nodes, the log
    likelihood is a blend of the parabolas through them and either neighbour.
    """
    (heights, top), count = _live(z, values, power), 0
    for k in range(len(z) - 1):
        count += _SLICES * (max(heights[k], heights[k + 1]) > 0)
    slices, at = np.empty((3, count)), 0
    lower, upper, masses, centres = slices[0], slices[1], slices[2], np.empty(count)
    for k in range(len(z) - 1):
        if max(heights[k], heights[k + 1]) > 0:
            width, most = z[k + 1] - z[k], _SHARPEST / power
            left = min(max(_bend(z, values, k) * width**2, -most), most)
            right = min(max(_bend(z, values, k + 1) * width**2, -most), most)
            for part in range(_SLICES):
                t = (part + 0.5) / _SLICES
                lower[at] = z[k] + width * part / _SLICES
                upper[at], centres[at] = lower[at] + width / _SLICES, z[k] + width * t
                bend = left + (right - left) * (1 + t) / 3
                masses[at] = values[k] + t * (values[k + 1] - values[k] - (1 - t) * bend)
                at += 1
    for i in range(count):
        masses[i] = exp(power * masses[i] + _log_prior(centres[i]) - top) * (upper[i] - lower[i])
    total = dot(masses, None)
    mean = dot(masses, centres) / total
    for i in range(count):
        masses[i] /= total
        centres[i] = (centres[i] - mean) ** 2
    return slices, top + log(total), mean, np.sqrt(dot(masses, centres))


@kernel
def mixture_quantile(first: Floats, second: Floats, masses: Floats, share: float) -> float:
    """The quantile at `share` of uniform slices within [-1, 1], by bisection."""
    lower, rates, below = np.empty(len(first)), np.empty(len(first)), np.empty(len(first))
    for i in range(len(first)):  # the 1e-300 makes a slice of no width a step
        lower[i], rates[i] = min(first[i], second[i]), 1.0 / (abs(second[i] - first[i]) + 1e-300)
    point, stride = -1.0, 1.0
    for _ in range(_HALVINGS):
        for i in range(len(first)):
            part = (point + stride - lower[i]) * rates[i]
            below[i] = 0.0 if part < 0.0 else 1.0 if part > 1.0 else part
        point += stride if dot(masses, below) < share else 0.0
        stride /= 2
    return point
