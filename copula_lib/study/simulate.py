"""Draws a batch of replicates."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from copula_lib.numerics.arrays import Floats
from copula_lib.study.seeds import DATA, replicate_rng, scenario_entropy
from copula_lib.study.store import Json, write_batch


def draw_replicates(design: ModuleType, seed: int, scenario: Json, start: int, stop: int) -> Floats:
    entropy, draw = scenario_entropy(seed, scenario), design.sampler(scenario)
    return np.array([draw(replicate_rng(entropy, index, DATA)) for index in range(start, stop)])


def simulate(spec: Json, output: Path) -> None:
    design = import_module(spec["design"])
    write_batch(
        output,
        spec,
        lambda piece: draw_replicates(
            design, spec["seed"], piece["scenario"], piece["start"], piece["stop"]
        ),
    )
