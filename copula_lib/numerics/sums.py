"""Vectorised sums whose order of addition is fixed, so that they repeat to the last bit.

The compiler vectorises a sum only if it may reorder it, and its order then depends on the
processor. BLAS does the same, and its calls cost more than our short sums do.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import multiply_add
from copula_lib.numerics.jit import step

Pairs = Sequence[tuple[int, int]]


def _emit_run(builder: Any, data: list[Any], pairs: Pairs, lanes: int, ends: Any) -> list[Any]:
    """Each pair's sum between the two `ends`, which are a multiple of `lanes` apart."""
    vector = ir.VectorType(ir.DoubleType(), lanes)
    sums = [cgutils.alloca_once_value(builder, vector([0.0] * lanes)) for _ in pairs]
    with cgutils.for_range_slice(builder, *ends, ends[0].type(lanes)) as (index, _):
        values = [
            builder.load(builder.bitcast(builder.gep(each, [index]), vector.as_pointer()), align=8)
            if each is not None
            else vector([1.0] * lanes)
            for each in data
        ]
        for total, (a, b) in zip(sums, pairs, strict=True):
            builder.store(multiply_add(builder, values[a], values[b], builder.load(total)), total)
    totals = []
    for total in map(builder.load, sums):
        parts = [builder.extract_element(total, ir.IntType(32)(k)) for k in range(lanes)]
        while (half := len(parts) // 2) > 0:
            parts = list(map(builder.fadd, parts[:half], parts[half:]))
        totals.append(parts[0])
    return totals


def sums_of_products(pairs: Pairs, widths: Sequence[int] = (1, 4)) -> Any:
    """A function for compiled code, of a tuple of arrays and a length n.

    For each pair (a, b) it gives the sum of arrays[a][i] arrays[b][i] over i < n, all in one pass.
    None stands for an array of ones. The widest vectors take all they can, and the others the rest.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arrays, n = (
            zip(signature.args[0], cgutils.unpack_tuple(builder, arguments[0]), strict=True),
            arguments[1],
        )
        data = [
            None if kind == types.none else context.make_array(kind)(context, builder, each).data
            for kind, each in arrays
        ]
        totals = [cgutils.alloca_once_value(builder, ir.DoubleType()(0.0)) for _ in pairs]
        cuts = [*(builder.and_(n, n.type(-lanes)) for lanes in widths), n.type(0)]
        for lanes, last, first in zip(widths, cuts, cuts[1:], strict=False):
            with builder.if_then(builder.icmp_signed("<", first, last)):
                parts = _emit_run(builder, data, pairs, lanes, (first, last))
                for total, part in zip(totals, parts, strict=True):
                    builder.store(builder.fadd(builder.load(total), part), total)
        return context.make_tuple(builder, signature.return_type, list(map(builder.load, totals)))

    def typer(typing_context: Any, arrays: Any, n: Any) -> Any:
        if all(
            each == types.none or (each.layout, each.dtype) == ("C", types.float64)
            for each in arrays
        ):
            return types.UniTuple(types.float64, len(pairs))(arrays, types.intp), generate

    return intrinsic(typer)


_one_product = sums_of_products([(0, 1)], (1, 4, 16))


@step
def dot(a: Floats, b: Floats | None) -> float:
    """The sum of a[i] b[i] over the length of a; with b = None, the sum of a."""
    return _one_product((a, b), len(a))[0]
