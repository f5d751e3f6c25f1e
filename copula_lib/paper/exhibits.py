"""The figures and tables of one result folder, each of which can be made alone."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from copula_lib.engine.seeds import Json


class Exhibit(NamedTuple):
    name: str
    key: str  # hashes all that its files depend on, besides our own code
    write: Callable[[Path], None]  # under figures/ or tables/ of this folder


def exhibits(folder: Path, presentation: Json, style: Json) -> Iterator[Exhibit]:
    yield from ()
