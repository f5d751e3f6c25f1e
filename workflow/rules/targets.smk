rule comparison:
    """Gerard's comparison of Genest, polyserial and Hoff."""
    input:
        all_outputs("comparison"),


rule conditional:
    """Liseo's conditional curves, and the unconditional posteriors."""
    input:
        all_outputs("conditional", "unconditional"),


rule survey:
    """Hoff's survey analysis."""
    input:
        all_outputs("survey"),


rule examples:
    """Liseo's opening figure, and the analyses listed in the config."""
    input:
        all_outputs("examples"),


rule redraw:
    """Every figure and table again, from the published results, without simulating."""
    input:
        paper_outputs(RESULTS + "/paper", TARGETS),


rule publish:
    """Replace the published results by those of this run."""
    input:
        all_outputs(*TARGETS),
    log:
        RESULTS + "/logs/publish.log",
    localrule: True
    params:
        targets=TARGETS,
    script:
        "../../scripts/publish.py"


use rule publish as publish_comparison with:
    input:
        all_outputs("comparison"),
    params:
        targets=["comparison"],
