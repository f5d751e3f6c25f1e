"""Any family's exact likelihood for rows with ties, and how far estimated margins disturb it."""

import numpy as np

from copula_lib.families.base import FLIPS, INSIDE, Family
from copula_lib.frequentist.tied_rows import TiedRows
from copula_lib.numerics.arrays import Floats, Integers, blocks
from copula_lib.numerics.elementary import log1mexp
from copula_lib.numerics.jit import formula, kernel
from copula_lib.numerics.quadrature import gauss_legendre

_FLOOR = -700.0  # a strip or rectangle less likely than a double can hold counts as this
_CANCELS_BELOW = 1e-9  # a difference of four CDFs keeps about six digits here
_NODES, _WEIGHTS = gauss_legendre(16)
# Steps of the finite differences, in atanh(tau) and in rows. Rounding would swamp smaller ones.
_STRENGTH_STEP, _RANK_STEP = 0.01, 0.02


@formula
def _log_between(first: float, second: float) -> float:
    """log |exp(first) - exp(second)|."""
    value = (first if first > second else second) + log1mexp(-abs(first - second))
    return value if value > _FLOOR else _FLOOR


@kernel
def _strip_terms(logs: Floats, open_ends: Floats) -> Floats:
    """From log h at the ends of `TiedRows.strips`; at an open end, h is that end, 0 or 1."""
    closed = (logs.shape[1] - len(open_ends)) // 2
    out = np.empty((len(logs), closed + len(open_ends)))
    for k in range(len(logs)):
        near, far, row = logs[k], logs[k, out.shape[1] :], out[k]
        for i in range(closed):
            row[i] = _log_between(near[i], far[i])
        near, row = near[closed:], row[closed:]
        for i in range(len(open_ends)):
            value = log1mexp(near[i]) if open_ends[i] > 0.5 else near[i]
            row[i] = value if value > _FLOOR else _FLOOR
    return out


@kernel
def _unrotated(
    marks: Floats, split: int, first: bool, second: bool, least: float, most: float
) -> tuple[Floats, Floats]:
    """The marks, and the same moved off 0 and 1."""
    out, moved = np.empty(len(marks)), np.empty(len(marks))
    for i in range(len(marks)):
        out[i] = 1.0 - marks[i] if (first if i < split else second) else marks[i]
        moved[i] = min(max(out[i], least), most)
    return out, moved


