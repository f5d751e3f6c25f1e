"""Draws every figure of a target from its result files, which is all that redrawing needs."""

from pathlib import Path
from typing import Any

from copula_lib.plots import case_studies, comparison, conditional_study, posterior
from copula_lib.plots.theme import Figures, save, styled
from copula_lib.study.manifest import read_manifest
from copula_lib.study.results import labelled
from copula_lib.study.settings.methods import BUILT_IN
from copula_lib.tables.atomic import whole_folder
from copula_lib.tables.writing import read_result


def _comparison(folder: Path) -> Figures:
    summary = labelled(folder, "comparison", "summary")
    yield "overview", comparison.overview(summary)
    yield from comparison.against_n(summary)
    yield from comparison.talk_panels(summary)
    yield from comparison.distributions(labelled(folder, "comparison", "distributions"))
    yield from comparison.zip_plots(labelled(folder, "comparison", "zip"))


def _survey(folder: Path) -> Figures:
    def table(name: str) -> Any:
        return read_result(folder / f"{name}.csv")

    yield "margins", case_studies.histograms(table("margins"))
    yield "classical_regressions", case_studies.regressions(table("classical_regressions"))
    yield "correlation_intervals", posterior.intervals(table("correlation"))
    yield "regression_intervals", posterior.intervals(table("regression"))
    yield "heat_map", posterior.heat_map(table("correlation"))
    yield "graph", posterior.graph(table("partial_correlation"))
    yield (
        "check_degree",
        posterior.predictive_check(table("check_degree").set_index(["PINC", "DEG"])),
    )
    yield (
        "check_income",
        posterior.predictive_check(table("check_income").set_index(["PINC", "DEG", "INC"])),
    )


def _examples(folder: Path) -> Figures:
    yield "opening", case_studies.opening(read_result(folder / "opening.csv"))
    for analysis in read_manifest(folder)["config"]["examples"]["analyses"]:
        curves = read_result(folder / "analyses" / f"{analysis['name']}.csv")
        curves["label"] = [BUILT_IN["conditional"][name].label for name in curves["method"]]
        yield (
            analysis["name"],
            case_studies.analysis(
                curves, *(analysis[key] for key in ("x", "y", "given", "measure"))
            ),
        )


_FIGURES = {
    "comparison": _comparison,
    "conditional": lambda folder: conditional_study.curves(
        labelled(folder, "conditional", "summary")
    ),
    "unconditional": lambda folder: conditional_study.posteriors(
        labelled(folder, "unconditional", "summary")
    ),
    "survey": _survey,
    "examples": _examples,
}


def draw_figures(folder: Path, target: str, output: Path, style: dict[str, Any]) -> None:
    with whole_folder(output) as partial, styled(style["width"], style["font"], style["font_size"]):
        for name, figure in _FIGURES[target](folder):
            save(
                figure, [partial / f"{name}.{suffix}" for suffix in style["formats"]], style["dpi"]
            )
