"""The record of how a folder of results was made."""

import json
import platform
import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from copula_lib.numerics.sources import PACKAGE, source_hash
from copula_lib.tables.atomic import write_text

FORMAT_VERSION = 1
_PACKAGES = (
    "copula-lib",
    "matplotlib",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "scipy",
    "snakemake",
)


def _commit() -> str | None:
    """The checkout's commit, marked if the source differs from it; for an install, pip's record."""
    if (PACKAGE.parent / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            head, edits = (
                subprocess.check_output(["git", *command], cwd=PACKAGE, text=True).strip()
                for command in (["rev-parse", "HEAD"], ["status", "--porcelain", "."])
            )
            return head + "-dirty" * bool(edits)
    origin = metadata.distribution("copula-lib").read_text("direct_url.json") or "{}"
    return json.loads(origin).get("vcs_info", {}).get("commit_id")


def write_manifest(path: Path, config: dict[str, Any], **details: Any) -> None:
    manifest = {
        "format_version": FORMAT_VERSION,
        "seed": config["seed"],
        "commit": _commit(),
        "source_hash": source_hash(PACKAGE.rglob("*.py")),
        "versions": {"python": platform.python_version()}
        | {name: metadata.version(name) for name in _PACKAGES},
        **details,
        # Figures are redrawn when the manifest changes, so it must change with the tables.
        "tables_hash": source_hash(
            [*path.parent.glob("*.csv"), *path.parent.glob("analyses/*.csv")]
        ),
        "config": config,
    }
    write_text(path, json.dumps(manifest, indent=1, ensure_ascii=False) + "\n")


def read_manifest(folder: Path) -> dict[str, Any]:
    manifest = json.loads((folder / "manifest.json").read_bytes())
    if manifest["format_version"] != FORMAT_VERSION:
        raise ValueError(
            f"{folder} has format version {manifest['format_version']} and this release reads "
            f"version {FORMAT_VERSION}; upgrade copula-lib"
        )
    return manifest
