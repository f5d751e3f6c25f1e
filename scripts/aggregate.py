import json
from pathlib import Path

from copula_lib.study.aggregate import aggregate
from copula_lib.study.job import job
from copula_lib.study.manifest import write_manifest

with job(snakemake.log[0], snakemake.threads):
    manifest = Path(snakemake.output[0])
    plan = json.loads(Path(snakemake.params.spec).read_bytes())
    aggregate(plan, manifest.parent)
    name = Path(snakemake.params.spec).stem
    write_manifest(manifest, snakemake.config, plan=name, method_hashes=plan["method_hashes"])
