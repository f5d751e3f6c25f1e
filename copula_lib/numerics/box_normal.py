"""Correlated normals that are confined to a box."""

import numpy as np
from scipy.special import log_ndtr

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.normal import UNBOUNDED
from copula_lib.numerics.stream import Stream, new_stream
from copula_lib.numerics.truncated import draw_truncated

# Ten sweeps already agree with rejection sampling at a correlation of 0.997; this leaves a margin.
_SWEEPS = 20


def _move(noise: Floats, roots: Floats, direction: Floats, ends: Floats, stream: Stream) -> None:
    """Redraw `noise` along a unit direction, as far each way as the boxes allow."""
    along = np.einsum("mk,mke->me", direction, noise)
    noise -= direction[:, :, None] * along[:, None]
    rest, slopes = roots @ noise, roots @ direction[:, :, None]
    held = np.abs(slopes) < 1e-9  # this direction leaves these variables where they are
    slopes = np.where(held, 1, slopes)
    reach = (ends[:, None] - rest) / slopes
    lower = np.where(held, -UNBOUNDED, reach.min(axis=0)).max(axis=1).clip(-UNBOUNDED)
    upper = np.where(held, UNBOUNDED, reach.max(axis=0)).min(axis=1).clip(lower, UNBOUNDED)
    drawn = np.empty(along.size)
    draw_truncated(lower.ravel(), upper.ravel(), np.zeros(along.size), stream, drawn)
    noise += direction[:, :, None] * drawn.reshape(along.shape)[:, None]


def boxed_noise(roots: Floats, ends: Floats, each: int, rng: np.random.Generator) -> Floats:
    """White noise (matrix, variable, each), given that roots @ noise lies in the boxes.

    `ends` is (2, variable, each), or (2, variable, 1) for boxes that all rows share.

    Gibbs steps on one variable at a time crawl when the correlation is strong and the boxes are
    wide. Steps on the noise crawl when the boxes are narrow. A sweep takes both kinds, and the
    narrowest boxes should come first.
    """
    count, k, _ = roots.shape
    noise, stream = np.zeros((count, k, each)), new_stream(rng)
    axes = np.broadcast_to(np.eye(k), roots.shape)
    for j in range(k):  # a start inside the boxes, each variable given those before it
        first = slice(j + 1)
        _move(noise[:, first], roots[:, first, first], axes[:, first, j], ends[:, first], stream)
    alone = np.linalg.inv(roots)
    alone /= np.linalg.norm(alone, axis=1, keepdims=True)
    for _ in range(_SWEEPS if k > 1 else 0):
        for directions in (axes, alone):
            for j in range(k):
                _move(noise, roots, directions[:, :, j], ends, stream)
    return noise


def log_box_chances(root: Floats, ends: Floats, rng: np.random.Generator) -> Floats:
    """For each of (2, variable, box) boxes, the log of an unbiased estimate of its probability.

    Each variable is drawn inside its box given those before it (Geweke, Hajivassiliou and Keane).
    """
    noise, total, stream = np.zeros(ends.shape[1:]), np.zeros(ends.shape[2]), new_stream(rng)
    for j in range(len(root)):
        lower, upper = ((ends[:, j] - root[j] @ noise) / root[j, j]).clip(-UNBOUNDED, UNBOUNDED)
        draw_truncated(lower, upper, np.zeros(len(lower)), stream, noise[j])
        # The normal's CDF keeps its digits only in the lower tail, so a high box is mirrored.
        low, high = log_ndtr(np.where(lower + upper > 0, [-upper, -lower], [lower, upper]))
        total += high + np.log(-np.expm1(low - high).clip(max=-np.finfo(float).tiny))
    return total
