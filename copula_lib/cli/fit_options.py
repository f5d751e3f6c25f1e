"""Which options of `fit` go together. One that would be ignored is refused."""

from typing import Annotated, Literal

from typer import Context, Option

Show = Annotated[
    Literal[
        "correlation",
        "tidy",
        "regression",
        "partial_correlation",
        "graph",
        "edges",
        "loadings",
        "uniquenesses",
        "scores",
        "scree",
        "effects",
        "intraclass_correlation",
        "pairs",
    ]
    | None,
    Option(
        metavar="TABLE",
        help="What to print: correlation or tidy; regression, partial_correlation or graph (rank); "
        "loadings, uniquenesses, scores or scree (--factors); edges (--sparse); effects "
        "(--covariates); intraclass_correlation (--clusters); pairs (mixed). "
        "By default the loadings, the edges, or else the correlations.",
    ),
]
_OPTIONS_OF = {
    "rank": [
        *("factors", "sparse", "prior_df", "chains", "draws", "false_discovery_rate"),
        *("covariates", "unordered", "given"),
    ],
    "mixed": ["margins", "ordinal", "continuous", "weights", "strata"],
}
_SHOW_NEEDS = {
    "pairs": ["--method mixed"],
    "edges": ["--sparse"],
    "effects": ["--covariates"],
    "intraclass_correlation": ["--method rank", "--clusters"],
    **{name: ["--method rank"] for name in ("regression", "partial_correlation", "graph")},
    **{name: ["--factors"] for name in ("loadings", "uniquenesses", "scores", "scree")},
}


def _was_given(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name != "DEFAULT"


def refuse_unused(context: Context, method: str, show: str) -> None:
    other, values = "mixed" if method == "rank" else "rank", context.params
    given = {name for name in values if _was_given(context, name)}
    for name in sorted(given.intersection(_OPTIONS_OF[other])):
        raise ValueError(f"--{name.replace('_', '-')} needs --method {other}")
    flags = [
        f"--method {method}",
        *map("--{}".format, given),
        *["--covariates"] * ("unordered" in given),
    ]
    for needed in _SHOW_NEEDS.get(show, ()):
        if needed not in flags:
            raise ValueError(f"--show {show} needs {needed}")
    if values["out"] is not None:
        return
    if "false_discovery_rate" in given and show != "graph":
        raise ValueError("--false-discovery-rate needs --show graph, or --out")
    if "given" in given and show != "partial_correlation":
        raise ValueError("--given needs --show partial_correlation, or --out")
    if "level" in given and method == "mixed" and show == "correlation":
        raise ValueError("the matrix has no intervals; with --level, add --show pairs")
    if "level" in given and show in ("graph", "scores", "scree"):
        raise ValueError(f"--show {show} has no intervals, so it takes no --level")
