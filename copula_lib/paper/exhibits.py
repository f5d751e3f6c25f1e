"""The figures and tables of one result folder, each of which can be made alone."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from copula_lib.engine.fingerprint import checksum, code_of, fingerprint
from copula_lib.engine.loading import load_function
from copula_lib.engine.manifest import read_manifest
from copula_lib.engine.results import StudyResults
from copula_lib.engine.values import Json, digest
from copula_lib.paper import writers
from copula_lib.paper.defaults import default_figures, default_tables
from copula_lib.paper.digits import with_error
from copula_lib.paper.latex import latex
from copula_lib.paper.selection import filtered, picked, varying
from copula_lib.paper.sheets import rows_by_file, sheet
from copula_lib.paper.source import NotKept, Source
from copula_lib.paper.specs import FigureSpec, Presentation, Spec, Style, TableSpec, subjects_of
from copula_lib.paper.validation import check_selections
from copula_lib.paper.views import views
from copula_lib.paper.wording import Words
from copula_lib.plots.units import POINTS_PER_INCH
from copula_lib.tables.atomic import write_text


class Exhibit(NamedTuple):
    name: str
    key: str  # hashes all that its files depend on, besides our own code
    write: Callable[[Path], None]  # under figures/ or tables/ of this folder
    used_replicates: Callable[[], bool] = lambda: False  # whether any so far has read them


@dataclass(frozen=True, repr=False)
class _Watched(StudyResults):
    """Notes any use of the replicates, since they must then be published too."""

    asked: list[Json] = field(default_factory=list)

    def estimates(self, **where: Any) -> pd.DataFrame:
        self.asked.append(where)
        return super().estimates(**where)


def _content(rows: pd.DataFrame, words: Words) -> list[Any]:
    """The numbers, and the words for the keys and values that are among them."""
    shown = words.shown.model_dump(include={"key_labels", "phrases"})
    texts = [key for key in rows if rows[key].dtype.kind == "O"]
    labels = [
        [words.value(key, each) for each in rows[key].unique()]
        for key in texts
        if key != "reference"
    ]
    labelled = [sorted({*words.shown.labels.get(key, ())} & {*rows[key].unique()}) for key in texts]
    return [
        pd.util.hash_pandas_object(rows, index=False).tolist(),
        list(rows),
        labels,
        labelled,
        shown,
    ]


def _with_grey(spec: FigureSpec, style: Style) -> FigureSpec:
    """A figure that does not set `grey` takes the style's."""
    return spec.model_copy(update={"grey": style.grey if spec.grey is None else spec.grey})


def _figures(source: Source, spec: FigureSpec, words: Words, style: Style) -> Iterator[Exhibit]:
    spec = _with_grey(spec, style)
    ems = POINTS_PER_INCH * (spec.width or style.width) / style.font_size
    for view in views(source, spec, words, ems):
        reference = view.spec.reference and words.value("method", view.spec.reference)
        said = [view.spec.model_dump(), style.model_dump(), view.fixed, [*words.methods], reference]
        key = digest(said, _content(view.data, words))
        yield Exhibit(f"figures/{view.name}", key, partial(writers.write_view, view, style))


def _tables(source: Source, spec: TableSpec, words: Words, style: Style) -> Iterator[Exhibit]:
    study = source.results.manifest["name"]
    for name, rows in rows_by_file(source, spec):

        def write(to: Path, name: str = name, rows: pd.DataFrame = rows) -> None:
            writers.write_sheet(sheet(spec, rows, source, words), name, spec, study, style, to)

        said = [spec.model_dump(), writers.table_width(spec, style), study, source.replicates]
        estimands = source.summary["estimand"].nunique()
        yield Exhibit(f"tables/{name}", digest(said, estimands, _content(rows, words)), write)


