# The rules that do the work. copula_lib/workflow/planning.py decides which jobs there are.


rule fit:
    """Draw a batch of replicates and apply one method to them."""
    input:
        plan=RUN + "/plan.zip",
    output:
        "{results}/{study}/work/fits/{run}-{job}.zip",
    log:
        LOG + "fit-{job}.log",
    benchmark:
        BENCHMARK + "fit-{job}.tsv"
    wildcard_constraints:
        results=FOLDERS,
        study="[^/]+",
        run=r"\w+",
    conda:
        planned.environment(str(ENVIRONMENT))
    threads: 1
    resources:
        mem_mb=planned.resource("mem_mb"),
        runtime=planned.resource("runtime"),
    script:
        "../../scripts/fit.py"


rule aggregate:
    """Gather a study's fits into its result tables."""
    input:
        planned.earlier,
        plan=RUN + "/plan.zip",
    output:
        touch(RUN + "/aggregate/{job}.done"),
    log:
        LOG + "aggregate-{job}.log",
    benchmark:
        BENCHMARK + "aggregate-{job}.tsv"
    wildcard_constraints:
        results=FOLDERS,
        study="[^/]+",
    conda:
        str(ENVIRONMENT)
    threads: 1
    resources:
        mem_mb=planned.resource("mem_mb"),
        runtime=planned.resource("runtime"),
    script:
        "../../scripts/aggregate.py"


rule analyse:
    """Do one task of a case study."""
    input:
        planned.earlier,
        plan=RUN + "/plan.zip",
    output:
        touch(RUN + "/analyse/{job}.done"),
    log:
        LOG + "analyse-{job}.log",
    benchmark:
        BENCHMARK + "analyse-{job}.tsv"
    wildcard_constraints:
        results=FOLDERS,
        study="[^/]+",
    conda:
        str(ENVIRONMENT)
    threads: 1
    resources:
        mem_mb=planned.resource("mem_mb"),
        runtime=planned.resource("runtime"),
    script:
        "../../scripts/analyse.py"


rule present:
    """Make the figures and tables that are out of date."""
    input:
        planned.earlier,
        plan=RUN + "/plan.zip",
    output:
        touch(RUN + "/present/{job}.done"),
    log:
        LOG + "present-{job}.log",
    benchmark:
        BENCHMARK + "present-{job}.tsv"
    wildcard_constraints:
        results=FOLDERS,
        study="[^/]+",
    conda:
        str(ENVIRONMENT)
    threads: 1
    resources:
        mem_mb=planned.resource("mem_mb"),
        runtime=planned.resource("runtime"),
    script:
        "../../scripts/present.py"
