from pathlib import Path

from copula_lib.workflow.jobs import logged, start_run

with logged(snakemake.log[0]):
    wildcards = snakemake.wildcards
    folder = Path(wildcards.results, wildcards.study)
    start_run(snakemake.input[0], Path(snakemake.output[0]), folder, wildcards.run)
