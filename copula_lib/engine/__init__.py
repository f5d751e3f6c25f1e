"""Runs any simulation study: a design, a grid and methods. It knows nothing of copulas."""
