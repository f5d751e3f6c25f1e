"""After any history of edits, copies, damage and kills, a run gives what one from scratch would."""

import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from zipfile import BadZipFile, ZipFile

import numpy as np
import psutil
import pytest

from copula_lib.engine.answers import RECORD
from copula_lib.engine.seeds import replicate_rng
from copula_lib.engine.values import digest

pytestmark = pytest.mark.slow

DESIGN = "def draw(rng, n):\n    return rng.random(n)\n\ndef truth():\n    return 0.5\n"
# Each call is logged under a stamp of its own, which the stored fit carries as its `ess`.
METHODS = """import time

def logged(name, shift, sample):
    stamp = time.time_ns() // 1000
    with open("calls", "a") as file:
        file.write(f"{stamp} {name} {shift} {sample[0]}\\n")
    time.sleep(0.02)
    return {"estimate": sample.mean() + shift, "ess": stamp}
"""
METHOD = "\ndef {0}(sample, rng):\n    return logged('{0}', {1}, sample)\n"
# SEEDS=100 tries that many histories in place of the usual two.
SEEDS = range(int(os.environ.get("SEEDS", 2)))


class History:
    def __init__(self, project, seed):
        self.project, self.random, self.shifts = project, random.Random(seed), {"a": 0}
        project.config["batch_seconds"] = 0.3
        project.config["studies"]["outliers"] = self.study = {
            "design": "outliers.py",
            "grid": {"n": [2]},
            "replicates": 8,
        }
        (project.folder / "outliers.py").write_text(DESIGN)
        self.write_methods()

    def write_methods(self, comment=""):
        functions = "".join(METHOD.format(*each) for each in self.shifts.items())
        (self.project.folder / "methods.py").write_text(comment + METHODS + functions)
        self.study["methods"] = [
            {"function": f"methods.py:{name}", "cost": [0.02, 0]} for name in self.shifts
        ]

    def some_file(self):
        found = sorted(path for path in self.project.results.rglob("*") if path.is_file())
        batches = [path for path in found if path.parent.name == "fits"]
        return self.random.choice(self.random.choice([found, batches or found]))

    def change_replicates(self):
        self.study["replicates"] = self.random.choice([5, 8, 11, 14])

    def change_grid(self):
        self.study["grid"]["n"] = self.random.sample([2, 3, 4], 2)

    def change_code(self):
        self.shifts[self.random.choice(list(self.shifts))] += 1
        self.write_methods()

    def add_method(self):
        self.shifts.setdefault("b", 0)
        self.write_methods(f"# {self.random.random()}\n")

    def clone(self):
        """A copy elsewhere, with new time stamps and without Snakemake's records."""
        copy = self.project.folder.with_name(f"{self.project.folder.name}-")
        ignore = shutil.ignore_patterns(".snakemake")
        self.project.folder = shutil.copytree(
            self.project.folder, copy, ignore=ignore, copy_function=shutil.copy
        )

    def delete(self):
        self.some_file().unlink()

    def truncate(self):
        for path in (self.some_file(), self.project.results / "estimates.parquet"):
            with suppress(FileNotFoundError):
                os.truncate(path, path.stat().st_size // 2)

    def _killed(self, victims):
        """Kill a run at some moment after its first fit."""
        self.change_code()
        calls, quiet = self.project.folder / "calls", subprocess.DEVNULL
        before = calls.stat().st_size
        run = subprocess.Popen(
            self.project.command(), cwd=self.project.folder, stdout=quiet, stderr=quiet
        )
        while run.poll() is None and calls.stat().st_size == before:
            time.sleep(0.01)
        time.sleep(self.random.choice([0, 0.1, 0.5, 1.2]))
        with suppress(psutil.Error):
            head = psutil.Process(run.pid)
            for victim in victims(head, head.children(recursive=True)):
                with suppress(psutil.Error):
                    victim.send_signal(signal.SIGKILL)
        if run.wait() == 0:
            self.check()

    def kill_head(self):
        self._killed(lambda head, jobs: [head])

    def kill_job(self):
        self._killed(lambda head, jobs: self.random.sample(jobs, min(len(jobs), 1)))

    def kill_all(self):
        self._killed(lambda head, jobs: [head, *jobs])

    def calls(self):
        path = self.project.folder / "calls"
        return (
            dict(line.split(" ", 1) for line in path.read_text().splitlines())
            if path.exists()
            else {}
        )

    def stored(self):
        stamps = set()
        for path in self.project.results.glob("work/fits/[!.]*.zip"):
            with suppress(BadZipFile), ZipFile(path) as archive:
                for name in set(archive.namelist()) - {"header.json"}:
                    records = np.frombuffer(archive.read(name).partition(b"\n")[2], RECORD)
                    stamps.update(f"{stamp:.0f}" for stamp in records["ess"])
        calls = self.calls()
        return {calls[stamp] for stamp in stamps}

    def check(self):
        expected = {
            (n, name, replicate): replicate_rng(digest(1, {"n": n}), replicate, "draw")
            .random(n)
            .mean()
            + shift
            for n in self.study["grid"]["n"]
            for name, shift in self.shifts.items()
            for replicate in range(self.study["replicates"])
        }
        estimates = self.project.estimates().set_index(["n", "method", "replicate"])["estimate"]
        assert estimates.to_dict() == expected
        bias = self.project.summary().query("measure == 'bias'").set_index(["n", "method"])["value"]
        means = estimates.groupby(["n", "method"]).mean()
        assert bias.to_dict() == pytest.approx((means - 0.5).to_dict())

    def run(self):
        stored, before = self.stored(), self.calls()
        self.project.run()
        self.check()
        assert not stored & {call for stamp, call in self.calls().items() if stamp not in before}


EVENTS = [
    *("change_replicates", "change_grid", "change_code", "add_method", "clone", "delete"),
    *("truncate", "kill_head", "kill_job", "kill_all"),
]


@pytest.mark.parametrize("seed", SEEDS)
def test_any_history_ends_in_the_right_results_with_nothing_refitted(own, seed):
    history = History(own, seed)
    history.run()
    events = history.random.sample(EVENTS, len(EVENTS))
    while events:
        for _ in range(min(len(events), history.random.choice([1, 2, 2, 3]))):
            print(event := events.pop())
            getattr(history, event)()
        history.run()
    assert "Nothing to be done" in own.run()
