"""Methods written in R: one R process serves a whole batch."""

import json
import os
import shutil
import struct
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from copula_lib.engine.answers import FIELDS
from copula_lib.engine.values import Json, kinds_of

_HERE = Path(__file__).parent
SERVER = _HERE / "serve.R"
_LARGEST_INTEGER = 2**31 - 1  # in R, and so also for set.seed
_DOUBLE = 8  # bytes


class RError(Exception):
    """An error in R, with R's own message."""


class RCrashError(Exception):
    """R ended while it was fitting."""

    def __init__(self, status: int) -> None:
        self.status = status


class Probed(NamedTuple):
    files: list[Path]
    packages: dict[str, str]
    code: list[str]


def _command(script: Path, file: Path, *arguments: str) -> list[str]:
    if not (rscript := shutil.which("Rscript")):
        raise ValueError(f"{file.name} needs R, and there is no Rscript on the PATH; install R")
    return [rscript, str(script), str(file), *arguments]


def _environment() -> dict[str, str]:
    """In the C locale, which cluster jobs often get, R would mangle all text beyond ASCII."""
    locale = os.environ.get("LC_ALL") or os.environ.get("LC_CTYPE") or os.environ.get("LANG", "")
    return dict(os.environ) | ({} if "utf" in locale.lower() else {"LC_ALL": "C.UTF-8"})


@cache
def probe(file: Path, function: str, *words: str) -> Probed:
    """What the function and these words can reach, by R's own parser. Nothing of it is run."""
    done = subprocess.run(
        _command(_HERE / "probe.R", file, function, *words), capture_output=True, env=_environment()
    )
    if done.returncode:
        raise ValueError(
            f"{file.name}: {' '.join(done.stderr.decode().split('Calls:')[0].split())}"
        )
    lines = [line.partition("\t")[::2] for line in done.stdout.decode().splitlines()]
    files, packages, code = (
        [b for a, b in lines if a == kind] for kind in ("file", "package", "code")
    )
    if not any(function in line for line in code):
        raise ValueError(f"{file.name} has no function {function}")
    return Probed(list(map(Path, files)), dict(each.split("\t") for each in packages), code)


def _literal(value: Any) -> str:
    """A config's value as R code. A list of like values is a vector."""
    if isinstance(value, dict):
        return f"list({', '.join(f'{_literal(str(k))} = {_literal(v)}' for k, v in value.items())})"
    if isinstance(value, list):
        kinds = kinds_of(value)
        alike = len(kinds) == 1 and kinds < {float, str, bool}
        return f"{'c' if alike else 'list'}({', '.join(map(_literal, value))})"
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value).upper()
    return json.dumps(value, ensure_ascii=False)


def _column(series: Any) -> tuple[Any, str]:
    """A Series as doubles, and the R function that turns them back."""
    import pandas as pd

    if series.dtype.kind in "fiub":
        convert = {"f": "c", "b": "as.logical"}.get(series.dtype.kind, "as.integer")
        values = series.to_numpy(float, na_value=np.nan)
        too_large = convert == "as.integer" and (abs(values) > _LARGEST_INTEGER).any()
        return values, "c" if too_large else convert
    if series.dtype.kind == "M":
        seconds = (series - pd.Timestamp(0, tz=series.dt.tz)).dt.total_seconds()
        return seconds.to_numpy(), 'function(x) .POSIXct(x, "UTC")'
    coded = pd.Categorical(series)
    levels = f"as.character({_literal(list(map(str, coded.categories)))})"
    if isinstance(series.dtype, pd.CategoricalDtype):
        kind = _literal(["ordered", "factor"] if coded.ordered else "factor")
        convert = f"function(x) structure(as.integer(x), levels = {levels}, class = {kind})"
    else:
        convert = f"function(x) {levels}[x]"
    return np.where(coded.codes < 0, np.nan, coded.codes + 1.0), convert


def name_in_r(label: Any) -> str:
    """Columns without names are V1, V2, ..., as R calls them."""
    return f"V{label + 1}" if isinstance(label, int) else str(label)


def _columns(sample: Any) -> tuple[bytes, list[tuple[Any, str]]]:
    """The values, column by column, and each column's name and converter."""
    if type(sample) is np.ndarray and sample.dtype.kind == "f" and sample.ndim in (1, 2):
        columns = sample.reshape(len(sample), -1).T.astype(float, copy=False)
        return columns.tobytes(), [(name_in_r(k), "c") for k in range(len(columns))]
    import pandas as pd

    frame = pd.DataFrame(sample)
    names = list(map(name_in_r, frame.columns))
    values, converters = zip(*(_column(series) for _, series in frame.items()), strict=True)
    return np.array(values).tobytes(), list(zip(names, converters, strict=True))


