"""Lanes: a few numbers that go through each instruction together, for loops that the compiler cannot widen itself.

In a kernel, lanes take + - * / & | < <= > >=, with a plain number standing for itself in every lane.
They are LLVM vectors, so they run on any processor, at the width that it has. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes: TypeAlias = Any
# Lanes of doubles hold QUAD numbers, and those of anything shorter WIDTH.
QUAD, WIDTH = 4, 8
_INDEX = ir.IntType(32)
# An unsigned index spares Numba's test for one that counts from the end. Signed, it mixes with other integers.
unsigned: Any = np.uint64
signed: Any = np.int64


class LanesType(types.Type):
    def __init__(self, number: Any, count: int) -> None:
        self.number, self.count = number, count
        super().__init__(f"Lanes({number}, {count})")


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.number).get_value_type(), lanes.count))


def _of(number: Any) -> LanesType:
    return LanesType(number, QUAD if number.bitwidth == 64 else WIDTH)


def _first_lanes(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, LanesType)), None)


def _alike(context: Any, builder: ir.IRBuilder, kinds: Any, values: Any) -> list[Any]:
    """The values, with plain numbers spread over lanes like the others."""
    lanes = _first_lanes(*kinds)
    if lanes is None:
        return [context.cast(builder, value, kind, kinds[0]) for kind, value in zip(kinds, values, strict=True)]
    return [
        value
        if isinstance(kind, LanesType)
        else _spread(builder, context.cast(builder, value, kind, lanes.number), lanes.count)
        for kind, value in zip(kinds, values, strict=True)
    ]


def _spread(builder: ir.IRBuilder, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, _INDEX(0))
    return _shuffled(builder, first, first, [0] * count)


def _shuffled(builder: ir.IRBuilder, a: Any, b: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INDEX, len(picks))(picks))


def _compare(builder: ir.IRBuilder, sign: str, a: Any, b: Any) -> Any:
    return (builder.icmp_signed if isinstance(a.type.element, ir.IntType) else builder.fcmp_ordered)(sign, a, b)


def _operator(function: Callable, emit: Callable, *, gives_flags: bool = False) -> None:
    def typer(a: Any, b: Any) -> Any:
        lanes = _first_lanes(a, b)
        return LanesType(types.boolean, lanes.count) if lanes and gives_flags else lanes

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        return emit(builder, *_alike(context, builder, signature.args, values))

    type_callable(function)(lambda _: typer)
    for kinds in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
        lower_builtin(function, *kinds)(lower)


def _arithmetic(whole: str, real: str) -> Callable:
    return lambda builder, a, b: getattr(builder, whole if isinstance(a.type.element, ir.IntType) else real)(a, b)


for _function, _whole, _real in (
    (operator.add, "add", "fadd"),
    (operator.sub, "sub", "fsub"),
    (operator.mul, "mul", "fmul"),
    (operator.truediv, "", "fdiv"),
    (operator.and_, "and_", ""),
    (operator.or_, "or_", ""),
):
    _operator(_function, _arithmetic(_whole, _real))
for _function, _sign in ((operator.lt, "<"), (operator.le, "<="), (operator.gt, ">"), (operator.ge, ">=")):
    _operator(_function, lambda builder, a, b, sign=_sign: _compare(builder, sign, a, b), gives_flags=True)


def _llvm(builder: ir.IRBuilder, name: str, values: Any) -> Any:
    kind = values[0].type
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else kind.intrinsic_name
    declared = ir.FunctionType(kind, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, declared, f"llvm.{name}.{suffix}"), values)


@intrinsic
def fused(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a · b + c of lanes or plain numbers, in one instruction where the processor has one."""
    return (_first_lanes(a, b, c) or a)(a, b, c), lambda context, builder, signature, values: _llvm(
        builder, "fmuladd", _alike(context, builder, signature.args, values)
    )


@intrinsic
def root(_: Any, a: Any) -> Any:
    return a(a), lambda _, builder, __, values: _llvm(builder, "sqrt", values)


