# Give this folder to snakemake --profile; docs/cluster.md of copula-lib explains the rest.
executor: slurm
jobs: 100
retries: 2                     # memory and run time grow with each attempt
latency-wait: 60               # for shared file systems
local-cores: 1
# sacct reports nothing where accounting is off, and Snakemake would then wait for ever.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
# When every attempt at squeue fails, the plugin forgets its jobs and waits for ever. One takes 2 s.
slurm-status-attempts: 10000
# Where your cluster needs them:
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