def _names_matter(names: Sequence[str], estimands: Sequence[str]) -> bool:
    """Whether R's names are fields or estimands. Others, such as quantile()'s, are ignored."""
    if "estimate" in names and {*names} <= {*FIELDS, "status"}:
        return True
    return all(names) and (len(estimands) > 1 or not {*names}.isdisjoint({*estimands, "estimand"}))


def _decoded(value: Any, estimands: Sequence[str]) -> Any:
    """A value from serve.R's JSON, in a form that a Python method could return."""
    if isinstance(value, float):
        return value
    if isinstance(value, dict):
        names, values = value["names"], [_decoded(each, ()) for each in value["values"]]
        if _names_matter(names, estimands):
            return dict(zip(names, values, strict=True))
        value = values
    if isinstance(value, list):
        return _decoded(value[0], ()) if len(value) == 1 else [_decoded(each, ()) for each in value]
    return value


def _as_answer(numbers: list[float], names: Sequence[str] | None) -> Any:
    """A plain vector from R, in a form that a Python method could return."""
    if names:
        return dict(zip(names, numbers, strict=True))
    return numbers[0] if len(numbers) == 1 else tuple(numbers)


class Request(NamedTuple):
    """One sample, ready to be sent."""

    seed: int
    values: bytes
    layout: list[tuple[Any, str]]

    @classmethod
    def of(cls, sample: Any, rng: np.random.Generator) -> "Request":
        return cls(int(rng.random() * _LARGEST_INTEGER), *_columns(sample))


class RMethod:
    """Called like a Python method; `answer_each` takes many samples in one round trip."""

    def __init__(self, file: Path, function: str, options: Json) -> None:
        reading, writing = os.pipe()
        self._process: Any = subprocess.Popen(
            _command(SERVER, file, function, f"/dev/fd/{writing}"),
            stdin=subprocess.PIPE,
            pass_fds=[writing],
            env=_environment(),
        )
        os.close(writing)
        self._replies, self._options = os.fdopen(reading, "rb"), _literal(options)
        self._layout: Any = None
        self.estimands: Sequence[str] = ()
        try:
            self._ask(b"")
        except (RError, RCrashError) as error:
            raise ValueError(f"{file.name} could not be loaded. {error}") from None

    def _ask(self, request: bytes) -> tuple[str, Any, np.ndarray, float]:
        """The reply's kind, content, numbers and CPU seconds."""
        with suppress(BrokenPipeError):  # the empty reply then says so
            self._process.stdin.write(request)
            self._process.stdin.flush()
        if not (head := self._replies.read(3 * _DOUBLE)):
            raise RCrashError(self._process.wait())
        seconds, count, length = struct.unpack("3d", head)
        numbers = np.frombuffer(self._replies.read(_DOUBLE * int(count)))
        kind, content = json.loads(self._replies.read(int(length)).decode(errors="replace"))
        if kind == "error":
            raise RError(content)
        return kind, content, numbers, seconds

    def _answer_alike(self, requests: Sequence[Request]) -> list[tuple[Any, float]]:
        count, layout, code = len(requests), requests[0].layout, b""
        if layout != self._layout:
            columns = ", ".join(f"{_literal(name)} = {convert}" for name, convert in layout)
            code = f"list(columns = list({columns}), options = {self._options})".encode()
            self._layout = layout
        seeds, values, _ = zip(*requests, strict=True)
        rows = [len(each) // (_DOUBLE * max(len(layout), 1)) for each in values]
        head = struct.pack(f"2i{len(code)}s", count, len(code), code)
        sizes = struct.pack(f"{2 * count}i", *seeds, *rows)
        kind, content, numbers, seconds = self._ask(b"".join([head, sizes, *values]))
        if kind == "each":
            answers = [
                RError(value) if tag == "error" else _decoded(value, self.estimands)
                for tag, value in content
            ]
        else:
            names = content if _names_matter(content, self.estimands) else None
            answers = [_as_answer(row, names) for row in numbers.reshape(count, -1).tolist()]
        return [(answer, seconds / count) for answer in answers]

    def answer_each(self, requests: Sequence[Request]) -> list[tuple[Any, float]]:
        """What R returned for each, or its RError; and an even share of R's CPU seconds."""
        runs = groupby(requests, key=lambda request: request.layout)
        return [answer for _, alike in runs for answer in self._answer_alike(list(alike))]

    def __call__(self, sample: Any, rng: np.random.Generator) -> Any:
        ((answer, _),) = self.answer_each([Request.of(sample, rng)])
        if isinstance(answer, RError):
            raise answer
        return answer

    def close(self) -> tuple[dict[str, str], list[str]]:
        """Returns the versions of R and of its packages in use, and the files that it sourced."""
        names, versions, sourced = self._ask(struct.pack("2i", 0, 0))[1]
        self._process.wait()
        return dict(zip(names, versions, strict=True)), sourced
