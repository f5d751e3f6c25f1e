include: "workflow/rules/all.smk"


rule all:
    default_target: True
    input:
        default_studies,
