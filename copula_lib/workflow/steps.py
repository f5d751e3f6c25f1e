"""The one record of what is up to date.

A step makes some files of a result folder. Its record holds the key that they answer and their
checksums. A run first claims the steps that it will do, which makes them stale; a job may deliver
only while its run's claim stands. So a job left over from a killed run can overwrite nothing.
"""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from copula_lib.engine.fingerprint import checksum
from copula_lib.engine.values import Json
from copula_lib.tables.atomic import whole_file, write_text

RECORDS = ".made"
AGGREGATE, PRESENT, PUBLISHED = "tables-of-results", "figures-and-tables", "published"


@dataclass(frozen=True)
class Step:
    folder: Path
    name: str

    @classmethod
    def all_in(cls, folder: Path) -> list["Step"]:
        return [cls(folder, path.stem) for path in sorted((folder / RECORDS).glob("[!.]*.json"))]

    @property
    def _path(self) -> Path:
        return self.folder / RECORDS / f"{self.name}.json"

    def record(self) -> Json:
        """`files` maps each file that the step wrote to its checksum; `parts` is the step's own."""
        empty: Json = {"key": None, "run": None, "files": {}, "parts": {}}
        try:
            return empty | json.loads(self._path.read_bytes())
        except (FileNotFoundError, ValueError, TypeError):
            return empty

    def _write(self, record: Json) -> None:
        write_text(self._path, json.dumps(record, indent=1, sort_keys=True) + "\n")

    def intact(self, file: str, expected: str | None) -> bool:
        return (self.folder / file).is_file() and checksum(self.folder / file) == expected

    def why_stale(self, key: str) -> str | None:
        record = self.record()
        if record["key"] != key:
            return "the config or the code changed" if record["key"] else "not yet made"
        for file, expected in record["files"].items():
            if not self.intact(file, expected):
                return f"{file} is missing or changed"
        return None

    @contextmanager
    def _locked(self) -> Iterator[Json]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.parent / ".lock"):
            yield self.record()

    def claim(self, run: str) -> None:
        """Mark the step as stale, and as this run's to deliver."""
        with self._locked() as record:
            self._write(record | {"key": None, "run": run})

    def _remove(self, files: Mapping[str, str]) -> None:
        """Remove the files that are still as we wrote them; an edited one is now the user's."""
        for file, expected in files.items():
            inside = (self.folder / file).resolve().is_relative_to(self.folder.resolve())
            if inside and self.intact(file, expected):
                (self.folder / file).unlink()

    def retire(self) -> None:
        """Remove the files and the record of a step that has left the config."""
        with self._locked() as record:
            self._remove(record["files"])
            self._path.unlink(missing_ok=True)

    def deliver(
        self,
        run: str,
        key: str,
        new: Mapping[str, Path],
        kept: Json | None = None,
        parts: Json | None = None,
    ) -> None:
        """Move the `new` files into place, and remove the step's others unless they are `kept`."""
        files = (kept or {}) | {name: checksum(path) for name, path in new.items()}
        with self._locked() as record:
            if record["run"] != run:
                raise ValueError(f"a later run has taken over {self.folder}")
            self._remove(
                {name: each for name, each in record["files"].items() if name not in files}
            )
            # Recorded before they move, so that the files are known as ours if this job is killed.
            self._write(record | {"files": files, "parts": parts or {}})
            for name, path in new.items():
                with whole_file(self.folder / name) as partial:
                    shutil.move(path, partial)
            self._write({"key": key, "run": None, "files": files, "parts": parts or {}})


def files_under(folder: Path) -> dict[str, Path]:
    found = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in found}
