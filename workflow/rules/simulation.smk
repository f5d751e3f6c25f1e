# The three simulation studies share these rules. A batch is named after its content, and is planned
# only for work that no finished batch holds.


rule simulate:
    """Draw a batch of replicates."""
    output:
        RESULTS + "/{study}/work/samples/{batch}.npz",
    log:
        RESULTS + "/logs/{study}/simulate/{batch}.log",
    benchmark:
        RESULTS + "/benchmarks/{study}/simulate/{batch}.tsv"
    threads: 1
    resources:
        mem_mb=batch_memory,
        runtime=batch_runtime,
    params:
        spec=spec_path,
    script:
        "../../scripts/simulate.py"


rule fit:
    """Apply one method to a batch of replicates."""
    input:
        # Samples that were deleted come back the same, so their age says nothing.
        lambda wildcards: [ancient(path) for path in batch_inputs(wildcards)],
    output:
        RESULTS + "/{study}/work/fits/{batch}.npz",
    log:
        RESULTS + "/logs/{study}/fit/{batch}.log",
    benchmark:
        RESULTS + "/benchmarks/{study}/fit/{batch}.tsv"
    threads: 1
    resources:
        mem_mb=batch_memory,
        runtime=batch_runtime,
    params:
        spec=spec_path,
    script:
        "../../scripts/fit.py"


rule evaluate:
    """Work out the measures of a batch of cells."""
    input:
        batch_inputs,
    output:
        RESULTS + "/{study}/work/measures/{batch}.npz",
    log:
        RESULTS + "/logs/{study}/evaluate/{batch}.log",
    benchmark:
        RESULTS + "/benchmarks/{study}/evaluate/{batch}.tsv"
    threads: 1
    resources:
        mem_mb=batch_memory,
        runtime=batch_runtime,
    params:
        spec=spec_path,
    script:
        "../../scripts/evaluate.py"


rule aggregate:
    """Gather the cells into a study's result files."""
    input:
        batch_inputs,
        lambda w: stamp(w.study, "aggregate", spec_name(w), code_hash("aggregate")),
    output:
        multiext(RESULTS + "/{study}/", *STUDY_FILES),
    log:
        RESULTS + "/logs/{study}/aggregate.log",
    benchmark:
        RESULTS + "/benchmarks/{study}/aggregate.tsv"
    threads: 1
    resources:
        mem_mb=batch_memory,
        runtime=batch_runtime,
    params:
        spec=spec_path,
    script:
        "../../scripts/aggregate.py"
