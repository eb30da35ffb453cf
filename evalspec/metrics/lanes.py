"""The values of all the replicates in a batch as one number, for use inside kernels.

A loop over replicates keeps its totals in memory, whereas these stay in vector registers. They
support +, -, * and /, with each other and with scalars. The result holds 64-bit floats if either
side does, and otherwise 32-bit integers. Each lane is rounded exactly as a scalar would be.

Nothing checks an index. The kernels' caches do not notice an edit to this file, so delete
`__pycache__` after one.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from evalspec.core.arrays import Floats
from evalspec.core.compiled import inlined
from evalspec.core.simd import INT32, VectorType, broadcast, loader, operation

# The replicates in a batch, one in each vector lane. A block's counts then fill one cache line.
LANES = 64
CACHE_LINE = 64


class Lanes(VectorType):
    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype, LANES)


_FLOATS, _INTEGERS = Lanes(types.float64), Lanes(types.int32)


def _converted(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    """A scalar goes into every lane."""
    if not isinstance(given, Lanes):
        return broadcast(builder, wanted, context.cast(builder, value, given, wanted.dtype))
    if given == wanted:
        return value
    if given == _FLOATS:
        value = builder.fptosi(value, _INTEGERS.ir)
    elif given != _INTEGERS:
        value = (builder.sext if given.dtype.signed else builder.zext)(value, _INTEGERS.ir)
    if wanted == _FLOATS:
        return builder.sitofp(value, wanted.ir)
    return value if wanted == _INTEGERS else builder.trunc(value, wanted.ir)


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments, with the type of the result."""
    given = zip(values, signature.args, strict=True)
    return [_converted(context, builder, *side, signature.return_type) for side in given]


def _address(context: Any, builder: Any, array: Any, values: Any) -> Any:
    """Of a row of an array with a column for each replicate."""
    if array.layout != "C":
        raise TypeError("an array of replicates must be contiguous")
    data = context.make_array(array)(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, Lanes(array.dtype).ir.as_pointer()), [values[1]])


@operation
def zeros(_: Any, like: Any) -> Any:
    """With the type of an array."""
    kind = Lanes(like.dtype)
    return kind(like), lambda *_: kind.ir(None)


@operation
def floats(_: Any, value: Any) -> Any:
    return _FLOATS(value), lambda *call: _operands(*call)[0]


def _limited(comparison: str) -> Any:
    def typer(_: Any, value: Any, limit: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            sides = _operands(context, builder, signature, values)
            return builder.select(builder.fcmp_ordered(comparison, *sides[::-1]), *sides[::-1])

        return _FLOATS(value, limit), emit

    return operation(typer)


at_least, at_most = _limited(">"), _limited("<")


@operation
def if_positive(_: Any, test: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        tested, *sides = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered(">", tested, _FLOATS.ir(None)), *sides)

    return _FLOATS(test, then, otherwise), emit


load = loader(Lanes, _address)


@operation
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        own = _converted(context, builder, values[2], value, Lanes(array.dtype))
        builder.store(own, _address(context, builder, array, values), align=1)

    return types.void(array, types.intp, value), emit


@inlined
def as_rows(first: Any, second: Any) -> Floats:
    """For a kernel to return."""
    both = np.empty((2, LANES))
    store(both, 0, first)
    store(both, 1, second)
    return both


@operation
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start to bring a row into the processor's cache, for a later `load`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        first = builder.bitcast(_address(context, builder, array, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [first.type, INT32, INT32, INT32])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, LANES * array.dtype.bitwidth // 8, CACHE_LINE):
            # For reading, into every level, as data.
            builder.call(fetch, [builder.gep(first, [INT32(offset)]), *map(INT32, (0, 3, 1))])

    return types.void(array, types.intp), emit


def _define(name: str, of_integers: str | None, of_floats: str) -> None:
    def result(one: Any, other: Any) -> Lanes | None:
        if not isinstance(one, Lanes) and not isinstance(other, Lanes):
            return None
        any_float = any(isinstance(getattr(s, "dtype", s), types.Float) for s in (one, other))
        return _INTEGERS if of_integers and not any_float else _FLOATS

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        instruction = of_floats if signature.return_type == _FLOATS else str(of_integers)
        return getattr(builder, instruction)(*_operands(context, builder, signature, values))

    for symbol in (getattr(operator, name), getattr(operator, f"i{name}")):
        type_callable(symbol)(lambda _: result)
        for sides in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
            lower_builtin(symbol, *sides)(emit)


_define("add", "add", "fadd")
_define("sub", "sub", "fsub")
_define("mul", "mul", "fmul")
_define("truediv", None, "fdiv")
