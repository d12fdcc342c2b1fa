"""`Lanes`: several numbers that a kernel treats as one, held in the processor's vector registers.

LLVM vectorizes only innermost loops, so a sum over neighbors would otherwise pass through memory at every step. Each
operator acts on every lane just as it would on a single number, so results are the same on any processor. A plain
number beside a `Lanes` takes its type. Loads and stores are not checked against the array's bounds.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

BYTES = 128  # in one load: four registers with AVX2, which leaves enough of the sixteen for the arithmetic

Lanes: TypeAlias = Any
_INDEX = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(_LanesType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count))


def _lanes_of(like: Any) -> _LanesType:
    """The type of these lanes, or of those that are loaded from this array."""
    return like if isinstance(like, _LanesType) else _LanesType(like.dtype, 8 * BYTES // like.dtype.bitwidth)


def _as_lanes(context: Any, builder: Any, value: Any, source: Any, target: _LanesType) -> Any:
    """Repeat a number in every lane, or convert each lane as NumPy's `astype` does."""
    vector = context.get_value_type(target)
    if not isinstance(source, _LanesType):
        first = builder.insert_element(vector(None), context.cast(builder, value, source, target.dtype), _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, target.count)(None))
    if value.type == vector:
        return value
    old, new = source.dtype, target.dtype
    widens = old == types.boolean or old.bitwidth < new.bitwidth
    if old in types.real_domain:
        name = ("fpext" if widens else "fptrunc") if new in types.real_domain else "fptosi"
    elif new in types.real_domain:
        name = "sitofp" if old in types.signed_domain else "uitofp"
    else:
        name = ("sext" if old in types.signed_domain else "zext") if widens else "trunc"
    return getattr(builder, name)(value, vector)


def _operation(result: Any, operands: list[Any], emit: Callable[..., Any]) -> Any:
    """The signature and the code of an intrinsic."""
    return result(*operands), lambda context, builder, _, values: emit(context, builder, *values)


def _call(builder: Any, name: str, result: Any, *values: Any, flags: tuple[str, ...] = ()) -> Any:
    """Call one of LLVM's built-in functions."""
    vector, kind = values[0].type, ir.FunctionType(result, [value.type for value in values])
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values, fastmath=flags)


def _address(context: Any, builder: Any, kind: Any, array: Any, position: Any, lanes: _LanesType) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [position])
    return builder.bitcast(first, context.get_value_type(lanes).as_pointer())


def _loading(array: Any, *like: Any) -> Any:
    lanes = _LanesType(array.dtype, _lanes_of(like[0] if like else array).count)

    def emit(context: Any, builder: Any, values: Any, at: Any, *_: Any) -> Any:
        address = _address(context, builder, array, values, at, lanes)
        return builder.load(address, align=1, typ=context.get_value_type(lanes))

    return _operation(lanes, [array, types.intp, *like], emit) if array.layout == "C" else None


def _load(_: Any, array: Any, position: Any) -> Any:
    return _loading(array)


def _load_like(_: Any, array: Any, position: Any, like: Any) -> Any:
    return _loading(array, like)


def _store(_: Any, array: Any, position: Any, lanes: Any) -> Any:
    stored = _LanesType(array.dtype, lanes.count)

    def emit(context: Any, builder: Any, values: Any, at: Any, value: Any) -> Any:
        address = _address(context, builder, array, values, at, stored)
        builder.store(_as_lanes(context, builder, value, lanes, stored), address, align=1)
        return context.get_dummy_value()

    return _operation(types.none, [array, types.intp, lanes], emit) if array.layout == "C" else None


def _width(_: Any, like: Any) -> Any:
    return _operation(types.intp, [like], lambda context, *_: context.get_constant(types.intp, _lanes_of(like).count))


def _convert(_: Any, value: Any, like: Any) -> Any:
    lanes = _lanes_of(like)
    return _operation(lanes, [value, like], lambda context, builder, x, _: _as_lanes(context, builder, x, value, lanes))


def _raw_bits(_: Any, lanes: Any) -> Any:
    whole = _LanesType(types.Integer.from_bitwidth(lanes.dtype.bitwidth), lanes.count)
    return _operation(whole, [lanes], lambda context, builder, x: builder.bitcast(x, context.get_value_type(whole)))


def _where(_: Any, condition: Any, chosen: Any, other: Any) -> Any:
    lanes = chosen if isinstance(chosen, _LanesType) else other

    def emit(context: Any, builder: Any, test: Any, one: Any, two: Any) -> Any:
        one, two = _as_lanes(context, builder, one, chosen, lanes), _as_lanes(context, builder, two, other, lanes)
        return builder.select(test, one, two)

    return _operation(lanes, [condition, chosen, other], emit)


