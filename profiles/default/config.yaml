# Snakemake loads this by itself, from beside the Snakefile. The workflow decides what is stale and
# keeps runs apart, so with these a killed run only needs restarting.
nolock: true
rerun-incomplete: true
rerun-triggers: mtime
