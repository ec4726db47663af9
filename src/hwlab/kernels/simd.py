"""Short vectors for numba, with `+ - * /`. LLVM lowers them to the registers of any CPU.

Offsets count elements from the start of a C-contiguous array, whatever its shape, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from hwlab.checks import Array
from hwlab.kernels.jit import LANES

intrinsic: Callable[[Any], Any] = extending.intrinsic
_INDEX = ir.IntType(32)


def aligned_zeros(shape: tuple[int, ...], dtype: type = np.float32) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


def _machine_type(vector: Vector) -> Any:
    return ir.VectorType(ir.FloatType() if vector.dtype == types.float32 else ir.DoubleType(), vector.lanes)


class _VectorModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, _machine_type(vector))


extending.register_model(Vector)(_VectorModel)


def address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The address of element `args[1]` of array `args[0]`."""
    return builder.gep(context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])


def _lane_numbers(lanes: Any) -> Any:
    return ir.Constant(ir.VectorType(_INDEX, len(lanes)), list(lanes))


def _shuffle(builder: Any, value: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(value, value, _lane_numbers(lanes))


def _spread(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    """The value itself if it is a vector, else the number in every lane."""
    if isinstance(given, Vector):
        return value
    number = context.cast(builder, value, given, vector.dtype)
    first = builder.insert_element(ir.Constant(_machine_type(vector), ir.Undefined), number, _INDEX(0))
    return _shuffle(builder, first, [0] * vector.lanes)


def _loader(lanes: int) -> Any:
    def load(typer: Any, array: Any, offset: Any) -> Any:
        vector = Vector(array.dtype, lanes)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pointer = builder.bitcast(address(context, builder, signature, args), _machine_type(vector).as_pointer())
            return builder.load(pointer, align=4)

        return vector(array, types.intp), emit

    return intrinsic(load)


def _zeros(dtype: Any, lanes: int) -> Any:
    vector = Vector(dtype, lanes)

    def zeros(typer: Any) -> Any:
        return vector(), lambda *_: ir.Constant(_machine_type(vector), None)

    return intrinsic(zeros)


@intrinsic
def store(typer: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = builder.bitcast(address(context, builder, signature, args), args[2].type.as_pointer())
        builder.store(args[2], pointer, align=4)

    return types.void(array, types.intp, vector), emit


@intrinsic
def prefetch(typer: Any, array: Any, offset: Any) -> Any:
    """Ask for a cache line ahead of its use. An address past the end of the array is harmless."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
        pointer = builder.bitcast(address(context, builder, signature, args), cgutils.voidptr_t)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, _INDEX(0), _INDEX(3), _INDEX(1)])

    return types.void(array, types.intp), emit


def _lanewise(operation: Any, *operands: Any) -> Any:
    """Signature and code of `operation(builder, *vectors)`, where numbers stand for vectors full of them."""
    vector = next(operand for operand in operands if isinstance(operand, Vector))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        return operation(builder, *(_spread(context, builder, value, given, vector) for value, given in pairs))

    return vector(*operands), emit


def _llvm(name: str) -> Any:
    def call(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        full_name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
        function = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind] * len(values)), full_name
        )
        return builder.call(function, values)

    return call


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _overload(symbol: Any, instruction: Any) -> None:
    apply = intrinsic(lambda typer, a, b: _lanewise(instruction, a, b))

    def choose(a: Any, b: Any) -> Any:
        return (lambda a, b: apply(a, b)) if isinstance(a, Vector) or isinstance(b, Vector) else None

    extending.overload(symbol, strict=False, jit_options={"forceinline": True})(choose)


@intrinsic
def total(typer: Any, vector: Any) -> Any:
    """The sum of the lanes, added by halves: the same order on every CPU."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = args[0]
        while half := value.type.count // 2:
            value = builder.fadd(_shuffle(builder, value, range(half)), _shuffle(builder, value, range(half, 2 * half)))
        return builder.extract_element(value, _INDEX(0))

    return vector.dtype(vector), emit


@intrinsic
def add_totals(typer: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Add the `total` of each eight lanes to the array's elements from `offset` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = args[2]
        for half in (4, 2, 1):
            low = [lane for lane in range(value.type.count) if lane % (2 * half) < half]
            value = builder.fadd(_shuffle(builder, value, low), _shuffle(builder, value, [lane + half for lane in low]))
        pointer = builder.bitcast(address(context, builder, signature, args), value.type.as_pointer())
        builder.store(builder.fadd(builder.load(pointer, align=4), value), pointer, align=4)

    return types.void(array, types.intp, vector), emit


@intrinsic
def load_eights(typer: Any, array: Any, offset: Any, stride: Any, like: Any) -> Any:
    """A vector as long as `like`, of eight elements from `offset`, eight from `stride` further on, and so on."""
    eight = _machine_type(Vector(array.dtype, 8)).as_pointer()

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, parts = address(context, builder, signature, args), []
        for _ in range(like.lanes // 8):
            parts.append(builder.load(builder.bitcast(pointer, eight), align=4))
            pointer = builder.gep(pointer, [args[2]])
        while len(parts) > 1:
            both = _lane_numbers(range(2 * parts[0].type.count))
            parts = [builder.shuffle_vector(a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    return like(array, types.intp, types.intp, like), emit


load8, load_wide = _loader(8), _loader(LANES)
zeros16, zeros_wide, double_zeros8 = _zeros(types.float32, 16), _zeros(types.float32, LANES), _zeros(types.float64, 8)
fma = intrinsic(lambda typer, a, b, c: _lanewise(_llvm("fmuladd"), a, b, c))
sqrt = intrinsic(lambda typer, a: _lanewise(_llvm("sqrt"), a))
rint = intrinsic(lambda typer, a: _lanewise(_llvm("rint"), a))
maximum = intrinsic(lambda typer, a, b: _lanewise(_larger, a, b))

_overload(operator.add, ir.IRBuilder.fadd)
_overload(operator.sub, ir.IRBuilder.fsub)
_overload(operator.mul, ir.IRBuilder.fmul)
_overload(operator.truediv, ir.IRBuilder.fdiv)
