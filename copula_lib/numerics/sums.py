"""Vectorised sums whose order of addition is fixed, so that they repeat to the last bit."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import multiply_add
from copula_lib.numerics.jit import step


def _in_lanes(lanes: int) -> Any:
    """Sums a[i] b[i], or a[i] if b is None, over `blocks` runs of `lanes` numbers from `start`."""
    vector = ir.VectorType(ir.DoubleType(), lanes)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def load(which: int, index: Any) -> Any:
            if signature.args[which] == types.none:
                return vector([1.0] * lanes)
            data = context.make_array(signature.args[which])(
                context, builder, arguments[which]
            ).data
            return builder.load(
                builder.bitcast(builder.gep(data, [index]), vector.as_pointer()), align=8
            )

        sums = cgutils.alloca_once_value(builder, vector([0.0] * lanes))
        with cgutils.for_range(builder, arguments[3]) as loop:
            index = builder.add(arguments[2], builder.mul(loop.index, loop.index.type(lanes)))
            builder.store(
                multiply_add(builder, load(0, index), load(1, index), builder.load(sums)), sums
            )
        parts = [
            builder.extract_element(builder.load(sums), ir.IntType(32)(k)) for k in range(lanes)
        ]
        while (half := len(parts) // 2) > 0:
            parts = list(map(builder.fadd, parts[:half], parts[half:]))
        return parts[0]

    def typer(typing_context: Any, a: Any, b: Any, start: Any, blocks: Any) -> Any:
        if all(
            each == types.none or (each.layout, each.dtype) == ("C", types.float64)
            for each in (a, b)
        ):
            return types.float64(a, b, types.intp, types.intp), generate

    return intrinsic(typer)


_by_sixteen, _by_four, _by_one = _in_lanes(16), _in_lanes(4), _in_lanes(1)


@step
def dot(a: Floats, b: Floats | None) -> float:
    """The sum of a[i] b[i] over the length of a; with b = None, the sum of a."""
    n = len(a)
    total = _by_one(a, b, n & -4, n & 3)
    if n >= 4:
        total += _by_four(a, b, n & -16, (n & 15) >> 2)
    if n >= 16:
        total += _by_sixteen(a, b, 0, n >> 4)
    return total
