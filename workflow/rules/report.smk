# Read only for --report, which runs no job. A module's global text is not shown, so each study's
# design is also the caption of its manifest.


report: "../report/workflow.rst"


rule exhibit:
    output:
        report(
            Path(planned.results, "{study}", "{file}"),
            caption="../report/exhibit.rst",
            category="{study}",
            subcategory=lambda wildcards: wildcards.file.rpartition("/")[0] or "design",
            labels=lambda wildcards: {"name": Path(wildcards.file).stem},
        ),
    wildcard_constraints:
        study="[^/]+",
        file=r"manifest\.json|(figures|tables)/[^/]+",
    params:
        caption=planned.caption,
    shell:
        "false"


ruleorder: exhibit > result_file
