"""Turns a study into the batches that are still to be computed, and says why."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from copula_lib.engine import r_bridge
from copula_lib.engine.batches import Part, Stock
from copula_lib.engine.fingerprint import Fingerprint, code_of, fingerprint, with_named_in
from copula_lib.engine.study import Method, Study, is_r_file, value_label
from copula_lib.engine.values import Json, digest

MAX_BATCHES = 400  # for one method, to spare the scheduler; past this, batches grow
_SHORTEST_JOB = 2.0  # seconds; a shorter job, made for a spare core, would be mostly start-up
_PIECE_REPLICATES = 100_000  # a piece is held in memory whole


class _Gap(NamedTuple):
    """A range of replicates that no stored batch holds."""

    piece: Json  # its key, cell and stream
    start: int
    stop: int
    seconds: float  # of one replicate


@dataclass
class Plan:
    batches: dict[str, Json] = field(default_factory=dict)  # the jobs to run, by name
    fits: list[dict[str, list[Part]]] = field(default_factory=list)  # by cell and method
    reasons: list[str] = field(default_factory=list)


def method_code(study: Study, method: Method) -> Fingerprint:
    """The fingerprint of the design, the method and the engine's part in its numbers."""
    design = [
        with_named_in(
            f"{study.design}:draw truth interpret?", [[*each.values()] for each in study.grid]
        )
    ]
    own = [f"{each}:" for each in (*method.sources, method.conda) if each]
    engine = ["copula_lib.engine.replicates:Replicates"]
    where = method.function.rpartition(":")[0]
    if is_r_file(where):
        engine.append(f"{r_bridge.SERVER}:")
    # R may exist only in the method's own environment, and then it cannot be asked to parse.
    whole = method.conda and not where.endswith(".py")
    return fingerprint(
        {
            "design": design + [f"{each}:" for each in study.sources],
            "code": [
                f"{where}:"
                if whole
                else with_named_in(method.function, [*method.options.values()]),
                *own,
            ],
            "engine": engine,
        }
    )


def _covered(stored: Sequence[Part], count: int) -> tuple[list[Part], list[tuple[int, int]]]:
    """The parts that serve replicates 0 to `count`, preferring earlier ones; and the gaps."""
    parts, gaps = [], [(0, count)]
    for part in stored:
        left = []
        for start, stop in gaps:
            low, high = max(start, part.start), min(stop, part.stop)
            if low < high:
                parts.append(part._replace(start=low, stop=high))
                left += [(a, b) for a, b in ((start, low), (high, stop)) if a < b]
            else:
                left.append((start, stop))
        gaps = left
    return parts, gaps


def _packed(gaps: Sequence[_Gap], batch_seconds: float, cores: int) -> Iterator[list[_Gap]]:
    """Cut the gaps, kept in order, into batches of equal load."""
    total = sum(gap.seconds * (gap.stop - gap.start) for gap in gaps)
    count = max(math.ceil(total / batch_seconds), min(cores, int(total / _SHORTEST_JOB)))
    count, done = min(count, MAX_BATCHES), 0.0
    batches = defaultdict(list)
    for gap in gaps:
        start, each = gap.start, gap.seconds * count / total  # one replicate's share of a batch
        while start < gap.stop:
            index = min(int(done + each / 2), count - 1)
            size = min(
                gap.stop - start, max(1, round((index + 1 - done) / each)), _PIECE_REPLICATES
            )
            batches[index].append(gap._replace(start=start, stop=start + size))
            start, done = start + size, done + size * each
    return iter(batches.values())


def _reason(stock: Stock, gaps: Sequence[_Gap], code: Json, some_stored: bool, forced: bool) -> str:
    if forced:
        return "forced"
    changes = {name for gap in gaps for name in stock.changes(gap.piece["key"], code)}
    if changes:
        return f"changed: {', '.join(sorted(changes))}"
    if stock.damaged:
        return "a stored batch is damaged"
    return "new cells or replicates" if some_stored else "nothing stored for these settings"


def plan_study(
    study: Study,
    codes: Sequence[Fingerprint],
    stock: Stock,
    seed: int,
    run: str,
    batch_seconds: float,
    cores: int = 1,
    forced: bool = False,
) -> Plan:
    """`codes` has the `method_code` of each method. A new batch is stored as RUN-JOB.zip."""
    plan = Plan(fits=[{} for _ in study.cells])
    streams = [study.stream(seed, cell) for cell in study.cells]
    parts: dict[str, list[Part]] = {}  # methods that are the same but for their names share these
    for method, fingerprinted in zip(study.methods, codes, strict=True):
        code, gaps, some_stored = code_of(fingerprinted), list[_Gap](), False
        # A piece's key leaves the code out, so that a stored piece can say what has changed.
        identity = digest(method.identity, fingerprinted["parts"]["code"])
        settings = digest(method.identity)
        for own, cell, stream in zip(plan.fits, study.cells, streams, strict=True):
            if (seen := study.seen_by(method, cell)) is None:
                continue
            key = digest(stream, seen, settings)
            if identity + key not in parts:
                stored = [] if forced else stock.valid(key, code)
                parts[identity + key], missing = _covered(stored, study.replicates)
                piece = {"key": key, "cell": seen, "stream": stream}
                gaps += [_Gap(piece, *each, method.seconds(cell)) for each in missing]
                some_stored |= bool(stored)
            own[method.name] = parts[identity + key]
        if not gaps:
            continue
        for number, batch in enumerate(_packed(gaps, batch_seconds, cores)):
            name = f"{method.name}-{number + 1}"
            plan.batches[name] = {
                "design": study.design,
                "method": method.model_dump(),
                "traits": method.traits,
                "code": fingerprinted,
                "replicates": study.replicates,
                "seconds": sum(gap.seconds * (gap.stop - gap.start) for gap in batch),
                "pieces": [gap.piece | {"start": gap.start, "stop": gap.stop} for gap in batch],
            }
            for gap in batch:
                key = gap.piece["key"]
                parts[identity + key].append(
                    Part(f"{run}-{name}.zip", key, gap.start, gap.start, gap.stop)
                )
        count = sum(gap.stop - gap.start for gap in gaps)
        reason = _reason(stock, gaps, code, some_stored, forced)
        plan.reasons.append(f"{count:,} fits of {method.name} ({reason})")
    for each in parts.values():
        each.sort(key=lambda part: part.start)
    return plan


def cell_labels(study: Study) -> list[Json]:
    """Each cell's columns in the result tables."""
    keys = study.keys
    return [{key: value_label(cell.get(key)) for key in keys} for cell in study.cells]
