from pathlib import Path

from copula_lib.study.examples import drop_unlisted, opening
from copula_lib.study.job import job
from copula_lib.study.manifest import write_manifest

with job(snakemake.log[0], snakemake.threads):
    manifest, sample = map(Path, snakemake.output)
    drop_unlisted(manifest.parent / "analyses", map(Path, snakemake.input))
    opening(sample, **snakemake.params)
    write_manifest(manifest, snakemake.config)
