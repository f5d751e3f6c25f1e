"""Error and coverage of the conditional methods, with margins that stand still.

The first four cases guided the priors. The others were not tuned on.
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from copula_lib.study.designs import conditional as design
from copula_lib.study.methods.curves import curve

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
        rng, scores = np.random.default_rng(n), []
        for family, shape in cases:
            scenario = {"family": family, "curve": shape, "n": n, "trend": 0.0}
            draw, record = design.sampler(scenario), design.recorder(scenario, {})
            fits = (record(curve(draw(rng), rng, method)) for _ in range(replicates))
            scores += [(1000 * fit["ise"], fit["coverage"]) for fit in fits]
        (error, coverage), mcse = (
            np.mean(scores, axis=0),
            np.std(scores, axis=0)[0] / len(scores) ** 0.5,
        )
        verdict = f"{limit}" + " **missed**" * bool(error > limit) if limit else ""
        yield [
            name,
            f"{n:,}",
            method,
            f"{len(scores):,}",
            f"{error:.3f} ({mcse:.3f})",
            f"{coverage:.1%}",
            verdict,
        ]
