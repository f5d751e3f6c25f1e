"""Joins the config, the engine and the paper into the jobs that Snakemake runs."""
