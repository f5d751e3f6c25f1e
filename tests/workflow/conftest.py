import subprocess
import sys

import pandas as pd
import pytest
import yaml

from tests.references import ROOT

TINY = {
    "replicates": 12,
    "copulas": [{"family": "clayton", "tau": [0.5]}],
    "margins": ["normal", "cauchy"],
    "n": [5, 30],
    "methods": ["genest", "hoff"],
}
SUMMARY = "results/comparison/summary.csv"


class Project:
    """A working folder in which our Snakefile runs with a tiny grid."""

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder, self.root = folder, ROOT
        self.config = {"comparison": dict(TINY), "figures": {"formats": ["png"], "dpi": 40}}
        self.grid = self.config["comparison"]

    def command(self, *arguments, cores=2):
        (self.folder / "my.yaml").write_text(yaml.safe_dump(self.config))
        options = [
            "--snakefile",
            self.root / "Snakefile",
            "--cores",
            cores,
            "--configfile",
            "my.yaml",
        ]
        return [sys.executable, "-m", "snakemake", *(arguments or [SUMMARY]), *map(str, options)]

    def run(self, *arguments, cores=2, fails=False, **options):
        done = subprocess.run(
            self.command(*arguments, cores=cores),
            cwd=self.folder,
            capture_output=True,
            text=True,
            **options,
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr

    def estimates(self):
        return pd.read_parquet(self.folder / "results/comparison/estimates.parquet")

    def numbers(self):
        return self.estimates().drop(columns=["seconds", "cell"])

    def summary(self):
        return pd.read_csv(self.folder / SUMMARY).query("measure != 'seconds_per_fit'")

    def stored(self, stage):
        return {
            path: path.stat().st_mtime_ns
            for path in self.folder.glob(f"results/comparison/work/{stage}/*.npz")
        }


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "first")


@pytest.fixture
def other(tmp_path):
    return Project(tmp_path / "second")
