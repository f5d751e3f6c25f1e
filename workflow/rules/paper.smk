rule plot:
    """Draw a target's figures from its result files."""
    input:
        manifest=RESULTS + "/{target}/manifest.json",
        stamp=lambda w: stamp(w.target, "plot", config["figures"], code_hash("figures")),
    output:
        report(
            directory(RESULTS + "/{target}/figures"),
            patterns=[figure_pattern()],
            caption="../report/figure.rst",
            category="{target}",
            labels={"figure": "{figure}"},
        ),
    log:
        RESULTS + "/logs/{target}/plot.log",
    benchmark:
        RESULTS + "/benchmarks/{target}/plot.tsv"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        style=config["figures"],
    script:
        "../../scripts/plot.py"


rule write_tables:
    """Write a target's tables as CSV and LaTeX."""
    input:
        manifest=RESULTS + "/{target}/manifest.json",
        stamp=lambda w: stamp(w.target, "write_tables", code_hash("paper")),
    output:
        directory(RESULTS + "/{target}/tables"),
    log:
        RESULTS + "/logs/{target}/write_tables.log",
    benchmark:
        RESULTS + "/benchmarks/{target}/write_tables.tsv"
    localrule: True
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    script:
        "../../scripts/write_tables.py"


use rule plot as replot with:
    input:
        manifest=settings.published + "/{target}/manifest.json",
        stamp=lambda w: stamp(w.target, "replot", config["figures"], code_hash("figures")),
    output:
        directory(RESULTS + "/paper/{target}/figures"),
    log:
        RESULTS + "/logs/{target}/replot.log",
    benchmark:
        RESULTS + "/benchmarks/{target}/replot.tsv"


use rule write_tables as rewrite_tables with:
    input:
        manifest=settings.published + "/{target}/manifest.json",
        stamp=lambda w: stamp(w.target, "rewrite_tables", code_hash("paper")),
    output:
        directory(RESULTS + "/paper/{target}/tables"),
    log:
        RESULTS + "/logs/{target}/rewrite_tables.log",
    benchmark:
        RESULTS + "/benchmarks/{target}/rewrite_tables.tsv"
