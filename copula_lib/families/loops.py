"""The loops that every family's kernels share.

A family writes each function of its copula as `formula(a, b, parameter, shape)`, where a and b are
scores and `shape` is whatever else it needs.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import exp
from copula_lib.numerics.jit import Function, template

TINY = 1e-100  # stands for a parameter of zero, where a formula is 0 / 0
_LOG_SCORES = (-700.0, 7.0)  # those of every u that a double can hold
_HALVINGS = 56  # of that range, which leave a relative error of 1e-14


def compilable(function: Function) -> Function:
    """A plain function to Python, which is compiled only for the compiled code that calls it.

    A kernel can pass it to another function and still be cached, which is not so of a kernel.
    """
    return register_jitable(error_model="numpy")(function)


@template
def tabulate(function: Any, a: Floats, b: Floats, parameters: Floats, shape: Any) -> Floats:
    """A row for each parameter, and a column for each pair of scores."""
    out = np.empty((len(parameters), len(a)))
    for k in range(len(parameters)):
        parameter, row = parameters[k], out[k]
        for i in range(len(a)):
            row[i] = function(a[i], b[i], parameter, shape)
    return out


@template
def invert_monotone(
    function: Any, a: Floats, targets: Floats, parameters: Floats, shape: Any, rising: bool
) -> Floats:
    """For each row, the positive score b at which a monotone function meets its target."""
    stride = (_LOG_SCORES[1] - _LOG_SCORES[0]) / 2
    logs = np.full(len(a), _LOG_SCORES[0] + stride)
    for _ in range(_HALVINGS):
        stride /= 2
        for i in range(len(a)):
            short = function(a[i], exp(logs[i]), parameters[i], shape) < targets[i]
            logs[i] += stride if short == rising else -stride
    for i in range(len(a)):
        logs[i] = exp(logs[i])
    return logs
