import json
from pathlib import Path

from copula_lib.study.fit import fit
from copula_lib.study.job import job

with job(snakemake.log[0], snakemake.threads):
    fit(json.loads(Path(snakemake.params.spec).read_bytes()), Path(snakemake.output[0]))
