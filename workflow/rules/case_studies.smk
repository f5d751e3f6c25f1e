rule analyse_survey:
    """Hoff's analysis of the 1994 General Social Survey."""
    input:
        lambda _: stamp(
            "survey",
            "analyse",
            [settings.seed, config["survey"]],
            code_hash("survey", DATASETS["gss1994"]),
        ),
    output:
        multiext(RESULTS + "/survey/", *SURVEY_FILES),
    log:
        RESULTS + "/logs/survey/analyse.log",
    benchmark:
        RESULTS + "/benchmarks/survey/analyse.tsv"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        seed=settings.seed,
        survey=config["survey"],
    script:
        "../../scripts/analyse_survey.py"


rule analyse_example:
    """One conditional analysis of a file."""
    input:
        lambda w: stamp(
            "examples",
            f"analyse-{w.analysis}",
            [settings.seed, analysis_of(w).model_dump()],
            code_hash("examples", analysis_of(w).path),
        ),
    output:
        RESULTS + "/examples/analyses/{analysis}.csv",
    log:
        RESULTS + "/logs/examples/analyse/{analysis}.log",
    benchmark:
        RESULTS + "/benchmarks/examples/analyse/{analysis}.tsv"
    threads: 1
    resources:
        mem_mb=lambda w, attempt: growing(1000 + analysis_of(w).path.stat().st_size // 50_000)(
            w, attempt
        ),
        runtime=growing(20),
    params:
        seed=settings.seed,
        path=lambda w: str(analysis_of(w).path),
        analysis=lambda w: analysis_of(w).model_dump(),
    script:
        "../../scripts/analyse_example.py"


rule gather_examples:
    """The opening figure's sample, and the manifest of all the examples."""
    input:
        analysis_files(),
        lambda _: stamp(
            "examples", "gather", [settings.seed, config["examples"]], code_hash("examples")
        ),
    output:
        multiext(RESULTS + "/examples/", *EXAMPLE_FILES),
    log:
        RESULTS + "/logs/examples/gather.log",
    benchmark:
        RESULTS + "/benchmarks/examples/gather.tsv"
    localrule: True
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        seed=settings.seed,
        rho=settings.examples.opening.rho,
        n=settings.examples.opening.n,
        margins={
            " and ".join(map(margin_label, pair)): pair
            for pair in settings.examples.opening.margins
        },
    script:
        "../../scripts/gather_examples.py"
