rule comparison:
    """Gerard's comparison of Genest, polyserial and Hoff."""
    input:
        paper_outputs(RESULTS, ["comparison"]),


rule conditional:
    """Liseo's conditional curves, and the unconditional posteriors."""
    input:
        paper_outputs(RESULTS, ["conditional", "unconditional"]),


rule survey:
    """Hoff's survey analysis."""
    input:
        paper_outputs(RESULTS, ["survey"]),


rule examples:
    """Liseo's opening figure, and the analyses listed in the config."""
    input:
        paper_outputs(RESULTS, ["examples"]),


rule redraw:
    """Every figure and table again, from the published results, without simulating."""
    input:
        paper_outputs(RESULTS + "/paper", TARGETS),


rule publish:
    """Replace the published results by those of this run."""
    input:
        paper_outputs(RESULTS, TARGETS),
    log:
        RESULTS + "/logs/publish.log",
    localrule: True
    params:
        targets=TARGETS,
    script:
        "../../scripts/publish.py"
