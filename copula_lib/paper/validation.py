"""Checks that a presentation names only what its study has: before any job, and after the run."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from copula_lib.engine.study import Study
from copula_lib.engine.values import Json
from copula_lib.paper.measure_facts import TITLES
from copula_lib.paper.specs import Presentation, Selection, Spec, grid_text

_WORDING = ("labels", "key_labels", "phrases")
Known = Mapping[str, Collection[str] | None]  # each column's values; None if not yet known


def _require(path: str, what: str, given: Iterable[str], known: Collection[str] | None) -> None:
    for value in given:
        if known is not None and value not in known:
            raise ValueError(
                f"Config error at {path}: unknown {what} {value!r}; allowed: {', '.join(known)}"
            )


def _selections(shown: Presentation) -> Iterator[tuple[str, Selection]]:
    for what, specs in (("figures", shown.figures), ("tables", shown.tables)):
        listed: Sequence[Spec] = specs or ()
        yield from ((f"{what}[{k}]", spec) for k, spec in enumerate(listed) if not spec.function)
    yield from ((f"numbers.{name}", each) for name, each in shown.numbers.items())


def check_selections(path: str, shown: Presentation, known: Known, cells: Sequence[Json]) -> None:
    """`cells` hold their values as `grid_text` gives them."""
    for place, spec in _selections(shown):
        if spec.optional:
            continue
        at, reference = f"{path}.{place}", getattr(spec, "reference", None)
        _require(at, "key", [*spec.placed, *spec.where, *spec.without, *spec.pick], known)
        _require(at, "measure", spec.measures, known["measure"])
        _require(at, "method", [*spec.methods, *filter(None, [reference])], known["method"])
        left = cells
        for wanted, filters in ((True, spec.where), (False, spec.without)):
            for key, values in filters.items():
                _require(at, key, levels := [grid_text(each) for each in values], known[key])
                left = [cell for cell in left if key not in cell or (cell[key] in levels) == wanted]
        if not left:
            raise ValueError(f"Config error at {at}: no cell of the grid has all these values")


def check_study(path: str, presentation: Json, study: Study, shipped: Json) -> None:
    """Check against the config. Labels in the `shipped` section may name values this grid lacks."""
    shown = Presentation.model_validate(presentation)
    cells = [{key: grid_text(cell.get(key)) for key in study.keys} for cell in study.cells]
    known: Json = {key: dict.fromkeys(cell[key] for cell in cells) for key in study.keys}
    known["method"] = [method.name for method in study.methods]
    known["measure"] = [*TITLES, *(measure.name for measure in study.measures)]
    known["estimand"] = None
    check_selections(path, shown, known, cells)
    for part in _WORDING:
        _require(f"{path}.{part}", "key", {*presentation[part]} - {*shipped.get(part, ())}, known)
    for key, labels in shown.labels.items():
        own = {*labels} - {*map(grid_text, shipped.get("labels", {}).get(key, ()))}
        if values := known.get(key):
            names = dict.fromkeys([*values, *(each.partition("(")[0] for each in values)])
            _require(f"{path}.labels", key, own, names)


def check_analysis(path: str, presentation: Json) -> None:
    """An analysis of data has no summary to select from, or to label."""
    used = [place for place, _ in _selections(Presentation.model_validate(presentation))]
    for place in used + [part for part in _WORDING if presentation[part]]:
        raise ValueError(
            f"Config error at {path}.{place}: needs a simulation study; use a `function`"
        )
