"""Approximate Bayes: ABC, empirical likelihood and BC_el."""
