from pathlib import Path

from copula_lib.workflow.jobs import logged
from copula_lib.workflow.publishing import publish

with logged(snakemake.log[0]):
    params = snakemake.params
    publish(Path(params.results), Path(params.published), params.studies)