def _magnitude(_: Any, lanes: Any) -> Any:
    return _operation(lanes, [lanes], lambda _, builder, x: _call(builder, "fabs", x.type, x))


def _extreme(end: str, lanes: Any) -> Any:
    """The result for NaN is left open, which saves testing for it."""
    name, flags = (f"{end}num", ("nnan", "nsz")) if lanes.dtype in types.real_domain else (f"u{end}", ())
    return _operation(lanes, [lanes] * 2, lambda _, builder, x, y: _call(builder, name, x.type, x, y, flags=flags))


def _lesser(_: Any, lanes: Any, other: Any) -> Any:
    return _extreme("min", lanes)


def _greater(_: Any, lanes: Any, other: Any) -> Any:
    return _extreme("max", lanes)


def _push_bit(_: Any, bits: Any, condition: Any) -> Any:
    def emit(context: Any, builder: Any, earlier: Any, newest: Any) -> Any:
        return builder.sub(builder.add(earlier, earlier), builder.sext(newest, earlier.type))

    return _operation(bits, [bits, condition], emit)


def _multiply_add(_: Any, factor: Any, lanes: Any, term: Any) -> Any:
    def emit(context: Any, builder: Any, x: Any, y: Any, z: Any) -> Any:
        return _call(builder, "fmuladd", y.type, _as_lanes(context, builder, x, factor, lanes), y, z)

    return _operation(lanes, [factor, lanes, lanes], emit)


def _any_lane(_: Any, condition: Any) -> Any:
    return _operation(
        types.boolean, [condition], lambda _, builder, x: _call(builder, "vector.reduce.or", x.type.element, x)
    )


# `like` is lanes, or an array that stands for BYTES of its values. Positions count through a whole contiguous array.
load: Callable[[Any, Any], Lanes] = intrinsic(_load)  # (array, position)
load_like: Callable[[Any, Any, Any], Lanes] = intrinsic(_load_like)  # (array, position, like): as many as `like` has
store: Callable[[Any, Any, Lanes], None] = intrinsic(_store)  # (array, position, lanes), in the array's type
width: Callable[[Any], int] = intrinsic(_width)  # (like); a constant, so a branch on it is compiled away
convert: Callable[[Any, Any], Lanes] = intrinsic(_convert)  # (number or lanes, like)
raw_bits: Callable[[Lanes], Lanes] = intrinsic(_raw_bits)  # as signed whole numbers of the same size
where: Callable[[Lanes, Any, Any], Lanes] = intrinsic(_where)
magnitude: Callable[[Lanes], Lanes] = intrinsic(_magnitude)
lesser: Callable[[Lanes, Lanes], Lanes] = intrinsic(_lesser)  # these two take whole numbers as unsigned
greater: Callable[[Lanes, Lanes], Lanes] = intrinsic(_greater)
push_bit: Callable[[Lanes, Lanes], Lanes] = intrinsic(_push_bit)  # 2·bits + condition
multiply_add: Callable[[Any, Lanes, Lanes], Lanes] = intrinsic(_multiply_add)  # rounds once or twice, by processor
any_lane: Callable[[Lanes], bool] = intrinsic(_any_lane)


def _define(function: Any, emit: Callable[[Any, Any, Any, Any], Any], compares: bool = False) -> None:
    """Let an operator take lanes on the left, or a number on the left and lanes on the right."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        def generic(self, operands: Any, keywords: Any) -> Any:
            lanes = next((operand for operand in operands if isinstance(operand, _LanesType)), None)
            return lanes and (_LanesType(types.boolean, lanes.count) if compares else lanes)(*operands)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = next(operand for operand in signature.args if isinstance(operand, _LanesType))
        left, right = (_as_lanes(context, builder, *pair, lanes) for pair in zip(values, signature.args, strict=True))
        return emit(builder, lanes.dtype, left, right)

    infer_global(function)(Template)
    for operands in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(function, *operands)(lower)


def _arithmetic(name: str) -> Callable[[Any, Any, Any, Any], Any]:
    return lambda builder, dtype, *pair: getattr(builder, f"f{name}" if dtype in types.real_domain else name)(*pair)


def _comparison(symbol: str) -> Callable[[Any, Any, Any, Any], Any]:
    def emit(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        if dtype in types.real_domain:
            return builder.fcmp_ordered(symbol, left, right)
        return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(symbol, left, right)

    return emit


for _name, _function, _in_place in (
    ("add", operator.add, operator.iadd),
    ("sub", operator.sub, operator.isub),
    ("mul", operator.mul, operator.imul),
    ("div", operator.truediv, operator.itruediv),
):
    _define(_function, _arithmetic(_name))
    _define(_in_place, _arithmetic(_name))
for _symbol, _function in (("<", operator.lt), (">", operator.gt), (">=", operator.ge)):
    _define(_function, _comparison(_symbol), compares=True)
