from pathlib import Path

from copula_lib.study.examples import opening
from copula_lib.study.job import job
from copula_lib.study.manifest import write_manifest

with job(snakemake.log[0], snakemake.threads):
    manifest, sample = map(Path, snakemake.output)
    opening(sample, **snakemake.params)
    write_manifest(manifest, snakemake.config)