def _chooser(sign: str) -> Callable:
    def choose(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
            first, second = _alike(context, builder, signature.args, values)
            return builder.select(_compare(builder, sign, first, second), first, second)

        return _first_lanes(a, b)(a, b), emit

    return intrinsic(choose)


# Each gives its second argument where the first is NaN.
lesser, greater = _chooser("<"), _chooser(">")


@intrinsic
def where(_: Any, flags: Any, a: Any, b: Any) -> Any:
    return _first_lanes(a, b)(flags, a, b), lambda context, builder, signature, values: builder.select(
        values[0], *_alike(context, builder, signature.args[1:], values[1:])
    )


@intrinsic
def bits(_: Any, flags: Any) -> Any:
    """Flags as an integer, the first lane in the lowest bit."""
    return types.int64(flags), lambda _, builder, __, values: builder.zext(
        builder.bitcast(values[0], ir.IntType(flags.count)), ir.IntType(64)
    )


@intrinsic
def whole(_: Any, a: Any) -> Any:
    """Rounded towards zero, as 32-bit integers. The numbers must fit."""
    return LanesType(types.int32, a.count)(a), lambda _, builder, __, values: builder.fptosi(
        values[0], ir.VectorType(_INDEX, a.count)
    )


@intrinsic
def lane(_: Any, a: Any, index: Any) -> Any:
    return a.number(a, types.int64), lambda _, builder, __, values: builder.extract_element(*values)


def _folder(join: Callable) -> Callable:
    def fold(_: Any, a: Any) -> Any:
        def emit(_: Any, builder: ir.IRBuilder, __: Any, values: Any) -> Any:
            value, half = values[0], a.count // 2
            while half:
                value = join(builder, value, _shuffled(builder, value, value, [k ^ half for k in range(a.count)]))
                half //= 2
            return builder.extract_element(value, _INDEX(0))

        return a.number(a), emit

    return intrinsic(fold)


# The sum, the largest and the smallest of the lanes, as a plain number.
summed = _folder(_arithmetic("add", "fadd"))
largest = _folder(lambda builder, a, b: builder.select(_compare(builder, ">", a, b), a, b))
smallest = _folder(lambda builder, a, b: builder.select(_compare(builder, "<", a, b), a, b))


@intrinsic
def lowest_bit(_: Any, pattern: Any) -> Any:
    """The index of the lowest bit that is set; one must be."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(1))


@intrinsic
def bit_count(_: Any, pattern: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


def _address(context: Any, builder: ir.IRBuilder, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


def _read(builder: ir.IRBuilder, address: Any, vector: ir.VectorType) -> Any:
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1, typ=vector)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """Consecutive numbers of a C-ordered array, from an index counted as if it were flat. Bytes become 32-bit."""
    stored = _of(array.dtype)
    given = _of(types.int32) if array.dtype == types.uint8 else stored

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: Any) -> Any:
        value = _read(builder, _address(context, builder, array, *values), context.get_value_type(stored))
        return value if given == stored else builder.zext(value, context.get_value_type(given))

    return given(array, types.int64), emit


@intrinsic
def store(_: Any, array: Any, start: Any, a: Any) -> Any:
    """The reverse of `load`. Numbers are cut down to the array's type."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: Any) -> None:
        vector = ir.VectorType(context.get_value_type(array.dtype), a.count)
        cut = builder.trunc if isinstance(vector.element, ir.IntType) else builder.fptrunc
        value = values[2] if vector == values[2].type else cut(values[2], vector)
        builder.store(
            value, builder.bitcast(_address(context, builder, array, *values[:2]), vector.as_pointer()), align=1
        )

    return types.void(array, types.int64, a), emit


@intrinsic
def gather(_: Any, array: Any, indices: Any) -> Any:
    """The integers at some indices of an array, counted as if it were flat, as 32-bit lanes."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: Any) -> Any:
        result = ir.VectorType(_INDEX, indices.count)(None)
        for k in map(_INDEX, range(indices.count)):
            index = builder.zext(builder.extract_element(values[1], k), ir.IntType(64))
            value = builder.load(_address(context, builder, array, values[0], index))
            result = builder.insert_element(result, context.cast(builder, value, array.dtype, types.int32), k)
        return result

    return LanesType(types.int32, indices.count)(array, indices), emit


@intrinsic
def columns(_: Any, array: Any, starts: Any) -> Any:
    """Four rows of four doubles, each from its own flat index in an array, as the lanes of their four columns."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        rows = [
            _address(context, builder, array, values[0], start) for start in cgutils.unpack_tuple(builder, values[1])
        ]
        result = []
        # Reading half a row at a time spares the slow shuffles between a register's halves.
        for half in (0, 2):
            a, b, c, d = (
                _read(builder, builder.gep(row, [_INDEX(half)]), ir.VectorType(ir.DoubleType(), 2)) for row in rows
            )
            even, odd = _shuffled(builder, a, c, [0, 1, 2, 3]), _shuffled(builder, b, d, [0, 1, 2, 3])
            result += [_shuffled(builder, even, odd, picks) for picks in ([0, 4, 2, 6], [1, 5, 3, 7])]
        return context.make_tuple(builder, signature.return_type, result)

    return types.UniTuple(_of(types.float64), QUAD)(array, types.UniTuple(types.int64, QUAD)), emit


@intrinsic
def short_columns(_: Any, array: Any, starts: Any) -> Any:
    """As `columns`, of eight rows of four numbers in single precision."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        rows = [
            _read(builder, _address(context, builder, array, values[0], start), ir.VectorType(ir.FloatType(), 4))
            for start in cgutils.unpack_tuple(builder, values[1])
        ]
        a, b, c, d = (_shuffled(builder, rows[k], rows[k + 4], list(range(WIDTH))) for k in range(4))
        result = []
        for picks in ([0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]):
            upper, lower = _shuffled(builder, a, b, picks), _shuffled(builder, c, d, picks)
            for pairs in ([0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]):
                result.append(_shuffled(builder, upper, lower, pairs))
        return context.make_tuple(builder, signature.return_type, result)

    return types.UniTuple(_of(types.float32), 4)(array, types.UniTuple(types.int64, WIDTH)), emit
