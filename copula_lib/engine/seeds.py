"""Keys and random streams that depend on values alone, never on position in a grid or a batch."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

Json = dict[str, Any]


def canonical(value: Any) -> Any:
    """0 and 0.0 are one value, however the config spells it."""
    if isinstance(value, dict):
        return {key: canonical(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [canonical(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def kinds_of(values: Iterable[Any]) -> set[type]:
    """The types among a config's values, with whole numbers counted as floats."""
    return {float if type(each) is int else type(each) for each in values}


def digest(*values: Any) -> str:
    """80 bits of a hash of JSON values: short enough for a file name, and too many to collide."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:20]


class _NamedSeed(ISpawnableSeedSequence):
    """Seeds a generator with the hash of a name, in a fifth of the time of NumPy's SeedSequence."""

    def __init__(self, name: str) -> None:
        self.name, self.spawned = name, 0

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        size = n_words * np.dtype(dtype).itemsize
        return np.frombuffer(hashlib.shake_128(self.name.encode()).digest(size), dtype)

    def spawn(self, n_children: int) -> list[Any]:
        self.spawned += n_children
        numbers = range(self.spawned - n_children, self.spawned)
        return [_NamedSeed(f"{self.name}/{number}") for number in numbers]


def replicate_rng(stream: str, replicate: int, purpose: str) -> np.random.Generator:
    """Every method gets the same streams, so renaming or reordering methods changes nothing."""
    seed: Any = _NamedSeed(f"{stream} {replicate} {purpose}")
    return np.random.Generator(np.random.PCG64(seed))
