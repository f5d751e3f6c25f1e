import re

from copula_lib.workflow.files import ENVIRONMENT
from copula_lib.workflow.runs import PLAN, Submitted, benchmark_file, log_file, receipt

if workflow.is_main_process:
    from copula_lib.workflow.head import Head

    planned = Head(workflow, config)
    FOLDERS = f"{re.escape(planned.results)}(/paper)?"
else:
    planned, FOLDERS = Submitted(), ".+"

# A clone runs every study by default, and a user's project those that its config names.
IS_PROJECT = globals().get("IS_PROJECT", False)


def default_names():
    if planned.reporting:
        return planned.studies_in(planned.results)
    return planned.named if IS_PROJECT else planned.settings.names


def default_studies(wildcards):
    return planned.target(*default_names())(wildcards) if workflow.is_main_process else []
