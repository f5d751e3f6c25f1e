"""Error and coverage of the conditional methods, with margins that stand still.

The first four cases guided the priors. The others were not tuned on.
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import verdict
from copula_lib.studies.designs import conditional as design
from copula_lib.studies.methods.curves import curve

TUNED = list(product(["normal", "clayton"], ["linear", "sine"]))
FRESH = list(product(["t", "gumbel", "frank"], ["decay", "logistic"]))
STEP = [("normal", "step")]
# The cases, n, the method, replicates of each case, and the largest error that is wanted.
RUNS = [
    ("The four cases", TUNED, 1000, "gp", 1000, 1.4),
    ("The four cases", TUNED, 10_000, "gp", 300, 0.16),
    ("The four cases", TUNED, 1000, "betel", 150, 2.0),
    ("The four cases", TUNED, 1000, "spline", 300, 2.0),
    *(
        ("Other families and curves", FRESH, 1000, name, 60, None)
        for name in ("gp", "betel", "spline")
    ),
    ("A jump", STEP, 1000, "gp", 200, None),
]


def run(folder: Path, only: str) -> Iterator[list[str]]:
    yield ["Cases", "n", "Method", "Fits", "ISE x 1000 (MCSE)", "Coverage", "Target ISE"]
    for name, cases, n, method, replicates, limit in RUNS:
        if only not in f"{name}, {method}":
            continue
        rng, scores = np.random.default_rng(n), []
        for family, shape in cases:
            truth = np.array(list(design.truth(shape).values()))
            for _ in range(replicates):
                fit = curve(design.draw(rng, family, shape, n, trend=0), rng, method)
                bands = pd.DataFrame(design.interpret(fit, {}, shape).values())
                covered = (bands["lower"] <= truth) & (truth <= bands["upper"])
                scores.append((1000 * ((bands["estimate"] - truth) ** 2).mean(), covered.mean()))
        error, coverage = np.mean(scores, axis=0)
        mcse = np.std(scores, axis=0)[0] / len(scores) ** 0.5
        judged = verdict(f"{limit}", error <= limit) if limit else ""
        yield [
            name,
            f"{n:,}",
            method,
            f"{len(scores):,}",
            f"{error:.3f} ({mcse:.3f})",
            f"{coverage:.1%}",
            judged,
        ]
