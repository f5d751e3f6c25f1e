"""Keys and random streams that depend on values alone, never on position in a grid or a batch."""

import hashlib
import json
from typing import Any

import numpy as np

DATA, METHOD = 0, 1


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:20]


def scenario_entropy(seed: int, scenario: dict[str, Any]) -> int:
    return int(digest(seed, scenario), 16)


def replicate_rng(entropy: int, replicate: int, purpose: int) -> np.random.Generator:
    """Every method gets the same stream, so renaming or reordering methods changes nothing."""
    return np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(replicate, purpose)))
