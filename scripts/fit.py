from pathlib import Path

from copula_lib.engine.supervisor import run_batch
from copula_lib.workflow.jobs import logged
from copula_lib.workflow.runs import read_plan

with logged(snakemake.log[0], snakemake.threads):
    run_batch(read_plan(snakemake.input.plan, snakemake.wildcards.job), Path(snakemake.output[0]))
