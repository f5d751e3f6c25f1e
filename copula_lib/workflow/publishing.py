"""The published copy of a study's results: every file that we wrote, except the large ones."""

import secrets
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from copula_lib.engine.folder import ESTIMATES, MANIFEST
from copula_lib.workflow.steps import PRESENT, PUBLISHED, Step

_POSTERIOR = "posterior.zip"


def _check_destination(folder: Path) -> None:
    """Our files would replace those of the same names, so the folder must be ours to write."""
    ours = Step(folder, PUBLISHED).record()["files"]
    if any((folder / name).exists() for name in {"work", ESTIMATES, _POSTERIOR} - {*ours}):
        raise ValueError(f"{folder} holds a run's own results; `published` needs another folder")
    theirs = [path for path in folder.glob("*.csv") if not (folder / MANIFEST).exists()]
    if theirs and not ours:
        raise ValueError(f"{folder} holds tables that were not published; choose another folder")


def publish(results: Path, published: Path, names: Sequence[str]) -> None:
    for name in names:
        _check_destination(published / name)
    for name in names:
        source, step, run = results / name, Step(published / name, PUBLISHED), secrets.token_hex(4)
        files = [file for each in Step.all_in(source) for file in each.record()["files"]]
        needed = any(
            part["replicates"] for part in Step(source, PRESENT).record()["parts"].values()
        )
        left_out = [_POSTERIOR] if needed else [_POSTERIOR, ESTIMATES]  # redrawing must work
        step.claim(run)
        with tempfile.TemporaryDirectory() as scratch:
            copies = {
                file: Path(shutil.copyfile(source / file, Path(scratch, str(number))))
                for number, file in enumerate(files)
                if file not in left_out
            }
            step.deliver(run, PUBLISHED, copies)
        print(f"Published {len(copies)} files of {name}.")
