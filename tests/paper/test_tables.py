"""Tables hold the summary's numbers, and compile inside their width."""

import re
import shutil
import subprocess

import pandas as pd
import pytest

from copula_lib.engine.results import load_results
from copula_lib.paper.digits import with_error
from copula_lib.workflow.settings import load_settings, presentation_of
from tests.paper.helpers import LABELS, listed
from tests.references import ROOT

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
GREEK = "".join(map(chr, [*range(0x3B1, 0x3CA), *range(0x391, 0x3A2), *range(0x3A3, 0x3AA), 0x3AC]))


def write_tables(source, presentation, to, **style):
    for exhibit in listed(source, presentation | {"figures": []}, **style).values():
        exhibit.write(to)


def complaints(folder, options):
    """Of an A4 document with one-inch margins that holds every table under the folder."""
    tables = sorted(folder.rglob("tables/*.tex"))
    assert tables
    body = "".join(rf"Text.\input{{{path.relative_to(folder)}}}" + "\n\n" for path in tables)
    (folder / "all.tex").write_text(
        rf"\documentclass[a4paper,{options}]{{article}}\usepackage[margin=1in]{{geometry}}"
        rf"\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    log = (folder / "all.log").read_text(errors="replace")
    return re.findall(r".*(?:Overfull|Float too large|Missing character).*", log)


PAGES = [(6.5, "12pt"), (6.5, "twocolumn"), (3.05, "twocolumn")]


@needs_latex
@pytest.mark.parametrize(("width", "options"), PAGES)
def test_every_published_table_fits_a4(tmp_path, width, options):
    published, settings = ROOT / "results/published", load_settings({})
    for source in (path.parent for path in published.rglob("manifest.json")):
        to = tmp_path / source.relative_to(published)
        write_tables(source, presentation_of(settings, source.name), to, width=width)
    assert complaints(tmp_path, options) == []


@needs_latex
@pytest.mark.parametrize(("width", "options"), PAGES)
def test_awkward_labels_compile_and_fit(folder, tmp_path, width, options):
    methods = {"m0": GREEK, "m1": {"math": r"\hat\rho_{\mathrm{ML}}"}, "m2": "W" * 40}
    methods["m3"] = r"[*] \input{none} ~^#<>|`--"
    tables = [{"measures": "bias"}, {"measures": ["rmse", "coverage"], "columns": "noise"}]
    write_tables(folder, {"labels": {"method": methods}, "tables": tables}, tmp_path, width=width)
    assert complaints(tmp_path, options) == []


@needs_latex
def test_a_table_wider_than_its_page_is_noticed(folder, tmp_path):
    write_tables(folder, {"tables": [{"measures": "bias", "width": 12}]}, tmp_path)
    assert "Overfull" in complaints(tmp_path, "10pt")[0]


def test_each_format_holds_the_summary(folder, tmp_path):
    table = {"measures": "bias", "methods": ["m2", "m1"], "factor": 100}
    write_tables(folder, {"tables": [table]}, tmp_path)
    rows = load_results(folder).summary.query("measure == 'bias' and method == 'm1'")
    csv = pd.read_csv(tmp_path / "tables/bias.csv")
    assert csv[["noise", "n"]].values.tolist() == rows[["noise", "n"]].values.tolist()
    numbers = csv[[LABELS["m1"], f"{LABELS['m1']} (MCSE)"]].to_numpy()
    assert numbers == pytest.approx(100 * rows[["value", "mcse"]].to_numpy(), rel=1e-5)
    caption, _, head, _, *body = (tmp_path / "tables/bias.md").read_text().splitlines()
    assert re.search(r"Bias . 100 \(p = 4\).*Monte Carlo standard errors are in brackets", caption)
    assert head.startswith(r"| noise | n | \_Method 2 costs \$5")
    texts = [" ".join(with_error(*pair)) for pair in numbers]
    assert [line.split(" | ")[-1].removesuffix(" |") for line in body] == texts
    latex = (tmp_path / "tables/bias.tex").read_text().replace("$-$", "\N{MINUS SIGN}")
    assert r"\label{tab:toy-bias}" in latex and all(text in latex for text in texts)


@pytest.mark.parametrize(
    ("value", "mcse", "expected"),
    [
        (0.94812, 0.00701, "0.948 (0.007)"),
        (0.028082, 0.024487, "0.028 (0.024)"),
        (-0.00001, 0.004, "0.000 (0.004)"),
        (1234.5, 56, "1230 (60)"),
        (1, 0, "1.00 (0.00)"),
        (3.21e12, 4e11, "3.2e12 (0.4e12)"),
        (0.12345, float("nan"), "0.123"),
    ],
)
def test_digits_follow_the_error(value, mcse, expected):
    assert " ".join(with_error(value, mcse)).strip() == expected
