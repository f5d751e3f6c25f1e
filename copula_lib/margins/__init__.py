"""Marginal distributions."""
