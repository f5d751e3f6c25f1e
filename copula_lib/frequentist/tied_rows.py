"""Two variables placed on the copula's scale, and their rows sorted by the likelihood they need.

An untied value is a point, at rank / (n + 1). A tied one is the interval between the empirical CDF
just below it and at it. A row is then a point of the square, a strip or a rectangle.
"""

from typing import NamedTuple

import numpy as np

from copula_lib.frequentist.strength import rough_strength
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.ranks.levels import Levels


class _Placed(NamedTuple):
    """One variable. Its marks are the points and the intervals' ends, in increasing order."""

    marks: Floats
    lower: Integers  # each row's mark; an interval's upper end is the next one
    tied: np.ndarray  # whether each row is an interval

    @classmethod
    def of(cls, levels: Levels) -> "_Placed":
        n, starts = len(levels.codes), levels.starts
        if levels.size == n:
            return cls(starts[1:] / (n + 1), levels.codes, np.zeros(n, bool))
        tied = levels.counts > 1
        if 2 * np.count_nonzero(tied) >= levels.size:  # a discrete variable, even where it is rare
            return cls(starts / n, levels.codes, np.ones(n, bool))
        # Even slots are the cuts between levels, and odd slots their points.
        used = np.zeros(2 * levels.size + 1, bool)
        used[1::2], used[:-1:2] = ~tied, tied
        used[2::2] |= tied
        slots = np.flatnonzero(used)
        ranks = starts[(slots + 1) // 2]
        lower = (used.cumsum() - 1)[2 * np.arange(levels.size) + ~tied]
        return cls(ranks / (n + slots % 2), lower[levels.codes], tied[levels.codes])


class TiedRows(NamedTuple):
    """The rows are grouped as the points, then the strips, then the distinct rectangles.

    Integers index `marks`, which holds the first variable's and then the second's.
    """

    levels: tuple[Levels, Levels]
    marks: Floats
    split: int  # the second variable's first mark
    points: Integers  # (2, points)
    strips: Integers  # (2, strips + closed): the point and an end; then the closed ones' other end
    open_ends: Integers  # for each strip after the closed ones, its end at 0 or 1
    corners: Integers  # (2, corners), each once
    rectangles: Integers  # (4, rectangles), indexing the corners: the lowest first
    lower: Integers  # (2, groups): each variable's lower mark
    tied: np.ndarray  # (2, groups)
    counts: Floats  # of the rows in each group
    log_widths: float  # the total over all the intervals

    @property
    def n(self) -> int:
        return len(self.levels[0].codes)

    def rough_strength(self) -> float:
        x, y = self.levels
        return rough_strength(x.mid_ranks(), x.codes, y.mid_ranks(), y.codes)

    def orderly(self) -> int:
        """1 if no two rows are discordant, -1 if no two are concordant, and otherwise 0."""
        x, y = self.levels
        codes, starts = x.codes[y.rows], y.starts[:-1]
        least, most = np.minimum.reduceat(codes, starts), np.maximum.reduceat(codes, starts)
        return int((most[:-1] <= least[1:]).all()) - int((least[:-1] >= most[1:]).all())

    @classmethod
    def of(cls, first: Levels, second: Levels) -> "TiedRows":
        x, y = _Placed.of(first), _Placed.of(second)
        marks, split = np.concatenate([x.marks, y.marks]), len(x.marks)
        lower, tied = np.array([x.lower, y.lower + split]), np.array([x.tied, y.tied])
        bottom = np.where(x.tied, lower[0], lower[1])
        starts_open = marks[bottom] == 0
        is_open = starts_open | (marks[bottom + (x.tied | y.tied)] == 1)
        kinds = np.where(x.tied == y.tied, 3 * x.tied, 1 + is_open)
        points, closed, opened, boxes = ((kinds == kind).nonzero()[0] for kind in range(4))

        ends = [bottom[closed], bottom[opened] + starts_open[opened], bottom[closed] + 1]
        held = (lower[0] + lower[1] - bottom)[np.concatenate([closed, opened, closed])]
        counts = np.ones(len(kinds) - len(boxes))
        corners, rectangles = np.empty((2, 0), int), np.empty((4, 0), int)
        if len(boxes):
            size = len(marks)
            keys, rows, repeats = np.unique(
                lower[0, boxes] * size + lower[1, boxes], return_index=True, return_counts=True
            )
            keys, at = np.unique(np.add.outer([0, 1, size, size + 1], keys), return_inverse=True)
            corners, rectangles = np.array(np.divmod(keys, size)), at.reshape(4, -1)
            boxes, counts = boxes[rows], np.concatenate([counts, repeats])
        groups, intervals = np.concatenate([points, closed, opened, boxes]), lower[tied]
        return cls(
            (first, second),
            marks,
            split,
            lower.take(points, axis=1),
            np.array([held, np.concatenate(ends)]),
            bottom[opened] + ~starts_open[opened],
            corners,
            rectangles,
            lower.take(groups, axis=1),
            tied.take(groups, axis=1),
            counts,
            float(np.log(marks[intervals + 1] - marks[intervals]).sum()),
        )
