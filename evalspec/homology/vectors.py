"""Vectors of 64 bytes for kernels, which numba does not offer.

They compile to LLVM's portable vector operations, which use the widest registers that the
processor has. Nothing checks an index, and arrays must be contiguous. The kernels' caches do not
notice an edit to this file, so delete `__pycache__` after one.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from evalspec.core.simd import INT32, VectorType, broadcast, loader, operation, shuffle

BYTES = 64


class Vector(VectorType):
    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype, 8 * BYTES // dtype.bitwidth)


def _call(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    kind = values[0].type
    signature = ir.FunctionType(returns, [value.type for value in values])
    name = f"llvm.{name}.v{kind.count}i{kind.element.width}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _address(context: Any, builder: Any, array: Any, values: Any) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), Vector(array.dtype).ir.as_pointer())


# The index counts the elements of the flattened array.
load = loader(Vector, _address)


@operation
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values), align=1)

    return types.void(array, types.intp, Vector(array.dtype)), emit


@operation
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to bring an element into the cache. Its index may be out of bounds."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, values), cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [address.type, INT32, INT32, INT32])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(function, [address, INT32(0), INT32(3), INT32(1)])

    return types.void(array, types.intp), emit


@operation
def filled(_: Any, like: Any, value: Any) -> Any:
    """The value in every lane, with the type of an array or vector."""
    kind = Vector(like.dtype)
    return kind(like, like.dtype), lambda _, builder, __, v: broadcast(builder, kind, v[1])


@operation
def shifted(_: Any, vector: Any, by: Any, fill: Any) -> Any:
    """Each lane moves up by a constant, or down if that is negative. The rest come from `fill`."""
    if not isinstance(by, types.IntegerLiteral):
        return None
    lanes = range(vector.lanes)
    places = [at - by.literal_value for at in lanes]
    places = [at if at in lanes else len(lanes) + at % len(lanes) for at in places]
    return vector(vector, by, vector), lambda _, b, __, v: shuffle(b, v[0], v[2], places)


@operation
def maximum(_: Any, one: Any, other: Any) -> Any:
    """Of signed lanes, like `largest` and `at_most`."""
    return one(one, one), lambda _, builder, __, values: _call(builder, "smax", one.ir, *values)


@operation
def largest(_: Any, vector: Any) -> Any:
    name, lane = "vector.reduce.smax", vector.ir.element
    return vector.dtype(vector), lambda _, builder, __, values: _call(builder, name, lane, *values)


@operation
def minimum(_: Any, one: Any, other: Any) -> Any:
    """Of unsigned lanes."""
    return one(one, one), lambda _, builder, __, values: _call(builder, "umin", one.ir, *values)


@operation
def total(_: Any, vector: Any) -> Any:
    name, lane = "vector.reduce.add", vector.ir.element
    return vector.dtype(vector), lambda _, builder, __, values: _call(builder, name, lane, *values)


@operation
def at_most(_: Any, one: Any, other: Any) -> Any:
    """An integer with a bit for each lane."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.icmp_signed("<=", *values), ir.IntType(one.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(one, one), emit


@operation
def saturated_sum(_: Any, one: Any, other: Any) -> Any:
    return one(one, one), lambda _, builder, __, values: _call(builder, "sadd.sat", one.ir, *values)


@operation
def ones(_: Any, bits: Any) -> Any:
    """The number of set bits in an integer, or in each lane."""
    if isinstance(bits, Vector):
        return bits(bits), lambda _, builder, __, values: _call(builder, "ctpop", bits.ir, *values)
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(*values)


@operation
def lowest(_: Any, bits: Any) -> Any:
    """The place of an integer's lowest set bit."""
    return types.int64(types.int64), lambda _, b, __, values: b.cttz(*values, cgutils.false_bit)


def _define(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(
        lambda _: lambda one, other: one if isinstance(one, Vector) and one == other else None
    )
    lower_builtin(symbol, Vector, Vector)(
        lambda _, builder, __, values: getattr(builder, instruction)(*values)
    )


for _name in ("add", "sub", "mul", "and_", "or_", "xor"):
    _define(getattr(operator, _name), _name)
_define(operator.rshift, "lshr")
