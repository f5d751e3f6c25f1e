"""The published copy of a study's results: all that we wrote there, but for what is large."""

import secrets
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from copula_lib.workflow.steps import PRESENT, Step

_REPLICATES, _POSTERIOR = "estimates.parquet", "posterior.zip"
_STEP = "published"


def _check_destination(folder: Path) -> None:
    """Our files would replace those of the same names, so the folder must be ours to write."""
    ours = Step(folder, _STEP).record()["files"]
    if any((folder / name).exists() for name in {"work", _REPLICATES, _POSTERIOR} - {*ours}):
        raise ValueError(f"{folder} holds a run's own results; `published` needs another folder")
    theirs = [path for path in folder.glob("*.csv") if not (folder / "manifest.json").exists()]
    if theirs and not ours:
        raise ValueError(f"{folder} holds tables that were not published; choose another folder")


def publish(results: Path, published: Path, names: Sequence[str]) -> None:
    for name in names:
        _check_destination(published / name)
    for name in names:
        source, step, run = results / name, Step(published / name, _STEP), secrets.token_hex(4)
        files = [file for each in Step.all_in(source) for file in each.record()["files"]]
        needed = any(
            part["replicates"] for part in Step(source, PRESENT).record()["parts"].values()
        )
        left_out = [_POSTERIOR] if needed else [_POSTERIOR, _REPLICATES]  # redrawing must work
        step.claim(run)
        with tempfile.TemporaryDirectory() as scratch:
            copies = {
                file: Path(shutil.copyfile(source / file, Path(scratch, str(number))))
                for number, file in enumerate(files)
                if file not in left_out
            }
            step.deliver(run, _STEP, copies)
        print(f"Published {len(copies)} files of {name}.")
