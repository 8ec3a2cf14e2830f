"""How compiled code sees a quad: as a vector of four doubles."""

import operator
from functools import partial
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from gym_bandits.core.quads import load, quad, store

_VECTOR = ir.VectorType(ir.DoubleType(), 4)
_OPERATIONS = {
    "fadd": (operator.add, operator.iadd),
    "fsub": (operator.sub,),
    "fmul": (operator.mul,),
    "fdiv": (operator.truediv,),
}


class QuadType(types.Type):
    """The numba type of a quad."""


_QUAD = QuadType("Quad")
extending.register_model(QuadType)(partial(extending.models.PrimitiveModel, be_type=_VECTOR))
extending.type_callable(quad)(lambda _: lambda a, b, c, d: _QUAD)
extending.type_callable(load)(lambda _: lambda values, at: _QUAD)
extending.type_callable(store)(lambda _: lambda values, at, four: types.none)
extending.type_callable(operator.getitem)(
    lambda _: lambda four, lane: types.float64 if four == _QUAD else None
)


def _vector(builder: Any, numbers: Any) -> Any:
    vector = ir.Constant(_VECTOR, ir.Undefined)
    for lane, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, cgutils.int32_t(lane))
    return vector


def _place(context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
    values, at = context.make_array(sig.args[0])(context, builder, arguments[0]), arguments[1]
    at = context.cast(builder, at, sig.args[1], types.intp)
    if context.enable_boundscheck:
        for index in (at, builder.add(at, at.type(3))):
            cgutils.do_boundscheck(context, builder, index, values.nitems)
    return builder.bitcast(builder.gep(values.data, [at]), _VECTOR.as_pointer())


def _operate(name: str, context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
    pairs = zip(arguments, sig.args, strict=True)
    operands = (x if kind == _QUAD else _vector(builder, [x] * 4) for x, kind in pairs)
    return getattr(builder, name)(*operands)


@extending.lower_builtin(quad, *[types.float64] * 4)
def _quad(context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
    return _vector(builder, arguments)


@extending.lower_builtin(load, types.Array, types.Integer)
def _load(context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
    return builder.load(_place(context, builder, sig, arguments), align=8)


@extending.lower_builtin(store, types.Array, types.Integer, QuadType)
def _store(context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
    builder.store(arguments[2], _place(context, builder, sig, arguments), align=8)
    return context.get_dummy_value()


@extending.lower_builtin(operator.getitem, QuadType, types.Integer)
def _lane(context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
    return builder.extract_element(*arguments)


for _name, _functions in _OPERATIONS.items():
    for _function in _functions:
        extending.type_callable(_function)(lambda _: lambda a, b: _QUAD if b == _QUAD else None)
        for _first in (QuadType, types.float64):
            extending.lower_builtin(_function, _first, QuadType)(partial(_operate, _name))
