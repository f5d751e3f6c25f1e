# What a user can ask for, and the jobs that run where Snakemake was started.


for name in planned.settings.names:

    rule:
        name:
            name
        input:
            planned.target(name),


rule redraw:
    """Every figure and table again, from the published results, without simulating."""
    input:
        planned.redrawn,


rule publish:
    """Copy the studies that have run, brought up to date, to the published folder."""
    input:
        lambda _: planned.pending(planned.publishable(default_names())),
    log:
        f"{planned.results}/logs/publish.log",
    localrule: True
    conda:
        str(ENVIRONMENT)
    params:
        studies=lambda _: planned.publishable(default_names()),
        results=lambda _: planned.results,
        published=lambda _: planned.settings.published,
    script:
        "../../scripts/publish.py"


rule plan:
    """Store what this run will do in one result folder."""
    input:
        planned.draft,
    output:
        PLAN,
    log:
        log_file("plan"),
    wildcard_constraints:
        results=FOLDERS,
        study="[^/]+",
    localrule: True
    conda:
        str(ENVIRONMENT)
    script:
        "../../scripts/plan.py"


rule result_file:
    """Lets a result file be a target, or an input of another workflow. Earlier jobs write it."""
    input:
        planned.before_file,
    output:
        update("{results}/{study}/{file}"),
    log:
        "{results}/logs/{study}/{file}.log",
    wildcard_constraints:
        results=re.escape(planned.results),
        study="|".join(planned.settings.names),
        file=r"((figures|tables|analyses)/)?[^/]+\.\w+",
    localrule: True
    conda:
        str(ENVIRONMENT)
    shell:
        "true"


if planned.reporting:

    include: "report.smk"
