from pathlib import Path

from copula_lib.study.job import job
from copula_lib.study.publishing import publish

with job(snakemake.log[0], snakemake.threads):
    results, published = Path(snakemake.config["results"]), Path(snakemake.config["published"])
    for target in snakemake.params.targets:
        publish(results / target, published / target)
