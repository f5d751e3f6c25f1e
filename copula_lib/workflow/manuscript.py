"""Builds a project's manuscript with pdflatex."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from copula_lib.tables.atomic import whole_file

_PASSES = 2  # the second fills in the references


def require_latex() -> None:
    if not shutil.which("pdflatex"):
        raise ValueError(
            "The manuscript needs LaTeX, and there is no pdflatex on the PATH. "
            "Install TeX Live, MacTeX or MiKTeX; the figures and tables need none of them."
        )


def build_manuscript(source: Path, results: Path) -> None:
    """The source finds the results folder in \\results. A failure leaves the last PDF as it was."""
    folder = rf"\edef\results{{\detokenize{{{results.as_posix()}}}}}\input{{{source.as_posix()}}}"
    with tempfile.TemporaryDirectory() as scratch:
        options = ["-interaction=nonstopmode", "-halt-on-error", f"-output-directory={scratch}"]

        def run(*command: str) -> None:
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
            print(done.stdout)
            if done.returncode:
                cause = re.search(r"^!.*", done.stdout, re.M)
                raise ValueError(
                    f"{command[0]} failed on {source}: {cause[0] if cause else done.stderr}"
                )

        for _ in range(_PASSES):
            run("pdflatex", *options, f"-jobname={source.stem}", folder)
        with whole_file(source.with_suffix(".pdf")) as partial:
            shutil.copyfile(Path(scratch, f"{source.stem}.pdf"), partial)
