"""The published copy of a target's results."""

import shutil
from pathlib import Path

from copula_lib.study.manifest import read_manifest
from copula_lib.tables.atomic import whole_folder

_NOT_PUBLISHED = shutil.ignore_patterns(".*", "work", "estimates.parquet", "posterior.zip")


def publish(source: Path, destination: Path) -> None:
    """Copy a target's folder, without the replicates, over its published copy."""
    read_manifest(source)
    if destination.exists():
        read_manifest(destination)  # so that no other kind of folder is ever replaced
    if destination.resolve() == source.resolve():
        raise ValueError("`published` and `results` must be different folders")
    with whole_folder(destination) as partial:
        shutil.copytree(source, partial, ignore=_NOT_PUBLISHED, dirs_exist_ok=True)
