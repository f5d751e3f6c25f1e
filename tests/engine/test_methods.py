"""What a method may return, and what happens when it goes wrong."""

import numpy as np
import pandas as pd
import pytest

import copula_lib as cl
from copula_lib.engine.answers import STATUSES, read_answers
from copula_lib.engine.seeds import replicate_rng

PAIRS = cl.sample("clayton", 3000, tau=0.5, seed=1)
TROUBLE = """
import ctypes, os, signal, subprocess, sys, time

def fit(sample, rng, trouble="pass"):
    if sample[0] > 2.5:
        exec(trouble)
    return sample.mean()
"""


def read(result, *estimands):
    answers, message = read_answers(result, estimands)
    return [STATUSES[each[-1]] if each[-1] else round(each[0], 1) for each in answers], message


@pytest.mark.parametrize(
    "result",
    [
        {"a": 1, "b": (2, 0, 3), "other": 5},
        {"b": {"estimate": 2, "se": 1}, "a": np.float32(1)},
        pd.Series({"a": 1, "b": 2}),
        pd.DataFrame({"estimand": ["b", "a"], "estimate": [2, 1], "se": 0.1}),
    ],
)
def test_several_estimands_go_by_name(result):
    assert read(result, "a", "b", "c") == ([1, 2, "absent"], "")


def test_one_bad_estimand_fails_alone():
    assert read({"a": 1e300, "b": 2}, "a", "b") == (["failed", 2], "a: the estimate is 1e+300")


def test_a_result_of_the_library_answers_on_the_right_scale():
    clayton = cl.pseudo_likelihood(*PAIRS.T, "clayton")
    assert read(clayton, "theta")[0] == [round(clayton.value, 1)]
    for result in (clayton, cl.mixed_correlation(PAIRS), cl.dependence(PAIRS, measure="kendall")):
        assert read(result, "tau")[0] == read({"tau": result}, "tau")[0] == [0.5]
    curve = cl.conditional_dependence(*PAIRS.T, np.arange(3000), seed=1)
    assert read(curve, "tau[x=90]", "kendall[110]", "mean")[0] == [
        *curve.predict([90, 110])["mean"].round(1),
        "absent",
    ]
    with pytest.raises(ValueError, match="estimates theta, and the estimand is rho"):
        read(clayton, "rho")


@pytest.mark.parametrize(
    ("result", "message"),
    [(0.5, "several estimands"), ({"A": 1}, "estimates A, and the estimands are a, b")],
)
def test_an_answer_that_fits_no_estimand_is_an_error(result, message):
    with pytest.raises(ValueError, match=message):
        read(result, "a", "b")


def test_streams_are_independent_and_can_spawn():
    firsts = [replicate_rng("s", k, purpose).random() for k in range(2000) for purpose in "ab"]
    assert abs(np.corrcoef(firsts[1:], firsts[:-1])[0, 1]) < 0.06
    assert np.mean(firsts) == pytest.approx(0.5, abs=0.02)
    children = [[each.random() for each in replicate_rng("s", 0, "a").spawn(2)] for _ in range(2)]
    assert children[0] == children[1] and len(set(children[0])) == 2


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("sys.exit(3)", "SystemExit"),
        ("os.abort()", "ended on SIGABRT"),
        ("ctypes.string_at(0)", "ended on SIGSEGV"),
        ("os._exit(0)", "ended with status 0"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "ended on SIGKILL"),
        ("subprocess.run(['sleep', '60'])", "passed its timeout of 1 s"),
    ],
)
def test_trouble_fails_that_replicate_alone(engine, trouble, message, capsys):
    engine.write(mine=TROUBLE)
    risky = {
        "name": "risky",
        "function": "mine.py:fit",
        "options": {"trouble": trouble},
        "timeout": 1,
    }
    estimates = engine.run("mine.py:fit", risky, grid={"n": [1, 2]}, replicates=4)
    sound, risky = (rows.reset_index() for _, rows in estimates.groupby("method"))
    failed = risky["status"] == "failed"
    assert (failed == (sound["estimate"] > 2.5))[sound["n"] == 1].all() and 0 < failed.sum() < 8
    assert risky["estimate"][~failed].equals(sound["estimate"][~failed])
    assert risky["message"][failed].str.contains(message).all()
    assert "8 of 8 replicates done" in capsys.readouterr().out


