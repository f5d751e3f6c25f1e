import os
import subprocess
import sys

import pandas as pd
import pytest
import yaml

from copula_lib.workflow.project import new_project
from tests.references import ROOT
from tests.user import SHELL_PATH

TINY = {
    "replicates": 12,
    "copulas": [{"family": "clayton", "tau": [0.5]}],
    "margins": ["normal", "cauchy"],
    "n": [5, 30],
    "methods": ["genest", "hoff"],
}


class Project:
    """A working folder. By default our Snakefile runs in it, with a tiny comparison."""

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder, self.name, self.file = folder, "comparison", "my.yaml"
        self.options = ["--snakefile", str(ROOT / "Snakefile"), "--configfile", "my.yaml"]
        self.config = {"comparison": dict(TINY), "figures": {"formats": ["png"], "dpi": 40}}
        self.study = self.config["comparison"]

    @classmethod
    def new(cls, folder):
        """As `copula-lib new` writes it, with fewer replicates."""
        project = cls(folder)
        new_project(folder)
        project.name, project.file, project.options = "outliers", "config.yaml", []
        project.config = yaml.safe_load((folder / "config.yaml").read_text())
        project.study = project.config["studies"]["outliers"]
        project.study["replicates"] = 10
        return project

    @property
    def results(self):
        return self.folder / "results" / self.name

    def command(self, *arguments):
        (self.folder / self.file).write_text(yaml.safe_dump(self.config, sort_keys=False))
        arguments = arguments or [f"results/{self.name}/summary.csv"]
        return [sys.executable, "-m", "snakemake", *arguments, "--cores", "2", *self.options]

    def call(self, command, fails=False, path=SHELL_PATH, **options):
        options |= {"cwd": self.folder, "env": os.environ | {"PATH": path}}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr

    def run(self, *arguments, **options):
        return self.call(self.command(*arguments), **options)

    def estimates(self):
        return pd.read_parquet(self.results / "estimates.parquet")

    def summary(self):
        return pd.read_csv(self.results / "summary.csv").query("measure != 'seconds_per_fit'")

    def files(self):
        found = (self.folder / "results").rglob("*")
        return {path: path.read_bytes() for path in found if path.is_file()}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "clone")


@pytest.fixture
def own(tmp_path):
    return Project.new(tmp_path / "own")
