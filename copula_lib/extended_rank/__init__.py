"""Hoff's extended rank likelihood: the sampler and its posterior."""
