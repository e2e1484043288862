"""Rules for leaves, and for what is computed entry by entry."""

import math
import sys
from functools import reduce

from symgrad.codegen.lowering.scope import Scope, axes_of, rule
from symgrad.codegen.stability import stable_log, stable_product, stable_sum
from symgrad.codegen.tensors import UNIT, Tensor, call, constant, count, make
from symgrad.errors import LimitError
from symgrad.expr import (
    INFINITY,
    PI,
    Apply,
    Cases,
    Constant,
    E,
    Hadamard,
    Index,
    Name,
    Number,
    Plus,
    Power,
    Quotient,
    Trait,
)

HIGHEST_PRODUCT = 8  # powers up to this one are taken by multiplying
_CONSTANTS = {PI: math.pi, E: math.e, INFINITY: math.inf}
_LOG_BASES = {"log": math.e, "log2": 2, "log10": 10}


@rule(Number)
def _number(node: Number, scope: Scope) -> Tensor:
    if abs(node.value) > sys.float_info.max:
        raise LimitError("A number is past 1.8e308, the largest that NumPy holds. Rescale it.")
    return constant(node.value)


@rule(Constant)
def _constant(node: Constant, scope: Scope) -> Tensor:
    return constant(_CONSTANTS[node])


@rule(Name, Index)
def _name(node: Name, scope: Scope) -> Tensor:
    if node in scope.bound:
        return scope.bound[node]
    if node.is_scalar and node.assumed(Trait.WHOLE):
        return count(node)
    return make("input", detail=node, new=axes_of(node))


@rule(Plus)
def _plus(node: Plus, scope: Scope) -> Tensor:
    return stable_sum(scope.each(node.args))


@rule(Hadamard)
def _hadamard(node: Hadamard, scope: Scope) -> Tensor:
    return stable_product([(factor, 1) for factor in scope.each(node.args)])


@rule(Quotient)
def _quotient(node: Quotient, scope: Scope) -> Tensor:
    top, bottom = scope.each(node.args)
    if bottom.scale == 0:
        return call("multiply", top, constant(math.inf))
    return stable_product([(top, 1), (bottom, -1)])


@rule(Power)
def _power(node: Power, scope: Scope) -> Tensor:
    base, exponent = scope.each(node.args)
    return call("exp", exponent) if node.base is E else raised(base, exponent)


def raised(base: Tensor, exponent: Tensor) -> Tensor:
    power = exponent.scale
    if exponent.op is not UNIT or abs(power) > HIGHEST_PRODUCT or not (2 * power).is_integer():
        return call("power", base, exponent)
    if not power.is_integer():
        return stable_product([(call("sqrt", base), int(2 * power))])
    if base.kind == "root" and power % 2 == 0:
        return raised(base.operands[0].times(base.scale**2), exponent.times(0.5))
    return stable_product([(base, int(power))])


@rule(Apply)
def _apply(node: Apply, scope: Scope) -> Tensor:
    operands = scope.each(node.args)
    if node.function in _LOG_BASES:
        return stable_log(*operands).times(1 / math.log(_LOG_BASES[node.function]))
    if len(operands) > 2:
        return reduce(lambda a, b: call(node.function, a, b), operands)
    return call(node.function, *operands)


@rule(Cases)
def _cases(node: Cases, scope: Scope) -> Tensor:
    result = scope.lower(node.otherwise)
    for value, condition in reversed(node.branches):
        result = call("where", scope.lower(condition), scope.lower(value), result)
    return result
