"""Inputs and answers made by other software; fixtures/README.md says where each comes from."""

import json
from pathlib import Path

import numpy as np

FIXTURES = Path(__file__).parent / "fixtures"
ROOT = Path(__file__).parents[1]


def answers(name):
    return json.loads((FIXTURES / name).read_text())


def columns(name):
    return tuple(np.loadtxt(FIXTURES / name, delimiter=",", skiprows=1).T)


def peer_cases(key):
    """(file, answer) for each data set on which the peer's call `key` was run."""
    datasets = answers("peer_outputs.json")["datasets"].values()
    cases = [(each["file"], each["results"][key]) for each in datasets if key in each["results"]]
    assert cases
    return cases
