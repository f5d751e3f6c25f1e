# Read only for --report, which runs no job. So Snakemake never clears these folders.


report: "../report/workflow.rst"


rule exhibit:
    output:
        report(
            directory(planned.results + "/{study}/figures"),
            patterns=["{figure}.png"],
            category="{study}",
            labels={"figure": "{figure}"},
        ),
    shell:
        "false"
