"""Steps for the effects of covariates and clusters, which serve every model.

A latent is z = e + B'x + G'h + w d. A row's e is N(0, V) under the model, x holds its covariates,
and its cluster has standard normals h, shared by the columns, and d, one for each column.

Each row of B and of G, and w itself, is N(0, V / t) a priori. Times sqrt(t), it is then one more
draw of e, and the chain stores it as an extra row after the table's. So a model sees only rows from
N(0, V), and its moves carry the effects along without knowing of them.
"""

import numpy as np

from copula_lib.extended_rank.latents.state import (
    EFFECT_SD,
    Background,
    Latents,
    Regression,
    column_of,
    draw_from_quadratic,
)
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import log
from copula_lib.numerics.jit import formula, kernel, step
from copula_lib.numerics.linalg import (
    add_multiple,
    add_rows,
    multiply,
)
from copula_lib.numerics.slice import slice_step
from copula_lib.numerics.stream import Stream, exponential, fill_normal
from copula_lib.numerics.sums import dot

_WIDEST = 30.0  # w / EFFECT_SD, in residual sds; an intraclass correlation of 0.9997


@formula
def prior_sd(background: Background, latents: Latents, extra: int) -> float:
    """What turns this extra row into a coefficient."""
    shared = extra - len(background.covariates)
    learnt = 0 <= shared < len(latents.shared_tightness)
    return latents.shared_tightness[shared] ** -0.5 if learnt else EFFECT_SD


@step
def cluster_effects(background: Background, latents: Latents, j: int, out: Floats) -> None:
    """Each cluster's effect on column j."""
    q, n = background.covariates.shape
    column, shared = column_of(latents, j), len(latents.shared_tightness)
    multiply(out, 0.0)
    add_multiple(out, EFFECT_SD * column[-1], latents.between[shared + j])
    for a in range(shared):
        size = prior_sd(background, latents, q + a) * column[n + q + a]
        add_multiple(out, size, latents.between[a])


@step
def set_offset(
    background: Background, latents: Latents, j: int, by_cluster: Floats, out: Floats
) -> None:
    """z - e, for each row of column j."""
    q, n = background.covariates.shape
    multiply(out, 0.0)
    add_rows(out, column_of(latents, j)[n : n + q], background.covariates, None)
    multiply(out, EFFECT_SD)
    if len(background.sizes):
        cluster_effects(background, latents, j, by_cluster)
        for i in range(n):
            out[i] += by_cluster[background.cluster_of[i]]


@kernel
def own_latents(background: Background, latents: Latents, j: int) -> Floats:
    """z itself, for each row of column j."""
    out = np.zeros(background.covariates.shape[1])
    set_offset(background, latents, j, np.zeros(len(background.sizes)), out)
    add_multiple(out, 1.0, column_of(latents, j))
    return out


@formula
def extra_residual(latents: Latents, j: int, root: float, regression: Regression, at: int) -> float:
    """Of an extra row of column j, given the other variables and in units of the residual sd."""
    residual = root * column_of(latents, j)[at]
    for k in range(len(regression.slopes)):
        residual -= regression.slopes[k] * latents.variables[regression.sources[k], at]
    return residual


@step
def _log_spread_density(w: float, given: tuple[float, Floats, Floats, Floats]) -> float:
    centre, means, sizes, terms = given
    for c in range(len(terms)):
        variance = w * w + 1.0 / sizes[c]
        terms[c] = log(variance) + means[c] * means[c] / variance
    return -0.5 * (dot(terms, None) + (w / EFFECT_SD - centre) ** 2)


@step
def _draw_spread(
    w: float, centre: float, means: Floats, sizes: Floats, terms: Floats, stream: Stream
) -> float:
    """w, whose sign only its prior notices."""
    if 2.0 * centre * w / EFFECT_SD < exponential(stream):
        w = -w
    ends = -_WIDEST * EFFECT_SD, _WIDEST * EFFECT_SD
    given = centre, means, sizes, terms
    return slice_step(_log_spread_density, given, w, ends, stream)


@kernel
def update_clusters(
    background: Background,
    latents: Latents,
    j: int,
    root: float,
    regression: Regression,
    residuals: Floats,
) -> None:
    """Column j's w, and then its B and G, with its d integrated out; and last, d.

    `residuals` are the rows' own, in units of the residual sd, as is all else here. A cluster's
    mean residual with d put back has variance w^2 + 1 / size.
    """
    covariates, _, cluster_of, sizes, centres, within = background
    (q, n), shared, stream = covariates.shape, len(latents.shared_tightness), latents.stream
    column, own, size = column_of(latents, j), latents.between[shared + j], q + shared
    means, weighted = np.zeros(len(sizes)), np.zeros(len(sizes))
    for i in range(n):
        means[cluster_of[i]] += residuals[i]
    pull, curve = np.zeros(size), np.zeros((size, size))
    for k in range(q):
        pull[k] = dot(residuals[:n], covariates[k]) - dot(means, centres[k])
    w = root * EFFECT_SD * column[-1]
    for c in range(len(sizes)):
        means[c] = means[c] / sizes[c] + w * own[c]
    centre = w / EFFECT_SD - extra_residual(latents, j, root, regression, n + size)
    w = _draw_spread(w, centre, means, sizes, weighted, stream)
    column[-1] = w / (root * EFFECT_SD)

    for k in range(size):
        predictor = centres[k] if k < q else latents.between[k - q]
        sd = prior_sd(background, latents, k)
        for c in range(len(sizes)):
            weighted[c] = predictor[c] / (w * w + 1.0 / sizes[c])
        pull[k] += dot(weighted, means) - extra_residual(latents, j, root, regression, n + k) / sd
        for m in range(k + 1):
            curve[k, m] = dot(weighted, centres[m] if m < q else latents.between[m - q])
            curve[k, m] += within[k, m] if k < q else 0.0
        curve[k, k] += 1.0 / (sd * sd)
    draw_from_quadratic(curve, pull, stream)
    for k in range(size):
        column[n + k] += pull[k] / (root * prior_sd(background, latents, k))
        add_multiple(means, -pull[k], centres[k] if k < q else latents.between[k - q])

    fill_normal(stream, own)
    for c in range(len(sizes)):
        variance = 1.0 / (1.0 + sizes[c] * w * w)
        own[c] = variance * sizes[c] * w * means[c] + np.sqrt(variance) * own[c]
