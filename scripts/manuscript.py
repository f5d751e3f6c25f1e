from pathlib import Path

from copula_lib.workflow.jobs import logged
from copula_lib.workflow.manuscript import build_manuscript

with logged(snakemake.log[0]):
    build_manuscript(Path("manuscript.tex"), Path(snakemake.params.results))
