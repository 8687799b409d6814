"""Arithmetic on several runs at once. Each node holds their levels side by side, as *lanes*.

Numba does not turn so short a loop into one vector instruction, so each function here is compiled
from instructions of its own, which do just what its Python does. `lanes` is a tuple because the
compiler knows a tuple's length.
"""

import functools
from collections.abc import Callable
from typing import Any

from semory.core.arrays import F64
from semory.core.kernels import Helper, P

Lanes = tuple[int, ...]

ONE_LANE = (0,)
ALL_LANES = tuple(range(8))
"""One cache line."""


class _Vector(Helper[P, None]):
    """A function that sets one node's lanes from `emit(builder, their old, another's, x, y)`."""

    def __init__(self, function: Callable[P, None], emit: Callable[..., Any]) -> None:
        super().__init__(function)
        self._emit = emit

    @functools.cached_property
    def compiled(self) -> Any:
        import numba

        def typed(_: Any, lanes: Any, out: Any, i: Any, of: Any, j: Any, x: Any, y: Any) -> Any:
            index, real = numba.intp, numba.float64
            return numba.void(lanes, out, index, of, index, real, real), self._generate

        operation = numba.extending.intrinsic(typed)
        jit = numba.njit(forceinline=True, no_cpython_wrapper=True, _nrt=False)
        return jit(lambda lanes, out, i, of, j, x, y: operation(lanes, out, i, of, j, x, y))

    def _generate(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        from llvmlite import ir  # type: ignore[import-untyped]

        count = len(signature.args[0])
        kind = ir.VectorType(ir.DoubleType(), count) if count > 1 else ir.DoubleType()

        def place(at: int) -> Any:
            data = context.make_array(signature.args[at])(context, builder, arguments[at]).data
            return builder.gep(builder.bitcast(data, kind.as_pointer()), [arguments[at + 1]])

        def repeated(number: Any) -> Any:
            vector = ir.Constant(kind, None)
            for lane in range(count if count > 1 else 0):
                vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
            return vector if count > 1 else number

        levels = (builder.load(place(at), align=8) for at in (1, 3))
        value = self._emit(builder, *levels, *map(repeated, arguments[5:]))
        builder.store(value, place(1), align=8)


def _add(lanes: Lanes, out: F64, i: int, of: F64, j: int, x: float, y: float) -> None:
    """out[i] += of[j] * x / y"""
    for lane in lanes:
        out[i * len(lanes) + lane] += of[j * len(lanes) + lane] * x / y


def _put(lanes: Lanes, out: F64, i: int, of: F64, j: int, x: float, y: float) -> None:
    """out[i] = of[j] * x / y"""
    for lane in lanes:
        out[i * len(lanes) + lane] = of[j * len(lanes) + lane] * x / y


add = _Vector(_add, lambda b, old, of, x, y: b.fadd(old, b.fdiv(b.fmul(of, x), y)))
put = _Vector(_put, lambda b, _, of, x, y: b.fdiv(b.fmul(of, x), y))
