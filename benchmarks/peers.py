"""Each feature beside its fastest peer: the same input, one thread, and answers that must agree."""

import os
import pickle
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from hashlib import sha256
from importlib import import_module, metadata, util
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

import copula_lib as cl
from benchmarks.timing import curve_sample, duration, median_seconds, rounded, verdict
from copula_lib.numerics.diagnostics import diagnose

_LONG_SECONDS = 0.5  # a quicker peer is timed afresh, under the same load as we are


class Skipped(Exception):
    """The peer is not installed."""


class Outcome(NamedTuple):
    peer: str
    theirs: float  # seconds
    ours: float
    gap: float  # between the answers
    tolerance: float
    remark: str = ""


def in_r(case: str, table: Any, scans: int = 0) -> tuple[str, float, np.ndarray]:
    """The peer, its seconds and its answer. Long runs are kept, if a folder is named."""
    kept = os.environ.get("BENCHMARK_PEERS")
    key = sha256(f"{case}{scans}{pd.DataFrame(table).to_csv(float_format='%.8g')}".encode())
    if kept and (path := Path(kept, key.hexdigest())).exists():
        return pickle.loads(path.read_bytes())
    outcome = _run_r(case, table, scans)
    if kept and outcome[1] > _LONG_SECONDS:
        path.write_bytes(pickle.dumps(outcome))
    return outcome


