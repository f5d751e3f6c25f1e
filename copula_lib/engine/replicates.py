"""Draws replicates and applies one method to them. Every replicate leaves a record."""

import pickle
from collections.abc import Callable
from resource import RUSAGE_CHILDREN, getrusage
from time import process_time
from typing import Any

import numpy as np

from copula_lib.engine.answers import FAILED, NOT_ESTIMABLE, Answer, no_answer, read_answers
from copula_lib.engine.loading import Design
from copula_lib.engine.r_bridge import RCrashError, RError, RMethod
from copula_lib.engine.seeds import Json, replicate_rng

_LONGEST_MESSAGE = 300

Outcome = tuple[list[Answer], str, float]  # for each estimand; a failure's message; CPU seconds


def _cpu_seconds() -> float:
    """With the time of child processes that have ended."""
    children = getrusage(RUSAGE_CHILDREN)
    return process_time() + children[0] + children[1]


class Replicates:
    """Of one method in one cell."""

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
        """Each method draws its samples afresh, and they must all get the same."""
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

    def answer(self, sample: Any, replicate: int) -> tuple[list[Answer], str]:
        """Lets the method's exceptions through."""
        result = self.function(sample, replicate_rng(self.stream, replicate, "fit"))
        if self.design.interpret:
            result = self.design.interpret(result, self.traits)
        return read_answers(result, self.estimands)

    def lost(self, status: int, message: str, seconds: float = float("nan")) -> Outcome:
        return [no_answer(status)] * len(self.estimands), message[:_LONGEST_MESSAGE], seconds

    def attempt(self, sample: Any, replicate: int) -> Outcome:
        if sample is None:
            return self.lost(NOT_ESTIMABLE, "")
        began = _cpu_seconds()
        try:
            answers, message = self.answer(sample, replicate)
        except (MemoryError, RCrashError):  # for the supervisor: this process cannot go on
            raise
        except (Exception, SystemExit) as error:
            kind = "" if isinstance(error, RError) else f"{type(error).__name__}: "
            answers, message, _ = self.lost(FAILED, f"{kind}{error}")
        if isinstance(self.function, RMethod):
            return answers, message, self.function.seconds
        return answers, message, _cpu_seconds() - began
