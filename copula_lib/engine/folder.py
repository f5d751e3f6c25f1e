"""The places in a study's result folder that several modules read or write."""

MANIFEST = "manifest.json"
ESTIMATES = "estimates.parquet"  # a row for each replicate
FITS = "work/fits"  # the folder of stored batches
RECIPES = "work/replay.json"  # what `replay` needs of the latest run, even one that failed
