"""The published copy of a study's results: all that we wrote there, but for the replicates."""

import secrets
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from copula_lib.workflow.steps import Step

_NOT_PUBLISHED = ("estimates.parquet", "posterior.zip")
_STEP = "published"


def _check_destination(folder: Path) -> None:
    """Our files would replace those of the same names, so the folder must be ours to write."""
    if any((folder / name).exists() for name in ("work", *_NOT_PUBLISHED)):
        raise ValueError(f"{folder} holds a run's own results; `published` needs another folder")
    theirs = [path for path in folder.glob("*.csv") if not (folder / "manifest.json").exists()]
    if theirs and not Step(folder, _STEP).record()["files"]:
        raise ValueError(f"{folder} holds tables that were not published; choose another folder")


def publish(results: Path, published: Path, names: Sequence[str]) -> None:
    for name in names:
        _check_destination(published / name)
    for name in names:
        source, step, run = results / name, Step(published / name, _STEP), secrets.token_hex(4)
        files = [file for each in Step.all_in(source) for file in each.record()["files"]]
        step.claim(run)
        with tempfile.TemporaryDirectory() as scratch:
            copies = {
                file: Path(shutil.copyfile(source / file, Path(scratch, str(number))))
                for number, file in enumerate(files)
                if file not in _NOT_PUBLISHED
            }
            step.deliver(run, _STEP, copies)
        print(f"Published {len(copies)} files of {name}.")