def test_a_kill_from_outside_is_not_the_methods_failure(engine):
    engine.write(mine=TROUBLE)
    once = "os.path.exists('k') or (open('k', 'w'), os.kill(os.getpid(), signal.SIGKILL))"
    estimates = engine.run({"function": "mine.py:fit", "options": {"trouble": once}})
    assert (engine.folder / "k").exists() and set(estimates["status"]) == {"ok"}


def test_the_time_of_child_processes_counts(engine):
    engine.write(mine=TROUBLE.replace("sample[0] > 2.5", "True"))
    child = "import time\nwhile time.process_time() < 0.1: pass"
    spin = f"subprocess.run([sys.executable, '-c', {child!r}])"
    estimates = engine.run({"function": "mine.py:fit", "options": {"trouble": spin}}, replicates=2)
    assert (estimates["seconds"] >= 0.1).all()


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ("import random\ndef draw(rng, n): return [random.random()]", "does not repeat"),
        ("def draw(rng, size): return 1", "draw takes no 'n'; it takes rng and then size"),
        ("draw = lambda rng, size: 1", "must take rng and the grid's keys"),
        ("def draw(rng, n): return 1 / 0", "ZeroDivisionError.*replicate 0 of the cell n = 10"),
        ("import os\ndef draw(rng, n): os.abort()", "the design, or loading a file, ended"),
        ("def drew(rng, n): return 1", "design.py has no function draw"),
    ],
)
def test_a_faulty_design_stops_the_run(engine, design, message):
    engine.write(mine="def fit(sample, rng): return 1", design=f"{design}\ndef truth(): return 1")
    with pytest.raises(ValueError, match=message):
        engine.run("mine.py:fit")


@pytest.mark.parametrize(
    "design",
    [
        "def draw(rng, **cell): return 1",
        "def draw(rng, /, *, n, other=None): return 1",
        "def widened(f): return lambda rng, n: f(rng)\n@widened\ndef draw(rng): return 1",
        "def draw(rng): return 1\nif True: draw = lambda rng, n: 1",
    ],
)
def test_a_design_may_take_the_grids_keys_in_any_way(engine, design):
    engine.write(mine="def fit(sample, rng): return 1", design=f"{design}\ndef truth(): return 1")
    assert set(engine.run("mine.py:fit")["status"]) == {"ok"}


def test_code_that_cannot_be_traced_must_be_listed(engine):
    source = "import runpy\ndef fit(sample, rng):\n    return runpy.run_path('hidden.py')['value']"
    engine.write(hidden="value = 0.3", mine=source)
    with pytest.raises(ValueError, match=r"loaded hidden\.py in a way that cannot be traced"):
        engine.run("mine.py:fit")
    assert set(engine.run({"function": "mine.py:fit", "sources": ["hidden.py"]})["estimate"]) == {
        0.3
    }


def test_a_union_of_grids_and_a_measure_of_ones_own(engine):
    engine.write(
        design="def draw(rng, n, kind='a'): return rng.random(n)\ndef truth(n): return 0.5",
        own="def fit(sample, rng): return sample.mean()\n"
        "def worst(table): return table.estimate.max()",
    )
    grid = [{"n": [2, 3]}, {"n": 3, "kind": ["b", {"name": "c", "k": 2}]}, {"n": 2.0}]
    estimates = engine.run("own.py:fit", grid=grid, measures="own.py:worst", same_draws="kind")
    worst = engine.results.summary.query("measure == 'worst'")
    assert worst["kind"].fillna("").tolist() == ["", "", "b", "c(k=2)"]
    assert worst["value"].tolist() == pytest.approx(
        estimates.groupby("cell")["estimate"].max().tolist()
    )
    assert worst["value"].nunique() == 2
