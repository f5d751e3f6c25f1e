import sys
from itertools import count

import pytest

from copula_lib.engine import r_bridge
from copula_lib.engine.aggregate import aggregate
from copula_lib.engine.batches import Stock
from copula_lib.engine.folder import FITS
from copula_lib.engine.loading import load_module
from copula_lib.engine.manifest import write_manifest
from copula_lib.engine.plan import cell_labels, method_code, plan_study
from copula_lib.engine.results import load_results
from copula_lib.engine.supervisor import run_batch
from copula_lib.studies.copula_study import CopulaStudy

DESIGN = """
def draw(rng, n):
    return rng.normal(1, 2, n)

def truth():
    return {"mean": 1}
"""


class Engine:
    """Runs the engine in a scratch folder, with no Snakemake."""

    def __init__(self, folder):
        self.folder, self.runs = folder, count()

    def write(self, **files):
        """`mine` is written as mine.py, and `rival_R` as rival.R."""
        for name, text in files.items():
            file = name.replace("_R", ".R") if "_R" in name else f"{name}.py"
            (self.folder / file).write_text(text)

    def run(self, *methods, batch_seconds=30, **settings):
        r_bridge.probe.cache_clear()
        defaults = {
            "design": "design.py",
            "grid": {"n": 10},
            "replicates": 6,
            "methods": list(methods),
        }
        study, run = CopulaStudy.model_validate(defaults | settings), f"{next(self.runs):03}"
        codes, fits = [method_code(study, each) for each in study.methods], self.folder / FITS
        plan = plan_study(study, codes, Stock(fits), 1, run, batch_seconds)
        for name, batch in plan.batches.items():
            run_batch(batch, fits / f"{run}-{name}.zip")
        self.reasons, described = plan.reasons, study.model_dump() | {"keys": study.keys}
        job = {"study": described, "labels": cell_labels(study), "fits": plan.fits}
        versions = aggregate(job, self.folder, self.folder)
        write_manifest(self.folder / "manifest.json", name="s", study=described, versions=versions)
        self.results = load_results(self.folder)
        return self.results.estimates()


@pytest.fixture
def engine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    load_module.cache_clear()
    engine = Engine(tmp_path)
    engine.write(design=DESIGN)
    return engine
