"""`Lanes`: several numbers that a kernel treats as one, held in the processor's vector registers.

LLVM vectorizes only innermost loops, so a sum over neighbors would otherwise pass through memory at every step. Each
operator acts on every lane just as it would on a single number, so results are the same on any processor. A plain
number beside a `Lanes` takes its type. Loads and stores are not checked against the array's bounds.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

WIDTH = 16

Lanes: TypeAlias = Any
_INDEX = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype}, {WIDTH})")


@register_model(_LanesType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


def _as_lanes(context: Any, builder: Any, value: Any, source: Any, target: _LanesType) -> Any:
    """Repeat a number in every lane, or convert each lane as NumPy's `astype` does."""
    vector = context.get_value_type(target)
    if not isinstance(source, _LanesType):
        first = builder.insert_element(vector(None), context.cast(builder, value, source, target.dtype), _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))
    if value.type == vector:
        return value
    old, new = source.dtype, target.dtype
    widens = old == types.boolean or old.bitwidth < new.bitwidth
    if isinstance(old, types.Float):
        name = ("fpext" if widens else "fptrunc") if isinstance(new, types.Float) else "fptosi"
    elif isinstance(new, types.Float):
        name = "sitofp" if old in types.signed_domain else "uitofp"
    else:
        name = ("sext" if old in types.signed_domain else "zext") if widens else "trunc"
    return getattr(builder, name)(value, vector)


def _operation(result: Any, operands: list[Any], emit: Callable[..., Any]) -> Any:
    """The signature and the code of an intrinsic."""
    return result(*operands), lambda context, builder, _, values: emit(context, builder, *values)


def _address(context: Any, builder: Any, kind: Any, array: Any, position: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [position])
    return builder.bitcast(first, context.get_value_type(_LanesType(kind.dtype)).as_pointer())


def _load(_: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, values: Any, at: Any) -> Any:
        lanes = _LanesType(array.dtype)
        return builder.load(_address(context, builder, array, values, at), align=1, typ=context.get_value_type(lanes))

    return _operation(_LanesType(array.dtype), [array, types.intp], emit) if array.layout == "C" else None


def _store(_: Any, array: Any, position: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, values: Any, at: Any, stored: Any) -> Any:
        stored = _as_lanes(context, builder, stored, lanes, _LanesType(array.dtype))
        builder.store(stored, _address(context, builder, array, values, at), align=1)
        return context.get_dummy_value()

    return _operation(types.none, [array, types.intp, lanes], emit) if array.layout == "C" else None


def _convert(_: Any, value: Any, like: Any) -> Any:
    lanes = _LanesType(like.dtype)
    return _operation(lanes, [value, like], lambda context, builder, x, _: _as_lanes(context, builder, x, value, lanes))


def _raw_bits(_: Any, lanes: Any) -> Any:
    whole = _LanesType(types.Integer.from_bitwidth(lanes.dtype.bitwidth))
    return _operation(whole, [lanes], lambda context, builder, x: builder.bitcast(x, context.get_value_type(whole)))


def _is_narrow(_: Any, like: Any) -> Any:
    answer = like.dtype.bitwidth < 64
    return _operation(types.boolean, [like], lambda context, builder, _: context.get_constant(types.boolean, answer))


def _where(_: Any, condition: Any, chosen: Any, other: Any) -> Any:
    lanes = chosen if isinstance(chosen, _LanesType) else other

    def emit(context: Any, builder: Any, test: Any, one: Any, two: Any) -> Any:
        one, two = _as_lanes(context, builder, one, chosen, lanes), _as_lanes(context, builder, two, other, lanes)
        return builder.select(test, one, two)

    return _operation(lanes, [condition, chosen, other], emit)


def _call(builder: Any, name: str, lanes: Any, result: Any, *values: Any, flags: tuple[str, ...] = ()) -> Any:
    """Call one of LLVM's built-in functions."""
    dtype = lanes.dtype
    element = "i1" if dtype == types.boolean else f"{'f' if dtype in types.real_domain else 'i'}{dtype.bitwidth}"
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}{element}")
    return builder.call(function, values, fastmath=flags)


def _magnitude(_: Any, lanes: Any) -> Any:
    return _operation(lanes, [lanes], lambda _, builder, x: _call(builder, "fabs", lanes, x.type, x))


def _extreme(end: str, lanes: Any) -> Any:
    """Of two lanes. The result for NaN is left open, which saves testing for it."""
    name, flags = (f"{end}num", ("nnan", "nsz")) if lanes.dtype in types.real_domain else (f"u{end}", ())
    return _operation(lanes, [lanes] * 2, lambda _, builder, x, y: _call(builder, name, lanes, x.type, x, y, flags=flags))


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
        return _call(builder, "fmuladd", lanes, y.type, _as_lanes(context, builder, x, factor, lanes), y, z)

    return _operation(lanes, [factor, lanes, lanes], emit)


def _any_lane(_: Any, lanes: Any) -> Any:
    return _operation(
        types.boolean, [lanes], lambda _, builder, x: _call(builder, "vector.reduce.or", lanes, x.type.element, x)
    )


# These two count positions through the whole of a contiguous array, whatever its shape.
load: Callable[[Any, Any], Lanes] = intrinsic(_load)
store: Callable[[Any, Any, Lanes], None] = intrinsic(_store)
convert: Callable[[Any, Any], Lanes] = intrinsic(_convert)  # a number or lanes, to the type of other lanes or an array
raw_bits: Callable[[Lanes], Lanes] = intrinsic(_raw_bits)  # as signed whole numbers of the same width
is_narrow: Callable[[Any], bool] = intrinsic(_is_narrow)  # under 64 bits; the branch not taken is compiled away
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
            return lanes and (_LanesType(types.boolean) if compares else lanes)(*operands)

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
