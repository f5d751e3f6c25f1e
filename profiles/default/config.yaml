# Snakemake loads this by itself, from beside the Snakefile. With it, a killed run only needs restarting:
# the workflow holds a lock of its own, which dies with the run.
nolock: true
rerun-incomplete: true
