"""Simulation studies and case studies, as the workflow runs them."""
