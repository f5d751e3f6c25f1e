"""What readers are told of each measure."""

NOMINAL = 0.95  # the level of a study's intervals
Z = 1.96  # standard errors on each side of a 95% bar

TITLES = {
    "bias": "Bias",
    "relative_bias": "Relative bias",
    "empirical_se": "Empirical SE",
    "mse": "MSE",
    "rmse": "RMSE",
    "model_se": "Model SE",
    "model_se_error": "Error of the model SE (%)",
    "relative_precision": "Gain in precision (%)",
    "coverage": "Coverage",
    "bias_eliminated_coverage": "Bias-eliminated coverage",
    "rejection_rate": "Rejection rate",
    "interval_length": "Interval length",
    "failure_rate": "Failure rate",
    "boundary_rate": "Boundary rate",
    "unconverged_rate": "Unconverged rate",
    "seconds_per_fit": "Seconds per fit",
    "ess": "Effective sample size",
}
IDEALS = {
    **dict.fromkeys(("bias", "relative_bias", "model_se_error", "relative_precision"), 0.0),
    **dict.fromkeys(("coverage", "bias_eliminated_coverage"), NOMINAL),
}
SHARES_OF_ESTIMATES = ("coverage", "bias_eliminated_coverage", "rejection_rate")
SHARES = (*SHARES_OF_ESTIMATES, "failure_rate", "boundary_rate", "unconverged_rate")
PAIRED = ("bias", "mse", "coverage", "interval_length")  # the means, which can be differenced
