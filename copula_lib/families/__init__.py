"""Bivariate copula families, one a file."""
