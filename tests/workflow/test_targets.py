import json
import re
import resource
import shutil
from zipfile import ZipFile

import jsonschema
import pandas as pd
import pytest
import yaml

import copula_lib as cl
from copula_lib.tables.shipped import DATASETS
from tests.references import FIXTURES, ROOT
from tests.user import code_blocks, page_text

pytestmark = pytest.mark.slow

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
    assert len(estimates) == 24 * 4 * 50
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
        manifest["config"]["survey"]["draws"],
    ) == (2, 2013, 1000)

    project.run("all", "--report", "report.html")
    assert "Gerard" in (project.folder / "report.html").read_text()

    drawn = {
        path.relative_to(out): path.read_bytes()
        for kind in ("figures", "tables")
        for path in out.glob(f"*/{kind}/[!.]*")
    }
    assert {"overview.png", "zip.png", "talk_cauchy.png", "graph.png", "own.png", "bias.tex"} <= {
        path.name for path in drawn
    }
    shutil.rmtree(out)
    assert "rule fit" not in project.run("redraw")
    assert all((out / "paper" / path).read_bytes() == content for path, content in drawn.items())


def test_a_bad_config_stops_before_any_job(project):
    project.study["copulas"] = [{"family": "normal", "rho": [1.5]}]
    output = project.run(fails=True)
    assert "Config error at comparison.copulas[0].rho" in output and "Traceback" not in output
    assert not (project.folder / "results").exists()


def test_the_docs_estimator_appears_in_tables_and_figures(project):
    code, config = (code_blocks("docs/own-estimator.md", kind)[0] for kind in ("python", "yaml"))
    (project.folder / "my_methods.py").write_text(code)
    project.study |= yaml.safe_load(config)["comparison"] | {"margins": ["normal"], "n": [100]}
    project.config["figures"]["formats"] = ["svg"]
    project.run("comparison")
    label = project.study["methods"][-1]["label"]
    assert label in (project.folder / "results/comparison/tables/coverage.tex").read_text()
    for figure in (project.folder / "results/comparison/figures").glob("*.svg"):
        assert (label in figure.read_text()) != figure.name.startswith("talk_"), figure.name
    assert project.estimates().groupby("method")["estimate"].mean().between(0.3, 0.6).all()


def test_failures_are_recorded_and_replayed_and_total_failure_stops_the_run(project):
    (project.folder / "mine.py").write_text(FLAKY)
    project.study |= {
        "n": [30],
        "methods": [{"function": "mine.py:mine", "options": {"rate": 0.5}}],
    }
    project.run()
    failed = project.estimates().query("status == 'failed'")
    assert 0 < len(failed) < 24
    assert project.summary().query("measure == 'failure_rate'")["value"].mean() == pytest.approx(
        len(failed) / 24
    )
    last = failed.iloc[-1]
    command = f"replay results/comparison --method mine --cell {last['cell']}"
    command += f" --replicate {last['replicate']}"
    output = project.call(["copula-lib", *command.split(), "--sample", "s.csv"], fails=True)
    assert last["message"] in output and 'mine.py", line 3' in output
    assert pd.read_csv(project.folder / "s.csv").shape == (30, 2)

    project.run("comparison")
    project.study["methods"][0]["options"]["rate"] = 1
    for _ in range(2):  # the old figures must not pass for a finished run, nor the failure be kept
        output = project.run("comparison", fails=True)
        assert "method mine failed on every replicate: AssertionError: drew" in output
        assert "localrule fit" in output


def test_another_workflow_uses_ours_as_a_module(project):
    project.study |= {
        "copulas": [{"family": "frank", "tau": -0.4}],
        "margins": ["ordinal"],
        "methods": ["polychoric"],
    }
    project.config = {"mine": 1, "copula": project.config | {"results": "theirs"}}
    project.options = ["--configfile", "my.yaml"]
    (project.folder / "Snakefile").write_text(
        f'module copula:\n    snakefile: "{ROOT}/Snakefile"\n    config: config["copula"]\n\n'
        "use rule * from copula as copula_*\n"
    )
    project.run("copula_comparison")
    assert "Nothing to be done" in project.run("copula_comparison")
    project.run("copula_publish")
    assert [path.name for path in project.folder.glob("results/published/*")] == ["comparison"]
    project.run("copula_redraw")
    project.run("copula_all", "--report", "report.html")
    assert (project.folder / "theirs/comparison/figures/overview.png").stat().st_size > 1000
    bias = pd.read_csv(project.folder / "theirs/comparison/summary.csv").query(
        "measure == 'bias' and n == 30"
    )
    assert abs(bias["value"].item()) < 4 * bias["mcse"].item()


def test_a_new_project_runs_as_it_stands(own):
    jsonschema.validate(
        own.config, schema := json.loads((own.folder / "config.schema.json").read_text())
    )
    jsonschema.validate(yaml.safe_load((ROOT / "config.yaml").read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"studies": {"a": {"replicats": 3}}}, schema)
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
    own.command()
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Start"]):
        own.call(["git", *command])
    own.run("--quiet", "rules")
    assert {"n", "share", "method", "estimand", "measure", "value", "mcse"} == set(own.summary())
    assert list(own.results.glob("figures/*.pdf")) and not (own.folder / "results/matrix").exists()
    manifest = json.loads((own.results / "manifest.json").read_text())
    assert manifest["project_commit"] == own.call(["git", "rev-parse", "HEAD"]).strip()
    assert "good condition" in own.run("--lint")
    assert "exists" in own.call(["copula-lib", "new", "."], fails=True)


