from pathlib import Path

from copula_lib.study.job import job
from copula_lib.study.paper import write_tables

with job(snakemake.log[0], snakemake.threads):
    folder, output = Path(snakemake.input.manifest).parent, Path(snakemake.output[0])
    write_tables(folder, snakemake.wildcards.target, output)
