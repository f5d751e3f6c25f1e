"""Steps that move the effects on all columns at once, given the law of a row.

`latents/effects.py` states the model and moves a column at a time, which crawls when the columns
are strongly correlated. These steps leave a model's own factor scores out of date, so they come at
the end of a scan.
"""

import numpy as np

from copula_lib.extended_rank.latents.effects import prior_sd
from copula_lib.extended_rank.latents.state import (
    EFFECT_SD,
    Background,
    Latents,
    draw_from_quadratic,
)
from copula_lib.extended_rank.models.law import Law, draw_row, set_law, times_precision, write_draw
from copula_lib.extended_rank.models.scores import (
    Scores,
    couple_to_loadings,
    draw_scores,
    log_tightness_range,
    new_scores,
    turn_factors,
    turn_rows,
)
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import formula, kernel, step
from copula_lib.numerics.linalg import (
    add_multiple,
    add_rows,
    gram,
    solve_lower,
    solve_upper,
    times_transposed,
)
from copula_lib.numerics.slice import slice_step
from copula_lib.numerics.stream import normal
from copula_lib.numerics.sums import dot

# A shared factor may be this many times smaller than a model's. With few clusters, the data cannot
# rule a small one out, and several would inflate an intraclass correlation.
_FAINTER = 100.0


@kernel
def _draw_coefficients(background: Background, latents: Latents, columns: Floats, law: Law) -> None:
    """B given z is normal about its ridge estimate, with covariance (X'X + t I)^-1 times V."""
    q, n = background.covariates.shape
    noise, change = np.zeros((q, len(columns))), np.zeros(q)
    cross = np.empty(noise.shape)
    times_transposed(background.covariates, columns, cross, False)
    for k in range(q):
        draw_row(law, latents.stream, noise[k])
    for j in range(len(columns)):
        column = columns[j]
        for k in range(q):
            change[k] = column[n + k] / EFFECT_SD - cross[k, j]
        solve_lower(background.root, change)
        for k in range(q):
            change[k] += noise[k, j]
        solve_upper(background.root, change)
        add_rows(column[:n], change, background.covariates, None)  # e gains what B'x loses
        add_multiple(column[n : n + q], -1.0 / EFFECT_SD, change)


@kernel
def _shift_shared(
    background: Background,
    latents: Latents,
    columns: Floats,
    loadings: Floats,
    pulled: Floats,
    strength: Floats,
) -> None:
    """Each cluster's h given z and d. `pulled` is G V^-1, and `strength` is G V^-1 G'."""
    cluster_of, sizes, shared = background.cluster_of, background.sizes, len(loadings)
    n, between = len(cluster_of), latents.between
    by_row, changes = np.zeros((shared, n)), np.zeros((len(sizes), shared))
    for j in range(len(columns)):
        column = columns[j]
        for a in range(shared):
            add_multiple(by_row[a], pulled[a, j], column)
    for a in range(shared):
        for i in range(n):
            changes[cluster_of[i], a] += by_row[a, i]
    root = np.zeros((shared, shared))
    for c in range(len(changes)):
        change = changes[c]
        for a in range(shared):
            change[a] -= between[a, c]
            for b in range(shared):
                root[a, b] = sizes[c] * strength[a, b] + (a == b)
        draw_from_quadratic(root, change, latents.stream)
        for a in range(shared):
            between[a, c] += change[a]
    for a in range(shared):
        for i in range(n):
            by_row[a, i] = changes[cluster_of[i], a]
    for j in range(len(columns)):
        column = columns[j]
        for a in range(shared):
            add_multiple(column[:n], -loadings[a, j], by_row[a])


@step
def _redraw_within_effect(
    latents: Latents, columns: Floats, loadings: Floats, scaled: Floats, work: Scores
) -> None:
    """Each cluster's h given its whole effect, which in units of w is a plain factor model."""
    between, shared = latents.between, len(loadings)
    for j in range(len(columns)):
        column = columns[j]
        for a in range(shared):
            scaled[a, j] = loadings[a, j] / (EFFECT_SD * column[-1])
            add_multiple(between[shared + j], scaled[a, j], between[a])
    couple_to_loadings(scaled, work.coupling)
    draw_scores(between, 0.0, latents.stream, work)
    for j in range(len(columns)):
        for a in range(shared):
            add_multiple(between[shared + j], -scaled[a, j], between[a])


@formula
def _log_tightness_density(log_t: float, given: tuple[int, float]) -> float:
    return 0.5 * (given[0] * log_t - given[1] * np.exp(log_t))


@kernel
def _draw_shared(background: Background, latents: Latents, columns: Floats, law: Law) -> None:
    (q, n), p, between = background.covariates.shape, len(columns), latents.between
    tightness, stream, count = latents.shared_tightness, latents.stream, len(background.sizes)
    shared, ends = len(tightness), log_tightness_range(_FAINTER * p)
    work = new_scores(shared, shared + p, count)
    loadings, pulled = np.zeros((shared, p)), np.zeros((shared, p))
    for a in range(shared):
        for j in range(p):
            loadings[a, j] = prior_sd(background, latents, q + a) * columns[j, n + q + a]
        times_precision(law, loadings[a], pulled[a])
        for b in range(a + 1):
            work.strength[a, b] = work.strength[b, a] = dot(pulled[a], loadings[b])
        given, now = (p, work.strength[a, a]), np.log(tightness[a])
        tightness[a] = np.exp(slice_step(_log_tightness_density, given, now, ends, stream))
    _shift_shared(background, latents, columns, loadings, pulled, work.strength)
    _redraw_within_effect(latents, columns, loadings, pulled, work)
    for k in range(len(between)):  # ranks do not notice a shift of a whole column
        own = between[k]
        shift = normal(stream) / np.sqrt(count) - dot(own, None) / count
        for c in range(count):
            own[c] += shift
    gram(between[:shared], work.scatter)
    turn_factors(between, tightness, ends, stream, work)
    turn_rows(work.turn, loadings, pulled)
    for a in range(shared):
        for j in range(p):
            columns[j, n + q + a] = loadings[a, j] * np.sqrt(tightness[a])


@formula
def _record(background: Background, latents: Latents, law: Law, out: Floats) -> None:
    """The model's own draw; B, in sds of e, a column at a time; and the intraclass correlations."""
    (q, n), sds = background.covariates.shape, latents.sds
    at, p = write_draw(law, sds, out), len(sds)
    for j in range(p):
        column, variance = latents.variables[len(latents.variables) - p + j], 0.0
        for k in range(len(column) - n):
            coefficient = prior_sd(background, latents, k) * column[n + k] / sds[j]
            if k < q:
                out[at + j * q + k] = coefficient
            else:
                variance += coefficient * coefficient
        if len(background.sizes):
            out[at + p * q + j] = variance / (1.0 + variance)


@formula
def end_scan(
    background: Background,
    latents: Latents,
    precision: Floats,
    law: Law,
    done: int,
    thin: int,
    out: Floats,
) -> None:
    """Move the effects, and record a draw after every `thin` scans. `done` came before this one."""
    covariates, clusters = len(background.covariates), len(background.sizes)
    columns = latents.variables[len(latents.variables) - len(latents.collapsed) :]
    due = (done + 1) % thin == 0
    if covariates or clusters or due:
        set_law(precision, law)
    if covariates:
        _draw_coefficients(background, latents, columns, law)
    if clusters:
        _draw_shared(background, latents, columns, law)
    if due:
        _record(background, latents, law, out[done // thin])
