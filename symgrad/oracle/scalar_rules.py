"""How to evaluate leaves, arithmetic, functions, conditions and defined names."""

import operator
from collections.abc import Callable
from functools import reduce

import gmpy2
import numpy as np
from gmpy2 import mpfr, mpq

from symgrad.expr import (
    FUNCTIONS,
    INFINITY,
    PI,
    Apply,
    At,
    Cases,
    Constant,
    E,
    Hadamard,
    Index,
    Indicator,
    Name,
    Node,
    Number,
    Plus,
    Power,
    Quotient,
    Relation,
    Times,
    Use,
    walk,
)
from symgrad.oracle.scope import NOUGHT, UNIT, Scope, Undefined, Value, entries, rule

TESTS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
FUNCTION_WORK = 25  # exp or log, in multiplications


@rule(Name, Index)
def _name(scope: Scope, node: Name) -> Value:
    return scope.look_up(node)


@rule(Number)
def _number(scope: Scope, node: Number) -> Value:
    return mpfr(mpq(node.value))


@rule(Constant)
def _constant(scope: Scope, node: Constant) -> Value:
    return gmpy2.inf() if node is INFINITY else gmpy2.const_pi() if node is PI else gmpy2.exp(1)


@rule(Plus)
def _plus(scope: Scope, node: Plus) -> Value:
    return reduce(operator.add, map(scope.__getitem__, node.args))


@rule(Times)
def _times(scope: Scope, node: Times) -> Value:
    weight = chain = None
    try:
        for factor in node.args:
            value = scope[factor]
            if type(value) is not np.ndarray:
                weight = value if weight is None else weight * value
            elif chain is None:
                chain = value
            else:
                scope.budget.spend(2 * len(chain) * value.size)
                chain = chain.dot(value)
    except Undefined:
        if _switched_off(scope, node):
            return scope.filled(node, NOUGHT)
        raise
    if chain is None:
        return weight
    if node.is_scalar:
        chain = chain[0, 0]
    return chain if weight is None else chain * weight


def _switched_off(scope: Scope, node: Node) -> bool:
    """Whether a factor such as [k < n] is zero, so that the others need no value."""
    if isinstance(node, Times | Quotient):
        factors = node.args if isinstance(node, Times) else node.args[:1]
        return any(_switched_off(scope, factor) for factor in factors)
    if not any(isinstance(part, Indicator) for part in walk(node)):
        return False
    try:
        return not any(entries(scope[node]))
    except Undefined:
        return False


@rule(Hadamard)
def _hadamard(scope: Scope, node: Hadamard) -> Value:
    return reduce(operator.mul, map(scope.__getitem__, node.args))


@rule(Quotient)
def _quotient(scope: Scope, node: Quotient) -> Value:
    try:
        top, bottom = scope[node.top], scope[node.bottom]
    except Undefined:
        if _switched_off(scope, node):
            return scope.filled(node, NOUGHT)
        raise
    return top / bottom


@rule(Power)
def _power(scope: Scope, node: Power) -> Value:
    if node.base is E:
        return _entrywise(scope, gmpy2.exp, scope[node.exponent])
    exponent = scope[node.exponent]
    if type(exponent) is not np.ndarray and exponent == 2:
        return scope[node.base] * scope[node.base]
    return _entrywise(scope, operator.pow, scope[node.base], exponent)


@rule(Apply)
def _apply(scope: Scope, node: Apply) -> Value:
    return _entrywise(scope, FUNCTIONS[node.function].precise, *map(scope.__getitem__, node.args))


def _entrywise(scope: Scope, function: Callable[..., Value], *values: Value) -> Value:
    for value in values:
        if type(value) is np.ndarray:
            scope.budget.spend(FUNCTION_WORK * value.size)
            return np.frompyfunc(function, len(values), 1)(*values)
    return function(*values)


@rule(Relation)
def _condition(scope: Scope, node: Relation) -> Value:
    test = TESTS.get(node.sign)
    if test is None:
        raise Undefined("cannot be used as a number", node)
    return _entrywise(
        scope, lambda a, b: UNIT if test(a, b) else NOUGHT, scope[node.left], scope[node.right]
    )


@rule(Indicator)
def _indicator(scope: Scope, node: Indicator) -> Value:
    value = UNIT
    for relation in node.args:
        value = scope[relation] * value
        if node.is_scalar and not value:
            break
    return value


@rule(Cases)
def _cases(scope: Scope, node: Cases) -> Value:
    if node.is_scalar:
        met = (value for value, condition in node.branches if scope[condition])
        return scope[next(met, node.otherwise)]
    result = scope.filled(node, NOUGHT)
    waiting = np.ones(result.shape, bool)
    for value, condition in [*node.branches, (node.otherwise, None)]:
        chosen = waiting if condition is None else waiting & (scope.matrix(condition) != 0)
        if chosen.any():
            result = np.where(chosen, _where_defined(scope, value), result)
            waiting = waiting & ~chosen
    if not all(map(gmpy2.is_finite, entries(result))):
        raise Undefined("has no real value", node, node.free)
    return result


def _where_defined(scope: Scope, node: Node) -> Value:
    """The value, with NaN in the entries that have none. Those stay out of the scope's memory."""
    try:
        return scope[node]
    except Undefined:
        apart = scope.where({name: scope[name] for name in node.free})
        with scope.precision.context(trapping=False):
            return apart[node]


@rule(Use)
def _use(scope: Scope, node: Use) -> Value:
    return _with_values(scope, node.definition.body, node.definition.bound, node.arguments)


@rule(At)
def _at(scope: Scope, node: At) -> Value:
    return _with_values(scope, node.body, (node.variable,), (node.value,))


def _with_values(
    scope: Scope, body: Node, names: tuple[Name, ...], values: tuple[Node, ...]
) -> Value:
    if names == values:
        return scope[body]
    child = scope.children.get((names, values))
    if child is None:
        pairs = [pair for pair in zip(names, values, strict=True) if pair[0] is not pair[1]]
        child = scope.where({n: value_for(scope, n, v) for n, v in pairs}, (names, values))
    try:
        return child[body]
    except Undefined as failure:
        for name, value in zip(names, values, strict=True):
            if name in failure.blamed:
                failure.blamed |= value.free
        raise


def value_for(scope: Scope, name: Name, node: Node) -> Value:
    """The value of `node` in the shape of `name`. A scalar fills every entry."""
    value = scope[node]
    if node.is_scalar:
        return scope.filled(name, value)
    if value.shape != scope.extent(name.shape):
        raise Undefined("is given a value of another shape", name)
    return value[0, 0] if name.is_scalar else value
