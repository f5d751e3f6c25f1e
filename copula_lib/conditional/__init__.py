"""Dependence as a function of covariates, with no copula family assumed."""
