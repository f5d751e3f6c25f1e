include: "workflow/rules/common.smk"
include: "workflow/rules/simulation.smk"
include: "workflow/rules/case_studies.smk"
include: "workflow/rules/paper.smk"
include: "workflow/rules/targets.smk"


rule all:
    default_target: True
    input:
        rules.comparison.input,
        rules.conditional.input,
        rules.survey.input,
        rules.examples.input,
