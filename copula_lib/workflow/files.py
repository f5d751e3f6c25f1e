"""Where the workflow's files lie: beside the package in a checkout, inside it once installed."""

from pathlib import Path

_CARRIED = Path(__file__).parent / "carried"  # only an installed package has it
ROOT = _CARRIED if _CARRIED.is_dir() else Path(__file__).parents[2]
DEFAULTS = ROOT / "config.yaml"
RULES = str(ROOT / "workflow/rules/all.smk")  # which the Snakefile of a user's project includes
ENVIRONMENT = ROOT / "workflow/envs/copula-lib.yaml"
