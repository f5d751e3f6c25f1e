"""Pseudo-likelihood, polyserial and polychoric estimators."""
