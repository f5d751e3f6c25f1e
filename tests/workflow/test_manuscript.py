"""A new project's manuscript and report, through Snakemake."""

import shutil
from pathlib import Path

import pytest

from copula_lib.engine.results import load_results
from copula_lib.paper.digits import with_error
from tests.references import ROOT


def test_missing_latex_is_said_before_any_job(own, tmp_path):
    (tmp_path / "bin").mkdir()
    for program in Path(shutil.which("bash")).parent.iterdir():
        if program.name != "pdflatex":
            (tmp_path / "bin" / program.name).symlink_to(program)
    assert "there is no pdflatex" in own.run("manuscript", fails=True, path=str(tmp_path / "bin"))
    assert not (own.folder / "results").exists()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_manuscript_and_the_report(own):
    own.study["figures"] = [{"measures": "bias", "caption": "<u>{mine}</u>"}]
    own.study["methods"][1]["function"] = "methods.py:pearson"  # which needs no compiling
    own.config |= {"results": "my_results", "figures": {"width": 6.25, "formats": ["pdf"]}}
    own.run("manuscript")
    assert (own.folder / "manuscript.pdf").read_bytes().startswith(b"%PDF")
    assert "Overfull" not in (own.folder / "my_results/logs/manuscript.log").read_text()
    summary = load_results(own.folder / "my_results/outliers").summary
    row = summary.query("measure == 'bias' and n == 200 and share > 0").iloc[0]
    value = with_error(row["value"], row["mcse"])[0].replace("\N{MINUS SIGN}", "$-$")
    numbers = (own.folder / "my_results/outliers/tables/numbers.tex").read_text()
    assert rf"\newcommand{{\pearsonBias}}{{{value}}}" in numbers

    (own.folder / "parent.smk").write_text(
        f'module copula:\n    snakefile: "{ROOT}/Snakefile"\n'
        '    config: {"results": "my_results"}\n\nuse rule * from copula as copula_*\n'
    )
    for arguments in ([], ["copula_all", "--snakefile", "parent.smk"]):
        output = own.run(*arguments, "--report", "report.html")
        assert "bias.pdf" in output
        assert output.count("Adding manifest.json") == 1 and "computing" not in output
        page = (own.folder / "report.html").read_text()
        assert "6 cells, with 10 replicates each" in page and "&lt;u&gt;{mine}" in page
