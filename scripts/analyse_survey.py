from pathlib import Path

from copula_lib.study.job import job
from copula_lib.study.manifest import write_manifest
from copula_lib.study.survey import analyse_survey

with job(snakemake.log[0], snakemake.threads):
    manifest = Path(snakemake.output[0])
    params = snakemake.params
    analyse_survey(manifest.parent, params.seed, threads=snakemake.threads, **params.survey)
    write_manifest(manifest, snakemake.config)
