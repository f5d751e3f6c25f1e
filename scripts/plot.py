from pathlib import Path

from copula_lib.study.figures import draw_figures
from copula_lib.study.job import job

with job(snakemake.log[0], snakemake.threads):
    folder, output = Path(snakemake.input.manifest).parent, Path(snakemake.output[0])
    draw_figures(folder, snakemake.wildcards.target, output, snakemake.params.style)
