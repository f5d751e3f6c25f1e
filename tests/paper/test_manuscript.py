"""A new project's manuscript and report, through Snakemake."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from copula_lib.engine.results import load_results
from copula_lib.paper.digits import with_error
from copula_lib.workflow.project import new_project
from tests.references import ROOT


def snakemake(folder, *arguments, **environment):
    command = [sys.executable, "-m", "snakemake", "--cores", "1", *arguments]
    return subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )


def test_missing_latex_is_said_before_any_job(tmp_path):
    new_project(tmp_path)
    (tmp_path / "bin").mkdir()
    for program in Path(shutil.which("bash")).parent.iterdir():
        if program.name != "pdflatex":
            (tmp_path / "bin" / program.name).symlink_to(program)
    done = snakemake(tmp_path, "manuscript", PATH=str(tmp_path / "bin"))
    assert done.returncode and "there is no pdflatex" in done.stderr
    assert not (tmp_path / "results").exists()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_manuscript_and_the_report(tmp_path):
    new_project(tmp_path)
    config = yaml.safe_load((tmp_path / "config.yaml").read_text())
    study = config["studies"]["outliers"]
    study |= {"replicates": 10, "figures": [{"measures": "bias", "caption": "<u>{mine}</u>"}]}
    study["methods"][1]["function"] = "methods.py:pearson"  # which needs no compiling
    config |= {"results": "my_results", "figures": {"width": 6.25, "formats": ["pdf"]}}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    done = snakemake(tmp_path, "manuscript")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "manuscript.pdf").read_bytes().startswith(b"%PDF")
    assert "Overfull" not in (tmp_path / "my_results/logs/manuscript.log").read_text()
    summary = load_results(tmp_path / "my_results/outliers").summary
    row = summary.query("measure == 'bias' and n == 200 and share > 0").iloc[0]
    value = with_error(row["value"], row["mcse"])[0].replace("\N{MINUS SIGN}", "$-$")
    numbers = (tmp_path / "my_results/outliers/tables/numbers.tex").read_text()
    assert rf"\newcommand{{\pearsonBias}}{{{value}}}" in numbers

    (tmp_path / "parent.smk").write_text(
        f'module copula:\n    snakefile: "{ROOT}/Snakefile"\n'
        '    config: {"results": "my_results"}\n\nuse rule * from copula as copula_*\n'
    )
    for arguments in ([], ["copula_all", "--snakefile", "parent.smk"]):
        done = snakemake(tmp_path, *arguments, "--report", "report.html")
        assert done.returncode == 0 and "bias.pdf" in done.stderr, done.stderr
        assert done.stderr.count("Adding manifest.json") == 1 and "computing" not in done.stderr
        page = (tmp_path / "report.html").read_text()
        assert "6 cells, with 10 replicates each" in page and "&lt;u&gt;{mine}" in page
