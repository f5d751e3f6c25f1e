"""Draws replicates and applies one method to them. Every replicate leaves a record."""

import pickle
from collections.abc import Callable, Mapping
from resource import RUSAGE_CHILDREN, getrusage
from time import process_time
from typing import Any

import numpy as np

from copula_lib.engine.answers import FAILED, NOT_ESTIMABLE, Answer, no_answer, read_answers
from copula_lib.engine.loading import Design
from copula_lib.engine.r_bridge import Request, RError, RMethod
from copula_lib.engine.seeds import replicate_rng
from copula_lib.engine.values import Json

_LONGEST_MESSAGE = 300  # characters; one is stored for every failed replicate

Outcome = tuple[list[Answer], str, float]  # for each estimand; a failure's message; CPU seconds


def _cpu_seconds() -> float:
    """The CPU time of this process, and of its children that have ended."""
    children = getrusage(RUSAGE_CHILDREN)
    return process_time() + children[0] + children[1]


class Replicates:
    """Draws and fits the replicates of one method in one cell."""

    def __init__(
        self, design: str, cell: Json, stream: str, function: Callable[..., Any], traits: Json
    ) -> None:
        self.design, self.stream = Design(design, cell), stream
        self.function, self.traits = function, traits
        self.estimands = list(self.design.truth)
        if isinstance(function, RMethod):
            function.estimands = self.estimands

    def draw(self, replicate: int) -> Any:
        """The sample, or None if no method could estimate from it."""
        return self.design.draw(replicate_rng(self.stream, replicate, "draw"))

    def require_repeatable(self, replicate: int) -> None:
        """Refuse a design whose draws differ on one stream, since each method draws its own."""
        first, second = self.draw(replicate), self.draw(replicate)
        if hasattr(first, "equals"):
            same = first.equals(second)
        elif type(first) is np.ndarray and first.dtype.kind != "O":
            same = first.tobytes() == second.tobytes()
        else:
            same = repr(first) == repr(second) or pickle.dumps(first) == pickle.dumps(second)
        if not same:
            raise ValueError(
                "the design's draw does not repeat; take all its randomness from `rng`"
            )

    def _read(self, result: Any) -> tuple[list[Answer], str]:
        if self.design.interpret:
            result = self.design.interpret(result, self.traits)
        return read_answers(result, self.estimands)

    def answer(self, sample: Any, replicate: int) -> tuple[list[Answer], str]:
        """Fit one sample. The method's exceptions are not caught."""
        return self._read(self.function(sample, replicate_rng(self.stream, replicate, "fit")))

    def lost(self, status: int, message: str, seconds: float = float("nan")) -> Outcome:
        """The outcome of a replicate that has no answer."""
        return [no_answer(status)] * len(self.estimands), message[:_LONGEST_MESSAGE], seconds

    def _failed(self, error: BaseException) -> tuple[list[Answer], str]:
        if isinstance(error, MemoryError):  # for the supervisor: this process cannot go on
            raise error
        kind = "" if isinstance(error, RError) else f"{type(error).__name__}: "
        return self.lost(FAILED, f"{kind}{error}")[:2]

    def _attempt_in_python(self, sample: Any, replicate: int) -> Outcome:
        began = _cpu_seconds()
        try:
            answers, message = self.answer(sample, replicate)
        except (Exception, SystemExit) as error:
            answers, message = self._failed(error)
        return answers, message, _cpu_seconds() - began

    def _attempt_in_r(self, method: RMethod, samples: Mapping[int, Any]) -> dict[int, Outcome]:
        outcomes: dict[int, Outcome] = {}
        requests = {}
        for replicate, sample in samples.items():
            try:
                rng = replicate_rng(self.stream, replicate, "fit")
                requests[replicate] = Request.of(sample, rng)
            except Exception as error:
                outcomes[replicate] = (*self._failed(error), 0.0)
        results = method.answer_each(list(requests.values()))
        for replicate, (result, seconds) in zip(requests, results, strict=True):
            try:
                read = self._failed(result) if isinstance(result, RError) else self._read(result)
            except Exception as error:
                read = self._failed(error)
            outcomes[replicate] = (*read, seconds)
        return outcomes

    def attempt(self, samples: Mapping[int, Any]) -> list[Outcome]:
        """The outcome of each of these samples, which go by their replicate."""
        usable = {replicate: each for replicate, each in samples.items() if each is not None}
        if isinstance(self.function, RMethod):
            outcomes = self._attempt_in_r(self.function, usable)
        else:
            outcomes = {k: self._attempt_in_python(sample, k) for k, sample in usable.items()}
        return [outcomes.get(replicate) or self.lost(NOT_ESTIMABLE, "") for replicate in samples]
