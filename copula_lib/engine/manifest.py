"""The record of how a folder of results was made."""

import json
import platform
import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from copula_lib.engine.fingerprint import checksum
from copula_lib.engine.folder import MANIFEST
from copula_lib.engine.tracing import PACKAGE
from copula_lib.engine.values import Json, digest
from copula_lib.tables.atomic import write_text

FORMAT_VERSION = 2
_PACKAGES = (
    "copula-lib",
    "matplotlib",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "scipy",
    "seaborn",
    "snakemake",
)


def _commit(folder: Path, *paths: str) -> str | None:
    """The commit of the folder's repository, marked if these paths differ from it."""
    with suppress(OSError, subprocess.CalledProcessError):
        head, edits = (
            subprocess.check_output(["git", *command], cwd=folder, stderr=subprocess.DEVNULL)
            for command in (["rev-parse", "HEAD"], ["status", "--porcelain", "--", *paths])
        )
        return head.decode().strip() + "-dirty" * bool(edits.strip())
    return None


def _our_commit() -> str | None:
    """The commit of copula-lib: from git in a checkout, and from pip's record in an install."""
    if (PACKAGE.parent / ".git").exists():
        return _commit(PACKAGE, ".")
    origin = metadata.distribution("copula-lib").read_text("direct_url.json") or "{}"
    return json.loads(origin).get("vcs_info", {}).get("commit_id")


def provenance(results: Path) -> Json:
    """The commits and versions now in use. `project_commit` is that of the working folder."""
    inside = results.resolve().is_relative_to(Path.cwd())
    return {
        "commit": _our_commit(),
        "project_commit": _commit(Path.cwd(), ".", *[f":(exclude){results}"] * inside),
        "source_hash": digest([checksum(file) for file in sorted(PACKAGE.rglob("*.py"))]),
        "versions": {"python": platform.python_version()}
        | {name: metadata.version(name) for name in _PACKAGES},
    }


def write_manifest(path: Path, **content: Any) -> None:
    manifest = {"format_version": FORMAT_VERSION, **content}
    write_text(path, json.dumps(manifest, indent=1, ensure_ascii=False) + "\n")


def _from_version_1(manifest: Json, folder: Path) -> Json:
    """Add the name and the study, which version 1 left to be told from the folder's files."""
    if (folder / "summary.csv").exists():
        with (folder / "summary.csv").open(encoding="utf-8") as file:
            columns = file.readline().strip().split(",")
        kinds = {"margin": "comparison", "curve": "conditional"}
        name = next((kinds[each] for each in columns if each in kinds), "unconditional")
        section = manifest["config"][name]
        study = {
            "design": name,
            "keys": columns[: columns.index("method")],
            "replicates": section["replicates"],
            "methods": section["methods"],
            "same_draws": ["margin", "partner"] * (name == "comparison"),
            "description": "",
        }
        return manifest | {"name": name, "study": study}
    return manifest | {"name": "examples" if (folder / "opening.csv").exists() else "survey"}


def read_manifest(folder: Path) -> Json:
    """In the present form, whichever release wrote it; `format_version` stays as written."""
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        version = manifest["format_version"]
    except FileNotFoundError:
        raise ValueError(f"{folder} holds no results: it has no manifest.json") from None
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is damaged") from None
    if version not in (1, FORMAT_VERSION):
        raise ValueError(
            f"{folder} has format version {version} and this release reads up to "
            f"version {FORMAT_VERSION}; upgrade copula-lib"
        )
    return _from_version_1(manifest, folder) if version == 1 else manifest
