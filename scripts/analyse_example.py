from pathlib import Path

from copula_lib.study.examples import analyse_example
from copula_lib.study.job import job

with job(snakemake.log[0], snakemake.threads):
    params = snakemake.params
    analyse_example(Path(snakemake.output[0]), params.seed, Path(params.path), params.analysis)
