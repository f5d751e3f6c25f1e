"""Figures and tables, from result folders and their specifications."""