class TiedLikelihood:
    """A row gives the density, a difference of h-functions, or a rectangle's probability.

    Each is divided by its intervals' widths, so that independence has a log likelihood of zero.
    """

    def __init__(self, rows: TiedRows, copula: Family) -> None:
        self.rows, self.copula = rows, copula
        marks, inside = _unrotated(rows.marks, rows.split, *FLIPS[copula.rotation], *INSIDE)
        scores = copula.scores(inside)
        self._marks, self._scores = marks, scores
        self._constant = -rows.log_widths
        if rows.points.size:
            self._points = tuple(scores[rows.points])
            self._constant += float(np.sum(copula.own_terms(scores[rows.points])))
        if rows.strips.size:
            self._strips = scores[rows.strips[0]], scores[rows.strips[1]]
            self._open_ends = marks[rows.open_ends]
        if rows.corners.size:
            u, v = marks[rows.corners]
            self._on_edges = np.minimum(u, v)
            self._inner = np.flatnonzero((self._on_edges > 0) & (np.maximum(u, v) < 1))
            self._corners = tuple(scores[rows.corners.take(self._inner, axis=1)])

    def __call__(self, parameters: Floats) -> Floats:
        """The log likelihood at each parameter."""
        return self.terms(parameters).dot(self.rows.counts) + self._constant

    def terms(self, parameters: Floats) -> Floats:
        """(parameters, groups): the part of one row's log likelihood that the parameter moves."""
        rows, copula, parts = self.rows, self.copula, []
        if rows.points.size:
            parts.append(copula.joint_terms(self._points[0], self._points[1], parameters))
        if rows.strips.size:
            logs = copula.log_conditionals(self._strips[0], self._strips[1], parameters)
            parts.append(_strip_terms(logs, self._open_ends))
        if rows.corners.size:
            parts.append(self._rectangle_terms(parameters))
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def _rectangle_terms(self, parameters: Floats) -> Floats:
        cdf = np.repeat(self._on_edges[None], len(parameters), axis=0)
        cdf[:, self._inner] = self.copula.cdfs(self._corners[0], self._corners[1], parameters)
        masses = np.abs(np.array([1.0, -1.0, -1.0, 1.0]) @ cdf[:, self.rows.rectangles])
        if masses.min() < _CANCELS_BELOW:
            small = masses < _CANCELS_BELOW
            which = np.flatnonzero(small.any(axis=0))
            for block in blocks(len(which), len(_NODES), len(parameters)):
                part = which[block]
                summed = self._as_strips(self.rows.rectangles[0, part], parameters)
                masses[:, part] = np.where(small[:, part], summed, masses[:, part])
        return np.log(masses)

    def _as_strips(self, low_corners: Integers, parameters: Floats) -> Floats:
        """Rectangles' probabilities by quadrature over their narrower side, which cannot cancel."""
        first, second = self.rows.corners[:, low_corners]
        widths = np.diff(self._marks)
        swap = np.abs(widths[first]) > np.abs(widths[second])
        across, along = np.where(swap, second, first), np.where(swap, first, second)
        held = self._marks[across, None] + widths[across, None] * _NODES
        held = np.tile(self.copula.scores(held.ravel()), 2)
        ends = np.repeat(self._scores[np.concatenate([along, along + 1])], len(_NODES))
        strips = _strip_terms(self.copula.log_conditionals(held, ends, parameters), np.empty(0))
        heights = np.exp(strips).reshape(len(parameters), -1, len(_NODES)) @ _WEIGHTS
        return heights * np.abs(widths[across])


def score_variances(rows: TiedRows, copula: Family, strength: float) -> tuple[float, float]:
    """Of the total score for the strength: the part due to the estimated margins, and the whole.

    A row raises the empirical CDF by 1 / n at every mark above it, and by half that at its own
    point, and so moves the total score.
    An interval has one even and one odd mark, so nudging each kind in turn tells them apart.
    """
    lowest = -np.inf if copula.has_negative_dependence else 0.0
    below = max(strength - _STRENGTH_STEP, lowest)
    parameters = copula.rough_parameter(np.tanh([below, below + 2 * _STRENGTH_STEP]))

    def scores(marks: Floats) -> Floats:
        low, high = TiedLikelihood(rows._replace(marks=marks), copula).terms(parameters)
        return (np.maximum(high, _FLOOR) - np.maximum(low, _FLOOR)) * rows.counts

    base, size, effects = scores(rows.marks), len(rows.marks), np.zeros(len(rows.counts))
    nudges = (_RANK_STEP / rows.n) * ((rows.marks > 0) & (rows.marks < 1))
    for lower, tied, start, stop in zip(
        rows.lower, rows.tied, (0, rows.split), (rows.split, size), strict=True
    ):
        slopes, stride = np.zeros(size), 2 if tied.any() else 1
        for first in range(start, start + stride):
            marks = rows.marks.copy()
            marks[first:stop:stride] += nudges[first:stop:stride]
            moved = lower + tied * ((lower - first) % stride)
            slopes += np.bincount(moved, scores(marks) - base, size)
        effects += slopes[::-1].cumsum()[::-1][lower + tied] - ~tied * slopes[lower] / 2
    effects /= _RANK_STEP
    margins, whole = (
        float((each - each @ rows.counts / rows.n) ** 2 @ rows.counts) / (2 * _STRENGTH_STEP) ** 2
        for each in (effects, effects + base / rows.counts)
    )
    return margins, whole