def test_nothing_is_changed_unasked_and_nothing_of_the_users_is_deleted(own):
    own.study["methods"] = own.study["methods"][:1]
    own.run("outliers", "publish")
    notes = [
        folder / "figures/notes.txt"
        for folder in (own.results, own.folder / "results/published/outliers")
    ]
    for path in notes:
        path.write_text("mine")
    before, own.study["replicates"] = own.files(), 12
    assert "computing 12 fits of pearson (new cells or replicates)" in own.run("outliers", "-n")
    assert "--touch cannot" in own.run("outliers", "--touch", fails=True)
    assert own.files() == before

    own.config["figures"] = {"formats": ["svg"]}
    own.run("publish", "--config", "studies={outliers: {replicates: 13}}")
    assert own.estimates()["replicate"].max() == 12
    for path in notes:
        assert {each.suffix for each in path.parent.iterdir()} == {".svg", ".txt"}

    shutil.copytree(own.results, own.folder / "elsewhere/outliers")
    own.config["published"] = "elsewhere"
    output = own.run("publish", "--config", "studies={outliers: {replicates: 13}}", fails=True)
    assert "holds a run's own results" in output


def test_whatever_is_published_can_be_redrawn(own):
    (own.folder / "k.txt").write_text("1")
    source = "import pandas as pd\ndef k(results): return pd.read_csv('k.txt', names=['k'])"
    (own.folder / "own.py").write_text(source)
    own.study |= {
        "figures": [{"kind": "differences", "measures": "mse", "reference": "ranks"}],
        "tables": [{"function": "own.py:k", "sources": ["k.txt"]}],
    }
    own.run("publish")
    (own.folder / "k.txt").write_text("2")
    own.run("publish")
    own.run("redraw")
    assert (own.folder / "results/paper/outliers/figures/differences.pdf").exists()
    assert (own.folder / "results/published/outliers/tables/k.csv").read_text() == "k\n2\n"


def test_fits_can_be_forced_and_a_full_disk_loses_nothing(own):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    own.study |= {"methods": own.study["methods"][:1], "replicates": 300}
    assert "File too large" in own.run(fails=True, preexec_fn=small_disk)
    own.run()
    before = own.estimates()
    assert "(forced)" in own.run("results/outliers/summary.csv", "--forcerun", "fit")
    assert own.estimates()["estimate"].equals(before["estimate"])
    assert not own.estimates()["seconds"].equals(before["seconds"])


def test_a_job_does_what_was_planned_and_a_superseded_one_delivers_nothing(own):
    """Each job runs as on a cluster, in a Snakemake of its own, after the config is ruined."""
    own.study["methods"] = own.study["methods"][:1]
    own.run("outliers", "--until", "plan")
    (run,) = (path.name for path in own.results.glob("work/runs/*"))

    def remote(rule, job, **options):
        (own.folder / "config.yaml").write_text("{ruined")
        target = f"{rule}:results=results,study=outliers,run={run},job={job}"
        arguments = [
            "--target-jobs",
            target,
            "--allowed-rules",
            rule,
            "--mode",
            "remote",
            "--force",
        ]
        return own.call(["snakemake", "--cores", "1", *arguments], **options)

    remote("fit", "pearson-1")
    remote("aggregate", "tables-of-results")
    assert own.estimates()["replicate"].max() == 9
    own.study["replicates"] = 5
    assert "from stored fits" in own.run("outliers", "--until", "plan")
    assert "a later run has taken over" in remote("aggregate", "tables-of-results", fails=True)


def test_results_of_format_1_open_and_redraw(project):
    with ZipFile(FIXTURES / "results_format_1.zip") as archive:
        archive.extractall(project.folder / "old")
    for name, estimands in {
        "comparison": {"rho", "tau"},
        "conditional": {"tau[all]"},
        "unconditional": {"spearman"},
    }.items():
        results = cl.load_results(project.folder / "old" / name)
        assert set(results.summary["estimand"]) == set(results.estimates()["estimand"]) == estimands
        assert results.summary.drop(columns="estimand").equals(
            pd.read_csv(results.folder / "summary.csv")
        )
    project.config["published"] = "old"
    project.run("redraw")
    for name in ("comparison", "conditional", "unconditional", "survey", "examples"):
        assert list(project.folder.glob(f"results/paper/{name}/figures/*.png")), name


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_the_docs_study_runs(own):
    page = "docs/own-study.md"
    steps = page_text(page).replace("\n   ", "\n")  # without the list's indent
    for name, text in re.findall(r"In `(\S+)`:\s+```\w+\n(.*?)```", steps, re.S):
        (own.folder / name).write_text(text)
    (own.folder / "own.py").write_text(code_blocks(page, "python")[-1])
    own.config, own.name = yaml.safe_load(code_blocks(page, "yaml")[0]), "spread"
    own.config["studies"]["spread"]["measures"] = ["own.py:median_error"]
    own.run()
    rows = own.summary().query("n == 100 and df == 5").set_index(["method", "estimand", "measure"])
    assert rows.loc[("moments", "centre", "coverage"), "value"] > 0.9
    assert rows.loc[("robust", "variance", "median_error"), "value"] > 0.3
    (command,) = re.findall(r"copula-lib replay .*", steps)
    assert "variance" in own.call(command.split()) and (own.folder / "sample.csv").exists()
