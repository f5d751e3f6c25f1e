"""What a user has: the code in the docs, and a shell that finds our commands."""

import os
import re
import sys
from pathlib import Path

from tests.references import ROOT

SHELL_PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def page_text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page_text(page), re.S)
