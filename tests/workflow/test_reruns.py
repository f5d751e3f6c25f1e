import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pandas as pd

from tests.references import ROOT

MINE = """
from numba import njit
from helper import shrink

@njit(cache=True)
def compiled(x):
    return shrink(x)

def mine(sample, rng):
    return compiled(0.8)
"""
HELPER = "from numba import njit\n@njit(cache=True)\ndef shrink(x):\n    return x * {}\n"


def rows_in(batches):
    return sum(len(array) for path in batches for array in np.load(path).values())


def test_only_new_work_is_done_and_the_numbers_never_depend_on_the_route(project, other):
    project.run()
    before, fits, samples = project.estimates(), project.stored("fits"), project.stored("samples")
    assert len(before) == 12 * 2 * 2 * 2
    assert "Nothing to be done" in project.run()

    project.grid["methods"] = ["polyserial", "genest", "hoff"]
    project.run()
    assert project.stored("samples") == samples
    assert rows_in(project.stored("fits").keys() - fits.keys()) == 12 * 2 * 2

    fits = project.stored("fits")
    project.grid["replicates"] = 15
    project.grid["copulas"] = [
        {"family": "t", "rho": -0.3},
        {"family": "clayton", "tau": [0.2, 0.5]},
    ]
    project.run()
    assert fits.items() <= project.stored("fits").items()
    # A rank method's one fit serves both margins, so a replicate has four fits.
    assert rows_in(project.stored("fits").keys() - fits.keys()) == (3 * 15 - 12) * 2 * 4
    kept = before.drop(columns="cell").merge(project.estimates().drop(columns="cell"))
    assert len(kept) == len(before)  # the timings match too, so nothing was fitted again

    other.config = project.config | {"batch_seconds": 0.07}
    other.run(cores=1)
    assert len(other.stored("fits")) > 3
    pd.testing.assert_frame_equal(other.numbers(), project.numbers(), check_exact=True)


def test_going_back_to_a_smaller_grid_is_noticed_without_snakemakes_records(project):
    project.grid |= {"methods": ["genest"], "replicates": 8}
    project.run()
    small = project.summary()
    project.grid["replicates"] = 12
    project.run()
    fits = project.stored("fits")
    shutil.rmtree(project.folder / ".snakemake")
    shutil.rmtree(project.folder / "results/comparison/work/samples")
    project.grid["replicates"] = 8
    project.run()
    assert project.summary().equals(small) and project.stored("fits") == fits


def test_a_change_of_style_redraws_and_refits_nothing(project):
    project.grid |= {"margins": ["normal"], "n": [20], "methods": ["genest"]}
    project.run("comparison")
    project.config["figures"] |= {"width": 3.4, "formats": ["svg"]}
    assert re.findall(r"^localrule (\w+)", project.run("comparison"), re.M) == [
        "plot",
        "comparison",
    ]
    assert (
        'width="244.8pt"'
        in (project.folder / "results/comparison/figures/overview.svg").read_text()
    )


def test_a_change_to_our_source_replans_just_what_depends_on_it(project, tmp_path):
    project.run()
    copy = shutil.copytree(ROOT / "copula_lib", tmp_path / "copy/copula_lib")

    def planned(edited):
        with (copy / edited).open("a") as file:
            file.write("# edited\n")
        output = project.run(
            "results/comparison/summary.csv",
            "-n",
            env=os.environ | {"PYTHONPATH": str(copy.parent)},
        )
        return set(re.findall(r"output: \S+/work/(?:fits|samples)/(\w+)-", output))

    assert planned("plots/theme.py") == set()
    assert planned("extended_rank/warp.py") == {"hoff"}
    assert planned("families/clayton.py") == {"draws", "genest", "hoff"}


def test_a_change_to_a_users_compiled_helper_is_never_stale(project):
    project.grid |= {
        "n": [30],
        "methods": ["genest", {"function": "mine.py:mine", "estimates": "tau"}],
    }
    (project.folder / "mine.py").write_text(MINE)
    timings = []
    for factor in (0.5, 0.25):
        (project.folder / "helper.py").write_text(HELPER.format(f"{factor:.2f}"))
        os.utime(project.folder / "helper.py", (1e9, 1e9))  # neither size nor age gives it away
        project.run()
        assert set(project.estimates().query("method == 'mine'")["estimate"]) == {0.8 * factor}
        timings.append(project.estimates().query("method == 'genest'")["seconds"].tolist())
    assert timings[0] == timings[1]


def test_twenty_kills_and_a_full_disk_leave_the_same_summary(project, other):
    """Each kill meets a run with work left: once one ends, its results are checked and removed."""
    project.grid |= {"replicates": 150, "n": [5, 100]}
    other.config = project.config = project.config | {"batch_seconds": 0.3}
    other.run()
    other.config = other.config | {"results": "timed"}
    began = time.monotonic()
    other.run("timed/comparison/summary.csv")
    span, moments, kills = time.monotonic() - began, random.Random(1), 0

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    assert "File too large" in project.run(fails=True, preexec_fn=small_disk)
    assert not project.stored("samples")
    while kills < 20:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        run = subprocess.Popen(
            project.command(), cwd=project.folder, start_new_session=True, **quiet
        )
        try:
            assert run.wait(span * moments.uniform(0.15, 0.6)) == 0
            assert project.summary().equals(other.summary())
            shutil.rmtree(project.folder / "results")
        except subprocess.TimeoutExpired:
            os.killpg(run.pid, signal.SIGKILL)
            run.wait()
            kills += 1
    project.run()
    assert project.summary().equals(other.summary())
    pd.testing.assert_frame_equal(project.numbers(), other.numbers(), check_exact=True)


def test_code_that_cannot_be_traced_must_be_listed(project):
    (project.folder / "hidden.py").write_text("value = 0.3")
    source = "import runpy\ndef mine(sample, rng):\n    return runpy.run_path('hidden.py')['value']"
    (project.folder / "mine.py").write_text(source)
    project.grid["methods"] = [{"function": "mine.py:mine"}]
    assert "loaded hidden.py in a way that cannot be traced" in project.run(fails=True)
