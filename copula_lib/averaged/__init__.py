"""The fit that averages over copula families."""
