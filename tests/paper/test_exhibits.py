"""What is listed, what is redrawn, and how mistakes are reported."""

import shutil

import pandas as pd
import pytest

import copula_lib as cl
from copula_lib.paper.report import design_caption
from copula_lib.paper.specs import users_functions
from copula_lib.workflow.settings import load_settings, presentation_of
from tests.paper.helpers import listed
from tests.references import ROOT

PUBLISHED = ROOT / "results/published"


def changed(before, after):
    assert before.keys() == after.keys()
    return {name for name in before if before[name].key != after[name].key}


def test_a_change_redraws_only_what_shows_it(folder, tmp_path):
    figures = [{"measures": "bias", "methods": "m0"}, {"measures": "rmse"}]
    shown = {"figures": figures, "tables": [{"measures": "coverage"}]}
    before = listed(folder, shown)
    retitled = shown | {"figures": [figures[0] | {"title": "New"}, figures[1]]}
    assert changed(before, listed(folder, retitled)) == {"figures/bias"}
    relabelled = shown | {"labels": {"method": {"m1": "New"}}}
    assert changed(before, listed(folder, relabelled)) == {"figures/rmse", "tables/coverage"}
    assert changed(before, listed(folder, shown, dpi=99)) == {"figures/bias", "figures/rmse"}
    summary = shutil.copytree(folder, tmp_path / "toy") / "summary.csv"
    summary.write_text(summary.read_text().replace(",rmse,0.", ",rmse,1.", 1))
    assert changed(before, listed(summary.parent, shown)) == {"figures/rmse"}


@pytest.mark.parametrize(("estimands", "pages"), [(24, 2), (25, 1)])
def test_the_default_distributions_stay_short_with_many_estimands(
    folder, tmp_path, estimands, pages
):
    path = shutil.copytree(folder, tmp_path / "toy") / "distributions.csv"
    rows = pd.read_csv(path)
    pd.concat(rows.assign(estimand=f"θ[{k}]") for k in range(estimands)).to_csv(path, index=False)
    assert sum("distributions" in name for name in listed(path.parent, {})) == pages


def test_a_users_function_is_drawn_and_followed(folder, tmp_path):
    source = (
        "import seaborn.objects as so\n"
        "def mine(results, y):\n"
        "    return so.Plot(results.summary, x='n', y=y).add(so.Dot())\n"
        "def other(results):\n"
        "    return 1\n"
    )
    (file := tmp_path / "own_plots.py").write_text(source)
    figures = [
        {"function": f"{file}:mine", "options": {"y": "mcse"}},
        {"function": f"{file}:other"},
    ]
    shown = {"figures": figures, "tables": []}
    assert users_functions(shown) == [each["function"] for each in figures]
    before = listed(folder, shown)
    before["figures/mine"].write(tmp_path)
    assert "mcse" in (tmp_path / "figures/mine.svg").read_text()
    with pytest.raises(ValueError, match="other must return a matplotlib Figure"):
        before["figures/other"].write(tmp_path)
    file.write_text(source.replace("Dot", "Dots"))
    assert changed(before, listed(folder, shown)) == {"figures/mine"}


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"figures": [{"colour": "red"}]}, r"figures\[0\]: unknown key 'colour'"),
        ({"figures": [{"measures": "bais"}]}, r"figures\[0\]: unknown measure 'bais'"),
        ({"figures": [{"methods": "hof"}]}, "unknown method 'hof'"),
        ({"figures": [{"x": "size"}]}, "unknown key 'size'"),
        ({"tables": [{"measures": "bias", "where": {"n": 7}}]}, "unknown n '7'"),
        ({"figures": [{"where": {"family": "frank", "scale": "rho"}}]}, "no cell of the grid"),
        ({"figures": [{"kind": "zip", "x": "n"}]}, "the kind zip takes no `x`"),
        ({"figures": [{}, {}]}, "two figures have the name bias"),
        ({"figures": [{"title": {"math": r"\nosuch"}}]}, "cannot set"),
        ({"figures": [{"function": "no_such_module:f"}]}, "no Python module"),
        ({"labels": {"margin": {"cauchi": "C"}}}, "unknown margin 'cauchi'"),
    ],
)
def test_a_mistake_stops_the_config_with_one_line(section, message):
    with pytest.raises(ValueError, match=f"^Config error at comparison.*{message}[^\n]*$"):
        load_settings({"comparison": section})


def test_a_published_folder_says_what_it_lacks():
    with pytest.raises(ValueError, match=r"figures/zip: needs the intervals.*estimates\.parquet"):
        listed(PUBLISHED / "comparison", {"figures": [{"kind": "zip", "where": {"n": 5}}]})


def test_the_shipped_list_makes_do_with_another_grid(tmp_path):
    shown = presentation_of(load_settings({}), "comparison") | {"tables": []}
    gibbs = listed(PUBLISHED / "gibbs/comparison", shown)
    assert "figures/talk_cauchy" not in gibbs
    for name, has_it in (("talk_misspecified", False), ("overview", True)):
        gibbs[f"figures/{name}"].write(tmp_path)
        assert ("Hoff, weak prior" in (tmp_path / f"figures/{name}.svg").read_text()) == has_it


def test_pages_keep_users_text_as_text(folder):
    assert "Normal &lt;b&gt;estimates" in design_caption(folder, {})
    assert "ordinal (probabilities = 0.1, 0.2, 0.3, 0.4)" in design_caption(folder, {})
    assert "heavy_tailed &amp; $skewed$" in cl.load_results(folder)._repr_html_()
    fit = cl.mixed_correlation(cl.dataset("gss1994")[["INC", "DEG"]].set_axis(["<i>", "b"], axis=1))
    assert "&lt;i&gt;" in fit._repr_html_() and "<i>" not in fit._repr_html_()


def test_a_misspelt_table_is_told_the_names(folder):
    with pytest.raises(ValueError, match="one of summary, failures"):
        cl.load_results(folder).table("sumary")
