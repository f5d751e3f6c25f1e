"""The figures and tables of a study that lists none."""

from typing import Any

from copula_lib.paper.measure_facts import TITLES
from copula_lib.paper.selection import numbered, unsettled
from copula_lib.paper.source import Source
from copula_lib.paper.specs import FigureSpec, TableSpec
from copula_lib.paper.views import best_x

_DRAWN = ("bias", "rmse", "coverage")
_TABULATED = ("bias", "empirical_se", "rmse", "coverage", "interval_length", "failure_rate")
_MOST_PANELS = 48  # two pages of each figure; the nested loop and the tables still show every cell
_MOST_ZIP_COLUMNS = 4  # more would be too narrow to show the misses


def _users_measures(source: Source) -> list[str]:
    return [each for each in source.summary["measure"].unique() if each not in TITLES]


def _firsts(source: Source, keys: list[str], most: int) -> dict[str, str]:
    """Picks the first value of the last keys, until the others have few enough combinations."""
    kept = list(keys)
    while kept and numbered(source.summary, kept).max() >= most:
        kept.pop()
    return dict.fromkeys(keys[len(kept) :], "first")


def _distributions_pick(source: Source, panelled: list[str]) -> dict[str, str]:
    """A pool of estimands has no distribution, and its members could fill dozens of pages."""
    panels = numbered(source.distributions, [*panelled, "estimand"]).nunique()
    return {"estimand": "first"} if panels > _MOST_PANELS else {}


def default_figures(source: Source) -> list[FigureSpec]:
    x = best_x(source.summary, source.keys)
    others = unsettled(source.summary, source.keys, x)
    pick = _firsts(source, others, _MOST_PANELS)
    panelled = [key for key in others if key not in pick]
    largest = (
        {"n": "largest"} if x == ["n"] and source.results.summary["n"].dtype.kind in "if" else {}
    )
    specs: list[Any] = [
        {"kind": "overview", "pick": pick | largest},
        *({"measures": each, "pick": pick} for each in (*_DRAWN, *_users_measures(source))),
        {"kind": "distributions", "pick": pick | _distributions_pick(source, panelled)},
        {"kind": "differences", "pick": pick},
        {"kind": "zip", "pick": _firsts(source, others[1:], _MOST_ZIP_COLUMNS)},
        *[{"kind": "nested_loop", "measures": "rmse"}] * bool(others),
    ]
    return [FigureSpec.model_validate(spec | {"optional": True}) for spec in specs]


def default_tables(source: Source) -> list[TableSpec]:
    measures = (*_TABULATED, *_users_measures(source))
    return [TableSpec.model_validate({"measures": each, "optional": True}) for each in measures]
