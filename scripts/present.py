from copula_lib.workflow.jobs import StepJob, logged

with logged(snakemake.log[0], snakemake.threads):
    StepJob(snakemake.input.plan, snakemake.wildcards).present()