def _run_r(case: str, table: Any, scans: int) -> tuple[str, float, np.ndarray]:
    package = case.split(":")[0]
    if not shutil.which("Rscript"):
        raise Skipped(package)
    with tempfile.TemporaryDirectory() as folder:
        given, answer = Path(folder, "input.csv"), Path(folder, "answer.csv")
        pd.DataFrame(table).to_csv(given, index=False)
        command = ["Rscript", Path(__file__).with_suffix(".R"), case, given, answer, str(scans)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise Skipped(package) if done.returncode == 3 else RuntimeError(done.stderr)
        seconds, version = done.stdout.split()[-2:]
        return f"{package} {version}", float(seconds), pd.read_csv(answer).to_numpy()


def in_python(package: str, module: str = "") -> tuple[str, Any]:
    if not util.find_spec(package):
        raise Skipped(package)
    return f"{package} {metadata.version(package)}", import_module(package + module)


def compare(
    peer: str, theirs: float, answer: Any, work: Callable[[], Any], tolerance: float
) -> Outcome:
    ours, result = median_seconds(work)
    return Outcome(peer, theirs, ours, np.abs(np.ravel(result) - np.ravel(answer)).max(), tolerance)


def sampler(table: Any, scans: int, burn_in: int) -> Outcome:
    """Seconds for an effective draw, the median over the correlations; the gap is in posterior sds.

    The peer's burn-in is free, and our warm-up and diagnostics are not.
    """
    peer, seconds, draws = in_r("sbgcop", table, burn_in + scans)
    theirs = draws.T.reshape(-1, 4, burn_in + scans)[:, :, burn_in:]
    seconds *= scans / (burn_in + scans)
    our_seconds, posterior = median_seconds(
        partial(cl.rank_likelihood, table, prior_df=table.shape[1] + 2, seed=1, draws=scans)
    )
    ours = posterior.pairs
    (_, their_bulk, their_tail), (_, bulk, tail) = diagnose(theirs), diagnose(ours)
    gap = (np.abs(theirs.mean(axis=(1, 2)) - ours.mean(axis=(1, 2))) / ours.std(axis=(1, 2))).max()
    in_tails = seconds / np.median(their_tail) / (our_seconds / np.median(tail))
    times = seconds / np.median(their_bulk), our_seconds / np.median(bulk)
    return Outcome(
        peer, *times, gap, 0.1 + 4 / np.sqrt(their_bulk.min()), f" (tails {rounded(in_tails)}x)"
    )


def partial_sampler(scans: int = 3000) -> Outcome:
    """Seconds for an effective draw of a partial correlation, on the survey's complete rows."""
    table = cl.dataset("gss1994").dropna()
    peer, seconds, draws = in_r("BGGM", table, scans)
    theirs = draws.T.reshape(-1, 4, scans)[:, :, scans // 3 :]
    fit = partial(cl.rank_likelihood, table, prior_df=9, seed=1, draws=theirs.shape[2])
    our_seconds, ours = median_seconds(lambda: fit().draws.partial()[0].stored)
    gap = np.abs(theirs.mean(axis=(1, 2)) - ours.mean(axis=(1, 2))) / ours.std(axis=(1, 2))
    their_size, size = (np.median(diagnose(each)[1]) for each in (theirs, ours))
    # The priors differ, so the means need only lie within a posterior sd of each other.
    return Outcome(peer, seconds * 2 / 3 / their_size, our_seconds / size, gap.max(), 1)


def scan_cost(table: Any, scans: int = 1000) -> Outcome:
    """BDgraph keeps no draws to take an effective size from, and its prior is sparse."""
    peer, seconds, answer = in_r("BDgraph", table, scans)
    upper = np.triu_indices(table.shape[1], 1)
    fit = partial(cl.rank_likelihood, table, seed=1, chains=1, draws=scans, ess=0, rhat=2)
    return compare(peer, seconds, answer, lambda: fit().matrix.to_numpy()[upper], 0.1)


def binary_pair(n: int, rho: float, partner: Any = "bernoulli") -> np.ndarray:
    return cl.sample("normal", n, rho=rho, margins=("normal", partner), seed=n)


def pseudo_likelihood(family: str, n: int) -> Outcome:
    peer, vine = in_python("pyvinecopulib")
    sample = np.asfortranarray(cl.sample(family, n, tau=0.5, seed=n))
    kind = getattr(vine.BicopFamily, {"normal": "gaussian", "t": "student"}.get(family, family))
    controls = vine.FitControlsBicop(family_set=[kind], num_threads=1)

    def theirs() -> float:
        copula = vine.Bicop(family=kind)
        copula.fit(vine.to_pseudo_obs(sample), controls=controls)
        return copula.parameters[0, 0]

    # The peer cannot hold the t's degrees of freedom still, so there it fits one parameter more.
    tolerance = 0.03 if family == "t" else 5e-3
    return compare(
        peer,
        *median_seconds(theirs),
        lambda: cl.pseudo_likelihood(*sample.T, family).value,
        tolerance,
    )


def averaged(family: str, partner: str, work: Callable[[Any], Any]) -> Outcome:
    """The same seven families with their rotations. The peer picks one, and gives no interval."""
    peer, vine = in_python("pyvinecopulib")
    n, names = 1000, ("gaussian", "student", "frank", "clayton", "gumbel", "joe", "bb1")
    sample = cl.sample(family, n, tau=0.5, margins=("normal", partner), seed=n)
    kinds = [getattr(vine.BicopFamily, name) for name in names]
    controls = vine.FitControlsBicop(family_set=kinds, num_threads=1)

    def theirs() -> float:
        ranks, copula = vine.to_pseudo_obs(np.asfortranarray(sample)), vine.Bicop()
        if partner != "normal":
            at, below = (
                np.searchsorted(np.sort(sample[:, 1]), sample[:, 1], side) / n
                for side in ("right", "left")
            )
            ranks = np.asfortranarray(np.column_stack([ranks[:, 0], at, ranks[:, 0], below]))
            copula = vine.Bicop(var_types=["c", "d"])
        copula.select(ranks, controls=controls)
        return copula.parameters_to_tau(copula.parameters)

    def ours() -> float:
        work(fit := cl.fit_copula(*sample.T))
        return fit.tau

    return compare(peer, *median_seconds(theirs), ours, 0.03)


def polyserial(n: int, method: str) -> Outcome:
    x, y = np.ascontiguousarray(
        binary_pair(n, 0.5, "ordinal" if method == "two-step" else "bernoulli").T
    )
    if method == "ml":
        peer, *measured = in_r("polycor:polyserial", {"x": x, "y": y})
    else:
        peer, package = in_python("ordinalcorr")
        measured = list(median_seconds(lambda: package.polyserial(x, y)))
    return compare(peer, *measured, lambda: cl.polyserial(x, y, method).value, 2e-3)


def polychoric(n: int) -> Outcome:
    x, y = cl.sample("normal", n, rho=0.5, margins=("ordinal", "ordinal"), seed=n).T
    return compare(
        *in_r("polycor:polychor", {"x": x, "y": y}), lambda: cl.polychoric(x, y).value, 1e-3
    )


def polychoric_matrix(n: int, p: int) -> Outcome:
    rng = np.random.default_rng(p)
    z = rng.standard_normal((n, 5)) @ rng.normal(0, 0.4, (5, p)) + rng.standard_normal((n, p))
    table = pd.DataFrame(np.digitize(z, [-1.8, -1, -0.3, 0.4, 1.4])).add_prefix("item")
    upper = np.triu_indices(p, 1)
    return compare(
        *in_r("lavaan", table), lambda: cl.mixed_correlation(table).matrix.to_numpy()[upper], 1e-4
    )


def empirical_likelihood(n: int) -> Outcome:
    peer, package = in_python("statsmodels", ".emplike.descriptive")
    x, mean = np.random.default_rng(n).gamma(2, size=n), 2 + 2 / np.sqrt(n)
    described = package.DescStat(x)
    theirs = median_seconds(lambda: -described.test_mean(mean, result_object=False)[0] / 2)
    return compare(peer, *theirs, lambda: cl.empirical_likelihood(x - mean).log_ratio, 1e-6)


def compiled_empirical_likelihood(n: int, q: int) -> Outcome:
    """Against `el_eval`, the peer's leanest call, with q skewed moments about 1.4 se from zero."""
    moments = np.random.default_rng(n).gamma(2, size=(n, q)) - 2 - 2 / np.sqrt(n)
    return compare(*in_r("melt", moments), lambda: cl.empirical_likelihood(moments).log_ratio, 1e-6)


def conditional_curve(n: int) -> Outcome:
    """Two different estimators of one curve, so their gap is in our posterior's sds."""
    x, y, given = curve_sample(n).T
    points = (np.arange(50) + 0.5) / 50
    peer, theirs, answer = in_r("gamCopula", {"u1": ndtr(x), "u2": ndtr(y), "x": given})
    fit = partial(cl.conditional_dependence, x, y, given, seed=1)
    ours, table = median_seconds(lambda: fit().predict(points))
    gap = np.abs(table["mean"] - answer.ravel()) / fit().draws(points).std(axis=0)
    return Outcome(peer, theirs, ours, gap.max(), 3)


# Each case's name, its work and the ratio that it should reach.
CASES: list[tuple[str, Callable[[], Outcome], float]] = [
    ("Rank likelihood, survey", lambda: sampler(cl.dataset("gss1994"), 2000, 5000), 140),
    ("Rank likelihood, survey's complete rows", partial_sampler, 32),
    ("Rank likelihood, survey, 1000 scans", lambda: scan_cost(cl.dataset("gss1994")), 2),
    (
        "Rank likelihood, n = 100, rho = 0.9",
        lambda: sampler(binary_pair(100, 0.9), 10_000, 2000),
        40_000,
    ),
    (
        "Rank likelihood, n = 1000, rho = 0.5",
        lambda: sampler(binary_pair(1000, 0.5), 1000, 100),
        1000,
    ),
    *(
        (f"Pseudo-likelihood, {family}, n = {n:,}", partial(pseudo_likelihood, family, n), target)
        for family in ("normal", "t", "frank", "clayton", "gumbel", "joe")
        for n, target in ((100, 2), (1000, 3), (100_000, 3))
    ),
    *(
        (f"Averaged fit, {family}, {kind}, {part}", partial(averaged, family, partner, work), 10)
        for family in ("normal", "clayton")
        for kind, partner in (("continuous", "normal"), ("ordinal partner", "ordinal"))
        for part, work in (
            ("tau and its interval", lambda fit: fit.interval()),
            ("every table", lambda fit: (fit.tidy(), fit.families)),
        )
    ),
    ("Polyserial ML, n = 1000", partial(polyserial, 1000, "ml"), 20),
    ("Polyserial ML, n = 100,000", partial(polyserial, 100_000, "ml"), 2),
    ("Polyserial two-step, n = 1000", partial(polyserial, 1000, "two-step"), 4),
    ("Polyserial two-step, n = 100,000", partial(polyserial, 100_000, "two-step"), 2),
    ("Polychoric ML, 5 x 5, n = 1000", partial(polychoric, 1000), 200),
    ("Polychoric ML, 5 x 5, n = 100,000", partial(polychoric, 100_000), 2),
    ("Polychoric matrix, 25 items x 2,436 rows", partial(polychoric_matrix, 2436, 25), 10),
    ("Polychoric matrix, 60 items x 20,000 rows", partial(polychoric_matrix, 20_000, 60), 2),
    ("Empirical likelihood, n = 1000", partial(empirical_likelihood, 1000), 10),
    ("Empirical likelihood, n = 100,000", partial(empirical_likelihood, 100_000), 2),
    *(
        (
            f"Empirical likelihood, {q} x {n:,} moments",
            partial(compiled_empirical_likelihood, n, q),
            10,
        )
        for q in (1, 5)
        for n in (100, 1000, 100_000)
    ),
    ("Conditional curve with bands, n = 1000", partial(conditional_curve, 1000), 5),
    ("Conditional curve with bands, n = 10,000", partial(conditional_curve, 10_000), 5),
]


def run(folder: Path, only: str) -> Iterator[list[str]]:
    yield ["Work", "Peer", "Peer's time", "Ours", "Ratio", "Target"]
    for name, case, target in CASES:
        if only not in name:
            continue
        try:
            outcome = case()
        except Skipped as peer:
            yield [name, f"skipped: {peer} is not installed", "", "", "", f"{target:,}x"]
            continue
        if not outcome.gap <= outcome.tolerance:
            raise RuntimeError(
                f"{name}: the answers differ by {outcome.gap:.3g}, so no times are compared"
            )
        ratio = outcome.theirs / outcome.ours
        judged = verdict(f"{target:,}x", ratio >= target)
        yield [
            name,
            outcome.peer,
            duration(outcome.theirs),
            duration(outcome.ours),
            f"{rounded(ratio)}x{outcome.remark}",
            judged,
        ]
