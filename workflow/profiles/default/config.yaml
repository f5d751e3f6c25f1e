# Snakemake loads this by itself. With it, a run that was killed needs nothing but to be started again:
# the workflow holds a lock of its own, which dies with the run.
nolock: true
rerun-incomplete: true