def _numbers(source: Source, shown: Presentation) -> Exhibit:
    lines = []
    for name, selection in shown.numbers.items():
        rows = picked(filtered(source.summary, selection), selection)
        if rows.empty and selection.optional:
            continue
        if len(rows) != 1:
            loose = ", ".join(varying(rows, [*source.ids, "measure"]))
            raise ValueError(
                f"numbers.{name} must be one value, not {len(rows)}"
                + f"; settle {loose}" * bool(loose)
            )
        value, error = with_error(rows["value"].item(), rows["mcse"].item())
        for command, text in ((name, value), (f"{name}MCSE", error.strip("()"))):
            lines.append(rf"\newcommand{{\{command}}}{{{latex(text)}}}" + "\n")
    text = "".join(lines)
    return Exhibit(
        "tables/numbers", digest(text), lambda to: write_text(to / "tables/numbers.tex", text)
    )


def _own(results: StudyResults, spec: Spec, style: Style) -> Exhibit:
    """The exhibit that a function makes. It may read any result, so its key hashes them all."""
    folder, manifest = results.folder, results.manifest
    given = results if "study" in manifest else folder
    entry = str(spec.function)

    def make() -> Any:
        return load_function(entry)(given, **spec.options)

    tables = sorted([*folder.glob("*.csv"), *folder.glob("analyses/*.csv")])
    content = [manifest["config"], *map(checksum, tables)]
    code = code_of(fingerprint({"own": subjects_of(spec.model_dump())}))
    if isinstance(spec, FigureSpec):
        key = digest(spec.model_dump(), style.model_dump(), content, code)
        write = partial(writers.write_own_figures, make, _with_grey(spec, style), style)
        return Exhibit(f"figures/{spec.name}", key, write)
    assert isinstance(spec, TableSpec)
    key = digest(spec.model_dump(), writers.table_width(spec, style), content, code)
    write = partial(writers.write_own_table, make, spec, manifest["name"], style)
    return Exhibit(f"tables/{spec.name}", key, write)


@contextmanager
def _blaming(what: str) -> Iterator[None]:
    """Put the exhibit's name before any ValueError."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{what}: {error}") from error


def _of_results(source: Source, spec: Any, words: Words, style: Style) -> list[Exhibit]:
    is_figure = isinstance(spec, FigureSpec)
    with _blaming(f"{'figures' if is_figure else 'tables'}/{spec.name}"):
        try:
            found = list((_figures if is_figure else _tables)(source, spec, words, style))
        except NotKept:
            if not spec.optional:
                raise
            return []
        if not found and not spec.optional:
            raise ValueError("the results hold no value for these measures, methods and cells")
    return found


def _listed(results: StudyResults, shown: Presentation, style: Style) -> Iterator[Exhibit]:
    manifest = results.manifest
    specs: Sequence[Spec] = [*(shown.figures or ()), *(shown.tables or ())]
    yield from (_own(results, spec, style) for spec in specs if spec.function)
    if "study" not in manifest:
        return
    source = Source(results)
    words, summary = Words(shown, source.results.labels), source.summary
    known = {key: summary[key].unique().tolist() for key in (*source.ids, "measure")}
    cells = summary[source.ids].drop_duplicates().to_dict("records")
    check_selections(manifest["name"], shown, known, cells)
    for spec in (
        *(default_figures(source) if shown.figures is None else shown.figures),
        *(default_tables(source) if shown.tables is None else shown.tables),
    ):
        if not spec.function:
            yield from _of_results(source, spec, words, style)
    if shown.numbers:
        yield _numbers(source, shown)


def exhibits(folder: Path, presentation: Json, style: Json) -> Iterator[Exhibit]:
    """The folder's exhibits. All are checked before any is drawn, so that mistakes show at once."""
    results = _Watched(folder, read_manifest(folder))
    found = list(
        _listed(results, Presentation.model_validate(presentation), Style.model_validate(style))
    )
    names = [each.name.casefold() for each in found]
    for exhibit in found:
        if names.count(exhibit.name.casefold()) > 1:
            raise ValueError(f"two exhibits would be written to {exhibit.name}; rename one")
    return (
        each._replace(
            write=_blaming(each.name)(each.write), used_replicates=lambda: bool(results.asked)
        )
        for each in found
    )
