import json
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import yaml

from copula_lib.tables.shipped import DATASETS
from tests.references import ROOT

FLAKY = """def mine(sample, rng, rate):
    u = rng.random()
    assert u > rate, f"drew {u}"
    return u
"""


def test_the_quick_grid_runs_reports_publishes_and_redraws(project):
    project.config = yaml.safe_load((ROOT / "workflow/quick.yaml").read_text())
    project.config |= {
        "results": "out",
        "published": "kept",
        "figures": {"formats": ["png"], "dpi": 40},
    }
    shutil.copy(DATASETS["blood_pressure"], project.folder / "my data.csv")
    own = {
        "name": "own",
        "file": "my data.csv",
        "x": "age",
        "y": "bmi",
        "given": "sex",
        "methods": ["gp"],
    }
    project.config["examples"] = {"analyses": [own]}
    project.run("all", "publish")
    out = project.folder / "out"

    summary = pd.read_csv(out / "comparison/summary.csv").set_index(
        ["measure", "method", "family", "strength", "margin", "n"]
    )
    value = summary["value"].sort_index()
    assert value["bias", "genest", "normal", 0.9, "normal", 100] < -0.1
    assert abs(value["bias", "hoff", "normal", 0.9, "cauchy", 100]) < 0.06
    assert value["bias", "polyserial", "normal", 0.9, "cauchy", 100] > 0.07
    estimates = pd.read_parquet(out / "comparison/estimates.parquet")
    assert len(estimates) == 24 * 3 * 50
    assert set(estimates["status"]) == {"ok", "boundary", "not_estimable"}
    assert estimates["ess"].min() >= 100
    assert (
        pd.read_csv(out / "conditional/summary.csv").query("measure == 'coverage'")["value"].mean()
        > 0.88
    )
    assert (
        pd.read_csv(out / "unconditional/summary.csv")
        .query("measure == 'failure_rate'")["value"]
        .max()
        == 0
    )
    assert pd.read_csv(out / "examples/analyses/own.csv")["at"].tolist() == ["Female", "Male"]
    manifest = json.loads((out / "survey/manifest.json").read_text())
    assert (
        manifest["format_version"],
        manifest["seed"],
        manifest["config"]["comparison"]["replicates"],
    ) == (1, 2013, 50)

    project.run("all", "--report", "report.html")
    assert "Estimands" in (project.folder / "report.html").read_text()

    drawn = {
        path.relative_to(out): path.read_bytes()
        for path in out.glob("*/[ft][ia]*s/*.*")
        if path.name[0] != "."
    }
    assert {"overview.png", "zip.png", "talk_cauchy.png", "graph.png", "own.png", "bias.tex"} <= {
        path.name for path in drawn
    }
    shutil.rmtree(out)
    assert "rule fit" not in project.run("redraw")
    assert all((out / "paper" / path).read_bytes() == content for path, content in drawn.items())


def test_a_bad_config_stops_before_any_job(project):
    project.grid["copulas"] = [{"family": "normal", "rho": [1.5]}]
    output = project.run(fails=True)
    assert "Config error at comparison.copulas[0].rho" in output and "Traceback" not in output
    assert not (project.folder / "results").exists()


def test_the_docs_estimator_appears_in_tables_and_figures(project):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/own-estimator.md").read_text(), re.S)
    code, config = (
        next(text for kind, text in blocks if kind == wanted) for wanted in ("python", "yaml")
    )
    (project.folder / "my_methods.py").write_text(code)
    project.grid |= yaml.safe_load(config)["comparison"] | {"margins": ["normal"], "n": [100]}
    project.config["figures"]["formats"] = ["svg"]
    project.run("comparison")
    label = project.grid["methods"][-1]["label"]
    assert label in (project.folder / "results/comparison/tables/coverage.tex").read_text()
    for figure in (project.folder / "results/comparison/figures").glob("*.svg"):
        assert label in figure.read_text(), figure.name
    assert project.estimates().groupby("method")["estimate"].mean().between(0.3, 0.6).all()


def test_failures_are_recorded_and_replayed_and_total_failure_stops_the_run(project):
    (project.folder / "mine.py").write_text(FLAKY)
    project.grid |= {"n": [30], "methods": [{"function": "mine.py:mine", "options": {"rate": 0.5}}]}
    project.run()
    failed = project.estimates().query("status == 'failed'")
    assert 0 < len(failed) < 24
    assert project.summary().query("measure == 'failure_rate'")["value"].mean() == pytest.approx(
        len(failed) / 24
    )
    last = failed.iloc[-1]
    command = f"replay results/comparison --method mine --cell {last['cell']}"
    command += f" --replicate {last['replicate']}"
    program = [
        sys.executable,
        "-c",
        "from copula_lib.cli.app import main; main()",
        *command.split(),
    ]
    done = subprocess.run(program, cwd=project.folder, capture_output=True, text=True)
    assert (
        done.returncode == 1
        and last["message"] in done.stderr
        and 'mine.py", line 3' in done.stderr
    )

    project.run("comparison")
    project.grid["methods"][0]["options"]["rate"] = 1
    for _ in range(2):  # the old figures must not pass for a finished run, nor the failure be kept
        output = project.run("comparison", fails=True)
        assert "method mine failed on every replicate: AssertionError: drew" in output
        assert "localrule fit" in output


def test_another_workflow_uses_ours_as_a_module(project):
    project.grid |= {
        "copulas": [{"family": "frank", "tau": -0.4}],
        "margins": ["ordinal"],
        "methods": ["polychoric"],
    }
    project.config = {"mine": 1, "copula": project.config | {"results": "theirs"}}
    project.root = project.folder
    (project.folder / "Snakefile").write_text(
        f'module copula:\n    snakefile: "{ROOT}/Snakefile"\n    config: config["copula"]\n\n'
        "use rule * from copula as copula_*\n"
    )
    project.run("copula_comparison")
    assert (project.folder / "theirs/comparison/figures/overview.png").stat().st_size > 1000
    bias = pd.read_csv(project.folder / "theirs/comparison/summary.csv").query(
        "measure == 'bias' and n == 30"
    )
    assert abs(bias["value"].item()) < 4 * bias["mcse"].item()
