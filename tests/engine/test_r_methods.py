import shutil

import pandas as pd
import pytest

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")

TABLE = """
import pandas as pd

def draw(rng, n):
    grade = pd.Categorical(["z", None, "é \\"q\\""], ["z", "é \\"q\\""], ordered=True)
    return pd.DataFrame({"x y": [rng.random(), None, 1e-300], "k": [1, 2, 3], "grade": grade,
                         "word": ["b", "a", None], "flag": [True, False, True]})

def truth():
    return {"first": 0.5, "noise": 0, "unasked": 1}
"""
CHECKS = r"""
fit <- function(sample, weights, label, ...) {
  cat("printing is harmless\n")
  stopifnot(
    is.data.frame(sample), nrow(sample) == 3, is.na(sample[["x y"]][2]), sample[3, 1] == 1e-300,
    identical(sample$k, 1:3), identical(sample$word, c("b", "a", NA)), is.logical(sample$flag),
    is.ordered(sample$grade), identical(as.character(sample$grade), c("z", NA, label)),
    identical(weights, c(1, 2.5))
  )
  list(first = c(sample[1, 1], quantile(0:1, c(0, 1))), noise = c(estimate = rnorm(1), se = 1))
}
"""


def test_r_gets_the_table_as_it_was_drawn_and_its_own_seed(engine):
    engine.write(
        design=TABLE,
        rival_R=CHECKS,
        mine="def fit(sample, rng): return {'first': sample.iloc[0, 0]}",
    )
    rival = {
        "name": "r",
        "function": "rival.R:fit",
        "options": {"weights": [1, 2.5], "label": 'é "q"'},
    }
    estimates = engine.run("mine.py:fit", rival)
    by = dict(list(estimates.groupby(["method", "estimand"])))
    assert list(by) == [("fit", "first"), ("r", "first"), ("r", "noise")]
    assert by["r", "first"]["estimate"].tolist() == by["fit", "first"]["estimate"].tolist()
    assert by["r", "noise"]["estimate"].is_unique and "R" in engine.results.manifest["versions"]
    shutil.rmtree("work")
    again = engine.run("mine.py:fit", rival, batch_seconds=0.003)
    pd.testing.assert_frame_equal(again.drop(columns="seconds"), estimates.drop(columns="seconds"))


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ("log('a')", 'Error in log("a"): non-numeric argument'),
        ("quit(status = 3)", "ended with status 3"),
        ("tools::pskill(Sys.getpid(), 9)", "ended on SIGKILL"),
        ("Sys.sleep(60)", "passed its timeout"),
        ("return(NA)", "the estimate is nan"),
    ],
)
def test_trouble_in_r_fails_that_replicate_alone(engine, trouble, message):
    engine.write(rival_R=f"fit <- function(sample) {{ if (sample$V1 > 2.5) {trouble}; sample$V1 }}")
    estimates = engine.run({"function": "rival.R:fit", "timeout": 1}, grid={"n": 1}, replicates=4)
    failed = estimates["status"] == "failed"
    assert 0 < failed.sum() < 4 and (estimates["estimate"][~failed] <= 2.5).all()
    assert estimates["message"][failed].str.contains(message, regex=False).all()


@pytest.mark.parametrize("trouble", ["stop('no')", "quit(status = 3)", "Sys.sleep(60)"])
def test_trouble_within_a_block_of_samples_leaves_the_others_as_they_were(engine, trouble):
    fit = "function(sample) {{ {}; c(sample$V1 + runif(1), -9, 19) }}"
    engine.write(
        rival_R=f"sound <- {fit.format('NULL')}\n"
        f"frail <- {fit.format(f'if (sample$V1 == 77) {trouble}')}",
        design="def truth(): return 1\n"
        "def draw(rng, n): return [77.0 if rng.random() < 0.01 else rng.random()]",
    )
    frail = {"function": "rival.R:frail", "timeout": 0.5}
    by = dict(list(engine.run("rival.R:sound", frail, replicates=300).groupby("method")))
    sound, frail = by["sound"]["estimate"].to_numpy(), by["frail"]["estimate"].to_numpy()
    assert (sound[1:] > 77).any() and (pd.isna(frail) == (sound > 77)).all()
    assert (frail == sound)[sound < 77].all()


def test_samples_and_answers_may_change_shape_within_a_block(engine):
    engine.write(
        design="def truth(): return 1\n"
        "def draw(rng, n): return rng.random((rng.integers(1, 4), rng.integers(1, 3)))",
        rival_R="fit <- function(s) if (nrow(s) > 1) sum(s[[ncol(s)]]) else c(s[[ncol(s)]], 0, 9)",
        mine="def own(sample, rng): return sample[:, -1].sum()",
    )
    by = dict(list(engine.run("rival.R:fit", "mine.py:own", replicates=200).groupby("method")))
    assert by["fit"]["estimate"].tolist() == pytest.approx(by["own"]["estimate"].tolist())


def test_rs_time_is_counted(engine):
    spin = "t <- proc.time()[[1]]; while (proc.time()[[1]] < t + 0.05) NULL"
    engine.write(rival_R=f"fit <- function(sample) {{ {spin}; 1 }}")
    assert engine.run("rival.R:fit", replicates=2)["seconds"].between(0.049, 0.5).all()


def test_an_r_script_counts_by_what_its_function_reaches(engine):
    main = "source('helper.R')\nfit <- function(sample) shift(1)\n"
    engine.write(rival_R=main, helper_R="shift <- function(x) x + 1")
    engine.run("rival.R:fit")
    engine.write(rival_R=f"# A comment\n{main}other <- function(sample) 5")
    engine.run("rival.R:fit")
    assert not engine.reasons
    engine.write(helper_R="shift <- function(x) x + 2")
    assert set(engine.run("rival.R:fit")["estimate"]) == {3}


def test_a_function_that_is_named_only_in_an_options_text_counts(engine):
    method = {"function": "rival.R:fit", "options": {"f": "shift(V1) ~ 1"}}
    for value in (1, 2):
        fit = "fit <- function(sample, f) coef(lm(as.formula(f), sample))"
        engine.write(rival_R=f"{fit}\nshift <- function(x) 0 * x + {value}")
        assert engine.run(method)["estimate"].tolist() == pytest.approx([value] * 6)


def test_a_file_sourced_by_a_computed_name_must_be_listed(engine):
    engine.write(
        rival_R="source(paste0('helper', '.R'))\nfit <- function(sample) k", helper_R="k <- 1"
    )
    with pytest.raises(ValueError, match="cannot be traced"):
        engine.run("rival.R:fit")


def test_without_r_nothing_starts(engine, monkeypatch):
    engine.write(rival_R="fit <- function(sample) 1")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ValueError, match=r"rival\.R needs R"):
        engine.run("rival.R:fit")
    assert not (engine.folder / "work").exists()
