# The rules that do the work. copula_lib/workflow/planning.py decides which jobs there are.


rule fit:
    """Draw a batch of replicates and apply one method to them."""
    input:
        plan=PLAN,
    output:
        "{results}/{study}/work/fits/{run}-{job}.zip",
    log:
        log_file("fit-{job}"),
    benchmark:
        benchmark_file("fit-{job}")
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
        plan=PLAN,
    output:
        touch(receipt("aggregate")),
    log:
        log_file("aggregate-{job}"),
    benchmark:
        benchmark_file("aggregate-{job}")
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
        plan=PLAN,
    output:
        touch(receipt("analyse")),
    log:
        log_file("analyse-{job}"),
    benchmark:
        benchmark_file("analyse-{job}")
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
        plan=PLAN,
    output:
        touch(receipt("present")),
    log:
        log_file("present-{job}"),
    benchmark:
        benchmark_file("present-{job}")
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
