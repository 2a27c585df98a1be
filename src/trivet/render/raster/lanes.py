"""SIMD for numba kernels: values that hold `LANES` floats, integers or truths, with the usual operators.

LLVM will not vectorise a rasteriser's loops by itself. These types are its portable vectors, so they become AVX-512,
AVX2, NEON or whatever the machine has. A scalar beside a vector is repeated in every lane. Nothing here checks bounds,
and nothing here can be called from Python.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model

from trivet.compiled import always_the_same_types, kernel

LANES = 16
_CACHE_LINE = 64

Floats = Any
Ints = Any

inner_kernel = kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
"""For a function that only kernels call. It cannot allocate, and so counts no references."""
inlined = kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


def outer_kernel(function: Callable[..., Any], nogil: bool = False) -> Callable[..., Any]:
    """For a function that Python calls, always with the same types."""
    return always_the_same_types(kernel(_nrt=False, no_cfunc_wrapper=True, nogil=nogil)(function))


long_kernel = functools.partial(outer_kernel, nogil=True)
"""The same, where it runs for long enough that other threads should go on meanwhile."""


def aligned_empty(count: int, dtype: Any) -> np.ndarray:
    """A flat array that starts on a cache line, so that no vector straddles two."""
    size = count * np.dtype(dtype).itemsize
    raw = np.empty(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype)


class _Vector(types.Type):
    def __init__(self, scalar: types.Type) -> None:
        self.scalar = scalar
        super().__init__(f"Lanes({scalar})")


_FLOATS, _INTS, _MASK = _Vector(types.float32), _Vector(types.int32), _Vector(types.boolean)
_I32, _I64 = ir.IntType(32), ir.IntType(64)
_LLVM = {
    _FLOATS: ir.VectorType(ir.FloatType(), LANES),
    _INTS: ir.VectorType(_I32, LANES),
    _MASK: ir.VectorType(ir.IntType(1), LANES),
}
_HALVES = ir.VectorType(ir.IntType(16), 2 * LANES)
_QUAD = ir.VectorType(ir.FloatType(), 4)
_FUSE = ("contract",)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, _LLVM[vector])


class _Call:
    """One use of an operation, as it is turned into LLVM instructions."""

    def __init__(self, context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        self.context, self.builder, self.types, self.values = context, builder, signature.args, values
        self.result = signature.return_type
        # Or the vectors that do not fit in registers straddle cache lines in some processes, which costs up to a third.
        builder.function.attributes.alignstack = _CACHE_LINE

    def vector(self, argument: int, kind: _Vector | None = None) -> ir.Value:
        if isinstance(self.types[argument], _Vector):
            return self.values[argument]
        kind = kind or self.result
        first = self.builder.insert_element(_LLVM[kind](ir.Undefined), self.scalar(argument, kind.scalar), _I32(0))
        return self.shuffle(first, [0] * LANES)

    def scalar(self, argument: int, kind: types.Type = types.intp) -> ir.Value:
        return self.context.cast(self.builder, self.values[argument], self.types[argument], kind)

    def shuffle(self, value: ir.Value, order: Any, second: ir.Value | None = None) -> ir.Value:
        return self.builder.shuffle_vector(value, second or value, ir.VectorType(_I32, len(order))(list(order)))

    def address(self, index: ir.Value, pointee: ir.Type, array: int = 0) -> ir.Value:
        """Of an element of the argument that is an array."""
        data = self.context.make_array(self.types[array])(self.context, self.builder, self.values[array]).data
        return self.builder.bitcast(self.builder.gep(data, [index], inbounds=True), pointee.as_pointer())

    def intrinsic(self, name: str, *values: ir.Value, result: ir.Type | None = None) -> ir.Value:
        declared = ir.FunctionType(result or values[0].type, [value.type for value in values])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, declared, name), values)

    def indices(self) -> list[ir.Value]:
        """`indices[first : first + LANES]`, of the arguments `(array, indices, first)`.

        Gathers are plain loads from these, since the gather instruction is slower on many processors.
        """
        first = self.address(self.scalar(2), _I32, array=1)
        loaded = (self.builder.load(self.builder.gep(first, [_I32(position)])) for position in range(LANES))
        return [self.builder.zext(index, _I64) for index in loaded]

    def joined(self, parts: list[ir.Value]) -> ir.Value:
        while len(parts) > 1:
            order = range(2 * parts[0].type.count)
            parts = [self.shuffle(a, order, b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    def transposed(self, rows: list[ir.Value]) -> list[ir.Value]:
        """Of four vectors: each square of four lanes, as every processor can do it without crossing between squares."""

        def mixed(a: ir.Value, b: ir.Value, picks: tuple[int, ...]) -> ir.Value:
            return self.shuffle(
                a, [quad + pick % 4 + LANES * (pick // 4) for quad in range(0, LANES, 4) for pick in picks], b
            )

        pairs = [[mixed(a, b, picks) for a, b in (rows[:2], rows[2:])] for picks in ((0, 4, 1, 5), (2, 6, 3, 7))]
        return [mixed(a, b, picks) for a, b in pairs for picks in ((0, 1, 4, 5), (2, 3, 6, 7))]


def _operation(result: Any) -> Callable[[Callable[[_Call], Any]], Callable[..., Any]]:
    """Makes a function for kernels of one that emits instructions. `result` is a type, or finds it from arguments."""

    def define(emit: Callable[[_Call], Any]) -> Callable[..., Any]:
        _declare(emit, (lambda *_: result) if isinstance(result, types.Type) else result)
        lower_builtin(emit, types.VarArg(types.Any))(lambda *call: emit(_Call(*call)))
        return emit

    return define


def _declare(function: Any, result_of: Callable[..., Any]) -> None:
    class Template(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, arguments: Any, _: Any) -> Any:
            result = result_of(*arguments)
            return None if result is None else signature(result, *arguments)

    infer_global(function, types.Function(Template))


def _widest(*arguments: Any) -> _Vector | None:
    return next((argument for argument in arguments if isinstance(argument, _Vector)), None)


def _of_array(array: Any, *_: Any) -> _Vector:
    return _Vector(array.dtype)


def _define_operator(function: Any, emit: Callable[..., ir.Value], result: _Vector | None = None) -> None:
    def typer(left: Any, right: Any) -> _Vector | None:
        kind = _widest(left, right)
        mixes = kind == _INTS and (isinstance(left, types.Float) or isinstance(right, types.Float))
        return None if kind is None or mixes else result or kind

    def lower(*arguments: Any) -> ir.Value:
        call = _Call(*arguments)
        kind = _widest(*call.types)
        return emit(call.builder, kind == _FLOATS, call.vector(0, kind), call.vector(1, kind))

    _declare(function, typer)
    for operands in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        lower_builtin(function, *operands)(lower)


def _arithmetic(on_floats: str, on_ints: str) -> Callable[..., ir.Value]:
    def emit(builder: ir.IRBuilder, real: bool, left: ir.Value, right: ir.Value) -> ir.Value:
        return getattr(builder, on_floats)(left, right, flags=_FUSE) if real else getattr(builder, on_ints)(left, right)

    return emit


def _comparison(sign: str) -> Callable[..., ir.Value]:
    return lambda builder, real, *pair: (builder.fcmp_ordered if real else builder.icmp_signed)(sign, *pair)


for _name, _on_floats, _on_ints in [
    ("add", "fadd", "add"),
    ("sub", "fsub", "sub"),
    ("mul", "fmul", "mul"),
    ("truediv", "fdiv", ""),
    ("and", "", "and_"),
    ("or", "", "or_"),
    ("xor", "", "xor"),
    ("lshift", "", "shl"),
    ("rshift", "", "ashr"),
]:
    for _function in (getattr(operator, f"__{_name}__"), getattr(operator, f"__i{_name}__")):
        _define_operator(_function, _arithmetic(_on_floats, _on_ints))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define_operator(getattr(operator, _name), _comparison(_sign), _MASK)


@_operation(_FLOATS)
def floats(call: _Call) -> ir.Value:
    """`floats(x)`: of a scalar or of integers."""
    return call.builder.sitofp(call.values[0], _LLVM[_FLOATS]) if call.types[0] == _INTS else call.vector(0)


@_operation(_INTS)
def ints(call: _Call) -> ir.Value:
    """`ints(x)`: of a scalar, or of floats rounded toward zero. The floats must fit."""
    return call.builder.fptosi(call.values[0], _LLVM[_INTS]) if call.types[0] == _FLOATS else call.vector(0)


@_operation(lambda value, *_: _INTS if value == _FLOATS else _FLOATS)
def reinterpret(call: _Call) -> ir.Value:
    """`reinterpret(x)`: the bits of floats as integers, or the reverse."""
    return call.builder.bitcast(call.values[0], _LLVM[call.result])


@_operation(_INTS)
def counting(call: _Call) -> ir.Value:
    """`counting(first)`: `first`, `first + 1` and so on."""
    return call.builder.add(call.vector(0), _LLVM[_INTS](list(range(LANES))))


@_operation(_widest)
def lowest(call: _Call) -> ir.Value:
    """`lowest(a, b)` in each lane; `b` where `a` is not a number."""
    pair = call.vector(0), call.vector(1)
    return call.builder.select(_comparison("<")(call.builder, call.result == _FLOATS, *pair), *pair)


@_operation(_widest)
def highest(call: _Call) -> ir.Value:
    """`highest(a, b)` in each lane; `b` where `a` is not a number."""
    pair = call.vector(0), call.vector(1)
    return call.builder.select(_comparison(">")(call.builder, call.result == _FLOATS, *pair), *pair)


@_operation(lambda _, *choices: _widest(*choices))
def where(call: _Call) -> ir.Value:
    """`where(mask, a, b)`, as in NumPy."""
    return call.builder.select(call.values[0], call.vector(1), call.vector(2))


@_operation(_FLOATS)
def multiply_add(call: _Call) -> ir.Value:
    """`multiply_add(a, b, c)`. Unlike `a * b + c`, it rounds the same way wherever it is written."""
    return call.intrinsic(f"llvm.fmuladd.v{LANES}f32", call.vector(0), call.vector(1), call.vector(2))


@_operation(_FLOATS)
def sqrt(call: _Call) -> ir.Value:
    return call.intrinsic(f"llvm.sqrt.v{LANES}f32", call.values[0])


@_operation(_FLOATS)
def floor(call: _Call) -> ir.Value:
    return call.intrinsic(f"llvm.floor.v{LANES}f32", call.values[0])


@_operation(_FLOATS)
def nearest(call: _Call) -> ir.Value:
    return call.intrinsic(f"llvm.rint.v{LANES}f32", call.values[0])


@_operation(_FLOATS)
def magnitude(call: _Call) -> ir.Value:
    return call.intrinsic(f"llvm.fabs.v{LANES}f32", call.values[0])


@_operation(_INTS)
def multiply_halves(call: _Call) -> ir.Value:
    """`multiply_halves(a, b)`: the product of the low 16 bits, beside that of the high 16."""
    halves = [call.builder.bitcast(call.vector(side), _HALVES) for side in (0, 1)]
    return call.builder.bitcast(call.builder.mul(*halves), _LLVM[_INTS])


@_operation(_INTS)
def odd_bytes(call: _Call) -> ir.Value:
    """`odd_bytes(x)`: `x >> 8 & 0x00FF00FF` in one step."""
    halves = call.builder.lshr(call.builder.bitcast(call.values[0], _HALVES), _HALVES([8] * 2 * LANES))
    return call.builder.bitcast(halves, _LLVM[_INTS])


@_operation(types.int64)
def bits(call: _Call) -> ir.Value:
    """`bits(mask)`: an integer with one bit for each lane."""
    return call.builder.zext(call.builder.bitcast(call.values[0], ir.IntType(LANES)), _I64)


@_operation(types.int64)
def first_lane(call: _Call) -> ir.Value:
    """`first_lane(bits)`: the position of the lowest bit that is set."""
    return call.builder.cttz(call.scalar(0), cgutils.true_bit)


@_operation(lambda value, *_: value.scalar)
def lane(call: _Call) -> ir.Value:
    """`lane(x, position)`. Slow unless the position is a constant: hot loops `store` once and then use `item`."""
    return call.builder.extract_element(call.values[0], call.scalar(1))


@_operation(types.float32)
def greatest_lane(call: _Call) -> ir.Value:
    """`greatest_lane(floats)`."""
    value, width = call.values[0], LANES
    while width := width // 2:
        halves = call.shuffle(value, range(width)), call.shuffle(value, range(width, 2 * width))
        value = call.builder.select(call.builder.fcmp_ordered(">", *halves), *halves)
    return call.builder.extract_element(value, _I32(0))


@_operation(_of_array)
def load(call: _Call) -> ir.Value:
    """`load(array, index)`: `LANES` elements of a flat float32 or int32 array."""
    return call.builder.load(call.address(call.scalar(1), _LLVM[call.result]), align=4)


@_operation(lambda array, *_: array.dtype)
def item(call: _Call) -> ir.Value:
    """`item(array, index)`: `array[index]` without the test for a negative index."""
    return call.builder.load(call.address(call.scalar(1), call.context.get_data_type(call.result)))


@_operation(types.none)
def store(call: _Call) -> ir.Value:
    """`store(array, index, x)`."""
    value = call.builder.bitcast(call.vector(2, _of_array(call.types[0])), _LLVM[_FLOATS])
    # The fence keeps LLVM from making a masked store of a choice, which takes AMD's processors some twenty cycles.
    value = call.intrinsic(f"llvm.arithmetic.fence.v{LANES}f32", value)
    call.builder.store(value, call.address(call.scalar(1), value.type), align=4)
    return call.context.get_dummy_value()


@_operation(types.none)
def store_rgb(call: _Call) -> ir.Value:
    """`store_rgb(bytes, index, stride, x)`: the three low bytes of each lane, four lanes to a row."""
    builder = call.builder
    packed = builder.bitcast(call.values[3], ir.VectorType(ir.IntType(8), 4 * LANES))
    for row in range(LANES // 4):
        rgb = call.shuffle(packed, [16 * row + byte for byte in range(16) if byte % 4 < 3])
        index = builder.add(call.scalar(1), builder.mul(call.scalar(2), _I64(row)))
        builder.store(rgb, call.address(index, rgb.type), align=1)
    return call.context.get_dummy_value()


@_operation(types.none)
def prefetch(call: _Call) -> ir.Value:
    """`prefetch(array, index)`: starts that element on its way to the cache. It may lie past the end."""
    address = call.address(call.scalar(1), ir.IntType(8))
    call.intrinsic("llvm.prefetch.p0", address, _I32(0), _I32(3), _I32(1), result=ir.VoidType())
    return call.context.get_dummy_value()


@_operation(types.UniTuple(_INTS, 2))
def gather_pairs(call: _Call) -> ir.Value:
    """`gather_pairs(array, indices, first)`: `array[indices[first : first + LANES]]`, and the elements after those."""
    pairs = ir.VectorType(_I64, LANES)(ir.Undefined)
    for position, index in enumerate(call.indices()):
        pairs = call.builder.insert_element(
            pairs, call.builder.load(call.address(index, _I64), align=4), _I32(position)
        )
    both = call.builder.bitcast(pairs, ir.VectorType(_I32, 2 * LANES))
    return cgutils.pack_array(call.builder, [call.shuffle(both, range(side, 2 * LANES, 2)) for side in (0, 1)])


@_operation(types.UniTuple(_FLOATS, 4))
def gather_quads(call: _Call) -> ir.Value:
    """`gather_quads(array, indices, first, offset)`: as `gather_pairs`, of four floats from each index plus that."""
    starts = [call.builder.add(index, call.scalar(3)) for index in call.indices()]
    quads = [call.builder.load(call.address(start, _QUAD), align=4) for start in starts]
    return cgutils.pack_array(call.builder, call.transposed([call.joined(quads[row::4]) for row in range(4)]))


@_operation(types.none)
def store_quads(call: _Call) -> ir.Value:
    """`store_quads(array, index, stride, a, b, c, d)`: each lane's four floats together, `stride` after the last's."""
    rows = call.transposed([call.vector(argument, _FLOATS) for argument in range(3, 7)])
    for position in range(LANES):
        quad = call.shuffle(rows[position % 4], range(position & -4, (position & -4) + 4))
        index = call.builder.add(call.scalar(1), call.builder.mul(call.scalar(2), _I64(position)))
        call.builder.store(quad, call.address(index, _QUAD), align=4)
    return call.context.get_dummy_value()
