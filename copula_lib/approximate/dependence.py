"""The posterior of a rank measure of dependence, with no copula family assumed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from copula_lib.approximate.bcel import MAX_DRAWS
from copula_lib.approximate.draws import Draws
from copula_lib.approximate.empirical import KINDS, solve
from copula_lib.approximate.importance import propose, weighted_draws
from copula_lib.approximate.prior import Prior
from copula_lib.numerics.arrays import Floats, Seed
from copula_lib.numerics.checks import check_choice, check_count
from copula_lib.ranks import concordance
from copula_lib.ranks.columns import complete_rows, named_columns
from copula_lib.ranks.levels import sort_levels

MEASURES = ("spearman", "kendall", "spearman_lower", "spearman_upper", "lower_tail", "upper_tail")
MIN_ROWS, MAX_VARIABLES = 10, 50
_NODES = np.sinh(np.linspace(0, 3.5, 13))[1:]  # in standard errors from the estimate


def _pseudo_values(values: Sequence[Floats], measure: str, tail: float | None) -> Floats:
    if measure == "spearman" and len(values) > 2:
        lower, upper = (
            _pseudo_values(values, f"spearman_{side}", None) for side in ("lower", "upper")
        )
        return (lower + upper) / 2
    mirrored = measure in ("spearman_lower", "upper_tail")
    levels = [sort_levels(-each if mirrored else each) for each in values]
    if measure.startswith("spearman"):
        return concordance.spearman(levels)
    if len(levels) > 2:
        raise ValueError(f"{measure} is a measure for two variables; got {len(levels)}")
    if measure == "kendall":
        return concordance.kendall(levels[0], levels[1])
    share = len(values[0]) ** (-1 / 3) if tail is None else tail
    if not 0 < share <= 0.5:
        raise ValueError(f"tail must lie in (0, 0.5]; got {tail}")
    return concordance.lower_tail(levels[0], levels[1], share)


def _log_likelihood(pseudo: Floats, points: Floats, tilted: bool) -> Floats:
    """The likelihood of a mean, solved at a few nodes: its signed root is nearly linear."""
    centre, se = pseudo.mean(), pseudo.std() / np.sqrt(len(pseudo))
    sides = []
    for reach in (pseudo.min() - centre, pseudo.max() - centre):
        sides.append(centre + reach * np.tanh(_NODES * se / abs(reach)).clip(0, 1 - 1e-9))
    nodes = np.concatenate([sides[0][::-1], [centre], sides[1]])
    log_ratios = np.array([solve((pseudo - node)[None], tilted)[0] for node in nodes])
    roots = np.sign(nodes - centre) * np.sqrt(-2 * log_ratios.clip(-1e100, 0))
    return -0.5 * np.interp(points, nodes, roots, left=np.inf, right=np.inf) ** 2


def dependence(
    x: Any,
    y: Any = None,
    measure: str = "spearman",
    *,
    kind: str = "el",
    moment: str = "corrected",
    prior: Any = None,
    tail: float | None = None,
    draws: int = 4000,
    seed: Seed = None,
) -> Draws:
    """The BC_el posterior of a measure of dependence between `x` and `y`, or within a table `x`.

    Parameters
    ----------
    measure : "spearman" or "kendall" (tau-b); "lower_tail" or "upper_tail"; for a table also
        "spearman_lower" and "spearman_upper", of which "spearman" is the mean.
    kind : "el" or "betel".
    moment : "corrected" allows for the ranks being estimated. "published" is 12 u v - 3 - rho,
        for Spearman's rho; its intervals are several times too wide.
    prior : a frozen scipy.stats distribution; uniform by default.
    tail : the share of rows that makes a tail; n^(-1/3) by default.
    """
    check_choice("measure", measure, MEASURES)
    check_choice("kind", kind, KINDS)
    check_choice("moment", moment, ("corrected", "published"))
    check_count("draws", draws, least=100, most=MAX_DRAWS)
    variables = named_columns(x, "x") if y is None else {"x": x, "y": y}
    check_count("the number of variables", len(variables), least=2, most=MAX_VARIABLES)
    columns, dropped = complete_rows(list(variables.items()), MIN_ROWS)
    values = [column.values for column in columns]
    if moment == "corrected":
        pseudo = _pseudo_values(values, measure, tail)
    elif measure == "spearman" and len(values) == 2:
        u, v = (concordance.uniform_scores(sort_levels(each)) for each in values)
        pseudo = 12 * u * v - 3
    else:
        raise ValueError("the published moment exists only for Spearman's rho of two variables")
    if np.ptp(pseudo) < 1e-9:
        names = " and ".join(repr(column.name) for column in columns)
        raise ValueError(
            f"{measure} of {names} is {pseudo.mean():.3g} with no variation from row to row, "
            "so it has no empirical likelihood"
        )

    rng, lowest = np.random.default_rng(seed), 0 if measure.endswith("tail") else -1
    centre, spread = pseudo.mean(), pseudo.std() / np.sqrt(len(pseudo))
    points, log_proposal = propose(np.array([centre]), np.array([[1.1 * spread]]), draws, rng)
    log_weights = _log_likelihood(pseudo, points[:, 0], kind == "betel") - log_proposal
    log_weights[(points[:, 0] < lowest) | (points[:, 0] > 1)] = -np.inf
    if prior is not None:
        log_weights += Prior(prior).log_density(points)
    return replace(weighted_draws(points, log_weights, rng), measure=measure, dropped=dropped)
