"""Runs one method on one replicate again, with its exceptions let through."""

from importlib import import_module
from pathlib import Path

from copula_lib.numerics.checks import check_choice, check_count
from copula_lib.study.fingerprint import fingerprint
from copula_lib.study.loading import loaded
from copula_lib.study.manifest import read_manifest
from copula_lib.study.seeds import METHOD, replicate_rng, scenario_entropy
from copula_lib.study.simulate import draw_replicates
from copula_lib.study.store import Json, Store


class MethodError(Exception):
    """The replayed method raised; the cause is chained."""


def replay(folder: Path, name: str, cell_index: int, replicate: int) -> Json:
    """The cell's labels and what the method now gives, with the sample and stream of the study."""
    store = Store(folder / "work")
    latest = store.folder / "aggregate.stamp"
    if not latest.exists():
        raise ValueError(f"{folder} holds no study; name a folder such as results/comparison")
    finished = (folder / "manifest.json").exists()  # else the latest run failed
    plan = store.spec(read_manifest(folder)["plan"] if finished else latest.read_text().split()[0])
    methods = {method["name"]: method for method in plan["methods"]}
    check_choice("method", name, methods)
    check_count("cell", cell_index, least=0, most=len(plan["cells"]) - 1)
    check_count("replicate", replicate, least=0)
    method, cell, design = methods[name], plan["cells"][cell_index], import_module(plan["design"])
    scenario = cell["scenario"]
    (draw,) = draw_replicates(design, plan["seed"], scenario, replicate, replicate + 1)
    sample = design.observer(cell["rank_view" if method["rank_based"] else "view"])(draw)
    if sample is None:
        return cell["labels"] | {"status": "not_estimable"}
    rng = replicate_rng(scenario_entropy(plan["seed"], scenario), replicate, METHOD)
    file = Path(method["function"].rsplit(":", 1)[0])
    with loaded(method, fingerprint([file])["files"] if file.suffix == ".py" else ()) as function:
        try:
            return cell["labels"] | design.recorder(scenario, method)(function(sample, rng))
        except Exception as error:
            raise MethodError from error
