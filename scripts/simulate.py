import json
from pathlib import Path

from copula_lib.study.job import job
from copula_lib.study.simulate import simulate

with job(snakemake.log[0], snakemake.threads):
    simulate(json.loads(Path(snakemake.params.spec).read_bytes()), Path(snakemake.output[0]))
